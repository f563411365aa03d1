"""Backtests inside a view's own years, from which blends learn their weights and intervals their width."""

from collections.abc import Callable, Sequence
from typing import Self

import numpy as np

from co2cast.data.dataset import FEWEST_YEARS, Dataset, Rows
from co2cast.models.base import State


class Replay:
    """The views, and the earlier views of each. Those they have in common are fitted and predicted once."""

    def __init__(self, views: Sequence[Dataset], origins: int, horizons: int) -> None:
        self.horizons = horizons
        self.views: list[Dataset] = []
        self._numbers: dict[str, int] = {}
        self._previous: dict[int, int | None] = {}
        self.given = [self._number(view) for view in views]
        self.earlier = [self._earlier(number, origins) for number in self.given]

    def collect(self, predict: Callable[[int, Dataset, Rows], dict[str, np.ndarray]]) -> "Callable[[int], Past | None]":
        """Predict from every earlier view. The result gives the past of the given view at an index."""
        pieces = {}
        for number in sorted({number for numbers in self.earlier for number in numbers}):
            view = self.views[number]
            regions = np.flatnonzero((view.pooled | view.reported) & view.known[..., 0].any(axis=1))
            years = view.years[view.years > view.last_year][: self.horizons]
            rows = view.rows(regions.repeat(len(years)), np.tile(years, len(regions)), view.last_year)
            pieces[number] = Past(rows, predict(number, view, rows))
        return lambda index: Past.join([pieces[number] for number in self.earlier[index]])

    def _number(self, view: Dataset) -> int:
        if view.fingerprint not in self._numbers:
            self._numbers[view.fingerprint] = len(self.views)
            self.views.append(view)
        return self._numbers[view.fingerprint]

    def _earlier(self, number: int, count: int) -> list[int]:
        if count and number not in self._previous:
            view = self.views[number]
            before = view.as_of(view.last_year - 1)
            self._previous[number] = self._number(before) if len(before.reported_years) >= FEWEST_YEARS else None
        previous = self._previous[number] if count else None
        return [] if previous is None else [previous, *self._earlier(previous, count - 1)]


class Past:
    """Earlier predictions. They hold no outcomes: only a view can say what happened, up to its own origin."""

    def __init__(self, rows: Rows, values: State) -> None:
        self.rows, self.values = rows, values

    @classmethod
    def join(cls, pieces: Sequence[Self]) -> Self | None:
        if not pieces:
            return None
        rows = Rows.join([piece.rows for piece in pieces])
        return cls(rows, {key: np.concatenate([p.values[key] for p in pieces]) for key in pieces[0].values})
