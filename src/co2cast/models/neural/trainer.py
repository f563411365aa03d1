"""The one trainer: any number of nets, with unequal row counts, trained in stacks that fit the cache."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby, pairwise

import numpy as np
import torch

from co2cast.errors import TrainingFailed, UserError
from co2cast.models.base import State
from co2cast.models.neural.member import Member, Recipe
from co2cast.models.neural.network import join_nets
from co2cast.models.neural.stack import Stack
from co2cast.models.settings import require_count

CPU_STACK_FLOATS = 400_000  # beyond this a step leaves the cache, and stacking stops paying
BLOCK_FLOATS = 1_000_000  # batches gathered ahead in one go
LAYER_WORK = 7000  # weight updates that a member's share of calling a layer's kernels is worth
MAX_WEIGHTS = 500_000_000  # 2 GB
MAX_PAUSED_WEIGHTS = 40_000_000


def train(members: Sequence[Member], recipe: Recipe, epochs: Sequence[int]) -> Iterator[list[State]]:
    """Yield every member's net after each of the ascending `epochs`. Stop iterating to stop training."""
    require_count("epochs", epochs[0])
    if recipe.device != "cpu" and not (recipe.device.startswith("cuda") and torch.cuda.is_available()):
        raise UserError(f"device={recipe.device} is not available here. Use device=cpu.")
    total = sum(_weight_count(member.sizes(recipe)) for member in members)
    if total > MAX_WEIGHTS:
        raise TrainingFailed(
            f"{len(members)} nets of widths {list(recipe.widths)} have {total:,} weights; the limit is "
            f"{MAX_WEIGHTS:,}. Choose narrower layers, one region=, or the model wmtl_growth."
        )
    if len(epochs) > 1 and total > MAX_PAUSED_WEIGHTS:  # too many to keep their optimisers: start over each time
        for epoch in epochs:
            yield from train(members, recipe, [epoch])
        return
    groups = list(_stackable(members, recipe))
    runs: dict[int, _Run] = {}
    for epoch in epochs:
        nets: dict[int, State] = {}
        with _fast_arithmetic():
            for number, group in enumerate(groups):
                run = runs.pop(number, None) or _Run([members[index] for index in group], recipe, epochs)
                nets.update(zip(group, run.nets_after(epoch), strict=True))
                if epoch != epochs[-1]:
                    runs[number] = run
        yield [nets.pop(index) for index in range(len(members))]


def train_ensembles(
    ensembles: Sequence[Sequence[Member]], recipe: Recipe, epochs: Sequence[int]
) -> Iterator[list[State]]:
    """As `train`, with each ensemble's nets joined for `predict_mean` and their loss curves averaged."""
    for trained in train([member for members in ensembles for member in members], recipe, epochs):
        trained.reverse()  # to free each net as it is copied
        joined = [join_nets([trained.pop() for _ in members]) for members in ensembles]
        yield [
            {
                "loss_curve": ensemble.pop("loss_curve").mean(axis=0),
                "nets": ensemble,
                "task_weights": members[0].task_weights,
                "epoch_work": np.array(sum(_epoch_work(member, recipe) for member in members)),
            }
            for ensemble, members in zip(joined, ensembles, strict=True)
        ]


class _Run:
    """One stack's progress. Members with fewer rows end their epochs sooner, and are copied out as they do."""

    def __init__(self, members: Sequence[Member], recipe: Recipe, epochs: Sequence[int]) -> None:
        self.stack = Stack(members, recipe)
        self.lengths = np.array([member.steps_per_epoch(recipe) for member in members])
        self.patience = recipe.patience or math.inf
        self.validated = [member.validation is not None for member in members]
        self.watched = np.arange(1, epochs[-1] + 1) if any(self.validated) else np.array(epochs)
        self.copies: dict[int, dict[int, State]] = {epoch: {} for epoch in epochs}
        self.best: dict[int, tuple[float, int, State]] = {}  # member -> (validation loss, epoch, net)
        self.stopped: set[int] = set()
        self.losses: list[np.ndarray] = []
        self.block = max(1, BLOCK_FLOATS // (len(members) * recipe.batch_size * sum(members[0].sizes(recipe))))

    def nets_after(self, epoch: int) -> list[State]:
        stack = self.stack
        count = len(self.lengths)
        ends = np.outer(self.lengths, self.watched)
        while len(self.copies[epoch].keys() | self.stopped) < count:
            self.losses.append(stack.run(min(self.block, int(ends[ends > stack.steps].min()) - stack.steps)))
            for index, column in np.argwhere(ends == stack.steps).tolist():
                self._end_epoch(index, int(self.watched[column]))
        losses = np.concatenate(self.losses)
        copies = self.copies.pop(epoch)
        nets = []
        for index, length in enumerate(self.lengths):
            trained = min(epoch, self.best[index][1] + self.patience) if index in self.best else epoch
            curve = np.full(epoch, np.nan)
            curve[: int(trained)] = losses[: int(trained) * length, index].reshape(-1, length).mean(axis=1)
            if not np.isfinite(curve[int(trained) - 1]):
                raise TrainingFailed("Training diverged. Lower learning_rate.")
            nets.append((copies.get(index) or self.best[index][2]) | {"loss_curve": curve})
        return nets

    def _end_epoch(self, index: int, epoch: int) -> None:
        if self.validated[index] and index not in self.stopped:
            loss = self.stack.validation_loss(index)
            if index not in self.best or loss < self.best[index][0]:
                self.best[index] = loss, epoch, self.stack.net(index)
            elif epoch - self.best[index][1] >= self.patience:
                self.stopped.add(index)
        if epoch in self.copies:
            self.copies[epoch][index] = self.best[index][2] if index in self.best else self.stack.net(index)


def _stackable(members: Sequence[Member], recipe: Recipe) -> Iterator[list[int]]:
    """Members of one shape and similar length, as many together as pay off."""
    shapes = [member.sizes(recipe) for member in members]
    order = sorted(range(len(members)), key=lambda i: (shapes[i], members[i].steps_per_epoch(recipe)))
    for sizes, alike in groupby(order, key=shapes.__getitem__):
        indices = list(alike)
        floats = len(indices) * (_weight_count(sizes) + recipe.batch_size * sum(sizes))
        stacks = min(len(indices), math.ceil(floats / CPU_STACK_FLOATS)) if recipe.device == "cpu" else 1
        yield from (group.tolist() for group in np.array_split(indices, stacks))


def _epoch_work(member: Member, recipe: Recipe) -> float:
    """The work of one epoch, in weight updates at a batch of two. The optimiser costs as much as six more rows."""
    sizes = member.sizes(recipe)
    step = _weight_count(sizes) * (recipe.batch_size + 6) / 8 + LAYER_WORK * len(sizes)
    return member.steps_per_epoch(recipe) * step


def _weight_count(sizes: Sequence[int]) -> int:
    return sum((fan_in + 1) * out for fan_in, out in pairwise(sizes))


@contextmanager
def _fast_arithmetic() -> Iterator[None]:
    """One thread (cores go to workers), and no denormals, which Adam's decaying moments are full of."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    try:
        with torch.inference_mode():
            yield
    finally:
        torch.set_flush_denormal(False)
        torch.set_num_threads(threads)
