"""The one rule for judging a cell, of a month or a year: is it far from what its own series has shown?

Values are compared by their square roots. On that scale a value of zero is still a finite step away, and a value ten
times too large stands out even in a series that often dips. docs/checks.md has the equations.
"""

from dataclasses import dataclass

import numpy as np

from co2cast.data.gaps import carried_forward
from co2cast.data.strict import Strict

TINY = 1e-300


class Allowance(Strict):
    """How far a cell may lie from its series' past before it is unusual."""

    reference_years: int  # a cell is compared with the same period in so many earlier years
    scatter_years: int  # the scatter is measured on the changes of so many earlier years
    real_fall: float  # relative; real shocks of this size happen even in a steady series
    real_rise: float
    scatters: float = 3.0  # this many times the series' own scatter is allowed too
    scatter_quantile: float = 0.8  # of the sizes of past changes
    fewest_changes: int = 5  # with fewer past changes than this, the scatter is `unknown_scatter`
    unknown_scatter: float = 0.1
    off_season: float = 0.25  # a period is measured against at least this share of the mean period


@dataclass(frozen=True)
class Judgement:
    """The usual values, and which values are unusual. Both arrays have the shape of the values that were judged."""

    usual: np.ndarray  # the median of the same period in the reference years
    unusual: np.ndarray


def judge(values: np.ndarray, allowance: Allowance, explanations: np.ndarray | None = None) -> Judgement:
    """Judge each cell of `values` (regions, years, periods, columns) by the earlier years alone.

    `explanations` has one more axis. It holds other values that would be no surprise, such as what fuel use implies.
    """
    past = carried_forward(values)
    references = np.stack([years_earlier(past, lag) for lag in range(1, allowance.reference_years + 1)], axis=-1)
    usual = _quantile(references, 0.5)

    if explanations is not None:
        references = np.concatenate([references, explanations], axis=-1)

    # A series that crosses zero, such as a sink, is lifted clear of it. Its changes then count as amounts.
    years_below_zero = years_earlier((values < 0).mean(axis=2, keepdims=True).cumsum(axis=1))
    largest_so_far = np.maximum.accumulate(np.nan_to_num(np.abs(references[..., 0])), axis=1)
    lift = np.where(years_below_zero > 1, 2 * largest_so_far, 0.0)
    values = values + lift
    references = references + lift[..., None]

    period_sizes = np.ma.masked_invalid(np.abs(usual))
    least_size = allowance.off_season * period_sizes.mean(axis=2, keepdims=True).filled(0)
    scatter = _scatter(_distance(values, references[..., 0], least_size), allowance)
    unusual = is_far_from(values, references, allowance, scatter, least_size)

    # However much a series scatters, that explains neither a sudden zero nor its first negative value.
    was_positive = np.isfinite(usual) & ~(references <= 0).any(axis=-1)
    is_first_negative = (values < 0) & (years_below_zero == 0)
    return Judgement(usual, unusual | (was_positive & ((values == 0) | is_first_negative)))


def is_far_from(
    values: np.ndarray,
    references: np.ndarray,
    allowance: Allowance,
    scatter: np.ndarray | float = 0.0,
    least_size: np.ndarray | float = 0.0,
) -> np.ndarray:
    """Whether each value is far from all of its references, which are along their last axis."""
    distance = _distance(values[..., None], references, np.asarray(least_size)[..., None])
    real_fall = 1 - np.sqrt(1 - allowance.real_fall)
    real_rise = np.sqrt(1 + allowance.real_rise) - 1
    shock = np.where(distance < 0, real_fall, real_rise)
    tolerance = np.hypot(shock, allowance.scatters * np.asarray(scatter)[..., None])
    is_far = np.abs(distance) > tolerance
    is_compared = np.isfinite(distance)
    return is_compared.any(axis=-1) & (is_far | ~is_compared).all(axis=-1)


def years_earlier(values: np.ndarray, years: int = 1) -> np.ndarray:
    """For each cell of (regions, years, ...), the value so many years before it."""
    earlier = np.full(values.shape, np.nan)
    earlier[:, years:] = values[:, :-years]
    return earlier


def _distance(values: np.ndarray, references: np.ndarray, least_size: np.ndarray) -> np.ndarray:
    """About half of the relative change, where that is small."""
    size = np.maximum(np.maximum(np.abs(references), least_size), TINY)
    return (_signed_root(values) - _signed_root(references)) / np.sqrt(size)


def _signed_root(values: np.ndarray) -> np.ndarray:
    return np.sign(values) * np.sqrt(np.abs(values))


def _scatter(changes: np.ndarray, allowance: Allowance) -> np.ndarray:
    """The scatter (regions, years, 1, columns) of the changes in the years before each one, around their median."""
    lags = range(1, allowance.scatter_years + 1)
    earlier = np.concatenate([years_earlier(changes, lag) for lag in lags], axis=2)
    earlier = np.moveaxis(earlier, 2, -1)
    deviations = np.abs(earlier - _quantile(earlier, 0.5)[..., None])
    scatter = _quantile(deviations, allowance.scatter_quantile)
    is_measured = np.isfinite(earlier).sum(axis=-1) >= allowance.fewest_changes
    return np.where(is_measured, scatter, allowance.unknown_scatter)[:, :, None]


def _quantile(values: np.ndarray, share: float) -> np.ndarray:
    """A quantile of the known values along the last axis. `np.nanquantile` gives the same, but loops in Python."""
    ordered = np.sort(values, axis=-1)  # NaN goes last
    place = share * np.maximum(np.isfinite(values).sum(axis=-1, keepdims=True) - 1, 0)
    below = np.take_along_axis(ordered, np.floor(place).astype(int), axis=-1)
    above = np.take_along_axis(ordered, np.ceil(place).astype(int), axis=-1)
    return (below + (place % 1) * (above - below))[..., 0]
