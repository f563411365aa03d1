"""`data add`, `data fetch`, `data empty` and `data restore`: new versions of a dataset.

The rule for updates is in `data/updates.py`.
"""

import dataclasses
import shlex
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from co2cast.data.loading import read_with_roles
from co2cast.data.reading import ReadOptions, Source, Table
from co2cast.data.reading.opening import Opener
from co2cast.data.revisions import describe_changes, describe_kept
from co2cast.data.roles import Roles
from co2cast.data.selections import Selection
from co2cast.data.updates import KEYS, Mismatch, emptied, month_columns, series_of, updated, without_series
from co2cast.errors import UserError, unknown
from co2cast.project import layers, recipes, versioning
from co2cast.project.projection_files import stored_points
from co2cast.project.provenance import Provenance, restored_files
from co2cast.project.recipes import Recipe
from co2cast.project.sources import WITHHELD, Added, portable, recordable
from co2cast.project.workspace import Workspace, projections_path, table_path
from co2cast.workflows.steps import fetching, given_files, recipe_roles, terminal
from co2cast.workflows.steps.given_projections import AsProjection, GivenPoints, sorted_out, without_editions
from co2cast.workflows.steps.given_roles import GivenRoles, indicator_changes, role_changes
from co2cast.workflows.steps.stored_dataset import (
    current_frame,
    current_points,
    dataset_roles,
    locked_dataset,
    required_table,
)
from co2cast.workflows.steps.storing import UnfitTable, commit, findings, frame_in, store, store_points, way_back


def add(
    name: str,
    files: Sequence[str | Source] = (),
    options: ReadOptions | None = None,
    roles: GivenRoles | None = None,
    *,
    projection: AsProjection | None = None,
    replace: bool | Sequence[str] = False,
    force: bool = False,
    remember: bool = False,
) -> Table:
    """Add and revise what the files cover, and keep the rest. Without files, only the roles change.

    Args:
        projection: How to read the files as outside projections. A table of projections needs none.
        replace: Drop the rest of the table; or, given names, the rest of those series. Projections stay.
        force: Accept values that seem to be in another unit.
        remember: Record the files' addresses for `fetch`, though they are no local paths.
    """
    workspace = Workspace.find()
    options = options or ReadOptions()
    roles = roles or GivenRoles()
    sources = [file if isinstance(file, Source) else Source(file) for file in files]
    with locked_dataset(workspace, name) as existing:
        opener = Opener()
        with terminal.working("Reading"):
            sources, given_points = sorted_out(sources, options, projection or AsProjection(), existing, opener)
        if given_points.frames and not sources and replace:
            raise UserError(
                "replace= is for a table. An edition of projections replaces the one of its source and origin. "
                f"To remove others, run `co2cast data empty {name} projection=SOURCE`."
            )
        if given_points.frames and not sources and roles == GivenRoles():
            return _with_editions(workspace, existing, given_points)
        if not sources:
            return _rewritten(
                workspace, existing, required_table(workspace, existing), roles, given_points=given_points
            )
        points = current_points(workspace, existing)
        own_place = workspace.table(name).resolve()
        is_own_source = own_place in [Path(each.address).expanduser().resolve() for each in sources]
        starts_afresh = replace is True or is_own_source
        stored = current_frame(workspace, existing, must_be_readable=not starts_afresh)
        with terminal.working("Reading"):
            given = given_files.read_files(sources, options, existing, stored, opener)
        provenance = Provenance()
        if stored is not None and replace is not True:
            provenance = Provenance.of(workspace, name, stored)

        if stored is None or starts_afresh:
            table = _with_indicators(given, existing)
            changes = _role_changes(roles, existing, table)
        else:
            region = given_files.new_region_name(stored, given, existing)
            if region:
                stored = stored.assign(region=region)
                provenance = provenance.with_region_named(region)
                points = points.assign(region=points["region"].replace(name, region))
            given = given_files.in_regions_of(stored, given, options)
            table = _updated_table(stored, given, existing, replace, force)
            changes = _role_changes(roles, existing, table)
            if not force:
                given_files.require_known_names(stored, given.frame, _changed(existing, changes), given.indicators)

        if not is_own_source:
            added = _added(workspace, provenance, sources, options, given, remember)
            provenance = provenance.with_import(added, given.frame)
        kept = describe_kept(table.frame, given.frame, table.indicators)
        if kept and not given_files.is_months_alone(given):
            kept.append("replace=true would drop them, and `co2cast data empty` empties single cells.")
        with _hint_at_series(replace):
            store(
                workspace,
                existing,
                table,
                changes,
                provenance,
                points,
                given_points=given_points,
                kept=kept,
                is_own_source=is_own_source,
            )
    return table


