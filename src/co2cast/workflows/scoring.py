"""Recording and showing a test's scores."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from co2cast.evaluation.backtest import MEASURES, Tested
from co2cast.evaluation.metrics import LABELS
from co2cast.reporting import tables
from co2cast.reporting.record import TRUE_FORECASTS, Evidence
from co2cast.reporting.results import Results
from co2cast.tracking.runs import Metrics, Run
from co2cast.workflows import terminal


def record_scores(results: Results, tested: Tested, metrics: dict[str, Any] | None = None) -> Evidence:
    evidence = Evidence.of(tested, metrics)
    evidence.write(results)
    results.write_table("fold_scores", tested.fold_scores)
    return evidence


def record_true_forecasts(run: Run, tested: Tested, model: str) -> Evidence:
    evidence = Evidence.of(tested)
    evidence.write(run.results, TRUE_FORECASTS)
    run.log({}, tracked_metrics(evidence, model, of_forecasts=True))
    return evidence


def show_true_forecasts(evidence: Evidence | None, beside: Evidence) -> None:
    """Unless the other test is the very same."""
    if evidence and evidence.test != beside.test:
        title = f"True forecasts of {evidence.total}: {evidence.scope}"
        terminal.table(title, tables.total_board(evidence.leaderboard))
        terminal.say("", evidence.test)


def score_tables(evidence: Evidence) -> dict[str, pd.DataFrame]:
    return {"predictions": evidence.predictions, "leaderboard": evidence.leaderboard}


def tracked_metrics(evidence: Evidence, model: str, of_forecasts: bool = False) -> Metrics:
    """One model's scores under keys for MLflow. Sectors are numbered, as their names may not survive as keys."""
    prefix = "test" if evidence.metrics["score_kind"] == "held-out" else "tuning"
    prefix = f"{TRUE_FORECASTS}{prefix}" if of_forecasts else prefix
    (_, total), *sectors = evidence.metrics["models"][model].items()
    metrics = {f"{prefix}_{key}": total[key] for key in MEASURES}
    for horizon, values in total["horizons"].items():
        metrics |= {f"{prefix}_{key}_h{horizon}": values[key] for key in ("mape", "coverage", "skill")}
    for number, (name, values) in enumerate(() if of_forecasts else sectors, start=1):
        metrics |= {f"sector{number}_{key}_{name}": values[key] for key in ("mae", "r2")}
    return metrics


def show_scores(evidence: Evidence, sectors_of: Sequence[str] = ()) -> None:
    """The total for every model, and the sectors for those named."""
    board = evidence.leaderboard
    terminal.table(f"{evidence.total}: {evidence.scope}", tables.total_board(board))
    if sectors_of:
        terminal.table("Sectors", tables.sector_board(board, list(sectors_of)), rest="leaderboard.csv")
    if not board["horizon"].any():
        by_fold = {
            f"{model} {name}": {
                LABELS[metric]: values[name] for metric, values in scores[evidence.total]["folds"].items()
            }
            for model, scores in evidence.metrics["models"].items()
            for name in ("mean", "worst", "best")
        }
        terminal.table("Over the folds", tables.worded(pd.DataFrame(by_fold, dtype=float).T.reset_index(names="Model")))
    terminal.say("", evidence.test)
    terminal.say(evidence.headline, style="bold")
