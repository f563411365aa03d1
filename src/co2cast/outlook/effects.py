"""What a tenth more of each driver does to each series, with the other drivers held and with them following."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from co2cast.base_path.driver_trends import driver_sums
from co2cast.data.dataset import Dataset
from co2cast.forecasters.protocol import follows_roles
from co2cast.forecasters.reach import fossil, imposed_signs
from co2cast.scenarios.scenario import TREND
from co2cast.scenarios.stated import Path, path_of

if TYPE_CHECKING:
    from co2cast.prediction.model import Model

NUDGE = 0.1
YEARS_AHEAD = 10
SWING_YEARS = 15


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


def unknown_share(model: "Model", path: Path) -> np.ndarray:
    """(rows, series): of all that the drivers' ordinary swings could move a series by, the share that comes from
    those which are only estimated."""
    data, estimated = model.data, path.estimated
    every = (estimated | np.isnan(path.rows.drivers)).all(axis=1)  # a region with no drivers at all included
    share = np.repeat(every[:, None], len(data.series), axis=1).astype(float)
    if not (estimated.any(axis=1) & ~every).any():
        return share
    base, swings = model.central(path.rows), _swings(data)[path.rows.region]
    open_, all_ = np.zeros((2, *base.shape))
    for name, held, following in nudged(model, path):
        column = data.driver_names.index(name)
        moved = np.nan_to_num(np.abs((held if fossil(data)[column] else following) - base)) * swings[:, [column]]
        open_, all_ = open_ + moved * estimated[:, [column]], all_ + moved
    # A series that no driver moves gains nothing from knowing any.
    untouched = np.broadcast_to(estimated.mean(axis=1, keepdims=True), base.shape).copy()
    return np.where(every[:, None], 1.0, np.divide(open_, all_, out=untouched, where=all_ > 0))


def _swings(data: Dataset) -> np.ndarray:
    """(regions, drivers): the typical relative change in a year."""
    past = np.abs(data.drivers[:, : data.position(data.last_year) + 1][:, -SWING_YEARS:])
    steps = np.ma.masked_invalid(np.abs(np.diff(past, axis=1))) / np.ma.masked_invalid(past[:, 1:] + past[:, :-1]) * 2
    return steps.mean(axis=1).filled(data.constants.typical_change).clip(1e-3)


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
