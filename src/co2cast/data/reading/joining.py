"""The wanted cells of one or more files to one table with a row per region and year."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from co2cast.data.reading.limits import check_size
from co2cast.data.reading.numbers import read_numbers
from co2cast.data.reading.regions import RegionIndex, find_aggregates
from co2cast.data.reading.shapes import Observations
from co2cast.data.reading.table import ReadOptions, Table
from co2cast.data.reading.years import LAST_YEAR
from co2cast.errors import UserError, listing, unknown

_YEARS = LAST_YEAR + 1  # a row's key is region * _YEARS + year


@dataclass(frozen=True)
class _Cells:
    """One file's values, with the key of the row and the column that each goes to. All broadcast together."""

    file: Observations
    key: np.ndarray
    column: np.ndarray
    values: np.ndarray
    present: np.ndarray
    row_keys: np.ndarray

    def of_present(self, array: np.ndarray) -> np.ndarray:
        return np.broadcast_to(array, self.present.shape)[self.present]

    def describe(self, cell: np.ndarray) -> str:
        down, across = np.argwhere(cell)[0]
        block = self.file.block
        place = self.file.place(block.rows[down], block.columns[across])
        return f"{float(self.values[down, across])!r} in {place}"


def join(files: list[Observations], options: ReadOptions) -> Table:
    spellings = _common_spellings(files)
    regions = list(dict.fromkeys(name for names in spellings for name in names))
    has_regions = bool(regions)
    all_regions = regions or [options.default_region]
    regions = _chosen_regions(all_regions, options)
    for file, names in zip(files, spellings, strict=True):
        if not names:
            names.append(_only_region(file, regions))
    columns = [_column_names(file) for file in files]
    series = _chosen_series(list(dict.fromkeys(name for names in columns for name in names)), options)

    parts = [
        _read_cells(file, pd.Index(regions).get_indexer(places), pd.Index(series).get_indexer(names), options)
        for file, places, names in zip(files, spellings, columns, strict=True)
    ]
    listed = _as_listed(parts[0], regions, series) if options.as_listed and len(parts) == 1 else None
    frame = _pivot(parts, regions, series, options) if listed is None else listed
    notes = [f"{file.grid.name}: {note}" if len(files) > 1 else note for file in files for note in file.grid.notes]
    if len(files) == 1 and (files[0].grid.sheet or ".zip/" in files[0].grid.name):
        notes.insert(0, f"Read {files[0].grid.name}.")
    kept = set(frame["region"].unique())
    if empty := [region for region in regions if region not in kept]:
        notes.append(f"Left out regions with no values: {listing(empty)}.")
    aggregates = [region for region in find_aggregates(all_regions) if region in kept]
    return Table(frame, aggregates, notes, has_regions, files[0].region_column)


def _common_spellings(files: list[Observations]) -> list[list[str]]:
    """Each file's regions as the first file to name them spells them."""
    known: dict[str, None] = {}
    spellings = []
    for file in files:
        index = RegionIndex(list(known))
        matches = [index.find(name) or name for name in file.regions]
        # Two regions of one file stay apart, even if both name the same country.
        claims = Counter(matches)
        names = [
            match if claims[match] == 1 else index.by_spelling(name) or name
            for name, match in zip(file.regions, matches, strict=True)
        ]
        file.grid.note_respellings(file.regions, names)
        if known and (new := [name for name in names if name not in known]):
            file.grid.notes.append(f"Regions in no earlier file: {listing(new)}.")
        known |= dict.fromkeys(names)
        spellings.append(names)
    return spellings


def _chosen_regions(regions: list[str], options: ReadOptions) -> list[str]:
    if not options.regions:
        return regions
    index, chosen = RegionIndex(regions), set()
    for name in options.regions:
        if (found := index.find(name)) is None:
            raise unknown("region", name, regions)
        chosen.add(found)
    return [region for region in regions if region in chosen]


def _only_region(file: Observations, regions: list[str]) -> str:
    if len(regions) > 1:
        raise UserError(
            f"{file.grid.name} has no region column, so it cannot be joined to {len(regions)} regions "
            f"({listing(regions, 3)}). Choose its region with regions=, or its column with region_column=."
        )
    return regions[0]


