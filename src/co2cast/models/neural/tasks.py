"""How the tasks share the loss, and which subtasks stay in it."""

import math

import numpy as np

from co2cast.models.settings import require_number


def task_weights(kept: np.ndarray, main_weight: float | None) -> np.ndarray:
    """The main task's w, then (1 - w) / N for each of N kept subtasks. None weighs all kept tasks alike."""
    if main_weight is not None:
        require_number("main_weight", main_weight, least=0.01, most=1)
    count = int(kept.sum())
    main = 1 / (count + 1) if main_weight is None or not count else main_weight
    return np.concatenate([[main], kept * (1 - main) / max(count, 1)])


def subtasks_to_keep(actual: np.ndarray, predicted: np.ndarray, weights: np.ndarray, least_r2: float) -> np.ndarray:
    """Which subtasks (columns after the first) reach a weighted R². A constant one never does."""
    require_number("prune_below", least_r2, least=-math.inf, most=1)
    mean = (weights * actual).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-30)
    missed, spread = ((weights * (actual - guess) ** 2).sum(axis=0) for guess in (predicted, mean))
    return ((spread > 0) & (missed <= (1 - least_r2) * spread))[1:]
