"""A stored model in today's workspace: what it takes from there, and where it is out of date."""

from dataclasses import replace
from pathlib import Path

from co2cast.data.checks import checked_roles
from co2cast.data.confirmations import with_confirmed_values
from co2cast.data.dataset import Dataset
from co2cast.data.editions import named_editions, with_points
from co2cast.data.later_data import (
    changed_columns,
    new_editions,
    with_later_drivers,
    with_later_totals,
    with_todays_months,
)
from co2cast.data.loading import find_region, read_with_roles
from co2cast.data.revisions import discrepancy, relabelled
from co2cast.data.roles import Confirmed, Roles
from co2cast.errors import UserError, listing
from co2cast.prediction.model import Model
from co2cast.project import layers
from co2cast.project.options import DESCRIPTIVE
from co2cast.project.projection_files import stored_points
from co2cast.project.versioning import Version, md5_of
from co2cast.tracking.registry import CHALLENGER, CHAMPION
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.job import Job
from co2cast.workflows.steps.previous_runs import PreviousRun

# The roles that a model keeps, whatever the dataset's config says today.
STRUCTURAL = (
    "subtasks", "drivers", "population", "gdp", "indicators", "emission_factors", "sums", "activities", "balances",
    "influences", "kaya", "empty_is_zero", "aggregates",
)  # fmt: skip


def model_today(job: Job, previous: PreviousRun, later_drivers: bool) -> Model:
    """With today's months, projections, policy targets and confirmed breaks, for the region asked for.

    It keeps its own units. With `later_drivers` it also takes those published since it was trained. All that can move
    its numbers is named.
    """
    model = previous.model(job.settings.trusted)
    terminal.note(f"Model: {previous.label}.")
    data = with_confirmed_values(model.data)
    stored = data.roles
    today = _roles_today(job, previous)
    if model.fitted.upgrade_note:
        job.caution(f"{model.fitted.upgrade_note} To change that, retrain it: {_retraining(previous)}.")
    edited = _edited_roles(job, previous, stored, today)
    if edited:
        job.caution(f"The dataset's {listing(edited, len(edited))} now differ from this model's. It keeps its own.")
    if not job.settings.given("data.path") and today.path != stored.path and _is_other_table(job, today, previous):
        job.caution(f"This model was trained on {stored.path}, not on the dataset's table, {today.path}.")

    current = _table_today(job, previous, data)
    job.today = current
    difference = discrepancy(data, current) if current else ""
    if current and current.fingerprint != data.through(current.years[-1]).fingerprint:
        data = _with_new_years(job, previous, data, current, difference)
        if later_drivers:
            data = _with_new_drivers(job, data, current)
    if current and data.indicators:
        data = _with_new_months(job, data, current)
    data = _with_todays_editions(job, data)
    if len(data.projections):
        terminal.note(f"Projections: {named_editions(data.projections.editions)}.")

    columns = relabelled(stored, today)
    if columns:
        job.caution(f"The model keeps the units that it was trained in: {columns[0]} is in {stored.unit(columns[0])}.")
    changes = {key: getattr(today, key) for key in DESCRIPTIVE}
    if today.missing_policy_file and not job.settings.given("data.policy"):
        changes["policy"] = stored.policy
        job.caution(f"The policy file {today.missing_policy_file} is gone, so the model keeps its own targets.")
    changes["breaks"] = _with_new_breaks(job, previous, stored, today)
    # Today's units are taken only for columns that had none, and only if they describe the model's own numbers.
    if current and not difference and today.path == stored.path:
        changes["units"] = tuple(dict.fromkeys(stored.units + today.units))
    data = replace(data, roles=stored.model_copy(update=changes))
    return _for_region(job, model.holding(model.fitted.with_data(data)))


def _retraining(previous: PreviousRun) -> str:
    return f"`co2cast train from={previous.provenance.id[:8]}`"


def _with_new_years(job: Job, previous: PreviousRun, data: Dataset, current: Dataset, difference: str) -> Dataset:
    data, years = with_later_totals(data, current)
    if years:
        job.caution(
            f"The table has new emissions for {listing(years)}. The model starts from them, and from today's "
            f"figures for earlier years. It has not learned from them; {_retraining(previous)} does."
        )
    else:
        job.caution(
            f"The table has changed since this model was trained{f': {difference}' if difference else ''}. "
            f"The model predicts from the table that it was trained on; {_retraining(previous)} learns from today's."
        )
    return data


def _with_new_drivers(job: Job, data: Dataset, current: Dataset) -> Dataset:
    updated, left_out = with_later_drivers(data, current)
    names, years = changed_columns(data, updated, "drivers")
    if names:
        job.caution(f"The model takes today's values of {listing(names)} for {listing(years)}.")
    if left_out:
        job.caution(f"The new years of {listing(left_out)} are not used, as earlier years were restated too.")
    return updated


def _with_new_months(job: Job, data: Dataset, current: Dataset) -> Dataset:
    updated, left_out = with_todays_months(data, current)
    names, years = changed_columns(data, updated, "months")
    if names:
        job.caution(f"The model takes new or revised months of {listing(names)} in {listing(years)}.")
    if left_out:
        job.caution(f"The new months of {listing(left_out)} are not used, as they seem to be in another unit.")
    return updated


