"""Models scored beside the baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.quality import data_notes
from co2cast.errors import UserError, warn
from co2cast.evaluation.evaluation import Evaluation
from co2cast.evaluation.leaderboard import leaderboard, leads
from co2cast.evaluation.metrics import ERRORS, over_folds, scores
from co2cast.evaluation.rules import BASELINES, MONTH_RULES
from co2cast.evaluation.sources import source_leaderboard
from co2cast.evaluation.splits import Backtest
from co2cast.prediction.model import Model, as_model, require_dataset

MEASURES = [*ERRORS, "coverage", "interval_score"]


@dataclass(frozen=True, eq=False, repr=False)
class Tested:
    """What `backtest` returns.

    Attributes:
        predictions: model, region, target, year, horizon, fold (the origin), actual, predicted, lower, upper;
            and months, if nowcasts were tested.
        leaderboard: Errors, coverage, skill and a verdict by target, horizon and model, baselines included.
        sources: For each outside source of projected emissions, the same with that source, on the cases that it
            covers. It is empty unless true forecasts were tested.
    """

    evaluation: Evaluation
    predictions: pd.DataFrame
    leaderboard: pd.DataFrame
    baselines: tuple[str, ...]
    sources: pd.DataFrame

    @classmethod
    def of(cls, evaluation: Evaluation, predictions: pd.DataFrame, baselines: Sequence[Model]) -> "Tested":
        given = [each.name for each in baselines]
        month_rules = [Model(name) for name in MONTH_RULES if evaluation.months and name not in given]
        baselines = [*baselines, *month_rules]
        present = set(predictions["model"])
        names = tuple(each.name for each in baselines)
        of_baselines = [evaluation.run(each, bands=False) for each in baselines if each.name not in present]
        together = pd.concat([predictions, *of_baselines], ignore_index=True)
        board = leaderboard(evaluation.scored(together), evaluation.dataset, names)
        # A source knew no later driver, so only true forecasts are its equals.
        is_fair = evaluation.modes == ("projected",) and not evaluation.months and len(evaluation.dataset.projections)
        sources = source_leaderboard(together, evaluation.dataset, names) if is_fair else pd.DataFrame()
        return cls(evaluation, predictions, board, names, sources)

    def __repr__(self) -> str:
        total = self.leaderboard[self.leaderboard["target"] == self.evaluation.dataset.total]
        return total[["target", *leads(total), "model", "mape", "coverage", "verdict"]].round(2).to_string(index=False)

    @property
    def held_out(self) -> bool:
        """False if a search has seen the test years, so that the scores look better than they are."""
        return self.evaluation.held_out

    @cached_property
    def fold_scores(self) -> pd.DataFrame:
        return scores(self.evaluation.scored(self.predictions), self.evaluation.dataset, ["fold"])

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """The contents of metrics.json."""
        board = self.leaderboard
        by_fold = self.fold_scores
        models: dict[str, Any] = {}
        overall = scores(self.evaluation.scored(self.predictions), self.evaluation.dataset, [])
        for row in overall.to_dict("records"):
            model = row["model"]
            target = row["target"]
            in_folds = by_fold[(by_fold["model"] == model) & (by_fold["target"] == target)]
            horizons = board[(board["model"] == model) & (board["target"] == target) & (board["horizon"] > 0)]
            measures = {key: row[key] for key in MEASURES}
            measures["folds"] = {metric: over_folds(in_folds[metric], metric) for metric in ERRORS}
            measures["horizons"] = by_lead(horizons, [*MEASURES, "skill"])
            models.setdefault(model, {})[target] = measures
        total = board[board["target"] == self.evaluation.dataset.total]
        of_baselines = total[total["model"].isin(self.baselines)]
        baselines = {name: by_lead(rows, list(ERRORS)) for name, rows in of_baselines.groupby("model")}
        return {"score_kind": "held-out" if self.held_out else "tuning", "models": models, "baselines": baselines}


def backtest(
    data: Dataset,
    models: Any = "auto",
    *,
    horizons: int | Sequence[int] = (1, 5),
    first_year: int | None = None,
    drivers: Literal["known", "projected"] | Sequence[str] = "known",
    months: int | Sequence[int] = (),
    baselines: Sequence[Any] = BASELINES,
    seed: int = 0,
) -> Tested:
    """Predict each test year from some years before, refitting every model on what was known then.

    Args:
        data: The table. Its reported regions are scored.
        models: One model or a list, each a `Model` or anything that `Model` takes. A mapping gives them names;
            otherwise an object is named by its class.
        horizons: Years from origin to test year.
        first_year: The first test year. By default the last ten are tested, or a third of a shorter table.
        drivers: "known" gives the models each test year's drivers. "projected" tests a true forecast. A list
            names the only ones that are known after the origin; the others follow from them.
        months: Tests nowcasts, with each of these numbers of the test year's months known in turn. The
            whole year's drivers are not known by then, so it needs `drivers="projected"`, or a list.
        baselines: The rules of thumb that skill is measured against.
        seed: For the models that are given by name.
    """
    split = backtest_of(
        horizons=horizons, first_year=first_year, drivers=drivers, months=np.atleast_1d(months).tolist()
    )
    entrants = _named(models, seed, "models")
    evaluation = Evaluation.of(entrants, require_dataset(data), split, seed)
    warn([*data_notes(data), *evaluation.untested()])
    predictions = pd.concat([evaluation.run(each) for each in entrants], ignore_index=True)
    return Tested.of(evaluation, predictions, _named(baselines, seed, "baselines"))


def backtest_of(horizons: int | Sequence[int], **arguments: Any) -> Backtest:
    return Backtest.parse({"horizons": np.atleast_1d(horizons).tolist(), **arguments}, "The arguments")


def by_lead(board: pd.DataFrame, columns: list[str]) -> dict[Any, Any]:
    """Some columns of a leaderboard, keyed by horizon. With months, a key looks like "1_m9"."""
    lead = board["horizon"]
    if "months" in board:
        lead = lead.astype(str) + "_m" + board["months"].astype(str)
    return board.set_index(lead)[columns].to_dict("index")


def _named(given: Any, seed: int, argument: str) -> list[Model]:
    """The given models, each with a name of its own."""
    if isinstance(given, Mapping) and "_target_" not in given:
        pairs = [(str(name), as_model(each, seed)) for name, each in given.items()]
    else:
        listed = given if isinstance(given, list | tuple) else [given]
        models = [as_model(each, seed) for each in listed]
        pairs = [(model.name, model) for model in models]
    if not pairs:
        raise UserError(f"{argument} is empty. Name at least one, such as 'last'.")
    names = [name for name, _ in pairs]
    named = []
    for number, (name, model) in enumerate(pairs):
        repeats = names[:number].count(name)
        named.append(model.renamed(f"{name} {repeats + 1}" if repeats else name))
    return named
