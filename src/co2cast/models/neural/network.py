"""A stack of dense nets of one shape. Weights are (members, in, out); values are (members, rows, units)."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from co2cast.models.base import State

aten = torch.ops.aten
SELU_ALPHA, SELU_SCALE = 1.6732632423543772, 1.0507009873554805


class Activation(NamedTuple):
    apply: Callable[[Tensor], Tensor]  # in place
    backward: Callable[[Tensor, Tensor], Tensor]  # (gradient at the output, the output)


ACTIVATIONS = {
    "linear": Activation(lambda value: value, lambda gradient, _: gradient),
    "sigmoid": Activation(torch.sigmoid_, aten.sigmoid_backward.default),
    "tanh": Activation(torch.tanh_, aten.tanh_backward.default),
    "relu": Activation(torch.relu_, lambda gradient, out: aten.threshold_backward.default(gradient, out, 0)),
    "selu": Activation(
        torch.selu_, lambda gradient, out: aten.elu_backward.default(gradient, SELU_ALPHA, SELU_SCALE, 1, True, out)
    ),
}


class Layer(NamedTuple):
    weight: Tensor
    bias: Tensor


def allocate(members: int, sizes: Sequence[int], device: str) -> tuple[Tensor, list[Layer]]:
    """One zeroed flat buffer, so that one fused call updates it all, and its layers as views."""
    # Rows a large power of two apart fall in the same cache sets, which slows the products fivefold.
    strides = [out + 16 * (out % 512 == 0) for out in sizes[1:]]
    shapes = [
        shape
        for (fan_in, out), stride in zip(pairwise(sizes), strides, strict=True)
        for shape in ((fan_in, stride), (1, out))
    ]
    lengths = [members * rows * columns for rows, columns in shapes]
    flat = torch.zeros(sum(lengths), device=device)
    blocks = [block.view(members, *shape) for block, shape in zip(flat.split(lengths), shapes, strict=True)]
    pairs = zip(blocks[::2], blocks[1::2], strict=True)
    return flat, [Layer(weight[..., : bias.shape[-1]], bias) for weight, bias in pairs]


def forward(
    layers: Sequence[Layer], activations: Sequence[str], inputs: Tensor, masks: Sequence[Tensor] = ()
) -> tuple[Tensor, list[Tensor], list[Tensor]]:
    """The output, what each layer was fed, and each hidden layer's output before dropout."""
    fed, hidden = [inputs], []
    for depth, name in enumerate(activations):
        weight, bias = layers[depth]
        hidden.append(ACTIVATIONS[name].apply(torch.baddbmm(bias, fed[-1], weight)))
        fed.append(hidden[-1] * masks[depth] if depth < len(masks) else hidden[-1])
    return torch.baddbmm(layers[-1].bias, fed[-1], layers[-1].weight), fed, hidden


def combine(output: Tensor, basis: Tensor | None) -> Tensor:
    """With a basis (..., tasks, terms), the net's outputs are the coefficients of its terms."""
    return output if basis is None else (output.unflatten(-1, basis.shape[-2:]) * basis).sum(-1)


def join_nets(nets: Sequence[State]) -> State:
    """Single nets as one ensemble."""
    return {key: np.stack([net[key] for net in nets]) for key in nets[0]}


def predict_mean(ensemble: State, activations: Sequence[str], inputs: np.ndarray) -> np.ndarray:
    """The members' mean (rows, outputs), in double precision so that a row's neighbours cannot round it."""

    def double(values: np.ndarray) -> Tensor:
        return torch.from_numpy(np.array(values, dtype=np.float64))

    layers = [
        Layer(double(ensemble[f"weight_{depth}"]), double(ensemble[f"bias_{depth}"]))
        for depth in range(len(activations) + 1)
    ]
    output, _, _ = forward(layers, activations, double(inputs).expand(len(layers[0].bias), -1, -1))
    return output.mean(0).numpy()
