"""`init`: a new workspace, or what an existing one lacks."""

import shlex
from pathlib import Path

from co2cast.errors import UserError
from co2cast.project import versioning
from co2cast.project.workspace import Workspace
from co2cast.workflows.steps import terminal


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
