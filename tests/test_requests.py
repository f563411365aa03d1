"""What is asked of a model is used as given, or refused."""

import numpy as np
import pandas as pd
import pytest
from tables import ROLES, dataset_of, panel

from co2cast import Caution, Model, UserError, backtest

ROW = {"year": 2016, "coal_use": 100.0, "oil_use": 100.0, "gdp": 100.0}


@pytest.fixture(scope="module")
def model():
    return Model("elasticity").fit(dataset_of(panel(), region="Chile", empty_is_zero=["coal_use"]))


def ask(model, **cells):
    return model.predict(pd.DataFrame([ROW | cells])).iloc[0]


@pytest.mark.parametrize("header", ["country", "Country Name", "geo", "REF_AREA", "iso_code", "Entity", "whatever"])
@pytest.mark.parametrize("name", ["Norway", "norway", "NO", "NOR"])
def test_a_region_is_found_under_any_header(header, name, model):
    assert ask(model, **{header: name})["total"] == ask(model, region="Norway")["total"] != ask(model)["total"]


def test_a_region_that_is_no_country_is_found_under_any_header():
    frame = panel().replace({"region": {"Chile": "North", "Norway": "South", "Namibia": "East"}})
    model = Model("ratio").fit(dataset_of(frame, region="North"))
    assert ask(model, whatever="south")["total"] == ask(model, region="South")["total"] != ask(model)["total"]


def test_a_region_and_a_year_may_be_in_the_index_or_a_date(model):
    expected, row = ask(model, region="Norway")["total"], pd.DataFrame([ROW | {"region": "Norway"}])
    for frame in (
        row.set_index(["region", "year"]),
        row.set_index("region").rename_axis(None),
        row.set_index("year").rename_axis(None),
        row.assign(year=pd.Timestamp("2016-01-01")),
        row.convert_dtypes().astype({"region": "category"}),
    ):
        answer = model.predict(frame)
        assert answer["total"].item() == expected and answer.index.equals(frame.index)


@pytest.mark.parametrize(
    "remarks",
    [
        {},
        {"estimated": "no"},
        {"estimated": "No"},
        {"unit": "Mt"},
        {"measured_in": "Mt"},
        {"flag": "NO"},
        {"area": 756.1, "geo": "CL"},
        {"country": "Chile", "partner": "Norway"},
    ],
)
def test_rows_that_name_no_other_region_get_the_reported_one(remarks, model):
    assert ask(model, **remarks)["total"] == ask(model, region="Chile")["total"]


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"nation": "Norwya"}, "Did you mean 'Norway'"),
        ({"whatever": "Peru"}, "Unknown region 'Peru'"),
        ({"place": "Norwya"}, "Did you mean 'Norway'"),
        ({"seller": "Norway", "buyer": "Chile"}, "name different regions"),
        ({"m49": 578}, "Unknown region '578'"),
        ({"region": "Norway", "iso": "CHL"}, "name different regions"),
        ({"region": "Norway", "iso": "PER"}, "Unknown region 'PER'"),
        ({"region": None}, "names no region"),
        ({"oil_use": True}, "True is not a finite number"),
        ({"oil_use": np.inf}, "inf is not a finite number"),
        ({"oil_use": 1e6}, "times anything on record"),
        ({"oil_use": -1}, "is negative"),
        ({"year": 2016.5}, "is not a year"),
    ],
)
def test_what_cannot_be_meant_is_refused(cells, cause, model):
    with pytest.raises(UserError, match=cause):
        ask(model, **cells)


def test_a_stated_fuel_is_taken_as_stated(model):
    none, little, twice = (ask(model, coal_use=value)["coal"] for value in (0, 2, 4))
    assert none == 0 and twice == pytest.approx(2 * little, rel=0.05)


def test_no_fuel_raises_no_doubt_about_units(model):
    with pytest.warns(Caution, match=r"units: oil_use\.$"):
        model.predict(pd.DataFrame([ROW | {"coal_use": 0, "oil_use": 1}]))


def test_an_empty_driver_is_zero_if_so_declared_and_else_its_last_value(model):
    last = panel().query("region == 'Chile'").iloc[-1]
    assert ask(model, coal_use=None, oil_use=None).equals(ask(model, coal_use=0, oil_use=last["oil_use"]))


def test_a_model_of_levels_is_scored_on_what_it_forecasts():
    frame = panel()
    scored = backtest(dataset_of(frame), "ridge", horizons=1, first_year=2015).predictions
    frame.loc[frame["year"] == 2015, ["total", *ROLES["subtasks"]]] = np.nan
    forecast = Model("ridge").fit(dataset_of(frame)).forecast(2015).frame
    both = scored.merge(forecast, on=["region", "target", "year"])
    assert len(both) == len(scored)
    np.testing.assert_allclose(both["predicted_x"], both["predicted_y"])


def test_parts_that_are_known_beyond_the_total_stand():
    frame = panel()
    frame.loc[frame["year"] > 2011, "total"] = np.nan
    forecast = Model("elasticity").fit(dataset_of(frame, region="Chile")).forecast(2016).frame
    known = frame.query("region == 'Chile' and year > 2011")["coal"]
    np.testing.assert_allclose(forecast.query("target == 'coal' and year < 2016")["predicted"], known)


@pytest.mark.parametrize("step", [1, -1])
def test_sums_may_be_declared_in_any_order(step):
    sums = [{"total": "inputs", "of": ["fuel", "gdp"]}, {"total": "fuel", "of": ["coal_use", "oil_use"]}][::step]
    data = dataset_of(panel(), drivers=[*ROLES["drivers"], "fuel", "inputs"], sums=sums, region="Chile")
    drivers = (
        Model("ratio").fit(data).forecast(2020, scenarios={"rules": [{"driver": "coal_use", "grow": -30}]}).drivers
    )
    paths = drivers.pivot(index="year", columns="driver", values="value")
    np.testing.assert_allclose(paths["inputs"], paths[ROLES["drivers"]].sum(axis=1))


def test_the_order_of_rows_and_columns_changes_nothing(model):
    frame = panel().sample(frac=1, random_state=0).iloc[:, ::-1]
    roles = {"drivers": ROLES["drivers"][::-1], "region": "Chile", "empty_is_zero": ["coal_use"]}
    shuffled = Model("elasticity").fit(dataset_of(frame, **roles))
    pd.testing.assert_frame_equal(shuffled.forecast(2030).frame, model.forecast(2030).frame)


def test_a_scenario_table_for_another_region_is_refused(model):
    table = pd.DataFrame({"region": ["Norway"], "year": [2020], "gdp": [100.0]})
    with pytest.raises(UserError, match="about Norway, but the forecast is of Chile"):
        model.forecast(2020, scenarios={"table": table})
