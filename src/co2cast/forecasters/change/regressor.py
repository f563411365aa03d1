"""Any scikit-learn regressor as a change forecaster."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from co2cast.data.dataset import Dataset
from co2cast.errors import TrainingFailed, UserError
from co2cast.forecasters.change.base import ChangeForecaster
from co2cast.forecasters.change.context import FEATURES, context
from co2cast.forecasters.change.elasticity import Elasticity
from co2cast.forecasters.change.pairs import past_changes
from co2cast.forecasters.change.step import Step
from co2cast.forecasters.change.terms import Term, basis
from co2cast.models import scaling
from co2cast.models.base import State

HALF_LIFE = 10.0
FEWEST_PAIRS = 20  # with fewer, a series keeps to what activity implies
TAILS = 0.01  # of the changes at each end, cut back: most regressors square their errors, and breaks would rule them
BIN_COUNTS = range(2, 256)  # that scikit-learn's boosted trees take


@dataclass(frozen=True)
class ChangeRegressor(ChangeForecaster):
    """A copy of `regressor` for each series learns its change beyond activity from its terms and context, pooled
    over regions. Inputs and targets reach it standardised.

    No regressor can be held to a sign, so the influences that have one keep the slopes of a linear fit.
    """

    regressor: Any
    calibration_origins = 10  # each costs a fit per series, which cannot be stacked as the nets' are

    def fit(self, views: Sequence[Dataset]) -> list[State]:
        return [self._fit_view(view) for view in views]

    def beyond_activity(self, state: State, step: Step, terms: Sequence[Term]) -> np.ndarray:
        values = basis(step, terms)
        signed = np.array([term.sign != 0 for term in terms])
        inputs = _inputs(step, values[..., ~signed], state["features"])
        beyond = (values[..., signed] * state["slopes"]).sum(axis=-1)
        for number, name in enumerate(step.view.series):
            if fitted := state["series"].get(str(number)):
                X = _standardised(inputs[:, number], fitted["inputs"], step.view)
                with self._explained("predict"):
                    beyond[:, number] += fitted["spread"] * np.ravel(fitted["regressor"].predict(X))
                if not np.isfinite(beyond[:, number]).all():
                    raise TrainingFailed(f"{type(self.regressor).__name__} predicts no finite value for {name!r}.")
        return np.where(step.horizon == 0, 0.0, beyond)

    def _fit_view(self, view: Dataset) -> State:
        pairs = past_changes(view, view.pooled, HALF_LIFE)
        values = pairs.basis * pairs.term_sizes
        signed = pairs.signs != 0
        coefficients = Elasticity().coefficients(pairs, pairs.weights) / pairs.term_sizes
        slopes = coefficients[:, signed]
        explained = (values[..., signed] * slopes).sum(axis=-1)
        unexplained = pairs.targets - explained
        inputs = _inputs(pairs.step, values[..., ~signed], FEATURES)
        fits = {}
        for number in range(len(view.series)):
            known = pairs.weights[:, number] > 0
            targets = unexplained[known, number]
            if len(targets) >= FEWEST_PAIRS and targets.any():
                fits[str(number)] = self._fit_series(inputs[known, number], targets, pairs.weights[known, number], view)
        return {"terms": pairs.term_names, "features": np.array(FEATURES), "slopes": slopes, "series": fits}

    def _fit_series(self, inputs: np.ndarray, targets: np.ndarray, weights: np.ndarray, view: Dataset) -> State:
        lowest, highest = np.quantile(targets, [TAILS, 1 - TAILS])
        targets = targets.clip(lowest, highest)
        scales = scaling.standard(inputs)
        spread = np.sqrt(np.mean(targets**2)) or 1.0
        regressor = clone(self.regressor)
        weighted = {"sample_weight": weights / weights.mean()} if has_fit_parameter(regressor, "sample_weight") else {}
        X = _standardised(inputs, scales, view)
        bins = getattr(regressor, "max_bins", 0)
        if bins in BIN_COUNTS:
            X = np.column_stack([binned(column, weights, int(bins)) for column in X.T])
        with self._explained("be fitted"):
            regressor.fit(X, targets / spread, **weighted)
        return {"inputs": scales, "spread": np.array(spread), "regressor": regressor}

    @contextmanager
    def _explained(self, doing: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError) as error:
            # scikit-learn's error for a bad setting is both; any other is about these rows.
            kind = UserError if isinstance(error, TypeError) else TrainingFailed
            raise kind(f"{type(self.regressor).__name__} cannot {doing}: {' '.join(str(error).split())}") from error


def _inputs(step: Step, terms: np.ndarray, features: Sequence[str]) -> np.ndarray:
    """The regressor's inputs (rows, series, inputs): the terms, and the context of the series and of the row."""
    of_row, of_series = context(step, features)
    of_row_by_series = of_row[:, None].repeat(terms.shape[1], axis=1)
    return np.concatenate([terms, of_series, of_row_by_series], axis=-1)


def _standardised(inputs: np.ndarray, scales: np.ndarray, view: Dataset) -> np.ndarray:
    furthest = view.constants.furthest_input
    return scaling.scale(inputs, scales).clip(-furthest, furthest)


def binned(values: np.ndarray, weights: np.ndarray, bins: int) -> np.ndarray:
    """Each value, rounded to the nearest of `bins` weighted quantiles.

    Boosted trees then cut midway between those, and so treat an unrounded value alike. If they bin weighted rows
    themselves, they sort the rows again for every bin.
    """
    if len(np.unique(values)) <= bins:
        return values
    probabilities = (np.arange(bins) + 0.5) / bins
    levels = np.unique(np.quantile(values, probabilities, weights=weights, method="inverted_cdf"))
    midpoints = (levels[:-1] + levels[1:]) / 2
    return levels[np.searchsorted(midpoints, values)]
