"""Step 3, the scenario: the drivers, and any sectors, as the user states them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from co2cast.base_path.driver_trends import with_sums_moved
from co2cast.base_path.path import BasePath
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.errors import UserError, listing
from co2cast.scenarios.balances import Balanced, balanced
from co2cast.scenarios.plausible import require_plausible
from co2cast.scenarios.scenario import Scenario


@dataclass(frozen=True)
class DriverPath:
    """Arrays are (rows, drivers)."""

    rows: Rows  # with the drivers x; `rows.stated` marks those that have a path of their own
    reference: np.ndarray  # the drivers whose demand the balances start from
    observed: np.ndarray  # in the table already, or never known at all
    fixed: np.ndarray  # what a balance may not move
    otherwise: str
    balances: Balanced

    @property
    def estimated(self) -> np.ndarray:
        """A scenario's own values are assumptions, and add no error; nor does what they settle."""
        return ~(self.observed | self.rows.stated) & (self.otherwise == "trend")

    @property
    def stated(self) -> np.ndarray:
        """What the scenario sets or holds."""
        is_held = (self.otherwise != "trend") & ~self.fixed & (self.rows.drivers == self.reference)
        return self.rows.stated | is_held

    def with_driver(
        self, view: Dataset, elasticities: np.ndarray, column: int, values: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """All the drivers, with other values of one: with the rest held, and with them following."""
        held = self.rows.drivers.copy()
        held[:, column] = values
        fixed = self.fixed.copy()
        fixed[:, column] = True
        following = _balanced(view, elasticities, self.reference, held, fixed, self.otherwise).drivers
        return with_sums_moved(view, held, self.rows.drivers), with_sums_moved(view, following, self.rows.drivers)


def stated_drivers(scenario: Scenario, view: Dataset, base: BasePath, elasticities: np.ndarray) -> DriverPath:
    """Known values stand. After them and any nowcast, a driver takes its rule's or the table's path.

    Any other stays on the base path or is held, unless a balance moves it (equation 7).
    """
    rows = base.rows
    # A driver that ended before the emissions did has stood still since, as far as the model knows.
    last_known = view.years[view.driver_origins[rows.region, -1].clip(0)]
    last_known = np.maximum(last_known, view.last_total_years[rows.region, None])
    since = np.maximum(last_known, base.nowcast_through[:, None])
    is_acting = rows.year[:, None] > since
    outset = base.drivers_in(view, since)

    given = _from_table(scenario, view, rows, since, outset)
    for rule in (rule for rule in scenario.rules if rule.driver):
        column = view.driver_names.index(rule.column)
        at = is_acting[:, column] & np.isfinite(outset[:, column])
        given[at, column] = rule.path(outset[at, column], since[at, column], rows.year[at], rows.drivers[at, column])
    is_stated = np.isfinite(given)

    reference = np.where(is_acting & (scenario.otherwise != "trend"), outset, rows.drivers)
    drivers = np.where(is_stated, given, reference)
    require_plausible(view, replace(rows, drivers=drivers), is_stated)

    fixed = is_stated | (rows.year[:, None] <= last_known)
    met = _balanced(view, elasticities, reference, drivers, fixed, scenario.otherwise)
    rows = replace(rows, drivers=with_sums_moved(view, met.drivers, rows.drivers), stated=is_stated)
    observed = (np.isfinite(view.known_drivers(rows)) | np.isnan(rows.drivers)) & ~is_stated
    return DriverPath(rows, reference, observed, fixed, scenario.otherwise, met)


def stated_sectors(scenario: Scenario, view: Dataset, base: BasePath, emissions: np.ndarray) -> np.ndarray:
    """(rows, series): the sectors that the scenario gives a path of their own; else NaN.

    `emissions` are what they would be without that. No scenario changes what the months have shown.
    """
    rows = base.rows
    last_known = view.years[view.origins[rows.region, -1]]
    has_nowcast = base.nowcast_through > view.last_total_years[rows.region]
    since = np.where(has_nowcast[:, None], np.maximum(last_known, base.nowcast_through[:, None]), last_known)
    outset = base.emissions_in(view, since)

    stated = np.full(emissions.shape, np.nan)
    for rule in (rule for rule in scenario.rules if rule.series):
        series = view.series.index(rule.column)
        is_forecast = np.isfinite(emissions[:, series])
        if not is_forecast.any():
            raise UserError(
                f"{rule.column!r} has no recent values in {listing(view.names(np.unique(rows.region)), 3)}."
            )
        at = is_forecast & (rows.year > since[:, series])
        stated[at, series] = rule.path(outset[at, series], since[at, series], rows.year[at], emissions[at, series])
        if rule.reach is None and (stated[at, series] * outset[at, series] < 0).any():
            raise UserError(f"change: {rule.change:g} takes {rule.column!r} through zero. If that is meant, use reach.")
    return stated


def _balanced(
    view: Dataset,
    elasticities: np.ndarray,
    reference: np.ndarray,
    drivers: np.ndarray,
    fixed: np.ndarray,
    otherwise: str,
) -> Balanced:
    if otherwise == "hold":
        no_balances = np.empty((len(drivers), 0))
        return Balanced(drivers, no_balances, no_balances)
    return balanced(view, elasticities * (otherwise == "trend"), reference, drivers, fixed)


def _from_table(scenario: Scenario, view: Dataset, rows: Rows, since: np.ndarray, outset: np.ndarray) -> np.ndarray:
    """(rows, drivers): what the scenario's table gives, interpolated from the known values and then held; else NaN."""
    values = np.full(rows.drivers.shape, np.nan)
    for name, table in scenario.table.groupby("region") if scenario.table is not None else ():
        region = view.regions.index(name)
        here = rows.region == region
        for driver in table.columns[2:]:
            column = view.driver_names.index(driver)
            points = table.set_index("year")[driver].dropna()
            if points.empty:
                continue
            at = here & ((rows.year > since[:, column]) | (rows.year >= points.index[0]))
            known = pd.Series(view.drivers[region, :, column], view.years)
            first = pd.Series(outset[here, column][-1:], since[here, column][-1:])
            points = points.combine_first(known.dropna()).combine_first(first.dropna())
            values[at, column] = np.interp(rows.year[at], points.index, points)
    return values
