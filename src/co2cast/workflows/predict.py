"""`predict` and `serve`: the champion's answers."""

import pandas as pd

from co2cast.data.loading import read_with_roles
from co2cast.errors import UserError, about
from co2cast.prediction.answers import answers
from co2cast.project.settings import Settings
from co2cast.tracking import packaging
from co2cast.workflows.steps.job import Job
from co2cast.workflows.steps.ports import free_port
from co2cast.workflows.steps.previous_runs import open_chosen
from co2cast.workflows.steps.staleness import model_today

PORT = 5001


def predict(settings: Settings, file: str) -> pd.DataFrame:
    """Region and year, then each series with its interval."""
    job = Job("predict", settings)
    with open_chosen(job, fall_back=False) as previous:
        model = model_today(job, previous, later_drivers=False)
        run_id = previous.provenance.id
    data = model.data
    roles = model.data.roles
    table = read_with_roles(file, roles, data.only_region, as_listed=True)
    header = roles.region_column or "region"
    if not table.has_regions and data.only_region is None:
        raise UserError(f"{file} has no {header!r} column, and this model covers several regions. Add one.")
    frame = table.frame.rename(columns={"region": header, "year": roles.year_column})
    with about(file):
        predicted, cautions = answers(model.fitted, frame)
    job.caution(*cautions)
    predicted = pd.concat([frame.iloc[:, :2], predicted], axis=1)
    if job.out:
        with job.out.receiving(about=run_id) as results:
            results.write_table("predicted", predicted)
            job.write_cautions(results)
    return predicted


def serve(settings: Settings) -> None:
    job = Job("serve", settings)
    port = free_port(settings.host, settings.port or PORT)
    with open_chosen(job, fall_back=False) as previous:
        model = model_today(job, previous, later_drivers=False)
    packaging.serve(model, settings.host, port)
