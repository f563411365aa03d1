"""What a prediction can be: known values stand, and no series is below its floor. Arrays are (rows, series)."""

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.activity import scaled_by_activity


def can_be_negative(view: Dataset, rows: Rows) -> np.ndarray:
    """A series that has lately been negative can be so again, and so can any sum that it is a term of."""
    signed = history.signed(view)[view.start(rows)]
    for rule in view.sums:
        signed[:, rule.total] |= signed[:, rule.declared_terms].any(axis=1)
    return signed


def floor(view: Dataset, rows: Rows) -> np.ndarray:
    return np.where(can_be_negative(view, rows), -np.inf, 0.0)


def published(view: Dataset, rows: Rows) -> np.ndarray:
    """The values known in a year whose total is still to come; else NaN."""
    is_open = rows.year > view.last_total_years[rows.region]
    return np.where(is_open[:, None], view.actual(rows), np.nan)


def ended(view: Dataset, rows: Rows) -> np.ndarray:
    """The sectors that were zero at their origin, and that no fuel brings back."""
    start = view.start(rows)
    is_sector = np.arange(len(view.series)) > 0
    at_zero = (view.emissions[start] == 0) & ~history.signed(view)[start] & is_sector
    any_at_zero = at_zero.any(axis=1)
    at_zero[any_at_zero] &= scaled_by_activity(view, rows[any_at_zero]) == 0
    return at_zero


def possible(predicted: np.ndarray, view: Dataset, rows: Rows) -> np.ndarray:
    """The prediction with known values put in, nothing below its floor, and NaN where it has no starting value."""
    predicted = np.maximum(predicted, floor(view, rows))
    predicted = np.where(view.predictable(rows), predicted, np.nan)
    known = published(view, rows)
    return np.where(np.isfinite(known), known, predicted)
