"""The drivers of every year ahead, under a scenario."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset, Rows
from co2cast.drivers.plausible import require_plausible
from co2cast.drivers.scenarios import Scenario
from co2cast.drivers.trends import damped_trend, latest, with_sums
from co2cast.errors import about


@dataclass(frozen=True)
class Path:
    rows: Rows
    observed: np.ndarray  # (rows, drivers): in the table already, or never known at all
    stated: np.ndarray  # (rows, drivers): set or held by the scenario

    @property
    def projected(self) -> np.ndarray:
        """(rows,): whether any driver is an estimate. A scenario's own values are assumptions, and add no error."""
        return ~(self.observed | self.stated).all(axis=1)


def path_of(scenario: Scenario, dataset: Dataset, region: np.ndarray, year: np.ndarray) -> Path:
    """Known values stand. After them a driver follows its rule, or the table, or else its trend."""
    rows = dataset.rows(region, year)
    since = dataset.years[latest(dataset)[region, -1].clip(0)]
    # A driver that ended before the emissions did has stood still since, as far as the model knows.
    since = np.maximum(since, dataset.last_total_years[region, None])
    ahead, last = year[:, None] > since, dataset.filled_drivers[region, -1]
    inside = (year <= dataset.years[-1])[:, None]
    observed = inside & np.isfinite(dataset.drivers[region, dataset.position(year)]) | np.isnan(last)
    holding = scenario.says.otherwise == "hold"
    drivers = rows.drivers if holding else np.where(ahead, damped_trend(dataset, region, since, year), rows.drivers)
    with about(f"Scenario {scenario.name!r}"):
        given = _tabled(scenario, dataset, rows, ahead)
        for rule in scenario.says.rules:
            column = dataset.driver_names.index(rule.driver)
            at = ahead[:, column] & np.isfinite(last[:, column])
            given[at, column] = rule.path(last[at, column], since[at, column], year[at])
        own = np.isfinite(given)
        rows = replace(rows, drivers=with_sums(dataset, np.where(own, given, drivers), rows.drivers), stated=own)
        require_plausible(dataset, rows, own)
    return Path(rows, observed & ~own, own | (ahead & holding))


def _tabled(scenario: Scenario, dataset: Dataset, rows: Rows, ahead: np.ndarray) -> np.ndarray:
    """(rows, drivers): what the scenario's table gives, interpolated from the known values and then held; else NaN."""
    values = np.full(rows.drivers.shape, np.nan)
    for name, given in scenario.table.groupby("region") if scenario.table is not None else ():
        region = dataset.regions.index(name)
        for driver in given.columns[2:]:
            column, points = dataset.driver_names.index(driver), given.set_index("year")[driver].dropna()
            if len(points):
                at = (rows.region == region) & (ahead[:, column] | (rows.year >= points.index[0]))
                points = points.combine_first(pd.Series(dataset.drivers[region, :, column], dataset.years).dropna())
                values[at, column] = np.interp(rows.year[at], points.index, points)
    return values
