"""The fuel use that goes with a base path of emissions."""

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.scale import damped
from co2cast.forecasters.factors import weights
from co2cast.forecasters.reach import fuel_matrix


def following_emissions(view: Dataset, rows: Rows, emissions: np.ndarray) -> np.ndarray:
    """Equation 6: the rows' drivers, with each fuel scaled so that it gives `emissions` at their recent intensity.

    The fuels of one activity keep the mix that their own trends give.
    """
    fuels = fuel_matrix(view)
    if not fuels.any():
        return rows.drivers
    position = view.position(view.last_total_years[rows.region])
    last_emissions = view.emissions[rows.region, position]

    fuel_weights = weights(view)[0, position]
    activity = np.einsum("rd,rsd->rs", np.nan_to_num(rows.drivers), fuel_weights)
    last_activity = np.einsum("rd,rsd->rs", np.nan_to_num(view.filled_drivers[rows.region, position]), fuel_weights)
    activity_ratio = np.divide(activity, last_activity, out=np.ones(activity.shape), where=last_activity > 0)
    implied = last_emissions * activity_ratio * _intensity_ratio(view, rows)

    # The sectors that burn a fuel decide its path. The total decides only for a fuel that no sector burns.
    deciding = fuels.copy()
    deciding[0] &= ~fuels[1:].any(axis=0)
    is_counted = (implied > 0) & np.isfinite(emissions)
    wanted_of_fuel = np.where(is_counted, emissions.clip(0), 0.0) @ deciding
    implied_of_fuel = np.where(is_counted, implied, 0.0) @ deciding
    scale = np.divide(wanted_of_fuel, implied_of_fuel, out=np.ones(rows.drivers.shape), where=implied_of_fuel > 0)
    return rows.drivers * scale


def _intensity_ratio(view: Dataset, rows: Rows) -> np.ndarray:
    """(rows, series): emissions per unit of activity, over their last value. They drift as in the median region."""
    constants = view.constants
    fuels = fuel_matrix(view)
    origin = view.last_total_years[rows.region]
    typical_trend = np.median(history.intensity_trend(view)[view.pooled], axis=0)[view.position(origin)]
    # Sectors that share the total's fuel gain from each other, which says nothing of that fuel's intensity.
    shares_fuel = (fuels & fuels[0]).any(axis=1)
    trend = np.where(shares_fuel, typical_trend[:, :1], typical_trend)
    years = damped(rows.year - origin, constants.damping)
    return np.exp(constants.lasting_intensity * trend * years[:, None])
