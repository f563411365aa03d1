"""A dataset as it is stored before an update: its roles, its table and its projections."""

import dataclasses
import re
from collections.abc import Iterator
from contextlib import contextmanager

import pandas as pd

from co2cast.data.editions import no_points
from co2cast.data.loading import read_with_roles
from co2cast.data.reading import Table
from co2cast.data.roles import Roles
from co2cast.errors import UserError
from co2cast.project import layers
from co2cast.project.config import configure
from co2cast.project.projection_files import stored_points
from co2cast.project.sources import record_path
from co2cast.project.workspace import Workspace, projections_path, table_path

NOT_NAMES = ("null", "true", "false", "inf", "nan")  # to Hydra


def dataset_roles(workspace: Workspace, name: str) -> Roles:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]{0,59}", name) or name.lower() in NOT_NAMES:
        raise UserError(f"{name!r} cannot name a dataset. Start with a letter, and use letters, digits, _ and -.")
    if name in layers.options(workspace, "data"):
        return configure(f"data={name}").data
    return Roles(name=name, path=f"data/{name}.csv")


@contextmanager
def locked_dataset(workspace: Workspace, name: str) -> Iterator[Roles]:
    """Its roles. No other command updates it meanwhile, as one of the two updates would be lost."""
    with workspace.lock(f"data/{name}.csv"):
        yield dataset_roles(workspace, name)


def current_table(workspace: Workspace, roles: Roles) -> Table | None:
    """The table that the roles name, if it is a dataset's and is there."""
    has_roles = roles.name in layers.options(workspace, "data")
    if not has_roles and not record_path(workspace, roles.name).exists():
        return None
    try:
        path = table_path(workspace, roles)
    except UserError:
        return None
    if not path.stat().st_size:
        return None
    try:
        return dataclasses.replace(read_with_roles(path, roles), notes=[], indicators=[])
    except UserError as error:
        raise UserError(
            f"The stored table cannot be read, so it cannot be updated. Correct it, or add replace=true. {error}"
        ) from None


def required_table(workspace: Workspace, roles: Roles) -> Table:
    table = current_table(workspace, roles)
    if table is None:
        raise UserError(f"{roles.name!r} has no table yet. Import one with `co2cast data add {roles.name} FILE`.")
    return table


def current_points(workspace: Workspace, roles: Roles) -> pd.DataFrame:
    """The dataset's projections. Its table is about to be written as data/NAME.csv, so those there come first."""
    tables = [workspace.table(roles.name), workspace.root / roles.path]
    for table in tables:
        if projections_path(table).exists():
            return stored_points(table)
    return no_points()


def current_frame(workspace: Workspace, roles: Roles, must_be_readable: bool) -> pd.DataFrame | None:
    try:
        table = current_table(workspace, roles)
    except UserError:
        if must_be_readable:
            raise
        return None
    return table.frame if table else None
