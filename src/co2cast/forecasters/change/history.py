"""What each series' past says at every year of a view. No cell looks at a later year."""

from functools import cached_property, lru_cache

import numpy as np

from co2cast.data.dataset import Dataset, Rows
from co2cast.forecasters.change.activity import activity_groups, scaled_by_activity

TINY = 1e-30  # the softness of a series that has always been zero
DAMPING = 0.9  # each year keeps this much of the year before's trend
TYPICAL_CHANGE = 0.04  # a year's relative change, assumed until a series has shown its own


def recent_mean(values: np.ndarray, half_life: float, prior: float = 0.0, prior_years: float = 0.0) -> np.ndarray:
    """Exponentially weighted mean along the years (axis 1) of the known cells, pulled toward a prior."""
    lag = np.subtract.outer(*[np.arange(values.shape[1])] * 2)
    weights = np.tril(0.5 ** (np.abs(lag) / half_life))
    known = np.isfinite(values)
    total = weights @ np.where(known, values, 0.0) + prior * prior_years
    return total / np.maximum(weights @ known.astype(float) + prior_years, 1e-300)


def damped(years: np.ndarray) -> np.ndarray:
    """How many years' worth of a trend have passed after `years`, if it starts at full strength."""
    return np.sign(years) * (1 - DAMPING ** np.abs(years)) / (1 - DAMPING)


def softness(values: np.ndarray, signed: np.ndarray) -> np.ndarray:
    """The size below which `change` is linear: tiny for a positive series, large for one that crosses zero."""
    size = recent_mean(np.abs(values), half_life=5)
    return np.maximum(size * np.where(signed, 2.0, 0.02), TINY)


def change(then: np.ndarray, now: np.ndarray, soft: np.ndarray) -> np.ndarray:
    """The log of now / then, extended smoothly to zero and negative values."""
    return np.arcsinh(now / soft) - np.arcsinh(then / soft)


def changed(then: np.ndarray, by: np.ndarray, soft: np.ndarray) -> np.ndarray:
    """The inverse of `change`."""
    return np.where((then == 0) & (soft == TINY), 0.0, soft * np.sinh(np.arcsinh(then / soft) + by))


class History:
    """Arrays are (regions, years, tasks)."""

    def __init__(self, view: Dataset) -> None:
        self.view = view
        self.activities = activity_groups(view)
        self.soft = softness(view.emissions, view.signed)
        self.peak = np.nan_to_num(np.abs(view.emissions)).max(axis=1)  # (regions, tasks)

    def expected(self, rows: Rows) -> np.ndarray:
        """(rows, tasks): the change that activity alone implies."""
        start = self.view.start(rows)
        return change(
            self.view.emissions[start], scaled_by_activity(self.view, self.activities, rows), self.soft[start]
        )

    def realised(self, rows: Rows) -> np.ndarray:
        """(rows, tasks): the change that happened; NaN unless it is known and started from an earlier year."""
        view, start = self.view, self.view.start(rows)
        realised = change(view.emissions[start], view.actual(rows), self.soft[start])
        return np.where(view.years[start[1]] <= rows.origin[:, None], realised, np.nan)

    @cached_property
    def _yearly(self) -> tuple[np.ndarray, np.ndarray]:
        view = self.view
        region, position = np.nonzero(view.known.any(axis=-1))
        rows = view.rows(region, view.years[position])
        years = np.maximum(view.horizons(rows), 1)
        growth, expected = np.full((2, *view.emissions.shape), np.nan)
        growth[region, position] = (self.realised(rows) / years).clip(-1, 1)
        expected[region, position] = (self.expected(rows) / years).clip(-1, 1)
        return growth, np.where(np.isfinite(growth), expected, np.nan)

    @property
    def growth(self) -> np.ndarray:
        """Change per year since the value before."""
        return self._yearly[0]

    @property
    def activity(self) -> np.ndarray:
        """The part of `growth` that activity implied."""
        return self._yearly[1]

    @cached_property
    def surprise(self) -> np.ndarray:
        """The part of `growth` that activity did not explain: the change in emission intensity."""
        return self.growth - self.activity

    @cached_property
    def volatility(self) -> np.ndarray:
        """The recent size of a year's change."""
        return recent_mean(np.abs(self.growth), 5, TYPICAL_CHANGE, prior_years=1)

    @cached_property
    def noise(self) -> np.ndarray:
        """The recent size of a year's surprise."""
        return recent_mean(np.abs(self.surprise), 5, TYPICAL_CHANGE, prior_years=1)


@lru_cache(maxsize=2)
def history_of(view: Dataset) -> History:
    return History(view)
