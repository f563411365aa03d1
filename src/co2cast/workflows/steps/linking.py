"""Telling the user where MLflow shows something."""

import json
import shlex

from co2cast.project.settings import Settings
from co2cast.project.workspace import Workspace
from co2cast.tracking.links import Links
from co2cast.tracking.store import STUDY, Store
from co2cast.workflows.steps import terminal

PORT = 5000
LAST_UI = "ui.json"  # in mlruns/


def configured_ui(settings: Settings) -> tuple[str, int]:
    return settings.host, settings.port or PORT


def remember_ui(store: Store, host: str, port: int) -> None:
    """So that later commands link to it."""
    with store.workspace.replacing(store.workspace.mlruns / LAST_UI) as draft:
        draft.write_text(json.dumps([host, port]))


def show_pages(settings: Settings, run_id: str) -> None:
    """A command's last lines: its run, a sweep's trials, and any version that the run registered."""
    store = Store(Workspace.find())
    run = store.run(run_id)
    links, condition = _links(store, settings)
    pages = {"The run": links.run(run.experiment, run.id)}
    if STUDY in run.tags:
        pages["Its trials"] = links.trials(run)
    for version in store.versions_of_run(run.id):
        pages["Its model"] = links.version(version.model, version.number)
    terminal.say("", f"In MLflow{condition}:", *(f"  {what:<10}  {address}" for what, address in pages.items()))


def _links(store: Store, settings: Settings) -> tuple[Links, str]:
    """To the tracking server, or else to where `co2cast ui` was last started, with how to start it there again."""
    if store.is_server:
        return Links.of_server(store.uri), ""
    last = store.workspace.mlruns / LAST_UI
    usual = configured_ui(settings)
    address = json.loads(last.read_bytes()) if last.exists() else usual
    keys = [f"{key}={now}" for key, now, then in zip(("host", "port"), address, usual, strict=True) if now != then]
    return Links.of_ui(*address), f", while `{shlex.join(['co2cast', 'ui', *keys])}` is running"
