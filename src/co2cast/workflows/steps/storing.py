"""A table that has been read becomes a dataset's new version, or nothing changes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from co2cast.base_path.months.doubts import Doubts
from co2cast.base_path.months.shares import learn_scales
from co2cast.data.confirmations import with_confirmed_values
from co2cast.data.dataset import Dataset
from co2cast.data.editions import overview, unused_notes
from co2cast.data.loading import read_with_roles, with_sums
from co2cast.data.quality import months_known
from co2cast.data.reading import Table, read_table
from co2cast.data.revisions import describe_changes
from co2cast.data.roles import Confirmed, Roles
from co2cast.data.spreadsheet import csv_text
from co2cast.data.updates import KEYS, month_columns
from co2cast.data.year_breaks import find_breaks
from co2cast.errors import UserError, counted, listing
from co2cast.project import layers, projection_files, role_file, versioning
from co2cast.project.provenance import Provenance
from co2cast.project.workspace import Workspace
from co2cast.reporting import tables
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.given_projections import GivenPoints, editions_in
from co2cast.workflows.steps.given_roles import economy_hints

MOST_BREAKS = 3  # that an import prints; `data show` has them all


class UnfitTable(UserError):
    """A table that cannot be used with its dataset's roles."""


def store(
    workspace: Workspace,
    existing: Roles,
    table: Table,
    changes: Mapping[str, Any],
    provenance: Provenance,
    points: pd.DataFrame,
    *,
    given_points: GivenPoints | None = None,
    kept: Sequence[str] = (),
    beside: Mapping[Path, bytes] | None = None,
    is_own_source: bool = False,
) -> None:
    """Write the whole updated table, with its roles and its sources, and say what has changed.

    Args:
        changes: To the existing roles.
        points: Of the dataset's projections so far. They stay, whatever becomes of the table.
        given_points: Editions to add to them.
        kept: Lines that say what the update has left as it was.
        beside: Other files to write with it.
        is_own_source: Whether the table was read from its own place.
    """
    name = existing.name
    frame = table.frame
    aggregates = list(dict.fromkeys([*changes.get("aggregates", existing.aggregates), *table.aggregates]))
    changes = {**changes, "name": name, "path": f"data/{name}.csv", "aggregates": aggregates}
    if frame.iloc[:, 2:].isna().all(axis=None):
        raise UserError("Nothing was changed, as the table would hold no values.")
    roles = Roles.parse(existing.model_dump() | changes, "The roles")
    confirmed = _confirmed(workspace, existing.model_copy(update={"breaks": roles.breaks}))
    roles = roles.model_copy(update={"breaks": confirmed})
    try:
        found, roles, dataset = findings(table, roles)
    except UserError as error:
        raise UnfitTable(f"Nothing was changed, as the table does not fit the roles of {name!r}. {error}") from None
    points, on_editions = (given_points or GivenPoints()).joined(points, frame, roles)
    path = workspace.table(name)
    config = workspace.config("data", name)
    with workspace.lock(versioning.LOCK):
        versioning.require_complete(workspace)
        old = versioning.keep(workspace, path) if path.exists() else None
        before = frame_in(path)
        copies = {}
        if old and is_own_source and (before is None or csv_text(before).encode() != path.read_bytes()):
            # The user's own file, maybe the only copy. DVC's cache is not enough: `dvc gc` empties it.
            copies[path.with_suffix(f".original-{old.md5[:8]}.csv")] = path.read_bytes()
        in_force = layers.file_in_force(workspace, f"data/{name}.yaml")
        if in_force.exists() and roles == existing:  # byte for byte, so that an unedited file is still known as one
            edited = in_force.read_bytes()
        else:
            edited = role_file.edited(in_force.read_bytes().decode() if in_force.exists() else None, existing, roles)
        content = csv_text(frame).encode()
        # The readings come last. If the command is killed before them, the next fetch only repeats its changes.
        sources = provenance.for_table(frame).files(workspace, name, content)
        projections = projection_files.files_of(path, points)
        commit(workspace, {**copies, **(beside or {}), path: content, config: edited, **projections, **sources})
    new = versioning.version_of(workspace, path)
    terminal.say(
        *table.notes,
        *_contents(frame, roles),
        *_understood(roles, table),
        *found,
        *on_editions,
        *_held_editions(dataset, points),
        f"Wrote {new}, and conf/data/{name}.yaml.",
        *[f"Your own file is kept as {workspace.portable(copy)}." for copy in copies],
        *(describe_changes(before, frame, {*existing.indicators, *roles.indicators}) if before is not None else []),
        *kept,
        *way_back(name, old, new),
    )
    terminal.next_steps(_next_steps(workspace, roles, before, frame))


