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
    """MSE is divided by `variance`. MAPE leaves out actual zeros. What is undefined is NaN."""
    error = np.abs(predicted - actual)
    squared = _mean(error**2)
    nonzero = actual != 0
    spread = actual.var() if len(actual) >= FEWEST_FOR_R2 else 0.0
    return {
        "mse": squared / variance if variance > 0 else np.nan,
        "rmse": squared**0.5,
        "mae": _mean(error),
        "mape": 100 * _mean(error[nonzero] / np.abs(actual[nonzero])),
        "wape": 100 * error.sum() / np.abs(actual).sum() if nonzero.any() else np.nan,
        "r2": 1 - squared / spread if spread > 0 else np.nan,
    }


def interval_quality(actual: np.ndarray, lower: np.ndarray, upper: np.ndarray) -> dict[str, float]:
    """Coverage in per cent, and the interval score (Gneiting and Raftery, 2007) in the table's units."""
    missed = np.maximum(lower - actual, 0) + np.maximum(actual - upper, 0)
    covered = np.where(np.isnan(missed), np.nan, missed <= ROUNDING * np.abs(actual))
    return {"coverage": 100 * _mean(covered), "interval_score": _mean(upper - lower + 2 / (1 - LEVEL) * missed)}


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
    for key, at in sorted(labels.groupby(keys).indices.items(), key=lambda group: group[1][0]):
        records.append(
            dict(zip(keys, key, strict=True))
            | {"n": len(at)}
            | errors(actual[at], predicted[at], variance[key[1]])
            | interval_quality(actual[at], lower[at], upper[at])
        )
    return pd.DataFrame(records)


def over_folds(values: pd.Series, metric: str) -> dict[str, float]:
    worst, best = (values.min(), values.max()) if metric == "r2" else (values.max(), values.min())
    return {"mean": values.mean(), "worst": worst, "best": best}


def _mean(values: np.ndarray) -> float:
    return float(values.mean()) if len(values) else np.nan
