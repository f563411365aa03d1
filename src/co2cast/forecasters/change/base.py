"""The base class of the forecasters that predict change."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.change.step import Step
from co2cast.forecasters.change.terms import Term, terms_of
from co2cast.models.base import State


class ChangeForecaster(ABC):
    """Starts from what activity implies, and learns the change beyond that from the terms."""

    follows_roles = True

    @abstractmethod
    def fit(self, views: Sequence[Dataset]) -> list[State]:
        """One state for each view. Each state names its terms under "terms"."""

    @abstractmethod
    def beyond_activity(self, state: State, step: Step, terms: Sequence[Term]) -> np.ndarray:
        """The predicted change (rows, series) beyond what activity implies."""

    def predict(self, state: State, view: Dataset, rows: Rows) -> np.ndarray:
        step = Step(view, rows)
        by_name = {term.name: term for term in self.known_terms(view)}
        terms = [by_name[name] for name in state["terms"]]
        return step.levels(self.beyond_activity(state, step, terms))

    def known_terms(self, view: Dataset) -> list[Term]:
        return terms_of(view)
