"""`data add`, `data fetch` and `data restore`: new versions of a dataset."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import pandas as pd

from co2cast.data.breaks import find_breaks
from co2cast.data.loading import build_dataset, read_with_roles, respelt
from co2cast.data.reading import ReadOptions, Table, read_table, read_tables
from co2cast.data.revisions import describe_changes
from co2cast.data.roles import Roles
from co2cast.data.spreadsheet import csv_text
from co2cast.errors import UserError, listing, unknown
from co2cast.project import layers, owid, role_file, versioning
from co2cast.project.config import configure
from co2cast.project.workspace import Workspace
from co2cast.workflows import terminal

NOT_NAMES = ("null", "true", "false", "inf", "nan")  # to Hydra
MOST_BREAKS = 5  # that an import prints; `data show` has them all


@dataclass(frozen=True)
class GivenRoles:
    """Roles stated at import. In a list, * stands for any characters."""

    target: str | None = None
    subtasks: tuple[str, ...] | None = None
    parts: tuple[str, ...] | None = None  # they sum to the target, which is derived if the table lacks it
    drivers: tuple[str, ...] | None = None


def add(name: str, files: Sequence[str], options: ReadOptions | None = None, roles: GivenRoles | None = None) -> Table:
    workspace, options = Workspace.find(), options or ReadOptions()
    existing = _existing(workspace, name)
    place = options.regions[0] if len(options.regions) == 1 else existing.place or name
    with terminal.working("Reading"):
        table = respelt(read_tables(files, replace(options, default_region=place)), existing)
    changes = _changes(roles or GivenRoles(), existing, list(table.frame.columns[2:]))
    _store(workspace, existing, table, changes, files)
    return table


def fetch(name: str = "owid", co2_url: str = owid.CO2_URL, energy_url: str = owid.ENERGY_URL) -> Table:
    workspace = Workspace.find()
    existing = _existing(workspace, name)
    with terminal.working("Downloading Our World in Data's CO2 and energy tables"):
        table = owid.download(co2_url, energy_url)
    _store(workspace, existing, table, {} if existing.target else owid.ROLES)
    return table


def restore(name: str, version: str) -> Table | None:
    """Bring back the very bytes, which may be a user's own file. None if they are no table that fits the roles."""
    workspace = Workspace.find()
    if name not in layers.options(workspace, "data"):
        raise unknown("dataset", name, layers.options(workspace, "data"))
    path, content = workspace.table(name), versioning.stored_table(workspace, version)
    with workspace.lock(versioning.LOCK):
        versioning.require_complete(workspace, besides=path)
        old = versioning.keep(workspace, path) if path.exists() else None
        before = _frame_in(path)
        _commit(workspace, {path: content})
    new = versioning.version_of(workspace, path)
    terminal.say(f"Restored {new}.")
    table = _as_dataset(workspace, name)
    if table and before is not None:
        terminal.say(*describe_changes(before, table.frame))
    terminal.say(*_way_back(name, old, new))
    return table


def _as_dataset(workspace: Workspace, name: str) -> Table | None:
    """A restored table. Whatever keeps it from being used is said, not raised."""
    try:
        roles = _existing(workspace, name)
        table = read_with_roles(workspace.table(name), roles)
        terminal.say(*_findings(table, roles))
    except UserError as error:
        terminal.say(f"It cannot be used as {name!r} until it is imported again or the roles are changed. {error}")
        return None
    if workspace.root / roles.path != workspace.table(name):
        terminal.say(f"conf/data/{name}.yaml reads {roles.path}. To use this table, set path: data/{name}.csv there.")
    return table


def _existing(workspace: Workspace, name: str) -> Roles:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", name) or name.lower() in NOT_NAMES:
        raise UserError(f"{name!r} cannot name a dataset. Start with a letter, and use letters, digits, _ and -.")
    if name in layers.options(workspace, "data"):
        return configure(f"data={name}").data
    return Roles(name=name, path=f"data/{name}.csv")


def _changes(given: GivenRoles, existing: Roles, columns: list[str]) -> dict[str, Any]:
    target = given.target or existing.target

    def expand(patterns: Sequence[str], taken: Sequence[str] = ()) -> list[str]:
        names = []
        for pattern in patterns:
            like = [c for c in columns if "*" in pattern and fnmatchcase(c, pattern) and c not in (target, *taken)]
            if pattern not in columns and not like:
                raise unknown("column", pattern, columns)
            names += [pattern] if pattern in columns else like
        return list(dict.fromkeys(names))

    changes: dict[str, Any] = {"target": given.target} if given.target else {}
    if given.parts is not None:
        changes |= {"target": (target := target or "total"), "subtasks": expand(given.parts)}
        if target not in columns and ("*" in target or get_close_matches(target, columns, cutoff=0.85)):
            raise UserError(f"{unknown('column', target, columns)} For a new total, choose a name unlike these.")
        replaced = {target} | ({existing.target} - set(columns))  # the old target too, if it was derived
        others = [rule.model_dump() for rule in existing.sums if rule.total not in replaced]
        changes["sums"] = [*others, {"total": target, "of": changes["subtasks"]}]
    elif given.target and given.target not in (*columns, *(rule.total for rule in existing.sums)):
        raise UserError(f"{unknown('column', given.target, columns)} To derive it as a sum, name its parts=.")
    if given.subtasks is not None:
        changes["subtasks"] = expand(given.subtasks)
    if given.drivers is not None:
        changes["drivers"] = expand(given.drivers, changes.get("subtasks", existing.subtasks))
    return changes


