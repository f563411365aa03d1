"""The ratios of an activity's emission factors, from how each region's emissions have moved with its mix of fuels."""

from dataclasses import dataclass

import numpy as np

from co2cast.data.constants import Constants

NORMAL_MAD = 1.4826  # a normal variable's standard deviation, over its median absolute value


@dataclass(frozen=True)
class FactorFit:
    weights: np.ndarray  # (fuels,), in which only the ratios matter
    told_apart: np.ndarray  # (fuels, fuels): whether the table shows how two fuels' factors compare


def fit_factors(fuels: np.ndarray, emitted: np.ndarray, constants: Constants) -> FactorFit:
    """The fit to `fuels` (regions, years, fuels) and `emitted` (regions, years), by robust Gauss-Newton steps.

    Each region has its own intensity. A departure from that mostly lasts into the next year, so that part of it is
    taken off first. Otherwise a slow gain in efficiency would be credited to whichever fuel grew meanwhile.
    """
    count = fuels.shape[-1]
    usable = (emitted > 0) & (fuels >= 0).all(axis=-1) & (fuels.sum(axis=-1) > 0)
    fuels = np.where(usable[..., None], fuels, 1.0)
    emitted = np.where(usable, emitted, 1.0)
    is_step = usable[:, 1:] & usable[:, :-1]
    is_step &= is_step.sum(axis=1, keepdims=True) >= constants.fewest_factor_years
    weights = np.ones(count)
    if not is_step.any():
        return FactorFit(weights, np.eye(count, dtype=bool))

    age = np.arange(is_step.shape[1])[::-1]
    recency = is_step * 0.5 ** (age / constants.factor_half_life)
    prior_precision = np.eye(count) / constants.factor_spread**2
    trust = recency
    for _ in range(constants.factor_rounds):
        activity = fuels @ weights
        misses = _news(np.log(emitted / activity)[..., None], trust, constants)[..., 0]
        slopes = _news(fuels / activity[..., None], trust, constants)
        noise = max(NORMAL_MAD * np.median(np.abs(misses[is_step])), constants.least_factor_noise)
        trust = recency / (1 + (misses / (constants.outlier * noise)) ** 2)
        weighted = slopes[is_step].T * trust[is_step] / noise**2
        covariance = np.linalg.inv(weighted @ slopes[is_step] + prior_precision)
        step = covariance @ (weighted @ misses[is_step] + prior_precision @ (1 - weights))
        weights = np.maximum(weights + step, constants.least_factor)

    variances = np.diag(covariance)
    of_differences = variances[:, None] + variances - 2 * covariance
    doubt_left = of_differences / (2 * constants.factor_spread**2)
    return FactorFit(weights, doubt_left < constants.most_factor_doubt)


def _news(values: np.ndarray, trust: np.ndarray, constants: Constants) -> np.ndarray:
    """Of `values` (regions, years, columns): what the year before and the region's own level do not explain."""
    fresh = values[:, 1:] - constants.intensity_persistence * values[:, :-1]
    shares = trust / np.maximum(trust.sum(axis=1, keepdims=True), 1e-300)
    level = np.einsum("ry,ryc->rc", shares, fresh)
    return fresh - level[:, None]
