"""`predict` and `serve`: the champion's answers."""

import pandas as pd

from co2cast.data.loading import read_with_roles, with_sums
from co2cast.errors import UserError, listing
from co2cast.project.settings import Settings
from co2cast.reporting import terminal
from co2cast.tracking import packaging
from co2cast.workflows.earlier import open_chosen
from co2cast.workflows.job import Job
from co2cast.workflows.ports import free_port

PORT = 5001


def predict(settings: Settings, file: str) -> pd.DataFrame:
    """Region and year, then each series with its interval."""
    job = Job("predict", settings)
    with open_chosen(job, fall_back=False) as earlier:
        predictor, run_id = earlier.predictor(), earlier.files.json("run").get("id")
    dataset, (region, year, *drivers) = predictor.dataset, predictor.input_columns
    table = read_with_roles(file, dataset.roles, dataset.only_region, as_listed=True)
    if not table.has_regions and dataset.only_region is None:
        raise UserError(f"{file} has no {region!r} column, and this model covers several regions. Add one.")
    frame = with_sums(table.frame, dataset.roles).rename(columns={"region": region, "year": year})
    answers = pd.concat([frame[[region, year]], predictor.predict_frame(frame)], axis=1)
    terminal.note(f"Model: {earlier.label}.")
    if gaps := int(frame[drivers].isna().sum().sum()):
        terminal.note(f"{gaps:,} empty driver value(s) take the last value known to the model.")
    if len(strange := predictor.far_outside(frame)):
        terminal.note(f"Far outside the range seen in training, so check the units: {listing(strange)}.")
    if job.out:
        with job.out.receiving(about=run_id) as results:
            results.write_table("predicted", answers)
    return answers


def serve(settings: Settings) -> None:
    port = free_port(settings.host, settings.port or PORT)
    with open_chosen(Job("serve", settings), fall_back=False) as earlier:
        terminal.note(f"Model: {earlier.label}.")
        packaging.serve(earlier.predictor(), earlier.files.folder, settings.host, port)
