"""Random numbers for a search, cheap enough to use one per coordinate per move."""

import math
from functools import cached_property

import numpy as np

LEVY_INDEX = 1.5
# Mantegna's standard deviation for the numerator: 0.6965745 at this index.
LEVY_SIGMA = (
    math.gamma(1 + LEVY_INDEX)
    * math.sin(math.pi * LEVY_INDEX / 2)
    / (math.gamma((1 + LEVY_INDEX) / 2) * LEVY_INDEX * 2 ** ((LEVY_INDEX - 1) / 2))
) ** (1 / LEVY_INDEX)


class Draws:
    """Read-only noise of shape (dimensions, 1, runs, population): stacked problems share their draws.

    Fresh numbers would cost several times the rest of a search, so each distribution is sampled once
    into a long table, and a draw is a window on it at a random offset.
    """

    def __init__(self, dimensions: int, runs: int, population: int, seed: int | None) -> None:
        self._rng = np.random.default_rng(seed)
        self._shape = (dimensions, 1, runs, population)
        self._window = math.prod(self._shape)
        self._length = max(2**16, 8 * self._window)

    def uniform(self) -> np.ndarray:
        """On [0, 1)."""
        return self._from(self._uniform)

    def centred(self) -> np.ndarray:
        """Uniform on [-1, 1)."""
        return self._from(self._centred)

    def normal(self) -> np.ndarray:
        return self._from(self._normal)

    def levy(self) -> np.ndarray:
        return self._from(self._levy)

    def fraction(self) -> np.ndarray:
        """One number on [0, 1) per individual: (1, runs, population)."""
        return self._rng.random(self._shape[1:], dtype=np.float32)

    def choice(self, options: int) -> np.ndarray:
        """One whole number below `options` per individual: (1, runs, population)."""
        return (self._rng.random(self._shape[1:]) * options).astype(np.intp)

    def other_than(self, individuals: np.ndarray) -> np.ndarray:
        """For each of the given individuals, any other of its population."""
        population = self._shape[-1]
        return (individuals + 1 + self.choice(population - 1)) % population

    def _from(self, table: np.ndarray) -> np.ndarray:
        start = int(self._rng.random() * (self._length - self._window))
        window = table[start : start + self._window].reshape(self._shape)
        window.flags.writeable = False
        return window

    @cached_property
    def _uniform(self) -> np.ndarray:
        return self._rng.random(self._length, dtype=np.float32)

    @cached_property
    def _centred(self) -> np.ndarray:
        return 2 * self._rng.random(self._length, dtype=np.float32) - 1

    @cached_property
    def _normal(self) -> np.ndarray:
        return self._rng.standard_normal(self._length, dtype=np.float32)

    @cached_property
    def _levy(self) -> np.ndarray:
        u, v = self._rng.standard_normal((2, self._length))
        return (LEVY_SIGMA * u / np.abs(v) ** (1 / LEVY_INDEX)).astype(np.float32)
