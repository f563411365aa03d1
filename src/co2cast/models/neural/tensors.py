"""A stack's weights and arithmetic in torch."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor

from co2cast.models.neural.network import SELU_ALPHA, SELU_SCALE, Arithmetic, Layer

aten = torch.ops.aten
TORCH = Arithmetic(
    torch.baddbmm,
    {
        "linear": lambda value: value,
        "sigmoid": torch.sigmoid_,
        "tanh": torch.tanh_,
        "relu": torch.relu_,
        "selu": torch.selu_,
    },
)
# From the gradient at an activation's output, and that output, to the gradient at its input.
BACKWARD: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "linear": lambda gradient, _: gradient,
    "sigmoid": aten.sigmoid_backward.default,
    "tanh": aten.tanh_backward.default,
    "relu": lambda gradient, out: aten.threshold_backward.default(gradient, out, 0),
    "selu": lambda gradient, out: aten.elu_backward.default(gradient, SELU_ALPHA, SELU_SCALE, 1, True, out),
}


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
    # Kernels round the odd end of an array otherwise, which would set the last member apart from the others.
    flat = torch.zeros(sum(lengths) + -sum(lengths) % 64, device=device)
    blocks = [
        block.view(members, *shape) for block, shape in zip(flat[: sum(lengths)].split(lengths), shapes, strict=True)
    ]
    pairs = zip(blocks[::2], blocks[1::2], strict=True)
    return flat, [Layer(weight[..., : bias.shape[-1]], bias) for weight, bias in pairs]


def combine(output: Tensor, basis: Tensor | None) -> Tensor:
    """The predictions. With a basis (..., tasks, terms), the net's outputs are the coefficients of its terms."""
    if basis is None:
        return output
    coefficients = output.unflatten(-1, basis.shape[-2:])
    return (coefficients * basis).sum(-1)
