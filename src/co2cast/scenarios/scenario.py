"""What a scenario says: the contents of a file in conf/scenario/."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from co2cast.data.dataset import Dataset
from co2cast.data.frames import read_frame
from co2cast.data.loading import find_region, options_for, read_with_roles, respelt
from co2cast.data.reading.years import FIRST_YEAR, LAST_YEAR
from co2cast.data.strict import Strict
from co2cast.errors import UserError, about, listing, unknown
from co2cast.forecasters import reach
from co2cast.forecasters.reach import driver_sums


class Rule(Strict):
    """The path of one driver, or of one part of the total."""

    driver: str | None = None
    series: str | None = None
    hold: bool | None = None
    grow: float | None = Field(None, gt=-100, le=100)  # per cent a year
    faster: float | None = Field(None, gt=-100, le=100)  # points a year above its trend
    reach: float | None = None  # a value, in a straight line
    change: float | None = None  # per cent of the last value, in a straight line
    by: int | None = Field(None, ge=FIRST_YEAR, le=LAST_YEAR)

    @model_validator(mode="after")
    def _one_path(self) -> Self:
        if (self.driver is None) == (self.series is None):
            raise ValueError("name either a driver or a series")
        paths = [self.hold or None, self.grow, self.faster, self.reach, self.change]
        if sum(path is not None for path in paths) != 1:
            raise ValueError("give one of hold, grow, faster, reach and change")
        needs_year = self.reach is not None or self.change is not None
        if needs_year != (self.by is not None):
            raise ValueError("reach and change need a year, by; the others take none")
        return self

    @property
    def column(self) -> str:
        return self.driver or self.series or ""

    def path(self, last: np.ndarray, since: np.ndarray, year: np.ndarray, trend: np.ndarray) -> np.ndarray:
        """The value in `year`, from the `last` known value and its year `since`. `trend` is the value with no rule."""
        if self.faster is not None:
            return trend * (1 + self.faster / 100) ** (year - since)
        if self.by is None:
            return last * (1 + (self.grow or 0) / 100) ** (year - since)
        if (since >= self.by).any():
            raise UserError(f"The path of {self.column} starts from {since.max()}, so by: {self.by} is too early.")
        goal = last * (1 + (self.change or 0) / 100) if self.reach is None else self.reach
        progress = np.minimum((year - since) / (self.by - since), 1)
        return last * (1 - progress) + goal * progress


class Statements(Strict):
    title: str = ""
    extends: str | None = None
    rules: tuple[Rule, ...] = ()
    table: Any = None  # a DataFrame or a path
    otherwise: Literal["trend", "hold", "hold_demand"] = "trend"


@dataclass(frozen=True, eq=False)
class Scenario:
    name: str
    title: str = ""
    rules: tuple[Rule, ...] = ()
    table: pd.DataFrame | None = None  # region, year and drivers
    otherwise: str = "trend"

    @classmethod
    def parse(cls, name: str, content: Any, dataset: Dataset, others: Callable[[str], Any]) -> "Scenario":
        """The checked scenario.

        `content` has the keys of a scenario's file, and `others` gives the content of one that it extends.
        """
        scenario = _extended([name], content, dataset, others)
        with about(f"Scenario {name!r}"):
            _check(scenario, dataset)
        return scenario

    @property
    def drivers(self) -> list[str]:
        """The drivers that it gives a path."""
        tabled = () if self.table is None else self.table.columns[2:]
        return [*(rule.driver for rule in self.rules if rule.driver), *tabled]

    @property
    def series(self) -> list[str]:
        return [rule.series for rule in self.rules if rule.series]

    @property
    def fingerprint(self) -> str:
        """A text that is equal for scenarios that say the same."""
        table = None if self.table is None else self.table.to_csv()
        return repr([self.name, self.title, self.rules, self.otherwise, table])

    def with_rules(self, name: str, rules: Sequence[Rule], dataset: Dataset) -> "Scenario":
        extended = _over(Scenario(name, rules=tuple(rules), otherwise=self.otherwise), self)
        _check(extended, dataset)
        return extended

    def require_paths(self, dataset: Dataset) -> None:
        """Refuse a stated driver that the roles do not connect to any series."""
        connected = (reach.directly(dataset) | reach.through_balances(dataset)).any(axis=0)
        unconnected = [name for name in self.drivers if not connected[dataset.driver_names.index(name)]]
        if unconnected:
            raise UserError(
                f"Scenario {self.name!r} states {unconnected[0]!r}, which has no path to any series. Give it one in "
                "the dataset's roles, and train again: activities if it is burnt, balances if it displaces a fuel or "
                "demand follows it, or else influences."
            )

    def shut(self, dataset: Dataset) -> list[str]:
        """The stated drivers whose path through a balance is shut, because what would follow them is held."""
        if self.otherwise == "trend":
            return []
        opened = reach.through_balances(dataset, demand_too=False) & (self.otherwise == "hold_demand")
        closed_paths = reach.through_balances(dataset) & ~opened
        closed = closed_paths.any(axis=0) & ~reach.fossil(dataset)
        return [name for name in self.drivers if closed[dataset.driver_names.index(name)]]


TREND = Scenario("trend", "Recent trends go on, and fade as such trends have")


def _extended(names: Sequence[str], content: Any, dataset: Dataset, others: Callable[[str], Any]) -> Scenario:
    """The scenario named last in `names`, merged with any that it extends. The earlier names extend it in turn."""
    name = names[-1]
    if not isinstance(content, Mapping):
        raise UserError(f"Scenario {name!r} must be a mapping with keys such as title and rules.")
    statements = Statements.parse(content, f"Scenario {name!r}")
    with about(f"Scenario {name!r}"):
        table = None if statements.table is None else _table(statements.table, dataset)
        own = Scenario(name, statements.title, statements.rules, table, statements.otherwise)
        if statements.extends is None:
            return own
        if statements.extends in names:
            raise UserError(f"It extends itself: {' -> '.join([*names, statements.extends])}.")
        base = _extended([*names, statements.extends], others(statements.extends), dataset, others)
    if "otherwise" not in content:
        own = replace(own, otherwise=base.otherwise)
    return _over(own, base)


def _over(own: Scenario, base: Scenario) -> Scenario:
    """The scenario `own` merged over its base. Its path for a driver or a series replaces the base's."""
    replaced = {*own.drivers, *own.series}
    inherited = [rule for rule in base.rules if rule.column not in replaced]
    rules = (*inherited, *own.rules)
    table = own.table
    if base.table is not None:
        kept = base.table.drop(columns=list(replaced), errors="ignore")
        if len(kept.columns) > 2:  # more than region and year
            table = kept if table is None else kept.merge(table, how="outer", on=["region", "year"])
    return replace(own, rules=rules, table=table)


