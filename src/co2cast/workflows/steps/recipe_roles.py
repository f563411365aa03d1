"""The roles that a dataset has after a recipe has been run: the recipe's at first, and from then on the user's."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from co2cast.data.dataset import Dataset
from co2cast.data.reading import Table
from co2cast.data.reading.regions import RegionIndex
from co2cast.data.roles import Roles
from co2cast.errors import UserError, about, listing
from co2cast.migrations.retired_columns import renamed
from co2cast.outlook import policy
from co2cast.project import layers
from co2cast.project.recipes import Recipe
from co2cast.project.workspace import Workspace


@dataclass
class Settled:
    changes: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    copies: dict[Path, bytes] = field(default_factory=dict)  # of files as they were


def require_related(existing: Roles, recipe: Recipe, source: str) -> None:
    """Before anything is downloaded."""
    offered = recipe.meanings
    if existing.target and offered.target and not set(existing.series) & set(offered.series):
        raise UserError(
            f"{existing.name!r} predicts {existing.target!r}, which the source {source!r} does not have. For a dataset "
            f"of that source, run `co2cast data fetch NEW_NAME source={source}`; for a newer file of this one, "
            f"`co2cast data add {existing.name} FILE`."
        )


def settled(workspace: Workspace, existing: Roles, recipe: Recipe, table: Table) -> Settled:
    result = _following(workspace, existing, recipe, table) if existing.target else _first(recipe, table)
    roles = Roles.parse(existing.model_dump() | result.changes, "The roles")
    # A sum of fewer members would pass for the whole group's.
    index = RegionIndex(list(table.frame["region"].unique()))
    recipes_groups = [group for group in roles.groups if group in recipe.meanings.groups and group.regions != "all"]
    for group in recipes_groups:
        absent = [name for name in group.regions if index.find(name) is None]
        if absent:
            roles = roles.model_copy(update={"groups": tuple(each for each in roles.groups if each != group)})
            result.changes["groups"] = roles.groups
            result.notes.append(f"Left out the group {group.name!r}, as the table lacks {listing(absent, 3)}.")
    if roles.target and not existing.target:
        with about("Nothing was imported, as the table does not fit the source's roles"):
            dataset = Dataset.from_table(table, roles.model_copy(update={"region": "all"}))
        binding = {target for target, _ in policy.applicable(dataset)}
        result.changes["policy"] = [target for target in roles.policy if target in binding]
        idle = [target.name for target in roles.policy if target not in binding]
        if idle:
            result.notes.append(f"Left out targets whose region or base year the table lacks: {listing(idle)}.")
    return result


def _first(recipe: Recipe, table: Table) -> Settled:
    columns = table.frame.columns
    source = recipe.meanings.source
    notes = [f"Source: {source}"] if source else []
    retired = recipe.retired.among(columns)
    if retired:
        notes.append(f"These columns are of a layout that the publisher has retired: {listing(retired)}.")
    return Settled(recipe.retired.roles_for(recipe.roles, columns), notes)


def _following(workspace: Workspace, existing: Roles, recipe: Recipe, table: Table) -> Settled:
    """The user's roles stay, except that those of a retired column move to its successor."""
    replaced = recipe.retired.successors(table.frame.columns)
    successors = {old: new for old, new in replaced.items() if old in existing.drivers}
    if not successors:
        return Settled()
    content = layers.file_in_force(workspace, f"data/{existing.name}.yaml").read_bytes()
    copy = workspace.config("data", existing.name).with_suffix(f".before-{hashlib.sha256(content).hexdigest()[:8]}")
    notes = [
        f"The publisher has replaced {listing(f'{old} with {new}' for old, new in successors.items())}. "
        f"The roles now name the new series; the old roles are kept as {workspace.portable(copy)}.",
        "Earlier models keep the table that they were trained on, and take nothing from this one. "
        f"Train a new one with `co2cast sweep data={existing.name}`, promote it with force=true, as the champion "
        "cannot be tested on this table, and change the names in your scenarios.",
    ]
    labels = {"labels": existing.labels or recipe.meanings.labels}
    return Settled(renamed(existing.model_dump(), successors) | labels, notes, {copy: content})
