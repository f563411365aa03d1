"""A located table to cells that each know their region, year and series, whatever its shape."""

from dataclasses import dataclass

import numpy as np

from co2cast.data.reading.across import years_across
from co2cast.data.reading.block import Block
from co2cast.data.reading.down import years_down
from co2cast.data.reading.grid import Grid
from co2cast.data.reading.headers import JOINER, topic
from co2cast.data.reading.labels import Label, describing_labels, find_region, naming_labels, series_names
from co2cast.data.reading.layout import Layout
from co2cast.data.reading.limits import check_size
from co2cast.data.reading.regions import mostly_countries
from co2cast.data.reading.table import ReadOptions
from co2cast.data.reading.vocabulary import Header


@dataclass(frozen=True)
class Observations:
    """`region` and `series` index the lists of names, and broadcast over the block's rows x columns."""

    grid: Grid
    block: Block
    region: np.ndarray
    regions: list[str]  # empty for a file without regions
    series: np.ndarray
    series_names: list[str]
    region_column: str

    def place(self, row: int, column: int) -> str:
        header = self.block.headers[column] or column + 1
        return f"{self.grid.name}, row {row + 1}, column {header!r}"


def observe(layout: Layout, options: ReadOptions) -> Observations:
    grid = layout.grid
    if layout.year_column is None:
        block = years_across(grid, layout.header, options)
    else:
        block = years_down(grid, layout.header, layout.year_column, options)
    grid.leave_out_rows("lines above the header", range(block.first_header_row))

    names = block.names
    if label := find_region(block.labels, options.region_column):
        _refuse_blank_region(grid, block, label)
        region, regions = label.codes[:, None], label.texts
        grid.notes.append(f"Regions are in column {label.header!r}.")
    elif block.years_run_down and len(names) > 1 and mostly_countries(names):
        region, regions, names = np.arange(len(names))[None, :], names, [""] * len(names)
        grid.notes.append("Each column is a region.")
    else:
        region, regions = np.zeros((1, 1), int), []
        grid.notes.append("Found no region column. If there is one, name it with region_column=.")

    labels = [other for other in block.labels if other is not label]
    keys = [label.codes if label else np.zeros(len(block.rows), int)]
    keys += [block.year[:, 0]] if block.years_run_down else []
    series, series_list = _name_series(grid, block, labels, keys, names, topic(grid, layout.header))
    return Observations(grid, block, region, regions, series, series_list, label.header if label else "")


def _refuse_blank_region(grid: Grid, block: Block, label: Label) -> None:
    if "" in label.texts:
        row = block.rows[np.argmax(label.codes == label.texts.index(""))]
        raise grid.refusal(row, f"column {label.header!r} names no region. Fill it in, or remove the row.")


def _name_series(
    grid: Grid, block: Block, labels: list[Label], keys: list[np.ndarray], names: list[str], title: str
) -> tuple[np.ndarray, list[str]]:
    """A series is named by its row's labels and its column's name, or by whichever of them says anything."""
    columns = list(dict.fromkeys(names))
    used = naming_labels(labels, keys)
    lone = columns[0] if len(columns) == 1 else None
    nameless = lone is not None and (not lone or Header.VALUE.fits(lone))
    if nameless and all(label.says(Header.UNIT) for label in used):
        used += describing_labels(labels)
    if used:
        grid.notes.append(f"Series are named from {', '.join(repr(label.header) for label in used)}.")
    grid.leave_out_columns("text columns", [label.header for label in labels if label not in used])

    row_codes, row_names = series_names(used, len(block.rows), "" if lone is None else lone or title)
    check_size(grid.name, len(row_names) * len(columns), "cells")
    suffixes = columns if lone is None else [""]
    series = [JOINER.join(filter(None, (row, column))) or title for row in row_names for column in suffixes]
    position = {name: index for index, name in enumerate(columns)}
    column_codes = np.array([position[name] for name in names], int)[None, :]
    return (row_codes[:, None] * len(columns) + column_codes if used else column_codes), series
