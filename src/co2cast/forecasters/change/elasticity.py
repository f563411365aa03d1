"""Change from the last known year as a fixed, robustly fitted sum of terms, pooled over regions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from co2cast.data.dataset import Dataset, Rows
from co2cast.forecasters.change.pairs import Pairs, past_changes
from co2cast.forecasters.change.terms import OWN_TERMS, terms_of
from co2cast.models.base import State
from co2cast.models.median import median_regression
from co2cast.models.settings import require_number

TREND_PRIOR = 0.3  # with no evidence, this much of a trend in intensity is taken to continue


@dataclass(frozen=True)
class Elasticity:
    """`penalty` shrinks it toward the ratio baseline. Influences keep their declared signs."""

    penalty: float = 3.0
    half_life: float = 10.0

    def fit(self, views: Sequence[Dataset]) -> list[State]:
        require_number("penalty", self.penalty, least=1e-6)
        states = []
        for view in views:
            pairs = past_changes(view, view.pooled, self.half_life)
            states.append({"coefficients": self.coefficients(view, pairs, pairs.weights) / pairs.term_sizes})
        return states

    def coefficients(self, view: Dataset, pairs: Pairs, weights: np.ndarray, rounds: int = 6) -> np.ndarray:
        """(tasks, terms), for the pairs' own scaled basis."""
        signs = terms_of(view).signs
        prior = TREND_PRIOR * (np.arange(len(signs)) == OWN_TERMS.index("intensity trend"))
        weights = weights * pairs.evidence / max(len(weights), 1) / self.penalty
        tasks = zip(np.ascontiguousarray(pairs.basis.swapaxes(0, 1)), pairs.targets.T, weights.T, strict=True)
        return np.stack([median_regression(*task, prior, signs, rounds) for task in tasks])

    def predict(self, state: State, view: Dataset, rows: Rows) -> np.ndarray:
        terms = terms_of(view)
        return terms.emissions(rows, (terms.basis(rows) * state["coefficients"]).sum(axis=-1))
