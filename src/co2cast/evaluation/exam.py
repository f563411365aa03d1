"""Models' out-of-sample predictions on the folds of a split."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset, Rows
from co2cast.errors import listing
from co2cast.evaluation.splits import Backtest, Fold, Forward, Split
from co2cast.prediction.calibration import Mode
from co2cast.prediction.model import Model


@dataclass(frozen=True)
class Exam:
    """The same rows for every model. `tuned_through` is the last year that a search for any of them has seen."""

    dataset: Dataset
    split: Split
    seed: int = 0
    tuned_through: int | None = None
    as_published: bool = False  # a level model is not joined to the last known year

    @classmethod
    def of(cls, models: Iterable[Model], dataset: Dataset, split: Split, seed: int) -> "Exam":
        return cls(dataset, split, seed, max((each.tuned_through or 0 for each in models), default=0) or None)

    @property
    def forward(self) -> bool:
        """Only then are there bands: a shuffled fold has no earlier errors of its own kind."""
        return isinstance(self.split, Forward)

    @property
    def joined(self) -> bool:
        return self.forward and not self.as_published

    @property
    def held_out(self) -> bool:
        """Whether there are folds that no tuning has seen."""
        return self.tuned_through is None or (self.forward and self.tuned_through < self.dataset.reported_years[-1])

    @cached_property
    def folds(self) -> list[Fold]:
        return self.split.folds(self.dataset, self.seed, self.tuned_through if self.held_out else None)

    def fit(self, model: Model, bands: bool = True, folds: Sequence[Fold] | None = None) -> list[Model]:
        """The model as each fold sees it."""
        return model.fit_views([fold.view for fold in folds or self.folds], self._modes if bands else (), self._given)

    def fit_and_refit(self, model: Model) -> tuple[list[Model], Model]:
        """Also on all rows. A backtest's fits are the very ones that calibrate that fit, so they are shared."""
        if not self.forward or self._given:
            return self.fit(model), model.fit_views([self.dataset])[0]
        *fits, final = model.fit_views([*(fold.view for fold in self.folds), self.dataset])
        return fits, final

    def rows(self, fold: Fold, fit: Model) -> Rows:
        """The fold's rows, with the drivers that the model may know."""
        return fit.links.projected(fold.rows, self._given) if "projected" in self._modes else fold.rows

    def sit(self, model: Model, bands: bool = True) -> pd.DataFrame:
        return self.predictions(self.fit(model, bands))

    def predictions(self, fits: Sequence[Model], folds: Sequence[Fold] | None = None) -> pd.DataFrame:
        """With the columns of predictions.csv."""
        dataset, shown, frames = self.dataset, self.dataset.shown, []
        for fold, fit in zip(folds or self.folds, fits, strict=True):
            rows = self.rows(fold, fit)
            spread = fit.spread(rows, np.full(len(rows), "projected" in self._modes), self.joined)
            values = {"actual": dataset.actual(rows), "predicted": spread.central}
            values["lower"], values["upper"] = spread.band()
            labels = {
                "model": fit.name,
                "region": np.tile(dataset.names(rows.region), len(shown)),
                "target": np.array(dataset.series, object)[shown].repeat(len(rows)),
                "year": np.tile(rows.year, len(shown)),
                "horizon": pd.array(np.tile(fold.horizon, len(shown)), "Int64"),
                "fold": fold.label,
            }
            frames.append(pd.DataFrame(labels | {name: value[:, shown].T.ravel() for name, value in values.items()}))
        return pd.concat(frames).dropna(subset=["actual", "predicted"], ignore_index=True)

    def untested(self) -> list[str]:
        """Sentences that account for every test row that has no prediction."""
        dataset, folds = self.dataset, self.folds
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
            names = listing(dataset.names(np.unique(region[missed])))
            notes.append(f"{missed.sum()} row(s) have no earlier value to be tested from: {names}.")
        if unseen:
            notes.append(f"{unseen} sector value(s) are not tested, as the sector was not reported at the origin.")
        if further:
            notes.append(f"{further} prediction(s) start before their origin, as the total has a gap there.")
        if isinstance(self.split, Backtest):
            reached = np.concatenate([fold.horizon for fold in folds])
            if idle := [horizon for horizon in self.split.horizons if horizon not in reached]:
                notes.append(f"There are too few years to test {listing(idle)} year(s) ahead.")
        return notes

    @property
    def _modes(self) -> tuple[Mode, ...]:
        if not isinstance(self.split, Forward):
            return ()
        return ("known",) if self.split.drivers == "known" else ("projected",)

    @property
    def _given(self) -> tuple[str, ...]:
        return self.split.given if isinstance(self.split, Forward) else ()
