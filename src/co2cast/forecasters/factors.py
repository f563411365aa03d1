"""Emission factors: what a unit of each of an activity's drivers emits, over all the pooled regions."""

import numpy as np
import pandas as pd

from co2cast.data.constants import Constants
from co2cast.data.dataset import Dataset
from co2cast.data.gaps import carried_forward
from co2cast.data.memo import yearly
from co2cast.forecasters.reach import fuel_matrix


@yearly
def weights(view: Dataset) -> np.ndarray:
    """The weight (1, years, series, drivers) of each driver in a series' activity, given the years up to then.

    The weights are the user's, or else estimated. Only their ratios matter.
    """
    driver_weights = np.tile(fuel_matrix(view).astype(float), (len(view.years), 1, 1))
    given = {activity.part: activity for activity in view.roles.activities}
    for series in np.flatnonzero(fuel_matrix(view).any(axis=1)):
        drivers = np.flatnonzero(fuel_matrix(view)[series])
        activity = given.get(view.series[series]) or given[view.total]
        if activity.weights:
            by_name = dict(zip(activity.drivers, activity.weights, strict=True))
            driver_weights[:, series, drivers] = [by_name[view.driver_names[driver]] for driver in drivers]
        elif len(drivers) > 1:
            fuels = view.filled_drivers[view.pooled][..., drivers]
            emitted = view.emissions[view.pooled, :, series]
            driver_weights[:, series, drivers] = _estimated(np.nan_to_num(fuels), emitted, view.constants)
    return driver_weights[None]


@yearly
def burnt(view: Dataset) -> np.ndarray:
    """The weighted activity (regions, years, series) of each series."""
    return np.einsum("ryd,ysd->rys", np.nan_to_num(view.filled_drivers), weights(view)[0])


@yearly
def pooled_intensity(view: Dataset) -> np.ndarray:
    """The intensity (1, years, series) of the median region that burns any: emissions per unit of weighted activity.

    The last one seen is carried forward. Before the first, the user's weights count as factors; without them it is NaN.
    """
    emitted = view.emissions[view.pooled]
    activity = burnt(view)[view.pooled]
    is_burning = (emitted > 0) & (activity > 0)
    intensity = np.ma.array(emitted, mask=~is_burning) / np.where(activity > 0, activity, 1)
    median = np.ma.median(intensity, axis=0).filled(np.nan)
    last_seen = carried_forward(median[None])
    weighted_parts = {each.part for each in view.roles.activities if each.weights}
    has_weights = [name in weighted_parts for name in view.series]
    return np.where(np.isnan(last_seen) & has_weights, 1.0, last_seen)


def factors_table(view: Dataset) -> pd.DataFrame:
    """The emission factors of the last known year, with the columns series, driver, factor and source.

    A factor is in the series' unit per unit of the driver.
    """
    last = view.position(view.last_year)
    records = []
    factors = weights(view)[0, last] * pooled_intensity(view)[0, last, :, None]
    for activity in view.roles.activities:
        for number, name in enumerate(activity.drivers):
            if activity.part in view.series and name in view.driver_names:
                if activity.weights:
                    factor = activity.weights[number]
                    source = "given"
                else:
                    factor = factors[view.series.index(activity.part), view.driver_names.index(name)]
                    source = "estimated"
                records.append({"series": activity.part, "driver": name, "factor": factor, "source": source})
    return pd.DataFrame(records, columns=["series", "driver", "factor", "source"])


def _estimated(fuels: np.ndarray, emitted: np.ndarray, constants: Constants) -> np.ndarray:
    """The estimated weights (years, fuels), from `fuels` (regions, years, fuels) and `emitted` (regions, years).

    Each year has a non-negative least-squares fit of the relative errors up to then, pulled toward equal weights.
    """
    from scipy.optimize import nnls

    usable = (emitted > 0) & (fuels.sum(axis=-1) > 0)
    per_tonne = fuels / np.where(usable, emitted, np.inf)[..., None]
    all_fuel_per_tonne = np.ma.array(per_tonne.sum(axis=-1), mask=~usable)
    typical = np.ma.median(all_fuel_per_tonne, axis=0).filled(1.0)
    shares = per_tonne / typical[:, None]
    # A row with far more fuel than its emissions bear out would otherwise rule the squares.
    excess = np.maximum(shares.sum(axis=-1, keepdims=True) / 2, 1)
    trusted = shares / excess**2
    grams = np.einsum("ryd,rye->yde", trusted, shares)
    moments = trusted.sum(axis=0)
    fuel_count = fuels.shape[-1]
    decay = 0.5 ** (1 / constants.factor_half_life)
    gram = np.zeros((fuel_count, fuel_count))
    moment = np.zeros(fuel_count)
    estimates = np.ones(moments.shape)
    for position in range(len(estimates)):
        gram = decay * gram + grams[position]
        moment = decay * moment + moments[position]
        root = np.linalg.cholesky(gram + constants.factor_likeness * np.eye(fuel_count))
        right_side = np.linalg.solve(root, moment + constants.factor_likeness)
        estimates[position], _ = nnls(root.T, right_side)
    return estimates
