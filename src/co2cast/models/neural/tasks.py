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
    subtasks = kept * (1 - main) / max(count, 1)
    return np.concatenate([[main], subtasks])


def subtasks_to_keep(actual: np.ndarray, predicted: np.ndarray, weights: np.ndarray, least_r2: float) -> np.ndarray:
    """Which subtasks (columns after the first) reach a weighted R². A constant one never does."""
    require_number("prune_below", least_r2, least=-math.inf, most=1)
    mean = (weights * actual).sum(axis=0) / np.maximum(weights.sum(axis=0), 1e-30)
    residual_squares = (weights * (actual - predicted) ** 2).sum(axis=0)
    total_squares = (weights * (actual - mean) ** 2).sum(axis=0)
    is_kept = (total_squares > 0) & (residual_squares <= (1 - least_r2) * total_squares)
    return is_kept[1:]
