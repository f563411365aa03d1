"""Tables with a column of years: a column per series or region, or one value per row."""

import re
from itertools import islice
from typing import NamedTuple

import numpy as np

from co2cast.data.reading import spelling
from co2cast.data.reading.block import (
    Block,
    Periods,
    body_rows,
    finest,
    label_columns,
    periods_down,
    refuse_ragged_rows,
    second_table,
)
from co2cast.data.reading.grid import Grid, Kind, shortened
from co2cast.data.reading.headers import row_above, stacked_names
from co2cast.data.reading.labels import Label, combinations, read_labels
from co2cast.data.reading.table import ReadOptions
from co2cast.data.reading.times import read_times, split_periods
from co2cast.data.reading.vocabulary import Header, named, names_time
from co2cast.data.reading.years import (
    FIRST_YEAR,
    LAST_YEAR,
    Time,
    YearKind,
    parse_year,
    parse_year_and_period,
    year_kind,
)

_SUMMARY = re.compile(r"(?i)\b(totals?|totalt|sum|summa|average|mean|change|growth|base year)\b")


class _Dated(NamedTuple):
    """The rows that have a time, and what it is."""

    rows: np.ndarray
    years: np.ndarray
    kind: YearKind | None
    periods: Periods
    notes: list[str]


def years_down(grid: Grid, header: int, year_column: int, options: ReadOptions) -> Block:
    headers = grid.row(header)
    body, _ = body_rows(grid, header, list(range(grid.width)))
    dated = _dated_rows(grid, body, year_column, headers[year_column])
    rows = dated.rows
    is_tidy = _is_tidy(grid, headers, rows, dated.years, options)
    if not is_tidy and not any(dated.periods.texts) and not named(headers, options.year_column):
        year_column, dated = _finer_times(grid, headers, year_column, dated)
    grid.notes.append(f"Years run down column {headers[year_column] or year_column + 1!r}.")
    grid.notes += dated.notes
    periods = dated.periods
    below = [row for row in body[body < rows[0]][:2] if grid.filled[row, 1:].any()]
    others = [column for column in range(grid.width) if column != year_column]

    if is_tidy:
        labels = [0]
        columns = [column for column in others[1:] if headers[column] or grid.filled[rows, column].any()]
    else:
        beside = periods_down(grid, rows, headers, others, options)
        periods = finest([periods, *beside.values()])
        others = [column for column in others if column not in beside]
        has_value_column = any(Header.VALUE.fits(header) for header in headers)
        labels = label_columns(grid, rows, headers, others, options, has_value_column)
        columns = _value_columns(grid, rows, headers, [column for column in others if column not in labels], below)
        columns = _with_notation_keys(grid, rows, headers, labels, columns)

    header_rows = [header]
    names = [headers[column] for column in columns]
    if len(set(names) - {""}) < len(names):
        spanned = [column for column in columns if grid.filled[[header, *below], column].any()]
        header_rows = [*row_above(grid, header, spanned), header, *below]
        stacked = dict(zip(spanned, stacked_names(grid, header_rows, spanned), strict=True))
        names = [stacked.get(column, "") for column in columns]
    refuse_ragged_rows(grid, header_rows, rows, columns)
    if any(names):
        unnamed = [f"column {c + 1}" for c, name in zip(columns, names, strict=True) if not name]
        grid.leave_out_columns("numbers with no header", unnamed)
        columns = [c for c, name in zip(columns, names, strict=True) if name]
        names = list(filter(None, names))
    grid.leave_out_rows("lines without a year", np.setdiff1d(body, np.append(rows, header_rows)))
    label_list = read_labels(grid, rows, {column: headers[column] for column in labels})
    if not is_tidy and not any(periods.texts):
        parts = split_periods(names)
        names = [name for name, _ in parts]
        periods = Periods.of([period for _, period in parts])
    return Block(
        rows=rows,
        columns=np.array(columns, int),
        names=names,
        year=dated.years[:, None],
        year_kind=dated.kind,
        periods=periods,
        years_run_down=True,
        labels=label_list,
        headers=headers,
        first_header_row=header_rows[0],
    )


