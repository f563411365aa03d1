"""Recording and showing a test's scores."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from co2cast.evaluation.backtest import MEASURES, Tested
from co2cast.evaluation.metrics import LABELS
from co2cast.reporting import tables
from co2cast.reporting.record import POOLED, TRUE_FORECASTS, Evidence
from co2cast.reporting.results import Results
from co2cast.reporting.summary import Summary
from co2cast.tracking.runs import Metrics, Run
from co2cast.workflows.steps import terminal


def record_scores(results: Results, tested: Tested) -> Evidence:
    evidence = Evidence.of(tested)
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


def tracked_metrics(evidence: Evidence, model: str, of_forecasts: bool = False, pooled: bool = False) -> Metrics:
    """One model's scores under keys for MLflow, beside the baselines' and its own before tuning."""
    scope = (POOLED if pooled else "") + (TRUE_FORECASTS if of_forecasts else "")
    prefix = scope + ("test" if evidence.held_out else "tuning")
    (_, total), *sectors = evidence.metrics["models"][model].items()
    metrics = {f"{prefix}_{key}": total[key] for key in MEASURES}
    metrics |= _by_horizon(prefix, total["horizons"], ("mape", "coverage", "skill"))
    for name, by_horizon in evidence.metrics["baselines"].items():
        metrics |= _by_horizon(f"{scope}baseline_{name}", by_horizon, ["mape"])
    untuned = evidence.metrics.get("tuning", {}).get("untuned", {})
    metrics |= _by_horizon(f"{scope}untuned", untuned, ["mape"]) | _by_horizon(prefix, untuned, ["gain"])
    # Sectors are numbered, as their names may not survive as keys.
    for number, (name, values) in enumerate(() if scope else sectors, start=1):
        metrics |= {f"sector{number}_{key}_{name}": values[key] for key in ("mae", "r2")}
    return metrics


def show_scores(evidence: Evidence, sectors_of: Sequence[str] = ()) -> None:
    """The total for every model, and the sectors for those named."""
    board = evidence.leaderboard
    terminal.table(f"{evidence.total}: {evidence.scope}", tables.total_board(board))
    if sectors_of:
        terminal.table("Sectors", tables.sector_board(board, list(sectors_of)), rest="leaderboard.csv")
    _show_folds(evidence)
    terminal.say("", evidence.test)
    terminal.say(evidence.headline, style="bold")


def show_summary(summary: Summary) -> None:
    terminal.say("", *summary.sentences, style="bold")
    for title, test in summary.tests.items():
        terminal.table(title, test.table, rest="leaderboard.csv")
        _show_folds(test.reported, named=False)
        terminal.say(test.reported.test, style="dim")


def _show_folds(evidence: Evidence, named: bool = True) -> None:
    """For shuffled folds, as the paper reports them."""
    if not evidence.leaderboard["horizon"].any():
        by_fold = {
            f"{model} {name}" if named else name: {
                LABELS[metric]: values[name] for metric, values in scores[evidence.total]["folds"].items()
            }
            for model, scores in evidence.metrics["models"].items()
            for name in ("mean", "worst", "best")
        }
        terminal.table("Over the folds", tables.worded(pd.DataFrame(by_fold, dtype=float).T.reset_index(names="Model")))


def _by_horizon(prefix: str, scores: Mapping[Any, Mapping[str, float]], keys: Sequence[str]) -> dict[str, float]:
    """Shuffled folds have the one horizon 0."""
    metrics: dict[str, float] = {}
    for horizon, values in scores.items():
        suffix = f"_h{horizon}" if horizon else ""
        metrics |= {f"{prefix}_{key}{suffix}": values[key] for key in keys}
    return metrics
