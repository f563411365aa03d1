"""`forecast` and `report`: a registered model's outlook, in tables and as a page."""

import shlex
from dataclasses import replace

from co2cast.data.panel import FEWEST_YEARS
from co2cast.evaluation.backtest import Tested
from co2cast.evaluation.evaluation import Evaluation
from co2cast.outlook import cautions
from co2cast.outlook.outlook import Outlook
from co2cast.project.options import key_of
from co2cast.project.settings import Settings
from co2cast.project.sources import refresh_advice
from co2cast.reporting import answers, outlook_figures, outlook_tables, outlook_text, scenario_text, source_text
from co2cast.reporting.record import TRUE_FORECASTS, Evidence
from co2cast.reporting.report import Report
from co2cast.reporting.tables import amount
from co2cast.reporting.wedge_chart import wedge_chart
from co2cast.tracking.packaging import FOLDER
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.job import Finished, Job, model_of
from co2cast.workflows.steps.on_record import put_on_record, record_so_far
from co2cast.workflows.steps.outlooks import stored_outlook, write_outlook
from co2cast.workflows.steps.previous_runs import PreviousRun, open_chosen, stored_settings


def forecast(settings: Settings) -> Finished:
    job = Job("forecast", settings)
    with open_chosen(job, fall_back=True) as previous:
        ahead = stored_outlook(job, previous)
        evidence = _true_forecasts(job, previous, ahead)
        name = (
            f"forecast {ahead.dataset.roles.region} {' '.join(each.name for each in ahead.scenarios)} to {ahead.until}"
        )
        with job.run(name, source=previous.provenance) as run:
            run.log({"model": previous.label, "scenario": settings.scenarios, "until": ahead.until}, {})
            tables = write_outlook(run.results, ahead)
            put_on_record(job, run.results, ahead.dataset, ahead.until)
            record = [answers.trust(ahead, evidence)] if evidence else []
            run.describe(outlook_text.finding(ahead), *record, f"From {previous.label}.")
            job.cautions += [*outlook_text.target_notes(ahead), *outlook_text.cautions(ahead), *record]
            run.results.write_figure("forecast", ahead.plot())
            if len(ahead.of_focus(ahead.contributions)):
                run.results.write_figure("wedges", wedge_chart(ahead))
            if len(ahead.of_focus(ahead.drivers)):
                run.results.write_figure("drivers", outlook_figures.drivers(ahead))
            if ahead.of_focus(ahead.frame)["target"].nunique() > 1:
                run.results.write_figure("sectors", outlook_figures.sectors(ahead))
    _show(ahead)
    old = cautions.age(ahead)
    if old:
        terminal.say(f"{old[0]} {refresh_advice(job.workspace, job.defaults)}", style="yellow")
    terminal.say(*record, f"Every year: {job.location(run.id, 'forecast.csv')}")
    return Finished(run.id, _headline(ahead), tables=tables)


def report(settings: Settings) -> Finished:
    job = Job("report", settings)
    with open_chosen(job, fall_back=True) as previous:
        source = previous.provenance
        importance = previous.files.table("importance")
        ahead = None
        if previous.files.has(FOLDER):
            ahead = stored_outlook(job, previous)
            evidence = _true_forecasts(job, previous, ahead)
            importance = importance if ahead.model.data.roles.region == previous.roles.region else None
        else:
            job.settings = stored_settings(job, previous)
            evidence = Evidence.read(previous.files)
        record = record_so_far(job) if ahead else None
        subject = f"{ahead.dataset.roles.region} to {ahead.until}" if ahead else source.name
        with job.run(f"report on {subject}", source=source) as run:
            run.describe(*([outlook_text.finding(ahead)] if ahead else []), f"From {previous.label}.")
            tables = write_outlook(run.results, ahead) if ahead else {}
            if ahead:
                put_on_record(job, run.results, ahead.dataset, ahead.until)
            again = _command_to_repeat(job, source.id, ahead)
            page = Report(job.settings.data, source, evidence, importance, ahead, job.cautions, again, record)
            page.write(run.results)
    terminal.say(*([outlook_text.finding(ahead)] if ahead else []), f"Report: {job.location(run.id, 'report.html')}")
    return Finished(run.id, _headline(ahead) if ahead else {}, tables=tables)


