"""What a tenth more of each driver does to each series, with the other drivers held and with them following."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from co2cast.base_path.path import years_ahead
from co2cast.data.dataset import Dataset
from co2cast.forecasters.change.evidence import pinned_down
from co2cast.forecasters.protocol import follows_roles
from co2cast.forecasters.reach import bearings, fuel_matrix, imposed_signs, influences, membership
from co2cast.forecasters.sums import with_stated
from co2cast.prediction.responding import emissions_for, nudged
from co2cast.prediction.steps import FittedModel, ScenarioPath
from co2cast.scenarios.scenario import TREND

YEARS_AHEAD = 10


def changes_by_driver(
    model: FittedModel, path: ScenarioPath, chosen: np.ndarray
) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each driver's name, with the change (rows, series) in the chosen rows: the others held, then following.

    Where the roles fix an effect's sign and the model gives the other one, the change is NaN. So it is where the
    change rests on nothing but influences that the table cannot pin down.
    """
    data = model.data
    base = path.base
    rows = base.rows[chosen]
    is_in_doubt = data.once(_in_doubt)

    def change_with(drivers: np.ndarray) -> np.ndarray:
        emissions = emissions_for(model, rows, base.emissions[chosen], drivers[chosen])
        return with_stated(emissions, path.sectors[chosen], data, rows) - path.spread.central[chosen]

    for name, held, following in nudged(model, path.drivers):
        if_held = change_with(held)
        if_following = if_held if np.array_equal(held, following, equal_nan=True) else change_with(following)
        column = data.driver_names.index(name)
        sign = imposed_signs(data)[:, column]
        is_wrong = (if_held * sign < 0) & (not follows_roles(model.response.forecaster))
        is_held_unknown = is_wrong | is_in_doubt[:, column]
        moves_other_drivers = ~np.isclose(if_following, if_held, equal_nan=True)
        is_following_unknown = is_wrong | (is_held_unknown & ~moves_other_drivers)
        yield name, np.where(is_held_unknown, np.nan, if_held), np.where(is_following_unknown, np.nan, if_following)


def _in_doubt(data: Dataset) -> np.ndarray:
    """A mask (series, drivers) of the effects that come from influences alone, none of which the table pins down."""
    members = membership(data, [link.drivers for link in influences(data)])
    is_influence = bearings(data) @ members
    is_pinned = (bearings(data) & pinned_down(data)) @ members
    is_fuel = fuel_matrix(data).copy()
    is_fuel[0] = is_fuel[[0, *data.parts]].any(axis=0)
    return is_influence & ~is_pinned & ~is_fuel


def effects(model: FittedModel, dataset: Dataset) -> pd.DataFrame:
    """driver, series, held, following: per cent per per cent, ten years along the base path.

    They are those of the reported regions together. `imposed` is the sign that the roles force on `held`, or 0.
    """
    regions = np.flatnonzero(dataset.reported & dataset.has_total)
    rows = years_ahead(dataset, regions, dataset.last_total_years[regions] + YEARS_AHEAD)
    path = model.scenario_path(model.base_path(rows), TREND)
    is_last = rows.year == dataset.last_total_years[rows.region] + YEARS_AHEAD

    size = np.nansum(np.abs(path.spread.central[is_last]), axis=0)
    size_of_nudge = np.where(size > 0, size, np.nan) * dataset.constants.nudge
    signs = imposed_signs(dataset) * follows_roles(model.response.forecaster)
    frames = []
    for name, held, following in changes_by_driver(model, path, is_last):
        columns = {
            "driver": name,
            "series": dataset.series,
            "held": pd.DataFrame(held).sum(min_count=1) / size_of_nudge,
            "following": pd.DataFrame(following).sum(min_count=1) / size_of_nudge,
            "imposed": signs[:, dataset.driver_names.index(name)],
        }
        frames.append(pd.DataFrame(columns).iloc[dataset.shown])
    return pd.concat(frames, ignore_index=True)
