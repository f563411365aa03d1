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
        file = workspace.locate(name)
        if not file.is_file():
            raise UserError(f"There is no scenario file {name}.")
    else:
        names = layers.options(workspace, "scenario")
        if name not in names:
            raise unknown("scenario", name, names)
        file = layers.file_in_force(workspace, f"scenario/{name}.yaml")
    content = layers.parsed(file) or {}
    table = content.get("table") if isinstance(content, dict) else None
    if table is not None:
        places = [folder / str(table) for folder in (file.parent, workspace.root)]
        found = [place for place in places if place.is_file()]
        if not found:
            raise UserError(f"Scenario {name!r}: its table {table} is neither beside it nor at the workspace's top.")
        content["table"] = found[0]
    return content
