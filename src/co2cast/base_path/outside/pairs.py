"""Rows to predict, each paired with the projected paths of its region."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.projections import Projections
from co2cast.data.rows import Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.scale import change, changed
from co2cast.forecasters.reach import fossil, supplies

Predict = Callable[[Rows], np.ndarray]  # gives (rows, series)


@dataclass(frozen=True)
class Pairs:
    """Arrays are (pairs,). A path tells of a row only the change from the year `since` to the year `until`."""

    view: Dataset
    projections: Projections
    path: np.ndarray
    row: np.ndarray  # its number among the rows that were asked for
    rows: Rows

    @classmethod
    def newest(cls, view: Dataset, rows: Rows, columns: Sequence[str]) -> Self:
        """With each source's newest edition, as far as it projects one of these columns."""
        newest = view.newest_projections
        projections = newest.only(np.isin(newest.column, columns))
        by_region = np.argsort(projections.region, kind="stable")
        first = np.searchsorted(projections.region[by_region], rows.region, side="left")
        counts = np.searchsorted(projections.region[by_region], rows.region, side="right") - first
        row = np.arange(len(rows)).repeat(counts)
        number_in_region = np.arange(len(row)) - (counts.cumsum() - counts)[row]
        return cls(view, projections, by_region[first[row] + number_in_region], row, rows[row])._telling()

    @classmethod
    def past(cls, view: Dataset, columns: Sequence[str]) -> Self:
        """Every edition from its own origin, with the years since then that have an outcome."""
        projections = view.projections.only(np.isin(view.projections.column, columns))
        horizons = np.arange(1, view.constants.record_years + 1)
        path = np.arange(len(projections)).repeat(len(horizons))
        region = projections.region[path]
        origin = projections.origin[path]
        year = origin + np.resize(horizons, len(path))

        is_past = (origin >= view.years[0]) & (year <= np.minimum(view.last_year, projections.last_year[path]))
        is_past &= view.known[region, view.position(origin), 0] & view.known[region, view.position(year), 0]
        rows = view.rows(region[is_past], year[is_past], origin[is_past])
        return cls(view, projections, path[is_past], np.arange(len(rows)), rows)._telling()

    def __len__(self) -> int:
        return len(self.path)

    def only(self, chosen: np.ndarray) -> Self:
        return replace(self, path=self.path[chosen], row=self.row[chosen], rows=self.rows[chosen])

    @property
    def source(self) -> np.ndarray:
        return self.projections.source[self.path]

    @property
    def column(self) -> np.ndarray:
        return self.projections.column[self.path]

    def column_numbers(self, names: Sequence[str]) -> np.ndarray:
        return np.array([names.index(name) for name in self.projections.column], int)[self.path]

    def cells(self, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """An index into arrays (pairs, names) that picks each pair's own column."""
        return np.arange(len(self)), self.column_numbers(names)

    def summed(self, values: np.ndarray, names: Sequence[str], rows: int) -> np.ndarray:
        """(rows, names): the pairs' values, added up over the sources."""
        sums = np.zeros((rows, len(names)))
        np.add.at(sums, (self.row, self.column_numbers(names)), values)
        return sums

    def shares(self, odds: np.ndarray) -> np.ndarray:
        """Each pair's weight for its row and column, from its odds against history. They fade with age."""
        odds = odds * self.freshness
        of_all_sources = pd.Series(odds).groupby([self.row, self.column]).transform("sum")
        return odds / (1 + of_all_sources.to_numpy())

    @cached_property
    def start(self) -> np.ndarray:
        """The year of the last total that each row starts from."""
        return self.view.years[self.view.start(self.rows)[1][:, 0]]

    @cached_property
    def since(self) -> np.ndarray:
        return np.maximum(self.start, self.projections.first_year[self.path])

    @cached_property
    def until(self) -> np.ndarray:
        return np.minimum(self.rows.year, self.projections.last_year[self.path])

    @property
    def freshness(self) -> np.ndarray:
        """From 1 for an edition that knew the last total, down to 0 for a very old one."""
        age = np.maximum(self.start - self.projections.origin[self.path], 0)
        return 0.5 ** (age / self.view.constants.edition_half_life)

    def level(self, year: np.ndarray) -> np.ndarray:
        return self.projections.level(self.path, year)

    def rows_in(self, year: np.ndarray) -> Rows:
        """The same rows in other years, from the same origins."""
        return replace(self.rows, year=year, origin=self.start)

    def _telling(self) -> Self:
        return self.only(self.until > self.since)


def series_columns(view: Dataset) -> list[str]:
    """The series that a projection can move. A sum outside the target only follows its terms."""
    return [name for number, name in enumerate(view.series) if number not in view.outer_sums]


def energy_columns(view: Dataset) -> list[str]:
    is_energy = supplies(view).any(axis=0) | fossil(view)
    return [name for name, chosen in zip(view.driver_names, is_energy, strict=True) if chosen]


def carried(pairs: Pairs, from_history: Predict, bias: np.ndarray | float = 0.0) -> np.ndarray:
    """(pairs,): emissions that change as the source says in the years that it covers, less its yearly `bias`.

    In earlier and later years, they change as they do from history.
    """
    view = pairs.view
    cell = pairs.cells(view.series)
    start = view.start(pairs.rows)
    at_first = from_history(pairs.rows_in(pairs.since))[cell]
    at_last = from_history(pairs.rows_in(pairs.until))[cell]
    in_year = from_history(pairs.rows)[cell]

    is_signed = history.signed(view)[start][cell]
    reached = rescaled(pairs.level(pairs.until), pairs.level(pairs.since), at_first, is_signed)
    reached = np.where(is_signed, reached, reached * np.exp(-bias * (pairs.until - pairs.since)))
    soft = history.soft(view)[start][cell]
    return changed(reached, change(at_last, in_year, soft), soft)


def rescaled(level: np.ndarray, first_level: np.ndarray, value: np.ndarray, is_signed: np.ndarray) -> np.ndarray:
    """A path's `level`, if its `first_level` stands for the table's `value`.

    A series that can be negative changes by amounts. Their unit may differ from the table's by a power of 1,000.
    """
    size_ratio = np.divide(value, first_level, out=np.ones(value.shape), where=(first_level != 0) & (value != 0))
    unit = 1000 ** np.round(np.log10(np.abs(size_ratio)) / 3)
    is_proportional = ~is_signed & (first_level > 0)
    return np.where(is_proportional, value * ratio(level, first_level), value + (level - first_level) * unit)


def ratio(now: np.ndarray, then: np.ndarray) -> np.ndarray:
    """It is 1 where it has no meaning."""
    return np.divide(now, then, out=np.ones(now.shape), where=np.isfinite(now) & (then > 0))
