"""Values that no driver can have, whoever states them: a request, a file or a scenario."""

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.errors import UserError
from co2cast.forecasters.factors import burnt, pooled_intensity
from co2cast.forecasters.reach import declared_fuel_matrix

ABSURD = 200.0  # times a region's record: a slip of units is 1,000
NEGLIGIBLE = 0.05  # of what is usual for a region of its size; such a record sets no scale


def require_plausible(view: Dataset, rows: Rows, given: np.ndarray) -> None:
    """`given` (rows, drivers) marks the values to check. Any that the table itself holds will do."""
    given = given & (rows.drivers != view.rows(rows.region, rows.year).drivers)
    if not given.any():
        return
    sizes = np.abs(view.drivers)
    never_small = np.isin(view.driver_names, view.roles.never_ending)
    record = _records(view)[rows.region]
    least = np.fmin.reduce(sizes, axis=1)[rows.region]
    slips = {
        "is negative, and it never has been": (rows.drivers < 0) & ~(view.drivers < 0).any(axis=(0, 1)),
        f"is over {ABSURD:g} times anything on record. Check its unit": np.abs(rows.drivers) > ABSURD * record,
        f"is under 1/{ABSURD:g} of anything on record. Check its unit": never_small & (rows.drivers < least / ABSURD),
        "has no emission factor, as no region has burnt any. Give its activity weights": (rows.drivers > 0)
        & _unrated(view),
    }
    for problem, wrong in slips.items():
        for row, driver in np.argwhere(wrong & given)[:1]:
            raise UserError(
                f"{view.driver_names[driver]!r} of {view.regions[rows.region[row]]} in {rows.year[row]}: "
                f"{rows.drivers[row, driver]:g} {problem}."
            )


def far_outside(view: Dataset, rows: Rows) -> list[str]:
    """The drivers with a value beyond twice, or below half, anything that its region has shown."""
    low, high = (bound[rows.region] for bound in view.driver_range)
    far = (rows.drivers < np.minimum(low / 2, low * 2)) | (rows.drivers > np.maximum(high * 2, high / 2))
    far &= rows.drivers != 0  # none is none in any unit
    return [name for name, column in zip(view.driver_names, far.T, strict=True) if column.any()]


def _records(view: Dataset) -> np.ndarray:
    """(regions, drivers): the largest size so far. A fuel that a region has hardly used may yet reach what is
    usual elsewhere. Where nothing sets a scale it is infinite."""
    own = np.nan_to_num(np.abs(view.drivers)).max(axis=1)
    size = np.nan_to_num(np.abs(view.emissions[..., :1])).max(axis=1)
    per_size = np.ma.masked_equal(own, 0) / np.ma.masked_equal(size, 0)
    usual = np.ma.median(per_size, axis=0).filled(np.inf) * np.where(size > 0, size, np.inf)
    return np.where(own >= NEGLIGIBLE * usual, own, usual)


def _unrated(view: Dataset) -> np.ndarray:
    """(drivers,): the fuels of activities in which nothing has ever been burnt."""
    unseen = np.isnan(pooled_intensity(view)[0, -1]) & ~burnt(view).any(axis=(0, 1))
    return declared_fuel_matrix(view)[unseen].sum(axis=0) > 0
