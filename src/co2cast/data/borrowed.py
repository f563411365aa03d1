"""The packaged table as a stand-in for the world, which a short table learns from too."""

from functools import cache

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.frames import starter

ENOUGH_ROWS = 2_000  # with a known total, for a table to stand on its own
FEWEST_YEARS = 10  # of the packaged table, for it to have anything to lend


def need_to_borrow(view: Dataset) -> float:
    """From 1 for a table with no rows to 0 for one with enough."""
    return max(0.0, 1 - view.known[view.pooled, :, 0].sum() / ENOUGH_ROWS)


def borrowed(view: Dataset) -> Dataset | None:
    """The world as the view can see it; None if the view has no need of it."""
    return world_as_of(view) if need_to_borrow(view) else None


def world_as_of(view: Dataset) -> Dataset | None:
    """The packaged totals without any year that the view cannot see; None if too few are left."""
    world = _world()
    if view.last_year < world.years[FEWEST_YEARS]:
        return None
    # A year that shuffled folds hide must stay hidden: the packaged table may hold the very same country.
    hidden = view.years[(view.years < view.last_year) & ~view.known.any(axis=(0, 2))]
    return (world.without(hidden) if np.isin(hidden, world.years).any() else world).as_of(view.last_year)


@cache
def _world() -> Dataset:
    population = "population"
    gdp = "gdp_usd2011"
    energy = "energy_twh"
    return Dataset.from_frame(
        starter(),
        name="starter",
        target="co2_mt",
        drivers=[population, gdp, energy],
        activities=[{"part": "co2_mt", "drivers": [energy]}],
        kaya={"population": population, "gdp": gdp, "energy": [energy]},
    )
