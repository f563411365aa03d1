"""The rectangle of a table that holds its values, and the checks that both orientations share."""

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from co2cast.data.reading.dates import unread_frequency
from co2cast.data.reading.grid import Grid, Kind, shortened
from co2cast.data.reading.labels import Label
from co2cast.data.reading.periods import in_quarters
from co2cast.data.reading.table import ReadOptions
from co2cast.data.reading.times import read_times
from co2cast.data.reading.vocabulary import Header, named, names_time, words
from co2cast.data.reading.years import YearKind, parse_period
from co2cast.errors import UserError


class Periods(NamedTuple):
    """`codes` index `texts`, in which a blank is the whole year."""

    codes: np.ndarray  # (rows, 1), (1, columns) or (1, 1)
    texts: list[str]

    @classmethod
    def of(cls, periods: list[str], rows: np.ndarray | None = None) -> "Periods":
        """A period for each column, or for each row the one that `rows` points to."""
        texts = list(dict.fromkeys(periods)) or [""]
        codes = np.array([texts.index(period) for period in periods], int)
        if len(texts) == 1:
            return cls(np.zeros((1, 1), int), texts)
        return cls(codes[None, :] if rows is None else codes[rows, None], texts)


@dataclass(frozen=True)
class Block:
    rows: np.ndarray
    columns: np.ndarray
    names: list[str]  # what each of `columns` says about its series; may be blank
    year: np.ndarray  # (rows, 1) or (1, columns); (rows, columns) once fiscal years are made calendar years
    year_kind: YearKind | None  # None where each time is written with its own month or quarter
    periods: Periods
    years_run_down: bool
    labels: list[Label]
    headers: list[str]  # of every column of the grid, for messages
    first_header_row: int
    headings: dict[int, str] = field(default_factory=dict)  # the rows that have a text and no values
    restarts: list[int] = field(default_factory=list)  # the rows that repeat the header

    @property
    def row_times(self) -> list[np.ndarray]:
        """Each row's year and period, which are the same for all rows where columns have them."""
        times = (self.year, self.periods.codes)
        return [np.broadcast_to(codes[:, 0], len(self.rows)) for codes in times]

    def has_value(self, grid: Grid) -> np.ndarray:
        return (grid.numeric | grid.zero)[np.ix_(self.rows, self.columns)]

    def only(self, kept: np.ndarray) -> "Block":
        """The block with only these of its rows."""
        year = self.year[kept] if len(self.year) > 1 else self.year
        codes = self.periods.codes[kept] if len(self.periods.codes) > 1 else self.periods.codes
        labels = [label.only(kept) for label in self.labels]
        return replace(self, rows=self.rows[kept], year=year, periods=Periods(codes, self.periods.texts), labels=labels)

    def only_columns(self, kept: np.ndarray) -> "Block":
        year = self.year[:, kept] if self.year.shape[1] > 1 else self.year
        codes = self.periods.codes[:, kept] if self.periods.codes.shape[1] > 1 else self.periods.codes
        names = list(compress(self.names, kept))
        periods = Periods(codes, self.periods.texts)
        return replace(self, columns=self.columns[kept], names=names, year=year, periods=periods)


