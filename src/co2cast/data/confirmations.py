"""A confirmation covers the values that were confirmed, and not those that a later update puts in their place."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from co2cast.data.breaks import regions_of
from co2cast.data.panel import AnyPanel, Panel
from co2cast.data.reading.regions import folded, match_region
from co2cast.data.roles import Confirmed
from co2cast.data.unusual import judge
from co2cast.data.year_breaks import find_breaks


def with_confirmed_values(dataset: AnyPanel) -> AnyPanel:
    """The table, with the values written into each confirmation that names none. Call it before an update."""
    if all(entry.values for entry in dataset.roles.breaks):
        return dataset
    return _with_entries(dataset, [each for entry in dataset.roles.breaks for each in _with_values(entry, dataset)])


def with_stated_zeros(dataset: AnyPanel, cells: Collection[tuple[str, str, int]]) -> AnyPanel:
    """The table, with a confirmation of each break that its file marks as not occurring: (region, series, year)."""
    recent = [cell for cell in cells if cell[2] > dataset.last_total_years.min() - dataset.constants.break_years]
    entries = []
    breaks = find_breaks(dataset) if recent else []
    for found in breaks:
        regions = [
            region for region, name, year in recent if (folded(name), year) == (folded(found.column), found.year)
        ]
        if found.values == (0,) and match_region(found.region, regions):
            entries.append(Confirmed(region=found.region, column=found.column, year=found.year, values=(0,)))
    return _with_entries(dataset, [*dataset.roles.breaks, *entries]) if entries else dataset


def _with_entries(dataset: AnyPanel, entries: Sequence[Confirmed]) -> AnyPanel:
    return replace(dataset, roles=dataset.roles.model_copy(update={"breaks": tuple(entries)}))


def _with_values(entry: Confirmed, dataset: Panel) -> list[Confirmed]:
    """One for each region with such a jump. If there is none yet, the entry is about an update that is to come."""
    if entry.values or entry.year not in dataset.years:
        return [entry]
    entries = []
    for region in regions_of(entry, dataset):
        if values := _unusual_values(dataset, region, entry.column, entry.year):
            name = entry.region or dataset.regions[region]
            entries.append(entry.model_copy(update={"region": name, "values": values}))
    return entries or [entry]


def _unusual_values(dataset: Panel, region: int, column: str, year: int) -> tuple[float, ...]:
    position = dataset.position(year)
    values = []
    if column in dataset.indicators:
        cells = region, position, slice(None), dataset.indicators.index(column)
        values += dataset.months[cells][dataset.judged_months.unusual[cells]].tolist()
    names = (*dataset.series, *dataset.driver_names)
    if column in names:
        history = np.hstack([dataset.emissions[region], dataset.drivers[region]])[:, names.index(column)]
        unusual = judge(history.reshape(1, -1, 1, 1), dataset.constants.year_allowance).unusual.ravel()
        values += [float(history[position])] if unusual[position] else []
    return tuple(dict.fromkeys(values))
