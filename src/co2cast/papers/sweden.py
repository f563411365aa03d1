"""Talaei and others (2023): weighted multi-task learning against a single-task and an unweighted net."""

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from co2cast.data import quality
from co2cast.data.dataset import Dataset
from co2cast.errors import listing
from co2cast.evaluation.backtest import Tested
from co2cast.evaluation.evaluation import Evaluation
from co2cast.evaluation.metrics import over_folds, scores, variances
from co2cast.evaluation.splits import Backtest, Fold
from co2cast.forecasters.building import ModelSettings, build
from co2cast.forecasters.protocol import Staged
from co2cast.papers import Claim, Reproduction
from co2cast.prediction.model import Model
from co2cast.prediction.steps import FittedModel
from co2cast.project.settings import Settings
from co2cast.reporting import model_figures, tables
from co2cast.reporting.page import Page
from co2cast.search.executors import Executor, open_executor
from co2cast.search.loop import searched
from co2cast.tracking.runs import Run
from co2cast.workflows.compare import nested_predictions
from co2cast.workflows.explain import explanation
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.job import Job, model_of
from co2cast.workflows.sweep import objective_of

MODELS = ("basic", "mtl", "wmtl")
AS_PUBLISHED = "its settings"
SEARCHED = "our search (tuning score)"
NESTED = "nested search"


def reproduce(job: Job, run: Run, page: Page, paper: dict[str, Any]) -> Reproduction:
    dataset = job.dataset
    published = paper["published"]
    evaluation = Evaluation(dataset, job.settings.eval, job.settings.seed, as_published=True)
    entrants = {name: job.choosing(name) for name in MODELS}
    fits = {}
    seconds = {}
    predictions = {}
    tuned = {}
    for name, settings in entrants.items():
        started = time.perf_counter()
        fits[name] = evaluation.fit(model_of(settings), bands=False)
        seconds[name] = time.perf_counter() - started
        predictions[AS_PUBLISHED, name] = evaluation.predictions(fits[name])
    with open_executor(job.settings.workers, job.settings.search.round_size) as executor:
        for name, settings in entrants.items():
            tuned[name] = _searched(job, settings, executor)
            predictions[SEARCHED, name] = evaluation.run(tuned[name], bands=False)
            brief = settings.model_copy(
                update={"search": settings.search.model_copy(update={"trials": paper["nested_trials"]})}
            )
            predictions[NESTED, name] = nested_predictions(evaluation, brief, executor)
    mse = _tables_2_and_3(page, dataset, published, predictions, tuned)
    for (how, name), value in mse.items():
        run.log_child(f"{name}, {how}", "paper", {"model": name, "settings": how}, {"mse": value})
    kept = _subtasks(page, dataset, fits["wmtl"])
    page.heading("Training cost")
    cost = pd.DataFrame(
        {"Model": MODELS, "Epochs": [each.model["epochs"] for each in entrants.values()], "Seconds": seconds.values()}
    )
    page.table(tables.worded(cost), "All folds with the paper's settings, on one core.")
    errors = _backtest(job, page)
    with terminal.working("Drawing the figures"):
        mitigators = _figures(job, page, entrants, evaluation, predictions, tuned["wmtl"])

    def ranking(how: str, text: str) -> Claim:
        values = [mse[how, name] for name in MODELS]
        is_ranked = values[2] < values[1] < values[0]
        scores = ", ".join(f"{name} {value:.2f}" for name, value in zip(MODELS, values, strict=True))
        return Claim(text, is_ranked, f"MSE: {scores}")

    goal = published["mse"]["wmtl"][0]
    share = seconds["wmtl"] / min(seconds["basic"], seconds["mtl"])
    agreed = [name for name in published["mitigators"] if name in mitigators]
    claims = [
        Claim(
            f"wmtl's published settings give an MSE near {goal}",
            mse[AS_PUBLISHED, "wmtl"] < 1.35 * goal,
            f"{mse[AS_PUBLISHED, 'wmtl']:.2f}",
        ),
        Claim(
            "A search scored on its own folds gets near that",
            mse[SEARCHED, "wmtl"] < 1.35 * goal,
            f"{mse[SEARCHED, 'wmtl']:.2f}",
        ),
        Claim(
            "That error holds on years the search did not see",
            mse[NESTED, "wmtl"] < 1.35 * goal,
            f"{mse[NESTED, 'wmtl']:.2f}",
        ),
        ranking(AS_PUBLISHED, "wmtl beats mtl, which beats basic: published settings"),
        ranking(SEARCHED, "The same order after a search"),
        ranking(NESTED, "The same order under nested validation"),
        Claim(
            f"About {published['subtasks_kept']} subtasks are kept",
            abs(kept - published["subtasks_kept"]) <= 1,
            f"{kept:.1f} per fold",
        ),
        Claim(
            "wmtl trains at a fifth of the others' cost",
            share <= 1.35 * published["cost_share"],
            f"{share:.0%} of the cheaper one's time",
        ),
        Claim(
            "Its five mitigating drivers lead",
            len(agreed) >= 3,
            f"{len(agreed)} of them are among ours: {listing(mitigators)}",
        ),
        Claim(
            "wmtl can forecast",
            errors["wmtl"] < errors["last"],
            f"one year ahead, MAE {errors['wmtl']:,.0f} against {errors['last']:,.0f} for the last value",
        ),
    ]
    return claims, {f"{name} {how} mse": value for (how, name), value in mse.items()} | {
        f"{n} backtest mae": e for n, e in errors.items()
    }


def _searched(job: Job, settings: Settings, executor: Executor) -> Model:
    with terminal.progress(f"Trials of {settings.model['name']}", settings.search.trials) as advance:
        return searched(objective_of(job, settings), settings.search, executor, partial(advance, "searching"))


