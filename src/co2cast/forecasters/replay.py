"""Backtests inside a view's own years, from which blends learn their weights and intervals their width."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.panel import FEWEST_YEARS
from co2cast.data.rows import Rows

MOST_REGIONS = 400  # the most regions that are predicted; more would only take longer


@dataclass(frozen=True)
class Hindcast:
    """Earlier predictions. They hold no outcomes: only a view can say what happened, up to its own origin."""

    rows: Rows
    predicted: np.ndarray  # (rows, series, variants)

    def up_to(self, year: int) -> tuple[Rows, np.ndarray]:
        past = self.rows.year <= year
        return self.rows[past], self.predicted[past]


class Replay:
    """The views, and the earlier views of each. Those they have in common are fitted and predicted once."""

    def __init__(self, views: Sequence[Dataset], origins: int, horizons: int) -> None:
        self.horizons = horizons
        self.views: list[Dataset] = []
        self._numbers: dict[str, int] = {}
        self._previous: dict[int, int | None] = {}
        self.given = [self._number(view) for view in views]
        self.earlier = [self._earlier(number, origins) for number in self.given]

    def hindcasts(self, predict: Callable[[int, Rows], np.ndarray], variants: int) -> Iterator[Hindcast]:
        """One hindcast for each given view. `predict` is called once for each earlier view, with that view's number."""
        pieces = {}
        for number in sorted({number for numbers in self.earlier for number in numbers}):
            view = self.views[number]
            is_chosen = _thinned(view.pooled) | _thinned(view.reported)
            regions = np.flatnonzero(is_chosen & view.has_total)
            years = view.years[view.years > view.last_year][: self.horizons]
            rows = view.rows(regions.repeat(len(years)), np.tile(years, len(regions)), view.last_year)
            pieces[number] = Hindcast(rows, predict(number, rows))
        for given, numbers in zip(self.given, self.earlier, strict=True):
            view = self.views[given]
            no_indices = np.empty(0, int)
            empty = Hindcast(view.rows(no_indices, no_indices), np.empty((0, len(view.series), variants)))
            yield _joined([empty, *(pieces[number] for number in numbers)])

    def _number(self, view: Dataset) -> int:
        if view.fingerprint not in self._numbers:
            self._numbers[view.fingerprint] = len(self.views)
            self.views.append(view)
        return self._numbers[view.fingerprint]

    def _earlier(self, number: int, count: int) -> list[int]:
        """The numbers of up to `count` views before this one, the latest first."""
        if not count:
            return []
        if number not in self._previous:
            view = self.views[number]
            before = view.as_of(view.last_year - 1)
            is_long_enough = len(before.reported_years) >= FEWEST_YEARS
            self._previous[number] = self._number(before) if is_long_enough else None
        previous = self._previous[number]
        if previous is None:
            return []
        return [previous, *self._earlier(previous, count - 1)]


def _joined(pieces: Sequence[Hindcast]) -> Hindcast:
    rows = Rows.join([piece.rows for piece in pieces])
    predicted = np.concatenate([piece.predicted for piece in pieces])
    return Hindcast(rows, predicted)


def _thinned(regions: np.ndarray) -> np.ndarray:
    """A mask of regions, cut down to at most MOST_REGIONS evenly spaced ones."""
    stride = max(math.ceil(regions.sum() / MOST_REGIONS), 1)
    rank = regions.cumsum() - 1
    return regions & (rank % stride == 0)