def fetch(
    name: str | None = None,
    source: str | None = None,
    mirror: str | None = None,
    force: bool = False,
    *,
    replace: bool | Sequence[str] = False,
    remember: bool = False,
    **urls: str,
) -> Table:
    """Read a dataset's sources, and take in what they have changed or withdrawn since they were last read.

    Args:
        source: A recipe. By default the sources are those on record.
        mirror: Takes the place of every address's scheme and host.
        force: Accept a download that has lost many values, or that seems to be in another unit.
        replace: Drop what the sources do not give today, in the whole table or in the series named.
        remember: Record `mirror` and `urls`, though they are no local paths.
        **urls: Another address or a path for a file, as `co2_url=` for the file `co2`.
    """
    workspace = Workspace.find()
    name = name or source or recipes.DEFAULT
    with locked_dataset(workspace, name) as existing:
        stored = current_frame(workspace, existing, must_be_readable=replace is not True)
        before = Provenance.of(workspace, name, stored)
        record = fetching.record_for(workspace, existing, before.record, source, replace is True)
        sources = fetching.Fetch.of(workspace, existing, record, mirror, urls, remember)
        recipe = sources.recipe
        if recipe and record.source:
            recipe_roles.require_related(existing, recipe, record.source)
        try:
            with _remedies():
                with terminal.working("Fetching"):
                    tables = sources.read(stored, before.readings, force)
                if stored is not None and not (force or replace):
                    tables = sources.without_misfits(tables, stored, before.readings)
                first, *_ = tables.values()
                today = {key: table.frame for key, table in tables.items()}
                indicators = [*existing.indicators, *(name for each in tables.values() for name in each.indicators)]
                if recipe and stored is not None:
                    stored = without_series(stored, recipe.retired.successors(first.frame.columns))
                replaced = replace is True or _replaced_series(replace, tables.values())
                frame = fetching.fetched_table(stored, before.readings, today, indicators, replaced, force)
        except UserError as error:
            failure = UserError(f"Nothing was changed. {error}")
            failure.add_note(sources.by_hand())
            raise failure from None

        notes = list(dict.fromkeys(note for table in tables.values() for note in table.notes))
        aggregates = [region for table in tables.values() for region in table.aggregates]
        table = dataclasses.replace(first, frame=frame, notes=notes, aggregates=aggregates, indicators=indicators)
        table = _with_indicators(table, existing)
        settled = recipe_roles.settled(workspace, existing, recipe, table) if recipe else recipe_roles.Settled()
        table = dataclasses.replace(table, notes=[*notes, *settled.notes])
        roles = _changed(existing, settled.changes)
        changes = settled.changes | indicator_changes(GivenRoles(), roles, table.indicators)
        points = current_points(workspace, existing)
        with terminal.working("Fetching projections"):
            given_points = sources.read_projections(frame, roles, points)
        kept = [*fetching.kept_lines(frame, today.values(), indicators), *sources.missing_lines()]
        provenance = Provenance(sources.recorded, sources.readings(today, before.readings, frame))
        with _hint_at_series(replace):
            store(
                workspace,
                existing,
                table,
                changes,
                provenance,
                points,
                given_points=given_points,
                kept=kept,
                beside=settled.copies,
            )
    if mirror or urls:
        _say_what_is_withheld([sources.recorded.mirror, *sources.recorded.urls.values()])
    return table


