"""DataFrames as tables, read by the same rules as files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from co2cast.data.loading import options_for, respelt
from co2cast.data.policy_table import frame_targets, read_targets
from co2cast.data.reading import ReadOptions, Table
from co2cast.data.reading.grid import Grid
from co2cast.data.reading.joining import join
from co2cast.data.reading.layout import find_layout
from co2cast.data.reading.limits import check_size
from co2cast.data.reading.points import read_points
from co2cast.data.reading.regions import mostly_countries
from co2cast.data.reading.shapes import Observations, observe
from co2cast.data.reading.vocabulary import Header
from co2cast.data.roles import Roles
from co2cast.errors import UserError, unknown
from co2cast.packaged import STARTER

NAME = "The frame"
MONTHS_NAME = "The months"
PROJECTIONS_NAME = "The projections"


def starter() -> pd.DataFrame:
    """The packaged table: CO2 by fuel, population, GDP and energy of 77 countries, 1965-2016.

    It is Our World in Data's (CC BY 4.0), from the Global Carbon Project, BP and the Maddison Project.
    """
    return pd.read_csv(STARTER)


def table_and_roles(
    frame: pd.DataFrame, parts: Sequence[str], months: pd.DataFrame | None, given: Mapping[str, Any]
) -> tuple[Table, Roles]:
    values = {"name": "table", "path": ""} | {key: _listed(key, value) for key, value in given.items()}
    if isinstance(values.get("policy"), pd.DataFrame):
        values["policy"] = frame_targets(values["policy"])
    elif isinstance(values.get("policy"), str | Path):
        values["policy"] = read_targets(Path(values["policy"]).expanduser())
    parts = _listed("parts", parts)
    if parts:
        values["target"] = values["target"] or "total"
        values["sums"] = [*values.get("sums", ()), {"total": values["target"], "of": parts}]
    roles = Roles.parse(values, "The arguments")
    frame = with_index_as_columns(_with_flat_headers(frame))
    for name in frame.select_dtypes("floating").columns.intersection(
        [roles.target, *roles.subtasks, *roles.parts, *roles.drivers]
    ):
        if frame[[name]].isin([np.inf, -np.inf]).any(axis=None):
            raise UserError(f"Column {name!r} has an infinite value. Correct it, or make it NaN.")
    for key in ("region_column", "year_column"):
        if given.get(key) is not None and given[key] not in frame:
            raise unknown(key, given[key], frame.columns)
    place = roles.place or (None if roles.region == "all" else roles.region)
    options = options_for(roles, place)
    if months is None:
        table = read_frame(frame, options)
    else:
        options = replace(options, indicators=roles.indicators or ("*",))
        table = join([observed(frame, options), observed(months, options, MONTHS_NAME)], options)
        if not table.indicators:
            raise UserError(f"{MONTHS_NAME} have no column of months, quarters or dates.")
        roles = roles.model_copy(update={"indicators": tuple(table.indicators)})
    # A frame of regions by years holds one series, which only the target names.
    names = {NAME: roles.target or NAME}
    stated_zeros = frozenset((region, names.get(series, series), year) for region, series, year in table.stated_zeros)
    table = replace(table, frame=table.frame.rename(columns=names), stated_zeros=stated_zeros)
    return respelt(table, roles), roles


def read_frame(frame: pd.DataFrame, options: ReadOptions) -> Table:
    return join([observed(frame, options)], options)


def observed(frame: pd.DataFrame, options: ReadOptions, name: str = NAME) -> Observations:
    frame = with_index_as_columns(frame)
    check_size(name, frame.size, "cells")
    layout = find_layout(_grid(frame, name), options.year_column) if frame.size else None
    if layout is None:
        raise UserError(f"{name}: found no rows of yearly data. Name the column of years with year_column=.")
    return observe(layout, options)


def frame_points(frame: pd.DataFrame, roles: Roles, place: str | None) -> pd.DataFrame:
    """The points in a frame of outside projections. `place` is the region of those that name none."""
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"projections must be a pandas DataFrame, not {type(frame).__name__}.")
    frame = with_index_as_columns(frame)
    check_size(PROJECTIONS_NAME, len(frame), "points", "Give fewer editions, regions or years.")
    if frame.select_dtypes("floating").isin([np.inf, -np.inf]).any(axis=None):
        raise UserError(f"{PROJECTIONS_NAME} have an infinite number. Correct it, or make it NaN.")
    points = read_points(_grid(frame, PROJECTIONS_NAME), options_for(roles))
    return points.assign(region=points["region"].replace("", place or ""))


def with_index_as_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """A named index holds regions or years. One without a name does only if its values say so."""
    frame = _dense(frame)
    names = [name if name is not None else _meaning(frame, level) for level, name in enumerate(frame.index.names)]
    wanted = [level for level, name in enumerate(names) if name is not None and name not in frame]
    return _dense(frame.rename_axis(names).reset_index(wanted)) if wanted else frame


def _meaning(frame: pd.DataFrame, level: int) -> str | None:
    """A header for a level of the index. Row numbers may look like years, so the columns must have none."""
    values = frame.index.get_level_values(level)
    if pd.api.types.is_string_dtype(values) and not _are_years(values):
        is_label = isinstance(frame.index, pd.MultiIndex) or mostly_countries(list(values.dropna().unique()))
        return f"index {level}" if is_label or values.has_duplicates or _are_years(frame.columns) else None
    dated = any(Header.YEAR.fits(str(name)) or _are_years(pd.Index([name])) for name in (*frame, *frame.index.names))
    return "year" if _are_years(values) and not dated else None


def _are_years(values: pd.Index) -> bool:
    dates = isinstance(values, pd.DatetimeIndex | pd.PeriodIndex)
    return dates or all(re.fullmatch(r"(1[7-9]|2[01])\d\d", str(value)) for value in values.unique())


def _with_flat_headers(frame: pd.DataFrame) -> pd.DataFrame:
    """What `unstack` or `pivot` spread across the columns goes back into the rows."""
    frame = _dense(frame)
    levels = frame.columns.nlevels
    return cast(pd.DataFrame, frame.stack(list(range(1, levels)))) if levels > 1 else frame


def _dense(frame: object) -> pd.DataFrame:
    """The frame with ordinary columns in place of sparse ones."""
    if not isinstance(frame, pd.DataFrame):
        raise UserError(f"frame must be a pandas DataFrame, not {type(frame).__name__}.")
    dense = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        if isinstance(column.dtype, pd.SparseDtype):
            dense.isetitem(position, column.sparse.to_dense())
    return dense


def _grid(frame: pd.DataFrame, name: str) -> Grid:
    numeric = [pd.api.types.is_float_dtype(kind) or pd.api.types.is_integer_dtype(kind) for kind in frame.dtypes]
    by_column = []
    for (title, column), is_number in zip(frame.items(), numeric, strict=True):
        cells = pa.chunked_array(pa.array(column if is_number else column.astype("str"))).cast(pa.large_string())
        by_column += [pa.array([str(title)], pa.large_string()), *cells.chunks]
    by_row = np.arange((len(frame) + 1) * len(numeric)).reshape(len(numeric), -1).T.ravel()
    cells = pa.concat_arrays(by_column).take(by_row).fill_null("")
    return Grid(name, cells, len(numeric), stored=np.tile(numeric, len(frame) + 1), separator=",")


def _listed(key: str, value: Any) -> Any:
    """A lone name, or pandas' own kinds of list, where a role takes a list of names."""
    if isinstance(value, str) and key in ("parts", "subtasks", "drivers", "indicators", "aggregates", "empty_is_zero"):
        return [value]
    return list(value) if isinstance(value, pd.Index | pd.Series | np.ndarray) else value
