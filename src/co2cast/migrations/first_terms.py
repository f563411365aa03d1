"""The terms that the change models of format 1 were fitted with. Their weights mean nothing with any others."""

from dataclasses import dataclass, replace

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.forecasters.change import history, terms
from co2cast.forecasters.change.elasticity import Elasticity
from co2cast.forecasters.change.step import Step
from co2cast.forecasters.change.terms import Term
from co2cast.forecasters.reach import influences


def activity(step: Step) -> np.ndarray:
    return step.activity


def unusual_activity(step: Step) -> np.ndarray:
    """A large change in activity was taken for a break in the data. One that no trend could have made is not."""
    horizon = np.maximum(step.horizon, 1)
    constants = step.view.constants
    ordinary = 0.08 * np.sqrt(horizon)
    unusual = step.activity - ordinary * np.tanh(step.activity / ordinary)
    deliberate = np.abs(step.activity) > np.maximum(np.log(2), constants.fastest_growth * horizon)
    return np.where(deliberate, 0.0, unusual / np.maximum(horizon / constants.longest_horizon, 1) ** 2)


def activity_by_gap(step: Step) -> np.ndarray:
    return step.activity * step.past(history.intensity_gap)


def first_terms(view: Dataset) -> list[Term]:
    """In the order of format 1."""
    own = (
        activity, unusual_activity, activity_by_gap, terms.time, terms.trend, terms.intensity_trend,
        terms.convergence, terms.last_surprise, terms.excess_intensity,
    )  # fmt: skip
    doubts = (unusual_activity, activity_by_gap)
    links = influences(view)
    bears_on = [
        [name == view.total or link.parts is None or name in link.parts for link in links] for name in view.series
    ]
    by_part = {term.name: term for term in terms.part_terms(view)}
    return [
        *(Term(each.__name__, each, is_of_activity=each in doubts) for each in own),
        # Signs were imposed in training only.
        *(replace(term, sign=0) for term in terms.influence_terms(view, np.array(bears_on, bool))),
        *(by_part[name] for part in view.roles.parts if (name := f"activity of {part}") in by_part),
    ]


@dataclass(frozen=True)
class FirstElasticity(Elasticity):
    def known_terms(self, view: Dataset) -> list[Term]:
        return [*super().known_terms(view), *first_terms(view)]
