"""How much of a region's total each indicator stands for, before anything is learned."""

import numpy as np

from co2cast.base_path.months.like import LikeMonths
from co2cast.data.dataset import Dataset
from co2cast.forecasters.change import history
from co2cast.models.base import State

# Indicators without a declared unit are taken for emissions if they sum to so much of the total. They may overlap.
LIKE_THE_TOTAL = (0.2, 1.8)
LARGE_USER = 0.9  # a quantile of the regions, by how much of an indicator they have for their emissions


def learn_scales(view: Dataset) -> State:
    """The scales of the indicators. Each array has a value for each indicator.

    emitted   whether its emission factor is known
    factor    the emissions that one unit stands for; 0 for an index or a rate, which does not grow with a region
    typical   its usual share of the total
    if_lacking   the share that counts as unknown months in a region that lacks it
    """
    given = {entry.indicator: entry.factor for entry in view.roles.emission_factors}
    factor = np.array([given.get(name, 0.0) for name in view.indicators])
    equal_share = 1 / len(factor)
    region, year = years_with_months(view)
    if_lacking = np.zeros(len(factor))  # a region is judged by the indicators that it has
    if not len(region):
        typical = np.full(len(factor), equal_share)
        return {"emitted": factor > 0, "factor": factor, "typical": typical, "if_lacking": if_lacking}

    following_year = LikeMonths.of(view, view.months, region, year + 1)  # whose `size` is that of the year before
    size = np.ma.masked_equal(following_year.size, 0)
    total = history.total(view)[region, view.position(year)]
    per_tonne = size / np.ma.masked_equal(total, 0)
    factor = np.where((factor == 0) & _are_emissions(view, per_tonne, factor), 1.0, factor)
    emitted = factor > 0

    # Without a factor, an indicator gets an equal share of the total in the regions that use much of it.
    spread_per_tonne = np.ma.log(per_tonne).std(axis=0)
    spread_of_size = np.ma.log(size).std(axis=0)
    grows_with_region = (spread_per_tonne <= spread_of_size).filled(False)
    heavy_use = np.quantile(per_tonne.filled(0), LARGE_USER, axis=0)
    needs_factor = ~emitted & grows_with_region & (heavy_use > 0)
    np.divide(equal_share, heavy_use, out=factor, where=needs_factor)

    # A fuel that most regions lack, such as peat, is typically no part of the total.
    median_use = np.median(per_tonne.filled(0), axis=0)
    typical = np.where(factor > 0, factor * median_use, equal_share)
    return {"emitted": emitted, "factor": factor, "typical": typical, "if_lacking": if_lacking}


def shares_of(scales: State, size: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Each indicator's share (..., indicators) of the `total` (..., 1), from its yearly `size`; 0 where it has none."""
    own_share = scales["factor"] * size / np.maximum(total, 1e-300)
    share = np.where(scales["factor"] > 0, own_share, scales["typical"])
    return np.where(size > 0, np.nan_to_num(share), 0.0)


def years_with_months(view: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """The regions and years of the rows that may be learned from: those with a total and any month."""
    region, year = view.observed(view.pooled | view.reported)
    has_months = view.with_any_month[region, view.position(year)]
    pooled = has_months & view.pooled[region]
    chosen = pooled if pooled.any() else has_months
    return region[chosen], year[chosen]


def _are_emissions(view: Dataset, per_tonne: np.ma.MaskedArray, given_factors: np.ndarray) -> bool:
    """Whether the indicators that have no emission factor are in the total's own unit."""
    without_factor = np.array(view.indicators, object)[given_factors == 0]
    units = {view.roles.unit(name) for name in (view.total, *without_factor)} - {""}
    factors = np.where(given_factors > 0, given_factors, 1.0)
    usual_shares = np.ma.median(per_tonne, axis=0).filled(0) * factors
    least, most = LIKE_THE_TOTAL
    return len(units) <= 1 and least < usual_shares.sum() < most
