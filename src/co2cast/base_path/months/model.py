"""From a year's first months to its emissions, in two median regressions pooled over the regions.

The first says how much of each indicator's change lasts through the months still unknown. The second maps the
indicators' changes over the whole year to each series. docs/methods.md has the equations.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from co2cast.base_path.months.doubts import Doubts
from co2cast.base_path.months.economy import forecast_growth, recent_growth
from co2cast.base_path.months.like import LikeMonths
from co2cast.base_path.months.shares import learn_scales, shares_of, years_with_months
from co2cast.data.dataset import Dataset
from co2cast.data.reading.periods import MONTHS
from co2cast.data.rows import Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.pairs import thinned
from co2cast.forecasters.change.trend_features import own_trend
from co2cast.models.base import State
from co2cast.models.median import median_regression

MOST_YEARS = 600  # the most region-years that are learned from; more would only take longer
HALF_LIFE = 15.0
EVIDENCE = 20.0  # the weight of one region-year against the priors
WHOLE = 0.9  # a year is learned from only if this share of it is known

# The rate at which an indicator changes in its unknown months is a weighted sum of these. Each has a prior weight.
LASTING: dict[str, tuple[Callable[[LikeMonths], np.ndarray], float]] = {
    "year_to_date": (lambda like: like.year_to_date, 0.2),
    "year_to_date_when_late": (lambda like: like.year_to_date * like.covered, 0.2),
    "latest": (lambda like: like.latest, 0.1),
    "latest_when_late": (lambda like: like.latest * like.covered, 0.15),
    "rebound": (lambda like: like.rebound, 0.5),
    "trend": (lambda like: like.trend, 0.3),
    "drift": (lambda like: np.full(like.size.shape, 0.01), 0.0),
}


@dataclass(frozen=True)
class MonthStep:
    """One year of some regions, each after its `origin`, the last year with a total."""

    view: Dataset
    state: State
    region: np.ndarray
    origin: np.ndarray
    months: LikeMonths
    gdp_forecast: np.ndarray  # the relative change that others expect of GDP; else NaN

    @classmethod
    def of(cls, view: Dataset, state: State, region: np.ndarray, origin: np.ndarray, year: np.ndarray) -> "MonthStep":
        sound_months = Doubts.of(view, state["scales"]).sound_months
        months = LikeMonths.of(view, sound_months, region, year)
        return cls(view, state, region, origin, months, forecast_growth(view, region, origin, year))

    def through(self, month: int) -> "MonthStep":
        return replace(self, months=self.months.through(month))

    def past(self, statistic: np.ndarray) -> np.ndarray:
        return statistic[self.region, self.view.position(self.origin)]

    @cached_property
    def shares(self) -> np.ndarray:
        shares = shares_of(self.state["scales"], self.months.size, self.past(history.total(self.view)))
        return shares.clip(max=self.view.constants.largest_share)

    @cached_property
    def known(self) -> np.ndarray:
        """The share (rows,) of the year that is known of a region's indicators."""
        is_reported = np.isfinite(self.months.before).any(axis=1)
        possible = np.where(is_reported, self.shares, self.state["scales"]["if_lacking"])
        covered = self.shares * self.months.covered
        return covered.sum(axis=1) / np.maximum(possible.sum(axis=1), 1e-300)

    @cached_property
    def measured(self) -> np.ndarray:
        """The share (rows,) of the total that a region's indicators stand for."""
        return self.shares.sum(axis=1).clip(max=1)

    @cached_property
    def emitted(self) -> np.ndarray:
        """The summed shares (rows,) of the indicators whose emissions are known. Above 1, they must overlap."""
        return self.shares @ self.state["scales"]["emitted"]

    @cached_property
    def unmeasured(self) -> np.ndarray:
        """The share (rows,) of the total that those indicators leave out."""
        return (1 - self.emitted).clip(min=0)

    @cached_property
    def untold(self) -> np.ndarray:
        """The same, with the months still unknown. Known months tell of those too, so their share is squared."""
        return self.unmeasured + (1 - self.unmeasured) * (1 - self.known) ** 2

    @cached_property
    def changes(self) -> np.ndarray:
        """The relative change (rows, indicators) that is expected of the whole year."""
        months = self.months
        lasting = self.state["lasting"]
        terms = _lasting_terms(months, lasting["terms"])
        expected = (terms * lasting["weights"]).sum(axis=-1)
        return months.seen + np.where(months.has_ended, -months.still_to_come, expected)

    @cached_property
    def size(self) -> np.ndarray:
        """The size (rows, series) that a series' change is relative to."""
        return np.hypot(self.past(self.view.emissions), self.past(history.soft(self.view)))

    @property
    def moved(self) -> np.ndarray:
        """The expected change (rows, series) of each series in this year, in its own unit."""
        mapping = self.state["mapping"]
        terms = _mapping_terms(self, mapping["terms"])
        relative_change = (terms * mapping["weights"]).sum(axis=-1)
        return relative_change * self.size


