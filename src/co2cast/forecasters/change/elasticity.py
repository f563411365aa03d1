"""Change from the last known year as a fixed, robustly fitted sum of terms, pooled over regions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.forecasters.change.base import ChangeForecaster
from co2cast.forecasters.change.pairs import Pairs, past_changes
from co2cast.forecasters.change.step import Step
from co2cast.forecasters.change.terms import Term, basis, intensity_trend
from co2cast.models.base import State
from co2cast.models.median import median_regression
from co2cast.models.settings import require_number

TREND_PRIOR = 0.3  # with no evidence, this much of a trend in intensity is taken to continue


def prior_coefficients(term_names: np.ndarray) -> np.ndarray:
    return np.where(term_names == intensity_trend.__name__, TREND_PRIOR, 0.0)


@dataclass(frozen=True)
class Elasticity(ChangeForecaster):
    """A median regression on the terms. `penalty` shrinks it toward the ratio baseline. Influences keep their signs."""

    penalty: float = 3.0
    half_life: float = 10.0

    def fit(self, views: Sequence[Dataset]) -> list[State]:
        require_number("penalty", self.penalty, least=1e-6)
        states = []
        for view in views:
            pairs = past_changes(view, view.pooled, self.half_life)
            coefficients = self.coefficients(pairs, pairs.weights) / pairs.term_sizes
            states.append({"terms": pairs.term_names, "coefficients": coefficients})
        return states

    def coefficients(self, pairs: Pairs, weights: np.ndarray, rounds: int = 6) -> np.ndarray:
        """The coefficients (series, terms) of the pairs' own scaled basis."""
        prior = prior_coefficients(pairs.term_names)
        weights = weights * pairs.evidence / max(len(pairs), 1) / self.penalty
        basis_by_series = np.ascontiguousarray(pairs.basis.swapaxes(0, 1))
        coefficients = []
        for X, y, row_weights in zip(basis_by_series, pairs.targets.T, weights.T, strict=True):
            coefficients.append(median_regression(X, y, row_weights, prior, pairs.signs, rounds))
        return np.stack(coefficients)

    def beyond_activity(self, state: State, step: Step, terms: Sequence[Term]) -> np.ndarray:
        return (basis(step, terms) * state["coefficients"]).sum(axis=-1)
