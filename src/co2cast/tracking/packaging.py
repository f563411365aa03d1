"""A Predictor as an MLflow model. This module is the model's loader, so its name is part of the format."""

import sys
import warnings
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import mlflow.pyfunc
import numpy as np
import pandas as pd
from mlflow.exceptions import MlflowException
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema
from mlflow.types.schema import AnyType

from co2cast.errors import UserError
from co2cast.packaged import PACKAGE
from co2cast.prediction.model import FORMAT, Predictor

FOLDER = "model"
# co2cast is not on PyPI, so the model carries its code and names only what that imports.
REQUIREMENTS = (
    "mlflow", "numpy", "pandas", "scipy", "scikit-learn", "torch", "hydra-core", "pydantic", "pyarrow",
    "chardet", "clevercsv", "pycountry", "python-calamine", "requests",
)  # fmt: skip


def save_model(predictor: Predictor, results: Path, lineage: dict[str, Any]) -> None:
    dataset, (region, *numeric) = predictor.dataset, predictor.input_columns
    # MLflow's double refuses whole numbers and its long refuses the rest, so the predictor checks them itself.
    inputs: list[Any] = [ColSpec("string", name, required=False) for name in dict.fromkeys([region, "region"])]
    inputs += [ColSpec(AnyType(), name) for name in numeric]
    signature = ModelSignature(Schema(inputs), Schema([ColSpec("double", name) for name in predictor.output_columns]))
    rows = dataset.rows(*dataset.observed(dataset.reported))[-2:]
    example = pd.DataFrame(np.nan_to_num(rows.drivers), columns=numeric[1:])
    example.insert(0, numeric[0], rows.year)
    example.insert(0, region, [dataset.regions[number] for number in rows.region])
    with TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        predictor.save(Path(scratch) / "predictor")
        mlflow.pyfunc.save_model(
            str(results / FOLDER),
            loader_module=__name__,
            data_path=str(Path(scratch) / "predictor"),
            code_paths=[str(PACKAGE)],
            signature=signature,
            input_example=example,
            pip_requirements=[f"{name}=={version(name).split('+')[0]}" for name in REQUIREMENTS],
            metadata={"format": FORMAT, **lineage},
        )


def load_predictor(results: Path) -> Predictor:
    """With the installed co2cast: the code that the model carries is not run."""
    return Predictor.load(results / FOLDER / "data" / "predictor")


def serve(predictor: Predictor, results: Path, host: str, port: int) -> None:
    """MLflow's own scoring server, in this process."""
    import uvicorn
    from mlflow.pyfunc import scoring_server

    model = mlflow.pyfunc.PyFuncModel(mlflow.models.Model.load(str(results / FOLDER)), _Model(predictor))
    print(f"Serving at http://{host}:{port}/invocations. Ctrl-C stops it.", file=sys.stderr, flush=True)
    uvicorn.run(scoring_server.init(model), host=host, port=port, log_level="warning")


class _Model:
    def __init__(self, predictor: Predictor) -> None:
        self.predictor = predictor

    def predict(self, frame: pd.DataFrame, params: dict[str, Any] | None = None) -> pd.DataFrame:
        try:
            return self.predictor.predict_frame(frame)
        except UserError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from None


def _load_pyfunc(path: str) -> _Model:
    return _Model(Predictor.load(Path(path)))
