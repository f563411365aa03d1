"""Each indicator's months, compared with the like months: the same months of the year before."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from co2cast.data.constants import Constants
from co2cast.data.dataset import Dataset
from co2cast.data.months import last_month
from co2cast.data.reading.periods import MONTHS
from co2cast.forecasters.change.scale import recent_mean


@dataclass(frozen=True)
class LikeMonths:
    """Some years of some regions. Arrays of months are (rows, 12, indicators), and all others (rows, indicators).

    A change is a share of the indicator's `size` in the year before, so that the changes of months add up.
    """

    now: np.ndarray
    before: np.ndarray
    normal: np.ndarray  # each month's recent mean, up to the year before; 0 if it has never been reported
    trend: np.ndarray  # the recent yearly rate of change, up to the year before
    constants: Constants

    @classmethod
    def of(cls, view: Dataset, grid: np.ndarray, region: np.ndarray, year: np.ndarray) -> "LikeMonths":
        """The like months of these regions and years. `grid` holds the view's months, or only the trusted ones."""
        regions, region_of_row = np.unique(region, return_inverse=True)
        position = (year - view.years[0]).clip(0, len(view.years))
        # Months begin long after a table does, and the years before them are left out.
        first_with_months = view.with_any_month.any(axis=0).argmax()
        first = position.min(initial=first_with_months)
        years = slice(first, position.max(initial=0) + 1)
        position = position - first
        # With an empty year at each end, for the rows that lie at the table's edge or beyond it.
        months = np.pad(grid[regions, years], ((0, 0), (1, 1), (0, 0), (0, 0)), constant_values=np.nan)
        flat = months.reshape(*months.shape[:2], MONTHS * months.shape[-1])
        constants = view.constants
        normal = recent_mean(flat, constants.season_half_life).reshape(months.shape)
        earlier = np.roll(months, 1, axis=1)
        rates = _rate(months, earlier, np.isfinite(months + earlier), constants, otherwise=np.nan)
        trend = recent_mean(rates, constants.trend_half_life, prior_years=1)
        return cls(
            now=months[region_of_row, position + 1],
            before=months[region_of_row, position],
            normal=normal[region_of_row, position],
            trend=trend[region_of_row, position],
            constants=constants,
        )

    def through(self, month: int) -> "LikeMonths":
        """A copy in which this year is known only through `month`."""
        is_known = np.arange(MONTHS)[:, None] < month
        return replace(self, now=np.where(is_known, self.now, np.nan))

    @cached_property
    def like(self) -> np.ndarray:
        return np.isfinite(self.now + self.before)

    @cached_property
    def whole_before(self) -> np.ndarray:
        """The year before, with normal values in its holes."""
        return np.where(np.isfinite(self.before), self.before, self.normal)

    @cached_property
    def size(self) -> np.ndarray:
        return np.abs(self.whole_before).sum(axis=1)

    @cached_property
    def covered(self) -> np.ndarray:
        """The share of the year before that has a like month to be compared with."""
        return self._share(np.where(self.like, np.abs(self.before), 0.0))

    @cached_property
    def seen(self) -> np.ndarray:
        """The change that the like months add up to."""
        return self._share(np.where(self.like, self.now - self.before, 0.0))

    @cached_property
    def year_to_date(self) -> np.ndarray:
        return _rate(self.now, self.before, self.like, self.constants)

    @cached_property
    def latest(self) -> np.ndarray:
        """The rate of change in the last few like months."""
        month = np.arange(MONTHS)[:, None]
        last = np.where(self.like, month, -1).max(axis=1, keepdims=True)
        is_recent = month > last - self.constants.latest_months
        return _rate(self.now, self.before, self.like & is_recent, self.constants)

    @cached_property
    def rebound(self) -> np.ndarray:
        """How much lower the other months of the year before were than its like months, each against its normal."""
        like = _rate(self.whole_before, self.normal, self.like, self.constants)
        others = _rate(self.whole_before, self.normal, ~self.like, self.constants)
        return np.where(self.covered > 0, like - others, 0.0)

    @cached_property
    def has_ended(self) -> np.ndarray:
        """Whether the last like month is zero, though it was not in the year before."""
        last = np.where(self.like, np.arange(MONTHS)[:, None], 0).max(axis=1, keepdims=True)
        now = np.take_along_axis(self.now, last, axis=1)
        before = np.take_along_axis(self.before, last, axis=1)
        return ((now == 0) & (before > 0))[:, 0]

    @cached_property
    def still_to_come(self) -> np.ndarray:
        """The share of the year before that lies after this year's last known month."""
        is_later = np.arange(1, MONTHS + 1)[:, None] > last_month(self.now)[:, None]
        return self._share(np.where(is_later, self.whole_before, 0.0))

    @cached_property
    def months_in_a_period(self) -> np.ndarray:
        """The length of each indicator's period in months: 3 for a quarterly indicator, else 1."""
        reported = np.isfinite(self.now) | (self.normal != 0)
        is_inside_quarter = np.arange(1, MONTHS + 1) % 3 > 0
        is_monthly = reported[:, is_inside_quarter].any(axis=1)
        return np.where(is_monthly, 1, 3)

    def _share(self, months: np.ndarray) -> np.ndarray:
        return np.divide(months.sum(axis=1), self.size, out=np.zeros(self.size.shape), where=self.size > 0)


def _rate(
    now: np.ndarray, before: np.ndarray, chosen: np.ndarray, constants: Constants, otherwise: float = 0.0
) -> np.ndarray:
    """The relative change over the chosen months, which are the last axis but one."""
    moved = np.where(chosen, now - before, 0.0).sum(axis=-2)
    size = np.where(chosen, np.abs(before), 0.0).sum(axis=-2)
    rate = np.divide(moved, size, out=np.full(size.shape, otherwise), where=size > 0)
    return rate.clip(-constants.fastest_months, constants.fastest_months)
