"""Series added up over the labels that `sum_over=` names."""

from collections import defaultdict

import numpy as np
import pandas as pd

from co2cast.data.reading.cells import YEARS, Cells
from co2cast.data.reading.terms import require_addable
from co2cast.errors import counted, listing

Columns = dict[tuple[str, str], np.ndarray]  # by series and period

_LONGEST_GAP = 2  # years; a term that is away for longer has ended, or has not begun
_SHARE_THAT_MATTERS = 0.02
_MAIN_SHARE = 0.5
_MANY_BLANKS = 500  # a publisher who leaves this many cells empty writes nothing that way


def summed(cells: Cells, table: np.ndarray) -> Columns:
    """An empty term counts as nothing, as publishers mean it, unless something shows that its value is missing."""
    grid = cells.file.grid
    block = cells.file.block
    blank_is_nothing = (~grid.filled[np.ix_(block.rows, block.columns)]).sum() >= _MANY_BLANKS
    unknown = np.isnan(table) & (cells.marked_missing() | cells.unreported() | cells.given_just_before(_LONGEST_GAP))
    alike = defaultdict(list)
    for position, slot in enumerate(cells.slots):
        alike[slot.series, slot.period[:1]].append(position)  # years, quarters and months are kept apart

    sums: Columns = {}
    lacking = np.zeros(len(table), bool)
    partial = 0
    for (series, _), positions in alike.items():
        slots = [cells.slots[position] for position in positions]
        periods = sorted({slot.period for slot in slots})
        terms = {term: number for number, term in enumerate(dict.fromkeys(slot.term for slot in slots))}
        values = np.full((len(table), len(periods), len(terms)), np.nan)
        is_missing = np.zeros(values.shape, bool)
        for slot, position in zip(slots, positions, strict=True):
            values[:, periods.index(slot.period), terms[slot.term]] = table[:, position]
            is_missing[:, periods.index(slot.period), terms[slot.term]] = unknown[:, position]

        some = ~np.isnan(values).all(axis=2)
        require_addable(grid.name, series, list(terms), values[some])
        regions = cells.keys[np.nonzero(some)[0]] // YEARS
        is_missing[some] |= _in_gaps(values[some], regions, _LONGEST_GAP * len(periods), blank_is_nothing)
        is_whole = some & ~is_missing.any(axis=2)
        totals = np.where(is_whole, np.nansum(values, axis=2), np.nan)
        sums |= {(series, period): total for period, total in zip(periods, totals.T, strict=True)}
        lacking |= (some & ~is_whole).any(axis=1)
        partial += int((is_whole & np.isnan(values).any(axis=2)).sum())

    grid.notes.append(f"Added up {listing(dict.fromkeys(slot.term.name for slot in cells.slots))}.")
    if partial:
        grid.notes.append(f"Counted an empty term as nothing in {counted(partial, 'sum')}.")
    if lacking.any():
        grid.notes.append(f"Left out sums with a missing term: {cells.listed(lacking)}.")
    return sums


def _in_gaps(values: np.ndarray, regions: np.ndarray, longest: int, blank_is_nothing: bool) -> np.ndarray:
    """A mask of the short gaps in terms that matter. `values` is (times, terms), with each region's times in order."""
    is_empty = np.isnan(values)
    if not is_empty.any():
        return is_empty
    sizes = np.nansum(abs(values), axis=1, keepdims=True)
    shares = pd.DataFrame(abs(values) / np.where(sizes > 0, sizes, 1)).groupby(regions)
    share_before = shares.ffill().to_numpy()
    share_after = shares.bfill().to_numpy()

    # The empty cells of one gap have the same number of values before them.
    values_before = pd.DataFrame(~is_empty).groupby(regions).cumsum().to_numpy()
    time, term = np.nonzero(is_empty)
    gaps = pd.DataFrame({"region": regions[time], "term": term, "gap": values_before[is_empty]})
    is_short = np.zeros_like(is_empty)
    is_short[is_empty] = gaps.groupby(["region", "term", "gap"]).transform("size") <= longest

    matters = share_before > _SHARE_THAT_MATTERS
    if blank_is_nothing:  # then only a term that had no break until the latest times is late
        is_break = ~np.isnan(share_before + share_after) & is_empty
        has_breaks = pd.DataFrame(is_break).groupby(regions).transform("any").to_numpy()
        return is_short & matters & ~has_breaks
    return is_short & (matters | (share_after > _MAIN_SHARE))
