"""`data list`: the workspace's datasets, and the version of each table."""

import pandas as pd

from co2cast.errors import UserError
from co2cast.project import layers, versioning
from co2cast.project.config import configure
from co2cast.project.workspace import Workspace
from co2cast.reporting import tables
from co2cast.workflows.steps import terminal


def list_datasets() -> pd.DataFrame:
    workspace = Workspace.find()
    records = []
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
