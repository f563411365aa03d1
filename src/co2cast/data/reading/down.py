"""Tables with a column of years: a column per series or region, or one value per row."""

import re

import numpy as np

from co2cast.data.reading.block import Block, body_rows, label_columns, refuse_ragged_rows
from co2cast.data.reading.grid import Grid, Kind, shortened
from co2cast.data.reading.headers import row_above, stacked_names
from co2cast.data.reading.labels import Label, read_labels
from co2cast.data.reading.table import ReadOptions
from co2cast.data.reading.vocabulary import Header, named
from co2cast.data.reading.years import FIRST_YEAR, LAST_YEAR, not_yearly, parse_year, refuse_shorter_periods

_SUMMARY = re.compile(r"(?i)\b(totals?|totalt|sum|summa|average|mean|change|growth|base year)\b")


def years_down(grid: Grid, header: int, year_column: int, options: ReadOptions) -> Block:
    headers = grid.row(header)
    grid.notes.append(f"Years run down column {headers[year_column] or year_column + 1!r}.")
    body = body_rows(grid, header)
    rows, years = _dated_rows(grid, body, year_column, headers[year_column])
    below = [row for row in body[body < rows[0]][:2] if grid.filled[row, 1:].any()]
    others = [column for column in range(grid.width) if column != year_column]

    if _is_tidy(grid, headers, rows, options):
        labels, columns = ([0], [column for column in others[1:] if headers[column] or grid.filled[rows, column].any()])
    else:
        _refuse_parts_of_years(grid, headers, rows)
        labels = label_columns(grid, rows, headers, others, options.region_column)
        columns = _value_columns(grid, rows, headers, [column for column in others if column not in labels], below)

    header_rows, names = [header], [headers[column] for column in columns]
    if len(set(names) - {""}) < len(names):
        spanned = [column for column in columns if grid.filled[[header, *below], column].any()]
        header_rows = [*row_above(grid, header, spanned), header, *below]
        stacked = dict(zip(spanned, stacked_names(grid, header_rows, spanned), strict=True))
        names = [stacked.get(column, "") for column in columns]
    refuse_ragged_rows(grid, header_rows, rows, columns)
    if any(names):
        unnamed = [f"column {c + 1}" for c, name in zip(columns, names, strict=True) if not name]
        grid.leave_out_columns("numbers with no header", unnamed)
        columns, names = ([c for c, name in zip(columns, names, strict=True) if name], list(filter(None, names)))
    grid.leave_out_rows("lines without a year", np.setdiff1d(body, np.append(rows, header_rows)))
    label_list = read_labels(grid, rows, {column: headers[column] for column in labels})
    return Block(rows, np.array(columns, int), names, years[:, None], True, label_list, headers, header_rows[0])


def _dated_rows(grid: Grid, body: np.ndarray, column: int, header: str) -> tuple[np.ndarray, np.ndarray]:
    """The rows that have a year, and their years. Others may be notes or totals, but not lost data."""
    with_numbers = body[grid.numeric[body].any(axis=1) | grid.filled[body, column]]
    cells = Label.of(header, grid.at(with_numbers, column)).filled_down()
    refuse_shorter_periods(grid.name, cells.texts)
    years = np.array([parse_year(text) or 0 for text in cells.texts])[cells.codes]
    dated = with_numbers[years > 0]
    if not len(dated):
        raise grid.refusal(body[0], f"column {header!r} holds no years. Name the right one with year_column=.")
    undated = with_numbers[(years == 0) & grid.numeric[with_numbers].any(axis=1)]
    usual = np.median(grid.filled[dated[:100]].sum(axis=1))
    for row in undated:
        cell = grid.row(row)[column]
        outside = not dated[0] < row < dated[-1]
        remark = outside and Kind.TEXT in grid.kinds[row] and grid.filled[row].sum() < min(usual, 3)
        if not (remark or (_SUMMARY.search(grid.line(row)) and not grid.numeric[row, column])):
            raise grid.refusal(
                row,
                f"{shortened(cell)!r} in column {header or column + 1!r} is not a year from {FIRST_YEAR} to "
                f"{LAST_YEAR}. Correct it, or remove the row.",
            )
    if respelt := [text for text in cells.texts if not text.isdigit() and parse_year(text)]:
        grid.notes.append(f"Read years such as {respelt[0]!r} as {parse_year(respelt[0])}.")
    return dated, years[years > 0]


def _is_tidy(grid: Grid, headers: list[str], rows: np.ndarray, options: ReadOptions) -> bool:
    """co2cast's own layout, in which every other column is a series, whatever it is called."""
    chosen = named(headers, options.region_column) + named(headers, options.year_column)
    return headers[:2] == ["region", "year"] and set(chosen) <= {0, 1} and not (grid.kinds[rows, 2:] == Kind.TEXT).any()


def _refuse_parts_of_years(grid: Grid, headers: list[str], rows: np.ndarray) -> None:
    for column, header in enumerate(headers):
        if Header.SHORTER_PERIOD.fits(header) and len(grid.at(rows, column).unique()) > 1:
            raise not_yearly(grid.name, f"column {header!r}")
    if len(parts := [header for header in headers if Header.PART_OF_YEAR.fits(header)]) >= 4:
        raise not_yearly(grid.name, f"columns {parts[0]!r} to {parts[-1]!r}")


def _value_columns(grid: Grid, rows: np.ndarray, headers: list[str], columns: list[int], below: list[int]) -> list[int]:
    """An empty column is a series with no values yet, except beside a column called `value`."""
    has_numbers, has_zeros = grid.numeric[rows].any(axis=0), grid.zero[rows].any(axis=0)
    if values := [c for c in columns if Header.VALUE.fits(headers[c]) and (has_numbers[c] or has_zeros[c])]:
        kept = [column for column in columns if has_numbers[column] or column in values]
        grid.leave_out_columns("columns without numbers", [headers[c] for c in columns if headers[c] and c not in kept])
        return kept
    return [c for c in columns if has_numbers[c] or headers[c] or grid.filled[below, c].any()]
