"""A model's outlook under a command's scenarios, and its files."""

import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.outlook import policy
from co2cast.outlook.outlook import Outlook
from co2cast.prediction.model import Model
from co2cast.project.scenario_files import load_scenario
from co2cast.reporting.iamc import iamc_table
from co2cast.reporting.results import Results
from co2cast.scenarios.scenario import Scenario
from co2cast.workflows.steps.job import Job
from co2cast.workflows.steps.previous_runs import PreviousRun, stored_settings
from co2cast.workflows.steps.staleness import model_today


def scenarios_of(job: Job, dataset: Dataset) -> list[Scenario]:
    return [load_scenario(job.workspace, name, dataset) for name in job.settings.scenarios]


def outlook_of(job: Job, model: Model) -> Outlook:
    fitted = model.fitted if job.settings.projections else model.fitted.history_alone
    outlook = Outlook.of(fitted, job.settings.until, scenarios_of(job, model.data), regions=None, levels=())
    policy.require_sound_targets(outlook.dataset)
    return outlook


def write_outlook(results: Results, ahead: Outlook) -> dict[str, pd.DataFrame]:
    tables = {
        "forecast": ahead.frame,
        "drivers": ahead.drivers,
        "balances": ahead.balances,
        "factors": ahead.factors,
        "elasticities": ahead.elasticities,
        "forecast_marks": ahead.marks,
        "differences": ahead.differences,
        "contributions": ahead.contributions,
        "sensitivity": ahead.sensitivity,
        "targets": ahead.targets,
        "projections": ahead.projections,
        "kaya": ahead.kaya,
        "forecast_iamc": iamc_table(ahead),
    }
    for name, table in tables.items():
        if len(table):
            results.write_table(name, table)
    return tables


def stored_outlook(job: Job, previous: PreviousRun) -> Outlook:
    model = stored_model(job, previous)
    ahead = outlook_of(job, model)
    record_as_stored(job, previous, model)
    return ahead


def stored_model(job: Job, previous: PreviousRun) -> Model:
    model = model_today(job, previous, later_drivers=True)
    tested_on = previous.roles.region
    if tested_on not in ("all", model.data.roles.region):
        job.caution(f"This model learned from other regions too, but was chosen and tested on {tested_on} alone.")
    job.caution(*previous.provenance.notes)
    return model


def record_as_stored(job: Job, previous: PreviousRun, model: Model) -> None:
    """From here on the job's settings, which its run records, are those that the model was made with."""
    job.settings = stored_settings(job, previous).model_copy(update={"data": model.data.roles})
