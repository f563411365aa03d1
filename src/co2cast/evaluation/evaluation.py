"""Models' out-of-sample predictions on the folds of a split."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.panel import FEWEST_YEARS
from co2cast.data.rows import Rows
from co2cast.errors import counted, listing
from co2cast.evaluation.splits import TEST_YEARS, Backtest, Fold, Forward, Split
from co2cast.prediction.model import Model
from co2cast.prediction.steps import FittedModel
from co2cast.uncertainty.bands import Spread
from co2cast.uncertainty.errors import MODES, Mode

FORECAST_HORIZONS = (1, 5, 10)
MOST_TEST_YEARS = 30
COLUMNS = ["model", "region", "target", "year", "horizon", "fold", "actual", "predicted", "lower", "upper"]


@dataclass(frozen=True)
class Evaluation:
    """A test on the same rows for every model. `tuned_through` is the last year that any model's search has seen."""

    dataset: Dataset
    split: Split
    seed: int = 0
    tuned_through: int | None = None
    as_published: bool = False  # a level model is not joined to the last known year

    @classmethod
    def of(cls, models: Iterable[Model], dataset: Dataset, split: Split, seed: int) -> "Evaluation":
        tuned_through = max((model.tuned_through or 0 for model in models), default=0)
        return cls(dataset, split, seed, tuned_through or None)

    @property
    def forward(self) -> bool:
        """Whether it predicts later years. Only then are there bands: a shuffled fold has no earlier errors."""
        return isinstance(self.split, Forward)

    @property
    def months(self) -> list[int]:
        """The numbers of known months that nowcasts are tested with; empty if it tests no nowcasts."""
        return sorted(set(self.split.months)) if isinstance(self.split, Forward) else []

    @property
    def unscored(self) -> list[str]:
        """The regions that a test of nowcasts leaves out, as they have no months. One with some months is scored."""
        if not self.months:
            return []
        has_no_months = self.dataset.reported & ~self.dataset.has_months
        return list(self.dataset.names(has_no_months))

    def scored(self, predictions: pd.DataFrame) -> pd.DataFrame:
        return predictions[~predictions["region"].isin(self.unscored)] if self.unscored else predictions

    @property
    def joined(self) -> bool:
        return self.forward and not self.as_published

    @property
    def held_out(self) -> bool:
        """Whether there are folds that no tuning has seen."""
        if self.tuned_through is None:
            return True
        return self.forward and self.tuned_through < self.dataset.reported_years[-1]

    @cached_property
    def folds(self) -> list[Fold]:
        return self.split.folds(self.dataset, self.seed, self.tuned_through if self.held_out else None)

    def fit(self, model: Model, bands: bool = True, folds: Sequence[Fold] | None = None) -> list[FittedModel]:
        """The model, fitted on each fold's view."""
        views = [fold.view for fold in folds or self.folds]
        return model.method.fit_views(views, self.modes if bands else ())

    def spread(self, fold: Fold, fit: FittedModel) -> Spread:
        """A fold's predictions, from the drivers that the model may know."""
        if isinstance(self.split, Forward) and self.split.drivers != "known":
            return fit.from_history(fold.rows, self.split.given)
        return fit.from_drivers(fold.rows, self.joined)

    def rows(self, fold: Fold, fit: FittedModel) -> Rows:
        """The fold's rows, with the drivers that the model may know, and the model's own projection of the others."""
        if self.modes == ("projected",):
            return fit.with_drivers_for(fold.rows, fit.emissions_from_history(fold.rows))
        return self.spread(fold, fit).rows if self.modes == MODES else fold.rows

    def run(self, model: Model, bands: bool = True) -> pd.DataFrame:
        views = [fold.view for fold in self.folds]
        with_drivers = self.modes != ("projected",)
        fits = model.method.fit_views(views, self.modes if bands else (), with_drivers)
        return self.predictions(fits)

    def predictions(self, fits: Sequence[FittedModel], folds: Sequence[Fold] | None = None) -> pd.DataFrame:
        """The predictions of one fit for each fold, with the columns of predictions.csv."""
        parts = []
        for fold, fit in zip(folds or self.folds, fits, strict=True):
            spread = self.spread(fold, fit)
            if not self.months:
                parts.append(self._columns(fit.name, fold.label, fold.horizon, spread))
            for months, year in product(self.months, np.unique(fold.rows.year)):
                in_year = fold.rows.year == year
                view = self.dataset.as_of(fold.label, (year, months))
                # A rule of thumb has no model of months. If it uses them, it reads them from its own table.
                yearly = self.spread(fold, fit.with_data(view)) if fit.months is None else spread
                nowcast = fit.with_months_of(view, yearly.only(in_year))
                parts.append(self._columns(fit.name, fold.label, fold.horizon[in_year], nowcast, months))
        names = [*COLUMNS, "months"] if self.months else COLUMNS
        table = pd.DataFrame({name: np.concatenate([part[name] for part in parts]) for name in names})
        return table.astype({"horizon": "Int64"}).dropna(subset=["actual", "predicted"], ignore_index=True)

    def untested(self) -> list[str]:
        """Sentences that account for every test row that has no prediction."""
        dataset = self.dataset
        folds = self.folds
        region, year = dataset.observed(dataset.reported)
        first_test_year = min(fold.rows.year.min(initial=year.max()) for fold in folds)
        in_test = year >= first_test_year
        tested = np.zeros(dataset.known.shape[:2], bool)
        unseen = 0
        further = 0
        for fold in folds:
            tested[fold.rows.region, dataset.position(fold.rows.year)] = True
            is_unseen = np.isfinite(dataset.actual(fold.rows)) & ~fold.view.predictable(fold.rows)
            unseen += int(is_unseen.sum())
            starts_earlier = fold.view.horizons(fold.rows)[:, 0] > fold.horizon
            further += int(starts_earlier.sum())
        notes = []
        if self.unscored:
            notes.append(f"Regions with no months at all are predicted, but not scored: {listing(self.unscored, 3)}.")
        missed = in_test & ~tested[region, dataset.position(year)]
        if missed.any():
            names = listing(dataset.names(np.unique(region[missed])))
            notes.append(f"With no earlier value to start from, {counted(missed.sum(), 'row')} went untested: {names}.")
        if unseen:
            notes.append(
                f"{counted(unseen, 'sector value')} went untested, as the sector was not reported at the origin."
            )
        if further:
            notes.append(f"{counted(further, 'prediction')} started before the origin, as the total has a gap there.")
        if isinstance(self.split, Backtest):
            reached = np.concatenate([fold.horizon for fold in folds])
            if idle := [horizon for horizon in self.split.horizons if horizon not in reached]:
                notes.append(f"There are too few years to test a horizon of {listing(idle)}.")
        return notes

    @property
    def modes(self) -> tuple[Mode, ...]:
        """The modes of prediction that its bands must be calibrated for."""
        if not isinstance(self.split, Forward):
            return ()
        if self.split.given:
            return MODES
        if self.split.drivers == "known":
            return ("known",)
        return ("projected",)

    def of_true_forecasts(self) -> "Evaluation | None":
        """The evaluation with nothing known after the origin; None if the table is too short for any.

        It is this one, or else one to ten years ahead, on the later half of the table.
        """
        if isinstance(self.split, Forward) and self.split.drivers == "projected" and not self.months:
            return self
        years = self.dataset.reported_years
        tested = min(MOST_TEST_YEARS, len(years) // 2)
        first = int(years[-tested]) if tested > TEST_YEARS else None
        evaluation = replace(self, split=Backtest(drivers="projected", horizons=FORECAST_HORIZONS, first_year=first))
        return evaluation if len(years) > FEWEST_YEARS else None

    def _columns(self, model: str, fold: int, horizon: np.ndarray, spread: Spread, months: int = 0) -> dict[str, Any]:
        shown = self.dataset.shown
        actual = self.dataset.actual(spread.rows)[:, shown].T.ravel()
        labels = {"model": np.array(model, object), "fold": fold, "months": months}
        repeated = {name: np.full(len(actual), label) for name, label in labels.items()}
        return spread.columns(shown) | repeated | {"horizon": np.tile(horizon, len(shown)), "actual": actual}


def fit_for_all(
    model: Model, evaluations: Sequence[Evaluation], refit: bool
) -> tuple[list[list[FittedModel]], Model | None]:
    """Each evaluation's fits and, with `refit`, the model on all rows, with bands.

    A backtest's fits are the very ones that calibrate a later fit, so all of them are made once.
    """
    forward = [evaluation for evaluation in evaluations if evaluation.forward]
    views = {fold.label: fold.view for evaluation in forward for fold in evaluation.folds}
    whole_table = [evaluations[0].dataset] if refit else []
    fits = model.method.fit_views([*views.values(), *whole_table], MODES if refit else ())
    by_origin = dict(zip(views, fits, strict=False))
    by_evaluation = []
    for evaluation in evaluations:
        if evaluation.forward:
            by_evaluation.append([by_origin[fold.label] for fold in evaluation.folds])
        else:
            by_evaluation.append(evaluation.fit(model))
    refitted = model.holding(fits[-1]) if refit else None
    return by_evaluation, refitted
