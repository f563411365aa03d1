"""Whether a version deserves to be champion.

Its settings are backtested on today's table. That judges the model itself only if it was trained on that table,
so any other is objected to.
"""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from co2cast.data.breaks import forecastable
from co2cast.data.dataset import Dataset
from co2cast.data.revisions import UNDECLARED, discrepancy, relabelled, rescaling
from co2cast.data.year_breaks import find_breaks
from co2cast.errors import UserError
from co2cast.evaluation.backtest import Tested
from co2cast.evaluation.evaluation import Evaluation, fit_for_all
from co2cast.evaluation.leaderboard import row_keys
from co2cast.evaluation.metrics import errors
from co2cast.prediction.model import Model
from co2cast.reporting import tables
from co2cast.tracking.records import VersionRecord
from co2cast.tracking.registry import CHALLENGER, CHAMPION
from co2cast.workflows.steps.job import Job, model_of
from co2cast.workflows.steps.previous_runs import open_previous, stored_settings


@dataclass(frozen=True)
class Entrant:
    number: int
    model: Model  # its settings, unfitted, under the name of its alias
    dataset: Dataset  # today's table, with the entrant's own drivers and sectors

    def predictions(self, evaluations: Sequence[Evaluation]) -> list[pd.DataFrame]:
        own = [replace(evaluation, dataset=self.dataset) for evaluation in evaluations]
        fits, _ = fit_for_all(self.model, own, refit=False)
        shown = [evaluations[0].dataset.series[series] for series in evaluations[0].dataset.shown]
        found = [evaluation.predictions(each) for evaluation, each in zip(own, fits, strict=True)]
        return [predictions[predictions["target"].isin(shown)] for predictions in found]


@dataclass(frozen=True)
class Contest:
    ground: Job  # the challenger's roles on today's table, under this command's split
    entrants: list[Entrant]  # the challenger first
    champion: VersionRecord | None
    objection: str  # to the challenger, whatever its scores

    @classmethod
    def of(cls, job: Job, candidate: VersionRecord, champion: VersionRecord | None) -> "Contest":
        with open_previous(job, candidate.number) as previous:
            fitted = previous.model(job.settings.trusted)
            settings = stored_settings(job, previous)
        # The dataset's own table or the one that is typed; if there is neither, the one that it was trained on.
        configured = job.settings.given("data.path") or job.workspace.locate(job.settings.data.path).exists()
        path = job.settings.data.path if configured else settings.data.path
        roles = settings.data.model_copy(
            update={"path": path, "breaks": settings.data.breaks + job.settings.data.breaks}
        )
        ground = Job(job.command, job.settings.model_copy(update={"data": roles}))
        entrants = [Entrant(candidate.number, model_of(settings).renamed(CHALLENGER), ground.dataset)]
        objection = _objection(job, ground, fitted, candidate)
        if champion:
            try:
                defender, unit_objection = _defender(job, ground, champion, fitted.data)
                entrants = [*entrants, defender]
                objection = objection or unit_objection
            except UserError as error:
                objection = objection or f"The champion cannot be tested. {error}"
        return cls(ground, entrants, champion, objection)

    def tested(self, evaluations: Sequence[Evaluation]) -> list[Tested]:
        by_evaluation = zip(evaluations, *(each.predictions(evaluations) for each in self.entrants), strict=True)
        return [
            Tested.of(evaluation, pd.concat(predictions), self.ground.baselines())
            for evaluation, *predictions in by_evaluation
        ]

    def verdict(self, predictions: pd.DataFrame) -> tuple[bool, str]:
        """Whether the challenger's total is worse than the champion's, over all horizons, and why."""
        if self.champion is None:
            return False, "There was no champion to beat."
        if CHAMPION not in set(predictions["model"]):
            return True, f"The champion, version {self.champion.number}, could not be tested."
        total = predictions[predictions["target"] == self.ground.dataset.total].fillna({"horizon": 0})
        both = total.pivot(index=[*row_keys(total), "actual"], columns="model", values="predicted").dropna()
        actual = both.index.get_level_values("actual").to_numpy()
        metric = "mape" if actual.any() else "mae"
        challenger = errors(actual, both[CHALLENGER].to_numpy(), np.nan)[metric]
        champion = errors(actual, both[CHAMPION].to_numpy(), np.nan)[metric]
        return challenger > champion * (1 + 1e-9), (
            f"Over all horizons, its total has {metric.upper()} {tables.number(challenger, 4)} against "
            f"{tables.number(champion, 4)} for the champion, version {self.champion.number}."
        )


def _objection(job: Job, ground: Job, fitted: Model, candidate: VersionRecord) -> str:
    data = fitted.data
    today = ground.dataset
    retrain = f"co2cast train from={candidate.run_id[:8]}"
    difference = discrepancy(data, today)
    if difference:
        return (
            f"It was trained on another table than {today.roles.path}: {difference}. Retrain it with "
            f"`{retrain} {shlex.quote(f'data.path={today.roles.path}')}`."
        )
    if ground.unit_doubt:
        return ground.unit_doubt
    columns = relabelled(data.roles, job.defaults)
    if columns and today.roles.path == job.defaults.path:
        return (
            f"It was trained with {columns[0]} in {data.roles.unit(columns[0])}, which the dataset now has in "
            f"{job.defaults.unit(columns[0])}. Retrain it with `{retrain}`."
        )
    try:
        forecastable(data, find_breaks(replace(data, roles=today.roles)))
    except UserError as error:
        return f"{error}."
    return ""


def _defender(job: Job, ground: Job, champion: VersionRecord, challengers: Dataset) -> tuple[Entrant, str]:
    """The champion on the challenger's ground, and any objection to what the name's numbers would come to mean."""
    with open_previous(job, champion.number) as previous:
        settings = stored_settings(job, previous)
        shared = ground.dataset.roles.model_dump(include={"region", "target", "path"})
        dataset = Dataset.from_table(ground.table, settings.data.model_copy(update=shared), ground.points)
        entrant = Entrant(champion.number, model_of(settings).renamed(CHAMPION), dataset)
        try:
            champions = previous.model(job.settings.trusted).data
        except UserError:  # a damaged champion is there to be replaced
            return entrant, ""
    factor = rescaling(champions, challengers)
    if not factor:
        return entrant, ""
    return entrant, (
        f"Its totals are {factor:.4g} times the champion's, though {UNDECLARED}. If the table's unit "
        "has changed, say so under units: in the data config, and train again."
    )