def _true_forecasts(job: Job, previous: PreviousRun, ahead: Outlook) -> Evidence | None:
    """How the model's forecasts of the regions in question have fared. Its run may have tested others, or none."""
    dataset = ahead.model.data
    stored = Evidence.read(previous.files, TRUE_FORECASTS)
    if stored and dataset.roles.region == previous.roles.region:
        return stored
    model = model_of(job.settings)
    asked = set(dataset.names(dataset.reported))
    evaluation = Evaluation.of([model], dataset, job.settings.eval, job.settings.seed).of_true_forecasts()
    is_covered = stored is not None and asked <= set(stored.regions)
    # Today's code cannot refit the model of an earlier format.
    if evaluation is None or (ahead.model.upgrade_note and not is_covered):
        job.caution("How far off this model's forecasts have been is not known, as it has not been tested on any.")
        return None
    if stored and is_covered:
        first = int(stored.predictions["year"].min())
        evaluation = replace(
            evaluation,
            split=evaluation.split.model_copy(update={"first_year": max(first, dataset.reported_years[FEWEST_YEARS])}),
        )
        predictions = stored.predictions[stored.predictions["region"].isin(asked)]
    else:
        with terminal.working("Testing its forecasts there"):
            predictions = evaluation.run(model)
    return Evidence.of(Tested.of(evaluation, predictions, job.baselines()))


def _command_to_repeat(job: Job, run_id: str, ahead: Outlook | None) -> str:
    """It names the run, since the champion may change."""
    settings = job.settings
    chosen = {"from": run_id}
    if ahead:
        chosen |= {"data.region": settings.data.region, "scenario": f"[{','.join(settings.scenarios)}]"}
        chosen |= {"until": str(ahead.until)}
        chosen |= {} if settings.projections else {"projections": "false"}
    typed = [each for each in settings.overrides if key_of(each).startswith("data") and key_of(each) not in chosen]
    return shlex.join(["co2cast", "report", *typed, *(f"{key}={value}" for key, value in chosen.items())])


def _headline(ahead: Outlook) -> dict[str, object]:
    row = ahead.of_focus(ahead.differences).iloc[0]
    numbers = {key: float(row[key]) for key in ("predicted", "lower", "upper")}
    return {"finding": outlook_text.finding(ahead), "region": ahead.focus, "year": ahead.until} | numbers


def _show(ahead: Outlook) -> None:
    unit = ahead.dataset.roles.unit(ahead.dataset.total)
    if ahead.dataset.reported.sum() > 1:
        terminal.table("All regions", outlook_tables.all_regions(ahead), 10, "forecast.csv")
        terminal.say(outlook_text.all_together(ahead), f"{ahead.focus} follows; data.region= picks another.")
    last = ahead.last_totals.loc[ahead.focus]
    since = amount(last["value"], unit) + f" in {last['year']:.0f}"
    terminal.table(f"{ahead.focus}: {ahead.dataset.total}, from {since} (90 % range)", outlook_tables.totals(ahead))
    terminal.table("Sectors", outlook_tables.sectors(ahead), rest="forecast.csv")
    terminal.table("What each rule changes", scenario_text.contributions(ahead), 12, "contributions.csv")
    terminal.table(
        "Outside projections, which hold if emissions end at or below them",
        source_text.beside_the_forecast(ahead),
        12,
        "projections.csv",
    )
    terminal.table("Policy targets", outlook_tables.targets(ahead), 12, "targets.csv")
    terminal.say(*outlook_text.target_notes(ahead), *outlook_text.lower_odds(ahead))
    terminal.table(f"One driver at a time{f' ({unit})' if unit else ''}", outlook_tables.sensitivity(ahead))
    terminal.table("Emission factors", outlook_tables.factors(ahead), 8, "factors.csv")
    terminal.say("", *(line for line in outlook_text.cautions(ahead) if line not in cautions.age(ahead)), "")
    terminal.say(outlook_text.finding(ahead), style="bold")
