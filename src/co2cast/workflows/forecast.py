"""`forecast` and `report`: a registered model's outlook, in tables and as a page."""

from dataclasses import replace

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.loading import build_dataset, find_region, read_with_roles
from co2cast.drivers.scenarios import Scenario
from co2cast.errors import UserError
from co2cast.prediction.forecast import reach, require_in_reach
from co2cast.prediction.model import Predictor
from co2cast.prediction.outlook import Outlook, outlook
from co2cast.project.settings import Settings
from co2cast.project.versioning import version_of
from co2cast.reporting import outlook_figures, outlook_text, terminal
from co2cast.reporting.report import write_report
from co2cast.reporting.results import Results
from co2cast.tracking.packaging import FOLDER
from co2cast.workflows.earlier import Earlier, open_chosen, stored_settings
from co2cast.workflows.job import Finished, Job

DESCRIPTIVE = ("title", "source", "units", "kaya", "policy")  # roles that may change without retraining


def forecast(settings: Settings) -> Finished:
    job = Job("forecast", settings)
    with open_chosen(job, fall_back=True) as earlier:
        ahead = _outlook(job, earlier)
        with job.run(f"forecast {' '.join(settings.scenarios)} to {ahead.until}", about=earlier.files) as run:
            run.log({"model": earlier.label, "scenario": settings.scenarios, "until": ahead.until}, {})
            write_outlook(run.results, ahead)
            run.results.write_figure("forecast", outlook_figures.fan_chart(ahead))
            if ahead.of_focus("forecast")["target"].nunique() > 1:
                run.results.write_figure("sectors", outlook_figures.sectors(ahead))
            unit = ahead.dataset.roles.unit(ahead.dataset.tasks[0])
            if ahead.dataset.reported.sum() > 1:
                terminal.table("All regions", outlook_text.all_regions(ahead), 10, "forecast.csv")
                terminal.say(
                    outlook_text.all_together(ahead),
                    f"The largest, {ahead.focus}, follows; data.region= picks another.",
                )
            terminal.table(ahead.focus + f" ({unit})" * bool(unit), outlook_text.final_year(ahead), rest="forecast.csv")
            terminal.table("Policy targets", outlook_text.targets(ahead), 12, "targets.csv")
            terminal.say(*outlook_text.target_notes(ahead))
            terminal.table("One driver at a time", outlook_text.sensitivity(ahead))
            terminal.say("", *outlook_text.cautions(ahead), "")
            terminal.say(outlook_text.finding(ahead), style="bold")
            terminal.say(f"Every year: {job.location(run.id, 'forecast.csv')}")
            return Finished(run.id, {"finding": outlook_text.finding(ahead)})


def report(settings: Settings) -> Finished:
    job = Job("report", settings)
    with open_chosen(job, fall_back=True) as earlier:
        source, ahead = earlier.files, None
        if not source.json("run"):
            raise UserError(f"{earlier.label} did not finish, so it has no results. Run its command again.")
        if source.has(FOLDER):
            ahead = _outlook(job, earlier)
        else:
            job.settings = stored_settings(job, earlier)
        with job.run(f"report on {source.json('run')['name']}", about=source) as run:
            if ahead:
                write_outlook(run.results, ahead)
            write_report(run.results, source, job.settings.data, ahead, [job.command_line])
            terminal.say(
                *([outlook_text.finding(ahead)] if ahead else []), f"Report: {job.location(run.id, 'report.html')}"
            )
            return Finished(run.id, {})


def forecast_end(settings: Settings, dataset: Dataset) -> int:
    """`until`; unless the user gave it, kept to what suits a table that ends far from today."""
    if settings.given("until"):
        require_in_reach(dataset, settings.until)
    return settings.until if settings.until in reach(dataset) else int(dataset.reported_years[-1]) + 20


def write_outlook(results: Results, ahead: Outlook) -> None:
    for name, table in ahead.tables.items():
        if len(table):
            results.write_table(name, table)


def _outlook(job: Job, earlier: Earlier) -> Outlook:
    settings = job.settings
    terminal.note(f"Model: {earlier.label}.")
    predictor = _up_to_date(job, earlier)
    dataset = predictor.dataset
    if settings.given("data.region") and settings.data.region != "all":
        region = find_region(settings.data.region, predictor.regions)
        if not dataset.reported[dataset.regions.index(region)]:
            terminal.note(f"It learned from {region} too, but was tested on {dataset.roles.region} alone.")
        roles = dataset.roles.model_copy(update={"region": region})
        dataset = replace(dataset, roles=roles, reported=np.array(dataset.regions) == region)
    elif settings.given("data.region"):
        dataset = replace(dataset, reported=dataset.pooled & np.isin(dataset.regions, predictor.regions))
    scenarios = [Scenario.load(job.workspace, name, dataset) for name in settings.scenarios]
    job.settings = stored_settings(job, earlier).model_copy(update={"data": dataset.roles})  # for the record
    return outlook(replace(predictor, dataset=dataset), scenarios, forecast_end(settings, dataset))


def _up_to_date(job: Job, earlier: Earlier) -> Predictor:
    """The model with today's policy targets and units, and with drivers published since it was trained."""
    predictor = earlier.predictor()
    dataset, today, made = predictor.dataset, job.settings.data, earlier.files.json("run")
    roles = dataset.roles
    if today.name == roles.name:
        roles = roles.model_copy(update={key: getattr(today, key) for key in DESCRIPTIVE})
    dataset = replace(dataset, roles=roles)
    path = job.path if job.settings.given("data.path") else job.workspace.root / roles.path
    if path.is_file() and (version := version_of(job.workspace, path)).md5 != made["table"]["md5"]:
        current = build_dataset(read_with_roles(path, roles), roles)
        dataset = dataset.with_later_drivers(current)
        terminal.note(
            f"The table has changed since this model was trained ({version}). Only "
            f"its drivers for years to predict are used; `co2cast train from={made['id'][:8]}` learns from the rest."
        )
    return replace(predictor, dataset=dataset)
