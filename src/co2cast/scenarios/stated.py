"""The drivers of every year ahead, under a scenario."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from co2cast.base_path.driver_trends import with_sums_moved
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.errors import about
from co2cast.forecasters.reach import membership
from co2cast.scenarios.balances import Balanced, Links
from co2cast.scenarios.plausible import require_plausible
from co2cast.scenarios.scenario import Scenario


@dataclass(frozen=True)
class Path:
    """Masks and `since`, each driver's last known year, are (rows, drivers)."""

    rows: Rows
    observed: np.ndarray  # in the table already, or never known at all
    stated: np.ndarray  # set or held by the scenario
    since: np.ndarray
    otherwise: str
    demand: np.ndarray  # (rows, balances); none while every driver is held
    surplus: np.ndarray

    @property
    def estimated(self) -> np.ndarray:
        """(rows, drivers). A scenario's own values are assumptions, and add no error; nor does what they settle."""
        return ~(self.observed | self.stated) & (self.otherwise == "trend")

    def with_driver(self, dataset: Dataset, links: Links, column: int, values: np.ndarray) -> tuple[Rows, Rows]:
        """The rows with other values of one driver: with the rest held, and with them following."""
        drivers, fixed = self.rows.drivers.copy(), self.observed | self.rows.stated
        drivers[:, column], fixed[:, column] = values, True
        held = following = replace(self.rows, drivers=drivers)
        if self.otherwise != "hold":
            met = links.balanced(held, self.since, fixed, self.otherwise == "hold_demand")
            following = replace(held, drivers=met.drivers)
        held, following = (
            replace(each, drivers=with_sums_moved(dataset, each.drivers, self.rows.drivers))
            for each in (held, following)
        )
        return held, following


def path_of(scenario: Scenario, dataset: Dataset, links: Links, region: np.ndarray, year: np.ndarray) -> Path:
    """Known values stand. After them and any nowcast, a driver takes its rule's or the table's path, or else
    follows: on its trend, and in a balance as the other supplies leave room for it."""
    rows = dataset.rows(region, year)
    since = dataset.years[dataset.driver_origins[region, -1].clip(0)]
    # A driver that ended before the emissions did has stood still since, as far as the model knows.
    since = np.maximum(since, dataset.last_total_years[region, None])
    ahead, last = year[:, None] > since, dataset.filled_drivers[region, -1]
    inside = (year <= dataset.years[-1])[:, None]
    observed = inside & np.isfinite(dataset.drivers[region, dataset.position(year)]) | np.isnan(last)
    trend = np.where(ahead, links.trend(region, since, year), rows.drivers)
    begun, outset = np.maximum(since, links.nowcast_through[region, None]), links.outset(region, since, last)
    acting = year[:, None] > begun
    with about(f"Scenario {scenario.name!r}"):
        given = _tabled(scenario, dataset, rows, begun, outset)
        for rule in (rule for rule in scenario.rules if rule.driver):
            column = dataset.driver_names.index(rule.column)
            at = acting[:, column] & np.isfinite(last[:, column])
            given[at, column] = rule.path(outset[at, column], begun[at, column], year[at], trend[at, column])
        own, unstated = np.isfinite(given), np.where(acting & (scenario.otherwise != "trend"), outset, trend)
        stated = replace(rows, drivers=np.where(own, given, unstated), stated=own)
        require_plausible(dataset, stated, own)
    if scenario.otherwise == "hold":
        met, held = Balanced(stated.drivers, *np.empty((2, len(rows), 0))), acting
    else:
        met = links.balanced(stated, since, own | ~ahead, scenario.otherwise == "hold_demand")
        held = acting & (scenario.otherwise == "hold_demand") & (met.drivers == stated.drivers)
    rows = replace(stated, drivers=with_sums_moved(dataset, met.drivers, rows.drivers))
    return Path(rows, observed & ~own, own | held, since, scenario.otherwise, met.demand, met.surplus)


def path_from_origin(links: Links, rows: Rows, given: Collection[str] = ()) -> Path:
    """The rows as they would have looked at their view's last year. Only the `given` drivers are known after it."""
    view, since = links.view, np.full(rows.drivers.shape, links.view.last_year)
    table, last = (
        view.drivers[rows.region, view.position(rows.year)],
        view.filled_drivers[rows.region, view.position(view.last_year)],
    )
    known = membership(view, [list(given)]) & np.isfinite(table)
    met = Balanced(np.where(known, table, links.trend(rows.region, since, rows.year)), *np.empty((2, len(rows), 0)))
    if given:
        met = links.balanced(replace(rows, drivers=met.drivers), since, known)
    rows = replace(rows, drivers=np.where(known, table, with_sums_moved(view, met.drivers, last)))
    return Path(rows, known | np.isnan(last), np.zeros_like(known), since, "trend", met.demand, met.surplus)


def _tabled(scenario: Scenario, dataset: Dataset, rows: Rows, begun: np.ndarray, outset: np.ndarray) -> np.ndarray:
    """(rows, drivers): what the scenario's table gives, interpolated from the known values and then held; else NaN."""
    values = np.full(rows.drivers.shape, np.nan)
    for name, given in scenario.table.groupby("region") if scenario.table is not None else ():
        region = dataset.regions.index(name)
        for driver in given.columns[2:]:
            column, points = dataset.driver_names.index(driver), given.set_index("year")[driver].dropna()
            if len(points):
                here, known = rows.region == region, pd.Series(dataset.drivers[region, :, column], dataset.years)
                at = here & ((rows.year > begun[:, column]) | (rows.year >= points.index[0]))
                first = pd.Series(outset[here, column][:1], begun[here, column][:1])
                points = points.combine_first(known.dropna()).combine_first(first.dropna())
                values[at, column] = np.interp(rows.year[at], points.index, points)
    return values
