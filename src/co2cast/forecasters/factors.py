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
    """(1, years, series, drivers): what each driver counts in a series' activity, given the years up to then.

    They are the user's, or else estimated; only their ratios matter.
    """
    found = np.tile(fuel_matrix(view).astype(float), (len(view.years), 1, 1))
    given = {activity.part: activity for activity in view.roles.activities}
    for series in np.flatnonzero(fuel_matrix(view).any(axis=1)):
        members = np.flatnonzero(fuel_matrix(view)[series])
        activity = given.get(view.series[series]) or given[view.total]
        if activity.weights:
            by_name = dict(zip(activity.drivers, activity.weights, strict=True))
            found[:, series, members] = [by_name[view.driver_names[member]] for member in members]
        elif len(members) > 1:
            burnt = view.filled_drivers[view.pooled][..., members]
            found[:, series, members] = _estimated(
                np.nan_to_num(burnt), view.emissions[view.pooled, :, series], view.constants
            )
    return found[None]


@yearly
def burnt(view: Dataset) -> np.ndarray:
    """(regions, years, series): each activity, weighted."""
    return np.einsum("ryd,ysd->rys", np.nan_to_num(view.filled_drivers), weights(view)[0])


@yearly
def pooled_intensity(view: Dataset) -> np.ndarray:
    """(1, years, series): emissions per unit of weighted activity in the median region that burns any, as last seen.

    Until one does, the user's weights are taken to be the factors themselves; without those it is NaN.
    """
    emitted = view.emissions[view.pooled]
    activity = burnt(view)[view.pooled]
    intensity = np.ma.array(emitted, mask=~((emitted > 0) & (activity > 0))) / np.where(activity > 0, activity, 1)
    seen = carried_forward(np.ma.median(intensity, axis=0).filled(np.nan)[None])
    weighted = [name in {each.part for each in view.roles.activities if each.weights} for name in view.series]
    return np.where(np.isnan(seen) & weighted, 1.0, seen)


def factors_table(view: Dataset) -> pd.DataFrame:
    """series, driver, factor (in the series' unit per unit of the driver) and source, in the last known year."""
    last = view.position(view.last_year)
    records = []
    factors = weights(view)[0, last] * pooled_intensity(view)[0, last, :, None]
    for activity in view.roles.activities:
        for number, name in enumerate(activity.drivers):
            if activity.part in view.series and name in view.driver_names:
                estimate = factors[view.series.index(activity.part), view.driver_names.index(name)]
                factor, source = (activity.weights[number], "given") if activity.weights else (estimate, "estimated")
                records.append({"series": activity.part, "driver": name, "factor": factor, "source": source})
    return pd.DataFrame(records, columns=["series", "driver", "factor", "source"])


def _estimated(fuels: np.ndarray, emitted: np.ndarray, constants: Constants) -> np.ndarray:
    """(years, fuels), from (regions, years, fuels) and (regions, years): for each year, the non-negative weights
    that best give emissions up to then, in relative terms, pulled toward all being alike."""
    from scipy.optimize import nnls

    usable = (emitted > 0) & (fuels.sum(axis=-1) > 0)
    per_tonne = fuels / np.where(usable, emitted, np.inf)[..., None]
    typical = np.ma.median(np.ma.array(per_tonne.sum(axis=-1), mask=~usable), axis=0).filled(1.0)
    shares = per_tonne / typical[:, None]
    # A row with far more fuel than its emissions bear out would otherwise rule the squares.
    trusted = shares / np.maximum(shares.sum(axis=-1, keepdims=True) / 2, 1) ** 2
    grams = np.einsum("ryd,rye->yde", trusted, shares)
    moments = trusted.sum(axis=0)
    count = fuels.shape[-1]
    kept = 0.5 ** (1 / constants.factor_half_life)
    gram = np.zeros((count, count))
    moment = np.zeros(count)
    found = np.ones(moments.shape)
    for position in range(len(found)):
        gram = kept * gram + grams[position]
        moment = kept * moment + moments[position]
        root = np.linalg.cholesky(gram + constants.factor_likeness * np.eye(count))
        found[position] = nnls(root.T, np.linalg.solve(root, moment + constants.factor_likeness))[0]
    return found
