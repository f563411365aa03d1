"""One file's wanted cells as numbers, in a row for each region and year and a column for each slot."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from co2cast.data.reading.choosing import Wanted
from co2cast.data.reading.grid import Kind
from co2cast.data.reading.limits import check_size
from co2cast.data.reading.numbers import read_numbers
from co2cast.data.reading.outline import refuse_merging
from co2cast.data.reading.periods import column_name
from co2cast.data.reading.shapes import Observations, Slot
from co2cast.data.reading.years import LAST_YEAR
from co2cast.errors import UserError, listing

YEARS = LAST_YEAR + 1  # a row's key is region * YEARS + year


@dataclass(frozen=True)
class Cells:
    """The block's values, with the row and the column that each goes to. The arrays broadcast together."""

    file: Observations
    regions: list[str]
    keys: np.ndarray  # of the rows
    slots: list[Slot]  # of the columns
    region: np.ndarray  # -1 for a region that is not wanted
    row: np.ndarray
    column: np.ndarray  # -1 for a series that is not wanted
    values: np.ndarray

    def table(self) -> np.ndarray:
        present = ~np.isnan(self.values)
        rows, columns = self._places(present)
        table = np.full((len(self.keys), len(self.slots)), np.nan)
        values = self.values[present]
        table[rows, columns] = values
        clashes = np.flatnonzero(differ(table[rows, columns], values))
        if len(clashes):
            clash = clashes[0]
            key = self.keys[rows[clash]]
            series, period, _ = self.slots[columns[clash]]
            name = column_name(series, period)
            both = (values[clash], table[rows[clash], columns[clash]])
            raise self.conflict(key, name, *(self.describe(key, name, value) for value in both))
        if any(slot.term.name for slot in self.slots):
            self._refuse_repeated_terms(present & (self.values != 0))
        return table

    @cached_property
    def stated_zeros(self) -> dict[str, set[int]]:
        """For each series, the rows of the table in which the file has NO or IE for it."""
        block = self.file.block
        is_stated = self.file.grid.zero[np.ix_(block.rows, block.columns)] & (self.values == 0)
        rows, columns = self._places(is_stated)
        stated: dict[str, set[int]] = {}
        for row, column in zip(rows.tolist(), columns.tolist(), strict=True):
            stated.setdefault(self.slots[column].series, set()).add(row)
        return stated

    @cached_property
    def years_with_figures(self) -> set[int]:
        """The years in which any wanted series is known, and is not zero."""
        return set(np.unique(_at(self.file.block.year, np.nan_to_num(self.values) != 0)).tolist())

    def marked_missing(self) -> np.ndarray:
        """Where in the table the file says that a value is unknown, rather than saying nothing."""
        block = self.file.block
        marks = (self.file.grid.kinds[np.ix_(block.rows, block.columns)] == Kind.MARK) & np.isnan(self.values)
        marked = np.zeros((len(self.keys), len(self.slots)), bool)
        marked[self._places(marks & (self.row >= 0) & (self.column >= 0))] = True
        return marked

    def unreported(self) -> np.ndarray:
        """Where in the table a slot has values in other years, but no region of the file has one in this."""
        block = self.file.block
        cells = block.has_value(self.file.grid) & (self.column >= 0)
        years, positions = np.unique(block.year, return_inverse=True)
        reported = np.zeros((len(years), len(self.slots)), bool)
        reported[_at(positions, cells), _at(self.column, cells)] = True
        return (~reported & reported.any(axis=0))[np.searchsorted(years, self.keys % YEARS)]

    def given_just_before(self, years: int) -> np.ndarray:
        """Where in the table a slot ends before the chosen years, and at most so many years before the file does."""
        block = self.file.block
        first, _ = self.file.options.years or (0, LAST_YEAR)
        cells = block.has_value(self.file.grid) & (self.column >= 0) & (self.region >= 0)
        last = np.zeros((len(self.regions), len(self.slots)), int)
        np.maximum.at(last, (_at(self.region, cells), _at(self.column, cells)), _at(block.year, cells))
        last = last[self.keys // YEARS]
        return (last < first) & (block.year.max() - last <= years)

    def describe(self, key: int, name: str, value: float) -> str:
        """The cell that a value came from, or just the file if it was worked out."""
        columns = [position for position, slot in enumerate(self.slots) if column_name(*slot[:2]) == name]
        here = (self.values == value) & (self.keys[self.row] == key) & np.isin(self.column, columns)
        block = self.file.block
        places = [self.file.place(block.rows[down], block.columns[across]) for down, across in np.argwhere(here)[:1]]
        return f"{float(value)!r} in {places[0] if places else self.file.grid.name}"

    def conflict(self, key: int, name: str, first: str, second: str) -> UserError:
        return UserError(
            f"Conflicting values of {name!r} for {self.regions[key // YEARS]} in {key % YEARS}: {first}, and {second}. "
            "Remove or rename one of them, or name the column that tells them apart with region_column= or "
            "label_columns=."
        )

    def listed(self, rows: np.ndarray) -> str:
        """These rows of the table. The latest years come first, since those are the ones that are looked for."""
        keys = sorted(self.keys[rows], key=lambda key: -(key % YEARS))
        return listing(f"{self.regions[key // YEARS]} {key % YEARS}" for key in keys)

    def _refuse_repeated_terms(self, cells: np.ndarray) -> None:
        """Two equal rows may be two things that both count, or one row pasted twice."""
        rows, columns = self._places(cells)
        places = pd.Series(rows * len(self.slots) + columns)
        repeats = places[places.duplicated()]
        if len(repeats):
            repeated = repeats.iloc[0]
            row_of_cell = np.nonzero(cells)[0]
            first, second = self.file.block.rows[row_of_cell[places == repeated][:2]]
            raise self.file.grid.refusal(
                second,
                f"it repeats the labels and the value of row {first + 1}, so sum_over= cannot tell whether both count. "
                "Remove one of them, or give them different labels.",
            )

    def _places(self, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _at(self.row, cells), _at(self.column, cells)


def read_cells(choice: Wanted, spellings: list[str], regions: list[str], as_listed: bool) -> Cells:
    """`spellings` has the table's name for each region of the file, and `regions` has those that are wanted."""
    file = choice.file
    block = choice.file.block
    options = choice.file.options
    slots = list(dict.fromkeys(filter(choice.wants, choice.slots)))
    positions = {slot: position for position, slot in enumerate(slots)}
    column = np.array([positions.get(slot, -1) for slot in choice.slots], np.int32)[file.slot]
    region = pd.Index(regions).get_indexer(pd.Index(spellings))[file.region]
    first, last = options.years or (0, LAST_YEAR)
    in_scope = (region >= 0) & (first <= block.year) & (block.year <= last)
    wanted = np.broadcast_to(in_scope & (column >= 0), (len(block.rows), len(block.columns)))
    values = read_numbers(file.grid, block.rows, block.columns, wanted, options.decimal, file.place)
    values[~wanted] = np.nan
    if not block.years_run_down:
        refuse_merging(file.grid, block, np.broadcast_to(file.region[:, 0], len(block.rows)), ~np.isnan(values))

    key = region * YEARS + block.year
    a_key_a_row = block.years_run_down and key.shape[1] == 1
    if not a_key_a_row:
        keys = _at(key, ~np.isnan(values))
    elif options.series or choice.periods:
        keys = key[in_scope[:, 0] & wanted.any(axis=1), 0]
    else:
        keys = key[in_scope]  # a year without values is a row to predict
    if as_listed and a_key_a_row and len(keys) == len(key) and column.tolist() == [list(range(len(slots)))]:
        row = np.arange(len(keys))[:, None]
    else:
        keys = np.sort(pd.unique(keys))
        row = pd.Index(keys).get_indexer(key.ravel()).reshape(key.shape)
    check_table_size(file.grid.name, len(keys) * len(slots))
    return Cells(file, regions, keys, slots, region, row, column, values)


def check_table_size(name: str, cells: int) -> None:
    check_size(name, cells, "cells in the resulting table", "Choose some with series= or regions=.")


def differ(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The tolerance forgives the digits that a spreadsheet drops, and no revision."""
    with np.errstate(over="ignore"):
        return abs(first - second) > 1e-14 * abs(second)


def _at(array: np.ndarray, cells: np.ndarray) -> np.ndarray:
    return np.broadcast_to(array, cells.shape)[cells]
