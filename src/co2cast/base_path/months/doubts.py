"""Doubtful months: those that are unusual for their series, and large enough to move a nowcast.

They are left out. Where too little is then left of an open year, that is a break. Arrays of months are
(regions, years, 12, indicators), and docs/checks.md has the rules.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from co2cast.base_path.months.shares import shares_of
from co2cast.data.breaks import Break, confirmed_cells
from co2cast.data.dataset import Dataset
from co2cast.data.reading.periods import MONTHS
from co2cast.data.unusual import TINY
from co2cast.forecasters.change import history
from co2cast.models.base import State


@dataclass(frozen=True)
class Doubts:
    view: Dataset
    doubtful: np.ndarray
    unpublished: np.ndarray  # the doubtful zeros after a region's last real month
    amounts: np.ndarray  # how far each doubtful month lies from the usual, in the total's unit

    @classmethod
    def of(cls, view: Dataset, scales: State) -> "Doubts":
        months = view.months
        usual = view.judged_months.usual
        confirmed = confirmed_cells(view, view.indicators, months, usual)
        unusual = view.judged_months.unusual & np.isfinite(months) & ~confirmed

        totals = history.total(view)
        year_before = np.arange(-1, len(view.years) - 1).clip(0, totals.shape[1] - 1)
        total = totals[:, year_before]
        usual_year = np.nansum(np.abs(usual), axis=2)
        shares = shares_of(scales, usual_year, total)
        emitted_per_unit = shares * total / np.maximum(usual_year, TINY)
        amounts = np.abs(months - usual) * emitted_per_unit[:, :, None]

        # An early month counts for more, because a nowcast carries its change on through the rest of the year.
        leverage = np.sqrt(MONTHS / np.arange(1, MONTHS + 1))[:, None]
        matters = amounts * leverage > view.constants.month_stake * total[..., None]
        # Months that are each too small to matter may do so together.
        unusual_amount = np.where(unusual, amounts, 0.0).sum(axis=2)
        matter_together = unusual_amount > view.constants.months_stake * total
        doubtful = unusual & (matters | matter_together[:, :, None])
        unpublished = unusual & (months == 0) & _after_last_real_month(months)
        doubtful &= ~unpublished
        # A month in which most indicators are doubtful is only partly reported, or is a sum of several months.
        doubtful_count = doubtful.sum(axis=-1, keepdims=True)
        reported_count = np.isfinite(months).sum(axis=-1, keepdims=True)
        is_spoilt = 2 * doubtful_count > reported_count
        doubtful |= is_spoilt & np.isfinite(months + usual) & ~confirmed
        return cls(view, doubtful, unpublished, np.where(doubtful, amounts, 0.0))

    @cached_property
    def spoilt_years(self) -> np.ndarray:
        """A mask (regions, years, indicators) of the years with so many doubtful months that none can be trusted."""
        constants = self.view.constants
        doubtful = self.doubtful.sum(axis=2)
        published = (np.isfinite(self.view.months) & ~self.unpublished).sum(axis=2)
        are_many = doubtful >= constants.fewest_spoiling_months
        are_large_share = doubtful >= constants.spoiling_share * published
        return are_many & are_large_share

    @property
    def sound_months(self) -> np.ndarray:
        left_out = self.doubtful | self.unpublished | self.spoilt_years[:, :, None]
        return np.where(left_out, np.nan, self.view.months)

    def left_out(self) -> list[Break]:
        """The doubtful months that a nowcast would have used: those of the open years, and of the year before."""
        is_used = self.view.years >= self.view.last_total_years[:, None]
        has_open_year = (self.view.with_any_month & self._is_open).any(axis=1, keepdims=True)
        is_needed = is_used & has_open_year
        return self._as_breaks(self.doubtful.any(axis=2) & is_needed[..., None])

    def breaks(self, places: Collection[str]) -> list[Break]:
        """The spoilt open years that cannot be left out, because they matter to the total of one of these places."""
        view = self.view
        is_spoilt = self.spoilt_years & self._is_open[..., None]
        if not is_spoilt.any():
            return []
        least_total = np.full(len(view.regions), np.inf)
        for members in map(view.members, set(places)):
            total = np.nansum(history.total(view)[members, -1])
            least_total[members] = np.minimum(least_total[members], total)
        matters = self.amounts.sum(axis=2) > view.constants.month_stake * least_total[:, None, None]
        return self._as_breaks(is_spoilt & matters)

    @property
    def _is_open(self) -> np.ndarray:
        """A mask (regions, years) of the years after each region's last total."""
        return (self.view.years > self.view.last_total_years[:, None]) & self.view.has_total[:, None]

    def _as_breaks(self, chosen: np.ndarray) -> list[Break]:
        view = self.view
        breaks = []
        for region, position, indicator in np.argwhere(chosen):
            months = np.flatnonzero(self.doubtful[region, position, :, indicator])
            cells = region, position, months, indicator
            breaks.append(
                Break(
                    region=view.regions[region],
                    column=view.indicators[indicator],
                    year=int(view.years[position]),
                    values=tuple(view.months[cells]),
                    usual=tuple(view.judged_months.usual[cells]),
                    months=tuple((months + 1).tolist()),
                )
            )
        return breaks


def _after_last_real_month(months: np.ndarray) -> np.ndarray:
    """A mask of the months after a region's last non-zero one. Publishers write 0 for the months still to come."""
    is_real = (np.nan_to_num(months) != 0).any(axis=-1).reshape(len(months), -1)
    has_real_later = np.logical_or.accumulate(is_real[:, ::-1], axis=1)[:, ::-1]
    return ~has_real_later.reshape(*months.shape[:3], 1)
