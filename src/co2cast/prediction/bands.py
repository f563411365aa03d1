"""The spread around a central prediction: a band at any level, and sample paths."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset, Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.scale import changed
from co2cast.models.base import State
from co2cast.prediction.calibration import ENOUGH_ERRORS, LEVEL, Mode, error_scale, widening
from co2cast.prediction.coherence import coherent, floor, led_by_parts, published, with_stated

LEVELS = np.linspace(0, 1, 1001)[:-1]
CELLS_AT_ONCE = 500_000


@dataclass(frozen=True)
class Spread:
    """`projected` (rows,) says where drivers are estimates, and `calibration` has an entry for each mode in use."""

    view: Dataset
    rows: Rows
    central: np.ndarray
    projected: np.ndarray
    calibration: State
    stated: np.ndarray  # (rows, series): the parts that a scenario gives a path of their own; else NaN

    def stating(self, stated: np.ndarray) -> "Spread":
        return replace(self, central=with_stated(self.central, stated, self.view), stated=stated)

    def band(self, level: float = LEVEL) -> tuple[np.ndarray, np.ndarray]:
        lower, upper = (self._off_by(way * self._multiples(np.full(self.central.shape, level))) for way in (-1, 1))
        led = led_by_parts(self.view, self.rows)
        for bound in (lower, upper):
            bound[led, 0] = np.nansum(bound[led][:, self.view.parts], axis=1)
        return lower, upper

    def paths(self, count: int, seed: int) -> Iterator[np.ndarray]:
        """Batches (paths, rows, series), in each of which parts sum to the total.

        Each year's spread is that of the bands. Normal draws tie the years together as the bands widen, and the
        series and regions as their past errors were.
        """
        from scipy.special import ndtr

        view, rows, random = self.view, self.rows, np.random.default_rng(seed)
        regions, region = np.unique(rows.region, return_inverse=True)
        step = rows.year - view.last_total_years[rows.region] - 1
        mode: Mode = "projected" if self.projected.any() else "known"
        over_years = _root(_over_years(step.max() + 1, widening(view, mode)))
        over_series, common = _root(_over_series(self.calibration[mode])), _common_share(self.calibration[mode])
        size = max(1, CELLS_AT_ONCE // self.central.size)
        for done in range(0, count, size):
            batch = min(size, count - done)
            draws = over_years @ random.standard_normal((batch, len(regions) + 1, len(over_years), len(view.series)))
            own, shared = draws[:, region, step], draws[:, -1, step]
            normal = (np.sqrt(1 - common) * own + np.sqrt(common) * shared) @ over_series.T
            values = self._off_by(np.sign(normal) * self._multiples(np.abs(2 * ndtr(normal) - 1)))
            repeated = rows[np.tile(np.arange(len(rows)), batch)]
            made = coherent(values.reshape(len(repeated), -1), view, repeated).reshape(values.shape)
            yield with_stated(made, self.stated, view)

    def _off_by(self, multiples: np.ndarray) -> np.ndarray:
        """The values that lie so many times the 90 % error from the central ones."""
        view, rows, central = self.view, self.rows, self.central
        values = changed(central, (multiples * self._width).clip(-10, 10), history.soft(view)[view.start(rows)])
        # Relative errors have no bound near zero, so values are held to the scale of their series.
        size = np.maximum(history.peak(view)[rows.region, -1], np.abs(central))
        reach = size * np.maximum(np.sqrt(self._horizon) / 2, 1) * np.maximum(np.abs(multiples), 1)
        values = np.maximum(values.clip(central - reach, central + reach), floor(view, rows))
        return np.where(np.isfinite(published(view, rows)) | np.isfinite(self.stated), central, values)

    @cached_property
    def _horizon(self) -> np.ndarray:
        return np.maximum(np.abs(self.view.horizons(self.rows)), 1)

    @cached_property
    def _width(self) -> np.ndarray:
        """(rows, series): the size of the 90 % error, as a change."""
        width = np.full(self.central.shape, np.nan)
        for mode, here in self._modes():
            quantiles, horizon = self.calibration[mode]["quantiles"], self._horizon[here]
            tested = np.minimum(horizon, len(quantiles))
            beyond = (horizon / tested) ** widening(self.view, mode)
            scale = error_scale(self.view, self.rows[here], mode)
            width[here] = quantiles[tested - 1, np.arange(len(self.view.series))] * beyond * scale
        return width

    def _multiples(self, levels: np.ndarray) -> np.ndarray:
        """The size of error at each of `levels` (..., rows, series), over that at 90 %."""
        multiples = np.ones(levels.shape)
        if (levels != LEVEL).any():
            for mode, here in self._modes():
                for series, sizes in enumerate(self._shapes[mode]):
                    multiples[..., here, series] = np.interp(levels[..., here, series], LEVELS, sizes)
        return multiples

    @cached_property
    def _shapes(self) -> dict[Mode, list[np.ndarray]]:
        return {mode: [_shape(errors) for errors in self.calibration[mode]["errors"].T] for mode, _ in self._modes()}

    def _modes(self) -> list[tuple[Mode, np.ndarray]]:
        rows: dict[Mode, np.ndarray] = {"known": ~self.projected, "projected": self.projected}
        return [(mode, here) for mode, here in rows.items() if here.any() and mode in self.calibration]


def _shape(errors: np.ndarray) -> np.ndarray:
    """Their size at each of LEVELS over that at 90 %. Too few to tell are taken to have Laplace's heavy tails."""
    sizes = np.abs(errors[np.isfinite(errors)])
    if len(sizes) < ENOUGH_ERRORS or not np.quantile(sizes, LEVEL):
        return np.log(1 - LEVELS) / np.log(1 - LEVEL)
    return np.quantile(sizes, LEVELS) / np.quantile(sizes, LEVEL)


def _over_years(years: int, power: float) -> np.ndarray:
    """The correlation of errors whose size grows as the horizon to this power (fractional Brownian motion)."""
    one, other = np.meshgrid(*[np.arange(1.0, years + 1)] * 2)
    return (one ** (2 * power) + other ** (2 * power) - np.abs(one - other) ** (2 * power)) / (
        2 * (one * other) ** power
    )


def _over_series(calibration: State) -> np.ndarray:
    alike = pd.DataFrame(calibration["errors"].clip(-1, 1)).corr(min_periods=20).fillna(0).to_numpy(copy=True)
    np.fill_diagonal(alike, 1)
    return alike


def _common_share(calibration: State) -> float:
    """The mean correlation between two regions' errors of the total, from the same origin to the same year."""
    errors = pd.DataFrame({key: calibration[key] for key in ("origin", "year")})
    errors = errors.assign(error=calibration["errors"][:, 0].clip(-1, 1)).dropna()
    errors["square"] = errors["error"] ** 2
    together = errors.groupby(["origin", "year"]).agg(
        sum=("error", "sum"), squares=("square", "sum"), n=("error", "size")
    )
    most = (together["squares"] * (together["n"] - 1)).sum()
    return float(np.clip((together["sum"] ** 2 - together["squares"]).sum() / most, 0, 1)) if most else 0.0


def _root(correlation: np.ndarray) -> np.ndarray:
    """A matrix that gives independent normals this correlation, or the nearest one that is possible."""
    values, vectors = np.linalg.eigh(correlation)
    root = vectors * np.sqrt(values.clip(0)) @ vectors.T
    return root / np.linalg.norm(root, axis=1, keepdims=True)
