"""Three simple paths, each for another era. Each gives the change of (rows, series) since the rows' origins."""

import numpy as np

from co2cast.base_path.population import population_change
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.scale import years_worth
from co2cast.forecasters.change.trend_features import (
    emissions_per_head,
    own_trend,
    population_growth,
    pull_of_the_total,
)

NAMES = ("fading", "converging", "transition")
CONVERGING_RATES = (own_trend, pull_of_the_total, population_growth, emissions_per_head)
CONVERGING_SIGNS = np.array([0, 0, 1, -1])  # more people emit more, and those who emit most grow least


def named_paths(view: Dataset, rows: Rows, coefficients: np.ndarray, peer_growth: np.ndarray) -> np.ndarray:
    """Equation 3: (rows, series, paths), in the order of their names."""
    terms = converging_terms(view, rows)
    fading = terms[..., 0]
    converging = terms @ coefficients
    paths = np.stack([fading, converging, transition(view, rows, peer_growth)], axis=-1)
    # Growth per head says nothing of a series that can be negative, such as a forest's sink.
    is_signed = history.signed(view)[view.start(rows)]
    return np.where(is_signed[..., None], fading[..., None], paths)


def converging_terms(view: Dataset, rows: Rows) -> np.ndarray:
    """(rows, series, rates): the change that each rate gives as it fades. The first is the series' own trend."""
    rates = np.stack([at_start(rate(view), view, rows) for rate in CONVERGING_RATES], axis=-1)
    return rates * years_worth(view.horizons(rows), view.constants.persistence)[..., None]


def transition(view: Dataset, rows: Rows, peer_growth: np.ndarray) -> np.ndarray:
    """Growth per head follows that of similar regions, and drifts down. Sectors go on changing shares.

    In equation 3, `peers` is q, `loss_of_share` is the pull, `lasting` is L and `drift` is D.
    """
    constants = view.constants
    region, position, _ = view.start(rows)
    years = view.horizons(rows).clip(0)

    peers = at_start(peer_growth, view, rows)
    loss_of_share = at_start(pull_of_the_total(view), view, rows)
    # A sector that gains share may fall more slowly than the peers do, but no boom lasts.
    lasting = np.minimum(peers - loss_of_share, peers.clip(0))
    own_gap = at_start(own_trend(view) - population_growth(view), view, rows) - lasting

    # The yearly rate falls by one step in each drifting year, so the drift is 1 + 2 + ... steps.
    drifting = years.clip(max=constants.drift_years)
    drift = constants.drift * drifting * (years - (drifting - 1) / 2)
    per_head = lasting * years - drift + constants.own_gap * own_gap * years_worth(years, constants.persistence)
    return population_change(view, region, position, years) + per_head


def at_start(grid: np.ndarray, view: Dataset, rows: Rows) -> np.ndarray:
    """(rows, series): a statistic (regions, years, series or 1) at each series' origin."""
    region, position, series = view.start(rows)
    return grid[region, position, series if grid.shape[-1] > 1 else 0]
