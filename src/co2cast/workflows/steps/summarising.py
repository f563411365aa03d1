"""Scoring a model that is about to be registered: in every region it learned from, and beside its untuned self."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from co2cast.evaluation.backtest import Tested, by_lead
from co2cast.evaluation.evaluation import Evaluation
from co2cast.evaluation.splits import Forward
from co2cast.forecasters.protocol import is_pooled
from co2cast.prediction.model import Model
from co2cast.prediction.steps import FittedModel
from co2cast.reporting.record import Evidence
from co2cast.reporting.summary import Scopes, Summary
from co2cast.search.choice import Choice, fit_untuned, gain_over
from co2cast.tracking.runs import Run
from co2cast.workflows.steps.evidence import tracked_metrics
from co2cast.workflows.steps.job import Job

Fits = tuple[Evaluation, Sequence[FittedModel]]  # with a fit for each fold


@dataclass(frozen=True)
class Search:
    """That a model came from."""

    choice: Choice
    start: Model
    metrics: dict[str, Any]
    description: list[str]  # in Markdown


def summarise(job: Job, run: Run, asked: Fits, true: Fits | None, search: Search | None) -> Summary:
    """Also writes it to the run's files and metrics."""
    evaluation, fits = asked
    baselines = job.baselines()
    tested = _in_both_scopes(evaluation, fits, baselines)
    run.results.write_table("fold_scores", tested[0].fold_scores)
    of_forecasts = None
    if true:
        of_forecasts = Scopes(*map(Evidence.of, tested if true[0] is evaluation else _in_both_scopes(*true, baselines)))
    if search:
        untuned = fit_untuned(evaluation, search.start) if search.choice.kept else None
        scopes = Scopes(*(Evidence.of(each, _tuning(search, each, evaluation, untuned)) for each in tested))
    else:
        scopes = Scopes(*map(Evidence.of, tested))
    summary = Summary(evaluation.split, scopes, of_forecasts)
    summary.write(run.results)
    for each in filter(None, (scopes, of_forecasts)):
        for evidence in filter(None, (each.reported, each.pooled)):
            run.log(
                {},
                tracked_metrics(
                    evidence, evidence.model, of_forecasts=each is of_forecasts, pooled=evidence is each.pooled
                ),
            )
    return summary


def _in_both_scopes(evaluation: Evaluation, fits: Sequence[FittedModel], baselines: Sequence[Model]) -> list[Tested]:
    """On the reported regions, and then on all that the model learned from, if those are more."""
    evaluations = filter(
        None, [evaluation, _on_all_regions(evaluation) if is_pooled(fits[0].response.forecaster) else None]
    )
    return [Tested.of(each, _predictions(each, evaluation, fits), baselines) for each in evaluations]


def _on_all_regions(evaluation: Evaluation) -> Evaluation | None:
    """With the same test years. Shuffled folds are the same only if all the years are."""
    reported = evaluation.dataset
    split = evaluation.split
    dataset = replace(reported, reported=reported.reported | reported.pooled)
    if (dataset.reported == reported.reported).all():
        return None
    if isinstance(split, Forward):
        split = split.model_copy(update={"first_year": split.test_start(reported)})
        return replace(evaluation, dataset=dataset.as_of(int(reported.reported_years[-1])), split=split)
    return (
        replace(evaluation, dataset=dataset) if list(dataset.reported_years) == list(reported.reported_years) else None
    )


def _predictions(evaluation: Evaluation, fitted_for: Evaluation, fits: Sequence[FittedModel]) -> pd.DataFrame:
    """A pooled model's fits answer for every region, so none is made again."""
    by_fold = {fold.label: fit for fold, fit in zip(fitted_for.folds, fits, strict=True)}
    folds = [fold for fold in evaluation.folds if fold.label in by_fold]
    return evaluation.predictions([by_fold[fold.label] for fold in folds], folds)


def _tuning(
    search: Search, tested: Tested, fitted_for: Evaluation, untuned: Sequence[FittedModel] | None
) -> dict[str, Any]:
    """For metrics.json. `untuned` is None if the model has the starting settings, and empty if they failed."""
    evaluation = tested.evaluation
    choice = search.choice
    gains = {}
    if untuned != []:
        before = _predictions(evaluation, fitted_for, untuned) if untuned else tested.predictions
        gain = gain_over(evaluation.scored(before), evaluation.scored(tested.predictions), evaluation.dataset)
        gains = by_lead(gain.reset_index(), list(gain.columns))
    judged = {"kept": list(choice.kept), "gain_on_tuning_years": choice.gain, "gain_needed": choice.needed}
    return search.metrics | {"tuning": judged | {"untuned": gains}}
