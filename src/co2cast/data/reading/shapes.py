"""A located table to cells that each know their region, year and series, whatever its shape."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from co2cast.data.reading.across import years_across
from co2cast.data.reading.block import Block
from co2cast.data.reading.down import years_down
from co2cast.data.reading.fiscal import with_calendar_years
from co2cast.data.reading.grid import Grid
from co2cast.data.reading.headers import JOINER, topic
from co2cast.data.reading.labels import (
    Label,
    are_twins,
    combinations,
    describing_labels,
    follows_from,
    groups_by_type,
    naming_labels,
    region_label,
    region_types,
    series_names,
)
from co2cast.data.reading.layout import Layout
from co2cast.data.reading.limits import check_size
from co2cast.data.reading.outline import with_headings
from co2cast.data.reading.regions import mostly_countries, names_by_code
from co2cast.data.reading.table import ReadOptions
from co2cast.data.reading.terms import Term, check_gases, unlike_units
from co2cast.data.reading.vocabulary import Header, matching, named, words
from co2cast.errors import UserError, unknown


class Slot(NamedTuple):
    """What a cell holds, apart from its region and year."""

    series: str
    period: str  # blank for the whole year
    term: Term  # its name is blank unless series are added up


@dataclass(frozen=True)
class Observations:
    """`region` and `slot` index the lists, and broadcast over the block's rows x columns."""

    grid: Grid
    block: Block
    options: ReadOptions
    region: np.ndarray
    regions: list[str]  # empty for a file without regions
    countries: dict[str, str]  # the usual name of a region that only its code identifies
    groups: dict[str, str]  # the regions that the file calls groups of countries, each with its word for them
    slot: np.ndarray
    slots: list[Slot]
    region_column: str

    def place(self, row: int, column: int) -> str:
        header = self.block.headers[column] or column + 1
        return f"{self.grid.name}, row {row + 1}, column {header!r}"

    @property
    def label_headers(self) -> list[str]:
        return [label.header for label in self.block.labels]

    @cached_property
    def filled(self) -> np.ndarray:
        """Whether each slot has any value."""
        known = self.block.has_value(self.grid)
        filled = np.zeros(len(self.slots), bool)
        filled[np.broadcast_to(self.slot, known.shape)[known]] = True
        return filled


def observe(layout: Layout, options: ReadOptions) -> Observations:
    grid = layout.grid
    if layout.year_column is None:
        block = years_across(grid, layout.header, options)
    else:
        block = years_down(grid, layout.header, layout.year_column, options)
    grid.leave_out_rows("lines above the header", range(block.first_header_row))
    block = with_calendar_years(grid, block)

    naming = _called(block.labels, *options.label_columns)
    label = region_label([label for label in block.labels if label not in naming], options.region_column)
    if label and label in _called(block.labels, *options.sum_over):
        raise UserError(f"{grid.name}: column {label.header!r} holds the regions, which sum_over= does not add up.")
    types = region_types([other for other in block.labels if other not in naming], label) if label else None
    groups = groups_by_type(types, label) if types and label else {}
    selected = _rows_where(grid, block, options)
    units = [other for other in block.labels if other.says(Header.UNIT)]
    for summed in _called(block.labels, *options.sum_over):
        chosen_units = [text for unit in units for text in unit.only(selected).texts]
        check_gases(grid, summed.only(selected).texts, chosen_units, [text for unit in units for text in unit.texts])
    block = with_headings(grid, block, label, selected)
    if not selected.all():
        position = block.labels.index(label) if label else None
        block = block.only(selected)
        label = None if position is None else block.labels[position]

    names = block.names
    countries = {}
    labels = [other for other in block.labels if other is not label and not (types and other.header == types.header)]
    if label:
        _refuse_blank_region(grid, block, label)
        region = label.codes[:, None]
        regions = label.texts
        countries = _countries(label, labels)
        grid.notes.append(f"Regions are in column {label.header!r}.")
    elif block.years_run_down and len(regions := list(dict.fromkeys(names))) > 1 and mostly_countries(regions):
        region = pd.factorize(np.array(names, object))[0][None, :]
        names = [""] * len(names)
        grid.notes.append("Each column is a region.")
    else:
        region = np.zeros((1, 1), int)
        regions = []
        grid.notes.append("Found no region column. If there is one, name it with region_column=.")

    rows_region = label.codes if label else np.zeros(len(block.rows), int)
    slot, slots = _slots(grid, block, labels, rows_region, names, topic(grid, layout.header), options)
    region_column = label.header if label else ""
    return Observations(grid, block, options, region, regions, countries, groups, slot, slots, region_column)


def _called(labels: list[Label], *names: str) -> list[Label]:
    return [labels[position] for position in named([label.header for label in labels], *names)]


def _rows_where(grid: Grid, block: Block, options: ReadOptions) -> np.ndarray:
    kept = np.ones(len(block.rows), bool)
    for header, values in options.where:
        for label in _called(block.labels, header)[:1]:
            texts = []
            for value in values:
                if not (found := matching(value, label.texts)):
                    raise UserError(f"{grid.name}: {unknown(label.header, value, label.texts)}")
                texts += found
            kept &= pd.Index(label.texts).isin(texts)[label.codes]
    if not kept.any():
        raise UserError(f"{grid.name}: no row has all the labels that where= asks for. Ask for fewer.")
    return kept


