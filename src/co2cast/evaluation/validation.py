"""A model's out-of-sample predictions on a split."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.errors import listing
from co2cast.evaluation.splits import Backtest, Fold, Forward, Split
from co2cast.forecasters.building import ModelSettings, build
from co2cast.models.base import State
from co2cast.prediction.intervals import Calibrated, Drivers
from co2cast.prediction.model import Predictor


@dataclass(frozen=True)
class Validation:
    predictions: pd.DataFrame
    states: list[State]  # the fit of each fold
    refit: Predictor | None = None


def validate(
    settings: ModelSettings, dataset: Dataset, split: Split, folds: Sequence[Fold], intervals: bool = True
) -> Validation:
    """Only forward splits have intervals: a shuffled fold has no earlier errors of its own kind."""
    model = Calibrated(build(settings), (split.drivers,) if intervals and isinstance(split, Forward) else ())
    states = model.fit([fold.view for fold in folds])
    return Validation(_predictions(settings["name"], model, states, dataset, split, folds), states)


def validate_and_refit(settings: ModelSettings, dataset: Dataset, split: Split, folds: Sequence[Fold]) -> Validation:
    """Also fit on all rows. A backtest's fits are the very ones that calibrate that fit, so they are shared."""
    model = Calibrated(build(settings))
    if isinstance(split, Forward):
        *states, final = model.fit([*(fold.view for fold in folds), dataset])
    else:
        states, [final] = (Calibrated(model.forecaster, ()).fit([fold.view for fold in folds]), model.fit([dataset]))
    predictions = _predictions(settings["name"], model, states, dataset, split, folds)
    return Validation(predictions, states, Predictor(settings, dataset, final))


def _predictions(
    name: str, model: Calibrated, states: Sequence[State], dataset: Dataset, split: Split, folds: Sequence[Fold]
) -> pd.DataFrame:
    mode: Drivers = split.drivers if isinstance(split, Forward) else "known"
    frames = []
    for fold, state in zip(folds, states, strict=True):
        rows, shown = fold.rows, dataset.shown
        predicted = model.predict(state, fold.view, rows)
        lower, upper = model.interval(state, fold.view, rows, predicted, mode)
        values = {"actual": dataset.actual(rows), "predicted": predicted, "lower": lower, "upper": upper}
        labels = {
            "model": name,
            "region": np.tile(np.array(dataset.regions, object)[rows.region], len(shown)),
            "target": np.array(dataset.tasks, object)[shown].repeat(len(rows)),
            "year": np.tile(rows.year, len(shown)),
            "horizon": pd.array(np.tile(fold.horizon, len(shown)), "Int64"),
            "fold": fold.label,
        }
        frames.append(pd.DataFrame(labels | {name: value[:, shown].T.ravel() for name, value in values.items()}))
    return pd.concat(frames).dropna(subset=["actual", "predicted"], ignore_index=True)


def folds_after_tuning(split: Split, dataset: Dataset, seed: int, tuned_through: int | None) -> tuple[list[Fold], bool]:
    """The folds that no tuning has seen, and True; or, if there are none, all the folds and False."""
    if tuned_through is None:
        return split.folds(dataset, seed), True
    if isinstance(split, Forward) and tuned_through < dataset.reported_years[-1]:
        return split.folds(dataset, seed, tuned_through), True
    return split.folds(dataset, seed), False


def untested(dataset: Dataset, split: Split, folds: Sequence[Fold]) -> list[str]:
    """Sentences that account for every test row that has no prediction."""
    region, year = dataset.observed(dataset.reported)
    in_test = year >= min(fold.rows.year.min(initial=year.max()) for fold in folds)
    tested = np.zeros(dataset.known.shape[:2], bool)
    unseen = further = 0
    for fold in folds:
        tested[fold.rows.region, dataset.position(fold.rows.year)] = True
        unseen += int((np.isfinite(dataset.actual(fold.rows)) & ~fold.view.predictable(fold.rows)).sum())
        further += int((fold.view.horizons(fold.rows)[:, 0] > fold.horizon).sum())
    notes = []
    if (missed := in_test & ~tested[region, dataset.position(year)]).any():
        names = listing(dataset.regions[number] for number in np.unique(region[missed]))
        notes.append(f"{missed.sum()} row(s) have no earlier value to be tested from: {names}.")
    if unseen:
        notes.append(f"{unseen} sector value(s) are not tested, as the sector was not reported at the origin.")
    if further:
        notes.append(f"{further} prediction(s) start before their origin, as the total has a gap there.")
    if isinstance(split, Backtest):
        reached = np.concatenate([fold.horizon for fold in folds])
        if idle := [horizon for horizon in split.horizons if horizon not in reached]:
            notes.append(f"There are too few years to test {listing(idle)} year(s) ahead.")
    return notes
