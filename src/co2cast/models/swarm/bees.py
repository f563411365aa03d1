"""Karaboga's artificial bee colony."""

from dataclasses import dataclass

import numpy as np

from co2cast.models.settings import require_count
from co2cast.models.swarm.search import Optimiser, Proposals, Search


@dataclass(frozen=True, kw_only=True)
class BeeColony(Optimiser):
    """`population` food sources, each with one employed bee, and as many onlookers.

    A visit changes one coordinate, and each other with probability `modification_rate`. A source is
    left after `limit` visits without gain; by default, population times dimensions.
    """

    modification_rate: float = 0.0
    limit: int | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_shares("modification_rate")
        if self.limit is not None:
            require_count("limit", self.limit)

    def proposals(self, search: Search) -> Proposals:
        sources = search.start
        each = np.arange(self.population)
        limit = self.limit or self.population * len(sources)
        losses = yield sources
        failures = np.zeros(losses.shape, dtype=int)
        while True:
            # A scout's random source takes the place of its employed visit, so every round costs the same.
            scouts = (failures >= limit) & (each == failures.argmax(axis=-1, keepdims=True))
            visits = np.where(scouts, search.draws.centred(), self._visit(search, sources, each))
            tried = yield visits
            sources, losses, failures = _settle(sources, losses, failures + 1, visits, tried, scouts)

            chosen = _roulette(search, losses)
            visits = self._visit(search, sources, chosen)
            tried = yield visits
            # Onlookers fly together; of those at one source, the one that did best reports.
            at_source = chosen[..., None, :] == each[:, None]
            reports = np.where(at_source, tried[..., None, :], np.inf)
            visits = search.pick(visits, reports.argmin(axis=-1))
            tried = reports.min(axis=-1)
            sources, losses, failures = _settle(sources, losses, failures + at_source.sum(axis=-1), visits, tried)

    def _visit(self, search: Search, sources: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """v = x + φ (x - x_k), with k any other source."""
        draws = search.draws
        dimensions = len(sources)
        here = search.pick(sources, chosen)
        other = search.pick(sources, draws.other_than(chosen))
        changed = np.arange(dimensions).reshape(-1, 1, 1, 1) == draws.choice(dimensions)
        changed |= draws.uniform() < self.modification_rate
        return here + draws.centred() * changed * (here - other)


def _roulette(search: Search, losses: np.ndarray) -> np.ndarray:
    """A source for each onlooker, drawn in proportion to Karaboga's fitness."""
    wheel = np.where(losses >= 0, 1 / (1 + np.abs(losses)), 1 - losses).cumsum(axis=-1)
    spins = search.draws.fraction() * wheel[..., -1:]
    return (wheel[..., None, :] < spins[..., None]).sum(axis=-1)


def _settle(
    sources: np.ndarray,
    losses: np.ndarray,
    failures: np.ndarray,
    visits: np.ndarray,
    tried: np.ndarray,
    forced: np.ndarray | bool = False,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    moves = (tried < losses) | forced
    return np.where(moves, visits, sources), np.where(moves, tried, losses), np.where(moves, 0, failures)
