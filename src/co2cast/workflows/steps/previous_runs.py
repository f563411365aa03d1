"""Finding an earlier run: what `from=` and `version=` mean."""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from co2cast.data.roles import Roles
from co2cast.errors import UserError
from co2cast.forecasters.building import BLEND_OF, foreign_modules, members_of, replaced, require_trusted, unblended
from co2cast.prediction.model import Model
from co2cast.project.options import DESCRIPTIVE
from co2cast.project.settings import Settings
from co2cast.reporting.record import Provenance
from co2cast.reporting.results import Results
from co2cast.tracking.identity import Identity
from co2cast.tracking.packaging import FOLDER, load_model
from co2cast.tracking.registry import CHALLENGER, CHAMPION, Registry
from co2cast.tracking.runs import CHILD_SETTINGS
from co2cast.tracking.store import PARENT
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.job import Job

INHERITED = ("data", "model", "space", "eval", "seed", "tuned_through")


@dataclass(frozen=True)
class PreviousRun:
    label: str
    config: dict[str, Any]
    results: Results | None  # a trial has no files of its own

    @property
    def files(self) -> Results:
        if self.results is None:
            raise UserError(f"{self.label} has no results of its own. Make them with co2cast train from=RUN.")
        return self.results

    @property
    def provenance(self) -> Provenance:
        found = Provenance.read(self.files)
        if found:
            return found
        raise UserError(f"{self.label} did not finish, so it has no results. Run its command again.")

    @property
    def roles(self) -> Roles:
        return Roles.parse(self.config["data"], self.label)

    def model(self, trusted: Collection[str]) -> Model:
        if not self.files.has(FOLDER):
            raise UserError(f"{self.label} has no fitted model. Make one with co2cast train from=RUN.")
        return load_model(self.files.folder, trusted)


@contextmanager
def open_previous(job: Job, reference: int | str, registry: Registry | None = None) -> Iterator[PreviousRun]:
    """By version number, alias, result folder, or run id or name."""
    with TemporaryDirectory(prefix="co2cast-") as scratch:
        changes = None
        meaning = None
        if _is_registered(reference):
            registry = registry or job.registry
            version = registry.version(reference)
            meaning = registry.identity
            alias = f" ({reference})" if isinstance(reference, str) else ""
            label = f"{registry.name} version {version.number}{alias}"
            folder = job.store.files(version.run_id, Path(scratch))
        elif (Path(str(reference)) / "config.yaml").is_file():
            label = f"The run in {reference}"
            folder = Path(str(reference))
        else:
            run = job.store.find_run(str(reference))
            label = f"Run {run.name!r}"
            changes = json.loads(run.tags[CHILD_SETTINGS]) if CHILD_SETTINGS in run.tags else None
            folder = job.store.files(run.tags[PARENT] if changes else run.id, Path(scratch))
        previous = PreviousRun(label, _config_in(folder, label) | (changes or {}), None if changes else Results(folder))
        if meaning and not Identity.of(previous.roles).means(meaning):
            raise UserError(
                f"{label} predicts {Identity.of(previous.roles)}, but its name means {meaning}. "
                "Roll back, or train a new version and promote it with force=true."
            )
        yield previous


@contextmanager
def open_chosen(job: Job, fall_back: bool) -> Iterator[PreviousRun]:
    """What from= or version= names, or else the champion. With `fall_back`, the challenger if there is none,
    and the dataset's own model for a region that has none."""
    settings = job.settings
    registry = None
    reference = settings.source if settings.version is None else settings.version
    if reference is None or _is_registered(reference):
        registry = job.registry.nearest() if fall_back else job.registry
        if reference is None:
            reference = CHALLENGER if fall_back and not registry.alias(CHAMPION) else CHAMPION
    with open_previous(job, reference, registry) as previous:
        yield previous


def inherit(job: Job) -> Job:
    """The job with the data, model and split of the run that from= names. What was typed still wins."""
    if job.settings.source is None and job.settings.version is None:
        return job
    with open_chosen(job, fall_back=True) as previous:
        config = previous.config
        today = job.configured(previous.roles.name)
        if today and (today.path == previous.roles.path or job.settings.given("data.path")):
            # The dataset's table is read as it is today, so it is described so too. Roles newer than the run join in.
            gone = {"policy"} if today.missing_policy_file else set()
            described = today.model_dump(include={"units", *DESCRIPTIVE} - gone)
            config = config | {"data": today.model_dump() | config["data"] | described}
        settings = inherited(job.settings, config)
    if BLEND_OF in settings.model and len(members_of(settings.model)) == 1:
        terminal.note("The blend's trials differ in a setting that you have changed, so its best trial is used alone.")
        settings = settings.model_copy(update={"model": unblended(settings.model)})
    return Job(job.command, settings)


def stored_settings(job: Job, previous: PreviousRun) -> Settings:
    """The job's settings with the earlier run's data, model and split, whatever was typed."""
    stored = inherited(job.settings.model_copy(update={"overrides": ()}), previous.config)
    return stored.model_copy(update={"overrides": job.settings.overrides})


def inherited(settings: Settings, config: dict[str, Any]) -> Settings:
    typed = settings.model_dump(mode="json")
    merged: dict[str, Any] = typed | json.loads(json.dumps({key: config[key] for key in INHERITED}))
    merged |= {"from": settings.source or str(settings.version), "version": None}
    for group in ("data", "model", "eval"):
        if settings.given(group) and typed[group]["name"] != config[group]["name"]:
            merged[group] = typed[group]
    if merged["model"] is typed["model"]:
        merged |= {"space": typed["space"], "tuned_through": None}
    else:
        require_trusted(foreign_modules(merged["model"]), settings.trusted)
    for key in settings.keys_given:
        *path, leaf = key.split(".")
        if path and path[0] in INHERITED:
            source = typed
            target = merged
            for part in path:
                source = source[part]
                target = target.setdefault(part, {})
            target[leaf] = source.get(leaf)
    if settings.given("seed"):
        merged |= {"seed": settings.seed, "model": replaced(merged["model"], "random_state", settings.seed)}
    merged["model"] = replaced(merged["model"], "device", settings.device)
    return Settings.parse(merged, "The earlier run's config")


def _is_registered(reference: int | str) -> bool:
    return isinstance(reference, int) or reference in (CHAMPION, CHALLENGER)


def _config_in(folder: Path, label: str) -> dict[str, Any]:
    if not (folder / "config.yaml").is_file():
        raise UserError(f"{label} has no config.yaml: it did not finish, or its files are gone. Run it again.")
    try:
        config = yaml.safe_load((folder / "config.yaml").read_bytes())
    except yaml.YAMLError:
        config = None
    if not isinstance(config, dict) or not all(key in config for key in INHERITED):
        raise UserError(f"{label} has a config.yaml that co2cast did not write. Name a folder made by out=.")
    return config
