"""Cuckoo search, plain and crossed with accelerated PSO."""

from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from co2cast.errors import unknown
from co2cast.models.settings import require_flag
from co2cast.models.swarm.search import Optimiser, Proposals, Search, replace


def _try_step(nests: np.ndarray, losses: np.ndarray, step: np.ndarray) -> Generator[np.ndarray, np.ndarray, np.ndarray]:
    """Move, in place, the nests that `step` leaves no worse off. Returns 1 for those and 0 for the rest."""
    tried = yield nests + step
    moved = (tried <= losses).astype(np.float32)
    nests += step * moved
    np.minimum(losses, tried, out=losses)
    return moved


def _some_coordinates(search: Search, nests: np.ndarray, losses: np.ndarray, gap: np.ndarray, rate: float) -> Proposals:
    """Yang's demo: every nest tries its new site, on the coordinates where U > pa."""
    step = search.draws.fraction() * gap
    is_changed = search.draws.uniform() > rate
    yield from _try_step(nests, losses, step * is_changed)


def _worst_nests(search: Search, nests: np.ndarray, losses: np.ndarray, gap: np.ndarray, rate: float) -> Proposals:
    """The paper's words: the worst share pa of the nests are replaced, here by the best new sites."""
    # One r per nest would keep sites in the span of the nests, which this much selection soon collapses.
    sites = nests + search.draws.uniform() * gap
    tried = yield sites
    count = round(rate * losses.shape[-1])
    worst = (-losses).argsort(axis=-1)[..., :count]
    chosen = tried.argsort(axis=-1)[..., :count]
    replace(nests, losses, worst, search.pick(sites, chosen), search.pick(tried, chosen))


ABANDONMENTS = {"coordinates": _some_coordinates, "worst": _worst_nests}


@dataclass(frozen=True, kw_only=True)
class Cuckoo(Optimiser):
    """Each generation is a Lévy flight and an abandonment: two evaluations per nest."""

    abandon_rate: float = 0.25
    levy_step: float = 1.0
    abandonment: str = "coordinates"

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_shares("abandon_rate")
        self._require_sizes("levy_step")
        if self.abandonment not in ABANDONMENTS:
            raise unknown("abandonment", self.abandonment, ABANDONMENTS)

    def proposals(self, search: Search) -> Proposals:
        nests = search.start
        losses = yield nests
        while True:
            flight = 0.01 * self.levy_step * search.draws.levy() * (nests - search.best) * search.draws.normal()
            yield from _try_step(nests, losses, flight)
            yield from self._abandon(search, nests, losses)

    def _abandon(self, search: Search, nests: np.ndarray, losses: np.ndarray) -> Proposals:
        """Look for new sites a step r (x_p - x_q) away, with p and q two nests taken at random."""
        one = search.draws.choice(self.population)
        gap = search.pick(nests, one)
        gap -= search.pick(nests, search.draws.other_than(one))
        return ABANDONMENTS[self.abandonment](search, nests, losses, gap, self.abandon_rate)


@dataclass(frozen=True, kw_only=True)
class HybridCuckoo(Cuckoo):
    """Cuckoo search whose flights carry the velocity of accelerated PSO.

    v' = damping v + α_t ε + β (g - x) and x' = x + v' + levy_scale α1 L (g - x), with β the `attraction`
    and α_0 the `noise`. With `brake`, a nest whose flight is refused loses its velocity. The paper's
    equations 8 and 9 were not available, so this is a reconstruction.
    """

    attraction: float = 0.7
    damping: float = 0.9
    brake: bool = True
    noise: float = 0.01
    noise_decay: float = 1e-4
    levy_scale: float = 0.1

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_shares("attraction", "damping", "noise_decay")
        self._require_sizes("noise", "levy_scale")
        require_flag("brake", self.brake)

    def proposals(self, search: Search) -> Proposals:
        nests = search.start
        velocity = np.zeros_like(nests)
        losses = yield nests
        while True:
            to_best = search.best - nests
            velocity *= self.damping
            velocity += self.attraction * to_best
            velocity += search.fading_noise(self.noise, self.noise_decay)
            flight = velocity + self.levy_scale * self.levy_step * search.draws.levy() * to_best
            moved = yield from _try_step(nests, losses, flight)
            if self.brake:
                velocity *= moved
            yield from self._abandon(search, nests, losses)
