"""A switch of fuels is answered only if their emission factors are known."""

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.errors import UserError
from co2cast.forecasters.factors import told_apart, weights
from co2cast.forecasters.reach import declared_fuel_matrix

NEGLIGIBLE = 0.01  # of an activity


def require_known_factors(view: Dataset, base: Rows, drivers: np.ndarray) -> None:
    """Refuse `drivers` if they put one fuel in the place of another that the table cannot tell it from.

    That must be so against both the base path and the last known year. Fuels that are all held, or all cut alike,
    leave the base path in both directions, and yet none replaces another.
    """
    has_moved = ~np.isclose(drivers, base.drivers, equal_nan=True)
    last = view.position(view.last_year)
    from_base = np.nan_to_num(drivers - base.drivers)
    from_last = np.nan_to_num(drivers - view.filled_drivers[base.region, last]) * has_moved
    for series, is_fuel in enumerate(declared_fuel_matrix(view)):
        if (is_fuel & has_moved.any(axis=0)).sum() < 2:
            continue
        weight = weights(view)[0, last, series]
        least = NEGLIGIBLE * (np.nan_to_num(base.drivers) @ weight)[:, None]
        rises = (np.minimum(from_base, from_last) * weight > least) & is_fuel
        falls = (np.maximum(from_base, from_last) * weight < -least) & is_fuel
        is_switch = rises.T @ falls
        for new, old in np.argwhere(is_switch & ~told_apart(view, series))[:1]:
            raise UserError(
                f"It replaces {view.driver_names[old]} with {view.driver_names[new]}, but the table cannot tell their "
                f"emission factors apart. Give the factors as weights: in the activity of {view.series[series]}, "
                "one for each of its drivers, and train again."
            )
