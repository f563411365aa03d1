"""Statistics of each series' past, at every year. Arrays are (regions, years, series); no cell sees a later year."""

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.gaps import carried_forward
from co2cast.data.memo import yearly
from co2cast.data.rows import Rows
from co2cast.forecasters import factors
from co2cast.forecasters.change.activity import scaled_by_activity
from co2cast.forecasters.change.scale import TINY, change, recent_mean, softness
from co2cast.forecasters.reach import fuel_matrix


@yearly
def signed(view: Dataset) -> np.ndarray:
    """Where a series can be negative: it is now, or lately was more than once. One stray value makes no sink."""
    negative = view.emissions < 0
    window = view.constants.sink_years
    lately = negative.cumsum(axis=1)
    lately[:, window:] -= lately[:, :-window].copy()
    return negative | (lately > 1)


@yearly
def soft(view: Dataset) -> np.ndarray:
    return softness(view.emissions, signed(view), view.constants)


@yearly
def peak(view: Dataset) -> np.ndarray:
    """The largest size so far."""
    return np.maximum.accumulate(np.nan_to_num(np.abs(view.emissions)), axis=1)


@yearly
def total(view: Dataset) -> np.ndarray:
    """The size (regions, years, 1) of the last known total."""
    return np.abs(carried_forward(view.emissions[..., :1]))


@yearly
def share(view: Dataset) -> np.ndarray:
    """A series' size over the total's."""
    ratio = np.abs(view.emissions) / np.maximum(total(view), TINY)
    return np.nan_to_num(ratio).clip(0, 1)


@yearly
def growth(view: Dataset) -> np.ndarray:
    """Change per year since the value before."""
    rows = _steps(view)
    return _per_year(view, rows, view.actual(rows))


@yearly
def activity(view: Dataset) -> np.ndarray:
    """The part of `growth` that activity implied."""
    rows = _steps(view)
    limit = view.constants.activity_break ** np.maximum(1, view.horizons(rows) / 5)
    implied = scaled_by_activity(view, rows, limit)
    implied_growth = _per_year(view, rows, implied)
    return np.where(np.isfinite(growth(view)), implied_growth, np.nan)


@yearly
def surprise(view: Dataset) -> np.ndarray:
    """The part of `growth` that activity did not explain: the change in emission intensity."""
    return growth(view) - activity(view)


@yearly
def volatility(view: Dataset) -> np.ndarray:
    """The recent size of a year's growth."""
    return _recent_size(view, growth(view))


@yearly
def noise(view: Dataset) -> np.ndarray:
    """The recent size of a year's surprise."""
    return _recent_size(view, surprise(view))


@yearly
def activity_volatility(view: Dataset) -> np.ndarray:
    return _recent_size(view, activity(view))


@yearly
def trend(view: Dataset) -> np.ndarray:
    """The recent mean of growth."""
    ordinary = _without_outliers(view, growth(view), volatility(view))
    return recent_mean(ordinary, view.constants.trend_half_life, prior_years=1)


@yearly
def intensity_trend(view: Dataset) -> np.ndarray:
    """The recent mean of the surprises."""
    return recent_mean(_ordinary_surprise(view), view.constants.intensity_half_life, prior_years=1)


@yearly
def excess_intensity(view: Dataset) -> np.ndarray:
    """How far the log of intensity stands above its own recent mean."""
    intensity = np.where(view.known, np.nancumsum(surprise(view), axis=1), np.nan)
    excess = intensity - recent_mean(intensity, view.constants.excess_half_life)
    return np.nan_to_num(excess).clip(-1, 1)


@yearly
def intensity_gap(view: Dataset) -> np.ndarray:
    """The log of emissions per unit of activity, less that year's median over the regions."""
    burnt = factors.burnt(view).copy()
    if not fuel_matrix(view)[0].any():
        burnt[..., 0] = burnt[..., view.parts].sum(axis=-1)
    intensity = np.ma.masked_invalid(view.emissions) / np.ma.masked_equal(burnt, 0)
    log_intensity = np.ma.log(intensity)
    gap = log_intensity - np.ma.median(log_intensity[view.pooled], axis=0)
    return gap.filled(0).clip(-1, 1)


@yearly
def own_elasticity(view: Dataset) -> np.ndarray:
    """The slope of the surprises on activity: the region's own elasticity, less one."""
    return _slope_of_surprises(view, activity(view), ridge=5e-4)


@yearly
def persistence(view: Dataset) -> np.ndarray:
    """The slope of the surprises on the year before's: whether they persist or revert."""
    before = np.pad(_ordinary_surprise(view)[:, :-1], ((0, 0), (1, 0), (0, 0)), constant_values=np.nan)
    return _slope_of_surprises(view, before, ridge=2e-4)


def _steps(view: Dataset) -> Rows:
    """A row for every region and year with an emission. Its origin is the year of the value before."""
    region, position = np.nonzero(view.known.any(axis=-1))
    return view.rows(region, view.years[position])


def _per_year(view: Dataset, rows: Rows, reached: np.ndarray) -> np.ndarray:
    start = view.start(rows)
    years = view.horizons(rows)
    whole_change = change(view.emissions[start], reached, soft(view)[start])
    yearly_change = whole_change / np.where(years > 0, years, np.nan)
    grid = np.full(view.emissions.shape, np.nan)
    grid[rows.region, view.position(rows.year)] = yearly_change.clip(-1, 1)
    return grid


def _recent_size(view: Dataset, changes: np.ndarray) -> np.ndarray:
    constants = view.constants
    return recent_mean(np.abs(changes), constants.volatility_half_life, constants.typical_change, prior_years=1)


def _without_outliers(view: Dataset, changes: np.ndarray, size: np.ndarray) -> np.ndarray:
    """The changes, clipped so that a break in an inventory is not taken for a trend."""
    limit = view.constants.outlier * size
    return changes.clip(-limit, limit)


def _ordinary_surprise(view: Dataset) -> np.ndarray:
    return _without_outliers(view, surprise(view), noise(view))


def _slope_of_surprises(view: Dataset, on: np.ndarray, ridge: float) -> np.ndarray:
    half_life = view.constants.slope_half_life
    mean_product = recent_mean(_ordinary_surprise(view) * on, half_life)
    mean_square = recent_mean(on**2, half_life)
    slope = mean_product / (mean_square + ridge)
    return slope.clip(-1.5, 1.5)