def _column_names(file: Observations) -> list[str]:
    taken = set(file.series_names)
    renamed = {}
    for name in sorted(taken & {"region", "year"}):
        renamed[name] = f"{name} (series)"
        while renamed[name] in taken:
            renamed[name] += "_"
        file.grid.notes.append(f"Renamed the series {name!r} to {renamed[name]!r}.")
    return [renamed.get(name, name) for name in file.series_names]


def _chosen_series(series: list[str], options: ReadOptions) -> list[str]:
    for name in options.series:
        if name not in series:
            raise unknown("series", name, series)
    return [name for name in series if name in options.series] if options.series else series


def _read_cells(file: Observations, regions: np.ndarray, columns: np.ndarray, options: ReadOptions) -> _Cells:
    """`regions` and `columns` give the table's position for each of the file's, or -1 if it is not wanted."""
    block = file.block
    region, column = regions[file.region], columns[file.series]
    first, last = options.years or (0, LAST_YEAR)
    in_scope = (region >= 0) & (first <= block.year) & (block.year <= last)
    wanted = np.broadcast_to(in_scope & (column >= 0), (len(block.rows), len(block.columns)))
    values = read_numbers(file.grid, block.rows, block.columns, wanted, options.decimal, file.place)
    key, present = region * _YEARS + block.year, wanted & ~np.isnan(values)
    if block.years_run_down and key.shape[1] == 1:
        # A year without values is a row to predict, unless its series was not asked for.
        row_keys = key[in_scope[:, 0] & (wanted.any(axis=1) if options.series else True)].ravel()
    else:
        row_keys = np.broadcast_to(key, present.shape)[present]
    return _Cells(file, key, column, values, present, row_keys)


def _pivot(parts: list[_Cells], regions: list[str], series: list[str], options: ReadOptions) -> pd.DataFrame:
    names = listing(part.file.grid.name for part in parts)
    keys = np.sort(pd.unique(np.concatenate([part.row_keys for part in parts])))
    if not len(keys):
        years = np.concatenate([part.file.block.year.ravel() for part in parts])
        remedy = "Widen years=, regions= or series=." if options != ReadOptions() else "Export it again."
        raise UserError(f"{names}: no values to read among the years {years.min()} to {years.max()}. {remedy}")
    check_size(names, len(keys) * len(series), "cells in the resulting table", "Choose some with series= or regions=.")

    table = np.full(len(keys) * len(series), np.nan)
    targets = [pd.Index(keys).get_indexer(p.key.ravel()).reshape(p.key.shape) * len(series) + p.column for p in parts]
    written = [(p.of_present(target), p.values[p.present]) for p, target in zip(parts, targets, strict=True)]
    for positions, values in reversed(written):
        table[positions] = values
    for positions, values in written:
        # The tolerance forgives the digits that a spreadsheet drops, and no revision.
        for clash in positions[abs(table[positions] - values) > 1e-14 * abs(values)][:1]:
            key, name = keys[clash // len(series)], series[clash % len(series)]
            raise _conflict(parts, targets, clash, f"{name!r} for {regions[key // _YEARS]} in {key % _YEARS}")

    return _frame(table.reshape(len(keys), len(series)), keys, regions, series)


def _as_listed(part: _Cells, regions: list[str], series: list[str]) -> pd.DataFrame | None:
    """The file's own rows, if each is one region and year, and each column one series."""
    if part.key.shape != (len(part.values), 1) or part.column.tolist() != [list(range(len(series)))]:
        return None
    return _frame(part.values, part.key[:, 0], regions, series)


def _frame(values: np.ndarray, keys: np.ndarray, regions: list[str], series: list[str]) -> pd.DataFrame:
    frame = pd.DataFrame(values, columns=pd.Index(series, dtype="str"))
    frame.insert(0, "year", keys % _YEARS)
    frame.insert(0, "region", pd.array(regions, dtype="str").take(keys // _YEARS))
    return frame


def _conflict(parts: list[_Cells], targets: list[np.ndarray], clash: int, what: str) -> UserError:
    sources: dict[float, str] = {}
    for part, target in zip(parts, targets, strict=True):
        here = part.present & (target == clash)
        for value in pd.unique(part.values[here])[:2]:
            sources.setdefault(value, part.describe(here & (part.values == value)))
    first, second, *_ = sources.values()
    return UserError(
        f"Conflicting values of {what}: {first}, and {second}. Remove or rename one of them, or, if they "
        "belong to different regions, name that column with region_column=."
    )
