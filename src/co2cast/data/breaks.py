"""Breaks: unusual cells that would decide an answer. No answer rests on one until the user has confirmed it."""

import calendar
import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from co2cast.data.panel import AnyPanel, Panel
from co2cast.data.reading import match_region
from co2cast.data.roles import Confirmed
from co2cast.data.unusual import is_far_from
from co2cast.errors import UserError, listing


@dataclass(frozen=True)
class Break:
    """One year of a column in one region: its yearly value, or some of its months."""

    region: str
    column: str
    year: int
    values: tuple[float, ...]
    usual: tuple[float, ...]  # for each of the values
    months: tuple[int, ...] = ()  # likewise, if the column is an indicator

    def __str__(self) -> str:
        value = self.values[0]
        usual = self.usual[0]
        if not self.months:
            return f"{self.column} of {self.region} jumps from {usual:.6g} to {value:.6g} in {self.year}"
        first, *others = (calendar.month_name[month] for month in self.months)
        also = f"; it is unusual in {listing(others, 11)} too" if others else ""
        return f"{self.column} of {self.region} is {value:.6g} in {first} {self.year}, where {usual:.3g} is usual{also}"

    @property
    def note(self) -> str:
        kind = "nowcast" if self.months else "forecast"
        return f"No {kind} of {self.region} starts from a break in its data: {self}. {self.remedy}"

    @property
    def left_out_note(self) -> str:
        return f"Unusual months are left out: {self}. {self.remedy}"

    @property
    def remedy(self) -> str:
        region = json.dumps(self.region, ensure_ascii=False)
        column = json.dumps(self.column, ensure_ascii=False)
        values = ", ".join(f"{value:.6g}" for value in dict.fromkeys(self.values))
        entry = f"{{region: {region}, column: {column}, year: {self.year}, values: [{values}]}}"
        cells = "cells" if len(self.values) > 1 else "cell"
        return (
            f"Correct or empty the {cells}. If the jump is real, confirm it in the dataset's roles: breaks: [{entry}]"
        )


def forecastable(dataset: AnyPanel, breaks: Sequence[Break]) -> tuple[AnyPanel, list[Break]]:
    """The table without the reported regions that have nothing sound to start from, and their breaks."""
    asked = list(dataset.names(dataset.reported & dataset.has_total))
    set_aside = [each for each in breaks if each.region in asked]
    sound = sorted(set(asked) - {each.region for each in set_aside})
    if not sound:
        require_unbroken(set_aside, asked)
    return dataset.reporting(sound), set_aside


def require_unbroken(breaks: Sequence[Break], regions: Collection[str]) -> None:
    asked = set(regions) if breaks else set()
    for each in breaks:
        if each.region in asked:
            raise UserError(each.note)


def confirmed_cells(dataset: Panel, columns: Sequence[str], values: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """The cells of `values` (regions, years, periods, columns) that the roles confirm."""
    confirmed = np.zeros(values.shape, bool)
    for entry in dataset.roles.breaks:
        if entry.column in columns and entry.year in dataset.years:
            position = np.flatnonzero(dataset.years == entry.year)[0]
            cells = regions_of(entry, dataset), position, slice(None), columns.index(entry.column)
            confirmed[cells] |= _is_covered(entry, dataset, values[cells], usual[cells])
    return confirmed


def regions_of(entry: Confirmed, dataset: Panel) -> np.ndarray:
    """The numbers of the regions that a confirmation is about."""
    if entry.region is None:
        return np.arange(len(dataset.regions))
    return np.flatnonzero(np.array(dataset.regions, object) == match_region(entry.region, dataset.regions))


def _is_covered(entry: Confirmed, dataset: Panel, values: np.ndarray, usual: np.ndarray) -> np.ndarray:
    """A confirmation covers values near those that it names. One that names none covers all but a slip of units."""
    constants = dataset.constants
    if entry.values:
        is_monthly = values.shape[-1] > 1
        allowance = constants.month_allowance if is_monthly else constants.year_allowance
        return ~is_far_from(values, np.array(entry.values), allowance)
    larger = np.maximum(np.abs(values), np.abs(usual))
    smaller = np.minimum(np.abs(values), np.abs(usual))
    return (smaller == 0) | (larger < constants.slip_of_units * smaller)
