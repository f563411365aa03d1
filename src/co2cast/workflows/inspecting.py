"""`init`, `validate`, `data list` and `data show`: a workspace and what is in it."""

import shlex
from pathlib import Path

import pandas as pd

from co2cast.data import quality
from co2cast.data.breaks import forecastable
from co2cast.data.dataset import Dataset
from co2cast.data.loading import read_with_roles, with_sums
from co2cast.data.roles import Roles
from co2cast.data.updates import month_columns
from co2cast.data.year_breaks import find_breaks
from co2cast.errors import UserError, counted
from co2cast.outlook import policy
from co2cast.project import layers, versioning
from co2cast.project.config import configure
from co2cast.project.delivery import OutFolder
from co2cast.project.settings import Settings
from co2cast.project.workspace import Workspace, table_path
from co2cast.reporting import tables
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.storing import notes_on_cells

MOST_IN_HEAT_MAP = 80


def init(folder: str = ".") -> Workspace:
    workspace = Workspace(Path(folder).expanduser().resolve())
    if workspace.root.is_file():
        raise UserError(f"{folder} is a file. Name a folder.")
    workspace.create()
    versioning.version_of(workspace, workspace.table("starter"))
    terminal.say(f"The workspace is ready in {workspace.root}.")
    move = [(f"cd {shlex.quote(folder)}", "commands use the nearest workspace")] if workspace.root != Path.cwd() else []
    terminal.next_steps(
        [
            *move,
            ("co2cast sweep", "tune a model on the starter table"),
            ("co2cast data fetch source=edgar", "download current emissions by sector"),
            ("co2cast data add NAME FILE", "bring your own"),
        ]
    )
    return workspace


def validate(settings: Settings) -> None:
    """Check the table against its roles. Each file written changes only if its subject does, for `dvc repro`."""
    workspace, roles = Workspace.find(), settings.data
    dataset = Dataset.from_table(read_with_roles(table_path(workspace, roles), roles), roles)
    if settings.out:
        with OutFolder(workspace, settings.out, "validate").receiving() as results:
            results.write_json("data", {"fingerprint": dataset.fingerprint, "roles": dataset.roles.model_dump()})
            results.write_json("model", settings.model_dump(include={"model", "space", "eval"}))
            results.write_json(
                "rivals",
                {
                    name: configure(f"model={name}").model
                    for name in layers.options(workspace, "model")
                    if name in (*settings.models, *settings.baselines)
                },
            )
    forecastable(dataset, find_breaks(dataset))
    policy.require_sound_targets(dataset)
    terminal.say(
        *quality.data_notes(dataset), *notes_on_cells(dataset), f"{roles.path} fits the roles of {roles.name}."
    )


def list_datasets() -> pd.DataFrame:
    workspace, records = Workspace.find(), []
    workspace.restore_starter()
    for name in layers.options(workspace, "data"):
        try:
            roles = configure(f"data={name}").data
            path = workspace.root / roles.path
            state = str(versioning.version_of(workspace, path)) if path.is_file() else "absent: see data add"
            records.append(
                {"Dataset": name, "Target": roles.target or "not set", "Region": roles.region, "Table": state}
            )
        except UserError as error:
            records.append({"Dataset": name, "Table": str(error)})
    table = pd.DataFrame(records)
    terminal.table("Datasets", tables.worded(table), most=len(table))
    return table


def show(settings: Settings) -> pd.DataFrame:
    from co2cast.reporting.model_figures import heat_map

    workspace, roles = Workspace.find(), settings.data
    path = table_path(workspace, roles)
    table = read_with_roles(path, roles)
    frame, notes = with_sums(table.frame, roles), []
    months = month_columns(frame, roles.indicators)
    in_use = frame.drop(columns=months)
    if roles.target:
        dataset = Dataset.from_table(table, roles)
        in_use, notes = (quality.as_frame(dataset), [*quality.data_notes(dataset), *notes_on_cells(dataset)])
        frame = frame[frame["region"] == dataset.roles.region] if settings.given("data.region") else frame
    coverage = _with_roles_first(quality.coverage(frame, roles.indicators), roles)
    jumps = quality.jumps(frame.drop(columns=months))
    out = OutFolder(workspace, settings.out or workspace.data_summaries / roles.name, "data show")
    with out.receiving() as results:
        results.write_table("coverage", coverage)
        results.write_table("jumps", jumps)
        results.write_figure("correlations", heat_map(quality.correlations(in_use.iloc[:, : 2 + MOST_IN_HEAT_MAP])))
    figure = out.folder / "correlations.png"
    size = f"{counted(frame['region'].nunique(), 'region')}, {counted(len(frame), 'row')}"
    terminal.say(f"{versioning.version_of(workspace, path)}: {size}.")
    terminal.table("Coverage", tables.worded(coverage), 80, "coverage.csv")
    terminal.table("Jumps, which may be breaks in a series", tables.worded(jumps), 8, "jumps.csv")
    terminal.say("", *notes, f"Correlation heat map, with the two tables beside it: {figure}")
    return coverage


def _with_roles_first(coverage: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    names = {
        "target": [roles.target],
        "sector": (*roles.subtasks, *roles.parts),
        "driver": roles.drivers,
        "indicator": roles.indicators,
    }
    role_of: dict[str | None, str] = {}
    for role, columns in names.items():
        role_of |= {name: role for name in columns if name not in role_of}
    place = {name: at for at, name in enumerate(role_of)}
    coverage.insert(1, "role", coverage["series"].map(role_of))
    return coverage.sort_values("series", key=lambda series: series.map(place), kind="stable", ignore_index=True)