def _store(
    workspace: Workspace, existing: Roles, table: Table, changes: Mapping[str, Any], sources: Sequence[str] = ()
) -> None:
    name, frame = existing.name, table.frame
    aggregates = list(dict.fromkeys([*existing.aggregates, *table.aggregates]))
    changes = {"path": f"data/{name}.csv", **changes} | ({"aggregates": aggregates} if aggregates else {})
    roles = Roles.parse(existing.model_dump() | changes, "The roles")
    try:
        findings = _findings(table, roles)
    except UserError as error:
        raise UserError(f"Nothing was imported, as the table does not fit the roles of {name!r}. {error}") from None
    path, config = workspace.table(name), workspace.config("data", name)
    with workspace.lock(versioning.LOCK):
        versioning.require_complete(workspace)
        old = versioning.keep(workspace, path) if path.exists() else None
        before, copies = _frame_in(path), {}
        if old and _is_among(path, sources) and (before is None or csv_text(before).encode() != path.read_bytes()):
            # The user's own file, maybe the only copy. DVC's cache is not enough: `dvc gc` empties it.
            copies[path.with_suffix(f".original-{old.md5[:8]}.csv")] = path.read_bytes()
        in_force = layers.file_in_force(workspace, f"data/{name}.yaml")
        if in_force.exists() and roles == existing:  # byte for byte, so that an unedited file is still known as one
            edited = in_force.read_bytes()
        else:
            edited = role_file.edited(in_force.read_bytes().decode() if in_force.exists() else None, name, changes)
        _commit(workspace, copies | {path: csv_text(frame).encode(), config: edited})
    new = versioning.version_of(workspace, path)
    terminal.say(
        *table.notes,
        f"Regions ({frame['region'].nunique():,}): {listing(frame['region'].unique(), 5)}.",
        *[f"Aggregates, kept out of pooled training: {listing(aggregates, 5)}."] * bool(aggregates),
        f"Years: {frame['year'].min()}-{frame['year'].max()}, in {len(frame):,} rows.",
        f"Series ({len(frame.columns) - 2:,}): {listing(map(repr, frame.columns[2:]), 12)}.",
        *_understood(roles, table),
        *findings,
        f"Wrote {new}, and conf/data/{name}.yaml.",
        *[f"Your own file is kept as {workspace.portable(copy)}." for copy in copies],
        *(describe_changes(before, frame) if before is not None else []),
        *_way_back(name, old, new),
    )
    step = (
        (f"co2cast sweep data={name}", "tune a model")
        if roles.target
        else (f"edit conf/data/{name}.yaml", "set target, subtasks and drivers")
    )
    terminal.next_steps([(f"co2cast data show {name}", "coverage, gaps and jumps"), step])


def _understood(roles: Roles, table: Table) -> list[str]:
    lines = []
    if not table.has_regions and not roles.place and table.frame["region"].iloc[0] == roles.name:
        lines.append("The one region is named after the dataset. To name it, add regions=NAME.")
    if any("\ufffd" in name for name in table.frame.columns):
        lines.append("Some names have letters that were lost before this file was saved; they show as \ufffd.")
    if roles.target:
        derived = f", derived as the sum of its {len(roles.parts)} parts" * (roles.target not in table.frame)
        lines.append(f"Target: {roles.target!r}{derived}. Drivers: {listing(roles.drivers) or 'none'}.")
        lines.append(f"Sectors: {listing(roles.series[1:]) or 'none'}.")
    return lines


def _findings(table: Table, roles: Roles) -> list[str]:
    """What the checks on a dataset say of this table. One that cannot be used with the roles is refused."""
    if not roles.target:
        return []
    dataset = build_dataset(table, roles.model_copy(update={"region": "all"}))
    summed = [name for name in dataset.names(~dataset.pooled) if name not in roles.aggregates]
    sums = [f"Sums of other regions, and so aggregates too: {listing(summed)}."] if summed else []
    return [*sums, *(each.note for each in find_breaks(dataset)[:MOST_BREAKS])]


def _commit(workspace: Workspace, files: Mapping[Path, bytes]) -> None:
    """Write these files and data.dvc, or leave them all as they were."""
    before = {path: path.read_bytes() if path.exists() else None for path in files}
    try:
        for path, content in files.items():
            workspace.write(path, content)
        versioning.commit(workspace)
    except BaseException:
        for path, original in reversed(before.items()):
            if original is None:
                path.unlink(missing_ok=True)
            elif path.read_bytes() != original:
                workspace.write(path, original)
        raise


def _frame_in(path: Path) -> pd.DataFrame | None:
    """The table that is about to be replaced, if there is one that can be read."""
    try:
        return read_table(path).frame
    except UserError:
        return None


def _is_among(path: Path, sources: Sequence[str]) -> bool:
    return path.resolve() in [Path(source).expanduser().resolve() for source in sources]


def _way_back(name: str, old: versioning.Version | None, new: versioning.Version) -> list[str]:
    return [f"To go back: co2cast data restore {name} {old.md5[:8]}"] if old and old.md5 != new.md5 else []
