"""A weighted mean of forecasters, its weights learned by a backtest inside the training years."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.errors import UserError, unknown
from co2cast.forecasters.building import as_forecaster
from co2cast.forecasters.change import history
from co2cast.forecasters.protocol import Forecaster, follows_roles, is_pooled
from co2cast.forecasters.replay import Hindcast, Replay
from co2cast.models.base import State
from co2cast.models.settings import require_count, require_number

HORIZONS = 5
ROUNDS = 40


@dataclass(frozen=True)
class Blend:
    """A weighted mean whose weights, for each series, minimise the absolute error from the last `origins`.

    `caution` holds them near `prior`, in which a member that is not named counts as 1.
    """

    members: Mapping[str, Any]
    prior: Mapping[str, float] = field(default_factory=dict)
    origins: int = 8
    caution: float = 4.0

    @cached_property
    def forecasters(self) -> dict[str, Forecaster]:
        return {name: as_forecaster(member) for name, member in self.members.items()}

    @property
    def pooled(self) -> bool:
        return all(map(is_pooled, self.forecasters.values()))

    @property
    def follows_roles(self) -> bool:
        return all(map(follows_roles, self.forecasters.values()))

    def fit(self, views: Sequence[Dataset]) -> list[State]:
        self._check()
        replay = Replay(views, self.origins, HORIZONS)
        fits = {name: member.fit(replay.views) for name, member in self.forecasters.items()}
        states = [{name: fits[name][number] for name in fits} for number in range(len(replay.views))]
        hindcasts = replay.hindcasts(
            lambda number, rows: self._members(states[number], replay.views[number], rows), len(self.members)
        )
        return [
            {"members": states[number], "weights": self._weights(view, hindcast)}
            for view, number, hindcast in zip(views, replay.given, hindcasts, strict=True)
        ]

    def predict(self, state: State, view: Dataset, rows: Rows) -> np.ndarray:
        return (self._members(state["members"], view, rows) * state["weights"]).sum(axis=-1)

    def _check(self) -> None:
        require_count("origins", self.origins, least=0)
        require_number("caution", self.caution, least=1e-3)
        if not self.members:
            raise UserError("A blend needs at least one of members.")
        for name, weight in self.prior.items():
            if name not in self.members:
                raise unknown("member in prior:", name, self.members)
            require_number(f"prior.{name}", weight, least=1e-6)

    def _members(self, states: State, view: Dataset, rows: Rows) -> np.ndarray:
        """Each member's predictions, as (rows, series, members)."""
        predictions = [member.predict(states[name], view, rows) for name, member in self.forecasters.items()]
        return np.stack(predictions, axis=-1)

    def _weights(self, view: Dataset, hindcast: Hindcast) -> np.ndarray:
        """The members' weights, as (series, members)."""
        prior = np.array([self.prior.get(name, 1.0) for name in self.members])
        weights = np.tile(prior / prior.sum(), (len(view.series), 1))
        rows, predicted = hindcast.up_to(view.last_year)
        actual = view.actual(rows)
        size = np.abs(actual) + history.soft(view)[rows.region, view.position(rows.year)]
        # A part counts by its geometric mean with the total, and long horizons' larger errors count less.
        total_size = np.maximum(size, size[:, :1])
        horizon = view.horizons(rows).clip(1)
        scale = np.sqrt(size * total_size * horizon)
        errors = (predicted - actual[..., None]) / scale[..., None]
        for series in range(len(view.series)):
            known = np.isfinite(errors[:, series]).all(axis=1)
            evidence = np.sum(known & (rows.year == rows.origin + 1))
            weights[series] = _cautious_weights(errors[known, series], weights[series], evidence / self.caution)
        return weights


def _cautious_weights(errors: np.ndarray, prior: np.ndarray, confidence: float) -> np.ndarray:
    """Minimise confidence x (absolute error, relative to the prior's) + KL(weights, prior), by mirror descent."""
    weights = prior
    shift = np.zeros(len(prior))
    prior_error = np.abs(errors @ prior).sum()
    rounds = ROUNDS if prior_error > 0 else 0
    for round_number in range(rounds):
        slope = np.sign(errors @ weights) @ errors / prior_error
        step_size = 8 / (confidence + 16 + round_number)
        shift -= step_size * (confidence * slope + shift)
        weights = prior * np.exp(shift - shift.max())
        weights /= weights.sum()
    return weights
