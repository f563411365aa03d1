"""Paths for the drivers beyond their last known values: the files in conf/scenario/."""

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
import pandas as pd
import yaml
from pydantic import Field, model_validator

from co2cast.data.dataset import Dataset, Rows, last_known
from co2cast.data.loading import find_region, read_with_roles
from co2cast.data.strict import Strict
from co2cast.drivers.trends import damped_trend, driver_sums, with_sums
from co2cast.errors import UserError, listing, unknown
from co2cast.project.workspace import Workspace


class Rule(Strict):
    driver: str
    hold: Literal[True] | None = None
    grow: float | None = Field(None, gt=-100, le=100)  # per cent a year
    reach: float | None = None  # a value, in a straight line
    change: float | None = None  # per cent of the last value, in a straight line
    by: int | None = None

    @model_validator(mode="after")
    def _one_path(self) -> Self:
        if [self.hold, self.grow, self.reach, self.change].count(None) != 3:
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
        return last + (goal - last) * np.minimum((year - since) / (self.by - since), 1)


class ScenarioFile(Strict):
    title: str = ""
    rules: tuple[Rule, ...] = ()
    table: str | None = None
    otherwise: Literal["trend", "hold"] = "trend"


@dataclass(frozen=True)
class Path:
    rows: Rows
    observed: np.ndarray  # (rows, drivers): in the table already
    stated: np.ndarray  # (rows, drivers): set by the scenario


@dataclass(frozen=True)
class Scenario:
    name: str
    file: ScenarioFile
    table: pd.DataFrame | None = None

    @classmethod
    def load(cls, workspace: Workspace, name: str, dataset: Dataset) -> Self:
        if name not in workspace.options("scenario"):
            raise unknown("scenario", name, workspace.options("scenario"))
        where = f"conf/scenario/{name}.yaml"
        try:
            file = ScenarioFile.parse(yaml.safe_load(workspace.config("scenario", name).read_bytes()) or {}, where)
        except yaml.YAMLError as error:
            raise UserError(f"{where} is not valid YAML: {' '.join(str(error).split())}") from None
        named, table = [rule.driver for rule in file.rules], None
        if file.table:
            places = [folder / file.table for folder in (workspace.conf / "scenario", workspace.root)]
            if not (found := [place for place in places if place.is_file()]):
                raise UserError(f"{where}: its table {file.table} is neither beside it nor at the workspace's top.")
            read = read_with_roles(found[0], dataset.roles, dataset.only_region)
            regions = {region: find_region(region, dataset.regions) for region in read.frame["region"].unique()}
            table = read.frame.assign(region=read.frame["region"].map(regions))
            named += list(table.columns[2:])
        for driver in named:
            if driver not in dataset.roles.drivers:
                raise UserError(f"{where}: {unknown('driver', driver, dataset.roles.drivers)}")
            if named.count(driver) > 1:
                raise UserError(f"{where} gives {driver!r} two paths. Keep one.")
        for rule in driver_sums(dataset):
            if rule.total in named:
                raise UserError(f"{where}: {rule.total!r} is a sum. Give paths to its terms: {listing(rule.of)}.")
        return cls(name, file, table)

    def path(self, dataset: Dataset, region: np.ndarray, year: np.ndarray) -> Path:
        """Known values stand. After them a driver follows its rule, or the table, or else its trend."""
        names, rows = dataset.roles.drivers, dataset.rows(region, year)
        since = dataset.years[last_known(np.isfinite(dataset.drivers))[region, -1].clip(0)]
        # A driver that ended before the emissions did has stood still since, as far as the model knows.
        since = np.maximum(since, dataset.last_total_years[region, None])
        ahead, last = year[:, None] > since, dataset.filled_drivers[region, -1]
        inside = (year <= dataset.years[-1])[:, None]
        observed = inside & np.isfinite(dataset.drivers[region, dataset.position(year)]) | np.isnan(last)
        holding = self.file.otherwise == "hold"
        drivers = np.where(ahead & (not holding), damped_trend(dataset, region, since, year), rows.drivers)
        own = np.zeros(ahead.shape, bool)
        for rule in self.file.rules:
            column = names.index(rule.driver)
            own[:, column] = at = ahead[:, column] & np.isfinite(last[:, column])
            drivers[at, column] = rule.path(last[at, column], since[at, column], year[at])
        for name, given in self.table.groupby("region") if self.table is not None else ():
            number = dataset.regions.index(name)
            for driver in given.columns[2:]:
                column, points = names.index(driver), given.set_index("year")[driver].dropna()
                if len(points):
                    at = (region == number) & (ahead[:, column] | (year >= points.index[0]))
                    known = pd.Series(dataset.drivers[number, :, column], dataset.years).dropna()
                    points = points.combine_first(known)
                    drivers[at, column], own[at, column] = np.interp(year[at], points.index, points), True
        rows = replace(rows, drivers=with_sums(dataset, drivers, rows.drivers), stated=own)
        return Path(rows, observed & ~own, own | (ahead & holding))
