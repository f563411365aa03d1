"""The MLflow store of a workspace: opening it safely, and finding things in it."""

import logging
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import quote

from filelock import FileLock, Timeout
from mlflow import MlflowClient
from mlflow.entities import Run
from mlflow.exceptions import MlflowException
from mlflow.store.db.utils import _initialize_tables
from sqlalchemy import create_engine
from sqlalchemy.exc import SQLAlchemyError

from co2cast.errors import UserError, redacted, unknown
from co2cast.project.workspace import Workspace

OWNER = "co2cast.owner"  # names the lock that a run's process holds while it lives
KIND = "co2cast.kind"
PATH_COLUMNS = {
    "experiments": "artifact_location",
    "runs": "artifact_uri",
    "logged_models": "artifact_location",
    "model_versions": "storage_location",
}
QUIET = {
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "2",  # the default waits minutes for a server that is down
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "1",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
}


class Store:
    def __init__(self, workspace: Workspace) -> None:
        os.environ.update(QUIET | {key: os.environ[key] for key in QUIET if key in os.environ})
        for name in ("mlflow", "alembic", "urllib3"):
            logging.getLogger(name).setLevel(logging.ERROR)
        self.workspace = workspace
        self.uri = os.environ.get("MLFLOW_TRACKING_URI") or _address(workspace.tracking_database)
        self.is_local = self.uri == _address(workspace.tracking_database)
        self.is_server = self.uri.startswith(("http://", "https://"))
        try:
            with workspace.lock("the tracking store"):
                if self.is_local and not workspace.tracking_database.exists():
                    self._create()
                self.client = MlflowClient(self.uri, self.uri)
                self.client.search_experiments(max_results=1)
                if self.uri.startswith("sqlite") and workspace.tracking_database.exists():
                    self._follow_move()
        except (MlflowException, SQLAlchemyError, sqlite3.DatabaseError, ImportError) as error:
            cause = (
                "it does not answer" if self.is_server else str(getattr(error, "orig", None) or error).splitlines()[0]
            )
            remedy = (
                "Free the disk, or restore it from a copy."
                if self.is_local
                else "Check MLFLOW_TRACKING_URI, or unset it."
            )
            raise UserError(redacted(f"Cannot use the tracking store {self.uri}: {cause}. {remedy}")) from None
        self._close_abandoned_runs()

    def experiment(self, name: str) -> str:
        with self.workspace.lock("the tracking store"):
            if found := self.client.get_experiment_by_name(name):
                if found.lifecycle_stage == "deleted":
                    self.client.restore_experiment(found.experiment_id)
                return found.experiment_id
            location = None if self.is_server else (self.workspace.artifacts / name).as_uri()
            return self.client.create_experiment(name, location, {"mlflow.experimentKind": "custom_model_development"})

    def runs(self, condition: str, experiment: str | None = None) -> Iterator[Run]:
        """Newest first. `condition` holds only values that co2cast made, never users' text."""
        experiments = [e.experiment_id for e in self.client.search_experiments() if experiment in (None, e.name)]
        token = None
        while experiments:
            page = self.client.search_runs(experiments, condition, max_results=1000, page_token=token)
            yield from page
            if not (token := page.token):
                return

    def find_run(self, reference: str) -> Run:
        """By its id, the first characters of that, or its name; of several with one name, the latest."""
        if len(reference) >= 6 and set(reference) <= set("0123456789abcdef"):
            for run in self.runs(f"attributes.run_id LIKE '{reference}%'"):
                return run
        runs = list(self.runs(f"tags.`{KIND}` != ''"))
        for run in runs:
            if run.info.run_name == reference:
                return run
        names = [name for run in runs for name in (run.info.run_name, run.info.run_id[:8])]
        raise UserError(f"{unknown('run', reference, names)} `co2cast runs` lists them.")

    def files(self, run_id: str, scratch: Path) -> Path:
        """A folder with the run's result files."""
        return Path(self.client.download_artifacts(run_id, "", str(scratch)))

    def _create(self) -> None:
        """Built aside and then moved in, since a kill during the migrations would leave it unusable."""
        with self.workspace.replacing(self.workspace.tracking_database) as draft:
            engine = create_engine(_address(draft), connect_args={"factory": _Unsynced})
            _initialize_tables(engine)
            engine.dispose()

    def _follow_move(self) -> None:
        """MLflow stores absolute paths. After a move or a copy, point them at this workspace's own files."""
        here = self.workspace.artifacts.as_uri()
        with closing(sqlite3.connect(self.workspace.tracking_database, timeout=60)) as database, database:
            for location, name in database.execute("SELECT artifact_location, name FROM experiments").fetchall():
                before = location.removesuffix(f"/{name}")
                if before != here and before.endswith("/mlruns/artifacts"):
                    for table, column in PATH_COLUMNS.items():
                        database.execute(
                            f"UPDATE {table} SET {column} = :here || substr({column}, length(:before) + 1) "
                            f"WHERE substr({column}, 1, length(:before) + 1) = :before || '/'",
                            {"here": here, "before": before},
                        )

    def _close_abandoned_runs(self) -> None:
        """A run whose lock is free has lost its process."""
        for path in self.workspace.locks.glob("owner-*.lock"):
            try:
                with FileLock(path, timeout=0):
                    for run in list(self.runs(f"tags.`{OWNER}` = '{path.stem}' and attributes.status = 'RUNNING'")):
                        self.client.set_terminated(run.info.run_id, "KILLED")
                    path.unlink(missing_ok=True)
            except Timeout:
                continue


def tagged(tags: dict[str, str]) -> str:
    """A condition for `Store.runs`."""
    return " and ".join(f"tags.`{key}` = '{value}'" for key, value in tags.items())


class _Unsynced(sqlite3.Connection):
    """A draft need not reach the disk after each of some hundred migrations."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.executescript("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY;")


def _address(database: Path) -> str:
    return f"sqlite:///{quote(str(database))}"
