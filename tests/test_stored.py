"""What users stored with a released format must open, whole, for ever. Add samples; never replace one."""

import json
import shutil
from pathlib import Path

import optuna
import pandas as pd
import pytest
import yaml
from tables import dataset_of, panel

from co2cast import Model, configure, load
from co2cast.data.constants import Constants
from co2cast.forecasters.change import terms
from co2cast.migrations.configs import is_as_released
from co2cast.packaged import TEMPLATE
from co2cast.project.sources import Record
from co2cast.project.workspace import Workspace

FORMAT_1 = Path(__file__).parent / "stored" / "format1"
FORMAT_2 = FORMAT_1.with_name("format2")
FORMAT_3 = FORMAT_1.with_name("format3")
CATALOG = FORMAT_1 / "catalog"  # every model, with its predictions and two forecasts


@pytest.fixture
def old_dataset(workspace):
    shutil.copy(FORMAT_1 / "old.yaml", "conf/data")
    shutil.copy(FORMAT_1 / "old.csv", "data")


def test_a_dataset_config_opens(old_dataset, co2cast):
    roles = configure("data=old").data
    assert roles.model_dump(mode="json", exclude_unset=True) == json.loads((FORMAT_1 / "roles.json").read_text())
    assert "fits the roles" in co2cast("validate data=old").out


def test_a_study_whose_scoring_has_changed_says_so_and_stays_as_it_was(old_dataset, co2cast):
    shutil.copy(FORMAT_1 / "optuna.db", "mlruns")
    for group in ("model", "space"):
        shutil.copy(FORMAT_1 / f"{group}.yaml", f"conf/{group}/elasticity.yaml")
    assert "scoring has changed" in co2cast("sweep data=old model=elasticity search.name=old search.trials=4", 2).err
    trials = optuna.load_study(study_name="old", storage="sqlite:///mlruns/optuna.db").trials
    assert [trial.value for trial in trials] == pytest.approx(pd.read_csv(FORMAT_1 / "trials.csv")["value"].tolist())


@pytest.mark.parametrize("model", ["auto", "gp", "hcsnn", "ridge", "wmtl"])
def test_a_model_predicts_what_it_did(model):
    folder = FORMAT_1 / "models" / model
    predicted = load(folder).predict(pd.read_csv(FORMAT_1 / "rows.csv"))
    expected = pd.read_csv(folder / "expected.csv")
    moved = (predicted["total"] / expected["total"] - 1).abs()
    assert moved.iloc[:3].max() < 0.015 and moved.max() < 0.05  # the last row is 15 years ahead
    bounds = ["total_lower", "total_upper"]  # these now heed the sink's errors
    pd.testing.assert_frame_equal(predicted[bounds], expected[bounds], rtol=0.08)


@pytest.mark.parametrize("name", pd.read_csv(CATALOG / "predicted.csv")["model"].unique())
def test_every_model_of_format_1_keeps_its_numbers(name, tmp_path):
    load(CATALOG / name).save(tmp_path)  # in today's format, which must lose nothing either
    model = load(tmp_path)
    rows = pd.read_csv(CATALOG / "rows.csv")
    expected = pd.read_csv(CATALOG / "predicted.csv").query("model == @name")
    next_year = (rows["year"] <= model.data.last_year + 1).to_numpy()
    assert next_year.any()
    found = model.predict(rows)["total"][next_year]
    assert found.tolist() == pytest.approx(expected["total"][next_year].tolist(), rel=0.015)

    expected = pd.read_csv(CATALOG / "forecast.csv").query(
        "model == @name and scenario == 'trend' and target == 'total'"
    )
    outlook = model.forecast(2030)
    both = expected.merge(outlook.frame, on=["region", "target", "year"])
    assert len(both) == len(expected)
    assert both["predicted_y"].tolist() == pytest.approx(both["predicted_x"].tolist(), rel=0.05)
    assert outlook.paths(3)["value"].notna().all() and model.fitted.upgrade_note


@pytest.mark.parametrize(
    ("folder", "name"),
    [(FORMAT_2, "auto"), (FORMAT_2, "gp"), (FORMAT_2, "regressor"), (FORMAT_3, "auto"), (FORMAT_3, "blend")],
)
def test_a_model_of_a_later_format_keeps_its_weights_and_its_trend(folder, name, tmp_path):
    """Those of format 3 have months, and their first year is a nowcast. Later years may move toward the trend."""
    load(folder / name).save(tmp_path)
    cut = yaml.safe_load((folder / "cut.yaml").read_text())
    upgraded = cut | {
        "certain": True,
        "rules": [rule | {"then": "hold"} for rule in cut["rules"]],
    }  # as the changelog says
    scenarios = {"trend": {}} | ({} if name == "gp" else {"cut": upgraded})
    found = load(tmp_path).forecast(2035, scenarios=scenarios).frame.query("target == 'total'")
    expected = pd.read_csv(folder / "forecast.csv").query("model == @name")
    both = found.merge(expected, on=["scenario", "region", "target", "year"])
    is_first = both["year"] == both["year"].min()
    for column in ("predicted", "lower", "upper"):
        moved = (both[f"{column}_x"] / both[f"{column}_y"] - 1).abs()
        assert moved[is_first].max() < 0.015 and moved.max() < 0.1


def test_a_dataset_with_months_its_record_and_its_study_of_version_0_3_open(workspace, co2cast):
    Path("conf/imported").mkdir(exist_ok=True)
    places = {
        "old.yaml": "conf/data",
        "old.csv": "data",
        "optuna.db": "mlruns",
        "imported.yaml": "conf/imported/old.yaml",
    }
    for name, place in places.items():
        shutil.copy(FORMAT_3 / name, place)
    assert list(Record.of(Workspace.find(), "old").files(None)) == ["file1", "months1"]
    said = co2cast("sweep data=old model=drift search.trials=4 search.name=old until=2030")
    assert "after 3 trials" in said.err and configure("data=old").data.indicators == ("coal", "gas")


def test_a_stored_model_keeps_its_terms_when_the_code_moves_on(tmp_path, monkeypatch):
    model = Model("elasticity").fit(dataset_of(panel()))
    rows = panel().query("year == 2015").assign(year=2020)
    model.save(tmp_path)
    before = model.predict(rows)
    monkeypatch.setattr(terms, "PAST_TERMS", (lambda step: step.horizon, *terms.PAST_TERMS))
    pd.testing.assert_frame_equal(load(tmp_path).predict(rows), before, check_exact=True)


def test_an_old_model_gets_every_constant_from_its_migration():
    header = json.loads((CATALOG / "elasticity" / "model.json").read_text())
    assert header["format"] == 1
    assert load(CATALOG / "elasticity").data.constants.model_fields_set == set(Constants.model_fields)


def test_every_packaged_config_is_listed_as_released():
    """Or else a workspace made now would keep today's defaults for ever. Add its digest to released.json."""
    paths = list((TEMPLATE / "conf").rglob("*.yaml"))
    assert paths
    for path in paths:
        assert is_as_released(path.relative_to(TEMPLATE / "conf").as_posix(), path.read_bytes()), path