def _check(scenario: Scenario, dataset: Dataset) -> None:
    named = [*scenario.drivers, *scenario.series]
    sums_above = {0, *(rule.total for rule in dataset.sums if not rule.is_under_target)}
    terms = {term for rule in dataset.sums for term in rule.terms}
    parts = [dataset.series[term] for term in sorted(terms - sums_above)]
    if repeated := [name for name in named if named.count(name) > 1]:
        raise UserError(f"{repeated[0]!r} has two paths. Keep one.")
    for driver in scenario.drivers:
        if driver in dataset.series:
            raise UserError(f"{driver!r} is a series, not a driver. A rule gives it a path with series: {driver}.")
        if driver not in dataset.driver_names:
            raise unknown("driver", driver, dataset.roles.drivers)
        past_values = dataset.drivers[dataset.reported, :, dataset.driver_names.index(driver)]
        if np.isnan(past_values).all():
            raise UserError(f"{driver!r} has no past values in {listing(dataset.names(dataset.reported), 3)}.")
    for rule in driver_sums(dataset):
        if rule.total in named:
            raise UserError(f"{rule.total!r} is a sum. Give paths to its terms: {listing(rule.of)}.")
    for series in scenario.series:
        if series in parts:
            continue
        if series in dataset.series:
            raise UserError(
                f"Only a part of the total can be given its own path. The parts: {listing(parts) or 'none'}."
            )
        raise unknown("series", series, parts)


def _table(source: Any, dataset: Dataset) -> pd.DataFrame:
    roles = dataset.roles
    asked = dataset.names(dataset.reported)
    if isinstance(source, pd.DataFrame):
        read = respelt(read_frame(source, options_for(roles, dataset.only_region)), roles)
    else:
        read = read_with_roles(str(source), roles, dataset.only_region)
    if not read.has_regions and dataset.only_region is None:
        raise UserError("Its table has no region column, and the forecast covers several regions. Add one.")
    regions = {region: find_region(region, dataset.regions) for region in read.frame["region"].unique()}
    table = read.frame.assign(region=read.frame["region"].map(regions))
    if not set(regions.values()) & set(asked):
        raise UserError(f"Its table is about {listing(regions)}, but the forecast is of {listing(asked, 3)}.")
    last_total_years = dict(zip(dataset.regions, dataset.last_total_years, strict=True))
    origin = table["region"].map(last_total_years)
    ahead = table[table["region"].isin(asked) & (table["year"] > origin)]
    if idle := [name for name in table.columns[2:] if ahead[name].isna().all()]:
        raise UserError(f"Its table has no value of {listing(idle)} for a year that is forecast.")
    return table
