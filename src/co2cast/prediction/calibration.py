"""How far a model has erred out of sample, from which its bands and sample paths follow."""

from typing import Literal

import numpy as np

from co2cast.data.dataset import Dataset, Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.scale import change
from co2cast.models.base import State

# How drivers may come: as known values, or projected from the origin, which adds error.
Mode = Literal["known", "projected"]
MODES: tuple[Mode, ...] = ("known", "projected")

LEVEL = 0.9
ORIGINS = 20
HORIZONS = 8
HALF_LIFE = 8  # years, after which an error counts half
ENOUGH_ERRORS = 200  # for a horizon to have a quantile of its own
FEWEST_ERRORS = 9  # below this, no error is the 90 % one
UNTESTED_WIDTH = 3.0  # in volatilities, the least when errors are fewer than that


def widening(view: Dataset, mode: Mode) -> float:
    """Where errors are too few, width grows as the horizon to this power."""
    return view.constants.known_widening if mode == "known" else view.constants.projected_widening


def error_scale(view: Dataset, rows: Rows, mode: Mode) -> np.ndarray:
    """A series' volatility, or with drivers known what they leave unexplained; it reverts toward the typical."""
    typical = view.constants.typical_change
    volatility = (history.noise if mode == "known" else history.volatility)(view)[view.start(rows)]
    return typical * (volatility / typical) ** view.constants.volatility_persistence


def calibrate(view: Dataset, rows: Rows, predicted: np.ndarray, mode: Mode) -> State:
    """From what was predicted for `rows` at their origins.

    `quantiles` and `counts` are (horizons, series): the 90 % size of an error in units of `error_scale`, and how
    many errors there were. `errors` (rows, series) keeps each, with its sign, as a multiple of that size.
    """
    actual, horizon = view.actual(rows), view.horizons(rows)
    errors = change(predicted, actual, history.soft(view)[view.start(rows)]) / error_scale(view, rows, mode)
    # A series that stayed at zero says nothing about those that move.
    errors[((actual == 0) & (predicted == 0)) | (horizon <= 0)] = np.nan
    recency = 0.5 ** ((view.last_year - rows.year) / HALF_LIFE)
    quantiles, counts = np.zeros((HORIZONS, len(view.series))), np.zeros((HORIZONS, len(view.series)), int)
    for series, known in enumerate(np.isfinite(errors).T):
        quantiles[:, series], counts[:, series] = _by_horizon(
            np.abs(errors[known, series]), horizon[known, series], recency[known], widening(view, mode)
        )
    sizes = quantiles[horizon.clip(1, HORIZONS) - 1, np.arange(len(view.series))]
    return {
        "quantiles": quantiles,
        "counts": counts,
        "errors": (errors / np.where(sizes > 0, sizes, np.nan)).astype(np.float32),
        "region": rows.region.astype(np.int32),
        "origin": rows.origin.astype(np.int16),
        "year": rows.year.astype(np.int16),
    }


def conformal_quantile(scores: np.ndarray, weights: np.ndarray) -> float:
    """The score that a new one, of the mean weight, stays within with probability LEVEL."""
    if len(scores) < FEWEST_ERRORS:
        return scores.max(initial=UNTESTED_WIDTH)
    order = np.argsort(scores)
    reached = weights[order].cumsum() / weights.mean()
    return scores[order[np.searchsorted(reached[:-1], (len(scores) + 1) * LEVEL - 1e-9)]]


def _by_horizon(sizes: np.ndarray, horizon: np.ndarray, weights: np.ndarray, power: float) -> tuple[np.ndarray, ...]:
    """A horizon with too few errors of its own widens the last one that had enough, or else all errors together."""
    counts = np.bincount(horizon, minlength=HORIZONS + 1)[1 : HORIZONS + 1]
    quantiles, one_year = np.zeros(HORIZONS), None
    for years, count in enumerate(counts, start=1):
        if count >= ENOUGH_ERRORS:
            one_year = conformal_quantile(sizes[horizon == years], weights[horizon == years]) / years**power
        elif one_year is None:
            one_year = conformal_quantile(sizes / horizon**power, weights)
        quantiles[years - 1] = one_year * years**power
    return np.maximum.accumulate(quantiles), counts
