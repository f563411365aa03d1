"""One trial, as a pure function: the same job gives the same outcome on any worker."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any
from uuid import UUID, uuid4

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.errors import TrainingFailed, UserError
from co2cast.evaluation.evaluation import Evaluation
from co2cast.evaluation.metrics import ERRORS, as_loss, errors, variances
from co2cast.evaluation.splits import Forward, Metric, Split
from co2cast.forecasters.building import ModelSettings
from co2cast.forecasters.protocol import Staged, is_pooled
from co2cast.models.base import State
from co2cast.prediction.model import Model
from co2cast.search.space import Dimension, Params, Space
from co2cast.search.stopping import Field

CURVE_POINTS = 40
UNTRAINABLE = (TrainingFailed, ArithmeticError, np.linalg.LinAlgError)


@dataclass(frozen=True)
class Objective:
    """Equal only to its own copies, of which a worker gets one with each trial."""

    dataset: Dataset = field(compare=False)  # without the held-out years
    split: Split = field(compare=False)
    seed: int
    space: Space = field(compare=False)
    tuned_through: int = 0  # the last year that this search, or an earlier one for the same model, sees
    token: UUID = field(default_factory=uuid4, init=False)

    @classmethod
    def of(cls, model: Model, dimensions: Mapping[str, Any], dataset: Dataset, split: Split, seed: int) -> "Objective":
        """A pooled model is tuned on all the regions it learns from: one region's few years would tune it to noise."""
        split.folds(dataset, seed)  # refuses a table that is too short
        reported = dataset.reported | (dataset.pooled & is_pooled(model.forecaster))
        projected = isinstance(split, Forward) and split.drivers != "known" and model.settings.get("trend")
        dimensions = {
            key: each
            for key, each in dimensions.items()
            if projected or not Dimension.parse(each, f"space.{key}").for_forecasts
        }
        seen = max(dataset.last_year, model.tuned_through or 0)
        return cls(replace(dataset, reported=reported), split, seed, Space(dimensions, model.settings), seen)

    @classmethod
    def before_test(
        cls, model: Model, dimensions: Mapping[str, Any], dataset: Dataset, split: Split, seed: int
    ) -> "Objective":
        """Inside the years before the split's test years, if it has any."""
        inner, view = split.for_tuning(dataset)
        return cls.of(model, dimensions, view, inner, seed)

    def model(self, settings: ModelSettings) -> Model:
        model = Model(settings)
        model.tuned_through = self.tuned_through
        return model

    @property
    def metric(self) -> Metric:
        return self.split.metric


@dataclass(frozen=True)
class Outcome:
    params: Params  # as proposed
    state: str = "FAIL"  # Optuna's name for it
    value: float | None = None
    best_stage: int | None = None  # the epoch count that `value` belongs to
    stages: list[tuple[int, float]] = field(default_factory=list)  # (epochs, score)
    folds: dict[str, list[float]] = field(default_factory=dict)  # metric -> its value in each fold
    curve: list[tuple[int, float]] = field(default_factory=list)  # (step, training loss)
    work: float = 0.0  # weight updates that it asked for
    seconds: float = 0.0
    failure: str = ""
    by_year: list[float] = field(default_factory=list)  # the loss behind `value`, summed in each year tested

    def scored_params(self, space: Space) -> Params:
        """The parameters that gave `value`."""
        return space.used(self.params | ({space.staged: self.best_stage} if space.staged and self.best_stage else {}))


def run_trial(objective: Objective, params: Params, rivals: Field | None) -> Outcome:
    """The outcome of one trial. With `rivals`, the trial may be stopped early."""
    space = objective.space
    return _attempt(objective, space.settings(params), space.stages(params), Outcome(params), rivals)


def score_settings(objective: Objective, settings: ModelSettings) -> Outcome:
    """The outcome of these exact settings, scored as a trial is. They need not lie in the space."""
    return _attempt(objective, settings, [], Outcome({}), None)


def ranking(objective: Objective, outcomes: Sequence[Outcome]) -> list[int]:
    """The numbers of the trials that ran to their end, best first, and of equals the earliest."""
    losses = {
        number: as_loss(objective.metric, outcome.value)
        for number, outcome in enumerate(outcomes)
        if outcome.state == "COMPLETE" and outcome.value is not None
    }
    if not losses:
        raise UserError(f"Every trial failed. The first said: {outcomes[0].failure}")
    return sorted(losses, key=losses.__getitem__)


