"""The forecasts and nowcasts that a dataset's runs have put on record."""

import json
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
import yaml

from co2cast.data.dataset import Dataset
from co2cast.data.loading import read_with_roles
from co2cast.data.roles import Roles
from co2cast.errors import UserError, counted
from co2cast.evaluation.track_record import KEYS, as_it_stood, track_record, values_of
from co2cast.forecasters.building import replaced
from co2cast.migrations.settings import with_todays_paths
from co2cast.project.versioning import stored_table
from co2cast.reporting.results import Results
from co2cast.tracking.records import RunRecord
from co2cast.tracking.store import KIND
from co2cast.workflows.steps.job import Job

PUBLISHING = ("forecast", "nowcast", "report")  # the commands whose numbers go on record
BASELINES = "baselines"  # the file that keeps how things stood


class ModelNames:
    """What the track record calls each model. One that is trained again on newer data stays the same model.

    One of the same name with other settings or inputs is another, and gets a number: auto, auto (2), and so on.
    """

    def __init__(self) -> None:
        self._variants: dict[str, list[str]] = {}

    def of(self, config: dict[str, Any]) -> str:
        """`config` is that of a run, which records the settings of the model that it used."""
        settings = with_todays_paths(config["model"])
        for incidental in ("random_state", "device"):
            settings = replaced(settings, incidental, None)
        inputs = [sorted(config["data"]["drivers"]), config.get("projections", True)]
        variant = json.dumps([settings, *inputs], sort_keys=True)
        name = str(settings["name"])
        variants = self._variants.setdefault(name, [])
        if variant not in variants:
            variants.append(variant)
        number = variants.index(variant) + 1
        return name if number == 1 else f"{name} ({number})"


def put_on_record(job: Job, results: Results, dataset: Dataset, until: int) -> None:
    """Keep what a run's predictions will need to be scored. Those whose outcome is in already would be hindsight."""
    stood = as_it_stood(dataset, until)
    if job.today:
        stood = stood[np.isnan(values_of(job.today, stood["region"], stood["target"], stood["year"]))]
    results.write_table(BASELINES, stood)


def record_so_far(job: Job) -> pd.DataFrame | None:
    """The track record of a job's dataset; None if it has none, or today's table cannot be read."""
    roles = job.defaults.model_copy(update={"region": "all"})
    today = Job(job.command, job.settings.model_copy(update={"data": roles, "out": None}))
    today.store = job.store
    try:
        forecasts = list(past_forecasts(today))
        return track_record(forecasts, today.dataset) if forecasts else None
    except UserError:
        return None


def published_runs(job: Job) -> list[RunRecord]:
    runs = job.store.runs_except_trials(job.settings.data.name)
    return [run for run in runs if run.tags[KIND] in PUBLISHING and run.status == "FINISHED"]


def past_forecasts(job: Job) -> Iterator[pd.DataFrame]:
    """Each run's predictions, with its model and how things stood then, oldest first."""
    lost = 0
    names = ModelNames()
    for run in reversed(published_runs(job)):
        if run.tags["data.version"] == job.version.md5:  # a model of today's very table has no outcome yet
            continue
        with TemporaryDirectory(prefix="co2cast-") as scratch:
            results = Results(job.store.files(run.id, Path(scratch)))
            predicted = results.table("nowcast" if run.tags[KIND] == "nowcast" else "forecast")
            if predicted is None:
                if run.tags[KIND] != "report":  # a report on a comparison has none
                    lost += 1
                continue
            config = yaml.safe_load((results.folder / "config.yaml").read_bytes())
            stood = results.table(BASELINES)
            if stood is None:
                stood = _rebuilt(job, results, config, predicted, Path(scratch, "table.csv"))
        if len(stood):
            made = f"{run.started:%Y-%m-%d %H:%M:%S}"
            yield predicted.merge(stood, on=KEYS).assign(model=names.of(config), run=run.id[:8], made=made)
    if lost:
        job.caution(f"The files of {counted(lost, 'run')} are gone, so that much of the record is missing.")


def _rebuilt(
    job: Job, results: Results, config: dict[str, Any], predicted: pd.DataFrame, scratch: Path
) -> pd.DataFrame:
    """For a run that did not keep how things stood: from the table in DVC's cache, or else as little as can be told."""
    try:
        scratch.write_bytes(stored_table(job.workspace, results.json("run")["table"]["md5"]))
        roles = Roles.parse(config["data"], "The run")
        stood = as_it_stood(Dataset.from_table(read_with_roles(scratch, roles), roles), int(predicted["year"].max()))
    except UserError:
        job.caution("The table behind some forecasts is no longer kept, so they have no baselines or revisions.")
        origin = predicted.groupby("region")["year"].transform("min") - 1
        stood = predicted[KEYS].assign(origin=origin, months=0, kind="forecast").drop_duplicates()
    marks = results.table("forecast_marks")
    if marks is None:
        return stood
    # It may have used drivers that were published after its model's table.
    heard = pd.MultiIndex.from_frame(marks.loc[marks["drivers"].str.endswith("observed"), ["region", "year"]])
    return stood.assign(
        kind=stood["kind"].mask(pd.MultiIndex.from_frame(stood[["region", "year"]]).isin(heard), "nowcast")
    )