def _tables_2_and_3(
    page: Page,
    dataset: Dataset,
    published: dict[str, Any],
    predictions: dict[tuple[str, str], pd.DataFrame],
    tuned: dict[str, Model],
) -> dict[tuple[str, str], float]:
    """Returns each mean MSE."""
    page.heading("Settings (Table 2)")
    found = []
    for name, best in tuned.items():
        model = best.settings
        layers = ", ".join(
            f"{width} {activation}" for width, activation in zip(model["widths"], model["activations"], strict=True)
        )
        weight = f"; w {model['main_weight']:.2f}" if "main_weight" in model else ""
        ours = f"{layers}; {model['epochs']} epochs; rate {model['learning_rate']}; batch {model['batch_size']}{weight}"
        found.append({"Model": name, "Published": published["settings"][name], "Our search": ours})
    page.table(pd.DataFrame(found))
    page.heading("Errors over the folds (Table 3)")
    page.text(
        "MSE is divided by the target's variance. The paper tunes on the folds it reports, as the second of our rows "
        "does. A nested search never sees the fold it is scored on, and has fewer trials."
    )
    rows = []
    means = {}
    for name in MODELS:
        rows.append([name, "published", *published["mse"][name], *published["r2"][name]])
        for how in (AS_PUBLISHED, SEARCHED, NESTED):
            by_fold = scores(predictions[how, name].query("target == @dataset.total"), dataset, ["fold"])
            rows.append(
                [name, how, *(v for metric in ("mse", "r2") for v in over_folds(by_fold[metric], metric).values())]
            )
            means[how, name] = by_fold["mse"].mean()
    columns = ["Model", "From", *(f"{metric} {name}" for metric in ("MSE", "R²") for name in ("mean", "worst", "best"))]
    page.table(tables.worded(pd.DataFrame(rows, columns=columns), digits=2))
    return means


def _subtasks(page: Page, dataset: Dataset, fits: Sequence[FittedModel]) -> float:
    kept = np.array([fit["task_weights"][1:] > 0 for model in fits for fit in model.response.state.values()])
    sectors = [dataset.series[task] for task in dataset.tasks[1:]]
    page.heading("Subtasks kept")
    page.table(pd.DataFrame({"Sector": sectors, "Kept in": [f"{n} of {len(kept)} folds" for n in kept.sum(axis=0)]}))
    return float(kept.sum(axis=1).mean())


def _backtest(job: Job, page: Page) -> pd.Series:
    """Each model's MAE one year ahead."""
    dataset = job.dataset
    evaluation = Evaluation(dataset, Backtest(horizons=(1,)), job.settings.seed, as_published=True)
    with terminal.working("Backtesting"):
        frames = [evaluation.run(model_of(job.choosing(name)), bands=False) for name in (*MODELS, "wmtl_growth")]
    board = Tested.of(evaluation, pd.concat(frames), job.baselines()).leaderboard
    page.heading("Forward in time")
    page.table(
        tables.total_board(board),
        f"The paper's settings, predicting each of the last {len(evaluation.folds)} years from those before it.",
    )
    return board[board["target"] == dataset.total].set_index("model")["mae"]


def _figures(
    job: Job,
    page: Page,
    entrants: dict[str, Settings],
    evaluation: Evaluation,
    predictions: dict[tuple[str, str], pd.DataFrame],
    best: Model,
) -> list[str]:
    """Returns the five most important drivers that go with lower emissions."""
    dataset = job.dataset
    target = job.dataset.total
    table = quality.as_frame(dataset)
    page.heading("Figures")
    page.figure(
        "correlations", model_figures.heat_map(quality.correlations(table)), "Correlations of outputs and drivers."
    )
    losses = {name: _loss_curves(settings.model, dataset, evaluation.folds) for name, settings in entrants.items()}
    page.figure(
        "loss_curves",
        model_figures.curves(losses, "Epoch", "MSE of the total"),
        "The paper's settings, averaged over the folds.",
    )
    found = pd.concat(predictions[SEARCHED, name] for name in MODELS).query("target == @target")
    figure = model_figures.against_actual(found, table.set_index("year")[target], dataset.roles.unit(target))
    page.figure("predicted", figure, "Each year as predicted when held out, with our search's settings.")
    drivers = explanation(evaluation, best, job.settings.explain).drivers
    page.figure(
        "importance", model_figures.importance(drivers, directed=False), "Permutation importance for our search's wmtl."
    )
    page.figure(
        "directed_importance",
        model_figures.importance(drivers),
        "The same, signed by partial dependence: association, not cause.",
    )
    return list(drivers.loc[drivers["direction"] < 0, "driver"].head(5))


def _loss_curves(settings: ModelSettings, dataset: Dataset, folds: list[Fold]) -> dict[str, pd.Series]:
    forecaster = build(settings)
    epochs = range(1, settings["epochs"] + 1)
    assert isinstance(forecaster, Staged)
    rows = {
        "training": [fold.view.rows(*fold.view.observed(fold.view.reported)) for fold in folds],
        "held out": [fold.rows for fold in folds],
    }
    curves: dict[str, list[float]] = {name: [] for name in rows}
    for states in forecaster.fit_in_stages([fold.view for fold in folds], epochs):
        for name, parts in rows.items():
            missed = [
                forecaster.predict(state, fold.view, part)[:, 0] - dataset.actual(part)[:, 0]
                for state, fold, part in zip(states, folds, parts, strict=True)
            ]
            curves[name].append(np.mean(np.concatenate(missed) ** 2) / variances(dataset)[dataset.total])
    return {name: pd.Series(values, epochs) for name, values in curves.items()}
