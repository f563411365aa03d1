"""Yearly rates that say where a region is heading. Each is (regions, years, series or 1), and 0 where the table
cannot tell."""

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.memo import yearly
from co2cast.forecasters.change import history
from co2cast.forecasters.change.scale import recent_mean


@yearly
def own_trend(view: Dataset) -> np.ndarray:
    """The mean of two recent means of growth, one of a short memory and one of a long."""
    short, long = view.constants.own_trend_half_lives
    return (mean_growth(view, short) + mean_growth(view, long)) / 2


@yearly
def long_run_growth(view: Dataset) -> np.ndarray:
    return mean_growth(view, view.constants.long_run_half_life)


@yearly
def pull_of_the_total(view: Dataset) -> np.ndarray:
    """For a sector: how much faster the total has grown."""
    return own_trend(view)[..., :1] - own_trend(view)


@yearly
def population_growth(view: Dataset) -> np.ndarray:
    return mean_population_growth(view, view.constants.own_trend_half_lives[0])


@yearly
def emissions_per_head(view: Dataset) -> np.ndarray:
    """Against the median region's: those who emit little have further to grow."""
    per_head = safe_log(history.total(view)) - log_of_driver(view, view.roles.population)
    return 0.01 * np.nan_to_num(against_median(view, per_head))


@yearly
def relative_income(view: Dataset) -> np.ndarray:
    """The log of GDP per head over the median region's. It is NaN where the table cannot tell."""
    income = log_of_driver(view, view.roles.gdp) - log_of_driver(view, view.roles.population)
    return against_median(view, income)


def mean_growth(view: Dataset, half_life: float) -> np.ndarray:
    fastest = view.constants.fastest_trend
    return recent_mean(history.growth(view).clip(-fastest, fastest), half_life, prior_years=0.5)


def mean_population_growth(view: Dataset, half_life: float) -> np.ndarray:
    fastest = view.constants.fastest_population
    growth = np.diff(log_of_driver(view, view.roles.population), axis=1, prepend=np.nan)
    return recent_mean(growth.clip(-fastest, fastest), half_life)


def safe_log(values: np.ndarray) -> np.ndarray:
    return np.log(np.where(values > 0, values, np.nan))


def log_of_driver(view: Dataset, name: str | None) -> np.ndarray:
    """(regions, years, 1), and NaN if the table has no such driver."""
    if name not in view.driver_names:
        return np.full((*view.drivers.shape[:2], 1), np.nan)
    return safe_log(view.filled_drivers[..., [view.driver_names.index(name)]])


def against_median(view: Dataset, values: np.ndarray) -> np.ndarray:
    """Logs less that year's median over the regions. They are NaN in a year with too few regions."""
    pooled = np.ma.masked_invalid(values[view.pooled])
    median = np.ma.median(pooled, axis=0).filled(np.nan)
    has_enough = pooled.count(axis=0) >= view.constants.fewest_peers
    return (values - np.where(has_enough, median, np.nan)).clip(-2, 2)
