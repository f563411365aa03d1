"""The one rule for updates: given values are added or revised, and the rest of a table stays.

A table here is a frame with `region`, `year` and a column for each yearly series, month or quarter.
"""

import math
from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pandas as pd

from co2cast.data.reading.periods import owners, period_columns, periods_like
from co2cast.data.reading.regions import RegionIndex
from co2cast.data.unit_changes import Comparison, unit_changes
from co2cast.errors import UserError, listing

KEYS = ["region", "year"]


class Mismatch(UserError):
    """Given values that do not fit the stored ones. The caller knows the remedy, and adds it."""

    def __init__(self, message: str, series: Sequence[str] = (), may_be_right: bool = True) -> None:
        super().__init__(message)
        self.series = list(series)  # whose stored values are in the way
        self.may_be_right = may_be_right  # so that `force` would take them


def updated(
    stored: pd.DataFrame,
    given: pd.DataFrame,
    indicators: Collection[str],
    largest_conversion: float = math.inf,
    force: bool = False,
) -> pd.DataFrame:
    """The stored table with the given values. An empty cell among them changes nothing.

    Args:
        largest_conversion: The factor by which a series may change if all its stored values are given again.
        force: Take the values even if they seem to be in another unit.

    Raises:
        Mismatch: Quarters would join months, or a series would be in two units.
    """
    other_frequencies = _other_frequencies(stored, given, indicators)
    if other_frequencies:
        name, reason = next(iter(other_frequencies.items()))
        raise Mismatch(f"{reason}. Quarters do not join months.", [name], may_be_right=False)
    if not force and (reasons := _other_units(stored, given, indicators, largest_conversion)):
        first, *others = reasons
        likewise = f" The same holds for {listing(map(repr, others))}." if others else ""
        raise Mismatch(f"{reasons[first]}.{likewise}", list(reasons))
    return overlaid(stored, given)


def mismatched(stored: pd.DataFrame, given: pd.DataFrame, indicators: Collection[str]) -> list[str]:
    """The series that `updated` would refuse."""
    return [*_other_frequencies(stored, given, indicators), *_other_units(stored, given, indicators, math.inf)]


def emptied(stored: pd.DataFrame, cells: pd.DataFrame, indicators: Collection[str]) -> pd.DataFrame:
    """The table without the values that `cells` marks True. A row or a series that loses its last value goes too."""
    values = stored.set_index(KEYS)
    lost = cells.reindex_like(values).eq(True) & values.notna()
    left = values.mask(lost)
    gone_rows = lost.any(axis=1) & left.isna().all(axis=1)
    gone_columns = []
    for _, columns in series_of(values.columns, indicators):
        if lost[columns].any(axis=None) and left[columns].isna().all(axis=None):
            gone_columns += columns
    return left[~gone_rows].drop(columns=gone_columns).reset_index()


def overlaid(frame: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """The table with the other's rows, columns and values, unchecked."""
    first, second = _aligned(frame, other)
    return second.where(second.notna(), first).reset_index()


def filled(frame: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """The table, with the rows, columns and values that only the other has."""
    first, second = _aligned(frame, other)
    return first.where(first.notna(), second).reset_index()


def only_series(frame: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """These yearly series or indicators of the table."""
    yearly = [column for column in frame.columns[2:] if column in names]
    return frame[[*KEYS, *yearly, *month_columns(frame, names)]]


def without_series(frame: pd.DataFrame, names: Collection[str]) -> pd.DataFrame:
    """The table without these yearly series or indicators, and without the rows that only they had values in."""
    theirs = only_series(frame, names).drop(columns=KEYS)
    rest = frame.drop(columns=theirs.columns)
    is_left_empty = theirs.notna().any(axis=1) & rest.drop(columns=KEYS).isna().all(axis=1)
    return rest[~is_left_empty]


def series_of(columns: Collection[str], indicators: Collection[str]) -> list[tuple[str, list[str]]]:
    """Each series with its columns in order of time. An indicator and its yearly sum are two series of one name."""
    monthly = owners(indicators, columns)
    series = [(column, [column]) for column in columns if column not in monthly and column not in KEYS]
    for name in dict.fromkeys(monthly.values()):
        series.append((name, list(period_columns(name, columns))))
    return series


def month_columns(frame: pd.DataFrame, indicators: Collection[str]) -> list[str]:
    return list(owners(indicators, frame.columns))


def spelt_like(frame: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    """The frame with its regions spelt as in the other table. Two that name the same country there stay apart."""
    index = RegionIndex(list(other["region"].unique()))
    names = pd.Series(frame["region"].unique())
    matches = names.map(lambda name: index.find(name) or name)
    spellings = dict(zip(names, matches.mask(matches.duplicated(keep=False), names), strict=True))
    return frame.assign(region=frame["region"].map(spellings))


def _aligned(first: pd.DataFrame, second: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Both tables with the rows and columns of either, indexed by region and year. The first one's order stands."""
    keys = pd.concat([first[KEYS], second[KEYS]]).drop_duplicates()
    region_order, _ = pd.factorize(keys["region"])
    rows = pd.MultiIndex.from_frame(keys.iloc[np.lexsort((keys["year"], region_order))])
    columns = first.columns.append(second.columns).unique().drop(KEYS)

    def spread(frame: pd.DataFrame) -> pd.DataFrame:
        values = frame.set_index(KEYS).reindex(index=rows, columns=columns)
        return pd.DataFrame(values.to_numpy(np.float64), rows, columns)

    return spread(first), spread(second)


def _other_frequencies(stored: pd.DataFrame, given: pd.DataFrame, indicators: Collection[str]) -> dict[str, str]:
    """Each indicator that would have both months and quarters, with the reason in words."""
    reasons = {}
    for name in indicators:
        kinds = dict.fromkeys(
            "quarter" if column.startswith(f"{name} Q") else "month"
            for table in (stored, given)
            for column in month_columns(table, [name])
        )
        if len(kinds) > 1:
            known, other = kinds
            reasons[name] = f"{name!r} is known by {known}, but is given by {other}"
    return reasons


def _other_units(
    stored: pd.DataFrame, given: pd.DataFrame, indicators: Collection[str], largest_conversion: float
) -> dict[str, str]:
    return dict(unit_changes(list(_comparisons(stored, given, indicators)), largest_conversion))


def _comparisons(stored: pd.DataFrame, given: pd.DataFrame, indicators: Collection[str]) -> Iterator[Comparison]:
    """One for each series that both tables have, unless the given values are those that are stored."""
    shared = stored.columns.intersection(given.columns)
    old, new = _aligned(stored, given)
    region, regions = pd.factorize(old.index.get_level_values("region"))
    year, years = pd.factorize(old.index.get_level_values("year"), sort=True)

    def grid(values: pd.DataFrame, columns: list[str]) -> np.ndarray:
        cells = np.full((len(regions), len(years), len(columns)), np.nan)
        cells[region, year] = values.reindex(columns=columns).to_numpy()
        return cells.reshape(len(regions), -1)

    for name, columns in series_of(shared, indicators):
        endings = [""]
        if columns != [name]:
            periods = periods_like(columns[0].removeprefix(f"{name} "))
            columns = [f"{name} {period}" for period in periods]
            endings = [f"-{period.removeprefix('M')}" for period in periods]
        before = grid(old, columns)
        after = grid(new, columns)
        if (np.isfinite(after) & (after != before)).any():
            names = np.array([f"{each}{ending}" for each in years for ending in endings])
            yield Comparison(name, regions.to_numpy(), names, len(endings), before, after)