def empty(name: str, series: Sequence[str] = (), regions: Sequence[str] = (), periods: Sequence[str] = ()) -> Table:
    """Empty the cells of these series, regions and periods. What is left out stands for all.

    Args:
        periods: Years, months or quarters, as "2024", "1990-1995", "2025-07" or "2025-Q3".
    """
    selection = Selection.parse({"series": series, "regions": regions, "periods": periods}, "The cells to empty")
    if not (series or regions or periods):
        raise UserError("Name the cells to empty with series=, regions= or periods=.")
    workspace = Workspace.find()
    with locked_dataset(workspace, name) as existing:
        stored = required_table(workspace, existing)
        selection.require_known(stored.frame, existing.indicators)
        cells = selection.cells(stored.frame, existing.indicators)
        if not (cells & stored.frame.set_index(KEYS).notna()).any(axis=None):
            raise UserError(f"Those cells have no values. `co2cast data show {name}` lists each series' periods.")
        frame = emptied(stored.frame, cells, existing.indicators)
        if frame.empty:
            raise UserError("That would empty the whole table. Name fewer series, regions or periods.")
        return _rewritten(workspace, existing, stored, GivenRoles(), frame)


def remove_editions(name: str, chosen: AsProjection) -> None:
    """Remove a source's projections or, given an origin, one edition of them."""
    workspace = Workspace.find()
    with locked_dataset(workspace, name) as existing:
        table = required_table(workspace, existing)
        path = table_path(workspace, existing)
        points, changes = without_editions(stored_points(path), chosen)
        store_points(workspace, existing, path, table, points, changes)


def restore(name: str, version: str) -> Table | None:
    """Bring back the very bytes, which may be a user's own file. None if they are no table that fits the roles."""
    workspace = Workspace.find()
    if name not in layers.options(workspace, "data"):
        raise unknown("dataset", name, layers.options(workspace, "data"))
    path = workspace.table(name)
    content = versioning.stored_table(workspace, version)
    projections = versioning.stored_projections(workspace, version)
    with workspace.lock(workspace.portable(path)), workspace.lock(versioning.LOCK):
        versioning.require_complete(workspace, besides=path)
        old = versioning.keep(workspace, path) if path.exists() else None
        before = frame_in(path)
        loses_projections = projections is None and projections_path(path).exists()
        files = {**restored_files(workspace, name, content), path: content, projections_path(path): projections}
        commit(workspace, files)
    new = versioning.version_of(workspace, path)
    terminal.say(f"Restored {new}.")
    if loses_projections:
        terminal.say("That version has no projections, so the dataset now has none.")
    table = _as_dataset(workspace, name)
    if table and before is not None:
        terminal.say(*describe_changes(before, table.frame, table.indicators))
    terminal.say(*way_back(name, old, new))
    return table


def _as_dataset(workspace: Workspace, name: str) -> Table | None:
    """A restored table. Whatever keeps it from being used is said, not raised."""
    try:
        roles = dataset_roles(workspace, name)
        table = read_with_roles(workspace.table(name), roles)
        found, *_ = findings(table, roles)
        terminal.say(*found)
    except UserError as error:
        terminal.say(f"It cannot be used as {name!r} until it is imported again or the roles are changed. {error}")
        return None
    if workspace.root / roles.path != workspace.table(name):
        terminal.say(f"conf/data/{name}.yaml reads {roles.path}. To use this table, set path: data/{name}.csv there.")
    return table


def _with_editions(workspace: Workspace, existing: Roles, given: GivenPoints) -> Table:
    table = required_table(workspace, existing)
    path = table_path(workspace, existing)
    points, changes = given.joined(stored_points(path), table.frame, existing)
    store_points(workspace, existing, path, table, points, changes)
    return table


