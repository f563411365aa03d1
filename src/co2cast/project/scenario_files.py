"""The scenarios of a workspace."""

from functools import partial
from typing import Any

from co2cast.data.dataset import Dataset
from co2cast.drivers.scenarios import Scenario
from co2cast.errors import UserError, unknown
from co2cast.project import layers
from co2cast.project.workspace import Workspace


def load_scenario(workspace: Workspace, name: str, dataset: Dataset) -> Scenario:
    return Scenario.parse(name, _content(workspace, name), dataset, partial(_content, workspace))


def _content(workspace: Workspace, name: str) -> Any:
    if name not in (names := layers.options(workspace, "scenario")):
        raise unknown("scenario", name, names)
    content = layers.parsed(layers.file_in_force(workspace, f"scenario/{name}.yaml")) or {}
    if isinstance(content, dict) and (table := content.get("table")) is not None:
        places = [folder / str(table) for folder in (workspace.conf / "scenario", workspace.root)]
        if not (found := [place for place in places if place.is_file()]):
            raise UserError(
                f"conf/scenario/{name}.yaml: its table {table} is neither beside it nor at the workspace's top."
            )
        content["table"] = found[0]
    return content
