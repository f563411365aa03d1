"""What a series would be if it moved exactly as the activity that burns into it."""

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.factors import pooled_intensity, weights
from co2cast.forecasters.reach import declared_fuel_matrix, fuel_matrix, shared


def scaled_by_activity(view: Dataset, rows: Rows, limit: np.ndarray | float = np.inf) -> np.ndarray:
    """Each last value (rows, series) times the ratio of its weighted activity, within `limit`.

    Fuel far beyond its last amount emits at the pooled factor. A total with no activity follows its parts.
    """
    region, origin, series = view.start(rows)
    last = view.emissions[region, origin, series]
    scaled = _scaled(view, rows, last, origin, limit)
    if view.parts and not fuel_matrix(view)[0].any():
        total_origin = np.broadcast_to(origin[:, :1], origin.shape)
        is_aligned = (origin == total_origin).all()
        since_total = scaled if is_aligned else _scaled(view, rows, last, total_origin, limit)
        scaled[:, 0] += np.nansum((since_total - last)[:, view.parts], axis=1)
    return scaled


def newly_emitted(view: Dataset, rows: Rows) -> np.ndarray:
    """The part (rows, series) of `scaled_by_activity` that is emitted at the pooled factor."""
    _, origin, _ = view.start(rows)
    return _scaled(view, rows, np.zeros(origin.shape), origin, np.inf)


def _scaled(view: Dataset, rows: Rows, last: np.ndarray, since: np.ndarray, limit: np.ndarray | float) -> np.ndarray:
    """The values `last`, scaled by the change in activity since the years at the positions `since`."""
    constants = view.constants
    weight = weights(view)[0]
    intensity = pooled_intensity(view)[0][since, np.arange(len(view.series))]
    # A driver that several parts share, such as all energy, says nothing of which of them will appear.
    dedicated = ~shared(view)
    old_activity = np.zeros(since.shape)
    continued_activity = np.zeros(since.shape)  # emits at the region's own intensity
    new_activity = np.zeros(since.shape)  # emits at the pooled intensity
    terms_gained = np.zeros(since.shape)
    for series, driver in np.argwhere(fuel_matrix(view)):
        before = view.filled_drivers[rows.region, since[:, series], driver]
        after = rows.drivers[:, driver]
        terms_gained[:, series] += np.isfinite(after).astype(int) - np.isfinite(before)
        fuel_weight = weight[since[:, series], series, driver]
        before = np.where(np.isnan(before), 0.0, before) * fuel_weight
        after = np.where(np.isnan(after), 0.0, after) * fuel_weight
        own_reach = constants.own_intensity_reach * np.abs(before)
        is_own_fuel = dedicated[driver] & declared_fuel_matrix(view)[series, driver]
        has_pooled_factor = is_own_fuel & np.isfinite(intensity[:, series])
        beyond = (after - own_reach).clip(0) * has_pooled_factor
        old_activity[:, series] += before
        continued_activity[:, series] += after - beyond
        new_activity[:, series] += beyond
    comparable = terms_gained == 0  # two sums compare only if they have as many known terms
    has_ratio = comparable & (old_activity > 0)
    ratio = np.divide(continued_activity, old_activity, out=np.ones_like(old_activity), where=has_ratio)
    ratio = ratio.clip(1 / limit, limit)
    burning = _burning(view, last)
    not_burning = last - burning
    new_emissions = np.where(comparable & (new_activity > 0), new_activity * intensity, 0.0)
    return not_burning + burning * ratio + new_emissions


def _burning(view: Dataset, last: np.ndarray) -> np.ndarray:
    """How much of each series its activity accounts for. Less fuel never raises a net figure, or shrinks a sink."""
    has_activity = declared_fuel_matrix(view).any(axis=1)
    burning = np.where(has_activity, np.abs(last), last.clip(0))
    if view.parts:
        sinks = np.minimum(last[:, view.parts[:-1]], 0)
        burning[:, 0] = last[:, 0] - np.nansum(sinks, axis=1)
    return np.abs(burning)
