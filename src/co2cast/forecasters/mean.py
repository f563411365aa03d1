"""The equal blend of a search's best trials."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.protocol import Forecaster, calibration_origins, follows_roles, is_pooled, is_rule_of_thumb
from co2cast.models.base import State


@dataclass(frozen=True)
class Mean:
    """The mean of forecasters of one kind, which differ in their settings."""

    members: tuple[Forecaster, ...]

    @property
    def pooled(self) -> bool:
        return all(map(is_pooled, self.members))

    @property
    def follows_roles(self) -> bool:
        return all(map(follows_roles, self.members))

    @property
    def rule_of_thumb(self) -> bool:
        return all(map(is_rule_of_thumb, self.members))

    @property
    def calibration_origins(self) -> int | None:
        return calibration_origins(self.members[0])

    def fit(self, views: Sequence[Dataset]) -> list[State]:
        by_view = zip(*(member.fit(views) for member in self.members), strict=True)
        return [{str(number): state for number, state in enumerate(states)} for states in by_view]

    def predict(self, state: State, view: Dataset, rows: Rows) -> np.ndarray:
        """The members' mean. It is taken around the first member, so that it is exact where all members agree."""
        predictions = [member.predict(state[str(number)], view, rows) for number, member in enumerate(self.members)]
        first = predictions[0]
        differences = np.stack(predictions) - first
        return first + differences.mean(axis=0)
