"""Predictions that could be true: no impossible negatives, and parts that sum to their total."""

import numpy as np

from co2cast.data.dataset import Dataset, Rows
from co2cast.forecasters.change.history import history_of


def floor(view: Dataset, rows: Rows) -> np.ndarray:
    """(rows, tasks): the least a series can be."""
    return np.where(view.signed[view.start(rows)], -np.inf, 0.0)


def coherent(predicted: np.ndarray, view: Dataset, rows: Rows) -> np.ndarray:
    """The total stands, and the parts share the gap to it in proportion to their likely error.

    That is a part's size times its volatility. A part that has always been zero stays so.
    """
    least = floor(view, rows)
    predicted = np.where(view.predictable(rows), np.maximum(predicted, least), np.nan)
    if not view.parts:
        return predicted
    ever = np.nan_to_num(view.emissions).any(axis=1)[rows.region][:, view.parts]
    parts, least = predicted[:, view.parts] * ever, least[:, view.parts]
    noise = history_of(view).noise[view.start(rows)][:, view.parts]
    for _ in view.parts:  # again while a floor holds a part back; at zero it takes no further share
        likely_error = np.abs(parts) * noise
        share = likely_error / np.maximum(np.nansum(likely_error, axis=1, keepdims=True), 1e-300)
        wanted = parts + share * (predicted[:, :1] - np.nansum(parts, axis=1, keepdims=True))
        wanted = np.where(np.isnan(predicted[:, :1]), parts, wanted)
        parts = np.maximum(wanted, least)
        if not (wanted < least).any():
            break
    predicted[:, view.parts] = parts
    # Parts that cannot reach the total, being all zero, say, have the last word.
    settled = np.isfinite(predicted[:, 0]) & np.isfinite(parts).any(axis=1)
    predicted[settled, 0] = np.nansum(parts[settled], axis=1)
    return predicted
