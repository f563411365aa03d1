"""Any forecaster made coherent, with conformal intervals from its own earlier out-of-sample errors."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from co2cast.data.dataset import Dataset, Rows
from co2cast.drivers.trends import projected
from co2cast.forecasters.change.history import TYPICAL_CHANGE, change, changed, history_of
from co2cast.forecasters.protocol import Forecaster
from co2cast.forecasters.replay import Past, Replay
from co2cast.models.base import State
from co2cast.prediction.coherence import coherent, floor

Drivers = Literal["known", "projected"]

LEVEL = 0.9
ORIGINS = 20
HORIZONS = 8
HALF_LIFE = 8  # years, after which an error counts half
ENOUGH_ERRORS = 200  # for a horizon to have a quantile of its own
FEWEST_ERRORS = 9  # below this, no error is the 90 % one
UNTESTED_WIDTH = 3.0  # in volatilities, the least when errors are fewer than that
PERSISTENCE = 0.7  # how much of a series' unusual calm or volatility lasts
# Where errors are too few, width grows as the horizon to this power.
WIDENING: dict[Drivers, float] = {"known": 0.5, "projected": 0.7}


@dataclass(frozen=True)
class Calibrated:
    """`modes` says how drivers may come: as known values, or projected from the origin, which adds error."""

    forecaster: Forecaster
    modes: tuple[Drivers, ...] = ("known", "projected")

    def fit(self, views: Sequence[Dataset]) -> list[State]:
        origins = getattr(self.forecaster, "calibration_origins", ORIGINS)
        replay = Replay(views, origins if self.modes else 0, HORIZONS)
        states = [{"model": state} for state in self.forecaster.fit(replay.views)]

        def predict(number: int, view: Dataset, rows: Rows) -> State:
            values = {"soft": history_of(view).soft[view.start(rows)], "horizon": view.horizons(rows)}
            for mode in self.modes:
                values[mode] = self.predict(states[number], view, rows if mode == "known" else projected(view, rows))
                values[f"{mode} scale"] = _scale(view, rows, mode)
            return values

        past = replay.collect(predict)
        return [
            states[number] | {mode: _calibrate(view, past(index), mode) for mode in self.modes}
            for index, (view, number) in enumerate(zip(views, replay.given, strict=True))
        ]

    def predict(self, state: State, view: Dataset, rows: Rows) -> np.ndarray:
        return coherent(self.forecaster.predict(state["model"], view, rows), view, rows)

    def interval(
        self, state: State, view: Dataset, rows: Rows, predicted: np.ndarray, mode: Drivers
    ) -> tuple[np.ndarray, np.ndarray]:
        if mode not in state:
            return np.full_like(predicted, np.nan), np.full_like(predicted, np.nan)
        horizon = np.maximum(np.abs(view.horizons(rows)), 1)
        tested = np.minimum(horizon, HORIZONS)
        quantile = state[mode]["quantiles"][tested - 1, np.arange(len(view.tasks))]
        width = (quantile * (horizon / tested) ** WIDENING[mode] * _scale(view, rows, mode)).clip(max=10)
        history = history_of(view)
        lower, upper = (changed(predicted, way * width, history.soft[view.start(rows)]) for way in (-1, 1))
        # Relative errors have no bound near zero, so a band is held to the scale of its series.
        reach = np.maximum(history.peak[rows.region], np.abs(predicted)) * np.maximum(np.sqrt(horizon) / 2, 1)
        return np.maximum(np.maximum(lower, predicted - reach), floor(view, rows)), np.minimum(upper, predicted + reach)


def conformal_quantile(scores: np.ndarray, weights: np.ndarray) -> float:
    """The score that a new one, of the mean weight, stays within with probability LEVEL."""
    if len(scores) < FEWEST_ERRORS:
        return scores.max(initial=UNTESTED_WIDTH)
    order = np.argsort(scores)
    reached = weights[order].cumsum() / weights.mean()
    return scores[order[np.searchsorted(reached[:-1], (len(scores) + 1) * LEVEL - 1e-9)]]


def _scale(view: Dataset, rows: Rows, mode: Drivers) -> np.ndarray:
    """A series' volatility, or with drivers known what they leave unexplained; it reverts toward the typical."""
    history = history_of(view)
    volatility = (history.noise if mode == "known" else history.volatility)[view.start(rows)]
    return TYPICAL_CHANGE * (volatility / TYPICAL_CHANGE) ** PERSISTENCE


def _calibrate(view: Dataset, past: Past | None, mode: Drivers) -> State:
    """Quantiles of the scaled errors, and their counts, as (horizons, tasks)."""
    horizons = np.arange(1, HORIZONS + 1)
    law = horizons ** WIDENING[mode]
    quantiles = np.outer(law, np.full(len(view.tasks), UNTESTED_WIDTH))
    counts = np.zeros(quantiles.shape, dtype=int)
    if past is None:
        return {"quantiles": quantiles, "errors": counts}
    values, actual = past.values, view.actual(past.rows)
    scores = np.abs(change(values[mode], actual, values["soft"])) / values[f"{mode} scale"]
    # A series that stayed at zero says nothing about those that move.
    usable = np.isfinite(scores) & ((actual != 0) | (values[mode] != 0)) & (values["horizon"] > 0)
    recency = 0.5 ** ((view.last_year - past.rows.year) / HALF_LIFE)
    for task in range(len(view.tasks)):
        known = usable[:, task]
        score, horizon, weight = scores[known, task], values["horizon"][known, task], recency[known]
        per_law = conformal_quantile(score / horizon ** WIDENING[mode], weight)
        for at, own in enumerate(horizon == h for h in horizons):
            counts[at, task] = own.sum()
            if own.sum() >= ENOUGH_ERRORS:
                per_law = conformal_quantile(score[own], weight[own]) / law[at]
            quantiles[at, task] = per_law * law[at]
    return {"quantiles": np.maximum.accumulate(quantiles), "errors": counts}
