"""The report's last part: the record, the tests, what the model leans on, and where it all came from."""

from collections.abc import Sequence

import pandas as pd

from co2cast.data.roles import Roles
from co2cast.errors import counted
from co2cast.evaluation.importance import CAVEAT, unclear
from co2cast.evaluation.track_record import summary
from co2cast.outlook.forecast import Forecast
from co2cast.reporting import model_figures, tables, track_text
from co2cast.reporting.page import Page
from co2cast.reporting.record import Evidence, Provenance
from co2cast.reporting.style import unit_label
from co2cast.reporting.words import RULES, labelled_table, spelt_out


def write_track_record(page: Page, record: pd.DataFrame, outlook: Forecast) -> None:
    total = outlook.dataset.total
    record = record[record["region"] == outlook.focus]
    if len(scores := summary(record, total)):
        page.heading("How earlier forecasts turned out")
        page.text(" ".join([track_text.finding(record, total), *track_text.cautions(record, total)]))
        table = track_text.by_horizon(scores, {"last": "Last value", "drift": "Plain trend"})
        caption = f"The average miss in per cent, beside two rules of thumb. {track_text.key(scores)}"
        page.table(labelled_table(table, outlook.dataset.roles), caption)


def write_tests(page: Page, evidence: Evidence, roles: Roles, place: str) -> None:
    """One model's, in plain words."""
    page.heading("Tests on past years", 3)
    page.text(f"These are of {evidence.scope}. {evidence.test}")
    shown = evidence.leaderboard
    if not roles.activities and evidence.model != "ratio":  # with no fuel to scale by, it repeats the last value
        shown = shown[shown["model"] != "ratio"]
    own = shown["model"] == evidence.model
    of_total = shown["target"] == evidence.total
    names = {name: spelt_out(words) for name, words in RULES.items()} | {evidence.model: "This model"}
    board = shown.replace({"model": names})
    predictions = evidence.predictions.replace({"model": names})
    glosses = ("\n" + board["coverage"].map(tables.per_cent) + " in range").where(board["coverage"].notna(), "")
    misses = board.assign(cell=board["mape"].map(tables.number) + glosses)
    totals = _by_horizon(pd.concat([misses[of_total & own], misses[of_total & ~own]]), "model", "Method")
    page.table(totals, "The total's average miss, in per cent.")
    _write_figures(page, board, predictions, roles.unit(evidence.total), place)
    gains = board["skill"].map(lambda gain: tables.per_cent(gain, "+")) + "\n" + board["verdict"]
    sectors = _by_horizon(board.assign(cell=gains, target=board["target"].map(roles.label))[own], "target", "Of")
    page.table(sectors, "How much less the model missed than the best rule of thumb; a minus means more.")


def write_comparison(page: Page, evidence: Evidence, roles: Roles) -> None:
    """Several models', for the analyst who compares them."""
    board = evidence.leaderboard
    predictions = evidence.predictions
    unit = roles.unit(evidence.total)
    page.heading("Tests on past years")
    page.text(f"These are of {evidence.scope}. {evidence.test}")
    rules = ", ".join(f"{name} is {RULES[name]}" for name in RULES if name in set(board["model"]))
    page.text(
        f"The baselines are rules of thumb: {rules}." if rules else "",
        "MAPE is the average miss in per cent, and WAPE all misses over all emissions. Skill is the share of the best "
        "baseline's error that a model removes. Covered is how often the 90 % range held the outcome.",
    )
    page.table(tables.total_board(board), f"The total. Amounts are in {unit_label(unit)}.")
    _write_figures(page, board, predictions, unit)
    sectors = tables.sector_board(board, list(predictions["model"].unique()))
    page.table(sectors, "The sectors, against their best baselines.")


def _write_figures(page: Page, board: pd.DataFrame, predictions: pd.DataFrame, unit: str, place: str = "") -> None:
    total = predictions[predictions["target"] == board["target"].iloc[0]]
    region = place if place in set(total["region"]) else total["region"].iloc[0]
    total = total[total["region"] == region]
    shortest_horizon = total.groupby("year")["horizon"].transform("min")
    nearest = total[total["horizon"].isna() | (total["horizon"] == shortest_horizon)]
    if "months" in nearest:
        nearest = nearest[nearest["months"] == nearest["months"].max()]
    figure = model_figures.against_actual(nearest, pd.Series(total.groupby("year")["actual"].first()), unit, region)
    page.figure("backtest", figure, "Each year as it was predicted without seeing it, from as near as was tested.")
    if board["horizon"].nunique() > 1 or "months" in board:
        figure = model_figures.error_by_horizon(board[board["target"] == board["target"].iloc[0]])
        figure.axes[0].set_ylabel("The total's average miss, %")
        page.figure("error_by_horizon", figure, "Lower is better.")


def write_importance(page: Page, importance: pd.DataFrame, roles: Roles) -> None:
    labelled = importance.assign(driver=importance["driver"].map(roles.label))
    page.heading("What the model leans on", 3)
    matters = "A factor matters if shuffling it among the tested years makes the predictions worse."
    page.text(f"{matters} {CAVEAT}", unclear(labelled))
    figure = model_figures.importance(labelled)
    figure.axes[0].set_xlabel("Rise in the error when it is shuffled")
    page.figure("importance", figure, "The bars are squared errors in units of variance; the lines, their scatter.")


def write_sources(page: Page, roles: Roles, run: Provenance, notes: Sequence[str], again: str) -> None:
    page.heading("Sources and versions", 3)
    commit = f", commit {run.commit[:12]}" if run.commit else ""
    page.points(
        [
            f"Data: {roles.source or 'no source is given in the data config.'}",
            *notes,
            f"Table: {run.data}.",
            f"Run: {run.id}, seed {run.seed}, co2cast {run.co2cast}{commit}.",
        ]
    )
    page.text("To make this again:" if again == run.command else "To make the model again, and then this report:")
    page.command("\n".join(dict.fromkeys([run.command, again])))


def _by_horizon(board: pd.DataFrame, key: str, heading: str) -> pd.DataFrame:
    """The leaderboard's column `cell`, with a row for each `key`."""
    grid = board.pivot(index=key, columns="horizon", values="cell").reindex(board[key].unique()).fillna("")
    return grid.rename(columns=lambda years: f"{counted(int(years), 'year')} ahead").reset_index(names=heading)
