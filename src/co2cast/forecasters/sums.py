"""Declared sums, made to hold at any depth. Values are (..., rows, series).

There are two ways. `added_up` takes each total from its terms. `shared_out` keeps a total, and moves its terms.
"""

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.data.series_sums import SeriesSum
from co2cast.forecasters.change import history
from co2cast.forecasters.limits import floor, possible, published


def added_up(values: np.ndarray, view: Dataset, rows: Rows, kept: np.ndarray | bool = False) -> np.ndarray:
    """Each total is the sum of its terms (equation 9), except where the mask `kept` (rows, series) keeps it."""
    values = values.copy()
    kept = np.broadcast_to(kept, values.shape[-2:])
    for rule in view.sums:
        total = values[..., rule.total]
        terms = values[..., rule.terms]
        is_summed = np.isfinite(total) & np.isfinite(terms).any(axis=-1) & ~kept[:, rule.total]
        summed = np.nansum(terms, axis=-1) + _remainder(view, rows, rule)
        values[..., rule.total] = np.where(is_summed, summed, total)
    return values


def shared_out(
    values: np.ndarray,
    view: Dataset,
    rows: Rows,
    kept: np.ndarray,
    weights: np.ndarray,
    limits: tuple[np.ndarray, np.ndarray],
) -> np.ndarray:
    """The totals in the mask `kept` stand, and their terms share the gap by their weights (equation 2).

    Other totals are added up. So is one whose terms cannot reach it within their limits.
    """
    least, most = limits
    values = added_up(values, view, rows, kept)
    for rule in reversed(view.sums):
        if rule.is_under_target:
            wanted = values[..., rule.total] - _remainder(view, rows, rule)
            terms = rule.terms
            values[..., terms] = _summing_to(
                wanted, values[..., terms], weights[..., terms], least[:, terms], most[:, terms]
            )
    return added_up(values, view, rows)


def from_the_top(
    predicted: np.ndarray, view: Dataset, rows: Rows, kept: np.ndarray | bool = True, sharing: np.ndarray | bool = True
) -> np.ndarray:
    """The prediction within its limits, with the terms of each sum moved so that they add up to their total.

    A term's share of the gap is its likely error: its size times its noise. The mask `kept` says which totals keep
    their values, and the mask `sharing` says which terms may move.
    """
    predicted = possible(predicted, view, rows)
    if not view.sums:
        return predicted
    likely_error = np.abs(predicted) * history.noise(view)[view.start(rows)] * sharing
    likely_error[np.isfinite(published(view, rows))] = 0.0

    kept = np.array(np.broadcast_to(kept, predicted.shape))
    kept[:, 0] &= ~follows_its_parts(view, rows)
    for rule in view.sums:
        kept[:, rule.total] &= rule.is_under_target
    limits = floor(view, rows), np.full(predicted.shape, np.inf)
    return shared_out(predicted, view, rows, kept, likely_error, limits)


def with_stated(predicted: np.ndarray, stated: np.ndarray, view: Dataset, rows: Rows) -> np.ndarray:
    """The prediction with the stated sectors put in, where `stated` is not NaN. Their totals move by as much."""
    is_stated = np.isfinite(stated)
    values = np.where(is_stated, stated, predicted)
    if not is_stated.any():
        return added_up(values, view, rows)
    weights = np.where(is_stated, 0.0, np.abs(values))
    limits = floor(view, rows), np.full(stated.shape, np.inf)
    return shared_out(values, view, rows, is_stated, weights, limits)


def follows_its_parts(view: Dataset, rows: Rows) -> np.ndarray:
    """A mask (rows,) of the rows in which a part is known later than the total. The total then follows its parts."""
    _, origin, _ = view.start(rows)
    starts_after_total = origin > origin[:, :1]
    is_known = view.years[origin] <= rows.origin[:, None]
    is_later = starts_after_total & is_known
    is_published = np.isfinite(published(view, rows))
    return (is_later | is_published)[:, view.parts].any(axis=1)


def _remainder(view: Dataset, rows: Rows, rule: SeriesSum) -> np.ndarray | float:
    """The remainder (rows,): a total less its terms in its last known year. It stays the same in later years.

    The target has none, because its residual is one of its terms.
    """
    if rule.total == 0:
        return 0.0
    position = view.start(rows)[1][:, rule.total]
    last_known = view.origins[rows.region, position]
    values = view.emissions[rows.region[:, None], last_known, np.arange(len(view.series))]
    sum_of_terms = np.nansum(values[:, rule.terms], axis=1)
    return np.nan_to_num(values[:, rule.total] - sum_of_terms)


def _summing_to(
    total: np.ndarray, terms: np.ndarray, weights: np.ndarray, least: np.ndarray, most: np.ndarray
) -> np.ndarray:
    """The terms (..., terms), sharing the gap to the total by their weights, within limits. A NaN total leaves them."""
    weights = np.nan_to_num(weights)
    for _ in range(terms.shape[-1]):  # again while a limit holds a term back, which then takes no further share
        gap = np.nan_to_num(total - np.nansum(terms, axis=-1))
        gap_per_weight = gap / np.maximum(weights.sum(axis=-1), 1e-300)
        wanted = terms + weights * gap_per_weight.clip(-1e200, 1e200)[..., None]
        terms = wanted.clip(least, most)
        is_held = (wanted < least) | (wanted > most)
        if not is_held.any():
            break
        weights = np.where(is_held, 0.0, weights)
    return terms
