"""The wanted cells of one or more files to one table with a row per region and year."""

from collections import Counter

import numpy as np
import pandas as pd

from co2cast.data.reading.cells import YEARS, Cells, check_table_size, differ, read_cells
from co2cast.data.reading.choosing import Wanted, wanted_in
from co2cast.data.reading.countries import country_code
from co2cast.data.reading.regions import RegionIndex, find_aggregates
from co2cast.data.reading.shapes import Observations
from co2cast.data.reading.table import ReadOptions, Table
from co2cast.data.reading.totals import columns_of
from co2cast.errors import UserError, listing, unknown


def join(files: list[Observations], options: ReadOptions) -> Table:
    spellings = _common_spellings(files)
    regions = list(dict.fromkeys(name for names in spellings for name in names))
    has_regions = bool(regions)
    all_regions = regions or [options.default_region]
    as_written = {
        old: new
        for file, names in zip(files, spellings, strict=True)
        for old, new in zip(file.regions, names, strict=True)
    }
    regions = _chosen_regions(all_regions, as_written, options)
    choices = wanted_in(files)
    indicators = _indicators(choices)
    as_listed = options.as_listed and len(files) == 1
    parts = [
        read_cells(choice, names or [_only_region(choice.file, regions)], regions, as_listed)
        for choice, names in zip(choices, spellings, strict=True)
    ]
    frame = _joined(parts, choices, regions)
    if not options.as_listed:
        _require_values(frame, files)
    notes = [f"{file.grid.name}: {note}" if len(files) > 1 else note for file in files for note in file.grid.notes]
    if len(files) == 1 and (files[0].grid.sheet or ".zip/" in files[0].grid.name):
        notes.insert(0, f"Read {files[0].grid.name}.")
    kept = set(frame["region"].unique())
    if empty := [region for region in regions if region not in kept]:
        notes.append(f"Left out regions with no values: {listing(empty)}.")
    groups = set(find_aggregates(all_regions))
    for file, names in zip(files, spellings, strict=True):
        groups |= {new for old, new in zip(file.regions, names, strict=True) if old in file.groups}
    aggregates = [region for region in all_regions if region in groups and region in kept]
    return Table(frame, aggregates, notes, has_regions, files[0].region_column, indicators, _stated_zeros(parts, frame))


def _require_values(frame: pd.DataFrame, files: list[Observations]) -> None:
    """A file of nothing but regions and years is a list of rows. From any other, some value must be left."""
    if not any(file.filled.any() for file in files) or frame.iloc[:, 2:].notna().any(axis=None):
        return
    reasons = [
        note for file in files for note in file.grid.notes if note.startswith(("Left out the y", "Left out sums"))
    ]
    cause = " ".join(reasons) or "The chosen series are empty in the chosen regions and years."
    raise UserError(f"{listing(file.grid.name for file in files)}: no value would be left. {cause} Change the options.")


def _stated_zeros(parts: list[Cells], frame: pd.DataFrame) -> frozenset[tuple[str, str, int]]:
    """The yearly cells that are 0 because the file has NO or IE for them, or among the terms that make them up."""
    stated = set()
    for part in (part for part in parts if part.stated_zeros):
        table_keys = pd.Index(part.regions).get_indexer(pd.Index(frame["region"])) * YEARS + frame["year"].to_numpy()
        for series in (series for series in part.stated_zeros if series in frame):
            keys = part.keys[list(part.stated_zeros[series])]
            zero_keys = keys[np.isin(keys, table_keys[frame[series].to_numpy() == 0])]
            stated |= {(part.regions[key // YEARS], series, key % YEARS) for key in zero_keys.tolist()}
    return frozenset(stated)


def _common_spellings(files: list[Observations]) -> list[list[str]]:
    """Each file's regions as the first file to name them spells them."""
    known: dict[str, None] = {}
    spellings = []
    for file in files:
        index = RegionIndex(list(known))
        # A group of countries must not be joined to the country whose name it has.
        namesakes = {name: f"{name} ({kind})" for name, kind in file.groups.items() if files[1:] and country_code(name)}
        usual = [namesakes.get(name) or file.countries.get(name, name) for name in file.regions]
        matches = [index.find(name) or name for name in usual]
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


def _chosen_regions(regions: list[str], as_written: dict[str, str], options: ReadOptions) -> list[str]:
    if not options.regions:
        return regions
    index = RegionIndex(regions)
    chosen = set()
    for name in options.regions:
        if (found := index.find(as_written.get(name, name))) is None:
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


def _indicators(choices: list[Wanted]) -> list[str]:
    periods: dict[str, list[str]] = {}
    for choice in choices:
        for name in dict.fromkeys(slot.series for slot in choice.slots if slot.period):
            if name in choice.indicators and periods.setdefault(name, choice.periods[name]) != choice.periods[name]:
                raise UserError(f"{name!r} is monthly in one file and quarterly in another. Change one with rename=.")
    return list(periods)


def _joined(parts: list[Cells], choices: list[Wanted], regions: list[str]) -> pd.DataFrame:
    names = listing(part.file.grid.name for part in parts)
    keys = parts[0].keys if len(parts) == 1 else np.unique(np.concatenate([part.keys for part in parts]))
    if not len(keys):
        years = np.concatenate([part.file.block.year.ravel() for part in parts])
        narrowed = any(o.years or o.regions or o.series for o in (part.file.options for part in parts))
        remedy = "Widen years=, regions= or series=." if narrowed else "Export it again."
        raise UserError(f"{names}: no values to read among the years {years.min()} to {years.max()}. {remedy}")
    found = [columns_of(part, choice) for part, choice in zip(parts, choices, strict=True)]
    series = pd.Index(list(dict.fromkeys(name for columns in found for name in columns)), dtype="str")
    check_table_size(names, len(keys) * len(series))

    table = np.full((len(series), len(keys)), np.nan)
    for part, columns in zip(parts, found, strict=True):
        rows = np.arange(len(keys)) if len(parts) == 1 else np.searchsorted(keys, part.keys)
        for position, (name, values) in zip(series.get_indexer(pd.Index(columns)), columns.items(), strict=True):
            earlier = table[position, rows]
            clashes = np.flatnonzero(differ(earlier, values))
            if len(clashes):
                clash = clashes[0]
                key = part.keys[clash]
                first = next(p for p, own in zip(parts, found, strict=True) if earlier[clash] in own.get(name, ()))
                sources = first.describe(key, name, earlier[clash]), part.describe(key, name, values[clash])
                raise part.conflict(key, name, *sources)
            table[position, rows] = np.where(np.isnan(earlier), values, earlier)

    frame = pd.DataFrame(table.T, columns=series)
    frame.insert(0, "year", keys % YEARS)
    frame.insert(0, "region", pd.array(regions, dtype="str").take(keys // YEARS))
    return frame
