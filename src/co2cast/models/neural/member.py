"""What the trainer is given: one recipe for the stack, and each member's own rows and random streams."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from co2cast.errors import UserError, unknown
from co2cast.models.neural.network import NUMPY
from co2cast.models.settings import require_count, require_number


@dataclass(frozen=True)
class Recipe:
    widths: tuple[int, ...]
    activations: tuple[str, ...]
    learning_rate: float
    batch_size: int
    dropout: float = 0.0
    huber: float | None = None  # errors beyond this count linearly; None is the squared error
    steps_per_epoch: int | None = None  # None is one pass over the member's rows
    averaging: float = 0.0  # decay of a running mean of the weights, which is returned in their place
    patience: int | None = None  # epochs without a better score on a member's validation rows
    device: str = "cpu"

    def __post_init__(self) -> None:
        if not self.widths or len(self.widths) != len(self.activations):
            raise UserError(f"Give one activation per hidden layer: widths are {list(self.widths)}.")
        for name in self.activations:
            if name not in NUMPY.activations:
                raise unknown("activation", name, NUMPY.activations)
        for width in self.widths:
            require_count("Each of widths", width)
        require_count("batch_size", self.batch_size)
        require_number("learning_rate", self.learning_rate)
        require_number("dropout", self.dropout, most=0.95)
        if self.patience is not None:
            require_count("patience", self.patience)

    @property
    def dropped_widths(self) -> tuple[int, ...]:
        """Dropout follows every hidden layer but the last of several, as in the paper's 3-layer nets."""
        return (self.widths[:-1] or self.widths) if self.dropout else ()


@dataclass(frozen=True)
class Examples:
    inputs: np.ndarray  # (rows, features)
    targets: np.ndarray  # (rows, tasks), finite
    weights: np.ndarray  # (rows, tasks); 0 marks an unknown target
    basis: np.ndarray | None = None  # (rows, tasks, terms)

    def __len__(self) -> int:
        return len(self.inputs)

    def __getitem__(self, rows: np.ndarray) -> "Examples":
        rows = np.flatnonzero(rows) if rows.dtype == bool else rows  # for take, which is far faster than indexing
        inputs = self.inputs.take(rows, axis=0)
        targets = self.targets.take(rows, axis=0)
        weights = self.weights.take(rows, axis=0)
        basis = None if self.basis is None else self.basis.take(rows, axis=0)
        return Examples(inputs, targets, weights, basis)


@dataclass(frozen=True)
class Member:
    examples: Examples
    task_weights: np.ndarray  # shares of the shared loss; a task at 0 trains only its own output
    seed: tuple[int, ...]
    penalty: float = 0.0  # the loss gains penalty / 2 times the sum of squared weights
    validation: Examples | None = None

    def sizes(self, recipe: Recipe) -> list[int]:
        examples = self.examples
        outputs = examples.targets[0].size if examples.basis is None else examples.basis[0].size
        return [examples.inputs.shape[1], *recipe.widths, outputs]

    def steps_per_epoch(self, recipe: Recipe) -> int:
        return recipe.steps_per_epoch or math.ceil(len(self.examples) / recipe.batch_size)


class Draws:
    """All of a member's randomness. It comes from the member's seed alone, however it is asked for."""

    def __init__(self, member: Member, recipe: Recipe) -> None:
        self.member = member
        self.recipe = recipe
        self.starts, self.shuffles, self.drops = np.random.default_rng(member.seed).spawn(3)
        self.queue = np.empty((0, recipe.batch_size), dtype=np.int64)

    def initial_weights(self) -> list[np.ndarray]:
        """Glorot uniform. Coefficients of a basis start at zero, so that training starts from no change."""
        weights = []
        for shape in pairwise(self.member.sizes(self.recipe)):
            weight = self.starts.random(shape, dtype=np.float32)
            weight -= 0.5
            weight *= 2 * math.sqrt(6 / sum(shape))
            weights.append(weight)
        if self.member.examples.basis is not None:
            weights[-1][:] = 0
        return weights

    def batches(self, steps: int) -> np.ndarray:
        """Row numbers (steps, batch) from successive shuffles; -1 pads each shuffle's last batch."""
        rows = len(self.member.examples)
        size = self.recipe.batch_size
        passes = math.ceil((steps - len(self.queue)) / math.ceil(rows / size))
        if passes > 0:
            order = np.full((passes, rows + -rows % size), -1)
            order[:, :rows] = self.shuffles.random((passes, rows)).argsort(axis=1)
            self.queue = np.concatenate([self.queue, order.reshape(-1, size)])
        taken = self.queue[:steps]
        self.queue = self.queue[steps:]
        return taken

    def masks(self, steps: int) -> np.ndarray:
        """Dropout factors (steps, batch, the units of all dropped layers)."""
        recipe = self.recipe
        draws = self.drops.random((steps, recipe.batch_size, sum(recipe.dropped_widths)), dtype=np.float32)
        return (draws >= recipe.dropout) * np.float32(1 / (1 - recipe.dropout))
