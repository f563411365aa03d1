"""What users stored with a released format must open, whole, for ever. Add samples; never replace one."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from co2cast import configure
from co2cast.prediction.model import Predictor

FORMAT_1 = Path(__file__).parent / "stored" / "format1"
CATALOG = FORMAT_1 / "catalog"  # every model, with its predictions and two forecasts


@pytest.fixture
def old_dataset(workspace):
    shutil.copy(FORMAT_1 / "old.yaml", "conf/data")
    shutil.copy(FORMAT_1 / "old.csv", "data")


def test_a_dataset_config_opens(old_dataset, co2cast):
    roles = configure("data=old").data
    assert roles.model_dump(mode="json", exclude_unset=True) == json.loads((FORMAT_1 / "roles.json").read_text())
    co2cast("validate data=old")


def test_a_study_resumes(old_dataset, co2cast):
    shutil.copy(FORMAT_1 / "optuna.db", "mlruns")
    for group in ("model", "space"):
        shutil.copy(FORMAT_1 / f"{group}.yaml", f"conf/{group}/elasticity.yaml")
    assert "after 3 trial(s)" in co2cast("sweep data=old model=elasticity search.name=old search.trials=4 out=out").err
    assert Path("out/trials.csv").read_text().startswith((FORMAT_1 / "trials.csv").read_text())


@pytest.mark.parametrize("model", sorted(path.name for path in (FORMAT_1 / "models").iterdir()))
def test_a_model_predicts_what_it_did(model):
    folder = FORMAT_1 / "models" / model
    predicted = Predictor.load(folder).predict_frame(pd.read_csv(FORMAT_1 / "rows.csv"))
    pd.testing.assert_frame_equal(predicted, pd.read_csv(folder / "expected.csv"), rtol=1e-5)


@pytest.mark.parametrize("name", sorted(path.parent.name for path in CATALOG.glob("*/model.json")))
def test_every_model_of_format_1_keeps_its_numbers(name):
    expected = pd.read_csv(CATALOG / "predicted.csv").query("model == @name").reset_index(drop=True).iloc[:, 2:-1]
    predicted = Predictor.load(CATALOG / name).predict_frame(pd.read_csv(CATALOG / "rows.csv"))
    pd.testing.assert_frame_equal(predicted[expected.columns], expected, rtol=1e-7)
