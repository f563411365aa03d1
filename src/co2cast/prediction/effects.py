"""What a tenth more of each driver does to each series, with the other drivers held and with them following."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.drivers.paths import Path, path_of
from co2cast.drivers.reach import imposed_signs
from co2cast.drivers.scenarios import TREND
from co2cast.drivers.trends import driver_sums
from co2cast.forecasters.protocol import follows_roles

if TYPE_CHECKING:
    from co2cast.prediction.model import Model

NUDGE = 0.1
YEARS_AHEAD = 10


def nudged(model: "Model", path: Path) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each driver, with the emissions (rows, series) if it were NUDGE higher: the others held, then following."""
    data = model.data
    sums = [rule.total for rule in driver_sums(data)]
    for name in (name for name in data.roles.drivers if name not in sums):
        column = data.driver_names.index(name)
        higher = path.rows.drivers[:, column] + NUDGE * np.abs(path.rows.drivers[:, column])
        held, following = path.with_driver(data, model.links, column, higher)
        as_held = model.central(held)
        same = np.array_equal(held.drivers, following.drivers, equal_nan=True)
        yield name, as_held, as_held if same else model.central(following)


def effects(model: "Model", dataset: Dataset) -> pd.DataFrame:
    """driver, series, held, following: per cent per per cent, YEARS_AHEAD along the trend, over the reported
    regions' summed emissions. `imposed` is the sign that the roles force on `held`, or 0."""
    region = np.flatnonzero(dataset.reported & dataset.has_total)
    path = path_of(TREND, dataset, model.links, region, dataset.last_total_years[region] + YEARS_AHEAD)
    base, signs = model.central(path.rows), imposed_signs(dataset) * follows_roles(model.forecaster)
    size, frames = np.nansum(np.abs(base), axis=0), []
    for name, *moved in nudged(model, path):
        held, following = (np.nansum(each - base, axis=0) / np.where(size > 0, size, np.nan) / NUDGE for each in moved)
        columns = {"held": held, "following": following, "imposed": signs[:, dataset.driver_names.index(name)]}
        frames.append(pd.DataFrame({"driver": name, "series": dataset.series} | columns).iloc[dataset.shown])
    return pd.concat(frames, ignore_index=True)
