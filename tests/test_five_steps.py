"""A forecast is its base path unless something is stated, and every declared sum holds."""

import numpy as np
import pandas as pd
import pytest
from tables import ENERGY_ROLES, energy, energy_data, series, wide

from co2cast import Dataset, Model, UserError, starter
from co2cast.base_path.path import continued, years_ahead
from co2cast.forecasters import catalog
from co2cast.forecasters.response import Response, responded

PARTS = ENERGY_ROLES["parts"]
HALF_COAL = {"rules": [{"driver": "coal_twh", "change": -50, "by": 2030}], "otherwise": "hold"}
SMALL = energy(4, range(2005, 2021))


def trend_of(model, until):
    """The totals that the trend alone gives."""
    data = model.data
    rows = years_ahead(data, np.flatnonzero(data.reported), until)
    return model.fitted.trend.predict(data, rows)[:, 0]


def totals(outlook):
    return outlook.frame.query("target == @outlook.dataset.total and region in @outlook.dataset.regions")["predicted"]


@pytest.fixture(scope="module")
def world():
    return Model("auto").fit(Dataset.from_frame(starter(), **catalog.entry("data", "starter") | {"region": "all"}))


def test_a_path_goes_on_from_its_last_known_value_by_hand():
    data = series([1, 1])
    rows = years_ahead(data, np.array([0]), 2005)
    path = np.array([[10, -4], [20, -2], [30, 0], [40, 2.0]])
    known = np.array([[np.nan, -5], [10, np.nan], [np.nan, np.nan], [np.nan, np.nan]])
    assert continued(rows, path, known).tolist() == [[10, -5], [10, -3], [15, -1], [20, 1]]


def test_a_fall_is_taken_in_proportion_and_a_rise_is_added():
    data = series([1, 1])
    rows = years_ahead(data, np.array([0]), 2004)
    base, on_base = np.full((3, 1), 80.0), np.full((3, 1), 100.0)
    assert responded(data, rows, base, on_base, np.array([[0], [50], [130.0]])).ravel().tolist() == [0, 40, 110]
    sink = series([-1, -1])
    assert responded(sink, rows, -base, -on_base, np.full((3, 1), -130.0)).ravel().tolist() == [-110] * 3


def test_with_nothing_stated_the_forecast_is_the_trend_and_no_net_runs(world, monkeypatch):
    monkeypatch.setattr(Response, "_raw", None)
    assert totals(world.forecast(2045)).tolist() == pytest.approx(trend_of(world, 2045), rel=1e-9)


def test_a_country_whose_trend_only_falls_has_no_hump_in_its_emissions_or_its_fuels(world):
    outlook = world.forecast(2045)
    emissions = wide(outlook.frame)["co2_mt"].unstack().droplevel(0)
    energy_use = outlook.drivers.query("driver == 'energy_twh' and year >= 2016").pivot(index="region", columns="year")
    falls = (emissions.diff(axis=1).iloc[:, 1:] < 0).all(axis=1)
    assert falls.sum() > 15
    paths = energy_use["value"][falls]
    assert (paths.max(axis=1) < 1.02 * paths[[2016, 2045]].max(axis=1)).all()


def test_a_scenario_that_states_every_driver_is_close_to_a_prediction(world):
    drivers = starter().set_index(["year", "country"])[["population", "gdp_usd2011", "energy_twh"]]
    rows = (drivers.loc[2016] * (drivers.loc[2016] / drivers.loc[2006]) ** 0.5).reset_index().assign(year=2026)
    stated = world.forecast(2026, scenarios={"table": rows}).frame.query("target == 'co2_mt' and year == 2026")
    predicted = world.predict(rows).set_index(rows["country"])["co2_mt"]
    assert (stated.set_index("region")["predicted"] / predicted - 1).abs().median() < 0.03


@pytest.mark.parametrize("name", ["gp", "ridge", "ols"])
def test_a_level_model_forecasts_from_the_same_base_path(name):
    found, expected = (Model(each).fit(energy_data(SMALL, region="r2")).forecast(2040) for each in (name, "elasticity"))
    assert found.frame["predicted"].tolist() == pytest.approx(expected.frame["predicted"].tolist())


def test_a_level_model_answers_a_scenario_rightly_or_refuses_it():
    roles = {"target": "power", "drivers": ["coal_twh"], "activities": [{"part": "power", "drivers": ["coal_twh"]}]}
    here = SMALL.query("region == 'r2'")
    right = Model("ols").fit(Dataset.from_frame(here.assign(power=here["coal_twh"] * 0.9 + here["gdp"] / 1e4), **roles))
    halved = right.forecast(2030, scenarios=HALF_COAL).frame["predicted"].iloc[-1]
    assert halved == pytest.approx(0.45 * here["coal_twh"].iloc[-1], rel=0.05)
    for power in (400 - here["coal_twh"], 400 + here["coal_twh"] / 100):
        wrong = Model("ols").fit(Dataset.from_frame(here.assign(power=power), **roles))
        with pytest.raises(UserError, match="coal_twh"):
            wrong.forecast(2030, scenarios=HALF_COAL)


