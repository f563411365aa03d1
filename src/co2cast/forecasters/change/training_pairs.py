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
        """The examples, reweighted to fade with this half-life. Each series' weights keep their sum."""
        weights = self.examples.weights
        fading = 0.5 ** (self.age * (1 / half_life - 1 / HALF_LIFE))
        faded = weights * fading.astype(np.float32)[:, None]
        rescaling = weights.sum(axis=0) / np.maximum(faded.sum(axis=0), 1e-30)
        return replace(self.examples, weights=faded * rescaling)


def training_pairs_of(view: Dataset, regions: np.ndarray) -> TrainingPairs | State:
    """The training pairs of the regions in a mask. If they have no past change to learn from, only the scales."""
    return view.once(partial(_training_pairs, regions=regions), (TrainingPairs, regions.tobytes()))


def _training_pairs(view: Dataset, regions: np.ndarray) -> TrainingPairs | State:
    pairs = past_changes(view, regions, HALF_LIFE)
    if not len(pairs):
        return {"term_sizes": pairs.term_sizes}
    of_prior = pairs.basis * pairs.term_sizes @ prior_coefficients(pairs.term_names)
    if pairs.signs.any():
        # An influence that a linear fit would give the wrong sign is left out.
        slopes = Elasticity().coefficients(pairs, pairs.weights, rounds=2)
        has_wrong_sign = (slopes == 0) & (pairs.signs != 0)
        pairs = pairs.without(has_wrong_sign)
    inputs = net_inputs(pairs.step, FEATURES)
    scales = input_scales(inputs) | {"term_sizes": pairs.term_sizes}
    targets = (pairs.targets - of_prior) / UNIT
    columns = (scaled_inputs(inputs, scales), targets, pairs.weights, pairs.basis / UNIT)
    examples = Examples(*(values.astype(np.float32) for values in columns))
    age = view.last_year - pairs.step.rows.year
    return TrainingPairs(scales, examples, age, pairs.evidence, _probe(pairs))


def _probe(pairs: Pairs) -> Probe:
    year = pairs.step.rows.year
    held_out = year >= np.quantile(year, 2 / 3)
    slopes = Elasticity().coefficients(pairs, pairs.weights * ~held_out[:, None], rounds=2)
    activity = pairs.step.activity[held_out]
    actual = activity + pairs.targets[held_out]
    predicted = activity + np.einsum("pkt,kt->pk", pairs.basis[held_out], slopes)
    return Probe(actual, predicted, pairs.weights[held_out])
