"""What the commands that model a dataset share: the table, the store, and a run with its provenance."""

import shlex
import shutil
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from co2cast.data.dataset import Dataset
from co2cast.data.editions import named_editions, unused_notes
from co2cast.data.loading import read_with_roles
from co2cast.data.quality import data_notes
from co2cast.data.reading import Table
from co2cast.data.revisions import UNDECLARED, rescaling
from co2cast.data.roles import Roles
from co2cast.errors import UserError, about, counted, redacted
from co2cast.evaluation.rules import BASELINES
from co2cast.prediction.model import Model
from co2cast.project import layers
from co2cast.project.config import configure
from co2cast.project.delivery import OutFolder
from co2cast.project.projection_files import stored_points
from co2cast.project.settings import Settings
from co2cast.project.versioning import Version, joint_md5, version_of
from co2cast.project.workspace import Workspace, table_path
from co2cast.reporting import markdown
from co2cast.reporting.record import Provenance
from co2cast.reporting.results import Results
from co2cast.tracking.identity import Identity
from co2cast.tracking.registry import Registry
from co2cast.tracking.runs import Run, start_run
from co2cast.tracking.store import Store
from co2cast.workflows.steps import terminal


@dataclass(frozen=True)
class Finished:
    """What a workflow returns. `tables` are its result tables, by the names of their files."""

    run_id: str
    metrics: dict[str, Any]
    version: int | None = None
    tables: dict[str, pd.DataFrame] = field(default_factory=dict, repr=False)


