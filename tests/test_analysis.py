import numpy as np
import pandas as pd
import pytest
from tables import dataset_of, panel, series

from co2cast import Model, OLSRegressor, RidgeRegressor
from co2cast.data.quality import coverage, disguised, jumps
from co2cast.evaluation.evaluation import Evaluation
from co2cast.evaluation.importance import explain
from co2cast.evaluation.splits import Shuffled
from co2cast.forecasters.reach import trend_only
from co2cast.outlook import kaya

NORWAY = dataset_of(panel(), region="Norway")
LAST = panel().query("region == 'Norway'").iloc[-1]


def fitted(name, dataset=NORWAY):
    return Model(name).fit(dataset)


@pytest.mark.parametrize("learner", [RidgeRegressor(), OLSRegressor()])
def test_explain_recovers_ranks_and_signs(learner):
    strong, negative, twin, idle, noise = np.random.default_rng(0).normal(size=(5, 60))
    drivers = {"idle": idle, "twin": twin, "copy": twin, "negative": negative, "strong": strong}
    dataset = series(100 + 5 * strong - 3 * negative + 2 * twin + 0.1 * noise, drivers, 1950)
    evaluation = Evaluation(dataset, Shuffled())
    found = explain(evaluation, [evaluation.fit(Model(learner))])
    table = found.drivers.set_index("driver")
    assert [*table.index[:2], table.index[-1]] == ["strong", "negative", "idle"]
    assert table["direction"].drop("idle").to_dict() == {"strong": 1, "negative": -1, "twin": 1, "copy": 1}
    assert (table["sign_agreement"].drop("idle") == 1).all()
    # Shuffling a driver of slope b adds 2 b² var(x) to the MSE.
    assert table.loc["strong", "importance"] == pytest.approx(50 * strong.var() / dataset.emissions.var(), rel=0.2)
    assert found.groups["driver"].tolist() == ["copy + twin"]
    assert found.groups["importance"][0] == pytest.approx(4 * table.loc["twin", "importance"], rel=0.2)


def test_rules_set_the_drivers_paths_and_sums_follow():
    drivers = {name: [10.0] * 4 for name in ("grown", "reached", "cut", "held", "tabled")} | {"sum": [21.0] * 4}
    dataset = series([1] * 4, drivers, sums=[{"total": "sum", "of": ["grown", "cut"]}])
    rules = [
        {"driver": "grown", "grow": 10},
        {"driver": "reached", "reach": 20, "by": 2005},
        {"driver": "cut", "change": -100, "by": 2007},
        {"driver": "held", "hold": True},
    ]
    table = pd.DataFrame({"region": "Here", "year": [2003, 2005], "tabled": [10.0, 30.0]})
    paths = fitted("elasticity", dataset).forecast(2006, scenarios={"rules": rules, "table": table}).drivers
    expected = [[11, 15, 7.5, 10, 20, 19.5], [12.1, 20, 5, 10, 30, 18.1], [13.31, 20, 2.5, 10, 30, 16.81]]
    np.testing.assert_allclose(
        paths.query("year > 2003").pivot(index="year", columns="driver", values="value")[list(drivers)], expected
    )


def test_a_forecast_joins_the_last_year_and_its_parts_sum():
    values = fitted("ratio").forecast(2030, scenarios="hold").frame
    wide = values.pivot(index="year", columns="target", values="predicted")
    np.testing.assert_allclose(wide["total"], LAST["total"])
    np.testing.assert_allclose(wide.drop(columns="total").sum(axis=1), wide["total"])


def test_projected_drivers_widen_the_band_and_known_ones_make_a_nowcast():
    frame = panel()
    frame.loc[frame["year"] > 2013, ["total", "coal", "oil", "land"]] = np.nan
    found = fitted("ratio", dataset_of(frame, region="Norway")).forecast(2030)
    total, marks = found.frame.query("target == 'total'").set_index("year"), found.marks.set_index("year")
    assert marks["drivers"].loc[:2016].tolist() == ["observed", "observed", "projected"]
    assert marks["beyond_backtest"].idxmax() == 2013 + 11
    width = np.log(total["upper"] / total["lower"])
    assert width.is_monotonic_increasing and width[2016] > 2 * width[2015]


