"""Drivers beyond the years in which they are known, each on its own."""

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.forecasters.change.scale import damped
from co2cast.forecasters.reach import driver_sums
from co2cast.models.median import median_regression

HORIZONS = (1, 2, 3, 5, 7, 10, 15, 20)  # of the past changes that are learned from
MOST_CASES = 4_000  # evenly spaced; more change nothing but the wait
HALF_LIFE = 20.0
PENALTY = 3.0


def driver_trends(
    view: Dataset, growth_weights: np.ndarray, region: np.ndarray, origin: np.ndarray, year: np.ndarray
) -> np.ndarray:
    """Equation 4: (rows, drivers) in `year`, on the fading trend of the ten years up to `origin`.

    What demand follows, such as population and GDP, does not level off: it grows as such drivers have in the table.
    """
    since = origin[:, None]
    first, last, span = _last_years(view, region, since)
    ahead = np.maximum(year[:, None] - since, 0) + np.zeros_like(span)
    terms = _growth_terms(view, first, last, span, ahead)
    growth = (terms * growth_weights).sum(axis=-1)
    line = last + (last - first) / span * view.constants.damping * damped(ahead, view.constants.damping)
    line = np.where((first >= 0) & (last >= 0), line.clip(0), line)
    return np.where((first > 0) & (last > 0), last * np.exp(growth), line)


def past_cases(view: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Region, origin, year and weight of past changes in the pooled regions, up to the view's last year."""
    region, origin, year = view.past_steps(view.pooled, HORIZONS)
    chosen = np.flatnonzero(origin > view.years[0])
    kept = np.random.default_rng(0).permutation(chosen)[:MOST_CASES]
    weight = 0.5 ** ((view.last_year - year) / HALF_LIFE) / (year - origin) * len(chosen) / max(len(kept), 1) / PENALTY
    return region[kept], origin[kept], year[kept], weight[kept]


def with_sums_moved(view: Dataset, drivers: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Move each driver that is a sum of others by as much as they have moved from `start`."""
    names, drivers = view.driver_names, drivers.copy()
    for rule in driver_sums(view):
        total, terms = names.index(rule.total), sorted(names.index(name) for name in rule.of)
        drivers[:, total] = start[:, total] + np.nansum(drivers[:, terms] - start[:, terms], axis=1)
    return drivers


def _last_years(view: Dataset, region: np.ndarray, since: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """(rows, drivers): each driver's value some ten years before its last, its last, and the years between."""
    positions, at, driver = view.driver_origins, region[:, None], np.arange(len(view.driver_names))
    end = positions[at, view.position(since), driver].clip(0)
    begin = positions[at, (end - view.constants.trend_years).clip(0), driver]
    begin = np.minimum(np.maximum(begin, (positions < 0).sum(axis=1)[region]), end)
    return view.drivers[at, begin, driver], view.drivers[at, end, driver], np.maximum(end - begin, 1)


def _growth_terms(
    view: Dataset, first: np.ndarray, last: np.ndarray, span: np.ndarray, ahead: np.ndarray
) -> np.ndarray:
    """(rows, drivers, 3): a driver's own rate fading, the same rate lasting, and one per cent a year."""
    constants, positive = view.constants, (first > 0) & (last > 0)
    rate = np.log(np.divide(last, first, out=np.ones_like(last), where=positive)) / span
    rate = rate.clip(-constants.fastest_growth, constants.fastest_growth)
    fading = constants.damping * damped(ahead, constants.damping)
    return np.stack(
        [rate * fading, rate * damped(ahead, constants.lasting), 0.01 * damped(ahead, constants.lasting)], axis=-1
    )


def learn_growth(view: Dataset) -> np.ndarray:
    """(drivers, 3), for `_growth_terms`. The fading rate alone counts, except in what demand follows."""
    weights = np.tile([1.0, 0, 0], (len(view.driver_names), 1))
    if (learned := np.flatnonzero(np.isin(view.driver_names, view.roles.followed))).size:
        region, origin, year, weight = past_cases(view)
        first, last, span = _last_years(view, region, origin[:, None])
        terms = _growth_terms(view, first, last, span, (year - origin)[:, None] + np.zeros_like(span))
        actual = view.drivers[region, view.position(year)]
        for driver in learned:
            usable = (first[:, driver] > 0) & (last[:, driver] > 0) & (actual[:, driver] > 0)
            grown = np.log(actual[usable, driver] / last[usable, driver])
            weights[driver] = median_regression(
                terms[usable, driver], grown, weight[usable], weights[driver], np.array([1, 1, 0]), 4
            )
    return weights
