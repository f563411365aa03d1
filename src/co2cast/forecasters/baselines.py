"""The rules of thumb that a model has to beat. They learn nothing."""

from collections.abc import Sequence

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.activity import scaled_by_activity
from co2cast.forecasters.change.scale import damped
from co2cast.forecasters.change.step import Step
from co2cast.models.base import State
from co2cast.models.settings import require_count


class Last:
    """Repeats the last known value."""

    follows_roles = True
    rule_of_thumb = True

    def fit(self, views: Sequence[Dataset]) -> list[State]:
        return [{} for _ in views]

    def predict(self, state: State, view: Dataset, rows: Rows) -> np.ndarray:
        return view.emissions[view.start(rows)]


class Drift(Last):
    """Continues the growth rate of the last `years`; a straight line where a value is zero or negative.

    Beyond `fade_after` years ahead, if that is given, the growth fades.
    """

    def __init__(self, years: int = 10, fade_after: int | None = None) -> None:
        require_count("years", years)
        require_count("fade_after", fade_after or 1)
        self.years = years
        self.fade_after = fade_after

    def predict(self, state: State, view: Dataset, rows: Rows) -> np.ndarray:
        region, origin, series = view.start(rows)
        earlier = view.origins[region, np.maximum(origin - self.years, 0), series]
        last = view.emissions[region, origin, series]
        first = view.emissions[region, earlier, series]
        spans = self._spans(view, rows, origin - earlier)
        positive = (last > 0) & (first > 0)
        growth = np.divide(last, first, out=np.ones_like(last), where=positive)
        growth = self._limited(view, growth, origin - earlier)
        exponential = last * growth**spans
        linear = last + (last - first) * spans
        return np.where(positive, exponential, linear)

    def _limited(self, view: Dataset, growth: np.ndarray, span: np.ndarray) -> np.ndarray:
        return growth

    def _spans(self, view: Dataset, rows: Rows, span: np.ndarray) -> np.ndarray:
        """The number of times that the change of the last `span` years is repeated."""
        horizon = view.horizons(rows)
        fading_years = np.maximum(horizon - self.fade_after, 0) if self.fade_after else np.zeros_like(horizon)
        trend_years = horizon - fading_years + damped(fading_years, view.constants.damping)
        return trend_years / np.maximum(span, 1)


class Damped(Drift):
    """`Drift`, fading from the first year, and no faster than a driver's trend may be."""

    def __init__(self, years: int = 10) -> None:
        super().__init__(years)

    def _limited(self, view: Dataset, growth: np.ndarray, span: np.ndarray) -> np.ndarray:
        most = np.exp(view.constants.fastest_growth * span)
        return growth.clip(1 / most, most)

    def _spans(self, view: Dataset, rows: Rows, span: np.ndarray) -> np.ndarray:
        damping = view.constants.damping
        trend_years = damping * damped(view.horizons(rows), damping)
        return trend_years / np.maximum(span, 1)


class Ratio(Last):
    """Scales each series by the change in the activity that burns into it, as statistical offices do."""

    def predict(self, state: State, view: Dataset, rows: Rows) -> np.ndarray:
        return scaled_by_activity(view, rows)


class IntensityDrift(Drift):
    """`Ratio`, with emissions per unit of activity drifting on as `Drift` has emissions do."""

    def predict(self, state: State, view: Dataset, rows: Rows) -> np.ndarray:
        region, origin, series = view.start(rows)
        earlier = view.origins[region, np.maximum(origin - self.years, 0), series]
        surprises = np.nancumsum(history.surprise(view), axis=1)
        past_change = surprises[region, origin, series] - surprises[region, earlier, series]
        drifted = past_change * self._spans(view, rows, origin - earlier)
        step = Step(view, rows)
        return step.levels(drifted)
