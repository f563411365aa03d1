"""The library as people use it: their frames, their regressors, and no workspace."""

import pickle
import re
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from shrunk import Shrunk
from sklearn.cluster import KMeans
from sklearn.ensemble import RandomForestRegressor
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, WhiteKernel
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, SplineTransformer
from sklearn.svm import SVR
from tables import panel

import co2cast
from co2cast import Dataset, Model, UserError, backtest, load, tune

ROLES = {"target": "total", "parts": ["coal", "oil"], "drivers": ["coal_use", "gdp"]}
TABLE = panel()
NEXT_YEAR = TABLE.tail(1).assign(year=2016)


@pytest.fixture(scope="module")
def data():
    return Dataset.from_frame(TABLE, **ROLES)


REGRESSORS = [
    make_pipeline(SplineTransformer(n_knots=2), Ridge()),
    RandomForestRegressor(3, random_state=None),
    SVR(),
    KNeighborsRegressor(algorithm="kd_tree"),
    MLPRegressor(hidden_layer_sizes=(3,), tol=1, random_state=0),
    GaussianProcessRegressor(RBF(3.0) + WhiteKernel(), optimizer=None),
    Shrunk(),
]


@pytest.mark.parametrize("regressor", REGRESSORS, ids=lambda each: type(each).__name__)
def test_any_regressor_is_a_model_with_bands_that_is_stored_without_pickle(regressor, data, tmp_path):
    model = Model(regressor).fit(data)
    answer = model.predict(NEXT_YEAR)
    lower, total, upper = answer.iloc[0][["total_lower", "total", "total_upper"]]
    assert lower < total < upper and total == pytest.approx(NEXT_YEAR["total"].item(), rel=0.1)
    model.save(tmp_path)
    pd.testing.assert_frame_equal(load(tmp_path).predict(NEXT_YEAR), answer)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["arrays.npz", "model.json", "objects.skops"]
    with zipfile.ZipFile(tmp_path / "objects.skops") as archive:
        assert not any(archive.read(name).startswith(pickle.PROTO) for name in archive.namelist())


def test_a_regressor_is_scored_under_its_class_and_can_be_tuned(data):
    assert set(backtest(data, ["last", Shrunk()], horizons=1).predictions["model"]) == {"last", "Shrunk"}
    tuned = tune(data, Shrunk(), trials=3, keep=1, space={"share": {"choices": [0.0, 0.5, 1.0]}}, horizons=1)
    assert tuned.model.settings["share"] == tuned.trials.sort_values("value", kind="stable")["share"].iloc[0]


def test_a_model_of_ones_own_opens_only_if_its_module_is_trusted(data, tmp_path):
    Model(Shrunk()).fit(data).save(tmp_path)
    module = Shrunk.__module__
    with pytest.raises(UserError, match=rf"trusted=\['{module}'\]"):
        load(tmp_path, trusted=[])
    assert load(tmp_path, trusted=[module]).name == "Shrunk"


def test_a_lambda_is_refused_when_it_is_saved_not_when_it_is_needed(data, tmp_path):
    model = Model(make_pipeline(FunctionTransformer(lambda x: x), Ridge())).fit(data)
    with pytest.raises(UserError, match="lambda cannot be stored"):
        model.save(tmp_path)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [("WMTLRegressor", {"epochs": 1}), ("GPRegressor", {}), ("SwarmRegressor", {"evaluations": 200})],
)
def test_our_own_regressors_take_no_seed_as_scikit_learn_does(kind, settings):
    X, y = TABLE[["coal_use", "gdp"]].head(16), TABLE["total"].head(16)
    assert np.isfinite(getattr(co2cast, kind)(random_state=None, **settings).fit(X, y).predict(X)).all()


LONG = TABLE.melt(["region", "year"])
FRAMES = {
    "in the index": TABLE.set_index(["region", "year"]),
    "in an unnamed index": TABLE.set_index(["region", "year"]).rename_axis([None, None]),
    "row numbers that look like years": TABLE.set_axis(range(1950, 1950 + len(TABLE))),
    "other headers": TABLE.rename(columns={"region": "Entity", "year": "TIME_PERIOD", "gdp": "GDP"}),
    "dates": TABLE.assign(year=pd.to_datetime(TABLE["year"].astype(str))),
    "categorical": TABLE.astype({"region": "category", "year": "category"}),
    "nullable": TABLE.convert_dtypes(),
    "arrow": TABLE.convert_dtypes(dtype_backend="pyarrow"),
    "long": LONG,
    "years across": LONG.pivot(index=["region", "variable"], columns="year", values="value"),
    "regions across": TABLE.pivot(index="year", columns="region"),
}


