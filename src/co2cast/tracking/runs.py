"""Recording a run."""

import json
import math
import re
import tempfile
import time
import unicodedata
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock
from mlflow.entities import Dataset as DatasetRecord
from mlflow.entities import DatasetInput, InputTag, Metric, Param
from mlflow.exceptions import MlflowException

from co2cast.errors import UserError
from co2cast.project.ownership import list_files
from co2cast.project.versioning import Version
from co2cast.reporting import markdown
from co2cast.reporting.results import Results
from co2cast.tracking.records import SHORT_ID
from co2cast.tracking.store import DESCRIPTION, KIND, LONGEST_DESCRIPTION, OWNER, PARENT, Store

Curve = Sequence[tuple[int, float]]
Metrics = Mapping[str, float | Curve]
CHILD_SETTINGS = "co2cast.settings"
# MLflow's limits for one call.
MOST_PARAMS = 100
MOST_METRICS = 900
LONGEST_VALUE = 6000


@dataclass
class Run:
    store: Store
    id: str
    name: str
    experiment: str
    tags: dict[str, str]  # that its children share
    results: Results
    command: str = ""  # that made it
    uploaded: bool = False

    def log(self, params: Mapping[str, Any], metrics: Metrics, run_id: str | None = None) -> None:
        now = int(time.time() * 1000)
        texts = [Param(safe_key(key), _text(value)[:LONGEST_VALUE]) for key, value in flattened(params).items()]
        points = [
            Metric(safe_key(key), float(value), now, step)
            for key, curve in metrics.items()
            for step, value in (curve if isinstance(curve, Sequence) else [(0, curve)])
            if math.isfinite(value)
        ]
        while texts or points:
            self.store.client.log_batch(run_id or self.id, points[:MOST_METRICS], texts[:MOST_PARAMS])
            texts = texts[MOST_PARAMS:]
            points = points[MOST_METRICS:]

    def tag(self, key: str, value: str) -> None:
        self.store.client.set_tag(self.id, key, value)

    def describe(self, *paragraphs: str) -> None:
        """What the run's page says of it, in plain text, above the command that made it."""
        self.describe_in_markdown(*map(markdown.text, paragraphs))

    def describe_in_markdown(self, *blocks: str) -> None:
        made = f"Made by {markdown.code(self.command)}." if self.command else ""
        self.tag(DESCRIPTION, markdown.document([*blocks, made], LONGEST_DESCRIPTION))

    def log_input(self, name: str, version: Version) -> None:
        source = json.dumps({"uri": version.path})
        digest = version.md5 if version.md5 == version.table_md5 else version.short  # MLflow takes 36 characters
        dataset = DatasetRecord(name, digest, "local", source)
        tags = [
            InputTag("mlflow.data.context", "training"),
            InputTag("dvc", version.md5 if version.versioned else "unversioned"),
        ]
        self.store.client.log_inputs(self.id, [DatasetInput(dataset, tags)])

    def log_child(
        self,
        name: str,
        kind: str,
        params: Mapping[str, Any],
        metrics: Metrics,
        settings: Mapping[str, Any] | None = None,
        tags: Mapping[str, str] | None = None,
        seconds: float = 0.0,
        failed: bool = False,
    ) -> None:
        """A finished run nested in this one. `settings` are those that differ from this run's, for `from=`."""
        client = self.store.client
        own = {**self.tags, **(tags or {}), KIND: kind, PARENT: self.id}
        own |= {CHILD_SETTINGS: json.dumps(settings)} if settings else {}
        child = client.create_run(self.experiment, int((time.time() - seconds) * 1000), own, name).info.run_id
        self.log(params, metrics, child)
        client.set_terminated(child, "FAILED" if failed else "FINISHED")

    def upload_now(self, name: str) -> None:
        self.store.client.log_artifact(self.id, str(self.results.folder / name))

    def upload(self) -> None:
        if not self.uploaded:
            list_files(self.results)
            self.store.client.log_artifacts(self.id, str(self.results.folder))
            self.uploaded = True


@contextmanager
def start_run(
    store: Store, experiment: str, name: str, kind: str, tags: Mapping[str, str], resume: str | None = None
) -> Iterator[Run]:
    """A run that ends FINISHED with its result files logged, or else FAILED or KILLED: never RUNNING for good.

    `experiment` is an id. The start of the run's own id is added to `name`, which tells it from others like it.
    """
    client = store.client
    owner = f"owner-{uuid.uuid4().hex}"
    lock = FileLock(store.workspace.locks / f"{owner}.lock")
    shared = {**tags, OWNER: owner}
    with lock, tempfile.TemporaryDirectory(prefix="co2cast-") as folder:
        if resume:
            client.set_tag(resume, OWNER, owner)
        run_id = resume or client.create_run(experiment, tags=shared | {KIND: kind}, run_name=name).info.run_id
        run = Run(store, run_id, f"{name} {run_id[:SHORT_ID]}", experiment, shared, Results(Path(folder)))
        try:
            client.update_run(run_id, "RUNNING", run.name)
            yield run
            run.upload()
        except BaseException as error:
            # If the store itself has failed, the lock file stays, and the next command closes the run.
            with suppress(MlflowException, UserError):
                client.set_terminated(run_id, "KILLED" if isinstance(error, KeyboardInterrupt) else "FAILED")
            raise
        client.set_terminated(run_id)
        Path(lock.lock_file).unlink(missing_ok=True)


def safe_key(key: str) -> str:
    """MLflow accepts few characters in a key."""
    plain = unicodedata.normalize("NFKD", key).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w.-]+", "_", plain).strip("_.")[:200]


def flattened(settings: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


def _text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
