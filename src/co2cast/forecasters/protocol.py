"""The interface of a forecaster, and the optional attributes that a Model reads from one."""

from collections.abc import Iterator, Sequence
from typing import Protocol, runtime_checkable

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.models.base import State


@runtime_checkable
class Forecaster(Protocol):
    """A forecasting method. It holds only settings, each in an attribute named as its argument.

    What it learns is a `State`.
    """

    def fit(self, views: Sequence[Dataset]) -> list[State]:
        """One state per view, learned from that view alone."""

    def predict(self, state: State, view: Dataset, rows: Rows) -> np.ndarray:
        """Predictions (rows, series) in the table's units, from the view that was fitted; NaN where it has no basis."""


def is_pooled(forecaster: Forecaster) -> bool:
    """Whether its fit is the same whichever regions are reported. One that fits by region sets `pooled = False`."""
    return getattr(forecaster, "pooled", True)


def follows_roles(forecaster: Forecaster) -> bool:
    """Whether each series starts from its last value, and responds only to the drivers that the roles link to it.

    Such a forecaster sets `follows_roles = True`, and its total then moves by the sum of its parts.
    """
    return getattr(forecaster, "follows_roles", False)


def is_rule_of_thumb(forecaster: Forecaster) -> bool:
    """Whether it is a baseline, which is used unchanged. Any other forecaster starts from the nowcast."""
    return getattr(forecaster, "rule_of_thumb", False)


def calibration_origins(forecaster: Forecaster) -> int | None:
    """The number of earlier origins that its bands are calibrated on, if it sets one."""
    return getattr(forecaster, "calibration_origins", None)


@runtime_checkable
class Staged(Forecaster, Protocol):
    """A forecaster whose one training run also gives its fit at each smaller epoch count."""

    def fit_in_stages(self, views: Sequence[Dataset], epochs: Sequence[int]) -> Iterator[list[State]]: ...
