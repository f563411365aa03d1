"""A stack of dense nets of one shape. Weights are (members, in, out); values are (members, rows, units).

The forward pass serves training, on torch's tensors, and predicting, which needs only numpy.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from co2cast.models import scaling
from co2cast.models.base import State

Array = Any  # numpy's or torch's
SELU_ALPHA = 1.6732632423543772
SELU_SCALE = 1.0507009873554805
INPUT_LIMIT = 4.0  # standard deviations; a driver that is zero for years and then jumps lies far outside


class Layer(NamedTuple):
    weight: Array
    bias: Array


class Arithmetic(NamedTuple):
    affine: Callable[[Array, Array, Array], Array]  # bias + values @ weight
    activations: Mapping[str, Callable[[Array], Array]]  # they may overwrite their argument


NUMPY = Arithmetic(
    lambda bias, values, weight: bias + values @ weight,
    {
        "linear": lambda value: value,
        "sigmoid": lambda value: (1 + np.tanh(value / 2)) / 2,
        "tanh": np.tanh,
        "relu": lambda value: np.maximum(value, 0),
        "selu": lambda value: SELU_SCALE * (np.maximum(value, 0) + SELU_ALPHA * np.expm1(np.minimum(value, 0))),
    },
)


def forward(
    arithmetic: Arithmetic,
    layers: Sequence[Layer],
    activations: Sequence[str],
    inputs: Array,
    masks: Sequence[Array] = (),
) -> tuple[Array, list[Array], list[Array]]:
    """The output, what each layer was fed, and each hidden layer's output before dropout."""
    fed = [inputs]
    hidden = []
    for depth, name in enumerate(activations):
        weight, bias = layers[depth]
        activation = arithmetic.activations[name]
        values = activation(arithmetic.affine(bias, fed[-1], weight))
        hidden.append(values)
        fed.append(values * masks[depth] if depth < len(masks) else values)
    output = arithmetic.affine(layers[-1].bias, fed[-1], layers[-1].weight)
    return output, fed, hidden


def join_nets(nets: Sequence[State]) -> State:
    """Single nets as one ensemble."""
    return {key: np.stack([net[key] for net in nets]) for key in nets[0]}


def predict_mean(ensemble: State, activations: Sequence[str], inputs: np.ndarray) -> np.ndarray:
    """The members' mean (rows, outputs), in double precision so that a row's neighbours cannot round it."""
    layers = [Layer(ensemble[f"weight_{depth}"], ensemble[f"bias_{depth}"]) for depth in range(len(activations) + 1)]
    outputs, _, _ = forward(NUMPY, layers, activations, np.asarray(inputs, np.float64))
    return outputs.mean(axis=0)


def input_scales(X: np.ndarray) -> State:
    return {"inputs": scaling.standard(X), "input_limit": np.array(INPUT_LIMIT)}


def scaled_inputs(X: np.ndarray, scales: State) -> np.ndarray:
    return scaling.scale(X, scales["inputs"]).clip(-scales["input_limit"], scales["input_limit"])