def amounts(step: MonthStep) -> np.ndarray:
    """Each indicator's change, as a share of the total."""
    largest = step.view.constants.largest_change
    return (step.shares * step.changes).clip(-largest, largest)[:, None]


def overlaps(step: MonthStep) -> np.ndarray:
    """Each indicator's amount, times the share of the total that the others stand for.

    Power is part of the fuels. It learns a negative weight here, so it counts only where they are missing.
    """
    others = step.shares.sum(axis=1, keepdims=True) - step.shares
    return amounts(step) * others.clip(max=1)[:, None]


def excess(step: MonthStep) -> np.ndarray:
    """The part of the change that must be counted twice, because the indicators add up to more than the total."""
    return _one_term(_mean_change(step) * (step.emitted - 1).clip(min=0))


def spillover(step: MonthStep) -> np.ndarray:
    """The indicators' change, in the emissions that they do not measure."""
    return _one_term(_mean_change(step) * step.unmeasured)


def series_trend(step: MonthStep) -> np.ndarray:
    return step.past(own_trend(step.view))[..., None]


def unmeasured_trend(step: MonthStep) -> np.ndarray:
    """Each series' own trend, which continues for the emissions that the indicators do not measure."""
    return series_trend(step) * _one_term(step.unmeasured)


def drift(step: MonthStep) -> np.ndarray:
    return np.full((len(step.region), 1, 1), 0.01)


def gdp_growth(step: MonthStep) -> np.ndarray:
    """How far the forecast growth of GDP lies above the usual, for what the months leave untold."""
    return _news_of_gdp(step, step.view.constants.usual_growth)


def gdp_surprise(step: MonthStep) -> np.ndarray:
    """The same, above the region's own recent growth."""
    has_forecast = np.isfinite(step.gdp_forecast).any()
    return _news_of_gdp(step, step.past(recent_growth(step.view)) if has_forecast else 0.0)


def _news_of_gdp(step: MonthStep, usual: np.ndarray | float) -> np.ndarray:
    fastest = step.view.constants.fastest_growth
    news = np.nan_to_num(step.gdp_forecast - usual).clip(-fastest, fastest)
    return _one_term(news * step.untold)


def _mean_change(step: MonthStep) -> np.ndarray:
    """The relative change (rows,) of the indicators whose emissions are known."""
    amount = amounts(step)[:, 0] @ step.state["scales"]["emitted"]
    return amount / np.maximum(step.emitted, 1e-300)


def _one_term(values: np.ndarray) -> np.ndarray:
    return values[:, None, None]


# A series' relative change is a weighted sum of these, each (rows, series or 1, its own terms).
MAPPING = {
    each.__name__: each
    for each in (amounts, overlaps, excess, spillover, series_trend, unmeasured_trend, drift, gdp_growth, gdp_surprise)
}


def open_steps(view: Dataset, state: State, rows: Rows) -> Iterator[tuple[np.ndarray, MonthStep]]:
    """Each year from the rows' last totals to their own, with a mask of the rows that reach so far."""
    origin = view.last_total_years[rows.region]
    last_year = np.minimum(rows.year, view.years[-1])
    longest_horizon = (last_year - origin).max(initial=0)
    for horizon in range(1, longest_horizon + 1):
        reaches = rows.year - origin >= horizon
        step = MonthStep.of(view, state, rows.region[reaches], origin[reaches], origin[reaches] + horizon)
        yield reaches, step


