"""Predict CO2 emissions, in total and by sector, from a few dozen yearly rows."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from co2cast.data.dataset import Dataset as Dataset
    from co2cast.data.frames import starter as starter
    from co2cast.errors import Caution as Caution
    from co2cast.errors import UserError as UserError
    from co2cast.evaluation.backtest import backtest as backtest
    from co2cast.outlook.outlook import Outlook as Outlook
    from co2cast.prediction.model import Model as Model
    from co2cast.prediction.model import load as load
    from co2cast.search.tuning import tune as tune

# MLflow and DVC phone home unless told not to, and read these when they are imported.
os.environ.setdefault("MLFLOW_DISABLE_TELEMETRY", "true")
os.environ.setdefault("MLFLOW_MODEL_CATALOG_URI", "")
os.environ.setdefault("DVC_NO_ANALYTICS", "true")

# Imported on first use: torch and scikit-learn take seconds, which `co2cast --help` must not pay.
_EXPORTS = {
    "starter": "data.frames",
    "Dataset": "data.dataset",
    "Model": "prediction.model",
    "Outlook": "outlook.outlook",
    "load": "prediction.model",
    "backtest": "evaluation.backtest",
    "tune": "search.tuning",
    "Forecaster": "forecasters.protocol",
    "TableRegressor": "models.regressor",
    "BasicRegressor": "models.neural.estimators",
    "MTLRegressor": "models.neural.estimators",
    "WMTLRegressor": "models.neural.estimators",
    "GPRegressor": "models.gp",
    "OLSRegressor": "models.linear",
    "RidgeRegressor": "models.linear",
    "RobustRegressor": "models.linear",
    "SwarmRegressor": "models.swarm",
    "UserError": "errors",
    "Caution": "errors",
    "configure": "project.config",
}
__all__ = list(_EXPORTS)


def __dir__() -> list[str]:
    return __all__


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'co2cast' has no attribute {name!r}")
    return getattr(import_module(f"co2cast.{_EXPORTS[name]}"), name)
