"""Where emissions head from history alone: a mix of the named paths, weighted by their recent errors."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from pydantic import Field

from co2cast.base_path.named_paths import CONVERGING_RATES, CONVERGING_SIGNS, NAMES, converging_terms, named_paths
from co2cast.base_path.peers import Peers, growth_of_own_peers, has_own_peers
from co2cast.data.borrowed import borrowed
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.data.strict import Strict
from co2cast.forecasters.change import history
from co2cast.forecasters.change.pairs import thinned
from co2cast.forecasters.change.scale import change, changed
from co2cast.models.base import State
from co2cast.models.median import median_regression

HORIZONS = (1, 2, 3, 5, 7, 10, 15, 20, 25)  # of the past changes that the converging path is fitted to
MIX_HORIZONS = (2, 3, 5, 7, 10)  # of those that the paths are judged by
MIX_HALF_LIFE = 5.0  # years, after which a path's error counts half
USUAL_MIX = np.array([0.25, 0.25, 0.5])  # what the errors show moves the weights half way from these
# The candidates: every set of weights, in tenths, that adds up to one.
MIXES = np.array([mix for mix in product(range(11), repeat=len(NAMES)) if sum(mix) == 10]) / 10
YOUNGEST = 5  # years of history, before which a series has no trend to learn from
MOST_PAIRS = 2_500


@dataclass(frozen=True, eq=False)
class FittedTrend(ABC):
    state: State

    @property
    def borrowed(self) -> bool:
        return bool(self.state["borrowed"])

    @property
    @abstractmethod
    def weights(self) -> dict[str, float]:
        """The weight of each path, by its name."""

    @abstractmethod
    def predict(self, view: Dataset, rows: Rows) -> np.ndarray:
        """(rows, series)."""

    @abstractmethod
    def eras(self, view: Dataset, rows: Rows) -> np.ndarray:
        """(rows, series, 2): the change from the prediction if the transition had no weight, and if it had all."""


class MixedTrend(FittedTrend):
    @property
    def weights(self) -> dict[str, float]:
        return dict(zip(NAMES, self.state["mix"].tolist(), strict=True))

    def predict(self, view: Dataset, rows: Rows) -> np.ndarray:
        mixed = self._paths(view, rows) @ self.state["mix"]
        return levels_after(view, rows, mixed, float(self.state["main_weight"]))

    def eras(self, view: Dataset, rows: Rows) -> np.ndarray:
        mix = self.state["mix"]
        only_transition = np.array([name == "transition" for name in NAMES], float)
        others = mix * (1 - only_transition)
        extremes = np.column_stack([others / others.sum(), only_transition])
        return self._paths(view, rows) @ (extremes - mix[:, None])

    def _paths(self, view: Dataset, rows: Rows) -> np.ndarray:
        return named_paths(view, rows, self.state["coefficients"], _peer_growth(view, self.state.get("peers")))


def levels_after(view: Dataset, rows: Rows, changes: np.ndarray, main_weight: float) -> np.ndarray:
    """(rows, series): each series after its change. The total's own counts `main_weight`, and its parts' the rest.

    The parts do not add up to that total yet. Equation 2 shares out the gap.
    """
    start = view.start(rows)
    last = view.emissions[start]
    levels = changed(last, changes, history.soft(view)[start])
    levels = np.where(last == 0, 0.0, levels)  # what has ended does not come back
    if not view.parts:
        return levels

    residual = view.parts[-1]
    levels[:, residual] = np.where(history.signed(view)[start][:, residual], last[:, residual], levels[:, residual])
    from_parts = last[:, 0] + np.nansum((levels - last)[:, view.parts], axis=1)
    # A net total has no trend in per cent, though its parts have.
    has_sink = (last[:, view.parts[:-1]] < 0).any(axis=1)
    own_weight = np.where(has_sink, 0.0, main_weight)
    levels[:, 0] = own_weight * levels[:, 0] + (1 - own_weight) * from_parts
    return levels


@dataclass(frozen=True)
class PastChanges:
    """Arrays are (rows, series). A change that is unknown has no weight."""

    rows: Rows
    change: np.ndarray
    weight: np.ndarray


class Trend(Strict):
    """How the mix is learned. All regions and series share it.

    `half_life` and `penalty` belong to the fit of the converging path. The total counts `main_weight` in every fit,
    and its parts the rest. With `borrow`, a short table also learns from the packaged one.
    """

    half_life: float = Field(20.0, ge=0.5)
    penalty: float = Field(1.0, ge=1e-6)
    main_weight: float = Field(0.8, ge=0.01, le=1)
    borrow: bool = True

    def fit(self, view: Dataset) -> FittedTrend:
        world = borrowed(view) if self.borrow else None
        state: State = {"main_weight": np.array(self.main_weight), "borrowed": np.array(world is not None)}
        if world and not has_own_peers(view):
            state["peers"] = vars(Peers.of(world, per_head=view.roles.population is not None))
        state["coefficients"] = self._coefficients(view)

        errors = self._errors_of_mixes(view, state, view.last_year)
        if world:
            errors += self._errors_of_mixes(world, {"coefficients": state["coefficients"]}, view.last_year)
        best = MIXES[errors.argmin()] if errors.any() else USUAL_MIX
        state["mix"] = (best + USUAL_MIX) / 2
        return MixedTrend(state)

    def _coefficients(self, view: Dataset) -> np.ndarray:
        """Of the converging path's rates. They compare a region with its own table, so none is borrowed."""
        past = self._past_changes(view, HORIZONS, self.half_life, view.last_year)
        counts = past.weight > 0
        terms = converging_terms(view, past.rows)[counts]
        only_own_trend = np.eye(len(CONVERGING_RATES))[0]
        weight = past.weight[counts] / self.penalty
        return median_regression(terms, past.change[counts], weight, only_own_trend, CONVERGING_SIGNS, rounds=4)

    def _errors_of_mixes(self, view: Dataset, state: State, today: int) -> np.ndarray:
        """(mixes,): the summed absolute error of each, in which recent years count most."""
        past = self._past_changes(view, MIX_HORIZONS, MIX_HALF_LIFE, today)
        counts = past.weight > 0
        paths = named_paths(view, past.rows, state["coefficients"], _peer_growth(view, state.get("peers")))
        return past.weight[counts] @ np.abs(paths[counts] @ MIXES.T - past.change[counts, None])

    def _past_changes(self, view: Dataset, horizons: Sequence[int], half_life: float, today: int) -> PastChanges:
        region, origin, year = view.past_steps(view.pooled, horizons)
        position = view.position(origin)
        age = view.known[..., 0].cumsum(axis=1)[region, position]
        chosen = np.flatnonzero((origin >= view.years[0]) & (age > YOUNGEST) & view.known[region, position, 0])
        kept, recency = thinned(0.5 ** ((today - year[chosen]) / half_life), MOST_PAIRS)
        chosen = chosen[kept]

        rows = view.rows(region[chosen], year[chosen], origin[chosen])
        start = view.start(rows)
        horizon = view.horizons(rows)
        moved = change(view.emissions[start], view.actual(rows), history.soft(view)[start])
        shares = (1 - self.main_weight) * history.share(view)[start]
        shares[:, 0] = self.main_weight if len(view.series) > 1 else 1.0
        is_usable = np.isfinite(moved) & (horizon > 0) & (shares > 0.002)
        weight = recency[:, None] * shares / np.maximum(horizon, 1)
        return PastChanges(rows, moved, np.where(is_usable, weight, 0.0))


def _peer_growth(view: Dataset, lent: State | None) -> np.ndarray:
    return Peers(**lent).growth_for(view, by_income=False) if lent else growth_of_own_peers(view)