def store_points(
    workspace: Workspace, roles: Roles, path: Path, table: Table, points: pd.DataFrame, changes: Sequence[str]
) -> None:
    """Write the projections of the table at `path`, which stays as it is, and say the `changes`."""
    if not path.is_relative_to(workspace.data.resolve()):
        raise UserError(
            f"{roles.path} is outside data/, so projections cannot be versioned with it. "
            f"Import it first: co2cast data add {roles.name} {roles.path}"
        )
    dataset = Dataset.from_table(table, roles) if roles.target else None
    with workspace.lock(versioning.LOCK):
        versioning.require_complete(workspace)
        old = versioning.keep(workspace, path)
        commit(workspace, projection_files.files_of(path, points))
    new = versioning.version_of(workspace, path)
    terminal.say(
        *changes, *_held_editions(dataset, points), f"The dataset is now {new}.", *way_back(path.stem, old, new)
    )
    terminal.next_steps([(f"co2cast forecast data={roles.name}", "a trained model takes today's projections")])


def _held_editions(dataset: Dataset | None, points: pd.DataFrame) -> list[str]:
    if points.empty:
        return []
    return [f"The dataset's projections: {editions_in(points)}.", *(unused_notes(dataset, points) if dataset else [])]


def show_editions(points: pd.DataFrame) -> None:
    if len(points):
        editions = overview(points).astype(dict.fromkeys(("origin", "first_year", "last_year"), str))
        terminal.table("Editions of outside projections", tables.worded(editions), most=len(editions))


def _confirmed(workspace: Workspace, roles: Roles) -> tuple[Confirmed, ...]:
    """The confirmed breaks, each with the values that it covers before the update."""
    if all(entry.values for entry in roles.breaks):
        return roles.breaks
    try:
        stored = Dataset.from_table(read_with_roles(workspace.table(roles.name), roles), roles)
    except UserError:  # there is no table yet, or this update is to mend it
        return roles.breaks
    return with_confirmed_values(stored).roles.breaks


def _contents(frame: pd.DataFrame, roles: Roles) -> list[str]:
    yearly = frame.drop(columns=month_columns(frame, roles.indicators))
    lines = [f"Regions ({frame['region'].nunique():,}): {listing(frame['region'].unique(), 5)}."]
    if roles.aggregates:
        lines.append(f"Aggregates, kept out of pooled training: {listing(roles.aggregates, 5)}.")
    series = list(yearly.columns[2:])
    if series:
        years = (yearly.dropna(subset=series, how="all") if roles.indicators else yearly)["year"]
        lines.append(f"Years: {years.min()}-{years.max()}, in {counted(len(years), 'row')}.")
        lines.append(f"Series ({len(series):,}): {listing(map(repr, series), 12)}.")
    known = {name: months_known(frame, name) for name in roles.indicators}
    ends = [f"{name!r} to {known[name][-1]}" for name in roles.indicators if known[name]]
    return [*lines, f"Indicators ({len(ends)}): {listing(ends, 12)}."] if ends else lines


def _understood(roles: Roles, table: Table) -> list[str]:
    lines = []
    if not table.has_regions and not roles.place and table.frame["region"].iloc[0] == roles.name:
        lines.append("The one region is named after the dataset. To name it, add regions=NAME.")
    if any("\ufffd" in name for name in table.frame.columns):
        lines.append("Some names have letters that were lost before this file was saved; they show as \ufffd.")
    if roles.target:
        derived = "" if roles.target in table.frame else f", derived as the sum of {counted(len(roles.parts), 'part')}"
        lines.append(f"Target: {roles.target!r}{derived}. Drivers: {listing(roles.drivers) or 'none'}.")
        lines.append(f"Sectors: {listing(roles.series[1:]) or 'none'}.")
    return lines


