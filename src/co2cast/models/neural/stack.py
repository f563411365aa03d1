"""Adam steps for a stack of nets, with the backward pass written out: autograd's bookkeeping costs more
than the arithmetic on batches this small."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from co2cast.models.base import State
from co2cast.models.neural.member import Draws, Member, Recipe
from co2cast.models.neural.network import Layer, forward
from co2cast.models.neural.tensors import BACKWARD, TORCH, allocate, combine


class Stack:
    """Every member takes one step per step of the stack, on its own next batch, so they share Adam's clock."""

    def __init__(self, members: Sequence[Member], recipe: Recipe) -> None:
        self.members = members
        self.recipe = recipe
        self.draws = [Draws(member, recipe) for member in members]
        shape = len(members), members[0].sizes(recipe), recipe.device
        self.weights, self.layers = allocate(*shape)
        self.gradient, self.gradients = allocate(*shape)
        self.mean, self.kept = allocate(*shape) if recipe.averaging else (self.weights, self.layers)
        self.moments = torch.zeros_like(self.weights), torch.zeros_like(self.weights)
        self.clock = torch.zeros((), device=recipe.device)
        self.steps = 0
        for index, draws in enumerate(self.draws):
            for layer, start in zip(self.layers, draws.initial_weights(), strict=True):
                layer.weight[index] = torch.from_numpy(start)

        self.shares = self._tensor([member.task_weights for member in members])[:, None]
        self.own_shares = torch.where(self.shares > 0, self.shares, 1.0)
        terms = self.layers[-1].bias.shape[-1] // self.shares.shape[-1]
        self.shared = (self.shares > 0).repeat_interleave(terms, dim=-1).float()
        self.penalty = None
        if any(member.penalty for member in members):
            self.penalty, layers = allocate(*shape)
            strength = self._tensor([member.penalty for member in members])[:, None, None]
            for layer in layers:
                # An output is penalised in step with its task's share, so shares shape the hidden layers only.
                share = self.own_shares.repeat_interleave(terms, dim=-1) if layer is layers[-1] else 1
                layer.weight[:] = strength * share
                layer.bias[:] = strength * share

    def run(self, steps: int) -> np.ndarray:
        """Take `steps` steps; returns the shared loss of each (steps, members)."""
        recipe = self.recipe
        rows = [draws.batches(steps) for draws in self.draws]

        def by_step(arrays: Sequence) -> Tensor:
            return self._tensor(np.stack(arrays, axis=1))

        def gathered(name: str) -> Tensor:
            """The batches (steps, members, batch, ...) of one array of each member's examples, copied just once."""
            sources = [getattr(member.examples, name) for member in self.members]
            batches = np.empty((len(rows), *rows[0].shape, *sources[0].shape[1:]), sources[0].dtype)
            for source, taken, batch in zip(sources, rows, batches, strict=True):
                source.take(taken, axis=0, out=batch, mode="wrap")
            return self._tensor(batches).transpose(0, 1)

        real = by_step([taken >= 0 for taken in rows])[..., None]
        cell_weights = gathered("weights") * real / real.sum(2, keepdim=True)
        pulls = 2 * cell_weights * self.own_shares
        inputs = gathered("inputs")
        errors = gathered("targets")
        bases = [None] * steps if self.members[0].examples.basis is None else gathered("basis")
        masks = by_step([draws.masks(steps) for draws in self.draws]).split(recipe.dropped_widths or 1, -1)
        masks = masks[: len(recipe.dropped_widths)]
        for batch in zip(inputs, errors, pulls, bases, *masks, strict=True):
            self._step(*batch)
        return self.loss(errors, cell_weights * self.shares).cpu().numpy()

    def _step(self, inputs: Tensor, targets: Tensor, pull: Tensor, basis: Tensor | None, *masks: Tensor) -> None:
        """One update. Overwrites `targets` with the errors."""
        recipe = self.recipe
        output, fed, hidden = forward(TORCH, self.layers, recipe.activations, inputs, masks)
        error = torch.sub(combine(output, basis), targets, out=targets)
        delta = pull * (error if recipe.huber is None else error.clamp(-recipe.huber, recipe.huber))
        if basis is not None:
            delta = (delta[..., None] * basis).flatten(-2)
        for depth in range(len(hidden), -1, -1):
            torch.bmm(fed[depth].mT, delta, out=self.gradients[depth].weight)
            torch.sum(delta, 1, keepdim=True, out=self.gradients[depth].bias)
            if depth == len(hidden):
                delta *= self.shared  # a pruned task's gradient stops at its own output
            if depth:
                delta = torch.bmm(delta, self.layers[depth].weight.mT)
                if depth <= len(masks):
                    delta *= masks[depth - 1]
                delta = BACKWARD[recipe.activations[depth - 1]](delta, hidden[depth - 1])
        if self.penalty is not None:
            self.gradient.addcmul_(self.penalty, self.weights)
        self.steps += 1
        # The kernel behind torch.optim.Adam(fused=True), whose Python wrapper costs as much as a small step.
        torch._fused_adam_(
            [self.weights], [self.gradient], [self.moments[0]], [self.moments[1]], [],
            [self.clock.fill_(self.steps)], lr=recipe.learning_rate, beta1=0.9, beta2=0.999,
            weight_decay=0.0, eps=1e-8, amsgrad=False, maximize=False,
        )  # fmt: skip
        if recipe.averaging:
            self.mean.lerp_(self.weights, (1 - recipe.averaging) / (1 - recipe.averaging**self.steps))

    def loss(self, errors: Tensor, weights: Tensor) -> Tensor:
        """The weighted squared error, or twice Huber's loss, summed over rows and tasks."""
        huber = self.recipe.huber
        inner = errors if huber is None else errors.clamp(-huber, huber)
        return (inner * (2 * errors - inner) * weights).sum((-2, -1))

    def validation_loss(self, index: int) -> float:
        """The main task's loss on a member's validation rows."""
        rows = self.members[index].validation
        assert rows is not None
        layers = [Layer(weight[index, None], bias[index, None]) for weight, bias in self.kept]
        output, _, _ = forward(TORCH, layers, self.recipe.activations, self._tensor(rows.inputs[None]))
        predicted = combine(output[0], None if rows.basis is None else self._tensor(rows.basis))
        errors = predicted - self._tensor(rows.targets)
        return float(self.loss(errors[:, :1], self._tensor(rows.weights[:, :1])))

    def net(self, index: int) -> State:
        return {
            f"{name}_{depth}": block[index].cpu().numpy().copy()
            for depth, layer in enumerate(self.kept)
            for name, block in layer._asdict().items()
        }

    def _tensor(self, values: Sequence | np.ndarray) -> Tensor:
        return torch.from_numpy(np.asarray(values, dtype=np.float32)).to(self.recipe.device)
