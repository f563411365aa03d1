"""What the store holds, as plain values: nothing outside this folder sees an MLflow entity."""

from dataclasses import dataclass
from datetime import datetime

from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion, RegisteredModel

SHORT_ID = 6  # the characters of its id that end a run's name, and are enough for from=
# These end the names of trials.
KEPT_MARK = " (kept)"
STOPPED_MARK = " (stopped early)"


@dataclass(frozen=True)
class RunRecord:
    id: str
    name: str
    experiment: str  # its id
    status: str  # RUNNING, FINISHED, FAILED or KILLED
    started: datetime  # in local time
    tags: dict[str, str]
    params: dict[str, str]
    metrics: dict[str, float]  # of a curve, its last point

    @classmethod
    def of(cls, run: Run) -> "RunRecord":
        info = run.info
        data = run.data
        started = datetime.fromtimestamp(info.start_time / 1000)
        identity = info.run_id, info.run_name, info.experiment_id
        return cls(*identity, info.status, started, data.tags, data.params, data.metrics)

    @property
    def plain_name(self) -> str:
        return self.name.removesuffix(f" {self.id[:SHORT_ID]}").removesuffix(KEPT_MARK).removesuffix(STOPPED_MARK)


@dataclass(frozen=True)
class ModelRecord:
    name: str
    tags: dict[str, str]
    aliases: dict[str, int]  # the version that each points at

    @classmethod
    def of(cls, model: RegisteredModel) -> "ModelRecord":
        return cls(model.name, model.tags, {alias: int(number) for alias, number in model.aliases.items()})


@dataclass(frozen=True)
class VersionRecord:
    model: str
    number: int
    run_id: str  # empty if another program registered it without a run
    tags: dict[str, str]

    @classmethod
    def of(cls, version: ModelVersion) -> "VersionRecord":
        return cls(version.name, int(version.version), version.run_id or "", version.tags)
