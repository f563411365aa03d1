"""Looking back across the gaps in yearly arrays."""

import numpy as np


def current(last: np.ndarray, lapse_years: int) -> np.ndarray:
    """A mask of the parts that are reported and not discontinued, from their last known positions (..., parts)."""
    return (last >= 0) & (last.max(axis=-1, keepdims=True) - last <= lapse_years)


def last_known(known: np.ndarray) -> np.ndarray:
    """For each cell (regions, years, ...), the latest position up to it that is known, or -1."""
    positions = np.arange(known.shape[1], dtype=np.int16).reshape(-1, *[1] * (known.ndim - 2))
    return np.maximum.accumulate(np.where(known, positions, np.int16(-1)), axis=1)


def carried_forward(values: np.ndarray) -> np.ndarray:
    """The values (regions, years, ...), with each gap filled by the last earlier value."""
    return np.take_along_axis(values, last_known(np.isfinite(values)).clip(0), axis=1)