def _attempt(
    objective: Objective, settings: ModelSettings, stages: Sequence[int], outcome: Outcome, rivals: Field | None
) -> Outcome:
    started = time.perf_counter()
    try:
        with np.errstate(all="ignore"):
            outcome = _train_and_score(objective, objective.model(settings), stages, outcome, rivals)
    except UNTRAINABLE as error:
        outcome = replace(outcome, failure=str(error))
    return replace(outcome, seconds=time.perf_counter() - started)


def _train_and_score(
    objective: Objective, model: Model, stages: Sequence[int], outcome: Outcome, rivals: Field | None
) -> Outcome:
    evaluation = _evaluation(objective)
    metric = objective.metric
    dataset = evaluation.dataset
    folds = evaluation.folds
    variance = variances(dataset)[dataset.total]
    actual = [dataset.actual(fold.rows)[:, 0] for fold in folds]
    _, year = np.unique(np.concatenate([fold.rows.year for fold in folds]), return_inverse=True)
    best = np.inf
    for stage, following, states in _fits(model, [fold.view for fold in folds], stages):
        fits = [model.method.fitted_to(fold.view, state) for fold, state in zip(folds, states, strict=True)]
        predicted = [evaluation.spread(fold, fit).central[:, 0] for fold, fit in zip(folds, fits, strict=True)]
        by_fold = [errors(*pair, variance) for pair in zip(actual, predicted, strict=True)]
        if not evaluation.forward:  # the mean over folds, as the paper reports
            value = float(np.mean([scores[metric] for scores in by_fold]))
        else:
            value = errors(np.concatenate(actual), np.concatenate(predicted), variance)[metric]
        if not np.abs(np.concatenate(predicted)).max() < 1e100:
            raise TrainingFailed("Its predictions diverged.")
        if not np.isfinite(value):
            raise UserError(f"The {metric} is undefined on these rows. Choose another metric=, such as mae.")
        outcome = replace(outcome, state="COMPLETE", stages=[*outcome.stages, (stage, value)], curve=loss_curve(states))
        if as_loss(metric, value) < best:
            best = as_loss(metric, value)
            folds_now = {name: [scores[name] for scores in by_fold] for name in ERRORS}
            by_year = np.bincount(year, _losses(metric, np.concatenate(actual), np.concatenate(predicted))).tolist()
            outcome = replace(outcome, value=value, best_stage=stage or None, folds=folds_now, by_year=by_year)
        epoch_work = sum(float(fit.get("epoch_work", 0)) for fit in _trained(dict(enumerate(states))))
        outcome = replace(outcome, work=epoch_work * (following or stage))
        if rivals and following:
            ahead = epoch_work * (following - stage)
            if rivals.hopeless(stage, best, ahead):
                return replace(outcome, state="PRUNED")
            if rivals.settled(stage, outcome.best_stage or 0, ahead):
                break
    return outcome


@lru_cache(maxsize=1)
def _evaluation(objective: Objective) -> Evaluation:
    """A process keeps it from trial to trial, and with its views all that does not depend on a trial's settings."""
    return Evaluation(objective.dataset, objective.split, objective.seed)


def _losses(metric: Metric, actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """Each row's part in the metric."""
    error = np.abs(predicted - actual)
    if metric == "mape":
        return np.where(actual != 0, error / np.abs(actual), 0.0)
    return error if metric in ("mae", "wape") else error**2


def _fits(
    model: Model, views: Sequence[Dataset], stages: Sequence[int]
) -> Iterator[tuple[int, int | None, list[State]]]:
    """For each stage of training: its epochs (or 0), the next stage's epochs (or None), and each fold's fit."""
    forecaster = model.forecaster
    if stages and isinstance(forecaster, Staged):
        yield from zip(stages, [*stages[1:], None], forecaster.fit_in_stages(views, stages), strict=True)
    else:
        yield 0, None, forecaster.fit(views)


def loss_curve(states: Sequence[State]) -> list[tuple[int, float]]:
    """The training loss by epoch (for swarms, by evaluation), averaged over every fit inside the states."""
    fits = list(_trained(dict(enumerate(states))))
    if not fits:
        return []
    curves = [fit["loss_curve"] for fit in fits]
    alike = [curve for curve in curves if len(curve) == len(curves[0])]
    curve = np.ma.masked_invalid(alike).mean(axis=0).filled(np.nan)
    steps = fits[0].get("loss_steps", np.arange(1, len(curve) + 1))
    shown = np.unique(np.linspace(0, len(curve) - 1, CURVE_POINTS).round().astype(int))
    return [(int(steps[at]), float(curve[at])) for at in shown if np.isfinite(curve[at])]


def _trained(state: dict) -> Iterator[State]:
    if "loss_curve" in state:
        yield state
    for value in state.values():
        if isinstance(value, dict):
            yield from _trained(value)
