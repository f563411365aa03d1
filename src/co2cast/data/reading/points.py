"""Tables of outside projections, with a row for each point: source, origin, country, column, year, value, growth."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from co2cast.data.reading.grid import Grid, shortened
from co2cast.data.reading.layout import find_layout
from co2cast.data.reading.limits import check_size
from co2cast.data.reading.numbers import read_numbers
from co2cast.data.reading.opening import Opener
from co2cast.data.reading.table import ReadOptions, Source
from co2cast.data.reading.vocabulary import Header, matching, named, words
from co2cast.data.reading.years import LAST_YEAR, parse_year
from co2cast.errors import UserError, unknown

COLUMNS = ["source", "origin", "region", "column", "year", "value", "growth"]
NUMBERS = ["value", "growth"]
FIRST_YEAR = 1750
LAYOUT = "the columns source, origin, country, column, year, and value or growth"
_ROWS_SEARCHED = 30
_HEADERS = {
    "source": "source",
    "origin": "origin",
    "column": "column",
    "year": Header.YEAR.value,
    "value": Header.VALUE.value,
    "growth": "growth( rate)?( in)?( pct| per ?cent)?",
}


def grid_of_points(source: Source, options: ReadOptions, opener: Opener) -> Grid | None:
    """The file's first table, if that is one of projections."""
    address = str(source.address)
    own = source.among(options)
    for sheet in list(opener.sheets(address, own)):
        grid = opener.peek(address, own, sheet)
        header = _header_row(grid)
        if header is not None:
            return grid if {"source", "origin", "growth"} & _positions(grid.row(header)).keys() else None
        if find_layout(grid, own.year_column):
            break
    return None


def read_points(grid: Grid, options: ReadOptions) -> pd.DataFrame:
    """The rows that have a number, in COLUMNS. An absent source or region is blank, and an absent origin NaN."""
    header = _header_row(grid)
    if header is None:
        raise UserError(f"{grid.name}: expected {LAYOUT}. Rename the columns, and give each point a row.")
    check_size(grid.name, grid.height - header - 1, "points", "Give fewer editions, regions or years.")
    headers = grid.row(header)
    positions = _positions(headers) | _region_position(headers, options)
    _refuse_repeated_headers(grid, header, positions.values())
    rows = _wanted_rows(grid, header, positions, options)

    def texts(name: str) -> pd.Series:
        cells = grid.at(rows, positions[name]).to_pylist() if name in positions else ""
        return pd.Series(cells, rows, dtype="str")

    points = pd.DataFrame({name: texts(name) for name in ("source", "region", "column")})
    points["origin"] = _years(grid, texts("origin"), "origin")
    points["year"] = _years(grid, texts("year"), "year")
    present = [name for name in NUMBERS if name in positions]
    columns = np.array([positions[name] for name in present])
    everywhere = np.ones((len(rows), len(columns)), bool)

    def place(row: int, column: int) -> str:
        return f"{grid.name}, row {row + 1}, column {headers[column]!r}"

    points[present] = read_numbers(grid, rows, columns, everywhere, options.decimal, place)
    points = points.reindex(columns=COLUMNS).dropna(subset=NUMBERS, how="all")
    for problem, is_wrong in (
        ("it has no year. Fill it in, or remove the row.", points["year"].isna()),
        ("it names no column. Fill it in, or remove the row.", points["column"] == ""),
        ("it has both a value and a growth. Empty one of them.", points[NUMBERS].notna().all(axis=1)),
    ):
        if is_wrong.any():
            raise grid.refusal(points.index[is_wrong][0], problem)
    others = [name for position, name in enumerate(headers) if name and position not in positions.values()]
    grid.leave_out_columns("columns that projections do not have", others)
    return points.astype({"year": int}).reset_index(drop=True)


def _header_row(grid: Grid) -> int | None:
    for row in range(min(grid.height, _ROWS_SEARCHED)):
        if grid.numeric[row].any():
            continue
        found = _positions(grid.row(row)).keys()
        if {"column", "year"} <= found and found & set(NUMBERS):
            return row
    return None


def _positions(headers: list[str]) -> dict[str, int]:
    """Where each of COLUMNS but the region is. A header that is just its name goes before other spellings."""
    spelt = [words(header) for header in headers]
    positions = {}
    for name, pattern in _HEADERS.items():
        fitting = [position for position, header in enumerate(spelt) if re.fullmatch(pattern, header)]
        if fitting:
            positions[name] = spelt.index(name) if name in spelt else fitting[0]
    return positions


def _region_position(headers: list[str], options: ReadOptions) -> dict[str, int]:
    found = named(headers, options.region_column)
    for kind in (Header.REGION, Header.REGION_CODE):
        found += [position for position, header in enumerate(headers) if kind.fits(header)]
    return {"region": found[0]} if found else {}


def _refuse_repeated_headers(grid: Grid, header: int, used: Collection[int]) -> None:
    spelt = [words(name) for name in grid.row(header)]
    for position in used:
        if spelt.count(spelt[position]) > 1:
            raise grid.refusal(header, f"two columns are called {spelt[position]!r}. Remove one of them.")


def _wanted_rows(grid: Grid, header: int, positions: dict[str, int], options: ReadOptions) -> np.ndarray:
    """Without footnotes, the repeated headers of files that were joined, and what where= leaves out."""
    headers = grid.row(header)
    rows = np.arange(header + 1, grid.height)
    number_columns = np.array([positions[name] for name in NUMBERS if name in positions])
    rows = rows[grid.filled[np.ix_(rows, number_columns)].any(axis=1)]
    years = grid.at(rows, positions["year"]).to_numpy(zero_copy_only=False)
    rows = rows[years != headers[positions["year"]]]
    if grid.lengths is not None:
        for row in rows[grid.filled[rows, grid.lengths[header] :].any(axis=1)][:1]:
            raise grid.refusal(row, "it has more cells than the header. Put quotes around a cell with a separator.")
    for name, values in options.where:
        found = named(headers, name)
        if not found:
            raise UserError(f"{grid.name}: {unknown('label column', name, headers)}")
        labels = pd.Series(grid.at(rows, found[0]).to_pylist())
        rows = rows[labels.isin(spellings(values, labels.unique(), name))]
    return rows


def spellings(wanted: Collection[str], present: Collection[str], kind: str) -> list[str]:
    """The names that are present and match these. Each must match one."""
    found = []
    for name in wanted:
        matches = matching(name, list(present))
        if not matches:
            raise unknown(kind, name, present)
        found += matches
    return found


def _years(grid: Grid, texts: pd.Series, kind: str) -> pd.Series:
    years = {}
    for text in filter(None, texts.unique()):
        years[text] = parse_year(text) or 0
        if years[text] < FIRST_YEAR:
            problem = f"the {kind} {shortened(text)!r} is not a year from {FIRST_YEAR} to {LAST_YEAR}. Correct it."
            raise grid.refusal(texts.index[texts == text][0], problem)
    return texts.map(years).astype(float)


def points_of_table(frame: pd.DataFrame, is_growth: bool) -> pd.DataFrame:
    """The cells of a table with a row for each region and year, as points without a source or an origin."""
    cells = frame.set_index(["region", "year"]).rename_axis(columns="column").stack().dropna()
    points = cells.to_frame("growth" if is_growth else "value").reset_index()
    return points.assign(source="").reindex(columns=COLUMNS)
