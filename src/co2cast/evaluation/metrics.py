"""Errors and interval quality, for one series."""

from typing import Any

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.uncertainty.calibration import LEVEL

ERRORS = ("mse", "rmse", "mae", "mape", "wape", "r2")
LABELS = {"mse": "standardised MSE", "rmse": "RMSE", "mae": "MAE", "mape": "MAPE %", "wape": "WAPE %", "r2": "R²"}
FEWEST_FOR_R2 = 3
ROUNDING = 1e-9  # a band of no width holds the value that it was computed from


def errors(actual: np.ndarray, predicted: np.ndarray, variance: float) -> dict[str, float]:
    """Each of ERRORS, or NaN where it is undefined. MSE is divided by `variance`. MAPE leaves out actual zeros."""
    error = np.abs(predicted - actual)
    mean_square = _mean(error**2)
    nonzero = actual != 0
    actual_variance = actual.var() if len(actual) >= FEWEST_FOR_R2 else 0.0
    return {
        "mse": mean_square / variance if variance > 0 else np.nan,
        "rmse": mean_square**0.5,
        "mae": _mean(error),
        "mape": 100 * _mean(error[nonzero] / np.abs(actual[nonzero])),
        "wape": 100 * error.sum() / np.abs(actual).sum() if nonzero.any() else np.nan,
        "r2": 1 - mean_square / actual_variance if actual_variance > 0 else np.nan,
    }


def interval_quality(actual: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> dict[str, float]:
    """Coverage in per cent, and the interval score (Gneiting and Raftery, 2007) in the table's units."""
    missed = np.maximum(lower - actual, 0) + np.maximum(actual - upper, 0)
    covered = np.where(np.isnan(missed), np.nan, missed <= ROUNDING * np.abs(actual))
    interval_score = upper - lower + 2 / (1 - LEVEL) * missed
    return {"coverage": 100 * _mean(covered), "interval_score": _mean(interval_score)}


def as_loss(metric: str, value: float) -> float:
    """The value as a non-negative number that is better when smaller."""
    return 1 - value if metric == "r2" else value


def variances(dataset: Dataset) -> dict[str, float]:
    """Each series' variance over the reported regions' whole table."""
    values = pd.DataFrame(dataset.emissions[dataset.reported].reshape(-1, len(dataset.series)))
    return dict(zip(dataset.series, values.var(ddof=0), strict=True))


def scores(predictions: pd.DataFrame, dataset: Dataset, by: list[str]) -> pd.DataFrame:
    """All metrics for each model, target and group."""
    keys = ["model", "target", *by]
    variance = variances(dataset)
    actual, predicted, lower, upper = predictions[["actual", "predicted", "lower", "upper"]].to_numpy(float).T
    labels = predictions[keys].fillna({"horizon": 0})
    records: list[dict[str, Any]] = []
    groups = labels.groupby(keys).indices
    for key, rows in sorted(groups.items(), key=lambda group: group[1][0]):  # in order of first appearance
        target = key[1]
        record = dict(zip(keys, key, strict=True)) | {"n": len(rows)}
        record |= errors(actual[rows], predicted[rows], variance[target])
        record |= interval_quality(actual[rows], lower[rows], upper[rows])
        records.append(record)
    return pd.DataFrame(records)


def over_folds(values: pd.Series, metric: str) -> dict[str, float]:
    if metric == "r2":  # the only metric that is better when larger
        return {"mean": values.mean(), "worst": values.min(), "best": values.max()}
    return {"mean": values.mean(), "worst": values.max(), "best": values.min()}


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan
