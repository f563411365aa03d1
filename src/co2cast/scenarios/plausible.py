"""Values that no driver or sector can have, whoever states them: a request, a file or a scenario."""

from collections.abc import Sequence

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.errors import UserError
from co2cast.forecasters.change import history
from co2cast.forecasters.factors import burnt, pooled_intensity
from co2cast.forecasters.reach import declared_fuel_matrix, supplies

ABSURD = 200.0  # times a region's record: a slip of units is 1,000
ABSURD_SECTOR = 5.0  # times a sector's record or base path, if that is more than all its region has emitted too
NEGLIGIBLE = 0.05  # of what is usual for a region of its size; such a record sets no scale


def require_plausible(view: Dataset, rows: Rows, given: np.ndarray) -> None:
    """Refuse an impossible value among those in the mask `given` (rows, drivers). The table's own values pass."""
    given = given & (rows.drivers != view.rows(rows.region, rows.year).drivers)
    if not given.any():
        return
    sizes = np.abs(view.drivers)
    never_small = np.isin(view.driver_names, view.roles.never_ending)
    record = _records(view)[rows.region]
    least = np.fmin.reduce(sizes, axis=1)[rows.region]
    # Another region's net exports of energy do not let this one's supply turn negative.
    in_own_past = (view.drivers < 0).sum(axis=1) > 0
    has_been_negative = np.where(supplies(view).any(axis=0), in_own_past[rows.region], in_own_past.any(axis=0))
    is_negative = (rows.drivers < 0) & ~has_been_negative
    is_too_large = np.abs(rows.drivers) > ABSURD * record
    is_too_small = never_small & (rows.drivers < least / ABSURD)
    has_no_factor = (rows.drivers > 0) & _unrated(view)
    slips = {
        "is negative, and it never has been": is_negative,
        f"is over {ABSURD:g} times anything on record. Check its unit": is_too_large,
        f"is under 1/{ABSURD:g} of anything on record. Check its unit": is_too_small,
        "has no emission factor, as no region has burnt any. Give its activity weights": has_no_factor,
    }
    _refuse(view, rows, view.driver_names, rows.drivers, {problem: wrong & given for problem, wrong in slips.items()})


def require_plausible_sectors(view: Dataset, rows: Rows, stated: np.ndarray, on_trend: np.ndarray) -> None:
    """Refuse an impossible value among the `stated` (rows, series) that are not NaN."""
    largest = np.fmax(history.peak(view)[rows.region, -1], np.abs(on_trend))
    is_removal = view.emissions < 0
    can_remove = (is_removal.sum(axis=1)[rows.region] > 0) | (is_removal.mean(axis=(0, 1)) > NEGLIGIBLE)
    slips = {
        "is negative, and this sector removes no CO2": (stated < 0) & ~can_remove,
        "is far more than the whole region has ever emitted. Check its unit": (
            np.abs(stated) > np.maximum(ABSURD_SECTOR * largest, largest[:, :1])
        ),
    }
    _refuse(view, rows, view.series, stated, slips)


def _refuse(view: Dataset, rows: Rows, names: Sequence[str], values: np.ndarray, slips: dict[str, np.ndarray]) -> None:
    for problem, is_wrong in slips.items():
        if is_wrong.any():
            row, column = np.argwhere(is_wrong)[0]
            place = f"{view.regions[rows.region[row]]} in {rows.year[row]}"
            raise UserError(f"{names[column]!r} of {place}: {values[row, column]:g} {problem}.")


def far_outside(view: Dataset, rows: Rows) -> list[str]:
    """The drivers with a value beyond twice, or below half, anything that its region has shown."""
    lowest, highest = view.driver_range
    low = lowest[rows.region]
    high = highest[rows.region]
    is_far_below = rows.drivers < np.minimum(low / 2, low * 2)
    is_far_above = rows.drivers > np.maximum(high * 2, high / 2)
    far = is_far_below | is_far_above
    far &= rows.drivers != 0  # zero is the same in any unit
    return [name for name, column in zip(view.driver_names, far.T, strict=True) if column.any()]


def _records(view: Dataset) -> np.ndarray:
    """The largest size (regions, drivers) of each driver so far; infinite where nothing sets a scale.

    A fuel that a region has hardly used may yet reach what is usual elsewhere.
    """
    own = np.nan_to_num(np.abs(view.drivers)).max(axis=1)
    size = np.nan_to_num(np.abs(view.emissions[..., :1])).max(axis=1)
    per_size = np.ma.masked_equal(own, 0) / np.ma.masked_equal(size, 0)
    usual_per_size = np.ma.median(per_size, axis=0).filled(np.inf)
    usual = usual_per_size * np.where(size > 0, size, np.inf)
    return np.where(own >= NEGLIGIBLE * usual, own, usual)


def _unrated(view: Dataset) -> np.ndarray:
    """A mask (drivers,) of the fuels of activities in which nothing has ever been burnt."""
    unseen = np.isnan(pooled_intensity(view)[0, -1]) & ~burnt(view).any(axis=(0, 1))
    return declared_fuel_matrix(view)[unseen].sum(axis=0) > 0
