"""Backtests inside a view's own years, from which blends learn their weights and intervals their width."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.panel import FEWEST_YEARS
from co2cast.data.rows import Rows

MOST_REGIONS = 400  # that are predicted; more change nothing but the wait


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
        """For each given view, what `predict` says from its earlier views, which it is asked for by number."""
        pieces = {}
        for number in sorted({number for numbers in self.earlier for number in numbers}):
            view = self.views[number]
            regions = np.flatnonzero((_thinned(view.pooled) | _thinned(view.reported)) & view.has_total)
            years = view.years[view.years > view.last_year][: self.horizons]
            rows = view.rows(regions.repeat(len(years)), np.tile(years, len(regions)), view.last_year)
            pieces[number] = Hindcast(rows, predict(number, rows))
        for given, numbers in zip(self.given, self.earlier, strict=True):
            view = self.views[given]
            none = np.empty(0, int)
            nothing = Hindcast(view.rows(none, none), np.empty((0, len(view.series), variants)))
            yield _joined([nothing, *(pieces[number] for number in numbers)])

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


def _joined(pieces: Sequence[Hindcast]) -> Hindcast:
    return Hindcast(Rows.join([piece.rows for piece in pieces]), np.concatenate([piece.predicted for piece in pieces]))


def _thinned(regions: np.ndarray) -> np.ndarray:
    """Evenly spaced ones of a mask."""
    return regions & ((regions.cumsum() - 1) % max(math.ceil(regions.sum() / MOST_REGIONS), 1) == 0)
