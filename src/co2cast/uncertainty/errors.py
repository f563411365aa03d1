"""Out-of-sample errors, on a scale on which those of all regions and years are alike."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.scale import change, changed, years_worth
from co2cast.forecasters.change.step import Step
from co2cast.forecasters.change.trend_features import long_run_growth, own_trend

# How drivers may come: as known values, or projected from the origin, which adds error.
Mode = Literal["known", "projected"]
MODES: tuple[Mode, ...] = ("known", "projected")
ORIGINS = 20  # of the hindcasts that errors come from
HORIZONS = 10
HALF_LIFE = 8  # years, after which an error counts half


@dataclass(frozen=True)
class Errors:
    """`values` (rows, series) are signed, in units of `error_scale`, and NaN where there is none."""

    rows: Rows
    values: np.ndarray
    horizon: np.ndarray  # (rows, series)
    weight: np.ndarray  # (rows,)

    @classmethod
    def of(cls, view: Dataset, rows: Rows, predicted: np.ndarray, mode: Mode) -> "Errors":
        """From what was predicted for `rows` at their origins."""
        actual = view.actual(rows)
        horizon = view.horizons(rows)
        values = error_between(predicted, actual, history.soft(view)[view.start(rows)]) / error_scale(view, rows, mode)
        # A series that stayed at zero says nothing about those that move.
        values[((actual == 0) & (predicted == 0)) | (horizon <= 0)] = np.nan
        return cls(rows, values, horizon, 0.5 ** ((view.last_year - rows.year) / HALF_LIFE))

    @classmethod
    def of_rule(cls, view: Dataset, mode: Mode) -> "Errors":
        """Those of a rule that needs no fitting, and errs much as the change models do: each series' own fading
        trend or, with drivers known, its activity and half its trend in intensity."""
        region, origin, year = view.past_steps(view.pooled, range(1, HORIZONS + 1))
        first_origin = max(view.last_year - ORIGINS - HORIZONS, view.years[0] + 3)
        usable = (origin >= first_origin) & view.known[region, view.position(origin), 0]
        step = Step(view, view.rows(region[usable], year[usable], origin[usable]))
        if mode == "known":
            predicted = step.levels(step.trend_years * step.past(history.intensity_trend) / 2)
        else:
            years = years_worth(step.horizon, view.constants.persistence)
            predicted = changed(step.last, years * step.past(own_trend), step.past(history.soft))
        return cls.of(view, step.rows, predicted, mode)


def error_scale(view: Dataset, rows: Rows, mode: Mode) -> np.ndarray:
    """A series' volatility, or with drivers known what they leave unexplained; it reverts toward the typical.

    Years ahead, a series that has long been growing errs more than one that has long been falling.
    """
    constants = view.constants
    start = view.start(rows)
    volatility = (history.noise if mode == "known" else history.volatility)(view)[start]
    scale = constants.typical_change * (volatility / constants.typical_change) ** constants.volatility_persistence
    if mode == "known":
        return scale
    growth = long_run_growth(view)[start].clip(-constants.widening_growth, constants.widening_growth)
    years = (view.horizons(rows) - 1).clip(0, constants.trend_years)
    return scale * np.exp(constants.widening_by_growth * growth * years)


def error_between(predicted: np.ndarray, actual: np.ndarray, soft: np.ndarray) -> np.ndarray:
    """(..., series): the change from one to the other. A sector's rise counts in plain proportion, not as a log,
    which would let one that may well shrink to a third just as well treble."""
    error = change(predicted, actual, soft)
    error[..., 1:] = np.where(error[..., 1:] > 0, np.expm1(error[..., 1:].clip(max=30)), error[..., 1:])
    return error


def with_error(predicted: np.ndarray, error: np.ndarray, soft: np.ndarray) -> np.ndarray:
    """The inverse of `error_between`."""
    by = error.clip(-10, 10)
    by[..., 1:] = np.minimum(by[..., 1:], np.log1p(np.abs(by[..., 1:])))
    return changed(predicted, by, soft)
