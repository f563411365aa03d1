"""Particle swarms: the standard one and Yang's accelerated one."""

from dataclasses import dataclass

import numpy as np

from co2cast.models.swarm.search import Optimiser, Proposals, Search


@dataclass(frozen=True, kw_only=True)
class AcceleratedPSO(Optimiser):
    """x' = (1 - β) x + β g + α_t ε, with β the `attraction` and α_0 the `noise`."""

    attraction: float = 0.7
    noise: float = 0.1
    noise_decay: float = 1e-3

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_shares("attraction", "noise_decay")
        self._require_sizes("noise")

    def proposals(self, search: Search) -> Proposals:
        particles = search.start
        while True:
            yield particles
            particles += self.attraction * (search.best - particles)
            particles += search.fading_noise(self.noise, self.noise_decay)


@dataclass(frozen=True, kw_only=True)
class PSO(Optimiser):
    """Global-best PSO. The defaults are the usual constriction coefficients."""

    inertia: float = 0.7298
    cognitive: float = 1.49618
    social: float = 1.49618
    max_speed: float = 0.4

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_shares("inertia")
        self._require_sizes("cognitive", "social", "max_speed")

    def proposals(self, search: Search) -> Proposals:
        particles = search.start
        own_best = search.start.copy()
        velocity = np.zeros_like(particles)
        own_loss = yield particles
        while True:
            velocity *= self.inertia
            velocity += self.cognitive * search.draws.uniform() * (own_best - particles)
            velocity += self.social * search.draws.uniform() * (search.best - particles)
            particles += velocity.clip(-self.max_speed, self.max_speed, out=velocity)
            losses = yield particles
            own_best = np.where(losses < own_loss, particles, own_best)
            own_loss = np.minimum(losses, own_loss)
