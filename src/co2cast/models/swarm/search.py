"""The loop that every optimiser runs in, and the interface between the two.

Positions are float32 (dimensions, problems, runs, population) and losses (problems, runs, population),
so anything known per individual broadcasts over its coordinates.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator
from dataclasses import dataclass

import numpy as np

from co2cast.models.settings import require_count, require_number
from co2cast.models.swarm.draws import Draws

Objective = Callable[[np.ndarray], np.ndarray]
# Yields a population of positions and is sent their losses.
Proposals = Generator[np.ndarray, np.ndarray, None]


class Search:
    """What an optimiser may know about a search in progress, and what the search has found."""

    def __init__(self, draws: Draws, problems: int, rounds: int) -> None:
        self.draws = draws
        self.start = np.repeat(draws.centred(), problems, axis=1)
        _, _, runs, population = self.start.shape
        self._first = population * np.arange(problems * runs).reshape(problems, runs, 1)
        self._rounds_done = 0
        self.best = self.start[..., :1].copy()
        self.best_loss = np.full((problems, runs, 1), np.inf, dtype=np.float32)
        self.history = np.empty((rounds, problems, runs), dtype=np.float32)

    def fading_noise(self, size: float, decay: float) -> np.ndarray:
        """The term α_t ε, where α_t falls geometrically from `size` to `size * decay` over the budget."""
        return float(size * decay ** (self._rounds_done / len(self.history))) * self.draws.normal()

    def pick(self, values: np.ndarray, individuals: np.ndarray) -> np.ndarray:
        """The positions or losses of the given individuals, each from its own population."""
        return values.reshape(*values.shape[:-3], -1).take(self._first + individuals, axis=-1, mode="wrap")

    def record(self, positions: np.ndarray, losses: np.ndarray) -> None:
        winner = losses.argmin(axis=-1, keepdims=True)
        loss = self.pick(losses, winner)
        np.copyto(self.best, self.pick(positions, winner), where=loss < self.best_loss)
        np.minimum(self.best_loss, loss, out=self.best_loss)
        self.history[self._rounds_done] = self.best_loss[..., 0]
        self._rounds_done += 1


def replace(
    positions: np.ndarray, losses: np.ndarray, individuals: np.ndarray, new: np.ndarray, new_losses: np.ndarray
) -> None:
    """Put new positions and their losses in the places of the given individuals."""
    np.put_along_axis(positions, individuals[None], new, axis=-1)
    np.put_along_axis(losses, individuals, new_losses, axis=-1)


@dataclass(frozen=True, kw_only=True)
class Optimiser(ABC):
    """Proposes positions. It never sees the objective, so it cannot overspend the budget."""

    population: int = 25

    def __post_init__(self) -> None:
        require_count("population", self.population, least=2)

    @abstractmethod
    def proposals(self, search: Search) -> Proposals:
        """Yield one population after another, without end, beginning with `search.start`."""

    def minimise(
        self,
        objective: Objective,
        dimensions: int,
        evaluations: int,
        *,
        problems: int = 1,
        runs: int = 1,
        seed: int | None = 0,
    ) -> Search:
        """Search from uniform starts in [-1, 1], unbounded, for as many whole rounds as the budget buys."""
        require_count("evaluations", evaluations, least=self.population)
        rounds = evaluations // self.population
        search = Search(Draws(dimensions, runs, self.population, seed), problems, rounds)
        proposals = self.proposals(search)
        positions = next(proposals)
        # A flight may land where the loss overflows or is undefined; that only makes it a bad move.
        with np.errstate(over="ignore", invalid="ignore"):
            for _ in range(rounds):
                losses = np.fmin(objective(positions), np.inf)
                search.record(positions, losses)
                positions = proposals.send(losses)
        return search

    def _require_shares(self, *fields: str) -> None:
        for field in fields:
            require_number(field, getattr(self, field), most=1)

    def _require_sizes(self, *fields: str) -> None:
        for field in fields:
            require_number(field, getattr(self, field))
