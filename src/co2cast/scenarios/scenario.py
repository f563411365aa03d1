"""What a scenario says: the contents of a file in conf/scenario/."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.loading import find_region
from co2cast.data.strict import Strict
from co2cast.errors import UserError, about, counted, listing, unknown
from co2cast.forecasters import reach
from co2cast.scenarios.rules import Rule, TableRule, Then
from co2cast.scenarios.tables import require_continuous, table_rules


class Statements(Strict):
    title: str = ""
    extends: str | None = None
    rules: tuple[Rule, ...] = ()
    table: Any = None  # a DataFrame or a path
    rebase: bool = False  # whether only the table's changes count
    then: Then = "trend"  # after the table's last year
    otherwise: Literal["trend", "hold", "hold_demand"] = "trend"
    certain: bool = False  # whether what is stated will come true


@dataclass(frozen=True, eq=False)
class Scenario:
    name: str
    title: str = ""
    rules: tuple[Rule, ...] = ()  # its table's too. Where two give one region a path for a column, the later holds
    otherwise: str = "trend"
    certain: bool = False

    @classmethod
    def parse(cls, name: str, content: Any, dataset: Dataset, others: Callable[[str], Any]) -> "Scenario":
        """The checked scenario.

        `content` has the keys of a scenario's file, and `others` gives the content of one that it extends.
        """
        scenario = _extended([name], content, dataset, others)
        with about(f"Scenario {name!r}"):
            _require_effect(scenario, dataset)
        return scenario

    @property
    def columns(self) -> list[str]:
        """The drivers and series that it gives a path."""
        return list(dict.fromkeys(rule.column for rule in self.rules))

    @property
    def drivers(self) -> list[str]:
        return list(dict.fromkeys(rule.driver for rule in self.rules if rule.driver))

    @property
    def series(self) -> list[str]:
        return list(dict.fromkeys(rule.series for rule in self.rules if rule.series))

    @property
    def states_nothing(self) -> bool:
        return not self.rules and self.otherwise == "trend"

    @property
    def fingerprint(self) -> str:
        """A text that is equal for scenarios that say the same."""
        return repr([self.name, self.title, self.rules, self.otherwise, self.certain])

    def with_rules(self, name: str, rules: Sequence[Rule], dataset: Dataset) -> "Scenario":
        own = replace(self, name=name, title="", rules=_checked(rules, dataset))
        return _over(own, self, dataset)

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


TREND = Scenario("trend", "Recent trends go on, as such trends have elsewhere")


def regions_of(rule: Rule, dataset: Dataset) -> set[int]:
    return set(range(len(dataset.regions)) if rule.region is None else dataset.members(rule.region))


def _extended(names: Sequence[str], content: Any, dataset: Dataset, others: Callable[[str], Any]) -> Scenario:
    """The scenario named last in `names`, merged with any that it extends. The earlier names extend it in turn."""
    name = names[-1]
    if not isinstance(content, Mapping):
        raise UserError(f"Scenario {name!r} must be a mapping with keys such as title and rules.")
    stated = Statements.parse(content, f"Scenario {name!r}")
    with about(f"Scenario {name!r}"):
        rules: list[Rule] = list(stated.rules)
        if stated.table is not None:
            rules += table_rules(stated.table, dataset, stated.rebase, stated.then)
        elif stated.rebase or stated.then != "trend":
            raise UserError("It has no table for `rebase` or `then` to act on. A rule takes its own `then`.")
        own = Scenario(name, stated.title, _checked(rules, dataset), stated.otherwise, stated.certain)
        if stated.extends is None:
            return own
        if stated.extends in names:
            raise UserError(f"It extends itself: {' -> '.join([*names, stated.extends])}.")
        base = _extended([*names, stated.extends], others(stated.extends), dataset, others)
    inherited = {key: getattr(base, key) for key in ("otherwise", "certain") if key not in content}
    return _over(replace(own, **inherited), base, dataset)


def _over(own: Scenario, base: Scenario, dataset: Dataset) -> Scenario:
    """The scenario `own` merged over its base. Its path for a column replaces the base's, in its own regions."""
    covered: dict[str, set[int]] = {}
    for rule in own.rules:
        covered.setdefault(rule.column, set()).update(regions_of(rule, dataset))
    inherited = [rule for rule in base.rules if not regions_of(rule, dataset) <= covered.get(rule.column, set())]
    return replace(own, rules=(*inherited, *own.rules))


