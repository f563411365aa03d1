"""How to tell a revision of a stored series from values in another unit, or of another base year.

Sizes are compared as logarithms, so a factor is a difference. Zeros and signs say nothing about a unit.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd

from co2cast.errors import listing

THOUSAND = np.log(1000)
NEAR_THOUSAND = np.log(1.5)  # a value may be revised as well as converted
FAR_OUTSIDE = np.log(100)  # of the neighbours' range; a new value is doubted only beyond this
NEIGHBOURING_YEARS = 3
NEGLIGIBLE = np.log(1e-5)  # of a series' largest value; a trace, such as the first solar power, moves by any factor
OTHER_UNIT = np.log(3)  # carbon and CO2 differ by 3.67, and TWh and PJ by 3.6
OTHER_BASE = 0.06  # about 6 %; a common factor below it is an ordinary revision
# An overlap of one year, or of less than a year of months, shows a common factor only if that is large.
OTHER_BASE_IN_ONE_YEAR = np.log(1.21)
OTHER_BASE_IN_FEW_MONTHS = np.log(2)
ROUNDING = 0.002  # by which the factors of a converted series differ from cell to cell
REVISED_TOO = 0.1  # share of a common factor by which they differ if the series was also revised
MOST_CELLS = 0.8  # share that must have a factor for it to be common
FEWEST_CELLS = 3  # that can show a common factor
CLEAR_STEP = np.log(1.15)


@dataclass(frozen=True)
class Comparison:
    """One series as it is stored and as it is given, in arrays (regions, periods). NaN is no value."""

    name: str
    regions: np.ndarray
    periods: np.ndarray  # their names, in order of time
    periods_a_year: int
    stored: np.ndarray
    given: np.ndarray

    @cached_property
    def stored_size(self) -> np.ndarray:
        return _log_size(self.stored)

    @cached_property
    def given_size(self) -> np.ndarray:
        return _log_size(self.given)

    @cached_property
    def change(self) -> np.ndarray:
        return self.given_size - self.stored_size

    @cached_property
    def overlap(self) -> np.ndarray:
        return np.isfinite(self.change)

    @cached_property
    def uncovered(self) -> np.ndarray:
        return np.isfinite(self.stored_size) & np.isnan(self.given)

    def described(self, cells: np.ndarray, change: np.ndarray) -> str:
        factor = np.exp(np.sort(change[cells])[cells.sum() // 2])
        rounded = Decimal(f"{factor:.3g}")
        regions = listing(self.regions[cells.any(axis=1)], 5)
        periods = _spans(self.periods, cells)
        return f"{self.name!r} is {rounded:,f} times its stored level for {regions} in {periods}"


def unit_changes(comparisons: Sequence[Comparison], largest_conversion: float) -> Iterator[tuple[str, str]]:
    """Each series whose given values cannot be joined to the stored ones, with the reason in words.

    Args:
        largest_conversion: The factor by which a series may change if all its stored values are given again.
    """
    unconverted = []
    for each in comparisons:
        conversion = _conversion(each)
        if abs(conversion) > np.log(largest_conversion):
            yield each.name, f"{each.described(each.overlap, each.change)}, as if in another unit"
        elif not conversion:
            unconverted.append(each)
    for each, cells, change in _in_thousands(unconverted):
        yield each.name, f"{each.described(cells, change)}, as if in another unit"
    for each in unconverted:
        if (cells := _rebased(each)).any():
            cause = "as if in another unit or of another base year"
            lacking = _spans(each.periods, each.uncovered[cells.any(axis=1)])
            yield each.name, f"{each.described(cells, each.change)}, {cause}, and would be joined to {lacking}"
        elif (cells := _in_another_unit(each)).any():
            yield each.name, f"{each.described(cells, each.change)}, as if in another unit"


def _conversion(series: Comparison) -> float:
    """The change that the whole series has, in every region and period; or 0."""
    if series.uncovered.any() or series.overlap.sum() < FEWEST_CELLS:
        return 0.0
    common = float(np.median(series.change[series.overlap]))
    if abs(common) < OTHER_BASE:
        return 0.0
    converted = replace(series, stored=series.stored * np.exp(common))
    if any(_in_thousands([converted], spare_corrections=False)):
        return 0.0
    by_region = _row_medians(converted.change)
    by_period = _row_medians(converted.change.T)
    left = np.nanmax(np.abs(np.concatenate([by_region, by_period])))
    return common if left < abs(common) / 2 else 0.0


def _in_thousands(
    comparisons: Sequence[Comparison], spare_corrections: bool = True
) -> Iterator[tuple[Comparison, np.ndarray, np.ndarray]]:
    """The cells of each series that are off by a power of 1,000, and their changes. A cell alone is a typo, not a
    unit: it counts only with another of its series and region, its series and period, or its region and period."""
    found = []
    for each in comparisons:
        change = _revised_by_thousands(each, spare_corrections) + _new_by_thousands(each)
        if change.any():
            found.append((each, change))
    places = [
        (each.regions[row], each.periods[column]) for each, change in found for row, column in np.argwhere(change)
    ]
    series_in_place = pd.Series(places).value_counts().to_dict()
    for each, change in found:
        is_off = change != 0
        has_company = (is_off.sum(axis=1, keepdims=True) > 1) | (is_off.sum(axis=0, keepdims=True) > 1)
        for row, column in np.argwhere(is_off & ~has_company):
            has_company[row, column] = series_in_place[each.regions[row], each.periods[column]] > 1
        if (cells := is_off & has_company).any():
            yield each, cells, change


def _revised_by_thousands(series: Comparison, spare_corrections: bool) -> np.ndarray:
    """The power of 1,000 by which each stored value is changed, or 0."""
    power = THOUSAND * np.round(series.change / THOUSAND)
    is_off = (power != 0) & (np.abs(series.change - power) < NEAR_THOUSAND)
    if spare_corrections and is_off.any():
        usual = _row_medians(np.where(is_off, np.nan, series.stored_size))[:, None]
        comes_closer = np.abs(series.given_size - usual) < np.abs(series.stored_size - usual)
        is_off &= ~comes_closer
    return np.where(is_off, power, 0.0)


def _new_by_thousands(series: Comparison) -> np.ndarray:
    """The power of 1,000 that parts each new value from the nearest stored ones, or 0."""
    is_new = np.isnan(series.stored) & np.isfinite(series.given_size)
    if not is_new.any():
        return np.zeros(is_new.shape)
    revised = np.where(series.overlap, series.given_size, series.stored_size)
    known = pd.DataFrame(revised.T)
    reach = NEIGHBOURING_YEARS * series.periods_a_year
    around = known.rolling(2 * reach + 1, center=True, min_periods=1)
    is_near = around.count().to_numpy().T > 0
    lowest = around.min().ffill().bfill().to_numpy().T
    highest = around.max().ffill().bfill().to_numpy().T

    size = series.given_size
    is_far = (size > highest + FAR_OUTSIDE) | (size < lowest - FAR_OUTSIDE)
    power = THOUSAND * np.round((size - (lowest + highest) / 2) / THOUSAND)
    would_fit = (size - power < highest + NEAR_THOUSAND) & (size - power > lowest - NEAR_THOUSAND)
    matters = np.fmax(size, highest) > known.max().max() + NEGLIGIBLE
    is_off = is_new & is_far & would_fit & matters
    # Over a century, a series may really grow a thousandfold. A unit changes at once.
    jumps = (is_off & is_near).any(axis=1, keepdims=True)
    return np.where(is_off & jumps, power, 0.0)


def _rebased(series: Comparison) -> np.ndarray:
    """The overlap of the regions where it has a common factor, and where stored values would stay beside it."""
    cells = series.overlap.sum(axis=1)
    is_yearly = series.periods_a_year == 1
    is_long = cells >= (2 if is_yearly else series.periods_a_year)
    factors = np.abs(_row_medians(series.change))
    is_large = is_long & (factors > OTHER_BASE)
    if cells.sum() < FEWEST_CELLS:
        is_large[:] = False

    # A new base year gives each country a factor of its own. One country alone must have it exactly.
    roughly = is_large & _is_common(series.change, REVISED_TOO * factors)
    exactly = is_large & _is_common(series.change, ROUNDING) & (_distinct_values(series) >= FEWEST_CELLS)
    rebased = roughly if 2 * roughly.sum() > is_long.sum() else exactly

    everywhere = series.change.reshape(1, -1)
    factor = np.abs(_row_medians(everywhere))
    least = OTHER_BASE_IN_ONE_YEAR if is_yearly else OTHER_BASE_IN_FEW_MONTHS
    if cells.sum() > 1 and factor[0] > least and _is_common(everywhere, REVISED_TOO * np.minimum(factor, least))[0]:
        rebased = cells > 0

    is_joined = rebased & series.uncovered.any(axis=1)
    return _without_corrections(series, series.overlap & is_joined[:, None])


def _in_another_unit(series: Comparison) -> np.ndarray:
    """The cells of a region that all change by one large factor, whatever happens to its others."""
    large = np.where(np.abs(series.change) > OTHER_UNIT, series.change, np.nan)
    is_alike = np.abs(large - _row_medians(large)[:, None]) < ROUNDING
    is_most = 2 * is_alike.sum(axis=1) > np.isfinite(large).sum(axis=1)
    is_enough = _distinct_values(series, is_alike) >= FEWEST_CELLS
    return _without_corrections(series, is_alike & (is_most & is_enough)[:, None])


def _without_corrections(series: Comparison, cells: np.ndarray) -> np.ndarray:
    """The cells, but for the regions where they close a step between themselves and the stored values beside them."""
    cells = cells.copy()
    for row in np.flatnonzero(cells.any(axis=1)):
        changed = np.flatnonzero(cells[row])
        others = np.flatnonzero(np.isfinite(series.stored_size[row]) & ~cells[row])
        if not len(others):
            continue
        distances = np.abs(changed[:, None] - others)
        nearest_changed, nearest_other = np.unravel_index(distances.argmin(), distances.shape)
        beside = series.stored_size[row, others[nearest_other]]
        step_before = abs(series.stored_size[row, changed[nearest_changed]] - beside)
        step_after = abs(series.given_size[row, changed[nearest_changed]] - beside)
        if step_before > max(CLEAR_STEP, 2 * step_after):
            cells[row] = False
    return cells


def _is_common(changes: np.ndarray, tolerance: float | np.ndarray) -> np.ndarray:
    """For each row: whether most of its changes are alike."""
    deviations = np.abs(changes - _row_medians(changes)[:, None])
    alike = (deviations <= np.reshape(tolerance, (-1, 1))).sum(axis=1)
    return alike >= MOST_CELLS * np.isfinite(changes).sum(axis=1)


def _distinct_values(series: Comparison, cells: np.ndarray | None = None) -> np.ndarray:
    """For each region: how many different stored values those cells have. Equal ones share any factor by chance."""
    ordered = np.sort(np.where(series.overlap if cells is None else cells, series.stored, np.nan), axis=1)
    repeats = (np.diff(ordered, axis=1) == 0).sum(axis=1)
    return np.isfinite(ordered).sum(axis=1) - repeats


def _row_medians(values: np.ndarray) -> np.ndarray:
    medians = np.full(len(values), np.nan)
    has_values = np.isfinite(values).any(axis=1)
    medians[has_values] = np.nanmedian(values[has_values], axis=1)
    return medians


def _log_size(values: np.ndarray) -> np.ndarray:
    return np.log(np.where(values == 0, np.nan, np.abs(values)))


def _spans(periods: np.ndarray, cells: np.ndarray) -> str:
    """The periods that have any of the cells, as in "1990 to 1997, 2005"."""
    positions = np.flatnonzero(cells.any(axis=0))
    runs = np.split(periods[positions], np.flatnonzero(np.diff(positions) > 1) + 1)
    return listing(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs)
