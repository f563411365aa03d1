"""A stored model's table, brought up to date with the years that have been published since it was trained."""

from dataclasses import replace

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.revisions import _aligned, other_unit

LARGEST_REVISION = 1.25  # a column that has changed by more than this factor throughout is in another unit


def with_later_totals(old: Dataset, new: Dataset) -> tuple[Dataset, list[int]]:
    """The table with the newer one's years for each region whose total now goes on longer, and those years.

    Such a region takes its whole history from the newer table, so that a revision does not pass for a change.
    A column that is now in another unit is converted to the older one.
    """
    longer = old.through(new.years[-1])
    emissions = _in_unit_of(longer.emissions, _aligned(longer, new, "emissions"), by_column=False)
    drivers = _in_unit_of(longer.drivers, _aligned(longer, new, "drivers"), by_column=True)

    is_later = np.isfinite(emissions[..., 0]) & (longer.years > old.last_total_years[:, None])
    goes_on = is_later.any(axis=1) & old.has_total
    if not goes_on.any():
        return old, []

    def updated(was: np.ndarray, now: np.ndarray) -> np.ndarray:
        return np.where(goes_on[:, None, None] & np.isfinite(now), now, was)

    table = replace(longer, emissions=updated(longer.emissions, emissions), drivers=updated(longer.drivers, drivers))
    return table, longer.years[is_later[goes_on].any(axis=0)].tolist()


def _in_unit_of(was: np.ndarray, now: np.ndarray, by_column: bool) -> np.ndarray:
    """Without `by_column`, all columns are in the unit of the first."""
    columns = range(was.shape[-1]) if by_column else [0]
    factors = [other_unit(was[..., column], now[..., column], LARGEST_REVISION) or 1.0 for column in columns]
    return now / np.array(factors)
