"""`compare`: models side by side on the same folds."""

from collections.abc import Sequence
from functools import partial

import pandas as pd

from co2cast.base_path.trend import Trend
from co2cast.errors import UserError, listing
from co2cast.evaluation.backtest import Tested
from co2cast.evaluation.evaluation import Evaluation
from co2cast.evaluation.sources import source_predictions
from co2cast.prediction.model import Model
from co2cast.project.settings import Settings
from co2cast.reporting import tables
from co2cast.reporting.report import Report
from co2cast.reporting.words import joined
from co2cast.search.executors import Executor, open_executor
from co2cast.search.loop import searched
from co2cast.search.trial import Objective
from co2cast.tracking.registry import CHALLENGER, CHAMPION
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.evidence import record_scores, score_tables, show_scores, tracked_metrics
from co2cast.workflows.steps.job import Finished, Job, model_of
from co2cast.workflows.steps.previous_runs import inherit, open_previous, stored_settings


def compare(settings: Settings) -> Finished:
    job = inherit(Job("compare", settings))
    settings = job.settings
    entrants = _entrants(job)
    models = [model_of(each) for each in entrants.values()]
    evaluation = Evaluation.of(models, job.dataset, settings.eval, settings.seed)
    baselines = job.baselines()
    _ = evaluation.folds
    job.describe()
    job.caution(*([] if settings.nested else _shared_base_paths(evaluation, models)))
    # Starting processes costs more than comparing takes, unless there is a search in every fold.
    if settings.nested:
        useful = settings.search.round_size
    elif settings.workers == "auto":
        useful = 1
    else:
        useful = len(entrants)
    with open_executor(settings.workers, useful) as executor, job.run(f"compare {listing(entrants, 4)}") as run:
        if settings.nested:
            frames = [nested_predictions(evaluation, each, executor) for each in entrants.values()]
        else:
            with terminal.working(f"Testing {listing(entrants)}"):
                frames = list(executor.map(evaluation.run, models))
        tested = Tested.of(evaluation, pd.concat(frames, ignore_index=True), baselines)
        evidence = record_scores(run.results, tested)
        if len(tested.sources):
            run.results.write_table("sources", tested.sources)
        run.describe(evidence.headline, evidence.test)
        run.log({"models": list(entrants), "nested": settings.nested}, {})
        for name, entrant in entrants.items():
            own = entrant.model_dump(include={"model", "space", "tuned_through"})
            params = {"model": entrant.model, "nested": settings.nested and bool(entrant.space)}
            run.log_child(name, "comparison", params, tracked_metrics(evidence, name), settings=own)
        Report(job.dataset.roles, job.provenance(run), evidence, cautions=job.cautions).write(run.results)
    show_scores(evidence, sectors_of=list(entrants))
    _show_sources(tested)
    terminal.say(f"Report: {job.location(run.id, 'report.html')}")
    return Finished(run.id, evidence.metrics, tables=score_tables(evidence) | {"sources": tested.sources})


def _shared_base_paths(evaluation: Evaluation, models: Sequence[Model]) -> list[str]:
    """A true forecast comes from the trend alone, so models with the same settings for it must tie."""
    by_trend: dict[Trend, list[str]] = {}
    for model in models:
        if model.method.trend and evaluation.modes == ("projected",):
            by_trend.setdefault(model.method.trend, []).append(model.name)
    return [
        f"{joined(names)} forecast from the same base path, so their errors are equal. They differ in how they "
        "respond to drivers, which eval=backtest compares."
        for names in by_trend.values()
        if len(names) > 1
    ]


def _show_sources(tested: Tested) -> None:
    dataset = tested.evaluation.dataset
    if len(tested.sources):
        for source, board in tested.sources[tested.sources["target"] == dataset.total].groupby("source"):
            terminal.table(f"{dataset.total}: the cases that {source} covers", tables.total_board(board))
        terminal.say("Each source is ranked on its own cases. sources.csv has the sectors too.")
    elif len(source_predictions(dataset)):
        terminal.say("To rank the outside sources too, use eval=forecast, with origins from which they have editions.")


def nested_predictions(evaluation: Evaluation, settings: Settings, executor: Executor) -> pd.DataFrame:
    """Each fold predicted by the model of a search that saw only that fold's training years."""
    model = model_of(settings)
    fits = []
    if not settings.space:
        return evaluation.run(model)
    with terminal.progress(f"Nested trials of {model.name}", len(evaluation.folds) * settings.search.trials) as advance:
        for fold in evaluation.folds:
            objective = Objective.of(model, settings.space, fold.view, evaluation.split.inner(), evaluation.seed)
            best = searched(objective, settings.search, executor, partial(advance, f"fold {fold.label}"))
            fits += evaluation.fit(best, folds=[fold])
    return evaluation.predictions(fits)


def _entrants(job: Job) -> dict[str, Settings]:
    """Those of models=, and the one of model= or from= if that was chosen too."""
    settings = job.settings
    groups = {key.partition(".")[0] for key in job.settings.keys_given}
    if not settings.nested and groups & {"search", "space"}:
        raise UserError("compare searches only with nested=true. Add that, or leave the search's keys out.")
    chosen = [settings.model["name"]] if settings.source or groups & {"model", "space"} else []
    names = dict.fromkeys([*chosen, *settings.models])
    if not names:
        raise UserError("There is nothing to compare. Name some models: 'models=[auto,ridge]'.")
    return {name: _entrant(job, name) for name in names}


def _entrant(job: Job, name: str) -> Settings:
    if name in (CHAMPION, CHALLENGER):
        with open_previous(job, name) as previous:
            settings = stored_settings(job, previous)
    else:
        settings = job.choosing(name)
    return settings.model_copy(update={"model": settings.model | {"name": name}, "eval": job.settings.eval})