def _checked(rules: Sequence[Rule], dataset: Dataset) -> tuple[Rule, ...]:
    """The rules of one file, with those for all regions first, so that a region's own rule wins."""
    placed = [_placed(rule, dataset) for rule in rules]
    taken: dict[tuple[str, bool], set[int]] = {}
    for rule in placed:
        _require_column(rule, dataset)
        regions = taken.setdefault((rule.column, rule.region is None), set())
        if regions & regions_of(rule, dataset):
            raise UserError(f"{rule.column!r} has two paths. Keep one.")
        regions |= regions_of(rule, dataset)
        if isinstance(rule, TableRule) and not rule.rebase:
            require_continuous(rule, dataset)
    return tuple(sorted(placed, key=lambda rule: rule.region is not None))


def _placed(rule: Rule, dataset: Dataset) -> Rule:
    """The rule with its region as the table spells it. An amount with no region is for the group that is forecast."""
    if rule.region is not None:
        return rule.model_copy(update={"region": find_region(rule.region, [*dataset.groups, *dataset.regions])})
    if not rule.has_amounts or dataset.only_region:
        return rule
    if dataset.roles.region not in dataset.groups:
        raise UserError(
            f"The rule for {rule.column!r} names an amount, but {counted(dataset.reported.sum(), 'region')} are "
            "forecast. Give it a `region`, which may be a group, or write it as a `change` in per cent."
        )
    return rule.model_copy(update={"region": dataset.roles.region})


def _require_column(rule: Rule, dataset: Dataset) -> None:
    if rule.series:
        _require_part(rule.series, dataset)
        return
    if rule.column in dataset.series:
        raise UserError(
            f"{rule.column!r} is a series, not a driver. A rule gives it a path with series: {rule.column}."
        )
    for driver in (rule.column, *(rule.replaced_by or ())):
        if driver not in dataset.driver_names:
            raise unknown("driver", driver, dataset.roles.drivers)
        if np.isnan(dataset.drivers[dataset.reported, :, dataset.driver_names.index(driver)]).all():
            raise UserError(f"{driver!r} has no past values in {listing(dataset.names(dataset.reported), 3)}.")
        for total in reach.driver_sums(dataset):
            if total.total == driver:
                raise UserError(f"{driver!r} is a sum. Give paths to its terms: {listing(total.of)}.")


def _require_part(series: str, dataset: Dataset) -> None:
    sums_above = {0, *dataset.outer_sums}
    terms = {term for rule in dataset.sums for term in rule.terms}
    parts = [dataset.series[term] for term in sorted(terms - sums_above)]
    if series in parts:
        return
    if series in dataset.series:
        raise UserError(f"Only a part of the total can be given its own path. The parts: {listing(parts) or 'none'}.")
    raise unknown("series", series, parts)


def _require_effect(scenario: Scenario, dataset: Dataset) -> None:
    """No statement may be passed over in silence."""
    forecast = set(np.flatnonzero(dataset.reported).tolist())
    acting = [rule for rule in scenario.rules if regions_of(rule, dataset) & forecast]
    if scenario.rules and not acting:
        places = listing(dict.fromkeys(rule.region for rule in scenario.rules))
        asked = listing(dataset.names(dataset.reported), 3)
        raise UserError(f"Its rules are about {places}, but the forecast is of {asked}.")
    for rule in (rule for rule in acting if rule.replaced_by):
        for other in acting:
            if other.driver in (rule.replaced_by or ()) and regions_of(rule, dataset) & regions_of(other, dataset):
                raise UserError(f"{other.driver!r} has a path of its own, so it cannot also replace {rule.driver!r}.")
