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
        if [self.hold or None, self.grow, self.faster, self.reach, self.change].count(None) != 4:
            raise ValueError("give one of hold, grow, faster, reach and change")
        if (self.by is None) != (self.reach is None and self.change is None):
            raise ValueError("reach and change need a year, by; the others take none")
        return self

    @property
    def column(self) -> str:
        return self.driver or self.series or ""

    def path(self, last: np.ndarray, since: np.ndarray, year: np.ndarray, trend: np.ndarray) -> np.ndarray:
        """From the last known value and its year; `trend` is what the value would be without this rule."""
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
        """`content` has the keys of a scenario's file, and `others` gives the content of one that it extends."""
        scenario = _extended([name], content, dataset, others)
        with about(f"Scenario {name!r}"):
            _check(scenario, dataset)
        return scenario

    @property
    def drivers(self) -> list[str]:
        """Those it gives a path."""
        tabled = () if self.table is None else self.table.columns[2:]
        return [*(rule.driver for rule in self.rules if rule.driver), *tabled]

    @property
    def series(self) -> list[str]:
        return [rule.series for rule in self.rules if rule.series]

    @property
    def fingerprint(self) -> str:
        """Equal for scenarios that say the same."""
        return repr(
            [self.name, self.title, self.rules, self.otherwise, None if self.table is None else self.table.to_csv()]
        )

    def with_rules(self, name: str, rules: Sequence[Rule], dataset: Dataset) -> "Scenario":
        extended = _over(Scenario(name, rules=tuple(rules), otherwise=self.otherwise), self)
        _check(extended, dataset)
        return extended

    def require_paths(self, dataset: Dataset) -> None:
        """Refuse a stated driver that the roles do not connect to any series."""
        connected = (reach.directly(dataset) | reach.through_balances(dataset)).any(axis=0)
        for driver in (name for name in self.drivers if not connected[dataset.driver_names.index(name)]):
            raise UserError(
                f"Scenario {self.name!r} states {driver!r}, which has no path to any series. Give it one in the "
                "dataset's roles, and train again: activities if it is burnt, balances if it displaces a fuel or "
                "demand follows it, or else influences."
            )

    def shut(self, dataset: Dataset) -> list[str]:
        """The stated drivers whose path through a balance is shut, because what would follow them is held."""
        if self.otherwise == "trend":
            return []
        opened = reach.through_balances(dataset, demand_too=False) & (self.otherwise == "hold_demand")
        closed = (reach.through_balances(dataset) & ~opened).any(axis=0) & ~reach.fossil(dataset)
        return [name for name in self.drivers if closed[dataset.driver_names.index(name)]]


TREND = Scenario("trend", "Recent trends go on, and fade as such trends have")


def _extended(names: Sequence[str], content: Any, dataset: Dataset, others: Callable[[str], Any]) -> Scenario:
    """The last of `names`, which the others extend."""
    name = names[-1]
    if not isinstance(content, Mapping):
        raise UserError(f"Scenario {name!r} must be a mapping with keys such as title and rules.")
    says = Statements.parse(content, f"Scenario {name!r}")
    with about(f"Scenario {name!r}"):
        own = Scenario(
            name, says.title, says.rules, None if says.table is None else _table(says.table, dataset), says.otherwise
        )
        if says.extends is None:
            return own
        if says.extends in names:
            raise UserError(f"It extends itself: {' -> '.join([*names, says.extends])}.")
        base = _extended([*names, says.extends], others(says.extends), dataset, others)
    return _over(own if "otherwise" in content else replace(own, otherwise=base.otherwise), base)


def _over(own: Scenario, base: Scenario) -> Scenario:
    """What `own` says of a driver or a series replaces what its base says."""
    replaced = {*own.drivers, *own.series}
    rules = (*(rule for rule in base.rules if rule.column not in replaced), *own.rules)
    table = own.table
    if base.table is not None and len((kept := base.table.drop(columns=list(replaced), errors="ignore")).columns) > 2:
        table = kept if table is None else kept.merge(table, how="outer", on=["region", "year"])
    return replace(own, rules=rules, table=table)


def _check(scenario: Scenario, dataset: Dataset) -> None:
    named = [*scenario.drivers, *scenario.series]
    sums_above = {0, *(rule.total for rule in dataset.sums if not rule.is_under_target)}
    parts = [
        dataset.series[term] for term in sorted({term for rule in dataset.sums for term in rule.terms} - sums_above)
    ]
    if repeated := [name for name in named if named.count(name) > 1]:
        raise UserError(f"{repeated[0]!r} has two paths. Keep one.")
    for driver in scenario.drivers:
        if driver in dataset.series:
            raise UserError(f"{driver!r} is a series, not a driver. A rule gives it a path with series: {driver}.")
        if driver not in dataset.driver_names:
            raise unknown("driver", driver, dataset.roles.drivers)
        if np.isnan(dataset.drivers[dataset.reported, :, dataset.driver_names.index(driver)]).all():
            raise UserError(f"{driver!r} has no past values in {listing(dataset.names(dataset.reported), 3)}.")
    for rule in driver_sums(dataset):
        if rule.total in named:
            raise UserError(f"{rule.total!r} is a sum. Give paths to its terms: {listing(rule.of)}.")
    for series in (name for name in scenario.series if name not in parts):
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
    origin = table["region"].map(dict(zip(dataset.regions, dataset.last_total_years, strict=True)))
    ahead = table[table["region"].isin(asked) & (table["year"] > origin)]
    if idle := [name for name in table.columns[2:] if ahead[name].isna().all()]:
        raise UserError(f"Its table has no value of {listing(idle)} for a year that is forecast.")
    return table
