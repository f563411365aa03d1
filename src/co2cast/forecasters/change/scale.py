"""The scale that change is measured on: relative, as a log is, but smooth through zero."""

import numpy as np

from co2cast.data.constants import Constants

TINY = 1e-30  # the softness of a series that has always been zero


def change(then: np.ndarray, now: np.ndarray, soft: np.ndarray) -> np.ndarray:
    """The log of now / then for values well above `soft`, and linear in those below it."""
    return np.arcsinh(now / soft) - np.arcsinh(then / soft)


def changed(then: np.ndarray, by: np.ndarray, soft: np.ndarray) -> np.ndarray:
    """The inverse of `change`: soft x sinh(arcsinh(then / soft) + by), expanded so that no change is exactly none."""
    moved = then * np.cosh(by) + np.hypot(then, soft) * np.sinh(by)
    has_always_been_zero = (then == 0) & (soft == TINY)
    return np.where(has_always_been_zero, 0.0, moved)


def damped(years: np.ndarray, damping: float) -> np.ndarray:
    """How many years' worth of a trend have passed after `years`, if it starts at full strength."""
    return np.sign(years) * (1 - damping ** np.abs(years)) / (1 - damping)


def years_worth(years: np.ndarray, persistence: float) -> np.ndarray:
    """The same for a trend that has already faded once by its first year."""
    return persistence * damped(years, persistence)


def softness(values: np.ndarray, signed: np.ndarray, constants: Constants) -> np.ndarray:
    """The size below which `change` is linear: small for a positive series, large for one that crosses zero."""
    size = recent_mean(np.abs(values), constants.size_half_life)
    share = np.where(signed, constants.signed_softness, constants.softness)
    return np.maximum(size * share, TINY)


def recent_mean(values: np.ndarray, half_life: float, prior: float = 0.0, prior_years: float = 0.0) -> np.ndarray:
    """Exponentially weighted mean along the years (axis 1) of the known cells, pulled toward a prior."""
    positions = np.arange(values.shape[1])
    age = np.abs(positions[:, None] - positions)
    weights = np.tril(0.5 ** (age / half_life))
    known = np.isfinite(values)
    weighted_sum = weights @ np.where(known, values, 0.0) + prior * prior_years
    total_weight = weights @ known.astype(float) + prior_years
    return weighted_sum / np.maximum(total_weight, 1e-300)
