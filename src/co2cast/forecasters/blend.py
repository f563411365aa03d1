"""A weighted mean of forecasters, its weights learned by a backtest inside the training years."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from co2cast.data.dataset import Dataset, Rows
from co2cast.errors import UserError
from co2cast.forecasters.change.history import history_of
from co2cast.forecasters.protocol import Forecaster, is_pooled
from co2cast.forecasters.replay import Past, Replay
from co2cast.models.base import State
from co2cast.models.settings import require_count, require_number

HORIZONS = 5
ROUNDS = 40


@dataclass(frozen=True)
class Blend:
    """Weights, per task, minimise the absolute error from the last `origins`.

    `caution` holds them near `prior`, in which a member that is not named counts as 1.
    """

    members: Mapping[str, Forecaster]
    prior: Mapping[str, float] = field(default_factory=dict)
    origins: int = 8
    caution: float = 4.0

    @property
    def pooled(self) -> bool:
        return all(map(is_pooled, self.members.values()))

    def fit(self, views: Sequence[Dataset]) -> list[State]:
        require_count("origins", self.origins, least=0)
        require_number("caution", self.caution, least=1e-3)
        if not self.members:
            raise UserError("A blend needs at least one of model.members.")
        for name, weight in self.prior.items():
            require_number(f"prior.{name}", weight, least=1e-6)
        replay = Replay(views, self.origins, HORIZONS)
        fits = {name: member.fit(replay.views) for name, member in self.members.items()}
        states = [{name: fits[name][number] for name in fits} for number in range(len(replay.views))]

        def predict(number: int, view: Dataset, rows: Rows) -> State:
            return {"members": self._members(states[number], view, rows)}

        past = replay.collect(predict)
        return [
            {"members": states[number], "weights": self._weights(view, past(index))}
            for index, (view, number) in enumerate(zip(views, replay.given, strict=True))
        ]

    def predict(self, state: State, view: Dataset, rows: Rows) -> np.ndarray:
        return (self._members(state["members"], view, rows) * state["weights"]).sum(axis=-1)

    def _members(self, states: State, view: Dataset, rows: Rows) -> np.ndarray:
        """(rows, tasks, members)."""
        return np.stack([member.predict(states[name], view, rows) for name, member in self.members.items()], axis=-1)

    def _weights(self, view: Dataset, past: Past | None) -> np.ndarray:
        """(tasks, members)."""
        prior = np.array([self.prior.get(name, 1.0) for name in self.members])
        weights = np.tile(prior / prior.sum(), (len(view.tasks), 1))
        if past is None:
            return weights
        rows, actual = past.rows, view.actual(past.rows)
        size = np.abs(actual) + history_of(view).soft[rows.region, view.position(rows.year)]
        # A part counts by its geometric mean with the total, and long horizons' larger errors count less.
        scale = np.sqrt(size * np.maximum(size, size[:, :1]) * view.horizons(rows).clip(1))
        errors = (past.values["members"] - actual[..., None]) / scale[..., None]
        for task in range(len(view.tasks)):
            known = np.isfinite(errors[:, task]).all(axis=1)
            evidence = np.sum(known & (rows.year == rows.origin + 1))
            weights[task] = _cautious_weights(errors[known, task], weights[task], evidence / self.caution)
        return weights


def _cautious_weights(errors: np.ndarray, prior: np.ndarray, confidence: float) -> np.ndarray:
    """Minimise confidence x (absolute error, relative to the prior's) + KL(weights, prior), by mirror descent."""
    weights, shift = prior, np.zeros(len(prior))
    baseline = np.abs(errors @ prior).sum()
    for round_ in range(ROUNDS if baseline > 0 else 0):
        slope = np.sign(errors @ weights) @ errors / baseline
        shift -= 8 / (confidence + 16 + round_) * (confidence * slope + shift)
        weights = prior * np.exp(shift - shift.max())
        weights /= weights.sum()
    return weights
