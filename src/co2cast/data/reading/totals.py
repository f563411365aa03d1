"""A file's slots to the table's columns: periods are kept, or made into years."""

import numpy as np

from co2cast.data.reading.cells import YEARS, Cells
from co2cast.data.reading.choosing import Wanted
from co2cast.data.reading.periods import column_name
from co2cast.data.reading.subtotals import ROUNDING
from co2cast.data.reading.sums import summed

_NEXT_TO_NOTHING = 0.05  # of the largest period of its year


def columns_of(cells: Cells, choice: Wanted) -> dict[str, np.ndarray]:
    """Each column has a value for each of `cells.keys`."""
    table = cells.table()
    if any(slot.term.name for slot in cells.slots):
        found = summed(cells, table)
    else:
        found = {(slot.series, slot.period): values for slot, values in zip(cells.slots, table.T, strict=True)}
    empty = np.full(len(cells.keys), np.nan)
    columns: dict[str, np.ndarray] = {}
    part_years = np.zeros(len(cells.keys), bool)
    unfilled_years = np.zeros(len(cells.keys), bool)
    for series, by_period in dict.fromkeys((series, bool(period)) for series, period in found):
        periods = {period: found.get((series, period), empty) for period in choice.periods.get(series, ())}
        if series in choice.yearly and series not in columns:
            columns[series] = found.get((series, ""), empty)
            if periods:
                parts = np.array(list(periods.values()))
                placeholders = _placeholder_zeros(cells, series, parts)
                parts[placeholders] = np.nan
                columns[series] = _whole_years(cells, columns[series], parts)
                part_years |= np.isnan(columns[series]) & ~np.isnan(parts).all(axis=0)
                unfilled_years |= np.isnan(columns[series]) & placeholders.any(axis=0)
        if series in choice.indicators and by_period:
            columns |= {column_name(series, period): values for period, values in periods.items()}

    notes = cells.file.grid.notes
    if unfilled_years.any():
        which = cells.listed(unfilled_years)
        notes.append(f"Took closing zeros for periods not yet reported: {which}. If they are real, write them as NO.")
    if part_years.any():
        notes.append(f"Left out the yearly values of years that lack a month or quarter: {cells.listed(part_years)}.")
    return columns


def _placeholder_zeros(cells: Cells, series: str, parts: np.ndarray) -> np.ndarray:
    """A mask (periods, rows) of the zeros at the end of a region's series that stand for periods not yet reported."""
    placeholders = np.zeros(parts.shape, bool)
    years = cells.keys % YEARS
    _, last_wanted = cells.file.options.years or (0, YEARS)
    is_cut_short = cells.file.block.year.max() > last_wanted
    for region in np.unique(cells.keys[(parts == 0).any(axis=0)] // YEARS):
        rows = np.flatnonzero(cells.keys // YEARS == region)
        timeline = parts[:, rows].T.ravel()
        run = _closing_zeros(timeline, len(parts))
        if not len(run):
            continue
        periods = run % len(parts)
        run_rows = rows[run // len(parts)]
        last_row = run_rows[-1]
        is_stated = last_row in cells.stated_zeros.get(series, ())
        may_go_on = is_cut_short and years[last_row] == last_wanted
        # A year of zeros is the end of a series, if the file has that year's figures for others.
        has_ended = len(run) == len(parts) and years[last_row] in cells.years_with_figures
        if not (is_stated or may_go_on or has_ended):
            placeholders[periods, run_rows] = True
    return placeholders


def _closing_zeros(timeline: np.ndarray, per_year: int) -> np.ndarray:
    """The positions of the zeros after the last figure, unless they outlast a year or the year before had them too."""
    figures = np.flatnonzero(np.nan_to_num(timeline))
    if not len(figures):
        return figures
    zeros = np.flatnonzero(timeline == 0)
    run = zeros[zeros > figures[-1]]
    if not 0 < len(run) <= per_year:
        return run[:0]
    if run[0] < per_year:
        return run
    largest = np.abs(timeline[figures[-per_year:]]).max()
    is_seasonal = (abs(timeline[run - per_year]) <= _NEXT_TO_NOTHING * largest).all()
    return run[:0] if is_seasonal else run


def _whole_years(cells: Cells, given: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """The file's own yearly figures, unless they are just the year so far, and else those that `annual` makes."""
    if any(cells.file.block.periods.texts):
        so_far = np.nansum(parts, axis=0)
        known = np.maximum((~np.isnan(parts)).sum(axis=0), 1)
        is_running = np.isclose(given, so_far, ROUNDING) | np.isclose(given, so_far / known, ROUNDING)
        is_unfinished = np.isnan(parts[-1]) & ~np.isnan(parts).all(axis=0)
        given = np.where(is_running & is_unfinished, np.nan, given)
    if not (annual := cells.file.options.annual):
        return given
    made = parts.sum(axis=0) if annual == "sum" else parts.mean(axis=0)
    both = ~np.isnan(given + made)
    if both.any() and not np.isclose(given[both], made[both], 0.5).any():  # means where sums were asked for, or so
        return made
    return np.where(np.isnan(given), made, given)