def _next_steps(
    workspace: Workspace, roles: Roles, before: pd.DataFrame | None, frame: pd.DataFrame
) -> list[tuple[str, str]]:
    name = roles.name
    steps = [(f"co2cast data show {name}", "coverage, gaps and jumps")]
    if not roles.target:
        return [*steps, (f"edit conf/data/{name}.yaml", "set target, subtasks and drivers")]
    has_runs = (workspace.artifacts / name).is_dir() or "MLFLOW_TRACKING_URI" in os.environ
    if has_runs and before is not None and _has_later_totals(before, frame, roles):
        steps.append((f"co2cast score data={name}", "set earlier forecasts against the new years"))
    steps.append((f"co2cast sweep data={name}", "tune a model"))
    if roles.indicators:
        steps.append((f"co2cast nowcast data={name}", "estimate the latest years from their months, with a model"))
    return steps


def _has_later_totals(before: pd.DataFrame, frame: pd.DataFrame, roles: Roles) -> bool:
    def last_years(table: pd.DataFrame) -> pd.Series:
        totals = with_sums(table, roles).reindex(columns=[*KEYS, roles.target]).dropna()
        return totals.groupby("region")["year"].max()

    added_years = last_years(frame) - last_years(before)
    return bool((added_years > 0).any())


def findings(table: Table, roles: Roles) -> tuple[list[str], Roles, Dataset | None]:
    """What the checks say of this table, the roles with the breaks that its file confirms, and it as a dataset.

    A table that cannot be used with the roles is refused.
    """
    if not roles.target:
        return [], roles, None
    dataset = Dataset.from_table(table, roles.model_copy(update={"region": "all"}))
    summed = [name for name in dataset.names(~dataset.pooled) if name not in roles.aggregates]
    sums = [f"Sums of other regions, and so aggregates too: {listing(summed)}."] if summed else []
    breaks = notes_on_cells(dataset)
    more = [f"`co2cast data show {roles.name}` lists all {len(breaks)} breaks."] if breaks[MOST_BREAKS:] else []
    confirmed = roles.model_copy(update={"breaks": dataset.roles.breaks})
    hints = economy_hints(dataset.roles, list(table.frame.columns[2:]))
    return [*sums, *hints, *breaks[:MOST_BREAKS], *more], confirmed, dataset


def notes_on_cells(dataset: Dataset) -> list[str]:
    """A sentence on each break, and on the months that a nowcast would leave out."""
    notes = [each.note for each in find_breaks(dataset)]
    if dataset.indicators:
        doubts = Doubts.of(dataset, learn_scales(dataset))
        breaks = doubts.breaks(dataset.regions)
        notes += [each.note for each in breaks]
        notes += [each.left_out_note for each in doubts.left_out() if each not in breaks]
    return notes


def commit(workspace: Workspace, files: Mapping[Path, bytes | None]) -> None:
    """Write or remove these files, and write data.dvc; or leave them all as they were."""

    def put(path: Path, content: bytes | None) -> None:
        if content is None:
            path.unlink(missing_ok=True)
        else:
            workspace.write(path, content)

    def content_of(path: Path) -> bytes | None:
        return path.read_bytes() if path.exists() else None

    before = {path: content_of(path) for path in files}
    try:
        for path, content in files.items():
            put(path, content)
        versioning.commit(workspace)
    except BaseException:
        for path, original in reversed(before.items()):
            if content_of(path) != original:
                put(path, original)
        raise


def frame_in(path: Path) -> pd.DataFrame | None:
    """The table that is about to be replaced, if there is one that can be read."""
    try:
        return read_table(path).frame
    except UserError:
        return None


def way_back(name: str, old: versioning.Version | None, new: versioning.Version) -> list[str]:
    return [f"To go back: co2cast data restore {name} {old.short}"] if old and old.md5 != new.md5 else []
