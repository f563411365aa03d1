"""WMTL on change: one net, pooled over regions, sets the coefficients of every series' terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.forecasters.change.base import ChangeForecaster
from co2cast.forecasters.change.context import FEATURES, net_inputs
from co2cast.forecasters.change.elasticity import prior_coefficients
from co2cast.forecasters.change.step import Step
from co2cast.forecasters.change.terms import Term, basis, terms_of
from co2cast.forecasters.change.training_pairs import TrainingPairs, training_pairs_of
from co2cast.models.base import State
from co2cast.models.neural.member import Member, Recipe
from co2cast.models.neural.network import predict_mean, scaled_inputs
from co2cast.models.neural.tasks import subtasks_to_keep, task_weights
from co2cast.models.settings import require_count, require_flag, require_number, seed_from

STEPS_PER_EPOCH = 10  # fixed, so that the same settings suit one series and a large panel


@dataclass(frozen=True)
class GrowthWMTL(ChangeForecaster):
    """The net learns what to add to the prior coefficients. `penalty` shrinks that where evidence is thin."""

    widths: Sequence[int] = (32,)
    activations: Sequence[str] = ("relu",)
    dropout: float = 0.0
    learning_rate: float = 0.01
    epochs: int = 20
    batch_size: int = 128
    penalty: float = 40.0
    half_life: float = 10.0
    main_weight: float | None = 0.4
    prune_below: float | None = 0.0
    pooled: bool = True
    ensemble: int = 3
    device: str = "cpu"
    random_state: int | None = 0

    def fit(self, views: Sequence[Dataset]) -> list[State]:
        return next(self.fit_in_stages(views, [self.epochs]))

    def fit_in_stages(self, views: Sequence[Dataset], epochs: Sequence[int]) -> Iterator[list[State]]:
        from co2cast.models.neural.trainer import train_ensembles  # torch, which predicting does without

        require_count("ensemble", self.ensemble)
        require_number("penalty", self.penalty)
        require_number("half_life", self.half_life, least=0.5)
        require_flag("pooled", self.pooled)
        recipe = Recipe(
            tuple(self.widths), tuple(self.activations), self.learning_rate, self.batch_size, self.dropout,
            huber=0.2, steps_per_epoch=STEPS_PER_EPOCH, averaging=0.98, device=self.device,
        )  # fmt: skip
        seed = seed_from(self.random_state)
        prepared = []
        ensembles = []
        for view in views:
            pools = {name: self._prepare(view, regions, seed) for name, regions in self._pools(view).items()}
            prepared.append(pools)
            ensembles += [members for _, members in pools.values() if members]
        names = [_names(view) for view in views]
        for trained in train_ensembles(ensembles, recipe, epochs):
            nets = iter(trained)
            states = []
            for stored_names, pools in zip(names, prepared, strict=True):
                fits = {}
                for name, (scales, members) in pools.items():
                    fits[name] = scales | (next(nets) if members else {})
                states.append(stored_names | {"pools": fits})
            yield states

    def beyond_activity(self, state: State, step: Step, terms: Sequence[Term]) -> np.ndarray:
        values = basis(step, terms)
        inputs = net_inputs(step, state["features"])
        beyond = np.full(step.horizon.shape, np.nan)
        for name, fitted in state["pools"].items():
            here = slice(None) if self.pooled else step.rows.region == int(name)
            coefficients = self.coefficients(fitted, inputs[here], terms)
            beyond[here] = (coefficients * values[here]).sum(axis=-1)
        return beyond + values @ state["prior"]

    def coefficients(self, fitted: State, inputs: np.ndarray, terms: Sequence[Term]) -> np.ndarray:
        """The coefficients (rows, series, terms). They are zero where the sign is wrong, or nothing was learned."""
        shape = len(inputs), *fitted["term_sizes"].shape
        if "nets" not in fitted:
            return np.zeros(shape)
        outputs = predict_mean(fitted["nets"], self.activations, scaled_inputs(inputs, fitted))
        coefficients = outputs.reshape(shape) / fitted["term_sizes"]
        signs = [term.sign for term in terms]
        has_wrong_sign = coefficients * signs < 0
        return np.where(has_wrong_sign, 0.0, coefficients)

    def _pools(self, view: Dataset) -> dict[str, np.ndarray]:
        """The regions that each ensemble learns from."""
        if self.pooled:
            return {"pooled": view.pooled}
        return {str(region): np.arange(len(view.regions)) == region for region in np.flatnonzero(view.reported)}

    def _prepare(self, view: Dataset, regions: np.ndarray, seed: int) -> tuple[State, list[Member]]:
        """The scalings, and the members to train: none if there is no past change to learn from."""
        pairs = training_pairs_of(view, regions)
        if not isinstance(pairs, TrainingPairs):
            return pairs, []
        examples = pairs.weighted(self.half_life)
        penalty = self.penalty / pairs.evidence
        if self.prune_below is None or self.main_weight == 1:
            kept = examples.weights[:, 1:].sum(axis=0) > 0
        else:
            kept = subtasks_to_keep(*pairs.probe, self.prune_below)
        shares = task_weights(kept, self.main_weight)
        members = [Member(examples, shares, (seed, number), penalty) for number in range(self.ensemble)]
        return pairs.scales, members


def _names(view: Dataset) -> State:
    terms = np.array([term.name for term in terms_of(view)])
    return {"terms": terms, "features": np.array(FEATURES), "prior": prior_coefficients(terms)}
