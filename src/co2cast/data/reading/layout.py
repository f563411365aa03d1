"""Where in a grid the table is: its header, and whether its years run down or across."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import compress

import numpy as np

from co2cast.data.reading.grid import Grid, Kind
from co2cast.data.reading.vocabulary import named, names_time
from co2cast.data.reading.years import is_time, parse_year, split_header

_ROWS_SEARCHED = 200
_ROWS_SAMPLED = 30
_EARLIEST_GUESS = 1700  # without a header to say so, smaller numbers are not taken for years


@dataclass(frozen=True)
class Layout:
    grid: Grid
    header: int
    year_column: int | None  # None where the years are in the header


def find_layout(grid: Grid, year_column: str | None) -> Layout | None:
    """The strongest evidence first: a column called year, then a run of years, then one year as a header."""
    occupied = np.flatnonzero(grid.filled.any(axis=1))[: _ROWS_SEARCHED + _ROWS_SAMPLED]
    head: dict[int, list[str]] = {}
    for position, row in enumerate(occupied[:_ROWS_SEARCHED]):
        cells = head[row] = grid.row(row)
        below = occupied[position + 1 :][:_ROWS_SAMPLED]
        for column in named(cells, year_column) + _called_year(cells):
            times = [is_time(cell) for cell in grid.at(below, column).to_pylist() if cell]
            if any(times[:3]) and not _is_label_beside_value(grid, row, below[0]):
                return Layout(grid, row, column)
    down = _run_of_years(grid, head)
    across = _row_of_years(grid, head, at_least=2)
    if down and across:
        bare_years = sum(parse_year(cell) is not None for cell in head[across.header])
        return down if (down.header, bare_years > 1) < (across.header, True) else across
    return down or across or _row_of_years(grid, head, at_least=1)


def _called_year(cells: list[str]) -> list[int]:
    columns = [column for column, cell in enumerate(cells) if cell[:1].isalpha() and names_time(cell)]
    return sorted(columns, key=lambda column: cells[column].casefold() != "year")


def _is_label_beside_value(grid: Grid, row: int, next_row: int) -> bool:
    """A line such as `Date,2024-05-01` above a wider table."""
    has_two_cells = grid.filled[row].sum() == 2
    is_above_wider_row = grid.filled[next_row].sum() > 2
    return has_two_cells and is_above_wider_row and not grid.numeric[next_row].any()


def _run_of_years(grid: Grid, head: dict[int, list[str]]) -> Layout | None:
    """The first column of evenly spaced years, under whatever header."""
    rows = list(head)
    for column in range(grid.width):
        timed = [row for row in rows if is_time(head[row][column])]
        if len(timed) < 2 or len(timed) < 0.8 * grid.numeric[rows, column].sum():
            continue
        years = sorted({year for row in timed if (year := parse_year(head[row][column]))})
        steps = np.diff(years)
        regular = len(steps) > 0 and years[0] >= _EARLIEST_GUESS and np.isin(steps, (1, 5, 10)).mean() >= 0.8
        periods = all(not grid.numeric[row, column] or re.fullmatch(r"\d{6,}", head[row][column]) for row in timed)
        with_values = (row for row in timed if set(compress(head[row], grid.numeric[row])) - {head[row][column]})
        first = next(with_values, None)
        if first is None or not (regular or periods):
            continue
        width = grid.filled[first].sum()
        above = [row for row in rows if row < first and 2 * grid.filled[row].sum() >= width - 1]
        if above and not grid.numeric[above[-1]].any():
            return Layout(grid, above[-1], column)
    return None


def _row_of_years(grid: Grid, head: dict[int, list[str]], at_least: int) -> Layout | None:
    for row, cells in head.items():
        bare = [column for column, cell in enumerate(cells) if is_time(cell)]
        parts = {column: part for column, cell in enumerate(cells) if (part := split_header(cell))}
        years_per_label = Counter(label for label, _ in set(parts.values()))
        columns = bare + [c for c, (label, _) in parts.items() if label and years_per_label[label] > 1]
        other_numbers = grid.numeric[row].sum() - grid.numeric[row, bare].sum()
        if len(columns) < at_least or other_numbers > len(bare) // 5:
            continue
        below = grid.kinds[row + 1 : row + 1 + _ROWS_SEARCHED, columns]
        numbers = (below >= Kind.DECORATED).sum()
        texts = (below == Kind.TEXT).sum()
        if at_least == 1 and (texts or grid.filled[row].sum() < 2 or row + 1 not in head):
            continue
        follows_data = grid.numeric[:row, columns].sum() > len(columns)
        has_values = numbers or (below == Kind.MARK).any()
        if has_values and not follows_data and not _lists_years(cells, head.get(row + 1), columns):
            return Layout(grid, row, None)
    return None


def _lists_years(cells: list[str], next_cells: list[str] | None, columns: list[int]) -> bool:
    """Whether the next row just counts on, as on a sheet that describes a table's dimensions."""
    if next_cells is None:
        return False
    pairs = [(parse_year(cells[column]), parse_year(next_cells[column])) for column in columns]
    are_consecutive = all(year and below and abs(year - below) == 1 for year, below in pairs)
    return len(set(pairs)) == 1 and are_consecutive
