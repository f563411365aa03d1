"""The report for people who decide: the answers, the outlook behind them, and last the technical evidence."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from co2cast.data.quality import IN_DISGUISE
from co2cast.data.revisions import UNDECLARED
from co2cast.data.roles import Roles
from co2cast.errors import counted
from co2cast.outlook import cautions
from co2cast.outlook.nowcast import Nowcast
from co2cast.outlook.outlook import Outlook
from co2cast.reporting import (
    nowcast_figures,
    nowcast_text,
    outlook_figures,
    outlook_tables,
    outlook_text,
    scenario_text,
    source_text,
    tables,
)
from co2cast.reporting.answers import write_answers
from co2cast.reporting.appendix import (
    write_comparison,
    write_importance,
    write_sources,
    write_tests,
    write_track_record,
)
from co2cast.reporting.page import Page
from co2cast.reporting.record import Evidence, Provenance
from co2cast.reporting.results import Results
from co2cast.reporting.style import unit_label
from co2cast.reporting.wedge_chart import wedge_chart
from co2cast.reporting.words import labelled_table, rewording, spelt_out

MOST_REGIONS = 250
GRAVE = (IN_DISGUISE, UNDECLARED)  # a note on the data that says this casts doubt on every number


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
    track_record: pd.DataFrame | None = None

    def write(self, results: Results) -> Path:
        roles = self.roles
        run = self.run
        outlook = self.outlook
        routine = [note for note in run.notes if not any(words in note for words in GRAVE)]
        warnings = [line for line in (*self.cautions, *run.notes) if line not in routine]
        if outlook:
            title = f"Emissions in {outlook.focus} to {outlook.until}"
            page = Page(results, title, "", rewording(roles, (each.name for each in outlook.scenarios)))
            page.subtitle = _subtitle(outlook)
            write_answers(page, outlook, self.evidence)
            page.points([*cautions.of_forecast(outlook), *warnings], warning=True)
            _outlook(page, outlook)
            if self.track_record is not None:
                write_track_record(page, self.track_record, outlook)
            page.heading("Technical evidence")
        else:
            lead = self.evidence.headline if self.evidence else run.name
            page = Page(results, f"Models of {roles.target} in {roles.name}", lead)
            page.points(warnings, warning=True)
        if self.evidence and outlook:
            write_tests(page, self.evidence, roles, outlook.focus)
        elif self.evidence:
            write_comparison(page, self.evidence, roles)
        if self.importance is not None:
            write_importance(page, self.importance, roles)
        write_sources(page, roles, run, routine, self.again or run.command)
        return page.write()


def _subtitle(outlook: Outlook) -> str:
    dataset = outlook.dataset
    subject = dataset.roles.subject
    if dataset.reported.sum() > 1 and outlook.focus not in dataset.groups:
        return f"{subject}. The largest of {counted(dataset.reported.sum(), 'region')}; others are listed below."
    return subject


def _outlook(page: Page, outlook: Outlook) -> None:
    dataset = outlook.dataset
    roles = outlook.dataset.roles
    unit = unit_label(roles.unit(dataset.total))
    page.heading("The path")
    caption = "The outcome should lie in the darker band half of the time, and in the whole band nine times in ten."
    page.figure("forecast", outlook_figures.fan_chart(outlook), caption)
    if len(outlook.of_focus(outlook.contributions)):
        page.heading("What makes the difference")
        page.figure("wedges", wedge_chart(outlook), "Each wedge is one rule's share of the gap to the base path.")
        page.table(scenario_text.contributions(outlook), f"In {unit}. A scenario's rows add up to its difference.")
    if outlook.of_focus(outlook.frame)["target"].nunique() > 1:
        page.heading("Sectors")
        if dataset.parts:
            page.figure("sectors_stacked", outlook_figures.stacked(outlook), "The sectors add up to the total.")
        else:
            page.figure("sectors", outlook_figures.sectors(outlook), "Each on its own scale.")
        page.table(labelled_table(outlook_tables.sectors(outlook, "\n"), roles), f"In {unit}, with 90 % ranges.")
    if len(outlook.of_focus(outlook.targets)):
        page.heading("Policy targets")
        page.table(labelled_table(outlook_tables.own_targets(outlook), roles), f"The goal and the forecast, in {unit}.")
        page.points(outlook_text.target_notes(outlook, outlook.focus))
    if len(outlook.of_focus(outlook.projections)):
        page.heading("What others project")
        caption = f"In {unit}, rescaled to this table. A projection holds if emissions end at or below it."
        page.table(labelled_table(source_text.beside_the_forecast(outlook), roles), caption)
    _early_estimate(page, outlook)
    _assumptions(page, outlook, unit)
    if dataset.reported.sum() > 1:
        page.heading("All regions")
        page.text(outlook_text.all_together(outlook))
        regions = outlook_tables.all_regions(outlook).head(MOST_REGIONS)
        page.table(labelled_table(regions, roles), f"The total, in {unit}. The range is that of {outlook.until}.")
        if len(outlook.targets) > len(outlook.of_focus(outlook.targets)):
            targets = outlook_tables.targets(outlook).head(MOST_REGIONS)
            targets = targets[[name for name in ("Region", "Target", "Scenario", "Gap", "Odds") if name in targets]]
            page.table(labelled_table(targets, roles), f"Their targets. A positive gap, in {unit}, is a miss.")
            own = outlook_text.target_notes(outlook, outlook.focus)
            page.points([note for note in outlook_text.target_notes(outlook) if note not in own])
    if len(outlook.of_focus(outlook.kaya)):
        page.heading("What drove the past")
        caption = "Emissions are population × GDP per head × energy per unit of GDP × emissions per unit of energy."
        page.figure("kaya", outlook_figures.kaya(outlook), caption)


def _early_estimate(page: Page, outlook: Outlook) -> None:
    start = outlook.model.start
    place = outlook.focus
    has_months = start.months_through > outlook.dataset.last_total_years
    if has_months[outlook.dataset.members(place)].any() and not outlook.model.month_breaks([place]):
        nowcast = Nowcast.of(outlook.model, place, ())
        page.heading("The early estimate")
        page.text(" ".join([nowcast_text.finding(nowcast), *cautions.of_nowcast(nowcast)]))
        page.figure(
            "nowcast", nowcast_figures.nowcast_chart(nowcast, place), "The inventory's figure is still to come."
        )
        known = labelled_table(nowcast_text.known(nowcast), outlook.dataset.roles)
        page.table(known.head(MOST_REGIONS), "What it rests on.")


def _assumptions(page: Page, outlook: Outlook, unit: str) -> None:
    roles = outlook.dataset.roles
    page.heading("Assumptions")
    scenarios = [f"{spelt_out(each.name)}: {scenario_text.described(each, roles)}" for each in outlook.scenarios]
    page.points([*scenarios, *outlook_text.basis(outlook)])
    if len(outlook.of_focus(outlook.drivers)):
        page.figure("drivers", outlook_figures.drivers(outlook), "What is assumed of the main factors behind it.")
        caption = f"One change at a time, in the {spelt_out(outlook.scenarios[0].name)} scenario, in {unit}."
        page.table(labelled_table(outlook_tables.sensitivity(outlook), roles), caption)
        caption = "Emission factors: given with the data, or estimated from all regions."
        page.table(labelled_table(outlook_tables.factors(outlook), roles), caption)
        links = outlook.elasticities.set_axis(["Demand for", "Follows", "Per cent for each per cent"], axis=1)
        page.table(labelled_table(tables.worded(links, 2), roles), "How demand for energy responds.")
