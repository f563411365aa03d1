"""`validate`: whether a table fits its roles."""

from co2cast.data import quality
from co2cast.data.breaks import forecastable
from co2cast.data.dataset import Dataset
from co2cast.data.editions import unused_notes
from co2cast.data.loading import read_with_roles
from co2cast.data.year_breaks import find_breaks
from co2cast.outlook import policy
from co2cast.project import layers
from co2cast.project.config import configure
from co2cast.project.delivery import OutFolder
from co2cast.project.projection_files import stored_points
from co2cast.project.settings import Settings
from co2cast.project.workspace import Workspace, table_path
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.storing import notes_on_cells, show_editions


def validate(settings: Settings) -> None:
    """Check the table against its roles. Each file written changes only if its subject does, for `dvc repro`."""
    workspace = Workspace.find()
    roles = settings.data
    path = table_path(workspace, roles)
    points = stored_points(path)
    dataset = Dataset.from_table(read_with_roles(path, roles), roles, points)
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
    show_editions(points)
    terminal.say(
        *quality.data_notes(dataset),
        *notes_on_cells(dataset),
        *unused_notes(dataset, points),
        f"{roles.path} fits the roles of {roles.name}.",
    )
