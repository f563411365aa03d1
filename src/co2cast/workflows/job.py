"""What the commands that model a dataset share: the table, the store, and a run with its provenance."""

import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import yaml

from co2cast.data.dataset import Dataset
from co2cast.data.loading import build_dataset, read_with_roles
from co2cast.data.quality import data_notes
from co2cast.data.reading import Table
from co2cast.data.roles import Roles
from co2cast.errors import UserError, redacted
from co2cast.project.config import configure
from co2cast.project.delivery import OutFolder
from co2cast.project.settings import Settings
from co2cast.project.versioning import Version, md5_of, version_of
from co2cast.project.workspace import Workspace, table_path
from co2cast.reporting import terminal
from co2cast.reporting.results import Results
from co2cast.tracking.registry import Registry
from co2cast.tracking.runs import Run, start_run
from co2cast.tracking.store import Store


@dataclass(frozen=True)
class Finished:
    """What a workflow returns."""

    run_id: str
    metrics: dict[str, Any]
    version: int | None = None


class Job:
    def __init__(self, command: str, settings: Settings) -> None:
        self.command, self.settings = command, settings
        self.workspace = Workspace.find()
        self.out = OutFolder(self.workspace, settings.out, command) if settings.out else None

    @cached_property
    def store(self) -> Store:
        return Store(self.workspace)

    @cached_property
    def path(self) -> Path:
        return table_path(self.workspace, self.settings.data)

    @cached_property
    def table(self) -> Table:
        before, table = self.version, read_with_roles(self.path, self.settings.data)
        if md5_of(self.path) != before.md5:
            raise UserError(f"{before.path} changed while it was being read. Run the command again.")
        return table

    @cached_property
    def dataset(self) -> Dataset:
        roles = self.settings.data.model_copy(update={"path": self.workspace.portable(self.path)})
        return build_dataset(self.table, roles)

    @cached_property
    def version(self) -> Version:
        return version_of(self.workspace, self.path)

    @cached_property
    def notes(self) -> list[str]:
        return data_notes(self.dataset)

    @cached_property
    def defaults(self) -> Roles:
        """The dataset's roles as its file has them."""
        name = self.settings.data.name
        untouched = self.settings.source is None and not any(
            key.startswith("data.") for key in self.settings.keys_given
        )
        if untouched or name not in self.workspace.options("data"):
            return self.settings.data
        return configure(f"data={name}").data

    @cached_property
    def registry(self) -> Registry:
        return Registry.of(self.store, self.settings.data, self.defaults)

    def amend(self, **changes: Any) -> None:
        self.settings = self.settings.model_copy(update=changes)

    def model(self, name: str) -> Settings:
        """The settings with this model chosen; the model's own overrides hold if it is the chosen one already."""
        settings = self.settings
        if name == settings.model["name"]:
            return settings
        other = configure(f"model={name}", f"seed={settings.seed}", f"device={settings.device}")
        return settings.model_copy(update={"model": other.model, "space": other.space, "tuned_through": None})

    @property
    def command_line(self) -> str:
        typed = [redacted(override) for override in self.settings.overrides if not override.startswith("out=")]
        return shlex.join(["co2cast", self.command, *typed])

    def follow_up(self, command: str) -> str:
        """Another command, on the same registered model."""
        roles, defaults = self.settings.data, self.defaults
        chosen = [f"data={roles.name}"] * (self.settings.given("data") or self.settings.source is not None)
        chosen += [
            f"data.{key}={getattr(roles, key)}"
            for key in ("region", "target")
            if getattr(roles, key) != getattr(defaults, key)
        ]
        return f"co2cast {command} {shlex.join(chosen)}".strip()

    def describe(self) -> None:
        dataset, years = self.dataset, self.dataset.reported_years
        where = dataset.roles.region if dataset.roles.region != "all" else f"{dataset.reported.sum()} region(s)"
        terminal.note(
            f"Data: {self.version}. {dataset.tasks[0]} for {where}, {years[0]}-{years[-1]}; "
            f"{len(dataset.shown) - 1} sector(s), {len(dataset.roles.drivers)} driver(s).",
            *self.notes,
        )

    @contextmanager
    def run(
        self, name: str, tags: Mapping[str, str] | None = None, resume: str | None = None, about: Results | None = None
    ) -> Iterator[Run]:
        """A tracked run. One that is `about` an earlier run's model names that run's data, and reads none."""
        settings, commit = self.settings, _git_commit(self.workspace)
        about_id = about.json("run")["id"] if about else None
        if self.out:
            self.out.check(about_id)
        if about:
            earlier = about.json("run")
            data, notes = Version(**earlier["table"]), earlier["notes"]
        else:
            data, notes = self.version, self.notes
            settings = settings.model_copy(update={"data": self.dataset.roles})
        shared = {"data.version": data.md5 if data.versioned else "unversioned", **(tags or {})}
        with start_run(self.store, settings.data.name, name, self.command, shared, resume) as run:
            if not resume:
                chosen = settings.data.model_dump(include={"name", "region", "target"})
                run.log({"data": chosen, "eval": settings.eval.model_dump(), "seed": settings.seed}, {})
                run.log_input(settings.data.name, data)
                run.tag("mlflow.source.name", self.command_line[:5000])
                if commit:
                    run.tag("mlflow.source.git.commit", commit)
            write_config(run.results, settings)
            provenance = {"id": run.id, "name": name, "command": self.command_line, "seed": settings.seed}
            provenance |= {"commit": commit, "co2cast": version("co2cast")}
            run.results.write_json("run", provenance | {"data": str(data), "table": vars(data), "notes": notes})
            yield run
            run.upload()
            self.deliver(run.results, about_id)

    def deliver(self, results: Results, about: str | None = None) -> None:
        if self.out:
            self.out.receive(results, about)

    def location(self, run_id: str, name: str) -> str:
        """Where the user finds one of a run's result files."""
        if self.out:
            return str(self.out.folder / name)
        if self.store.is_server:
            return f"{name} of run {run_id[:8]} in the MLflow UI (out=FOLDER saves a copy)"
        path = self.workspace.artifacts / self.settings.data.name / run_id / "artifacts" / name
        return str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def write_config(results: Results, settings: Settings) -> None:
    results.write_text("config.yaml", yaml.safe_dump(settings.for_record(), sort_keys=False, allow_unicode=True))


def _git_commit(workspace: Workspace) -> str:
    if not shutil.which("git"):
        return ""
    command = ["git", "-C", str(workspace.root), "rev-parse", "--verify", "--quiet", "HEAD"]
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()
