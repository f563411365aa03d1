"""`data show`: a table's coverage, jumps and correlations."""

import pandas as pd

from co2cast.data import quality
from co2cast.data.dataset import Dataset
from co2cast.data.editions import unused_notes
from co2cast.data.loading import read_with_roles, with_sums
from co2cast.data.roles import Roles
from co2cast.data.updates import month_columns
from co2cast.errors import counted
from co2cast.project import versioning
from co2cast.project.delivery import OutFolder
from co2cast.project.projection_files import stored_points
from co2cast.project.settings import Settings
from co2cast.project.workspace import Workspace, table_path
from co2cast.reporting import tables
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.storing import notes_on_cells, show_editions

MOST_IN_HEAT_MAP = 80


def show(settings: Settings) -> pd.DataFrame:
    from co2cast.reporting.model_figures import heat_map

    workspace = Workspace.find()
    roles = settings.data
    path = table_path(workspace, roles)
    table = read_with_roles(path, roles)
    points = stored_points(path)
    frame = with_sums(table.frame, roles)
    notes = []
    months = month_columns(frame, roles.indicators)
    in_use = frame.drop(columns=months)
    if roles.target:
        dataset = Dataset.from_table(table, roles)
        in_use = quality.as_frame(dataset)
        notes = [*quality.data_notes(dataset), *notes_on_cells(dataset), *unused_notes(dataset, points)]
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
    show_editions(points)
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
    place = {name: number for number, name in enumerate(role_of)}
    coverage.insert(1, "role", coverage["series"].map(role_of))
    return coverage.sort_values("series", key=lambda series: series.map(place), kind="stable", ignore_index=True)
