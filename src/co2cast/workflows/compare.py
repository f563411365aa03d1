"""`compare`: models side by side on the same folds."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.errors import UserError, listing
from co2cast.evaluation.splits import Fold, Split
from co2cast.evaluation.validation import folds_after_tuning, validate
from co2cast.forecasters.building import ModelSettings, build
from co2cast.project.settings import Settings, latest_tuning
from co2cast.reporting import terminal
from co2cast.reporting.report import write_report
from co2cast.search.executors import Executor, open_executor
from co2cast.search.loop import best_settings
from co2cast.search.space import Space
from co2cast.search.trial import Objective
from co2cast.tracking.registry import CHALLENGER, CHAMPION
from co2cast.workflows.earlier import inherit, open_earlier, stored_settings
from co2cast.workflows.job import Finished, Job
from co2cast.workflows.scoring import record_scores, show_scores, tracked_metrics


def compare(settings: Settings) -> Finished:
    job = inherit(Job("compare", settings))
    settings, dataset = job.settings, job.dataset
    names = settings.models if settings.source is None else dict.fromkeys([settings.model["name"], *settings.models])
    entrants = {name: _entrant(job, name) for name in names}
    if not entrants:
        raise UserError("There is nothing to compare. Name some models: 'models=[auto,ridge]'.")
    tuned_through = latest_tuning(entrants.values())
    folds, held_out = folds_after_tuning(settings.eval, dataset, settings.seed, tuned_through)
    job.describe()
    # Starting processes costs more than comparing takes, unless there is a search in every fold.
    useful = settings.search.round_size if settings.nested else 1 if settings.workers == "auto" else len(entrants)
    with open_executor(settings.workers, useful) as executor, job.run(f"compare {listing(entrants, 4)}") as run:
        if settings.nested:
            frames = [nested_predictions(each, dataset, folds, executor) for each in entrants.values()]
        else:
            with terminal.working(f"Testing {listing(entrants)}"):
                predict = partial(_predictions, dataset, settings.eval, folds)
                frames = list(executor.map(predict, [each.model for each in entrants.values()]))
        metrics = record_scores(job, run.results, pd.concat(frames, ignore_index=True), folds, held_out)
        run.results.write_json("metrics", metrics)
        run.log({"models": list(entrants), "nested": settings.nested}, {})
        for name, entrant in entrants.items():
            own = entrant.model_dump(include={"model", "space", "tuned_through"})
            params = {"model": entrant.model, "nested": settings.nested and bool(entrant.space)}
            run.log_child(name, "comparison", params, tracked_metrics(metrics, name), settings=own)
        write_report(run.results, run.results, dataset.roles, None, [])
        show_scores(run.results, sectors_of=list(entrants))
        terminal.say(f"Report: {job.location(run.id, 'report.html')}")
        return Finished(run.id, run.results.json("metrics"))


def nested_predictions(settings: Settings, dataset: Dataset, folds: Sequence[Fold], executor: Executor) -> pd.DataFrame:
    """Each fold predicted by the winner of a search that saw only that fold's training years."""
    if not settings.space:
        return _predictions(dataset, settings.eval, folds, settings.model)
    space, split, frames = Space(settings.space, settings.model), settings.eval.inner(), []
    with terminal.progress(
        f"Nested trials of {settings.model['name']}", len(folds) * settings.search.trials
    ) as advance:
        for fold in folds:
            objective = Objective.of(fold.view, split, settings.seed, space)
            best = best_settings(objective, settings.search, executor, partial(advance, f"fold {fold.label}"))
            frames.append(_predictions(dataset, settings.eval, [fold], best))
    return pd.concat(frames, ignore_index=True)


def _predictions(dataset: Dataset, split: Split, folds: Sequence[Fold], model: ModelSettings) -> pd.DataFrame:
    return validate(model, dataset, split, folds).predictions


def _entrant(job: Job, name: str) -> Settings:
    if name in (CHAMPION, CHALLENGER):
        with open_earlier(job, name) as earlier:
            settings = stored_settings(job, earlier)
    else:
        settings = job.model(name)
    build(settings.model)
    return settings.model_copy(update={"model": settings.model | {"name": name}, "eval": job.settings.eval})