def scales_alone(view: Dataset) -> State:
    """A state with only the scales. It is enough to say what the months have shown, but not what will follow."""
    return {"scales": view.once(learn_scales)}


def fit(view: Dataset) -> State:
    """The state of both regressions, learned only from the years that have a total."""
    state = scales_alone(view)
    region, year = years_with_months(view)
    has_year_before = view.known[region, view.position(year - 1), 0] & (year > view.years[0])
    region = region[has_year_before]
    year = year[has_year_before]
    age = view.last_year - year
    weight = EVIDENCE * 0.5 ** (age / HALF_LIFE)
    kept, weight = thinned(weight, MOST_YEARS)
    region = region[kept]
    year = year[kept]
    step = MonthStep.of(view, state, region, year - 1, year)
    state["lasting"] = _learn_lasting(step, weight)
    state["mapping"] = _learn_mapping(step, view.emissions[region, view.position(year)], weight)
    return state


def _lasting_terms(like: LikeMonths, names: np.ndarray) -> np.ndarray:
    """The terms (rows, indicators, terms) of the first regression, as shares of the year."""
    return np.stack([LASTING[name][0](like) * (1 - like.covered) for name in names], axis=-1)


def _mapping_terms(step: MonthStep, names: np.ndarray) -> np.ndarray:
    """The terms (rows, series, terms) of the second regression."""
    terms = [MAPPING[name](step) for name in names]
    return np.dstack([np.broadcast_to(term, (*step.size.shape, term.shape[-1])) for term in terms])


def _learn_lasting(step: MonthStep, weight: np.ndarray) -> State:
    """The first regression, learned by cutting every whole year after each of its months.

    Each indicator's weights are held near the weights of a fit to all indicators.
    """
    names = np.array(list(LASTING))
    whole = step.months
    cuts = [whole.through(month) for month in range(1, MONTHS)]
    X = np.stack([_lasting_terms(cut, names) for cut in cuts])
    y = np.stack([whole.seen - cut.seen for cut in cuts])
    is_whole = whole.covered > 0.99
    weights = weight[:, None] * step.shares * is_whole / len(cuts)
    weights = np.broadcast_to(weights, y.shape)
    prior = np.array([prior for _, prior in LASTING.values()])
    free = np.zeros(len(names))
    shared = median_regression(X.reshape(-1, len(names)), y.ravel(), weights.ravel(), prior, free)
    own = []
    for indicator in range(y.shape[-1]):
        own_terms = X[:, :, indicator].reshape(-1, len(names))
        own_targets = y[..., indicator].ravel()
        own_weights = weights[..., indicator].ravel()
        own.append(median_regression(own_terms, own_targets, own_weights, shared, free))
    return {"terms": names, "weights": np.stack(own)}


def _learn_mapping(step: MonthStep, actual: np.ndarray, weight: np.ndarray) -> State:
    """The second regression.

    With no evidence, indicators that are emissions add their tonnes, up to the whole total. The rest of the total
    keeps its trend, and moves with a forecast of GDP as it has in other tables.
    """
    names = np.array(list(MAPPING))
    scales = step.state["scales"]
    X = _mapping_terms(step, names)
    y = (actual - step.past(step.view.emissions)) / step.size
    is_emitted = scales["emitted"].astype(float)
    of_growth, of_surprise = step.view.constants.untold_gdp_worth
    priors = {
        "amounts": is_emitted,
        "overlaps": np.zeros(len(is_emitted)),
        "excess": -1.0,
        "unmeasured_trend": 1.0,
        "gdp_growth": of_growth,
        "gdp_surprise": of_surprise,
    }
    prior = np.hstack([priors.get(name, 0.0) for name in names])
    usable = np.isfinite(y) & (step.known > WHOLE)[:, None]
    weights = [
        median_regression(X[rows, series], y[rows, series], weight[rows], prior, np.zeros(len(prior)))
        for series, rows in enumerate(usable.T)
    ]
    return {"terms": names, "weights": np.stack(weights)}
