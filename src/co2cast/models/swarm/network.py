"""The net with one tanh layer, as an objective over its weights and as a predictor."""

from collections.abc import Sequence

import numpy as np

from co2cast.models.base import Table

ROW_BLOCK = 8


def padded_rows(rows: int) -> int:
    """Padding depends on the table alone, so its arithmetic is the same in any stack, to the last bit."""
    return -(-rows // ROW_BLOCK) * ROW_BLOCK


def with_bias(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values, np.ones_like(values[..., :1])], axis=-1)


def activations(inputs: np.ndarray, hidden_weights: np.ndarray) -> np.ndarray:
    """The hidden layer of every run, with a bias unit: (runs, rows, hidden + 1)."""
    return with_bias(np.tanh(with_bias(inputs) @ hidden_weights))


class TrainingError:
    """The MSE of many nets on the main task of each of some scaled tables of one padded shape.

    Hidden weights are searched in units of 1 / sqrt(fan-in), so that a start in [-1, 1] leaves tanh
    unsaturated however many drivers there are.
    """

    def __init__(self, tables: Sequence[Table], hidden: int) -> None:
        rows, drivers = tables[0][0].shape
        self._hidden = hidden
        self._fan_in = drivers + 1
        self._unit = self._fan_in**-0.5
        self.dimensions = hidden * self._fan_in + hidden + 1
        shape = (len(tables), padded_rows(rows))
        self._inputs = np.zeros((*shape, self._fan_in), dtype=np.float32)
        self._target = np.zeros((*shape, 1), dtype=np.float32)
        self._row_share = np.zeros((len(tables), 1, shape[1]), dtype=np.float32)
        for slot, (X, y) in enumerate(tables):
            self._inputs[slot, : len(X)] = with_bias(X) * self._unit
            self._target[slot, : len(X)] = y[:, :1]
            self._row_share[slot, 0, : len(X)] = 1 / len(X)

    def __call__(self, positions: np.ndarray) -> np.ndarray:
        first, second = self._layers(positions)
        # With nets on the last axis, a hidden unit of every net is one matrix product.
        hidden = self._inputs @ first
        error = np.einsum("htrn,htn->trn", np.tanh(hidden, out=hidden), second[:-1])
        error += second[-1, :, None]
        error -= self._target
        return (self._row_share @ np.square(error, out=error)).reshape(positions.shape[1:])

    def weights(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The two layers' weights, (tables, nets, drivers + 1, hidden) and (tables, nets, hidden + 1), biases last."""
        first, second = self._layers(positions.astype(np.float64))
        return first.transpose(1, 3, 2, 0) * self._unit, second.transpose(1, 2, 0)

    def _layers(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Views (hidden, tables, drivers + 1, nets) and (hidden + 1, tables, nets)."""
        flat = positions.reshape(*positions.shape[:2], -1)
        split = self._hidden * self._fan_in
        return flat[:split].reshape(self._hidden, self._fan_in, *flat.shape[1:]).swapaxes(1, 2), flat[split:]