def body_rows(grid: Grid, header: int, columns: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The filled rows under the header, and apart from them those that repeat it in `columns`."""
    rows = header + 1 + np.flatnonzero(grid.filled[header + 1 :].any(axis=1))
    repeats = rows[(grid.filled[np.ix_(rows, np.array(columns))] == grid.filled[header, columns]).all(axis=1)]
    for column in columns:
        if len(repeats):
            cells = pc.utf8_lower(grid.at(np.append(header, repeats), column))
            cells = pc.replace_substring_regex(cells, r"[.,]0+$", "")  # among values, a year is saved as 2019.0
            repeats = repeats[pc.equal(cells[1:], cells[0]).to_numpy(zero_copy_only=False)]
    grid.leave_out_rows("repeats of the header", repeats)
    return np.setdiff1d(rows, repeats), repeats


def second_table(grid: Grid, row: int) -> UserError:
    return grid.refusal(row, "a second table starts here. Give each table a file or sheet of its own.")


def periods_down(
    grid: Grid, rows: np.ndarray, headers: list[str], columns: list[int], options: ReadOptions
) -> dict[int, Periods]:
    """Those of `columns` that name a month or a quarter on each row, by their header or by their cells."""
    found = {}
    for column in sorted(set(columns) - set(named(headers, *options.label_columns))):
        header = headers[column]
        numbered = ""
        if Header.MONTH.fits(header):
            numbered = "M"
        elif Header.QUARTER.fits(header):
            numbered = "Q"
        if Header.DAY_OR_WEEK.fits(header) and len(grid.at(rows, column).unique()) > 1:
            raise unread_frequency(grid.name, f"column {header!r}")
        if not names_time(header) and parse_period(grid.at(rows[:1], column)[0].as_py()) is None:
            continue
        cells = Label.of(header, grid.at(rows, column))
        periods = [parse_period(text, numbered) if text else "" for text in cells.texts]
        if numbered and None in periods:
            times = read_times(grid.name, cells.texts, header)
            periods = [time.period if time else period for time, period in zip(times, periods, strict=True)]
        if numbered and None in periods:
            row = rows[np.argmax(cells.codes == periods.index(None))]
            text = shortened(grid.row(row)[column])
            raise grid.refusal(row, f"{text!r} in column {header!r} is not a month or a quarter. Correct it.")
        if numbered == "Q":
            periods = [in_quarters(period or "") for period in periods]
        if None not in periods and (numbered or len(set(periods) - {""}) > 2):
            found[column] = Periods.of([period or "" for period in periods], cells.codes)
    return found


def finest(periods: list[Periods]) -> Periods:
    """A table may give the quarter beside the month."""
    return max(periods, key=lambda some: (any(text.startswith("M") for text in some.texts), any(some.texts)))


def label_columns(
    grid: Grid, rows: np.ndarray, headers: list[str], columns: list[int], options: ReadOptions, values_elsewhere: bool
) -> list[int]:
    """Those of `columns` that hold mostly text, or whose header says that their numbers are codes."""
    kinds = grid.kinds[rows]
    texts = (kinds == Kind.TEXT).sum(axis=0)
    numbers = (kinds >= Kind.DECORATED).sum(axis=0)
    region = named(headers, options.region_column)
    chosen = region + named(headers, *options.label_names)
    labels = [
        column
        for column in columns
        if texts[column] > 2 * numbers[column]
        or column in chosen
        or any(meaning.fits(headers[column]) for meaning in _NEVER_VALUES)
        or (Header.REGION.fits(headers[column]) and not numbers[column])
        or (Header.BREAKDOWN.fits(headers[column]) and texts[column] > numbers[column])
        or (values_elsewhere and Header.CATEGORY.fits(headers[column]))
    ]
    if not region and not any(Header.REGION.fits(headers[column]) for column in labels):
        # Regions may be numbered, but a column of numbers called `area` or `land` is a series.
        numbered = [c for c in columns if words(headers[c]) in ("region", "country", "plant", "site", "kommun")]
        labels = sorted({*labels, *numbered[:1]})
    return labels


_NEVER_VALUES = (Header.CODE, Header.REGION_CODE, Header.REMARK, Header.UNIT, Header.YEAR, Header.DAY_OR_WEEK)


def refuse_ragged_rows(grid: Grid, header_rows: list[int], rows: np.ndarray, columns: list[int]) -> None:
    """A field too many or too few moves every later value under the wrong header."""
    if grid.lengths is None:
        return
    width = int(np.flatnonzero(grid.filled[header_rows].any(axis=0))[-1]) + 1
    long = grid.filled[rows, grid.lengths[header_rows].max() :].any(axis=1)
    short = (grid.lengths[rows] < width) & grid.numeric[rows][:, columns].any(axis=1)
    ragged_rows = rows[long | short]
    if len(ragged_rows):
        row = ragged_rows[0]
        raise grid.refusal(
            row,
            f"it has {grid.lengths[row]} fields and the header has {width}. Give every row a field for each "
            f"column, and put quotes around cells that contain {grid.separator!r}.",
        )
