"""Drivers beyond the years in which they are known, each on its own."""

from dataclasses import dataclass

import numpy as np

from co2cast.base_path.population import population_change
from co2cast.data.dataset import Dataset
from co2cast.forecasters.change.scale import damped, years_worth
from co2cast.forecasters.reach import driver_sums, fossil, membership, supplies
from co2cast.models.median import median_regression

HORIZONS = (1, 2, 3, 5, 7, 10, 15, 20)  # of the past changes that are learned from
MOST_CASES = 4_000  # evenly spaced; more change nothing but the wait
HALF_LIFE = 20.0
PENALTY = 3.0


@dataclass(frozen=True)
class LastYears:
    """Arrays are (rows, drivers)."""

    first: np.ndarray  # each driver's value some ten years before its last
    last: np.ndarray
    span: np.ndarray  # the years between the two

    @classmethod
    def of(cls, view: Dataset, region: np.ndarray, origin: np.ndarray) -> "LastYears":
        positions = view.driver_origins
        at = region[:, None]
        driver = np.arange(len(view.driver_names))
        end = positions[at, view.position(origin[:, None]), driver].clip(0)
        first_known = (positions < 0).sum(axis=1)[region]
        begin = positions[at, (end - view.constants.trend_years).clip(0), driver]
        begin = np.minimum(np.maximum(begin, first_known), end)
        return cls(view.drivers[at, begin, driver], view.drivers[at, end, driver], np.maximum(end - begin, 1))

    @property
    def is_positive(self) -> np.ndarray:
        return (self.first > 0) & (self.last > 0)


def driver_trends(
    view: Dataset, growth_weights: np.ndarray, region: np.ndarray, origin: np.ndarray, year: np.ndarray
) -> np.ndarray:
    """Equation 4: (rows, drivers) in `year`, on the fading trend of the ten years up to `origin`.

    Three kinds do not level off. What demand follows, such as GDP, grows as it has in the table. Population follows
    its own slowing. And a growing clean supply adds at least as much each year as it has lately.
    """
    past = LastYears.of(view, region, origin)
    ahead = np.maximum(year - origin, 0)[:, None]

    growth = (_growth_terms(view, past, ahead) * growth_weights).sum(axis=-1)
    is_population = np.array([name == view.roles.population for name in view.driver_names], bool)
    growth[:, is_population] = population_change(view, region, view.position(origin), ahead[:, 0])[:, None]

    # A driver that is or was at or below zero has no growth in per cent, so it changes by amounts.
    yearly_amount = (past.last - past.first) / past.span
    by_amounts = past.last + yearly_amount * years_worth(ahead, view.constants.damping)
    by_amounts = np.where((past.first >= 0) & (past.last >= 0), by_amounts.clip(0), by_amounts)
    values = np.where(past.is_positive, past.last * np.exp(growth), by_amounts)

    is_growing_clean = supplies(view).any(axis=0) & ~fossil(view) & (yearly_amount > 0)
    return np.where(is_growing_clean, np.maximum(values, past.last + yearly_amount * ahead), values)


def with_sums_moved(view: Dataset, drivers: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Move each driver that is a sum of others by as much as they have moved from `start`."""
    names = view.driver_names
    drivers = drivers.copy()
    for rule in driver_sums(view):
        total = names.index(rule.total)
        terms = sorted(names.index(name) for name in rule.of)
        drivers[:, total] = start[:, total] + np.nansum(drivers[:, terms] - start[:, terms], axis=1)
    return drivers


def learn_growth(view: Dataset) -> np.ndarray:
    """(drivers, 3), for `_growth_terms`. The fading rate alone counts, except in what demand follows, and in GDP."""
    weights = np.tile([1.0, 0, 0], (len(view.driver_names), 1))
    lasting = {*view.roles.followed, view.roles.gdp} - {view.roles.population}
    learned = np.flatnonzero(membership(view, [[name for name in lasting if name]]))
    if not learned.size:
        return weights

    region, origin, year, case_weight = past_cases(view)
    past = LastYears.of(view, region, origin)
    terms = _growth_terms(view, past, (year - origin)[:, None])
    actual = view.drivers[region, view.position(year)]
    signs = np.array([1, 1, 0])
    for driver in learned:
        usable = past.is_positive[:, driver] & (actual[:, driver] > 0)
        grown = np.log(actual[usable, driver] / past.last[usable, driver])
        weights[driver] = median_regression(
            terms[usable, driver], grown, case_weight[usable], weights[driver], signs, 4
        )
    return weights


def past_cases(view: Dataset) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Region, origin, year and weight of past changes in the pooled regions, up to the view's last year."""
    region, origin, year = view.past_steps(view.pooled, HORIZONS)
    chosen = np.flatnonzero(origin > view.years[0])
    kept = np.random.default_rng(0).permutation(chosen)[:MOST_CASES]
    recency = 0.5 ** ((view.last_year - year) / HALF_LIFE)
    weight = recency / (year - origin) * len(chosen) / max(len(kept), 1) / PENALTY
    return region[kept], origin[kept], year[kept], weight[kept]


def _growth_terms(view: Dataset, past: LastYears, ahead: np.ndarray) -> np.ndarray:
    """(rows, drivers, 3): a driver's own rate fading, the same rate lasting, and one per cent a year."""
    constants = view.constants
    ratio = np.divide(past.last, past.first, out=np.ones_like(past.last), where=past.is_positive)
    rate = (np.log(ratio) / past.span).clip(-constants.fastest_growth, constants.fastest_growth)
    fading_years = years_worth(ahead, constants.damping)
    lasting_years = np.broadcast_to(damped(ahead, constants.lasting), rate.shape)
    return np.stack([rate * fading_years, rate * lasting_years, 0.01 * lasting_years], axis=-1)
