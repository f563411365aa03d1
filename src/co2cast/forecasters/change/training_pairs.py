"""A view's past changes as a net's training rows. No setting of the net is in them, so all its fits share them."""

from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.forecasters.change.context import FEATURES, net_inputs
from co2cast.forecasters.change.elasticity import Elasticity, prior_coefficients
from co2cast.forecasters.change.pairs import Pairs, past_changes
from co2cast.models.base import State
from co2cast.models.neural.member import Examples
from co2cast.models.neural.network import input_scales, scaled_inputs

UNIT = 0.05  # changes are trained in these units
HALF_LIFE = 10.0  # that the rows are chosen, scaled and probed with


class Probe(NamedTuple):
    """How a linear fit does on the latest third of the rows. Arrays are (rows, series)."""

    actual: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray


@dataclass(frozen=True)
class TrainingPairs:
    scales: State
    examples: Examples
    age: np.ndarray  # of each row, in years
    evidence: int  # the region-years behind the rows
    probe: Probe

    def weighted(self, half_life: float) -> Examples:
        """With the rows fading at this pace instead, and each series' weights summing to what they did."""
        weights = self.examples.weights
        faded = weights * (0.5 ** (self.age * (1 / half_life - 1 / HALF_LIFE))).astype(np.float32)[:, None]
        return replace(self.examples, weights=faded * (weights.sum(axis=0) / np.maximum(faded.sum(axis=0), 1e-30)))


def training_pairs_of(view: Dataset, regions: np.ndarray) -> TrainingPairs | State:
    """From the regions in a mask. If they have no past change to learn from, only the scales."""
    return view.once(partial(_training_pairs, regions=regions), (TrainingPairs, regions.tobytes()))


def _training_pairs(view: Dataset, regions: np.ndarray) -> TrainingPairs | State:
    pairs = past_changes(view, regions, HALF_LIFE)
    if not len(pairs):
        return {"term_sizes": pairs.term_sizes}
    of_prior = pairs.basis * pairs.term_sizes @ prior_coefficients(pairs.term_names)
    if pairs.signs.any():
        # An influence that a linear fit would give the wrong sign is left out.
        pairs = pairs.without((Elasticity().coefficients(pairs, pairs.weights, rounds=2) == 0) & (pairs.signs != 0))
    inputs = net_inputs(pairs.step, FEATURES)
    scales = input_scales(inputs) | {"term_sizes": pairs.term_sizes}
    columns = (scaled_inputs(inputs, scales), (pairs.targets - of_prior) / UNIT, pairs.weights, pairs.basis / UNIT)
    examples = Examples(*(values.astype(np.float32) for values in columns))
    return TrainingPairs(scales, examples, view.last_year - pairs.step.rows.year, pairs.evidence, _probe(pairs))


def _probe(pairs: Pairs) -> Probe:
    year = pairs.step.rows.year
    held = year >= np.quantile(year, 2 / 3)
    slopes = Elasticity().coefficients(pairs, pairs.weights * ~held[:, None], rounds=2)
    activity = pairs.step.activity[held]
    return Probe(
        activity + pairs.targets[held],
        activity + np.einsum("pkt,kt->pk", pairs.basis[held], slopes),
        pairs.weights[held],
    )
