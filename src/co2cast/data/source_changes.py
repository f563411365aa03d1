"""What a table's sources have changed or withdrawn since they were last read. A repeated fetch applies only that."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from co2cast.data.reading.periods import MONTHS, period_columns
from co2cast.data.updates import (
    KEYS,
    Mismatch,
    emptied,
    mismatched,
    month_columns,
    only_series,
    overlaid,
    series_of,
    updated,
    without_series,
)

LARGEST_CONVERSION = 2.0  # of a whole series; nobody has looked at a download, and its unit's label would be wrong
LEAST_SHARE = 0.75  # of a series' regions, or of its years, that must be left after a source has withdrawn values
SAME = 1e-12  # relative; it forgives the digits that a spreadsheet drops


@dataclass(frozen=True)
class Reading:
    """What a source said when it was last read."""

    frame: pd.DataFrame
    reread_by: tuple[str, ...] = ()  # the sources that have since read one of its files
    is_assumed: bool = False  # it was not kept, and the stored table stands for it; so it shows no withdrawal
    unknown: tuple[str, ...] = ()  # of an assumed one, the columns that may be another's; they count as unchanged


def refreshed(
    stored: pd.DataFrame,
    last: Mapping[str, Reading],
    today: Mapping[str, pd.DataFrame],
    indicators: Collection[str],
    force: bool = False,
) -> pd.DataFrame:
    """The table after its sources have been read again. Of two that have changed one cell, the later one wins.

    Args:
        last: By source. One that is absent here is new, and all its values count.
        today: By source, in order. One that is absent here could not be read, and changes nothing.
        force: Take the values even if many are withdrawn, or they seem to be in another unit.
    """
    left = emptied(stored, _withdrawn(stored, last, today, indicators), indicators)
    changes = [_changed(key, last, frame, indicators) for key, frame in today.items()]
    # Units are judged on all that a source covers, so it also gives the stored values that it has not changed.
    covered = [_covered(left, frame, changed) for frame, changed in zip(today.values(), changes, strict=True)]
    given = reduce(overlaid, [*covered, *changes])
    table = updated(left, given, indicators, LARGEST_CONVERSION, force)
    if not force:
        _require_most_kept(stored, table, {column for frame in today.values() for column in frame}, indicators)
    return table


def with_series_replaced(
    stored: pd.DataFrame,
    last: Mapping[str, Reading],
    today: Mapping[str, pd.DataFrame],
    indicators: Collection[str],
    names: Collection[str],
    force: bool = False,
) -> pd.DataFrame:
    """As `refreshed`, but these series are built again from what the sources give today."""
    others = {key: without_series(frame, names) for key, frame in today.items()}
    table = refreshed(without_series(stored, names), last, others, indicators, force)
    return overlaid(table, rebuilt(stored, [only_series(frame, names) for frame in today.values()], indicators))


def rebuilt(stored: pd.DataFrame, frames: Sequence[pd.DataFrame], indicators: Collection[str]) -> pd.DataFrame:
    """The table, built only from what the sources give today.

    A series whose unit one source has changed is not joined from several, as the others may not have followed.
    """
    changed = {name for frame in frames for name in mismatched(stored, frame, indicators)}
    table = without_series(reduce(overlaid, frames), changed)
    if not changed:
        return table
    return overlaid(table, _longest([only_series(frame, changed) for frame in frames], indicators))


def _longest(frames: Sequence[pd.DataFrame], indicators: Collection[str]) -> pd.DataFrame:
    """One table in which each series of a region comes whole from one source: the latest with the most values."""
    table = reduce(overlaid, frames).set_index(KEYS)
    sources = [frame.set_index(KEYS).reindex_like(table) for frame in frames]
    for _, columns in series_of(table.columns, indicators):
        most = pd.Series(0, table.index)
        for source in sources:
            count = source[columns].count(axis=1).groupby("region").transform("sum")
            table.loc[count >= most, columns] = source.loc[count >= most, columns]
            most = most.clip(lower=count)
    return table.dropna(how="all").reset_index()


def same_values(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """True for each value of the first table that the second has too. Both are indexed by region and year."""
    other = second.reindex(index=first.index, columns=first.columns)
    alike = np.isclose(first.to_numpy(np.float64), other.to_numpy(np.float64), rtol=SAME, atol=0)
    return pd.DataFrame(alike, first.index, first.columns)


def _changed(key: str, last: Mapping[str, Reading], today: pd.DataFrame, indicators: Collection[str]) -> pd.DataFrame:
    """The rows and series in which a source has new or other values, with only those values."""
    if key not in last:
        return today
    now = today.set_index(KEYS)
    before = last[key].frame.set_index(KEYS).reindex_like(now)
    is_unchanged = same_values(now, before) | (before.notna() & now.columns.isin(last[key].unknown))
    for later in _rereadings(key, last):
        is_unchanged |= same_values(now, later.set_index(KEYS))
    changed = now.mask(is_unchanged).dropna(how="all")
    for _, columns in series_of(now.columns, indicators):
        if changed[columns].isna().all(axis=None):
            changed = changed.drop(columns=columns)
    return changed.reset_index()


def _rereadings(key: str, last: Mapping[str, Reading]) -> list[pd.DataFrame]:
    return [last[other].frame for other in last[key].reread_by if other in last]


def _covered(stored: pd.DataFrame, today: pd.DataFrame, changed: pd.DataFrame) -> pd.DataFrame:
    """The stored values of the cells that a source gives, in the series that it has changed."""
    now = today[changed.columns].set_index(KEYS)
    values = stored.set_index(KEYS).reindex_like(now)
    return values.where(now.notna()).dropna(how="all").reset_index()


def _withdrawn(
    stored: pd.DataFrame, last: Mapping[str, Reading], today: Mapping[str, pd.DataFrame], indicators: Collection[str]
) -> pd.DataFrame:
    """True for each stored value that came from a source which has withdrawn it, and that no other source gives."""
    values = stored.set_index(KEYS)
    withdrawn = pd.DataFrame(False, values.index, values.columns)
    for key, frame in today.items():
        if key not in last or last[key].is_assumed:
            continue
        gone = _no_longer_given(last[key].frame, frame, indicators)
        # What a file lacked when it was added again was kept, and stays. Its months and its years are apart.
        is_monthly = gone.columns.isin(month_columns(gone, indicators))
        for later in _rereadings(key, last):
            kinds = later.columns[2:].isin(month_columns(later, indicators))
            gone.loc[:, np.isin(is_monthly, kinds)] = np.nan
        withdrawn |= same_values(values, gone)
    unread = [reading.frame for key, reading in last.items() if key not in today and not reading.is_assumed]
    if withdrawn.any(axis=None):
        for frame in [*today.values(), *unread]:
            withdrawn &= ~same_values(values, frame.set_index(KEYS))
    return withdrawn


def _no_longer_given(last: pd.DataFrame, today: pd.DataFrame, indicators: Collection[str]) -> pd.DataFrame:
    """The values that a source no longer has. One that holds only the latest periods withdraws no earlier ones."""
    before = last.set_index(KEYS)
    now = today.set_index(KEYS)
    gone = before.where(now.reindex_like(before).isna())
    monthly = month_columns(last, indicators)
    yearly = before.columns.drop(monthly)
    first_year = now.drop(columns=month_columns(today, indicators)).dropna(how="all").reset_index()["year"].min()
    gone.loc[~(last["year"].to_numpy() >= first_year), yearly] = np.nan
    for name in indicators:
        starts = []
        for column, month in period_columns(name, today.columns).items():
            earliest_year = today.loc[today[column].notna(), "year"].min()
            starts.append(MONTHS * earliest_year + month)
        first_month = pd.Series(starts, dtype=float).min()
        for column, month in period_columns(name, before.columns).items():
            gone[column] = gone[column].where(MONTHS * last["year"].to_numpy() + month >= first_month)
    return gone


def _require_most_kept(
    stored: pd.DataFrame, table: pd.DataFrame, offered: Collection[str], indicators: Collection[str]
) -> None:
    """A download that was cut short looks like a withdrawal. Whether a whole series may go is for the roles to say."""
    for name, columns in series_of([column for column in stored if column in offered], indicators):
        before = stored[KEYS][stored[columns].notna().any(axis=1)].nunique()
        after = table[KEYS][table.reindex(columns=columns).notna().any(axis=1)].nunique()
        for key in KEYS:
            if after[key] < LEAST_SHARE * before[key]:
                raise Mismatch(f"{name!r} would have values for only {after[key]:,} of its {before[key]:,} {key}s.")