def _with_todays_editions(job: Job, data: Dataset) -> Dataset:
    """The model keeps its own if its table is gone, or if a table without projections stands in for that."""
    path = _path_today(job, data)
    if not path.is_file():
        return data
    points = stored_points(path)
    if points.empty and path != job.workspace.root / data.roles.path:
        return data
    updated = with_points(data, points)
    new = new_editions(data.projections, updated.projections)
    gone = sorted(set(data.projections.editions) - set(updated.projections.editions))
    if new:
        job.caution(f"The model takes new or revised projections: {named_editions(new)}.")
    if gone:
        job.caution(f"The model leaves out projections that the dataset no longer has: {named_editions(gone)}.")
    return updated


def _with_new_breaks(job: Job, previous: PreviousRun, stored: Roles, today: Roles) -> tuple[Confirmed, ...]:
    known = (*stored.breaks, *previous.roles.breaks)
    new = [entry for entry in today.breaks if entry not in known]
    if new:
        jumps = dict.fromkeys(f"{entry.column} of {entry.region or 'any region'} in {entry.year}" for entry in new)
        job.caution(f"The model takes these breaks as real, as they were confirmed after training: {listing(jumps)}.")
    return tuple(dict.fromkeys(stored.breaks + today.breaks))


def _roles_today(job: Job, previous: PreviousRun) -> Roles:
    settings = job.settings
    stored = previous.roles
    for key, role in (("data", "name"), ("data.name", "name"), ("data.target", "target")):
        if settings.given(key) and getattr(settings.data, role) != getattr(stored, role):
            raise UserError(f"{previous.label} is of {getattr(stored, role)}, not {getattr(settings.data, role)}.")
    if settings.data.name == stored.name:
        return settings.data
    typed = {key: getattr(settings.data, key) for key in ("units", *DESCRIPTIVE) if settings.given(f"data.{key}")}
    return (job.configured(stored.name) or stored).model_copy(update=typed)


def _edited_roles(job: Job, previous: PreviousRun, stored: Roles, today: Roles) -> list[str]:
    """The structural roles that are neither as the model's run recorded them, nor as the model has them."""
    if today.target != stored.target:
        return []
    keys = list(STRUCTURAL)
    if layers.file_in_force(job.workspace, f"data/{today.name}.yaml").is_relative_to(layers.DEFAULTS):
        keys = [key for key in keys if key in previous.config["data"]]  # nobody edited those that a release added
    today = _with_defaults(today)
    recorded = _with_defaults(previous.roles)
    return [key for key in keys if _differs(today, recorded, key) and _differs(today, stored, key)]


def _with_defaults(roles: Roles) -> Roles:
    """With population and GDP as training would fill them in."""
    economy = Roles.model_validate(
        roles.model_dump(include={"name", "path", "target", "drivers", "population", "gdp", "kaya"})
    )
    kaya_columns = [roles.kaya.population, roles.kaya.gdp, *roles.kaya.energy] if roles.kaya else []
    try:
        checked = checked_roles(economy, [*economy.series, *roles.drivers, *kaya_columns])
    except UserError:  # a slip in today's config must not stop a stored model
        return roles
    return roles.model_copy(update={"population": checked.population, "gdp": checked.gdp})


def _differs(today: Roles, earlier: Roles, key: str) -> bool:
    now = getattr(today, key)
    was = getattr(earlier, key)
    if isinstance(now, tuple):
        return bool((set(now) ^ set(was)) - {earlier.target})
    return now != was


def _is_other_table(job: Job, today: Roles, previous: PreviousRun) -> bool:
    path = job.workspace.locate(today.path)
    return path.is_file() and not _was_trained_on(previous, path)


def _was_trained_on(previous: PreviousRun, table: Path) -> bool:
    return md5_of(table) == Version(**previous.provenance.table).table_md5


def _path_today(job: Job, data: Dataset) -> Path:
    return job.path if job.settings.given("data.path") else job.workspace.root / data.roles.path


def _table_today(job: Job, previous: PreviousRun, data: Dataset) -> Dataset | None:
    """None if it is gone, or no longer fits the model's roles. It has the model's projections, as they are apart."""
    path = _path_today(job, data)
    if not path.is_file():
        return None
    if _was_trained_on(previous, path):
        return data
    try:
        today = Dataset.from_table(read_with_roles(path, data.roles), data.roles)
        return replace(today, projections=data.projections)
    except UserError as error:
        if job.settings.given("data.path"):
            raise
        job.caution(f"The model predicts from the table that it was trained on. Today's no longer fits it: {error}")
        return None


def _for_region(job: Job, model: Model) -> Model:
    """A run that is named by from= is about its own region, unless another is typed beside it."""
    settings = job.settings
    data = model.data
    if settings.source not in (None, CHAMPION, CHALLENGER) and not settings.given("data.region"):
        return model
    if settings.data.region.casefold() == "all":
        regions = [name for name in data.names(data.pooled & data.has_total) if name in model.fitted.regions]
    else:
        regions = [find_region(settings.data.region, [*data.groups, *model.fitted.regions])]
    return model.holding(model.fitted.with_data(data.reporting(regions or list(model.fitted.regions))))
