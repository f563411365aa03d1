"""The files of an import, read in the terms of the dataset that they update: its indicators, regions and names."""

import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from co2cast.data.loading import respelt
from co2cast.data.reading import ReadOptions, Source, Table, read_tables
from co2cast.data.reading.opening import Opener
from co2cast.data.reading.vocabulary import matching
from co2cast.data.roles import Roles
from co2cast.data.updates import KEYS, month_columns, spelt_like
from co2cast.errors import UserError, listing

SAME_SERIES = 0.01  # relative; columns that typically differ by less are one series under two names
FEWEST_CELLS = 3  # that can show this


def read_files(
    sources: Sequence[Source], options: ReadOptions, roles: Roles, stored: pd.DataFrame | None, opener: Opener
) -> Table:
    """With the indicators that the options name, or else with whichever of the dataset's they hold."""
    if not options.indicators:
        return read_files_again(sources, options, roles, stored, opener)
    options = replace(options, default_region=_place(options, roles, stored))
    return respelt(read_tables(sources, options, opener), roles)


def read_files_again(
    sources: Sequence[Source],
    options: ReadOptions,
    roles: Roles,
    stored: pd.DataFrame | None,
    opener: Opener | None = None,
) -> Table:
    """As `read_files`, but any indicator may be absent: this month's file need not have all of last month's."""
    wanted = options.indicators or roles.indicators
    options = replace(options, default_region=_place(options, roles, stored), indicators=("*",) if wanted else ())
    table = read_tables(sources, options, opener)
    known = {found: found for name in wanted for found in matching(name, table.indicators, wildcards=True)}
    known |= {found: name for name in roles.indicators for found in matching(name, known)}
    others = [name for name in table.indicators if name not in known]
    frame = table.frame.drop(columns=month_columns(table.frame, others))
    left_out = f"monthly or quarterly series that are no indicators of {roles.name}: {listing(others)}"
    if others and len(frame.columns) == len(KEYS):
        raise UserError(f"There are only {left_out}. Add them with indicators=, or change a name with rename=OLD:NEW.")
    notes = [f"Left out {left_out}."] if others and not options.annual else []
    return respelt(replace(table, frame=frame, indicators=list(known.values()), notes=[*table.notes, *notes]), roles)


def is_months_alone(table: Table) -> bool:
    return len(month_columns(table.frame, table.indicators)) == len(table.frame.columns) - len(KEYS)


def in_regions_of(stored: pd.DataFrame, table: Table, options: ReadOptions) -> Table:
    """The table with its regions spelt as the stored ones. Months alone make no new region."""
    frame = spelt_like(table.frame, stored)
    is_known = frame["region"].isin(stored["region"])
    if not table.has_regions and not options.regions and not is_known.all():
        raise UserError("The file has no column of regions, and the dataset has several. Name its own with regions=.")
    if is_known.all() or not is_months_alone(table):
        return replace(table, frame=frame)
    strangers = listing(frame.loc[~is_known, "region"].unique())
    if not is_known.any():
        raise UserError(f"The dataset has none of these months' regions ({strangers}). Name one with regions=.")
    notes = [*table.notes, f"Left out the months of regions that the dataset lacks: {strangers}."]
    return replace(table, frame=frame[is_known], notes=notes, aggregates=[])


def new_region_name(stored: pd.DataFrame, table: Table, roles: Roles) -> str | None:
    """The name that regions= gives to a stored table's one region, if that was only named after the dataset."""
    is_unnamed = (stored["region"] == roles.name).all() and not roles.place
    return table.frame["region"].iloc[0] if is_unnamed and not table.has_regions else None


def require_known_names(stored: pd.DataFrame, given: pd.DataFrame, roles: Roles, indicators: Collection[str]) -> None:
    """Refuse new values that would go to an unused column, while the series that they are meant for stayed old."""
    used = {roles.target, *roles.subtasks, *roles.parts, *roles.drivers}
    unused = [name for name in given.columns[2:] if name not in stored and name not in used]
    for name in unused:
        if name in roles.indicators and name not in indicators:
            raise UserError(
                f"The indicator {name!r} is given by year, and the dataset has it by month or quarter. "
                "Write a month as 2024-10, or give the yearly series another name with rename=."
            )
    lacking = [name for name in stored.columns[2:] if name in used and name not in given]
    old, new = stored.set_index(KEYS)[lacking].align(given.set_index(KEYS)[unused], join="inner", axis=0)
    for old_name in lacking:
        values = old[old_name].mask(old[old_name] == 0)
        differences = np.abs(new.div(values, axis=0) - 1)
        is_alike = (differences.count() >= FEWEST_CELLS) & (differences.median() < SAME_SERIES)
        if is_alike.any():
            name = new.columns[is_alike][0]
            option = shlex.quote(f'rename="{name}":"{old_name}"')
            raise UserError(
                f"The new column {name!r} seems to be {old_name!r}, which the roles use and the file lacks. "
                f"To update that, add {option}. To keep both columns, add force=true."
            )


def _place(options: ReadOptions, roles: Roles, stored: pd.DataFrame | None) -> str:
    """What a file without regions is about."""
    if len(options.regions) == 1:
        return options.regions[0]
    if stored is not None and stored["region"].nunique() == 1:
        return stored["region"].iloc[0]
    return roles.place or roles.name
