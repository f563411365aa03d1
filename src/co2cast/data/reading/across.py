"""Tables with a column for each year."""

from collections import Counter
from itertools import takewhile

import numpy as np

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
from co2cast.data.reading.grid import Grid, Kind
from co2cast.data.reading.headers import JOINER, row_above, spread, stacked_names
from co2cast.data.reading.labels import read_labels
from co2cast.data.reading.table import ReadOptions
from co2cast.data.reading.times import read_times, split_periods
from co2cast.data.reading.vocabulary import Header, words
from co2cast.data.reading.years import Time, parse_year, split_header, year_kind
from co2cast.errors import UserError

YearColumns = dict[int, tuple[str, Time]]  # each column's part of the series' name, and its time


def years_across(grid: Grid, header: int, options: ReadOptions) -> Block:
    headers = grid.row(header)
    dated = _dated(grid, headers)
    bare = [column for column, (name, _) in dated.items() if not name]
    body, restarts = body_rows(grid, header, bare if len(bare) > 1 else list(range(grid.width)))
    below = list(takewhile(lambda row: _is_subheader(grid, row, list(dated)), body[:2]))
    has_own_periods = any(time.period for _, time in dated.values())
    dated, header_rows = _with_other_header_rows(grid, header, below, dated)
    body = body[len(below) :]
    kept = _without_summaries_and_flags(grid, body, dated)
    columns = list(kept)

    kinds = grid.kinds[body][:, columns]
    labelled = np.delete(grid.filled[body], columns, axis=1).any(axis=1)
    has_values = (grid.numeric | grid.zero)[body][:, columns].any(axis=1)
    has_values |= labelled & (kinds == Kind.MARK).any(axis=1)
    if not has_values.any():
        raise UserError(f"{grid.name} has years in row {header + 1} but no values. Export it again.")
    # Text amid the data is a mistyped value, which is refused later; below the data it is a footnote.
    with_values = body[has_values]
    is_between_values = (body > with_values[0]) & (body < with_values[-1])
    amid = is_between_values & ~np.isin(body - 1, restarts)
    is_heading = ~labelled & (grid.filled[body].sum(axis=1) == 1)
    has_values |= (kinds == Kind.TEXT).any(axis=1) & amid & ~is_heading
    rows = body[has_values]
    _refuse_second_table(grid, rows, columns)
    if any(Header.REGION.fits(cell) for cell in headers):
        rows = _without_sum_row(grid, rows)
    refuse_ragged_rows(grid, [header, *below], rows, columns)

    years = [time.year for _, time in kept.values()]
    grid.notes.append(f"Years run across row {header + 1}, from {min(years)} to {max(years)}.")
    grid.leave_out_rows("lines without values", np.setdiff1d(np.append(body[~has_values], below), header_rows))
    headers = _with_label_headers(grid, header, headers, columns)
    used = grid.filled[rows].any(axis=0)
    # Left of the values, a year in a header names a scheme, as in `category (IPCC2006)`.
    others = [
        column
        for column in range(grid.width)
        if used[column] and (column < columns[0] or (headers[column] and column not in dated))
    ]
    beside = periods_down(grid, rows, headers, others, options)
    periods = finest([Periods.of([time.period for _, time in kept.values()]), *beside.values()])
    others = [column for column in others if column not in beside]
    labels = label_columns(grid, rows, headers, others, options, values_elsewhere=True)
    if others and others[0] < columns[0] and (grid.kinds[rows, others[0]] == Kind.TEXT).any():
        labels = sorted({others[0], *labels})  # codes such as 0, 1 and 1.A
    unused = [headers[c] or f"column {c + 1}" for c in np.flatnonzero(used) if c not in (*kept, *labels, *beside)]
    grid.leave_out_columns("columns that are not a year's values", unused)
    written = [part[1] for column in columns if (part := split_header(headers[column]))]
    headings = [*body[~has_values], *restarts, *(row for row in below if row not in header_rows)]
    return Block(
        rows=rows,
        columns=np.array(columns),
        names=[name for name, _ in kept.values()],
        year=np.array([years]),
        year_kind=None if has_own_periods else year_kind(written),
        periods=periods,
        years_run_down=False,
        labels=read_labels(grid, rows, {column: headers[column] for column in labels}, grouped=True),
        headers=headers,
        first_header_row=header_rows[0],
        headings=_headings(grid, header, np.array(headings, int), labels),
        restarts=list(restarts),
    )