@pytest.mark.parametrize("name", ["last", "drift", "damped"])
def test_a_rule_of_thumb_refuses_a_driver_that_it_would_ignore_but_takes_a_sectors_path(name):
    model = Model(name).fit(energy_data(SMALL, region="r2"))
    with pytest.raises(UserError, match="coal_twh"):
        model.forecast(2030, scenarios=HALF_COAL)
    closed = model.forecast(2030, scenarios={"rules": [{"series": "power", "reach": 0, "by": 2030}]})
    assert wide(closed.frame)["power"].iloc[-1] == 0


NESTED = [
    {"total": "net", "of": ["total", "land"]},
    {"total": "transport", "of": ["road", "air"]},
    {"total": "traded", "of": ["power", "air"]},
]


@pytest.mark.parametrize("name", ["elasticity", "ridge"])
def test_every_declared_sum_holds_at_any_depth_on_every_path(name):
    share = 0.7 + 0.1 * np.sin(SMALL["year"])
    frame = SMALL.assign(road=share * SMALL["transport"], air=(1 - share) * SMALL["transport"], land=-30 * share)
    policy = [{"name": series, "series": series, "value": 100, "year": 2035} for series in ("net", "traded")]
    data = Dataset.from_frame(frame, **ENERGY_ROLES, sums=NESTED, policy=policy, region="r2")
    model = Model(name).fit(data)
    scenarios = {
        "trend": {},
        "a term": {"rules": [{"series": "road", "change": -80, "by": 2030}]},
        "a sum": {"rules": [{"series": "transport", "change": -80, "by": 2035}]},
    } | ({"a fuel": HALF_COAL} if name == "elasticity" else {})
    outlook = model.forecast(2035, scenarios=scenarios)

    paths = outlook.paths(20).pivot(index=["scenario", "path", "year"], columns="target", values="value")
    for values in (wide(outlook.frame), paths, model.predict(frame.query("region == 'r2'"))):
        for rule in (*NESTED, {"total": "total", "of": PARTS}):
            np.testing.assert_allclose(values[rule["of"]].sum(axis=1), values[rule["total"]])

    final = wide(outlook.frame).xs(2035, level="year").droplevel("region")
    assert final.loc["a sum", "transport"] == pytest.approx(0.2 * frame.query("region == 'r2'")["transport"].iloc[-1])
    assert (final["net"] - final["total"]).tolist() == pytest.approx([final.loc["trend", "land"]] * len(final))
    assessed = outlook.targets.set_index(["name", "scenario"])
    assert assessed.loc["net", "predicted"].to_dict() == pytest.approx(final["net"].to_dict())
    assert (assessed["lower"] < assessed["predicted"]).all() and (assessed["predicted"] < assessed["upper"]).all()


def test_what_a_subtotal_has_beyond_its_terms_stays():
    frame = SMALL.assign(road=SMALL["transport"] / 2, air=SMALL["transport"] / 2 - 3)
    data = Dataset.from_frame(frame, **ENERGY_ROLES, sums=NESTED[1:2], region="r2")
    values = wide(Model("elasticity").fit(data).forecast(2030).frame)
    np.testing.assert_allclose(values["transport"] - values["road"] - values["air"], 3)


SECTORS = "energy_ind manufacturing transport buildings_other processes agriculture waste other_energy"
REAL_TABLES = {
    "world_long": catalog.entry("data", "world_fuel"),
    "world_fuel": catalog.entry("data", "world_fuel"),
    "inventories": {"target": "ghg_mt", "parts": [f"{name}_mt" for name in SECTORS.split()]},
    "world": {"target": "co2_total_mt"},
    "sweden": catalog.entry("data", "sweden"),
    "china": catalog.entry("data", "china"),
    "opec": catalog.entry("data", "opec"),
}


@pytest.mark.parametrize("name", REAL_TABLES)
def test_every_real_region_is_forecast_by_its_base_path(name, shared):
    frame = pd.read_csv(shared / "data" / f"{name}.csv")
    data = Dataset.from_frame(frame, **REAL_TABLES[name] | {"region": "all", "policy": []})
    [fitted] = Model("elasticity").method.fit_views([data], modes=["projected"])
    outlook = Model("elasticity").holding(fitted).forecast(2040)
    assert [each.region for each in outlook.set_aside] == (["United States"] if name == "inventories" else [])
    [tables] = outlook.by_scenario
    np.testing.assert_allclose(tables.spread.central, outlook.base.emissions, rtol=1e-9, atol=1e-9)
    assert np.isfinite(tables.spread.central[:, 0]).all()
