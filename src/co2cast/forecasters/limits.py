"""Predictions that could be true: known values stand, none is impossibly negative, and parts sum to their total."""

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.activity import scaled_by_activity


def floor(view: Dataset, rows: Rows) -> np.ndarray:
    """(rows, series): the least a series can be."""
    signed = history.signed(view)[view.start(rows)]
    if view.constants.bookkeeping:  # a sink takes a net total through zero
        signed[:, 0] |= signed[:, view.parts[:-1]].any(axis=1)
    return np.where(signed, -np.inf, 0.0)


def published(view: Dataset, rows: Rows) -> np.ndarray:
    """(rows, series): the values known in a year whose total is still to come; else NaN."""
    return np.where((rows.year > view.last_total_years[rows.region])[:, None], view.actual(rows), np.nan)


def ended(view: Dataset, rows: Rows) -> np.ndarray:
    """(rows, series): the sectors that were zero at their origin, and that no fuel brings back."""
    start = view.start(rows)
    at_zero = (view.emissions[start] == 0) & ~history.signed(view)[start] & (np.arange(len(view.series)) > 0)
    some = at_zero.any(axis=1)
    at_zero[some] &= scaled_by_activity(view, rows[some]) == 0
    return at_zero


def led_by_parts(view: Dataset, rows: Rows) -> np.ndarray:
    """(rows,): where some part is known later than the total, which must then follow them."""
    origin = view.start(rows)[1]
    later = (origin > origin[:, :1]) & (view.years[origin] <= rows.origin[:, None])
    return (later | np.isfinite(published(view, rows)))[:, view.parts].any(axis=1)


def coherent(predicted: np.ndarray, view: Dataset, rows: Rows) -> np.ndarray:
    """The total stands, and the parts share the gap to it in proportion to their likely error.

    That is a part's size times its noise. A part that has always been zero stays so.
    """
    predicted, least = possible(predicted, view, rows), floor(view, rows)
    if not view.parts:
        return predicted
    parts = predicted[:, view.parts] * (history.peak(view)[rows.region, -1][:, view.parts] > 0)
    total = np.where(led_by_parts(view, rows), np.nan, predicted[:, 0])
    noise = history.noise(view)[view.start(rows)][:, view.parts]
    # Parts that cannot reach the total, being all zero, say, have the last word.
    return summed(predicted, summing_to(total, parts, np.abs(parts) * noise, least[:, view.parts]), view)


def with_stated(predicted: np.ndarray, stated: np.ndarray, view: Dataset) -> np.ndarray:
    """With the parts that have a path of their own, where `stated` is not NaN. The total moves by as much."""
    if np.isnan(stated).all():
        return predicted
    return summed(predicted, np.where(np.isnan(stated), predicted, stated)[..., view.parts], view)


def summed(predicted: np.ndarray, parts: np.ndarray, view: Dataset) -> np.ndarray:
    """With these parts (..., parts) in place, and the total their sum."""
    result = predicted.copy()
    result[..., view.parts] = parts
    settled = np.isfinite(predicted[..., 0]) & np.isfinite(parts).any(axis=-1)
    result[..., 0] = np.where(settled, np.nansum(parts, axis=-1), predicted[..., 0])
    return result


def possible(predicted: np.ndarray, view: Dataset, rows: Rows) -> np.ndarray:
    """Known values stand, nothing is below its floor, and what has nothing to start from is NaN."""
    known = published(view, rows)
    predicted = np.where(view.predictable(rows), np.maximum(predicted, floor(view, rows)), np.nan)
    return np.where(np.isfinite(known), known, predicted)


def summing_to(
    total: np.ndarray, parts: np.ndarray, weights: np.ndarray, least: np.ndarray, most: np.ndarray | float = np.inf
) -> np.ndarray:
    """The parts (..., parts), sharing the gap to the total by their weights, within limits. A NaN total leaves them."""
    weights = np.nan_to_num(weights)
    for _ in range(parts.shape[-1]):  # again while a limit holds a part back, which then takes no further share
        gap = np.nan_to_num(total - np.nansum(parts, axis=-1)) / np.maximum(weights.sum(axis=-1), 1e-300)
        wanted = parts + weights * gap.clip(-1e200, 1e200)[..., None]
        parts, held = wanted.clip(least, most), (wanted < least) | (wanted > most)
        if not held.any():
            break
        weights = np.where(held, 0.0, weights)
    return parts