def _refuse_blank_region(grid: Grid, block: Block, label: Label) -> None:
    if "" in label.texts:
        row = block.rows[np.argmax(label.codes == label.texts.index(""))]
        raise grid.refusal(row, f"column {label.header!r} names no region. Fill it in, or remove the row.")


def _countries(region: Label, labels: list[Label]) -> dict[str, str]:
    first_rows = np.unique(region.codes, return_index=True)[1]
    for label in labels:
        if (
            label.is_code
            and label.says(Header.REGION, Header.REGION_CODE, Header.CODE)
            and follows_from(label, [], [region])
        ):
            codes = {name: label.texts[code] for name, code in zip(region.texts, label.codes[first_rows], strict=True)}
            if names := names_by_code(codes, "country" in words(region.header)):
                return names
    return {}


def _slots(
    grid: Grid,
    block: Block,
    labels: list[Label],
    region: np.ndarray,
    names: list[str],
    title: str,
    options: ReadOptions,
) -> tuple[np.ndarray, list[Slot]]:
    """A series is named by its row's labels and its column's name, or by whichever of them says anything."""
    column_codes, columns = pd.factorize(np.array(names, object))
    lone = columns[0] if len(columns) == 1 else None
    nameless = lone is not None and (not lone or Header.VALUE.fits(lone))
    summed = _called(labels, *options.sum_over)
    used = _name_labels(block, labels, summed, region, nameless, options)
    if used:
        grid.notes.append(f"Series are named from {', '.join(repr(label.header) for label in used)}.")
    grid.leave_out_columns("text columns", [label.header for label in labels if label not in used + summed])

    row_codes, row_names = series_names(used, len(block.rows), "" if lone is None else lone or title)
    term_codes, terms = _terms(labels, summed, used, len(block.rows))
    if summed:
        _refuse_unlike_units(grid, used, row_codes, term_codes)
    check_size(grid.name, len(row_names) * len(columns), "cells")
    nothing = np.zeros((1, 1), int)
    parts = (
        row_codes[:, None] if used else nothing,
        column_codes[None, :] if lone is None else nothing,
        block.periods.codes,
        term_codes[:, None] if summed else nothing,
    )
    sizes = (len(row_names), max(len(columns), 1), len(block.periods.texts), len(terms))
    combined = np.ravel_multi_index(parts, sizes)
    codes, found = pd.factorize(combined.ravel())
    suffixes = list(columns) if lone is None else [""]
    slots = [
        Slot(
            JOINER.join(filter(None, (row_names[row], suffixes[column]))) or title,
            block.periods.texts[period],
            terms[term],
        )
        for row, column, period, term in zip(*np.unravel_index(found, sizes), strict=True)
    ]
    return codes.reshape(combined.shape), slots


def _terms(labels: list[Label], summed: list[Label], used: list[Label], rows: int) -> tuple[np.ndarray, list[Term]]:
    """A code for each row, and each code's term. The codes or names beside the summed labels say more about it."""
    others = [label for label in labels if label not in summed + used and not label.says(Header.REMARK)]
    telling = summed + [label for label in others if any(are_twins(label, term) for term in summed)]
    codes, names = series_names(summed, rows, "(blank)" if summed else "")
    first_rows = np.unique(codes, return_index=True)[1]
    texts = [tuple(label.texts[label.codes[row]] for label in telling) for row in first_rows]
    return codes, list(map(Term, names, texts))


def _name_labels(
    block: Block, labels: list[Label], summed: list[Label], region: np.ndarray, nameless: bool, options: ReadOptions
) -> list[Label]:
    units = [label for label in labels if label.says(Header.UNIT)]
    left = [label for label in labels if label not in summed]
    if chosen := _called(left, *options.label_columns):
        return chosen + [unit for unit in units if not follows_from(unit, [], chosen)]
    left = [label for label in left if label in units or not any(are_twins(label, term) for term in summed)]
    used = naming_labels(left, region, [*block.row_times, *(label.codes for label in summed)], nameless)
    if nameless and all(label in units for label in used):
        used += describing_labels(left)
    return used


def _refuse_unlike_units(grid: Grid, used: list[Label], series: np.ndarray, term: np.ndarray) -> None:
    """Units name series, so terms in different units would quietly stay apart. All terms may come in each unit."""
    units = [label for label in used if label.says(Header.UNIT)]
    subject = combinations([np.zeros_like(term)], [label for label in used if label not in units])
    rows = pd.DataFrame({"subject": subject, "series": series, "term": term})
    in_any_unit = rows.groupby("subject")["term"].transform("nunique")
    in_own_unit = rows.groupby("series")["term"].transform("nunique")
    lacking = subject[in_own_unit < in_any_unit]
    if len(lacking):
        texts = [text for unit in units for text in unit.only(subject == lacking[0]).texts]
        raise unlike_units(grid.name, texts)
