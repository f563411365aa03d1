"""Step 4, the response: how emissions move when drivers leave the base path."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.reach import driver_sums, fossil
from co2cast.forecasters.response import responded
from co2cast.prediction.parts import Parts
from co2cast.scenarios.stated import DriverPath


def emissions_for(parts: Parts, base_rows: Rows, base: np.ndarray, drivers: np.ndarray) -> np.ndarray:
    """(rows, series): the base path's emissions, moved to go with other drivers (equation 8).

    Where no driver leaves the base path, no forecaster has to run.
    """
    has_moved = np.flatnonzero(moved_drivers(base_rows.drivers, drivers).any(axis=1))
    emissions = base.copy()
    if len(has_moved):
        rows = replace(base_rows[has_moved], stated=np.ones(drivers[has_moved].shape, bool))
        on_base = parts.response.by_sector(parts.data, rows)
        on_scenario = parts.response.by_sector(parts.data, replace(rows, drivers=drivers[has_moved]))
        emissions[has_moved] = responded(parts.data, rows, base[has_moved], on_base, on_scenario)
    return emissions


def moved_drivers(base: np.ndarray, drivers: np.ndarray) -> np.ndarray:
    return ~np.isclose(drivers, base, rtol=1e-12, atol=0, equal_nan=True)


def nudged(parts: Parts, path: DriverPath) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each driver's name, with all the drivers if that one were a tenth higher: the others held, then following."""
    data = parts.data
    sums = [rule.total for rule in driver_sums(data)]
    for name in (name for name in data.roles.drivers if name not in sums):
        column = data.driver_names.index(name)
        values = path.rows.drivers[:, column]
        higher = values + data.constants.nudge * np.abs(values)
        yield name, *path.with_driver(data, parts.drivers().elasticities, column, higher)


def unknown_share(parts: Parts, path: DriverPath) -> np.ndarray:
    """(rows, series): how much of what drivers could tell of a series is not known, from 0 to 1 (equation 11).

    Each driver counts by how far its ordinary swings move the series.
    """
    data = parts.data
    estimated = path.estimated
    nothing_known = (estimated | np.isnan(path.rows.drivers)).all(axis=1)
    share = np.repeat(nothing_known[:, None], len(data.series), axis=1).astype(float)
    is_mixed = estimated.any(axis=1) & ~nothing_known
    if not is_mixed.any():
        return share

    rows = path.rows[is_mixed]
    estimated = estimated[is_mixed]
    unmoved = parts.response.predict(data, rows)
    swings = _swings(data)[rows.region]
    of_estimated = np.zeros(unmoved.shape)
    of_all = np.zeros(unmoved.shape)
    for name, held, following in nudged(parts, path):
        column = data.driver_names.index(name)
        drivers = held if fossil(data)[column] else following
        moved = parts.response.predict(data, replace(rows, drivers=drivers[is_mixed]))
        effect = np.nan_to_num(np.abs(moved - unmoved)) * swings[:, [column]]
        of_estimated += effect * estimated[:, [column]]
        of_all += effect

    # A series that no driver moves gains nothing from knowing any.
    by_count = np.broadcast_to(estimated.mean(axis=1, keepdims=True), unmoved.shape).copy()
    share[is_mixed] = np.divide(of_estimated, of_all, out=by_count, where=of_all > 0)
    return share


def _swings(data: Dataset) -> np.ndarray:
    """(regions, drivers): the typical relative change in a year."""
    known_years = data.drivers[:, : data.position(data.last_year) + 1]
    sizes = np.ma.masked_invalid(np.abs(known_years[:, -data.constants.swing_years :]))
    changes = np.abs(sizes[:, 1:] - sizes[:, :-1])
    mean_sizes = (sizes[:, 1:] + sizes[:, :-1]) / 2
    return (changes / mean_sizes).mean(axis=1).filled(data.constants.typical_change).clip(1e-3)
