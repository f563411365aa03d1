"""Emission factors: what a unit of each of an activity's drivers emits, over all the pooled regions."""

import numpy as np
import pandas as pd

from co2cast.data.constants import Constants
from co2cast.data.dataset import Dataset
from co2cast.data.gaps import carried_forward
from co2cast.data.memo import yearly
from co2cast.data.roles import Activity
from co2cast.forecasters.factor_fit import fit_factors
from co2cast.forecasters.reach import fuel_matrix


@yearly
def weights(view: Dataset) -> np.ndarray:
    """The weight (1, years, series, drivers) of each driver in a series' activity, given the years up to then.

    The weights are the user's, or else estimated. Only their ratios matter.
    """
    driver_weights = np.tile(fuel_matrix(view).astype(float), (len(view.years), 1, 1))
    for series in np.flatnonzero(fuel_matrix(view).any(axis=1)).tolist():
        drivers = np.flatnonzero(fuel_matrix(view)[series])
        activity = _activity(view, series)
        if activity.weights:
            by_name = dict(zip(activity.drivers, activity.weights, strict=True))
            driver_weights[:, series, drivers] = [by_name[view.driver_names[driver]] for driver in drivers]
        elif len(drivers) > 1:
            estimate = _within_regions if view.constants.factors_within_regions else _across_regions
            driver_weights[:, series, drivers] = estimate(*_record(view, series), view.constants)
    return driver_weights[None]


def told_apart(view: Dataset, series: int) -> np.ndarray:
    """A mask (drivers, drivers) of the pairs of a series' fuels whose factors are given, or that the table compares."""
    is_fuel = fuel_matrix(view)[series]
    pairs = np.outer(is_fuel, is_fuel)
    if is_fuel.sum() < 2 or _activity(view, series).weights:
        return pairs
    if not view.constants.factors_within_regions:
        return pairs if view.pooled.sum() > 1 else np.diag(is_fuel)
    fuels, emitted = _record(view, series)
    years = view.position(view.last_year) + 1
    pairs[np.ix_(is_fuel, is_fuel)] = fit_factors(fuels[:, :years], emitted[:, :years], view.constants).told_apart
    return pairs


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

    A factor is in the series' unit per unit of the driver. One that the table cannot tell apart is left out.
    """
    last = view.position(view.last_year)
    records = []
    factors = weights(view)[0, last] * pooled_intensity(view)[0, last, :, None]
    for activity in (each for each in view.roles.activities if each.part in view.series):
        series = view.series.index(activity.part)
        is_known = _known(view, series)
        for number, name in enumerate(activity.drivers):
            if name not in view.driver_names or not is_known[view.driver_names.index(name)]:
                continue
            if activity.weights:
                factor = activity.weights[number]
                source = "given"
            else:
                factor = factors[series, view.driver_names.index(name)]
                source = "estimated"
            records.append({"series": activity.part, "driver": name, "factor": factor, "source": source})
    return pd.DataFrame(records, columns=["series", "driver", "factor", "source"])


def _known(view: Dataset, series: int) -> np.ndarray:
    """A mask (drivers,) of the fuels with a factor of their own: those told apart from most of the other fuel burnt."""
    use = np.nansum(np.abs(view.filled_drivers[view.pooled, : view.position(view.last_year) + 1]), axis=(0, 1))
    use = use * fuel_matrix(view)[series]
    of_others = use * ~np.eye(len(use), dtype=bool)
    of_those_told_apart = of_others * told_apart(view, series)
    return of_those_told_apart.sum(axis=1) >= of_others.sum(axis=1) / 2


def _activity(view: Dataset, series: int) -> Activity:
    """The series' own, or else the total's."""
    given = {activity.part: activity for activity in view.roles.activities}
    return given.get(view.series[series]) or given[view.total]


def _record(view: Dataset, series: int) -> tuple[np.ndarray, np.ndarray]:
    """The pooled regions' use (regions, years, fuels) of a series' fuels, and its emissions (regions, years)."""
    fuels = view.filled_drivers[view.pooled][..., fuel_matrix(view)[series]]
    return np.nan_to_num(fuels), view.emissions[view.pooled, :, series]


def _within_regions(fuels: np.ndarray, emitted: np.ndarray, constants: Constants) -> np.ndarray:
    """The estimated weights (years, fuels), each from the years up to then."""
    ends = range(1, emitted.shape[1] + 1)
    return np.array([fit_factors(fuels[:, :end], emitted[:, :end], constants).weights for end in ends])


def _across_regions(fuels: np.ndarray, emitted: np.ndarray, constants: Constants) -> np.ndarray:
    """The weights (years, fuels) that models of formats 1 to 3 were fitted with. One region alone gives equal ones.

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
