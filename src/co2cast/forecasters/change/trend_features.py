"""Where a region stands: the yearly rates that its long-run growth is a weighted sum of. Like terms, they are
stored by name. Each is (regions, years, series or 1), and 0 where the table cannot tell."""

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.memo import Statistic, yearly
from co2cast.forecasters.change import history
from co2cast.forecasters.change.scale import recent_mean


@yearly
def own_trend(view: Dataset) -> np.ndarray:
    """The mean of two recent means of growth, with half-lives of four and ten years."""
    fastest = view.constants.fastest_trend
    growth = history.growth(view).clip(-fastest, fastest)
    return (recent_mean(growth, 4, prior_years=0.5) + recent_mean(growth, 10, prior_years=0.5)) / 2


@yearly
def pull_of_the_total(view: Dataset) -> np.ndarray:
    """For a sector: how much faster the total has grown."""
    return own_trend(view)[..., :1] - own_trend(view)


@yearly
def population_growth(view: Dataset) -> np.ndarray:
    return recent_mean(np.diff(_log_of(view, view.roles.population), axis=1, prepend=np.nan).clip(-0.04, 0.04), 4)


@yearly
def emissions_per_head(view: Dataset) -> np.ndarray:
    """Against the median region's: those who emit little have further to grow."""
    return 0.01 * _against_median(view, _log(history.total(view)) - _log_of(view, view.roles.population))


@yearly
def income(view: Dataset) -> np.ndarray:
    """GDP per head against the median region's."""
    return 0.002 * _against_median(view, _log_income(view))


@yearly
def below_peak(view: Dataset) -> np.ndarray:
    """How far the total has fallen from its highest."""
    return 0.003 * np.nan_to_num(_log(history.total(view)) - _log(history.peak(view)[..., :1])).clip(-0.5, 0)


@yearly
def peers(view: Dataset) -> np.ndarray:
    """How much faster the totals of regions of like income have grown."""
    level, trend = _against_median(view, _log_income(view)), own_trend(view)[..., :1]
    steps = np.linspace(-2, 2, 9)
    closeness = np.exp(-((level - steps) ** 2) / (2 * 0.5**2)) * (level != 0)  # (regions, years, steps)
    counted = closeness[view.pooled] * view.known[view.pooled, :, :1]
    typical = (counted * trend[view.pooled]).sum(axis=0) / np.maximum(counted.sum(axis=0), 1e-9)
    gap = (closeness * (typical - trend)).sum(axis=-1, keepdims=True)
    return 0.1 * gap / np.maximum(closeness.sum(axis=-1, keepdims=True), 1e-9)


# The last three say little, and their small scale makes the penalty hold them back.
FEATURES: dict[str, Statistic] = {
    each.__name__: each
    for each in (own_trend, pull_of_the_total, population_growth, emissions_per_head, income, below_peak, peers)
}
BY_THE_HEAD = (population_growth.__name__, emissions_per_head.__name__)


def _log(values: np.ndarray) -> np.ndarray:
    return np.log(np.where(values > 0, values, np.nan))


def _log_of(view: Dataset, name: str | None) -> np.ndarray:
    """(regions, years, 1): a driver, if the table has it."""
    if name not in view.driver_names:
        return np.full((*view.drivers.shape[:2], 1), np.nan)
    return _log(view.filled_drivers[..., [view.driver_names.index(name)]])


def _log_income(view: Dataset) -> np.ndarray:
    return _log_of(view, view.roles.gdp) - _log_of(view, view.roles.population)


def _against_median(view: Dataset, values: np.ndarray) -> np.ndarray:
    pooled = np.ma.masked_invalid(values[view.pooled])
    median = np.where(
        pooled.count(axis=0) >= view.constants.fewest_peers, np.ma.median(pooled, axis=0).filled(np.nan), np.nan
    )
    return np.nan_to_num(values - median).clip(-2, 2)
