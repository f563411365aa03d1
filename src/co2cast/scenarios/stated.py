"""Step 3, the scenario: the drivers, and any sectors, as the user states them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from co2cast.base_path.driver_trends import with_sums_moved
from co2cast.base_path.path import BasePath, continued
from co2cast.data.dataset import Dataset
from co2cast.data.gaps import carried_forward
from co2cast.data.rows import Rows
from co2cast.errors import UserError, listing
from co2cast.scenarios.balances import Balanced, balanced
from co2cast.scenarios.plausible import require_plausible, require_plausible_sectors
from co2cast.scenarios.rules import Rule, TableRule
from co2cast.scenarios.scenario import Scenario, regions_of


@dataclass(frozen=True)
class Start:
    """Where rules start from: for each row and column, the last year that no scenario changes, and the value then."""

    year: np.ndarray
    value: np.ndarray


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
        """What adds error, if the scenario's own values are certain. What they settle adds none."""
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
    """Known values stand. After them and any nowcast, a driver takes its rule's path.

    Any other stays on the base path or is held, unless it replaces a fuel or a balance moves it (equation 7).
    """
    rows = base.rows
    # A driver that ended before the emissions did has stood still since, as far as the model knows.
    last_known = view.years[view.driver_origins[rows.region, -1].clip(0)]
    last_known = np.maximum(last_known, view.last_total_years[rows.region, None])
    since = np.maximum(last_known, base.nowcast_through[:, None])
    is_acting = rows.year[:, None] > since
    outset = base.drivers_in(view, since)

    rules = [rule for rule in scenario.rules if rule.driver]
    given, deciding = _paths(rules, view.driver_names, view, rows, Start(since, outset), rows.drivers)
    is_stated = np.isfinite(given)
    reference = np.where(is_acting & (scenario.otherwise != "trend"), outset, rows.drivers)
    reference = _with_replacements(rules, view, reference, given, deciding, is_acting)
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

    rules = [rule for rule in scenario.rules if rule.series]
    for name in scenario.series:
        if np.isnan(emissions[:, view.series.index(name)]).all():
            raise UserError(f"{name!r} has no recent values in {listing(view.names(np.unique(rows.region)), 3)}.")
    stated, _ = _paths(rules, view.series, view, rows, Start(since, outset), emissions)
    require_plausible_sectors(view, rows, stated, emissions)
    return stated


def _paths(
    rules: Sequence[Rule], names: Sequence[str], view: Dataset, rows: Rows, start: Start, trend: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(rows, names): what the rules give, or else NaN; and the number of the rule that decides each cell, or -1."""
    values = np.full(trend.shape, np.nan)
    deciding = np.full(trend.shape, -1)
    for number, rule in enumerate(rules):
        column = names.index(rule.column)
        is_ahead = rows.year > start.year[:, column]
        has_values = np.isfinite(start.value[:, column] + trend[:, column])
        at = is_ahead & has_values & np.isin(rows.region, list(regions_of(rule, view)))
        if at.any():
            its_start = Start(start.year[at, column], start.value[at, column])
            values[at, column] = _path(rule, view, rows[at], its_start, trend[at, column])
            deciding[at, column] = number
    return values, deciding


def _path(rule: Rule, view: Dataset, rows: Rows, start: Start, trend: np.ndarray) -> np.ndarray:
    """(rows,), for each region's consecutive years. Before and after the rule's own years, it moves as `trend` does."""
    is_rebased = isinstance(rule, TableRule) and rule.rebase
    from_year = min(rule.points or ()) if is_rebased else rule.from_year or 0
    first_year = np.maximum(start.year, from_year)
    row_of_first_year = np.arange(len(rows)) - (rows.year - first_year).clip(0)
    outset = np.where(first_year > start.year, trend[row_of_first_year.clip(0)], start.value)

    scale = _rebasing(rule, first_year, outset) if is_rebased else _shares(rule, view)[rows.region]
    path = rule.path(np.maximum(rows.year, first_year), first_year, outset, trend, scale)
    if rule.series and rule.change is not None and (path * outset < 0).any():
        raise UserError(f"change: {rule.change:g} takes {rule.column!r} through zero. If that is meant, use reach.")
    path = np.where(rows.year > first_year, path, trend)

    own_years = np.where(rows.year <= (rule.last_year or rows.year), path, np.nan)[:, None]
    afterwards = np.ones(len(rows)) if rule.then == "hold" else trend
    return continued(rows, afterwards[:, None], own_years)[:, 0]


def _rebasing(rule: Rule, year: np.ndarray, value: np.ndarray) -> np.ndarray:
    """The factor that makes a table's column equal `value` in `year`."""
    points = pd.Series(rule.points).sort_index()
    in_table = np.interp(year, points.index, points)
    if (in_table * value <= 0).any():
        raise UserError(f"{rule.column!r} cannot be rebased in {year.max()}, where it is zero or of the other sign.")
    return value / in_table


def _shares(rule: Rule, view: Dataset) -> np.ndarray:
    """(regions,): each one's share of an amount. A group's members share it as they did in their last known year."""
    shares = np.ones(len(view.regions))
    if rule.region not in view.groups:
        return shares
    members = view.members(rule.region)
    if rule.series:
        last = carried_forward(view.emissions)[members, -1, view.series.index(rule.series)]
    else:
        last = view.filled_drivers[members, -1, view.driver_names.index(rule.column)]
    sizes = np.abs(last) if np.nansum(np.abs(last)) else np.where(np.isfinite(last), 1.0, np.nan)
    shares[members] = sizes / np.nansum(sizes)
    return shares


def _with_replacements(
    rules: Sequence[Rule],
    view: Dataset,
    reference: np.ndarray,
    given: np.ndarray,
    deciding: np.ndarray,
    is_acting: np.ndarray,
) -> np.ndarray:
    """The `reference` drivers, with each replaced fuel on its path, and its replacements moved by their shares.

    The rest of such a cut is saved, so it leaves no gap for a balance to fill.
    """
    moved = reference.copy()
    for number, rule in enumerate(rules):
        if rule.replaced_by is None:
            continue
        fuel = view.driver_names.index(rule.column)
        at = deciding[:, fuel] == number
        cut = reference[at, fuel] - given[at, fuel]
        moved[at, fuel] = given[at, fuel]
        for name, share in rule.replaced_by.items():
            supply = view.driver_names.index(name)
            moved[at, supply] += np.maximum(share * cut, -moved[at, supply].clip(0)) * is_acting[at, supply]
    return moved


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
