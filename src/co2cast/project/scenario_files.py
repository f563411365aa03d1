"""The scenarios of a workspace: those of conf/scenario/ by name, and any other by its path."""

from functools import partial
from pathlib import Path
from typing import Any

from co2cast.data.dataset import Dataset
from co2cast.errors import UserError, unknown
from co2cast.project import layers
from co2cast.project.workspace import Workspace
from co2cast.scenarios.scenario import Scenario

SUFFIXES = (".yaml", ".yml")


def load_scenario(workspace: Workspace, name: str, dataset: Dataset) -> Scenario:
    label = Path(name).stem if name.endswith(SUFFIXES) else name
    return Scenario.parse(label, _content(workspace, name), dataset, partial(_content, workspace))


def _content(workspace: Workspace, name: str) -> Any:
    if name.endswith(SUFFIXES):
        if not (file := workspace.locate(name)).is_file():
            raise UserError(f"There is no scenario file {name}.")
    elif name in (names := layers.options(workspace, "scenario")):
        file = layers.file_in_force(workspace, f"scenario/{name}.yaml")
    else:
        raise unknown("scenario", name, names)
    content = layers.parsed(file) or {}
    if isinstance(content, dict) and (table := content.get("table")) is not None:
        places = [folder / str(table) for folder in (file.parent, workspace.root)]
        if not (found := [place for place in places if place.is_file()]):
            raise UserError(f"Scenario {name!r}: its table {table} is neither beside it nor at the workspace's top.")
        content["table"] = found[0]
    return content
