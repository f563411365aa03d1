"""What a scenario says: the contents of a file in conf/scenario/."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from co2cast.data.dataset import Dataset
from co2cast.data.frames import read_frame
from co2cast.data.loading import find_region, options_for, read_with_roles, respelt
from co2cast.data.strict import Strict
from co2cast.drivers.trends import driver_sums
from co2cast.errors import UserError, about, listing, unknown


class Rule(Strict):
    driver: str
    hold: bool | None = None
    grow: float | None = Field(None, gt=-100, le=100)  # per cent a year
    reach: float | None = None  # a value, in a straight line
    change: float | None = None  # per cent of the last value, in a straight line
    by: int | None = None

    @model_validator(mode="after")
    def _one_path(self) -> Self:
        if [self.hold or None, self.grow, self.reach, self.change].count(None) != 3:
            raise ValueError("give one of hold, grow, reach and change")
        if (self.by is None) != (self.reach is None and self.change is None):
            raise ValueError("reach and change need a year, by; the others take none")
        return self

    def path(self, last: np.ndarray, since: np.ndarray, year: np.ndarray) -> np.ndarray:
        if self.by is None:
            return last * (1 + (self.grow or 0) / 100) ** (year - since)
        if (since >= self.by).any():
            raise UserError(f"{self.driver} is already known through {since.max()}, so by: {self.by} is too early.")
        goal = last * (1 + (self.change or 0) / 100) if self.reach is None else self.reach
        progress = np.minimum((year - since) / (self.by - since), 1)
        return last * (1 - progress) + goal * progress


class Statements(Strict):
    title: str = ""
    rules: tuple[Rule, ...] = ()
    otherwise: Literal["trend", "hold"] = "trend"


@dataclass(frozen=True, eq=False)
class Scenario:
    name: str
    says: Statements
    table: pd.DataFrame | None = None  # region, year and drivers

    @classmethod
    def parse(cls, name: str, content: Any, dataset: Dataset) -> Self:
        """`content` has the keys of a scenario's file. Its `table` is a DataFrame or a path."""
        if not isinstance(content, Mapping):
            raise UserError(f"Scenario {name!r} must be a mapping with keys such as title and rules.")
        says = Statements.parse({key: content[key] for key in content if key != "table"}, f"Scenario {name!r}")
        with about(f"Scenario {name!r}"):
            table = None if content.get("table") is None else _table(content["table"], dataset)
            scenario = cls(name, says, table)
            scenario._check(dataset)
        return scenario

    @property
    def drivers(self) -> list[str]:
        """Those it gives a path."""
        return [*(rule.driver for rule in self.says.rules), *(() if self.table is None else self.table.columns[2:])]

    @property
    def fingerprint(self) -> str:
        """Equal for scenarios that say the same."""
        return repr([self.name, self.says.model_dump(), None if self.table is None else self.table.to_csv()])

    def _check(self, dataset: Dataset) -> None:
        named = self.drivers
        for driver in named:
            if driver not in dataset.driver_names:
                raise unknown("driver", driver, dataset.roles.drivers)
            if named.count(driver) > 1:
                raise UserError(f"{driver!r} has two paths. Keep one.")
            if np.isnan(dataset.drivers[dataset.reported, :, dataset.driver_names.index(driver)]).all():
                raise UserError(f"{driver!r} has no past values in {listing(dataset.names(dataset.reported), 3)}.")
        for rule in driver_sums(dataset):
            if rule.total in named:
                raise UserError(f"{rule.total!r} is a sum. Give paths to its terms: {listing(rule.of)}.")


TREND = Scenario("trend", Statements(title="Every driver follows its damped trend"))


def _table(source: Any, dataset: Dataset) -> pd.DataFrame:
    roles, asked = dataset.roles, dataset.names(dataset.reported)
    if isinstance(source, pd.DataFrame):
        read = respelt(read_frame(source, options_for(roles, dataset.only_region)), roles)
    else:
        read = read_with_roles(source, roles, dataset.only_region)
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
