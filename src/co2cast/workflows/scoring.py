"""Scoring predictions against the baselines, and recording and showing the result."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from co2cast.errors import listing
from co2cast.evaluation.leaderboard import leaderboard
from co2cast.evaluation.metrics import ERRORS, LABELS, over_folds, scores
from co2cast.evaluation.splits import Fold, Forward
from co2cast.evaluation.validation import untested, validate
from co2cast.reporting import tables, terminal
from co2cast.reporting.results import Results
from co2cast.tracking.runs import Metrics
from co2cast.workflows.job import Job

MEASURES = [*ERRORS, "coverage", "interval_score"]


def with_baselines(job: Job, predictions: pd.DataFrame, folds: Sequence[Fold]) -> pd.DataFrame:
    """The leaderboard of these predictions and the baselines' on the same folds."""
    settings, present = job.settings, set(predictions["model"])
    baselines = [
        validate(job.model(name).model, job.dataset, settings.eval, folds, intervals=False).predictions
        for name in settings.baselines
        if name not in present
    ]
    return leaderboard(pd.concat([predictions, *baselines], ignore_index=True), job.dataset, settings.baselines)


def record_scores(
    job: Job, results: Results, predictions: pd.DataFrame, folds: Sequence[Fold], held_out: bool
) -> dict[str, Any]:
    """Write the files that score these predictions; returns what goes into metrics.json."""
    dataset, board = job.dataset, with_baselines(job, predictions, folds)
    by_fold = scores(predictions, dataset, ["fold"])
    results.write_table("predictions", predictions)
    results.write_table("leaderboard", board)
    results.write_table("fold_scores", by_fold)
    run = results.json("run")
    notes = untested(dataset, job.settings.eval, folds)
    test = " ".join([_test(job, folds, held_out), *notes])
    results.write_json(
        "run", run | {"test": test, "headline": headline(board, list(predictions["model"].unique()), held_out)}
    )
    models: dict[str, Any] = {}
    for row in scores(predictions, dataset, []).to_dict("records"):
        model, target = row["model"], row["target"]
        in_folds = by_fold[(by_fold["model"] == model) & (by_fold["target"] == target)]
        horizons = board[(board["model"] == model) & (board["target"] == target) & (board["horizon"] > 0)]
        models.setdefault(model, {})[target] = {key: row[key] for key in MEASURES} | {
            "folds": {metric: over_folds(in_folds[metric], metric) for metric in ERRORS},
            "horizons": horizons.set_index("horizon")[[*MEASURES, "skill"]].to_dict("index"),
        }
    total = board[board["target"] == dataset.tasks[0]]
    baselines = {
        name: rows.set_index("horizon")[list(ERRORS)].to_dict("index")
        for name, rows in total[total["model"].isin(job.settings.baselines)].groupby("model")
    }
    return {"score_kind": "held-out" if held_out else "tuning", "models": models, "baselines": baselines}


def tracked_metrics(summary: dict[str, Any], model: str) -> Metrics:
    """One model's scores under keys for MLflow. Sectors are numbered, as their names may not survive as keys."""
    prefix = "test" if summary["score_kind"] == "held-out" else "tuning"
    (_, total), *sectors = summary["models"][model].items()
    metrics = {f"{prefix}_{key}": total[key] for key in MEASURES}
    for horizon, values in total["horizons"].items():
        metrics |= {f"{prefix}_{key}_h{horizon}": values[key] for key in ("mape", "coverage", "skill")}
    for number, (name, values) in enumerate(sectors, start=1):
        metrics |= {f"sector{number}_{key}_{name}": values[key] for key in ("mae", "r2")}
    return metrics


def headline(board: pd.DataFrame, models: list[str], held_out: bool) -> str:
    """The best of these models' error of the total, at the shortest horizon, beside the baseline's."""
    total = board[(board["target"] == board["target"].iloc[0]) & (board["horizon"] == board["horizon"].iloc[0])]
    row = total[total["model"].isin(models)].iloc[0]
    metric = "mape" if pd.notna(row["mape"]) else "mae"
    ahead = f", {int(row['horizon'])} year(s) ahead" if row["horizon"] else ""
    kind = "Held-out error" if held_out else "Tuning score, not a test"
    rivals = total[total["model"].isin(["last", row["baseline"]]) & (total["model"] != row["model"])]
    beside = listing(f"{rival['model']} {tables.number(rival[metric])}" for _, rival in rivals.iterrows())
    return (
        f"{kind}{ahead}: {row['model']} has {LABELS[metric]} {tables.number(row[metric])}"
        + (f", beside {beside}" if beside else "")
        + f". Against the best baseline: {row['verdict']}."
    )


def show_scores(results: Results, sectors_of: list[str]) -> None:
    """The total for every model, and the sectors for those named."""
    board, run = results.table("leaderboard"), results.json("run")
    assert board is not None
    terminal.table(f"{board['target'].iloc[0]}", tables.total_board(board))
    if sectors_of:
        terminal.table("Sectors", tables.sector_board(board, sectors_of), rest="leaderboard.csv")
    if not board["horizon"].any():
        by_fold = {
            f"{model} {name}": {
                LABELS[metric]: values[name] for metric, values in next(iter(tasks.values()))["folds"].items()
            }
            for model, tasks in results.json("metrics")["models"].items()
            for name in ("mean", "worst", "best")
        }
        terminal.table("Over the folds", tables.worded(pd.DataFrame(by_fold, dtype=float).T.reset_index(names="Model")))
    terminal.say("", run["test"])
    terminal.say(run["headline"], style="bold")


def _test(job: Job, folds: Sequence[Fold], held_out: bool) -> str:
    split = job.settings.eval
    if isinstance(split, Forward):
        years = [year for fold in folds for year in fold.rows.year[[fold.rows.year.argmin(), fold.rows.year.argmax()]]]
        drivers = "with the table's drivers for that year" if split.drivers == "known" else "with drivers projected too"
        how = f"Each of {min(years)}-{max(years)} was predicted from earlier emissions alone, {drivers}."
    else:
        how = f"Years were held out in {len(folds)} shuffled folds, which tests interpolation, not forecasting."
    if held_out:
        return how + " None of our searches saw them."
    return how + " A search chose the model's settings on these same years, so its scores flatter it."
