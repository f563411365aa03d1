"""A real-coded genetic algorithm."""

from dataclasses import dataclass

import numpy as np

from co2cast.models.swarm.search import Optimiser, Proposals, Search, replace


@dataclass(frozen=True, kw_only=True)
class Genetic(Optimiser):
    """Binary tournaments, blend crossover (BLX-α, α = `blend`), fading Gaussian mutation, one elite."""

    crossover_rate: float = 0.9
    blend: float = 0.5
    mutation_rate: float = 0.1
    noise: float = 0.1
    noise_decay: float = 1e-2

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_shares("crossover_rate", "blend", "mutation_rate", "noise_decay")
        self._require_sizes("noise")

    def proposals(self, search: Search) -> Proposals:
        draws = search.draws
        genes = search.start
        losses = yield genes
        while True:
            mother = self._parents(search, genes, losses)
            father = self._parents(search, genes, losses)
            mix = (0.5 + (0.5 + self.blend) * draws.centred()) * (draws.fraction() < self.crossover_rate)
            mutation = search.fading_noise(self.noise, self.noise_decay) * (draws.uniform() < self.mutation_rate)
            genes = mother + mix * (father - mother) + mutation
            losses = yield genes
            worst = losses.argmax(axis=-1, keepdims=True)
            replace(genes, losses, worst, search.best, search.best_loss)

    def _parents(self, search: Search, genes: np.ndarray, losses: np.ndarray) -> np.ndarray:
        one = search.draws.choice(self.population)
        other = search.draws.choice(self.population)
        return search.pick(genes, np.where(search.pick(losses, one) < search.pick(losses, other), one, other))
