"""The MLflow store of a workspace: opening it safely, and finding things in it."""

import logging
import os
import re
import sqlite3
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit
from urllib.request import url2pathname

from filelock import FileLock, Timeout
from mlflow import MlflowClient
from mlflow.exceptions import MlflowException
from requests import HTTPError
from sqlalchemy.exc import SQLAlchemyError

from co2cast.errors import UserError, unknown
from co2cast.project.workspace import Workspace, sqlite_address
from co2cast.tracking import advice, database
from co2cast.tracking.records import ModelRecord, RunRecord, VersionRecord

OWNER = "co2cast.owner"  # names the lock that a run's process holds while it lives
KIND = "co2cast.kind"
STUDY = "co2cast.study"  # on a sweep and its trials
PARENT = "mlflow.parentRunId"
DESCRIPTION = "mlflow.note.content"
LONGEST_DESCRIPTION = 5000  # that every store takes
OURS = f"tags.`{KIND}` != ''"  # a server may hold other programs' runs
PAGE = 1000  # the most that every kind of list allows
QUIET = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # the default waits minutes for a server that is down
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}
CANNOT_OPEN = (
    MlflowException,
    SQLAlchemyError,
    sqlite3.DatabaseError,
    ImportError,  # of a database's driver
    database.OldSchema,
    database.UnknownSchema,
)


