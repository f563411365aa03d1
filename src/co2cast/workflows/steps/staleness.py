"""A stored model in today's workspace: what it takes from there, and where it is out of date."""

from dataclasses import replace

from co2cast.data.confirmations import with_confirmed_values
from co2cast.data.dataset import Dataset
from co2cast.data.later_data import with_later_drivers, with_later_totals, with_todays_months
from co2cast.data.loading import find_region, read_with_roles
from co2cast.data.revisions import discrepancy, relabelled
from co2cast.data.roles import Roles
from co2cast.errors import UserError, listing
from co2cast.prediction.model import Model
from co2cast.project.options import DESCRIPTIVE
from co2cast.project.versioning import md5_of
from co2cast.tracking.registry import CHALLENGER, CHAMPION
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.job import Job
from co2cast.workflows.steps.previous_runs import PreviousRun

STRUCTURAL = ("subtasks", "drivers", "indicators", "sums", "activities", "balances", "influences", "empty_is_zero")


def model_today(job: Job, previous: PreviousRun, later_drivers: bool) -> Model:
    """With today's months, policy targets and confirmed breaks, for the region asked for. It keeps its own units.

    With `later_drivers` it also takes those published since it was trained.
    """
    model = previous.model(job.settings.trusted)
    terminal.note(f"Model: {previous.label}.")
    data, retrain = with_confirmed_values(model.data), f"`co2cast train from={previous.provenance.id[:8]}`"
    stored, today = data.roles, _roles_today(job, previous)
    if note := model.fitted.upgrade_note:
        job.caution(f"{note} To change that, retrain it: {retrain}.")
    edited = [key for key in STRUCTURAL if key in previous.config["data"] and _differs(today, stored, key)]
    if edited and today.target == stored.target:
        job.caution(f"The dataset's {listing(edited)} now differ from this model's. It keeps its own.")
    if not job.settings.given("data.path") and today.path != stored.path and _is_other_table(job, today, previous):
        job.caution(f"This model was trained on {stored.path}, not on the dataset's table, {today.path}.")
    current = job.today = _table_today(job, previous, data)
    difference = discrepancy(data, current) if current else ""
    if current and current.fingerprint != data.through(current.years[-1]).fingerprint:
        data, years = with_later_totals(data, current)
        if years:
            job.caution(
                f"The table has new emissions for {listing(years)}. The model starts from them, and from today's "
                f"figures for earlier years. It has not learned from them; {retrain} does."
            )
        else:
            job.caution(
                f"The table has changed since this model was trained{f': {difference}' if difference else ''}. "
                f"The model predicts from the table that it was trained on; {retrain} learns from today's."
            )
        if later_drivers:
            data, left_out = with_later_drivers(data, current)
            if left_out:
                job.caution(f"The new years of {listing(left_out)} are not used, as earlier years were restated too.")
    if current and data.indicators:
        data, left_out = with_todays_months(data, current)
        if left_out:
            job.caution(f"The new months of {listing(left_out)} are not used, as they seem to be in another unit.")
    if columns := relabelled(stored, today):
        job.caution(f"The model keeps the units that it was trained in: {columns[0]} is in {stored.unit(columns[0])}.")
    # Today's units are taken only for columns that had none, and only if they describe the model's own numbers.
    same_numbers = current and not difference and today.path == stored.path
    roles = stored.model_copy(
        update={key: getattr(today, key) for key in DESCRIPTIVE}
        | {"breaks": tuple(dict.fromkeys(stored.breaks + today.breaks))}
        | {"units": tuple(dict.fromkeys(stored.units + today.units)) if same_numbers else stored.units}
    )
    return _for_region(job, model.holding(model.fitted.with_data(replace(data, roles=roles))))


def _roles_today(job: Job, previous: PreviousRun) -> Roles:
    settings, stored = job.settings, previous.roles
    for key, role in (("data", "name"), ("data.name", "name"), ("data.target", "target")):
        if settings.given(key) and getattr(settings.data, role) != getattr(stored, role):
            raise UserError(f"{previous.label} is of {getattr(stored, role)}, not {getattr(settings.data, role)}.")
    if settings.data.name == stored.name:
        return settings.data
    typed = {key: getattr(settings.data, key) for key in ("units", *DESCRIPTIVE) if settings.given(f"data.{key}")}
    return (job.configured(stored.name) or stored).model_copy(update=typed)


def _differs(today: Roles, stored: Roles, key: str) -> bool:
    return bool((set(getattr(today, key)) ^ set(getattr(stored, key))) - {stored.target})


def _is_other_table(job: Job, today: Roles, previous: PreviousRun) -> bool:
    path = job.workspace.locate(today.path)
    return path.is_file() and md5_of(path) != previous.provenance.table["md5"]


def _table_today(job: Job, previous: PreviousRun, data: Dataset) -> Dataset | None:
    """None if it is gone, or no longer fits the model's roles."""
    path = job.path if job.settings.given("data.path") else job.workspace.root / data.roles.path
    if not path.is_file():
        return None
    if md5_of(path) == previous.provenance.table["md5"]:
        return data
    try:
        return Dataset.from_table(read_with_roles(path, data.roles), data.roles)
    except UserError as error:
        if job.settings.given("data.path"):
            raise
        job.caution(f"The model predicts from the table that it was trained on. Today's no longer fits it: {error}")
        return None


def _for_region(job: Job, model: Model) -> Model:
    """A run that is named by from= is about its own region, unless another is typed beside it."""
    settings, data = job.settings, model.data
    if settings.source not in (None, CHAMPION, CHALLENGER) and not settings.given("data.region"):
        return model
    if settings.data.region.casefold() == "all":
        regions = [name for name in data.names(data.pooled & data.has_total) if name in model.fitted.regions]
    else:
        regions = [find_region(settings.data.region, [*data.groups, *model.fitted.regions])]
    return model.holding(model.fitted.with_data(data.reporting(regions or list(model.fitted.regions))))