def _dated(grid: Grid, headers: list[str]) -> YearColumns:
    """The times under one name are read together, as they settle for each other what one alone leaves open."""
    written: dict[str, dict[int, str]] = {}
    for column, part in enumerate(map(split_header, headers)):
        if part:
            name, text = part
            written.setdefault(name, {})[column] = text
    dated: YearColumns = {}
    for name, texts in written.items():
        times = read_times(grid.name, list(texts.values()))
        dated |= {column: (name, time) for column, time in zip(texts, times, strict=True) if time}
    return dict(sorted(dated.items()))


def _headings(grid: Grid, header: int, rows: np.ndarray, labels: list[int]) -> dict[int, str]:
    """What each of these rows begins with among the labels, or holds alone, unless the header begins with that too."""
    filled = grid.filled[rows]
    rows = rows[filled[:, : max(labels, default=0) + 1].any(axis=1) | (filled.sum(axis=1) == 1)]
    texts = grid.at(rows, grid.filled[rows].argmax(axis=1)).to_pylist()
    own = next(filter(None, grid.row(header))).casefold()
    return {row: text for row, text in zip(rows, texts, strict=True) if text.casefold() != own}


def _is_subheader(grid: Grid, row: int, columns: list[int]) -> bool:
    return (grid.kinds[row, columns] == Kind.TEXT).any() and not grid.numeric[row].any()


def _with_other_header_rows(
    grid: Grid, header: int, below: list[int], dated: YearColumns
) -> tuple[YearColumns, list[int]]:
    """Where a year heads several columns, the rows above and below it tell them apart."""
    if below:
        spanning = _dated(grid, spread(grid.row(header)))
        dated = {c: part for c, part in spanning.items() if c in dated or grid.filled[below, c].any()}
    names = [name for name, _ in dated.values()]
    header_rows = [header]
    if len(set(dated.values())) < len(dated):
        above = row_above(grid, header, list(dated))
        header_rows = [*above, header, *below]
        if above or below:
            stacked = stacked_names(grid, [*above, *below], list(dated))
            stacked = stacked if below else spread(stacked)
            names = [JOINER.join(filter(None, parts)) for parts in zip(stacked, names, strict=True)]
    combined = {
        column: (name, Time(time.year, period or time.period))
        for (name, period), (column, (_, time)) in zip(split_periods(names), dated.items(), strict=True)
    }
    return combined, header_rows


def _without_summaries_and_flags(grid: Grid, body: np.ndarray, dated: YearColumns) -> YearColumns:
    """Drops `Share 2023` beside a run of years, and `Y2019F`, but keeps `Last inventory year (2021)`."""
    has_numbers = (grid.numeric | grid.zero)[body].any(axis=0)
    with_numbers = {name for column, (name, _) in dated.items() if has_numbers[column]}
    dated = {column: part for column, part in dated.items() if part[0] in with_numbers or not part[0]}
    years_of = Counter(name for name, _ in set(dated.values()))
    if max(years_of.values(), default=0) < 2:
        return dated
    bare_times = {time for name, time in dated.values() if not name}
    kept = {}
    for column, (name, time) in dated.items():
        if years_of[name] > 1 or not name:
            kept[column] = name, time
        elif bare_times and time not in bare_times and "year" in words(name).split():
            kept[column] = "", time
    return kept


def _with_label_headers(grid: Grid, header: int, headers: list[str], columns: list[int]) -> list[str]:
    """Label columns may be headed a row higher or lower than the years."""
    for row in (header + 1, header - 1):
        if 0 <= row < grid.height and not grid.numeric[row].any() and (row > header or grid.filled[row].sum() > 1):
            lower_wins = row > header and words(headers[0]) == "time"
            neighbours = grid.row(row)[: columns[0]]
            left = [(new or old) if lower_wins else (old or new) for old, new in zip(headers, neighbours, strict=False)]
            headers = left + headers[columns[0] :]
    return headers


def _without_sum_row(grid: Grid, rows: np.ndarray) -> np.ndarray:
    """A last row with no label but `Total`, under rows with several, sums unlike things."""
    texts = (grid.kinds[rows] == Kind.TEXT).sum(axis=1)
    is_total = not {"total", "grand total", "sum"}.isdisjoint(map(words, grid.row(rows[-1])))
    if is_total and texts[-1] == 1 < texts[0]:
        grid.leave_out_rows("a row of sums", rows[-1:])
        return rows[:-1]
    return rows


def _refuse_second_table(grid: Grid, rows: np.ndarray, columns: list[int]) -> None:
    """Refuse a second table below the first, because its header of years would be read as values."""
    for row in rows[1:][np.diff(rows) > 1][:1000]:
        years = [parse_year(cell) for cell in grid.at(row, np.array(columns)).to_pylist() if cell]
        if len(years) > 1 and all(years) and (abs(np.diff(np.array(years))) == 1).all():
            raise second_table(grid, row)