class Store:
    def __init__(self, workspace: Workspace) -> None:
        os.environ.update(QUIET | {key: os.environ[key] for key in QUIET if key in os.environ})
        for name in ("mlflow", "alembic", "urllib3"):
            logging.getLogger(name).setLevel(logging.ERROR)
        self.workspace = workspace
        own = sqlite_address(workspace.tracking_database)
        self.uri = os.environ.get("MLFLOW_TRACKING_URI") or own
        self.is_local = self.uri == own
        self.is_server = self.uri.startswith(("http://", "https://"))
        try:
            with workspace.lock("the tracking store"):
                client = self._open()
        except CANNOT_OPEN as error:
            words = advice.on_server(error) if self.is_server else advice.on_database(error, self.uri, self.is_local)
            raise advice.unusable(self.uri, words) from None
        self.client = cast(MlflowClient, _Advising(client, self.uri))
        self._close_abandoned_runs()

    def experiment(self, name: str, description: str = "") -> str:
        """Its id. It is made or restored if need be. A description that it has already may be a user's, and stays."""
        with self.workspace.lock("the tracking store"):
            found = self.client.get_experiment_by_name(name)
            if found:
                if found.lifecycle_stage == "deleted":
                    self.client.restore_experiment(found.experiment_id)
                if description and DESCRIPTION not in found.tags:
                    self.client.set_experiment_tag(found.experiment_id, DESCRIPTION, description)
                return found.experiment_id
            location = None if self.is_server else (self.workspace.artifacts / name).as_uri()
            tags = {"mlflow.experimentKind": "custom_model_development"}
            tags |= {DESCRIPTION: description} if description else {}
            try:
                return self.client.create_experiment(name, location, tags)
            except MlflowException:
                found = self.client.get_experiment_by_name(name)
                if found:  # another machine was first
                    return found.experiment_id
                raise

    def run(self, run_id: str) -> RunRecord:
        return RunRecord.of(self.client.get_run(run_id))

    def runs(self, tags: Mapping[str, str], experiment: str | None = None) -> list[RunRecord]:
        """Those with all these tags, newest first."""
        condition = " and ".join([OURS, *(_resembles(f"tags.`{key}`", value) for key, value in tags.items())])
        return [run for run in self._search(condition, experiment) if tags.items() <= run.tags.items()]

    def runs_except_trials(self, experiment: str | None = None) -> list[RunRecord]:
        """Newest first."""
        return self._search(f"tags.`{KIND}` != 'trial'", experiment)

    def find_run(self, reference: str) -> RunRecord:
        """By its id, the first characters of that, or its name. A name without its id means the latest such run."""
        if re.fullmatch(r"[0-9a-f]{6,}", reference):
            with_that_id = self._search(f"{OURS} and attributes.run_id LIKE '{reference}%'")
            if with_that_id:
                return with_that_id[0]
        runs = self._search(OURS)
        for run in runs:
            if reference in (run.name, run.plain_name):
                return run
        names = [name for run in runs for name in (run.name, run.id[:8])]
        raise UserError(f"{unknown('run', reference, names)} `co2cast runs` lists them.")

    def params(self, run_id: str) -> dict[str, str]:
        return self.client.get_run(run_id).data.params

    def finish(self, run_id: str) -> None:
        self.client.set_terminated(run_id)

    def files(self, run_id: str, scratch: Path) -> Path:
        """A folder with the run's result files, for reading only: on this machine's disk, it is the store's own."""
        location = urlsplit(self.client.get_run(run_id).info.artifact_uri)
        if location.scheme == "file":
            return Path(url2pathname(location.path))
        try:
            return Path(self.client.download_artifacts(run_id, "", str(scratch)))
        except MlflowException as error:
            raise advice.unusable(self.uri, advice.on_unknown_status(error)) from None

    def models(self) -> list[ModelRecord]:
        """Every registered model, other programs' too."""
        return [ModelRecord.of(model) for model in _every(self.client.search_registered_models)]

    def versions(self, name: str | None = None) -> list[VersionRecord]:
        """Of one registered model, or of them all; oldest first."""
        condition = None if name is None else _resembles("name", name)
        # The default order, by last change, would move versions between pages when a colleague sets a tag.
        search = partial(self.client.search_model_versions, condition, order_by=["name", "version_number"])
        return [VersionRecord.of(version) for version in _every(search) if name in (None, version.name)]

    def versions_of_run(self, run_id: str) -> list[VersionRecord]:
        return [VersionRecord.of(version) for version in self.client.search_model_versions(f"run_id = '{run_id}'")]

    def _open(self) -> MlflowClient:
        if self.is_local and not self.workspace.tracking_database.exists():
            database.create(self.workspace)
        if self.uri.startswith(database.DIALECTS):
            database.require_current_schema(self.uri)
        client = MlflowClient(self.uri, self.uri)
        client.search_experiments(max_results=1)
        if self.uri.startswith("sqlite") and self.workspace.tracking_database.exists():
            database.follow_move(self.workspace)
        return client

    def _search(self, condition: str, experiment: str | None = None) -> list[RunRecord]:
        if experiment is None:
            experiments = list(_every(self.client.search_experiments))
        else:
            found = self.client.get_experiment_by_name(experiment)
            experiments = [found] if found else []
        if not experiments:
            return []
        search = partial(self.client.search_runs, [each.experiment_id for each in experiments], condition)
        return [RunRecord.of(run) for run in _every(search)]

    def _close_abandoned_runs(self) -> None:
        """A run whose lock is free has lost its process."""
        for path in self.workspace.locks.glob("owner-*.lock"):
            try:
                with FileLock(path, timeout=0):
                    for run in self._search(f"tags.`{OWNER}` = '{path.stem}' and attributes.status = 'RUNNING'"):
                        self.client.set_terminated(run.id, "KILLED")
                    path.unlink(missing_ok=True)
            except (Timeout, UserError):  # an account that may only read leaves them for one that may write
                continue


class _Advising:
    """An MLflow client whose every call, if the server turns it away, says what to do."""

    def __init__(self, client: MlflowClient, uri: str) -> None:
        self.client = client
        self.uri = uri

    def __getattr__(self, method: str) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            try:
                return getattr(self.client, method)(*arguments, **options)
            except (MlflowException, HTTPError) as error:  # the second comes from sending files
                words = advice.on_refusal(error)
                if words:
                    raise advice.unusable(self.uri, words) from None
                raise

        return call


def _every(search: Callable[..., Any]) -> Iterator[Any]:
    """All that one of the client's searches finds. It answers a page at a time."""
    token = None
    while True:
        page = search(max_results=PAGE, page_token=token)
        yield from page
        token = page.token
        if not token:
            return


def _resembles(field: str, text: str) -> str:
    """A condition that is safe for any text. MLflow's filters cannot escape a quote, so each unusual character
    becomes a wildcard, and the caller must drop the results that are not equal to the text."""
    pattern = re.sub(r"[^\w .-]", "_", text)
    return f"{field} LIKE '{pattern}'"