def test_less_coal_gives_less_emissions_and_is_marked_as_out_of_range():
    model, rules = fitted("ratio"), [{"driver": "coal_use", "change": -90, "by": 2030}]
    less = model.forecast(2030, scenarios={"rules": rules, "otherwise": "hold"})
    total, coal = LAST[["total", "coal"]]
    assert less.frame.query("target == 'total'")["predicted"].iloc[-1] == pytest.approx(total - 0.9 * coal)
    assert "coal_use" in less.marks["outside_range"].iloc[-1]
    moved = model.forecast(2030, scenarios="hold").sensitivity.set_index("driver")["change"]
    assert moved[["coal_use", "gdp"]].tolist() == pytest.approx([0.1 * coal, 0])


def test_a_sector_that_nothing_bears_on_is_trend_only():
    influences = [{"drivers": ["gdp"], "parts": ["oil"]}]
    assert trend_only(dataset_of(panel(), influences=influences)) == ["land", "residual"]


def test_lmdi_splits_a_change_without_remainder():
    # Population and GDP per head double, energy per unit of GDP halves: each is worth ln 2 of a change of ln 2.
    parts = kaya.contributions(np.array([1.0, 10, 5, 100]), np.array([2.0, 40, 10, 200]))
    np.testing.assert_allclose(parts, [100, 100, -100, 0], atol=1e-9)


def test_quality_checks_find_gaps_jumps_and_disguises():
    frame = panel()
    frame["per_gdp"], frame["in_kt"] = frame["total"] / frame["gdp"], frame["total"] * 1000
    assert disguised(dataset_of(frame, drivers=["coal_use", "oil_use", "in_kt"])) == ["in_kt"]
    assert "per_gdp" in disguised(dataset_of(frame, drivers=["coal_use", "oil_use", "gdp", "per_gdp"]))
    frame.loc[3, "oil"], frame.loc[10:15, "coal"] = np.nan, frame.loc[10:15, "coal"] * 10
    assert coverage(frame).set_index("series")["gaps"].loc[lambda gaps: gaps > 0].to_dict() == {"oil": 1}
    assert jumps(frame)[["series", "region", "year"]].to_numpy().tolist() == [["coal", "Norway", 2010]]


def test_a_stated_phase_out_is_not_taken_for_a_break_in_the_data():
    ended = {"rules": [{"driver": "coal_use", "reach": 0, "by": 2016}], "otherwise": "hold"}
    assert fitted("ratio").forecast(2017, scenarios=ended).frame.query("target == 'coal'")["predicted"].tolist() == [
        0,
        0,
    ]


def test_a_discontinued_sector_is_not_forecast_and_a_late_one_is():
    frame = panel()
    dropped = frame["year"] > 2004
    frame.loc[dropped, "total"] -= frame.loc[dropped, "coal"]
    frame.loc[dropped, "coal"] = frame.loc[frame["year"] > 2013, "land"] = np.nan
    values = fitted("ratio", dataset_of(frame, region="Norway")).forecast(2016, scenarios="hold").frame
    predicted = values.set_index("target")["predicted"]
    assert set(predicted.index) == {"total", "oil", "land", "residual"}
    assert predicted["oil"] == pytest.approx(frame["oil"][15], rel=0.1)


def test_an_empty_driver_is_not_zero_in_a_year_that_is_not_published_yet():
    frame = panel(("Norway",))
    frame.loc[[0, 15], "coal_use"] = frame.loc[15, ["total", "coal", "oil", "land"]] = np.nan
    drivers = dataset_of(frame, empty_is_zero=["coal_use"]).filled_drivers[0, :, 0]
    assert (drivers[0], drivers[15]) == (0, frame["coal_use"][14])
