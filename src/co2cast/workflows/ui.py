"""`ui`: MLflow's pages on this workspace."""

import os
import sys

from co2cast.project.settings import Settings
from co2cast.tracking.links import Links
from co2cast.tracking.store import Store
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.job import Job
from co2cast.workflows.steps.linking import configured_ui, remember_ui
from co2cast.workflows.steps.ports import free_port


def ui(settings: Settings) -> None:
    """Becomes MLflow's server, so that signals reach it."""
    store = Job("ui", settings).store
    if store.is_server:
        terminal.say(f"The tracking server has the UI: {_first_page(store, Links.of_server(store.uri))}")
        return
    port = free_port(*configured_ui(settings))
    remember_ui(store, settings.host, port)
    terminal.say("The MLflow UI is starting. Ctrl-C stops it.", _first_page(store, Links.of_ui(settings.host, port)))
    quiet = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", "MLFLOW_LOGGING_LEVEL": "ERROR", "PYTHONWARNINGS": "ignore"}
    options = ["--host", settings.host, "--port", str(port), "--workers", "1", "--uvicorn-opts", "--log-level warning"]
    options += ["--artifacts-destination", str(store.workspace.artifacts)]
    # The address may hold a password, which must not show in the process list.
    environment = os.environ | quiet | {"MLFLOW_BACKEND_STORE_URI": store.uri}
    os.execve(sys.executable, [sys.executable, "-m", "mlflow", "server", *options], environment)


def _first_page(store: Store, links: Links) -> str:
    """The runs of the dataset that was last worked on."""
    latest = store.runs_except_trials()
    return links.runs(latest[0].experiment) if latest else links.experiments()
