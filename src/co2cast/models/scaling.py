"""Column scaling, learned from training rows and kept as plain arrays: (centre, spread)."""

import numpy as np


def standard(values: np.ndarray) -> np.ndarray:
    """Mean and standard deviation of each column, over its known cells."""
    known = np.ma.masked_invalid(values)
    return _scaling(known.mean(axis=0), known.std(axis=0))


def min_max(values: np.ndarray) -> np.ndarray:
    """The scaling that takes each column's known cells to [-1, 1]."""
    known = np.ma.masked_invalid(values)
    low = known.min(axis=0)
    high = known.max(axis=0)
    return _scaling((low + high) / 2, (high - low) / 2)


def scale(values: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    """The scaled values. A column that was constant in training tells nothing, so it scales to zero."""
    centre, spread = scaling
    return (values - centre) / np.where(spread > 0, spread, np.inf)


def unscale(values: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    centre, spread = scaling
    return values * spread + centre


def _scaling(centre: np.ma.MaskedArray, spread: np.ma.MaskedArray) -> np.ndarray:
    middle = centre.filled(np.nan)
    width = spread.filled(0.0)
    varies = width > 1e-12 * np.abs(middle)
    return np.stack([middle, np.where(varies, width, 0.0)])
