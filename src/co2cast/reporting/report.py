"""The report that a policy reader gets: the outlook, the evidence for it, and where it all came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from co2cast.data.roles import Roles
from co2cast.drivers.reach import trend_only
from co2cast.errors import listing
from co2cast.evaluation.importance import CAVEAT, unclear
from co2cast.prediction.outlook import Outlook
from co2cast.reporting import model_figures, outlook_figures, outlook_text, tables
from co2cast.reporting.page import Page
from co2cast.reporting.record import Evidence, Provenance
from co2cast.reporting.results import Results
from co2cast.reporting.style import unit_label

MOST_REGIONS = 250


@dataclass(frozen=True)
class Report:
    """Sections that there is nothing for are left out. `again` is the command that makes this very report."""

    roles: Roles
    run: Provenance  # that is reported on
    evidence: Evidence | None
    importance: pd.DataFrame | None = None
    outlook: Outlook | None = None
    cautions: Sequence[str] = ()
    again: str = ""

    def write(self, results: Results) -> Path:
        roles, run, outlook = self.roles, self.run, self.outlook
        cautions = [*self.cautions, *run.notes]
        if outlook:
            page = Page(results, f"Emissions in {outlook.focus} to {outlook.until}", outlook_text.finding(outlook))
            _outlook(page, outlook, cautions)
        else:
            lead = self.evidence.headline if self.evidence else run.name
            page = Page(results, f"Models of {roles.target} in {roles.name}", lead)
            page.points(list(dict.fromkeys(cautions)))
        if self.evidence:
            _evidence(page, self.evidence, roles, outlook)
        if self.importance is not None:
            page.heading("What the model leans on")
            page.text(
                f"A driver matters if shuffling it among held-out years makes the predictions worse. {CAVEAT}",
                unclear(self.importance),
            )
            page.figure("importance", model_figures.importance(self.importance), "Drivers by importance and direction.")
        page.heading("Sources and versions")
        commit = f", commit {run.commit[:12]}" if run.commit else ""
        page.points(
            [
                f"Data: {roles.source or 'no source is given in the data config.'}",
                f"Table: {run.data}.",
                f"Run: {run.name} ({run.id}), seed {run.seed}, co2cast {run.co2cast}{commit}, made by: {run.command}",
            ]
        )
        page.text("To make this again:")
        page.command(self.again or run.command)
        return page.write()


def _outlook(page: Page, outlook: Outlook, cautions: Sequence[str]) -> None:
    dataset = outlook.dataset
    unit = unit_label(dataset.roles.unit(dataset.total))
    if dataset.reported.sum() > 1 and outlook.focus not in dataset.groups:
        page.text(f"{outlook.focus} is the largest of {dataset.reported.sum()} regions; all are listed further down.")
    caption = "The shaded band is meant to hold the outcome nine times in ten, if the future errs like the past."
    page.figure("forecast", outlook_figures.fan_chart(outlook), caption)
    page.points(list(dict.fromkeys([*outlook_text.cautions(outlook), *cautions])))
    if len(outlook.targets):
        page.heading("Policy targets")
        page.table(outlook_text.targets(outlook).head(MOST_REGIONS), f"In {unit}. A positive gap is a miss.")
        page.points(outlook_text.target_notes(outlook))
    if outlook.of_focus(outlook.frame)["target"].nunique() > 1:
        page.heading("Sectors")
        if dataset.parts:
            page.text("The parts sum to the total in every year; their intervals do not.")
        if on_trend := trend_only(dataset):
            page.text(f"Trend only, as the table has no driver for them: {listing(on_trend, 20)}.")
        page.figure("sectors", outlook_figures.sectors(outlook), "Each sector on its own scale. A diamond is a target.")
    page.heading("Scenarios")
    page.points([f"{each.name}: {each.title or 'as in its file'}." for each in outlook.scenarios])
    page.table(outlook_text.final_year(outlook), f"In {unit}.")
    page.table(
        outlook_text.sensitivity(outlook), f"One driver at a time, in scenario {outlook.scenarios[0].name} ({unit})."
    )
    if len(outlook.of_focus(outlook.drivers)):
        page.heading("Assumptions")
        page.figure(
            "drivers", outlook_figures.drivers(outlook), "Each driver: observed, stated by a scenario, or following."
        )
        page.table(
            outlook_text.factors(outlook), "Emission factors: given in the data config, or estimated from all regions."
        )
        links = outlook.elasticities.set_axis(["Demand for", "Follows", "Per cent per per cent"], axis=1)
        page.table(tables.worded(links, 2), "How demand follows its drivers.")
    if dataset.reported.sum() > 1:
        page.heading("All regions")
        page.text(outlook_text.all_together(outlook))
        page.table(outlook_text.all_regions(outlook).head(MOST_REGIONS), f"The total, in {unit}.")
    if len(outlook.of_focus(outlook.kaya)):
        page.heading("What drove the past")
        caption = "Emissions are population × GDP per head × energy per unit of GDP × emissions per unit of energy."
        page.figure("kaya", outlook_figures.kaya(outlook), caption)


def _evidence(page: Page, evidence: Evidence, roles: Roles, outlook: Outlook | None) -> None:
    board, predictions, unit = evidence.leaderboard, evidence.predictions, roles.unit(evidence.total)
    page.heading("How far to trust it")
    page.text(
        evidence.track_record if outlook else "",
        f"These scores are of {evidence.scope}. {evidence.test}",
        "The baselines are rules of thumb: last repeats the last value, drift continues the last ten years' growth, "
        "damped lets that growth fade, and ratio scales emissions by fuel use. MAPE is the average miss in per cent, "
        "and WAPE all misses over all emissions. Skill is the share of the best baseline's error that a model removes. "
        "Covered is how often the 90 % interval held the outcome.",
    )
    page.table(
        tables.total_board(board), f"The total of {evidence.scope}. MAE and interval score are in {unit_label(unit)}."
    )
    total = predictions[predictions["target"] == evidence.total]
    region = outlook.focus if outlook and outlook.focus in set(total["region"]) else total["region"].iloc[0]
    total = total[total["region"] == region]
    nearest = total[total["horizon"].isna() | (total["horizon"] == total.groupby("year")["horizon"].transform("min"))]
    actual = pd.Series(total.groupby("year")["actual"].first())
    figure = model_figures.against_actual(nearest, actual, unit, region)
    page.figure("backtest", figure, "Each year as it was predicted without seeing it, at the shortest horizon tested.")
    if board["horizon"].nunique() > 1:
        figure = model_figures.error_by_horizon(board[board["target"] == evidence.total])
        page.figure("error_by_horizon", figure, "Error by horizon; lower is better.")
    page.table(
        tables.sector_board(board, list(predictions["model"].unique())), "The sectors, against their best baselines."
    )
