"""Which subtasks a small net can predict, by cross-validation inside the training rows."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from co2cast.models.neural.member import Examples, Member, Recipe
from co2cast.models.neural.network import join_nets, predict_mean
from co2cast.models.neural.tasks import subtasks_to_keep, task_weights

NET = Recipe(widths=(32,), activations=("sigmoid",), learning_rate=0.02, batch_size=16, steps_per_epoch=80)
FOLDS = 4


@dataclass(frozen=True)
class Probe:
    """A cross-validation of the subtasks. Probes of tables with the same contents are equal.

    No setting of the main net is in it, so a search's trials share one.
    """

    tables: Sequence[Examples] = field(compare=False)
    digest: bytes
    seed: int

    @classmethod
    def of(cls, tables: Sequence[Examples], seed: int) -> "Probe":
        digest = hashlib.sha256()
        for rows in tables:
            for values in (rows.inputs, rows.targets, rows.weights):
                digest.update(repr(values.shape).encode() + values.tobytes())
        return cls(tables, digest.digest(), seed)

    def kept(self, least_r2: float) -> list[np.ndarray]:
        """A mask of the subtasks to keep, for each table. A table too short to tell keeps every subtask that varies."""
        predicted = _out_of_fold(self)
        masks = []
        for number, rows in enumerate(self.tables):
            if number in predicted:
                masks.append(subtasks_to_keep(rows.targets, predicted[number], rows.weights, least_r2))
            else:
                masks.append(varying_subtasks(rows))
        return masks


def varying_subtasks(rows: Examples) -> np.ndarray:
    return np.count_nonzero(rows.targets[:, 1:], axis=0) > 0


@lru_cache(maxsize=1)
def _out_of_fold(probe: Probe) -> dict[int, np.ndarray]:
    """Predictions of the targets, by the table's number. A fold is every fourth row, so that it spans the table."""
    from co2cast.models.neural.trainer import train  # torch, which predicting does without

    probed = {
        number: rows for number, rows in enumerate(probe.tables) if varying_subtasks(rows).any() and len(rows) >= FOLDS
    }
    folds = {number: np.arange(len(rows)) % FOLDS for number, rows in probed.items()}
    members = []
    for number, rows in probed.items():
        weights = task_weights(varying_subtasks(rows), None)
        for fold in range(FOLDS):
            training_rows = rows[folds[number] != fold]
            members.append(Member(training_rows, weights, (probe.seed, fold)))
    nets = iter(next(train(members, NET, [1])))
    predicted = {number: np.empty_like(rows.targets) for number, rows in probed.items()}
    for number, rows in probed.items():
        for fold in range(FOLDS):
            held_out = folds[number] == fold
            net = join_nets([next(nets)])
            predicted[number][held_out] = predict_mean(net, NET.activations, rows.inputs[held_out])
    return predicted
