"""What a table's columns mean: the contents of a file in conf/data/."""

import re
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeFloat, PositiveFloat, model_validator

from co2cast.data.policy_target import PolicyTarget
from co2cast.data.strict import Strict
from co2cast.errors import counted, listing, require_format

FORMAT = 1
RESIDUAL = "residual"
SIGNS = {"raises": 1, "lowers": -1, "either": 0}
_UNIT_SUFFIX = re.compile(r"(?<=\w)_([kmg]t(_?co2e?)?|[gt]wh|[tpe]j|quad|usd\d*|eur\d*)$", re.IGNORECASE)
_ACRONYMS = re.compile(r"\b(co2|ch4|n2o|ghg|gdp|lulucf)\b")


class Activity(Strict):
    """The drivers whose weighted sum burns into a part, or into the target."""

    part: str
    drivers: tuple[str, ...]
    weights: tuple[NonNegativeFloat, ...] | None = None  # emission factors; estimated if left out

    @model_validator(mode="after")
    def _a_weight_each(self) -> Self:
        if self.weights is not None and (len(self.weights) != len(self.drivers) or not any(self.weights)):
            raise ValueError(f"give {counted(len(self.drivers), 'weight')}, one for each driver, not all zero")
        return self


class Balance(Strict):
    """Supplies, in one unit, that meet one demand, and the drivers which that demand follows."""

    supplies: tuple[str, ...] = Field(min_length=1)
    follows: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        return " + ".join(self.supplies[:2]) + (" + ..." if len(self.supplies) > 2 else "")


class Influence(Strict):
    """Drivers whose sum bears on the target and on `parts` (on all of them if None)."""

    drivers: tuple[str, ...]
    effect: Literal["raises", "lowers", "either"] = "either"
    parts: tuple[str, ...] | None = None


class Sum(Strict):
    total: str
    of: tuple[str, ...]


class Unit(Strict):
    unit: str
    columns: tuple[str, ...]


class Label(Strict):
    """What readers of a report call a column."""

    column: str
    label: str


class IamcVariable(Strict):
    """What forecast_iamc.csv calls a series, such as Emissions|CO2|Energy|Demand|Transportation."""

    column: str
    variable: str

    @model_validator(mode="after")
    def _whole_levels(self) -> Self:
        if any(not level or level != level.strip() for level in self.variable.split("|")):
            raise ValueError("part the variable's levels by bars without spaces, as in Emissions|CO2|Energy")
        return self


class Kaya(Strict):
    population: str
    gdp: str
    energy: tuple[str, ...] = ()  # without it, the past is not split


class Group(Strict):
    """Regions that are also forecast together."""

    name: str
    regions: Annotated[tuple[str, ...], Field(min_length=1)] | Literal["all"]


class EmissionFactor(Strict):
    """What one unit of a monthly or quarterly indicator emits, in the unit of the total."""

    indicator: str
    factor: PositiveFloat


class Confirmed(Strict):
    """A jump in the table that is real."""

    column: str
    year: int
    region: str | None = None  # any, if left out
    values: tuple[float, ...] = ()  # those that were confirmed; if left out, those that the table has at the time