@pytest.mark.parametrize("frame", FRAMES.values(), ids=FRAMES)
def test_any_arrangement_of_a_frame_is_the_same_dataset(frame, data):
    assert Dataset.from_frame(frame, **ROLES).fingerprint == data.fingerprint


def test_a_frame_of_one_series_is_named_by_the_target():
    wide = TABLE.pivot(index="year", columns="region", values="total")
    expected = Dataset.from_frame(TABLE, target="total").fingerprint
    for frame in (wide, wide.T, wide.rename_axis(None), wide.T.rename_axis(None)):
        assert Dataset.from_frame(frame, target="total").fingerprint == expected


MISTAKES = {
    "target=": lambda data: Dataset.from_frame(TABLE),
    "Did you mean 'drivers'": lambda data: Dataset.from_frame(TABLE, target="total", drivres=["gdp"]),
    "year_column=": lambda data: Dataset.from_frame(TABLE.drop(columns="year"), target="total"),
    "Dataset.from_frame": lambda data: Model("last").fit(TABLE),
    "fit(data)": lambda data: Model("last").forecast(),
    "Did you mean 'penalty'": lambda data: Model("elasticity", penalti=2),
    "Ridge(), not the class": lambda data: Model(Ridge),
    "LogisticRegression is not a regressor": lambda data: Model(LogisticRegression()),
    "KMeans is not a regressor": lambda data: Model(KMeans()),
    "'alpha' parameter": lambda data: Model(Ridge(alpha=-1)).fit(data),
    "n_neighbors = 500": lambda data: Model(KNeighborsRegressor(500)).fit(data),
    "horizons=": lambda data: backtest(data, "last", horizons=[90]),
    "first_year=2050": lambda data: backtest(data, "last", first_year=2050),
    "until=2000": lambda data: Model("last").fit(data).forecast(2000),
    "space=": lambda data: tune(data, Ridge()),
    "at trials": lambda data: tune(data, "drift", trials=0),
}


@pytest.mark.parametrize(("cause", "mistake"), MISTAKES.items(), ids=list(MISTAKES))
def test_errors_speak_of_arguments(cause, mistake, data):
    with pytest.raises(UserError, match=re.escape(cause)) as error:
        mistake(data)
    assert not re.search(r"\.yaml|conf/|co2cast [a-z]+ |\b(eval|search|data|model)\.\w+=", str(error.value))


EXAMPLE = """
import sys
import warnings

import co2cast
from sklearn.ensemble import HistGradientBoostingRegressor

warnings.simplefilter("ignore", co2cast.Caution)
frame = co2cast.starter().query("country in ['Sweden', 'Norway'] and year >= 2001")
data = co2cast.Dataset.from_frame(frame, target="co2_mt", parts=["coal_co2_mt", "oil_co2_mt"], drivers=["population"])
model = co2cast.Model("auto").fit(data)

outlook = model.forecast(until=2045)
assert outlook.frame["year"].max() == outlook.drivers["year"].max() == 2045 and outlook.targets.empty
assert list(outlook.paths(10)) == ["scenario", "path", "region", "target", "year", "value"]
assert outlook.plot().axes

model.save("folder")
assert co2cast.load("folder").predict(frame).equals(model.predict(frame))

tested = co2cast.backtest(data, ["auto", HistGradientBoostingRegressor(max_iter=2)], horizons=[1, 5])
assert set(tested.predictions["model"]) == {"auto", "HistGradientBoostingRegressor"} < set(tested.leaderboard["model"])
tuned = co2cast.tune(data, co2cast.Model("wmtl_growth", epochs=2), trials=3)
assert len(tuned.trials) == 3 and len(tuned.model.forecast().frame)

assert not {"hydra", "omegaconf", "mlflow", "dvc"} & set(sys.modules)
"""


def test_a_whole_script_needs_no_workspace_prints_nothing_and_writes_only_what_it_saves(tmp_path):
    done = subprocess.run([sys.executable, "-c", EXAMPLE], cwd=tmp_path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]
