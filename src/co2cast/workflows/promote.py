"""`promote` and `rollback`: who is champion."""

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.loading import build_dataset
from co2cast.errors import UserError
from co2cast.evaluation.leaderboard import ROW
from co2cast.evaluation.metrics import errors
from co2cast.evaluation.validation import folds_after_tuning, validate
from co2cast.project.settings import Settings, latest_tuning
from co2cast.reporting import tables, terminal
from co2cast.tracking.registry import CHALLENGER, CHAMPION
from co2cast.workflows.earlier import open_earlier, stored_settings
from co2cast.workflows.job import Finished, Job
from co2cast.workflows.scoring import record_scores, show_scores, tracked_metrics


def promote(settings: Settings) -> Finished:
    job = Job("promote", settings)
    registry = job.registry
    if settings.source:
        raise UserError(f"Only a registered version can be promoted. First: co2cast train from={settings.source}")
    with job.workspace.lock(f"the champion of {registry.name}"):
        candidate, champion = registry.version(settings.version or CHALLENGER), registry.alias(CHAMPION)
        number = int(candidate.version)
        if champion and champion.version == candidate.version:
            terminal.say(f"{registry.name} version {number} is the champion already.")
            return Finished(str(candidate.run_id), {}, number)
        versions = {CHALLENGER: number} | ({CHAMPION: int(champion.version)} if champion else {})
        entrants = {CHALLENGER: _settings_of(job, number, CHALLENGER)}
        trial = _trial_ground(job, entrants[CHALLENGER])
        trial.describe()
        if champion:
            entrants |= _defender(job, trial, versions[CHAMPION])
        tuned_through = latest_tuning(entrants.values())
        folds, held_out = folds_after_tuning(settings.eval, trial.dataset, settings.seed, tuned_through)
        with trial.run(f"promote {registry.name} version {number}") as run:
            with terminal.working("Refitting on the years before each test year"):
                predictions = pd.concat([_predictions(trial, each, tuned_through) for each in entrants.values()])
                metrics = record_scores(trial, run.results, predictions, folds, held_out)
            run.results.write_json("metrics", metrics)
            run.log({"versions": versions}, tracked_metrics(metrics, CHALLENGER))
            show_scores(run.results, sectors_of=list(entrants))
            worse, verdict = _verdict(predictions, trial.dataset.tasks[0], versions)
            outcome = "Promoted" if not worse else "Forced" if settings.force else "Refused"
            reason = " ".join([f"{outcome}.", verdict, run.results.json("run")["headline"], settings.reason]).strip()
            run.tag("mlflow.note.content", reason)
            registry.record(candidate, "co2cast.promotion", f"{reason} See run {run.id}.")
            if outcome != "Refused":
                registry.crown(candidate)
    if outcome == "Refused":
        raise UserError(f"Version {number} was not promoted. {verdict} To promote it anyway, add force=true.")
    terminal.say("", verdict, f"{registry.name} version {number} is now the champion.")
    steps = [
        (job.follow_up("forecast"), "project it, against policy targets"),
        (job.follow_up("serve"), "answer over HTTP"),
    ]
    terminal.next_steps(steps + [(job.follow_up("rollback"), "bring the last champion back")] * bool(champion))
    return Finished(run.id, metrics, number)


def rollback(settings: Settings) -> Finished:
    job = Job("rollback", settings)
    with job.workspace.lock(f"the champion of {job.registry.name}"):
        was, now = job.registry.roll_back()
    terminal.say(f"{job.registry.name} version {now.version} is the champion again, in place of version {was.version}.")
    return Finished(str(now.run_id), {}, int(now.version))


def _settings_of(job: Job, version: int, alias: str) -> Settings:
    with open_earlier(job, version) as earlier:
        if alias == CHALLENGER:
            earlier.predictor()  # a damaged model must not become champion
        stored = stored_settings(job, earlier)
    return stored.model_copy(update={"model": stored.model | {"name": alias}})


def _defender(job: Job, trial: Job, version: int) -> dict[str, Settings]:
    """The champion's settings. One that cannot be tested any more is replaced only by force."""
    try:
        settings = _settings_of(job, version, CHAMPION)
        _own_dataset(trial, settings)
    except UserError as error:
        if job.settings.force:
            return {}
        raise UserError(f"The champion cannot be tested. {error} To replace it untested, add force=true.") from None
    return {CHAMPION: settings}


def _own_dataset(trial: Job, entrant: Settings) -> Dataset:
    """With the entrant's own drivers and sectors, for the challenger's region and target."""
    shared = trial.dataset.roles.model_dump(include={"region", "target", "path"})
    return build_dataset(trial.table, entrant.data.model_copy(update=shared))


def _trial_ground(job: Job, challenger: Settings) -> Job:
    """The challenger's table as it is today, or the one named by data.path, under this command's split."""
    path = job.settings.data.path if job.settings.given("data.path") else challenger.data.path
    return Job(job.command, job.settings.model_copy(update={"data": challenger.data.model_copy(update={"path": path})}))


def _predictions(trial: Job, entrant: Settings, tuned_through: int | None) -> pd.DataFrame:
    split, dataset = trial.settings.eval, _own_dataset(trial, entrant)
    folds, _ = folds_after_tuning(split, dataset, trial.settings.seed, tuned_through)
    predictions = validate(entrant.model, dataset, split, folds, intervals=False).predictions
    return predictions[predictions["target"].isin(trial.dataset.tasks)]


def _verdict(predictions: pd.DataFrame, target: str, versions: dict[str, int]) -> tuple[bool, str]:
    """Whether the challenger's total is worse than the champion's, over all horizons, and why."""
    if CHAMPION not in versions:
        return False, "There was no champion to beat."
    if CHAMPION not in set(predictions["model"]):
        return True, f"The champion, version {versions[CHAMPION]}, could not be tested."
    total = predictions[predictions["target"] == target].fillna({"horizon": 0})
    both = total.pivot(index=[*ROW, "actual"], columns="model", values="predicted").dropna()
    actual = both.index.get_level_values("actual").to_numpy()
    metric = "mape" if actual.any() else "mae"
    challenger, champion = (errors(actual, both[name].to_numpy(), np.nan)[metric] for name in (CHALLENGER, CHAMPION))
    return challenger > champion * (1 + 1e-9), (
        f"Over all horizons, its total has {metric.upper()} {tables.number(challenger, 4)} against "
        f"{tables.number(champion, 4)} for the champion, version {versions[CHAMPION]}."
    )
