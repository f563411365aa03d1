"""The recent growth of regions that are like each one."""

import math
from dataclasses import dataclass

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.memo import yearly
from co2cast.forecasters.change.trend_features import long_run_growth, mean_growth, population_growth, relative_income


@dataclass(frozen=True)
class Peers:
    """The totals of some regions. Arrays are (regions, years)."""

    years: np.ndarray
    growth: np.ndarray  # recent, and NaN in a year without a total
    long_run: np.ndarray  # growth over decades
    income: np.ndarray  # NaN where it is unknown

    @classmethod
    def of(cls, view: Dataset, per_head: bool) -> "Peers":
        constants = view.constants
        pooled = np.flatnonzero(view.pooled)
        chosen = pooled[:: math.ceil(len(pooled) / constants.most_peers) or 1]
        growth = mean_growth(view, constants.peer_half_life)
        if per_head:
            growth = growth - population_growth(view)
        years = growth.shape[1]
        growth = np.where(view.known[:, :years], growth, np.nan)
        return cls(
            view.years[:years], *(grid[chosen, :, 0] for grid in (growth, long_run_growth(view), relative_income(view)))
        )

    def growth_for(self, view: Dataset, by_income: bool) -> np.ndarray:
        """(regions, years, 1): for each region of a view, the mean growth of those peers that are like it.

        They are alike in long-run growth, which has no unit. Within one table, they are alike in income too.
        """
        constants = view.constants
        long_run = long_run_growth(view)[..., 0]
        income = relative_income(view)[..., 0] if by_income else np.full(long_run.shape, np.nan)
        growth = np.zeros(long_run.shape)
        for position, year in enumerate(view.years[: long_run.shape[1]]):
            # After the peers' last year, their growth has gone on drifting down.
            theirs = min(year, self.years[-1]) - self.years[0]
            drift = constants.drift * max(year - self.years[-1], 0)
            is_known = np.isfinite(self.growth[:, max(theirs, 0)])
            if theirs < 0 or is_known.sum() < constants.fewest_peers:
                continue
            growth_gap = (long_run[:, position, None] - self.long_run[is_known, theirs]) / constants.like_growth
            income_gap = (income[:, position, None] - self.income[is_known, theirs]) / constants.like_income
            # A peer of unknown income is as unlike as one that is two widths away.
            income_gap = np.where(np.isnan(income[:, position, None]), 0.0, np.nan_to_num(income_gap, nan=2.0))
            # All regions together count as one more peer, so that an outlier does not follow itself alone.
            likeness = np.exp(-(growth_gap**2 + income_gap**2) / 2) + 1 / is_known.sum()
            growth[:, position] = likeness @ self.growth[is_known, theirs] / likeness.sum(axis=1) - drift
        return growth[..., None]


@yearly
def growth_of_own_peers(view: Dataset) -> np.ndarray:
    """(regions, years, 1), among the table's own regions. It is per head if the table has a population."""
    return Peers.of(view, per_head=True).growth_for(view, by_income=True)


def has_own_peers(view: Dataset) -> bool:
    return bool((view.pooled & view.has_total).sum() >= view.constants.fewest_peers)