class Job:
    def __init__(self, command: str, settings: Settings) -> None:
        self.command = command
        self.settings = settings
        self.workspace = Workspace.find()
        self.workspace.make_importable()
        self.out = OutFolder(self.workspace, settings.out, command) if settings.out else None
        self.cautions: list[str] = []
        self.today: Dataset | None = None  # a stored model's table as it is now, once that has been looked at

    @cached_property
    def store(self) -> Store:
        return Store(self.workspace)

    @cached_property
    def path(self) -> Path:
        return table_path(self.workspace, self.settings.data)

    @property
    def table(self) -> Table:
        return self._read[0]

    @property
    def points(self) -> pd.DataFrame:
        """Those of the table's outside projections."""
        return self._read[1]

    @cached_property
    def _read(self) -> tuple[Table, pd.DataFrame]:
        before = self.version
        table = read_with_roles(self.path, self.settings.data)
        points = stored_points(self.path)
        if joint_md5(self.path) != before.md5:
            raise UserError(f"{before.path} changed while it was being read. Run the command again.")
        return table, points

    @cached_property
    def dataset(self) -> Dataset:
        table = self.table
        roles = self.settings.data.model_copy(update={"path": self.workspace.portable(self.path)})
        with about(f"{roles.path} with conf/data/{roles.name}.yaml"):
            return Dataset.from_table(table, roles, self.points)

    @cached_property
    def version(self) -> Version:
        return version_of(self.workspace, self.path)

    @cached_property
    def notes(self) -> list[str]:
        return [*data_notes(self.dataset), *filter(None, [self.unit_doubt])]

    @cached_property
    def unit_doubt(self) -> str:
        """Empty, unless the table stands in for the dataset's own and seems to be in another unit."""
        roles = self.dataset.roles
        own = self.workspace.locate(self.defaults.path)
        if own == self.path or not own.is_file():
            return ""
        try:
            usual = Dataset.from_table(
                read_with_roles(own, roles), roles.model_copy(update={"units": self.defaults.units})
            )
        except UserError:  # it has other columns, so there is nothing to compare
            return ""
        factor = rescaling(usual, self.dataset)
        if not factor:
            return ""
        return (
            f"The totals of {roles.path} are {factor:.4g} times those of {self.defaults.path}, though {UNDECLARED}. "
            "Convert them, or add the table as a dataset with units of its own."
        )

    @cached_property
    def defaults(self) -> Roles:
        """The dataset's roles as its file has them."""
        return self.configured(self.settings.data.name) or self.settings.data

    @cached_property
    def registry(self) -> Registry:
        return Registry.of(self.store, self.settings.data, Identity.of(self.defaults))

    def configured(self, dataset: str) -> Roles | None:
        if dataset not in layers.options(self.workspace, "data"):
            return None
        return self.settings.as_filed(dataset) or configure(f"data={dataset}").data

    def amend(self, **changes: Any) -> None:
        self.settings = self.settings.model_copy(update=changes)

    def choosing(self, name: str) -> Settings:
        """The settings with this model chosen; the model's own overrides hold if it is the chosen one already."""
        settings = self.settings
        if name == settings.model["name"]:
            return settings
        other = configure(f"model={name}", f"seed={settings.seed}", f"device={settings.device}")
        return settings.model_copy(update={"model": other.model, "space": other.space, "tuned_through": None})

    def baselines(self) -> list[Model]:
        return [self._baseline(name) for name in self.settings.baselines]

    def _baseline(self, name: str) -> Model:
        """A packaged rule needs no composing, which takes longer than testing it."""
        packaged = layers.file_in_force(self.workspace, f"model/{name}.yaml").is_relative_to(layers.DEFAULTS)
        if packaged and name in BASELINES and name != self.settings.model["name"]:
            return Model(name)
        return model_of(self.choosing(name))

    @property
    def command_line(self) -> str:
        typed = [redacted(override) for override in self.settings.overrides if not override.startswith("out=")]
        return shlex.join(["co2cast", self.command, *typed])

    def follow_up(self, command: str) -> str:
        """Another command, on the same registered model."""
        roles = self.settings.data
        defaults = self.defaults
        chosen = [f"data={roles.name}"] if self.settings.given("data") or self.settings.source is not None else []
        for key in ("region", "target"):
            if getattr(roles, key) != getattr(defaults, key):
                chosen.append(f"data.{key}={getattr(roles, key)}")
        return f"co2cast {command} {shlex.join(chosen)}".strip()

    def caution(self, *lines: str) -> None:
        """Print what whoever quotes the results should know, and keep it for the files that are handed on."""
        new = [line for line in lines if line not in self.cautions]
        self.cautions += new
        terminal.note(*new)

    def describe(self) -> None:
        dataset = self.dataset
        years = self.dataset.reported_years
        where = dataset.roles.region if dataset.roles.region != "all" else counted(dataset.reported.sum(), "region")
        terminal.note(
            f"Data: {self.version}. {dataset.total} for {where}, {years[0]}-{years[-1]}; "
            f"{counted(len(dataset.shown) - 1, 'sector')}, {counted(len(dataset.driver_names), 'driver')}."
        )
        if len(dataset.projections):
            terminal.note(f"Projections: {named_editions(dataset.projections.editions)}.")
        terminal.note(*unused_notes(dataset, self.points))
        self.caution(*self.notes)

    def provenance(self, run: Run, source: Provenance | None = None) -> Provenance:
        """A run that uses the model of a `source` run names that run's data, and reads none."""
        data, notes = (Version(**source.table), source.notes) if source else (self.version, self.notes)
        made = (self.command_line, self.settings.seed, self._commit, version("co2cast"))
        return Provenance(run.id, run.name, *made, str(data), asdict(data), notes)

    @contextmanager
    def run(
        self,
        name: str,
        tags: Mapping[str, str] | None = None,
        resume: str | None = None,
        source: Provenance | None = None,
    ) -> Iterator[Run]:
        """A tracked run, whose files are stored and delivered on the way out."""
        settings = self.settings if source else self.settings.model_copy(update={"data": self.dataset.roles})
        data, source_id = (Version(**source.table), source.id) if source else (self.version, None)
        if self.out:
            self.out.check(source_id)
        shared = {"data.version": data.md5 if data.versioned else "unversioned", **(tags or {})}
        experiment = self.store.experiment(settings.data.name, _about(settings.data))
        with start_run(self.store, experiment, name, self.command, shared, resume) as run:
            run.command = self.command_line
            run.describe()
            if not resume:
                chosen = settings.data.model_dump(include={"name", "region", "target"})
                run.log({"data": chosen, "eval": settings.eval.model_dump(), "seed": settings.seed}, {})
                run.log_input(settings.data.name, data)
                run.tag("mlflow.source.name", self.command_line[:5000])
                if self._commit:
                    run.tag("mlflow.source.git.commit", self._commit)
            write_config(run.results, settings)
            self.provenance(run, source).write(run.results)
            yield run
            if not run.uploaded:
                self.write_cautions(run.results)
            run.upload()
            self.deliver(run.results, source_id)

    def write_cautions(self, results: Results) -> None:
        if self.cautions:
            results.write_text("cautions.txt", "".join(f"{line}\n" for line in self.cautions))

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

    @cached_property
    def _commit(self) -> str:
        if not shutil.which("git"):
            return ""
        command = ["git", "-C", str(self.workspace.root), "rev-parse", "--verify", "--quiet", "HEAD"]
        return subprocess.run(command, capture_output=True, text=True, check=False).stdout.strip()


def _about(roles: Roles) -> str:
    """A dataset's experiment, in words."""
    title = f" ({roles.title})" if roles.title else ""
    return markdown.text(f"The sweeps, tests, forecasts and reports of co2cast's dataset {roles.name}{title}."[:500])


def model_of(settings: Settings) -> Model:
    model = Model(settings.model)
    model.tuned_through = settings.tuned_through
    return model


def write_config(results: Results, settings: Settings) -> None:
    results.write_text("config.yaml", yaml.safe_dump(settings.for_record(), sort_keys=False, allow_unicode=True))
