"""What the coefficients of the terms may depend on: the horizon and the region's state at the origin.

None of it depends on the drivers of the year to predict. Like the terms, features are stored by name.
"""

from collections.abc import Callable, Sequence

import numpy as np

from co2cast.forecasters.change import history
from co2cast.forecasters.change.scale import TINY
from co2cast.forecasters.change.step import Step


def _horizon(step: Step) -> np.ndarray:
    return np.log(step.horizon[:, 0].clip(1, step.view.constants.longest_horizon))


def _size(step: Step) -> np.ndarray:
    return np.log(np.nan_to_num(np.abs(step.last[:, 0])) + TINY)


# Each gives (rows,).
OF_THE_ROW: dict[str, Callable[[Step], np.ndarray]] = {"horizon": _horizon, "size": _size}
# Each gives (rows, series).
OF_EACH_SERIES: dict[str, Callable[[Step], np.ndarray]] = {
    "noise": lambda step: np.log(step.past(history.noise)),
    "last_surprise_size": lambda step: np.log(np.abs(np.nan_to_num(step.past(history.surprise))) + 0.01),
    "activity_volatility": lambda step: np.log(step.past(history.activity_volatility)),
    "share": lambda step: np.sqrt(step.past(history.share)),
    "own_elasticity": lambda step: step.past(history.own_elasticity),
    "persistence": lambda step: step.past(history.persistence),
    "trend": lambda step: step.past(history.trend),
    "intensity_gap": lambda step: step.past(history.intensity_gap),
}
FEATURES = (*OF_THE_ROW, *OF_EACH_SERIES)


def context(step: Step, features: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """The named features: those of the row (rows, features), and those of each series (rows, series, features)."""
    of_row = [OF_THE_ROW[name](step) for name in features if name in OF_THE_ROW]
    of_series = [OF_EACH_SERIES[name](step) for name in features if name in OF_EACH_SERIES]
    return np.stack(of_row, axis=-1), np.stack(of_series, axis=-1)


def net_inputs(step: Step, features: Sequence[str]) -> np.ndarray:
    """The inputs (rows, inputs) of a net, which sees the context of every series at once."""
    of_row, of_series = context(step, features)
    return np.hstack([of_row, *of_series.swapaxes(0, 1)])
