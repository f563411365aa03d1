"""WMTL on change: one net, pooled over regions, sets the coefficients of every task's terms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from co2cast.data.dataset import Dataset, Rows
from co2cast.forecasters.change.elasticity import Elasticity
from co2cast.forecasters.change.pairs import Pairs, past_changes
from co2cast.forecasters.change.terms import terms_of
from co2cast.models import scaling
from co2cast.models.base import State
from co2cast.models.neural.estimators import scaled_inputs
from co2cast.models.neural.member import Examples, Member, Recipe
from co2cast.models.neural.network import predict_mean
from co2cast.models.neural.tasks import subtasks_to_keep, task_weights
from co2cast.models.neural.trainer import train_ensembles
from co2cast.models.settings import require_count, require_flag, require_number

UNIT = 0.05  # changes are trained in these units
STEPS_PER_EPOCH = 10  # fixed, so that the same settings suit one series and a large panel


@dataclass(frozen=True)
class GrowthWMTL:
    """An untrained net gives the ratio baseline, and `penalty` pulls it back there when evidence is thin."""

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
    random_state: int = 0

    def fit(self, views: Sequence[Dataset]) -> list[State]:
        return next(self.fit_in_stages(views, [self.epochs]))

    def fit_in_stages(self, views: Sequence[Dataset], epochs: Sequence[int]) -> Iterator[list[State]]:
        require_count("ensemble", self.ensemble)
        require_number("penalty", self.penalty)
        require_flag("pooled", self.pooled)
        recipe = Recipe(
            tuple(self.widths), tuple(self.activations), self.learning_rate, self.batch_size, self.dropout,
            huber=0.2, steps_per_epoch=STEPS_PER_EPOCH, averaging=0.98, device=self.device,
        )  # fmt: skip
        prepared = [[self._prepare(view, regions) for regions in self._pools(view).values()] for view in views]
        ensembles = [members for pools in prepared for _, members in pools if members]
        for trained in train_ensembles(ensembles, recipe, epochs):
            nets = iter(trained)
            yield [
                {
                    name: scales | (next(nets) if members else {})
                    for name, (scales, members) in zip(self._pools(view), pools, strict=True)
                }
                for view, pools in zip(views, prepared, strict=True)
            ]

    def predict(self, state: State, view: Dataset, rows: Rows) -> np.ndarray:
        terms = terms_of(view)
        beyond_activity = np.full((len(rows), len(view.tasks)), np.nan)
        for name, fitted in state.items():
            here = np.full(len(rows), True) if self.pooled else rows.region == int(name)
            beyond_activity[here] = 0.0
            if "nets" in fitted:
                inputs = scaled_inputs(terms.inputs(rows[here]), fitted["inputs"])
                basis = terms.basis(rows[here]) / fitted["term_sizes"]
                beyond_activity[here] = predict_mean(fitted["nets"], self.activations, inputs, basis)
        return terms.emissions(rows, beyond_activity)

    def _pools(self, view: Dataset) -> dict[str, np.ndarray]:
        """The regions that each ensemble learns from."""
        if self.pooled:
            return {"pooled": view.pooled}
        return {str(region): np.arange(len(view.regions)) == region for region in np.flatnonzero(view.reported)}

    def _prepare(self, view: Dataset, regions: np.ndarray) -> tuple[State, list[Member]]:
        """The scalings, and the members to train: none if there is no past change to learn from."""
        pairs = past_changes(view, regions, self.half_life)
        if not len(pairs.rows):
            return {"term_sizes": pairs.term_sizes}, []
        if (signs := terms_of(view).signs).any():
            # An influence that a linear fit would give the wrong sign is left out.
            pairs = pairs.without((Elasticity().coefficients(view, pairs, pairs.weights, rounds=2) == 0) & (signs != 0))
        inputs = terms_of(view).inputs(pairs.rows)
        scales = {"inputs": scaling.standard(inputs), "term_sizes": pairs.term_sizes}
        columns = (scaled_inputs(inputs, scales["inputs"]), pairs.targets / UNIT, pairs.weights, pairs.basis / UNIT)
        examples = Examples(*(values.astype(np.float32) for values in columns))
        shares = task_weights(self._kept(view, pairs), self.main_weight)
        return scales, [
            Member(examples, shares, (self.random_state, number), self.penalty / pairs.evidence)
            for number in range(self.ensemble)
        ]

    def _kept(self, view: Dataset, pairs: Pairs) -> np.ndarray:
        """The subtasks whose change a linear probe predicts well enough in the latest third of the pairs."""
        if self.prune_below is None or self.main_weight == 1:
            return pairs.weights[:, 1:].sum(axis=0) > 0
        held = (pairs.rows.year >= np.quantile(pairs.rows.year, 2 / 3))[:, None]
        probe = Elasticity().coefficients(view, pairs, pairs.weights * ~held, rounds=2)
        predicted = pairs.expected + np.einsum("pkt,kt->pk", pairs.basis, probe)
        return subtasks_to_keep(pairs.expected + pairs.targets, predicted, pairs.weights * held, self.prune_below)
