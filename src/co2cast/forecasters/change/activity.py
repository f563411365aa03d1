"""What a series would be if it moved exactly as the activity that burns into it."""

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.factors import pooled_intensity, weights
from co2cast.forecasters.reach import declared_fuel_matrix, fuel_matrix, shared


def scaled_by_activity(view: Dataset, rows: Rows, limit: np.ndarray | float = np.inf) -> np.ndarray:
    """(rows, series): each last value times the ratio of its weighted activity, within `limit`.

    What a fuel grows far beyond its last amount emits at the pooled factor. A total with no activity follows its parts.
    """
    region, origin, series = view.start(rows)
    last = view.emissions[region, origin, series]
    scaled = _scaled(view, rows, last, origin, limit)
    if view.parts and not fuel_matrix(view)[0].any():
        aligned = (origin == origin[:, :1]).all()
        since_total = (
            scaled if aligned else _scaled(view, rows, last, np.broadcast_to(origin[:, :1], origin.shape), limit)
        )
        scaled[:, 0] += np.nansum((since_total - last)[:, view.parts], axis=1)
    return scaled


def newly_emitted(view: Dataset, rows: Rows) -> np.ndarray:
    """(rows, series): how much of `scaled_by_activity` is at the pooled factor."""
    start = view.start(rows)
    return _scaled(view, rows, np.zeros(start[1].shape), start[1], np.inf)


def _scaled(view: Dataset, rows: Rows, last: np.ndarray, since: np.ndarray, limit: np.ndarray | float) -> np.ndarray:
    """`since` holds the positions that activity is compared with."""
    constants = view.constants
    weight = weights(view)[0]
    intensity = pooled_intensity(view)[0][since, np.arange(len(view.series))]
    # A driver that several parts share, such as all energy, says nothing of which of them will appear.
    dedicated = ~shared(view)
    then, now, new, terms_gained = np.zeros((4, *since.shape))
    for series, driver in np.argwhere(fuel_matrix(view)):
        before = view.filled_drivers[rows.region, since[:, series], driver]
        after = rows.drivers[:, driver]
        terms_gained[:, series] += np.isfinite(after).astype(int) - np.isfinite(before)
        before, after = (
            np.where(np.isnan(each), 0.0, each) * weight[since[:, series], series, driver] for each in (before, after)
        )
        beyond = (after - constants.own_intensity_reach * np.abs(before)).clip(0)
        beyond = beyond * (
            dedicated[driver] & declared_fuel_matrix(view)[series, driver] & np.isfinite(intensity[:, series])
        )
        then[:, series] += before
        now[:, series] += after - beyond
        new[:, series] += beyond
    comparable = terms_gained == 0  # two sums compare only if they have as many known terms
    ratio = np.divide(now, then, out=np.ones_like(then), where=comparable & (then > 0)).clip(1 / limit, limit)
    burning = _burning(view, last)
    return (last - burning) + burning * ratio + np.where(comparable & (new > 0), new * intensity, 0.0)


def _burning(view: Dataset, last: np.ndarray) -> np.ndarray:
    """How much of each series its activity accounts for. Less fuel never raises a net figure, or shrinks a sink."""
    burning = np.where(declared_fuel_matrix(view).any(axis=1), np.abs(last), last.clip(0))
    if view.parts:
        burning[:, 0] = last[:, 0] - np.nansum(np.minimum(last[:, view.parts[:-1]], 0), axis=1)
    return np.abs(burning)
