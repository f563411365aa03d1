"""Whether a past year can bear a goal. Its value is judged against the years around it, and against its sum."""

from dataclasses import dataclass

import numpy as np

from co2cast.data.breaks import Break, is_confirmed
from co2cast.data.dataset import Dataset
from co2cast.errors import UserError

NEIGHBOURS = 6  # the nearest known years, which show a series' level and its scatter
SCATTERS = 5.0  # a gap is unusual beyond this many of the usual yearly changes
FACTOR = 2.0  # between a spike and both of the years next to it
SHARE = 0.15  # of the series: what the error of another term of its sum must come to
NEGLIGIBLE = 0.01  # of a group's value: a member's error that is smaller does not matter


@dataclass(frozen=True)
class Surroundings:
    """One value of a series, among those of the nearest known years."""

    value: float
    nearest: np.ndarray  # their values, the nearest year first
    scatter: float  # their median change from one year to the next

    @classmethod
    def of(cls, values: np.ndarray, position: int) -> "Surroundings | None":
        """None if the value is unknown, or too few others are known to judge it."""
        known = np.flatnonzero(np.isfinite(values))
        others = known[known != position]
        if position not in known or len(others) < 2:
            return None
        by_distance = np.argsort(np.abs(others - position), kind="stable")
        nearest = others[by_distance[:NEIGHBOURS]]
        changes = np.diff(values[np.sort(nearest)])
        return cls(values[position], values[nearest], float(np.median(np.abs(changes))))

    @property
    def usual(self) -> float:
        return float(np.median(self.nearest))

    @property
    def gap(self) -> float:
        return self.value - self.usual

    @property
    def is_unusual(self) -> bool:
        return abs(self.gap) > SCATTERS * self.scatter

    @property
    def is_spike(self) -> bool:
        """It lies far above both of the years next to it, or far below both. A lasting step is no spike."""
        next_to_it = self.nearest[:2]
        differences = self.value - next_to_it
        on_one_side = differences.prod() > 0
        smaller = np.minimum(abs(self.value), np.abs(next_to_it))
        scatter = np.full(2, self.scatter)
        if self.value > 0 and self.nearest.min() > 0:  # its changes are relative, so a tenth is as far off as tenfold
            scatter *= smaller / self.usual
        least_difference = np.maximum((FACTOR - 1) * smaller, SCATTERS * scatter)
        return bool(on_one_side and (np.abs(differences) > least_difference).all())


def require_sound_year(dataset: Dataset, place: str, series: str, year: int) -> None:
    """Refuse a value of a region, or of a group's member, that is probably an error and is not confirmed."""
    column = dataset.series.index(series)
    position = int(dataset.position(year))
    in_all = abs(dataset.emissions_of(place)[position, column])
    for member in dataset.members(place):
        cell = Surroundings.of(dataset.emissions[member, :, column], position)
        if cell is None or abs(cell.gap) <= NEGLIGIBLE * in_all:
            continue
        doubt = _doubt(dataset, member, position, column, cell)
        found = Break(dataset.regions[member], series, year, cell.usual, cell.value)
        if doubt and not is_confirmed(dataset, found):
            raise UserError(
                f"Its goal rests on {series} of {found.region} in {year}, which is {cell.value:,.6g}, {doubt}. "
                f"A model that was trained on a wrong value must be trained again. {found.remedy}"
            )


def _doubt(dataset: Dataset, region: int, position: int, column: int, cell: Surroundings) -> str:
    """What speaks against a value; empty if nothing does."""
    around = f"while the years around it have about {cell.usual:,.6g}"
    in_the_sum = bool(dataset.parts) and column in (0, *dataset.parts)
    if in_the_sum and cell.is_unusual:
        emissions = dataset.emissions[region]
        own_parts = dataset.parts[:-1]
        # A total that is too high leaves too much over, and a part that is too high leaves too little.
        sign = 1 if column == 0 else -1
        if _explains(sign * _unexpected_remainder(emissions[:, 0], emissions[:, own_parts], position), cell):
            parts = np.nansum(emissions[position, own_parts])
            return f"{around}, and the parts sum to {parts:,.6g} against a total of {emissions[position, 0]:,.6g}"
        for part in own_parts if column == 0 else ():
            term = Surroundings.of(emissions[:, part], position)
            if term and term.is_spike and _explains(term.gap, cell):
                return f"{around}, because its part {dataset.series[part]} is {term.value:,.6g}, not {term.usual:,.6g}"
    return around if cell.is_spike else ""


def _unexpected_remainder(total: np.ndarray, parts: np.ndarray, position: int) -> float:
    """What the parts leave of the total in one year, beyond the share that they leave in the years around it.

    It is zero if they come as near to the total as they usually do, or nearer.
    """
    reported = np.isfinite(parts)
    gross = np.nansum(np.abs(parts), axis=1)
    remainder = total - np.nansum(parts, axis=1)
    comparable = (reported == reported[position]).all(axis=1) & (gross > 0)
    share = Surroundings.of(remainder / np.where(comparable, gross, np.nan), position)
    if share is None or not share.is_unusual or abs(share.value) <= abs(share.usual):
        return 0.0
    return share.gap * gross[position]


def _explains(error: float, cell: Surroundings) -> bool:
    """Whether an error elsewhere in the sum is large, and accounts for most of the value's gap."""
    same_way = error * cell.gap > 0
    return same_way and min(abs(error), abs(cell.gap)) > SHARE * abs(cell.usual) and abs(error) > abs(cell.gap) / 2
