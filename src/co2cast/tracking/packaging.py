"""A Model as an MLflow model. This module is the model's loader, so its name is part of the format."""

import json
import sys
import warnings
from collections.abc import Collection
from importlib.metadata import packages_distributions, version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException

from co2cast.errors import UserError
from co2cast.forecasters.building import foreign_modules
from co2cast.packaged import PACKAGE
from co2cast.prediction import storage
from co2cast.prediction.answers import output_columns
from co2cast.prediction.model import Model, load
from co2cast.project.code import source_of

FOLDER = "model"
MODULES = "modules.json"  # that MLflow's own loading may import. It runs the code that the model carries anyway
# co2cast is not on PyPI, so the model carries its code and names only what predicting imports.
REQUIREMENTS = ("mlflow", "numpy", "pandas", "scipy", "pydantic", "pyarrow", "pyyaml", "pycountry")
OF_REGRESSORS = ("scikit-learn", "skops")  # whose versions matter to a model that holds fitted estimators


def save_model(model: Model, results: Path, lineage: dict[str, Any]) -> None:
    import mlflow.pyfunc
    from mlflow.models import ModelSignature
    from mlflow.types import ColSpec, Schema

    modules = foreign_modules(model.settings)
    installed = packages_distributions() if modules else {}
    # With an input schema MLflow would drop any column that it does not list, such as a region's under another header.
    signature = ModelSignature(outputs=Schema([ColSpec("double", name) for name in output_columns(model.data)]))
    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        folder = Path(scratch) / "predictor"
        model.save(folder)
        (folder / MODULES).write_text(json.dumps(modules))
        requirements = [*REQUIREMENTS, *(name for module in modules for name in installed.get(module, ()))]
        requirements += OF_REGRESSORS if (folder / storage.OBJECTS).exists() else ()
        mlflow.pyfunc.save_model(
            str(results / FOLDER),
            loader_module=__name__,
            data_path=str(folder),
            code_paths=[str(PACKAGE), *(str(source_of(module)) for module in modules if module not in installed)],
            signature=signature,
            input_example=_example(model),
            pip_requirements=[f"{name}=={version(name).split('+')[0]}" for name in requirements],
            metadata={"format": storage.FORMAT, **lineage},
        )


def load_model(results: Path, trusted: Collection[str]) -> Model:
    """With the installed co2cast: the code that the model carries is not run."""
    return load(results / FOLDER / "data" / "predictor", trusted=trusted)


def serve(model: Model, host: str, port: int) -> None:
    """MLflow's own scoring server, in this process."""
    import mlflow.pyfunc
    import uvicorn
    from mlflow.pyfunc import scoring_server

    served = mlflow.pyfunc.PyFuncModel(mlflow.models.Model(), _Served(model))
    print(f"Serving at http://{host}:{port}/invocations. Ctrl-C stops it.", file=sys.stderr, flush=True)
    uvicorn.run(scoring_server.init(served), host=host, port=port, log_level="warning")


def _example(model: Model) -> pd.DataFrame:
    data = model.data
    roles = model.data.roles
    rows = data.rows(*data.observed(data.reported))[-2:]
    keys = pd.DataFrame({roles.region_column or "region": data.names(rows.region), roles.year_column: rows.year})
    return keys.join(pd.DataFrame(np.nan_to_num(rows.drivers), columns=data.driver_names)[list(roles.drivers)])


class _Served:
    def __init__(self, model: Model) -> None:
        self.model = model

    def predict(self, request: Any, params: dict[str, Any] | None = None) -> pd.DataFrame:
        try:
            answers = self.model.predict(_as_frame(request))
        except UserError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None
        # MLflow writes NaN into its JSON as it is, which strict clients reject; pandas' NA becomes null.
        return answers.astype(dict.fromkeys(answers.columns[answers.isna().any()], "Float64"))


def _as_frame(request: Any) -> pd.DataFrame:
    """MLflow passes `inputs` and `instances` on as records or columns."""
    if isinstance(request, dict):
        request = {name: np.atleast_1d(np.array(values, object)) for name, values in request.items()}
    try:
        return pd.DataFrame(request)
    except (ValueError, TypeError):
        raise UserError("The request is not a table. Send dataframe_records or dataframe_split.") from None


def _load_pyfunc(path: str) -> _Served:
    listed = Path(path, MODULES)
    return _Served(load(path, trusted=json.loads(listed.read_bytes()) if listed.exists() else ()))
