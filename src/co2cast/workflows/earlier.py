"""Finding an earlier run: what `from=` and `version=` mean."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from co2cast.errors import UserError
from co2cast.forecasters.building import replaced
from co2cast.prediction.model import Predictor
from co2cast.project.settings import Settings
from co2cast.reporting.results import Results
from co2cast.tracking.packaging import FOLDER, load_predictor
from co2cast.tracking.registry import CHALLENGER, CHAMPION, Registry
from co2cast.tracking.runs import CHILD_SETTINGS
from co2cast.tracking.store import PARENT
from co2cast.workflows.job import Job

INHERITED = ("data", "model", "space", "eval", "seed", "tuned_through")


@dataclass(frozen=True)
class Earlier:
    label: str
    config: dict[str, Any]
    results: Results | None  # a trial has no files of its own

    @property
    def files(self) -> Results:
        if self.results is None:
            raise UserError(f"{self.label} has no results of its own. Make them with co2cast train from=RUN.")
        return self.results

    def predictor(self) -> Predictor:
        if not self.files.has(FOLDER):
            raise UserError(f"{self.label} has no fitted model. Make one with co2cast train from=RUN.")
        return load_predictor(self.files.folder)


@contextmanager
def open_earlier(job: Job, reference: int | str, registry: Registry | None = None) -> Iterator[Earlier]:
    """By version number, alias, result folder, or run id or name."""
    with TemporaryDirectory(prefix="co2cast-") as scratch:
        changes = None
        if isinstance(reference, int) or reference in (CHAMPION, CHALLENGER):
            registry = registry or job.registry
            version = registry.version(reference)
            label = f"{registry.name} version {version.version}" + (
                f" ({reference})" if isinstance(reference, str) else ""
            )
            folder = job.store.files(str(version.run_id), Path(scratch))
        elif (Path(reference) / "config.yaml").is_file():
            label, folder = f"The run in {reference}", Path(reference)
        else:
            run = job.store.find_run(reference)
            label, tags = f"Run {run.name!r}", run.tags
            changes = json.loads(tags[CHILD_SETTINGS]) if CHILD_SETTINGS in tags else None
            folder = job.store.files(tags[PARENT] if changes else run.id, Path(scratch))
        if not (folder / "config.yaml").is_file():
            raise UserError(f"{label} has no config.yaml: it did not finish, or its files are gone. Run it again.")
        config = yaml.safe_load((folder / "config.yaml").read_bytes()) | (changes or {})
        yield Earlier(label, config, None if changes else Results(folder))


@contextmanager
def open_chosen(job: Job, fall_back: bool) -> Iterator[Earlier]:
    """What from= or version= names, or else the champion. With `fall_back`, the challenger if there is none,
    and the dataset's own model for a region that has none."""
    settings, registry = job.settings, None
    reference = settings.version if settings.version is not None else settings.source
    if reference is None or settings.version is not None or reference in (CHAMPION, CHALLENGER):
        registry = job.registry
        if fall_back and not registry.exists() and settings.data.target == job.defaults.target:
            general = Registry(job.store, settings.data.name)
            registry = general if general.exists() else registry
        if reference is None:
            reference = CHALLENGER if fall_back and not registry.alias(CHAMPION) else CHAMPION
    with open_earlier(job, reference, registry) as earlier:
        yield earlier


def inherit(job: Job) -> Job:
    """The job with the data, model and split of the run that from= names. What was typed still wins."""
    if job.settings.source is None and job.settings.version is None:
        return job
    with open_chosen(job, fall_back=True) as earlier:
        return Job(job.command, inherited(job.settings, earlier.config))


def stored_settings(job: Job, earlier: Earlier) -> Settings:
    """The job's settings with the earlier run's data, model and split, whatever was typed."""
    stored = inherited(job.settings.model_copy(update={"overrides": ()}), earlier.config)
    return stored.model_copy(update={"overrides": job.settings.overrides})


def inherited(settings: Settings, config: dict[str, Any]) -> Settings:
    typed = settings.model_dump(mode="json")
    merged: dict[str, Any] = typed | {key: config[key] for key in INHERITED}
    merged["from"] = settings.source or str(settings.version)
    for group in ("data", "model", "eval"):
        if settings.given(group) and typed[group]["name"] != config[group]["name"]:
            merged[group] = typed[group]
    if merged["model"] is typed["model"]:
        merged |= {"space": typed["space"], "tuned_through": None}
    for key in settings.keys_given:
        *path, leaf = key.split(".")
        if path and path[0] in INHERITED:
            source, target = typed, merged
            for part in path:
                source, target = source[part], target.setdefault(part, {})
            target[leaf] = source.get(leaf)
    if settings.given("seed"):
        merged |= {"seed": settings.seed, "model": replaced(merged["model"], "random_state", settings.seed)}
    merged["model"] = replaced(merged["model"], "device", settings.device)
    return Settings.parse(merged, "The earlier run's config")