def _updated_table(
    stored: pd.DataFrame, given: Table, existing: Roles, replace: bool | Sequence[str], force: bool
) -> Table:
    rest = without_series(stored, _replaced_series(replace, [given]))
    with _remedies():
        frame = updated(rest, given.frame, [*existing.indicators, *given.indicators], force=force)
    return _with_indicators(dataclasses.replace(given, frame=frame), existing)


def _changed(roles: Roles, changes: dict[str, Any]) -> Roles:
    return Roles.parse(roles.model_dump() | changes, "The roles")


def _rewritten(
    workspace: Workspace,
    existing: Roles,
    stored: Table,
    roles: GivenRoles,
    frame: pd.DataFrame | None = None,
    given_points: GivenPoints | None = None,
) -> Table:
    """Store the table again with other roles or another frame. Its sources have said nothing new."""
    provenance = Provenance.of(workspace, existing.name, stored.frame)
    table = _with_indicators(stored if frame is None else dataclasses.replace(stored, frame=frame), existing)
    changes = _role_changes(roles, existing, table)
    store(
        workspace, existing, table, changes, provenance, current_points(workspace, existing), given_points=given_points
    )
    return table


def _added(
    workspace: Workspace,
    provenance: Provenance,
    sources: Sequence[Source],
    options: ReadOptions,
    given: Table,
    remember: bool,
) -> Added:
    """The import as it goes on record."""
    record = provenance.record
    files = record.files(Recipe.named(workspace, record.source) if record.source else None)
    public = {file.url for file in files.values()}
    recorded = []
    for source in sources:
        address = portable(workspace, str(source.address))
        recorded.append(Source(recordable(address, remember or address in public), source.options))
    _say_what_is_withheld([source.address for source in recorded])
    indicators = given.indicators if given_files.is_months_alone(given) else []
    return Added.of(recorded, options, indicators, taken=files)


def _say_what_is_withheld(addresses: Collection[object]) -> None:
    if WITHHELD in addresses:
        terminal.note(
            "An address is not recorded, as it may hold a token. To fetch it again unasked, add remember=true."
        )


def _with_indicators(table: Table, existing: Roles) -> Table:
    """The table with the names of all the indicators that it now has, the dataset's own first."""
    names = dict.fromkeys([*existing.indicators, *table.indicators])
    return dataclasses.replace(table, indicators=[name for name in names if month_columns(table.frame, [name])])


def _role_changes(given: GivenRoles, existing: Roles, table: Table) -> dict[str, Any]:
    yearly = table.frame.columns[2:].drop(month_columns(table.frame, table.indicators))
    return role_changes(given, existing, list(yearly)) | indicator_changes(given, existing, table.indicators)


def _replaced_series(replace: bool | Sequence[str], tables: Collection[Table]) -> list[str]:
    """Those that replace= names. The import must have them, or a slip would drop a series."""
    if isinstance(replace, bool):
        return []
    names = [replace] if isinstance(replace, str) else list(replace)
    offered = [name for table in tables for name, _ in series_of(table.frame.columns, table.indicators)]
    for name in names:
        if name not in offered:
            raise unknown("series in replace=", name, offered)
    return names


@contextmanager
def _remedies() -> Iterator[None]:
    try:
        yield
    except Mismatch as error:
        remedies = []
        if error.series:
            names = ",".join(f'"{name}"' if "," in name else name for name in error.series)
            remedies.append(
                f"Convert the values, or drop the stored ones: {shlex.quote(f'replace={names}')} does so for "
                "these series alone, and replace=true for the whole table."
            )
        if error.may_be_right:
            remedies.append("If the values are right as they are, add force=true.")
        raise UserError(" ".join([str(error), *remedies])) from None


@contextmanager
def _hint_at_series(replace: bool | Sequence[str]) -> Iterator[None]:
    try:
        yield
    except UnfitTable as error:
        if replace is True:
            error.add_note("replace=true drops all that the import lacks. To replace only some series, name them.")
        raise