def _dated_rows(grid: Grid, body: np.ndarray, column: int, header: str) -> _Dated:
    """The rows that have a year, and their years and periods. Others may be notes or totals, but not lost data."""
    with_numbers = body[grid.numeric[body].any(axis=1) | grid.filled[body, column]]
    cells = Label.of(header, grid.at(with_numbers, column)).filled_down()
    times = read_times(grid.name, cells.texts, header)
    years = np.array([time.year if time else 0 for time in times])[cells.codes]
    dated = with_numbers[years > 0]
    if not len(dated):
        raise grid.refusal(body[0], f"column {header!r} holds no years. Name the right one with year_column=.")
    if header and header in cells.texts:  # with other columns, or it would have been left out as a repeat
        for row in with_numbers[(cells.codes == cells.texts.index(header)) & (with_numbers > dated[0])][:1]:
            if row < dated[-1]:
                raise second_table(grid, row)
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
    written = {text: time for text, time in zip(cells.texts, times, strict=True) if time}
    respelt = (
        f"Read times such as {text!r} as {f'{time.year} {time.period}'.strip()}."
        for text, time in written.items()
        if text != str(time.year)
    )
    periods = Periods.of([time.period if time else "" for time in times], cells.codes[years > 0])
    kind = None if any(periods.texts) else year_kind(written, header)
    return _Dated(dated, years[years > 0], kind, periods, list(islice(respelt, 1)))


def _is_tidy(grid: Grid, headers: list[str], rows: np.ndarray, years: np.ndarray, options: ReadOptions) -> bool:
    """co2cast's own layout, in which every other column is a series, whatever it is called."""
    chosen = named(headers, options.region_column, options.year_column, *options.label_names)
    if headers[:2] != ["region", "year"] or set(chosen) - {0, 1} or (grid.kinds[rows, 2:] == Kind.TEXT).any():
        return False
    has_periods = any(map(names_time, headers[2:])) or any(period for _, period in split_periods(headers))
    if not has_periods:
        return True
    repeats_years = combinations([years], [Label.of("region", grid.at(rows, 0))]).max() + 1 < len(rows)
    return not (options.indicators or options.annual or repeats_years)


def _finer_times(grid: Grid, headers: list[str], year_column: int, yearly: _Dated) -> tuple[int, _Dated]:
    """A column such as `2022-01` beside the years takes their place, since they may be fiscal years."""
    columns = [column for column, header in enumerate(headers) if Header.SHORTER_PERIOD.fits(header)]
    columns = columns or [column for column, header in enumerate(headers) if Header.YEAR.fits(header)]
    for column in (column for column in columns if column != year_column):
        cells = Label.of(headers[column], grid.at(yearly.rows, column))
        own_years = [parse_year(text) or (parse_year_and_period(text) or Time(0)).year for text in cells.texts]
        apart = abs(np.array(own_years)[cells.codes] - yearly.years)
        # A date of publication is in a later year, nearly always.
        if apart.max() <= 1 and (apart == 0).mean() > 0.2:
            finer = _dated_rows(grid, yearly.rows, column, headers[column])
            if any(finer.periods.texts):
                return column, finer
    return year_column, yearly


def _with_notation_keys(
    grid: Grid, rows: np.ndarray, headers: list[str], labels: list[int], columns: list[int]
) -> list[int]:
    """Beside a lone column of numbers, another may say why one is absent, as NO does. Its keys go in their place.

    Returns the columns that hold values.
    """
    with_numbers = [column for column in columns if grid.numeric[rows, column].any()]
    if len(with_numbers) != 1 or not labels:
        return columns
    [values] = with_numbers
    is_blank = ~grid.filled[rows, values]
    remarks = [column for column in labels if Header.REMARK.fits(headers[column])]
    in_blanks = [
        column for column in columns if grid.zero[rows, column].any() and is_blank[grid.filled[rows, column]].all()
    ]
    for column in remarks + in_blanks:
        says_zero = grid.zero[rows, column]
        # A flag that has NO beside a number other than 0 is an answer to some question.
        if spelling.matches(grid.at(rows[says_zero & ~is_blank], values), "[0.,]+").all():
            is_key = says_zero | (is_blank & (grid.kinds[rows, column] == Kind.MARK))
            grid.copy_cells(rows[is_key], column, values)
    return [column for column in columns if column not in in_blanks]


def _value_columns(grid: Grid, rows: np.ndarray, headers: list[str], columns: list[int], below: list[int]) -> list[int]:
    """An empty column is a series with no values yet, except beside a column called `value`."""
    has_numbers = grid.numeric[rows].any(axis=0)
    has_zeros = grid.zero[rows].any(axis=0)
    if values := [c for c in columns if Header.VALUE.fits(headers[c]) and (has_numbers[c] or has_zeros[c])]:
        kept = [column for column in columns if has_numbers[column] or column in values]
        grid.leave_out_columns("columns without numbers", [headers[c] for c in columns if headers[c] and c not in kept])
        return kept
    return [c for c in columns if has_numbers[c] or headers[c] or grid.filled[below, c].any()]