class Roles(Strict):
    format: int = FORMAT
    name: str
    path: str
    title: str = ""
    source: str = ""
    region_column: str | None = "region"
    year_column: str = "year"
    region: str = "all"
    place: str | None = None  # what a table without regions is about
    aggregates: tuple[str, ...] = ()
    target: str | None = None
    subtasks: tuple[str, ...] = ()
    drivers: tuple[str, ...] = ()
    population: str | None = None  # which driver it is; by default the one that `kaya` names
    gdp: str | None = None  # likewise
    indicators: tuple[str, ...] = ()  # monthly or quarterly series
    emission_factors: tuple[EmissionFactor, ...] = ()
    sums: tuple[Sum, ...] = ()
    activities: tuple[Activity, ...] = ()
    balances: tuple[Balance, ...] = ()
    influences: tuple[Influence, ...] = ()
    empty_is_zero: tuple[str, ...] = ()
    breaks: tuple[Confirmed, ...] = ()
    units: tuple[Unit, ...] = ()
    labels: tuple[Label, ...] = ()
    iamc_variables: tuple[IamcVariable, ...] = ()
    kaya: Kaya | None = None
    groups: tuple[Group, ...] = ()
    policy: tuple[PolicyTarget, ...] = ()  # users may name a CSV file instead, whose rows are then held here
    _missing_policy_file: str | None = None

    @property
    def missing_policy_file(self) -> str | None:
        """The file that the config names as `policy`, if it has gone. Only a stored model can do without it."""
        return self._missing_policy_file

    def lacking_policy_file(self, path: str) -> Self:
        roles = self.model_copy()
        roles._missing_policy_file = path
        return roles

    @model_validator(mode="before")
    @classmethod
    def _readable_format(cls, values: Any) -> Any:
        if isinstance(values, dict):
            require_format("The dataset's config", values.get("format", FORMAT), FORMAT)
        return values

    @model_validator(mode="before")
    @classmethod
    def _empty_lists(cls, values: Any) -> Any:
        """In YAML, a list that has no entries below its key yet is null."""
        if not isinstance(values, dict):
            return values
        lists = [key for key, field in cls.model_fields.items() if field.default == ()]
        return values | {key: () for key in lists if values.get(key) is None and key in values}

    @model_validator(mode="after")
    def _one_meaning_each(self) -> Self:
        for what, names in (
            ("sums name the total", [rule.total for rule in self.sums]),
            ("activities name the part", [activity.part for activity in self.activities]),
            ("balances name the supply", [name for balance in self.balances for name in balance.supplies]),
            ("emission_factors name the indicator", [entry.indicator for entry in self.emission_factors]),
            ("iamc_variables name the column", [entry.column for entry in self.iamc_variables]),
            ("iamc_variables name the variable", [entry.variable for entry in self.iamc_variables]),
            ("groups name", [group.name for group in self.groups]),
            *((f"the sum {rule.total!r} names", list(rule.of)) for rule in self.sums),
        ):
            if repeated := [name for name in names if names.count(name) > 1]:
                raise ValueError(f"{what} {repeated[0]!r} twice")
        for number, balance in enumerate(self.balances):
            later = {name for each in self.balances[number:] for name in each.supplies}
            if circular := sorted(later & set(balance.follows)):
                raise ValueError(f"a balance can follow {circular[0]!r} only if that is a supply of an earlier one")
        self.ordered_sums()
        return self

    def ordered_sums(self) -> list[Sum]:
        """Each sum after those that it contains."""
        rules = {rule.total: rule for rule in self.sums}
        try:
            order = list(TopologicalSorter({total: rule.of for total, rule in rules.items()}).static_order())
        except CycleError as error:
            raise ValueError(f"these sums contain each other: {listing(error.args[1][1:])}") from None
        return [rules[name] for name in order if name in rules]

    @property
    def parts(self) -> tuple[str, ...]:
        """The columns that sum to the target."""
        return next((rule.of for rule in self.sums if rule.total == self.target), ())

    @property
    def series(self) -> tuple[str, ...]:
        """The columns to predict, target first."""
        assert self.target is not None
        names = [self.target, *self.subtasks, *self.parts]
        rules = [rule for rule in self.ordered_sums() if not {rule.total, *rule.of} & set(self.drivers)]
        # A sum is predicted too if it contains the target, or has a policy target. So are the terms of any such sum.
        containing = {self.target}
        for rule in rules:
            if containing & set(rule.of):
                containing.add(rule.total)
        wanted = containing | {target.series for target in self.policy}
        names += [rule.total for rule in rules if rule.total in wanted]
        for rule in reversed(rules):
            if rule.total in names:
                names += rule.of
        return tuple(dict.fromkeys(names))

    @property
    def followed(self) -> list[str]:
        """The drivers that some demand follows."""
        return [name for balance in self.balances for name in balance.follows if name in self.drivers]

    @property
    def never_ending(self) -> list[str]:
        return [name for name in (self.population, self.gdp) if name]

    @property
    def residual(self) -> str:
        """The name for what the parts leave of the target."""
        name = RESIDUAL
        while name in (*self.series, *self.drivers):
            name += "_"
        return name

    def driver_called(self, name: str) -> str:
        """The driver that a target's `per` means. It may say population or gdp, whatever their columns are called."""
        by_role = {"population": self.population, "gdp": self.gdp}
        return name if name in self.drivers else by_role.get(name.casefold()) or name

    def unit(self, column: str) -> str:
        measured = self.target if column == self.residual else column
        return next((entry.unit for entry in self.units if measured in entry.columns), "")

    @property
    def subject(self) -> str:
        """What the total is, in words."""
        return self.title or self.label(self.target or "")

    def label(self, column: str) -> str:
        """Its name in words: the one given, or else its header, spaced and without a closing unit."""
        if given := [entry.label for entry in self.labels if entry.column == column]:
            return given[0]
        if column == self.residual:
            return "Everything else"
        stem = _UNIT_SUFFIX.sub("", column)
        alike = [
            name
            for name in {column, *self.series, *self.drivers, *self.indicators}
            if _UNIT_SUFFIX.sub("", name) == stem
        ]
        words = " ".join((stem if alike == [column] else column).replace("_", " ").split())
        words = _ACRONYMS.sub(lambda found: found[0].upper(), words)
        return words[:1].upper() + words[1:]
