"""Scenarios obey arithmetic, on a table whose emission factors and elasticities are known."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import ENERGY_ROLES, FACTORS, energy, energy_data, wide

from co2cast import Dataset, Model, UserError, backtest
from co2cast.evaluation.evaluation import Evaluation
from co2cast.evaluation.importance import explain, unclear
from co2cast.evaluation.splits import Backtest
from co2cast.outlook.effects import effects
from co2cast.reporting import outlook_figures, outlook_text

HERE, END = "r5", 2035
LAST = energy().query("year == 2020").set_index("region")
SUPPLIES, PARTS = ENERGY_ROLES["balances"][0]["supplies"], ENERGY_ROLES["parts"]


@pytest.fixture(scope="module", params=["elasticity", "wmtl_growth", "auto"])
def model(request):
    return Model(request.param).fit(energy_data())


@pytest.fixture(scope="module")
def simple():
    return Model("elasticity").fit(energy_data())


def run(model, *rules, region=HERE, **scenario):
    return model.forecast(END, regions=region, scenarios={"rules": list(rules), **scenario})


def final(outlook):
    """Every series and driver in the last year."""
    drivers = outlook.drivers.query("year == @END").set_index("driver")["value"]
    return pd.concat([wide(outlook.frame).iloc[-1], drivers])


def to(driver, value):
    return {"driver": driver, "reach": value, "by": 2030, "then": "hold"}


def test_emission_factors_and_elasticities_are_recovered(simple):
    outlook = simple.forecast()
    assert outlook.factors.set_index("driver")["factor"].to_dict() == pytest.approx(FACTORS, rel=0.05)
    assert outlook.elasticities.set_index("driver")["elasticity"]["gdp"] == pytest.approx(0.7, abs=0.08)


def test_the_users_weights_are_used_as_given():
    activities = [{"part": "power", "drivers": ["gas_twh", "coal_twh"], "weights": [1, 4]}]
    model, last = Model("ratio").fit(energy_data(activities=activities)), LAST.loc[HERE]
    power = final(run(model, to("coal_twh", 0), otherwise="hold"))["power"]
    assert power == pytest.approx(last["power"] * last["gas_twh"] / (last["gas_twh"] + 4 * last["coal_twh"]))


def test_coal_that_becomes_gas_saves_the_difference_and_no_other_sector_moves(model):
    coal, gas = LAST.loc[HERE, ["coal_twh", "gas_twh"]]
    base, switched = (
        final(run(model, *rules, otherwise="hold")) for rules in ([], [to("coal_twh", 0), to("gas_twh", gas + coal)])
    )
    assert base["total"] - switched["total"] == pytest.approx(0.6 * coal, rel=0.1)
    assert switched[["transport", "farming"]].tolist() == base[["transport", "farming"]].tolist()


@pytest.mark.parametrize("by", [2021, 2030])
def test_a_stated_change_in_fuel_passes_through_in_full(model, by):
    halved = [{"driver": fuel, "change": -50, "by": by} for fuel in FACTORS]
    base, half = (
        wide(run(model, *rules, otherwise="hold").frame).xs(by, level="year")["power"].item() for rules in ([], halved)
    )
    assert half == pytest.approx(base / 2, rel=0.01)
    assert final(run(model, *(to(fuel, 0) for fuel in FACTORS)))["power"] == 0


def test_wind_displaces_fuel_pro_rata_and_a_surplus_is_reported(model):
    last = LAST.loc[HERE]
    base, windy = (
        final(run(model, *rules, otherwise="hold_demand")) for rules in ([], [to("wind_twh", last["wind_twh"] + 50)])
    )
    assert windy["coal_twh"] / windy["gas_twh"] == pytest.approx(last["coal_twh"] / last["gas_twh"])
    assert base["total"] - windy["total"] == pytest.approx(50 * last["power"] / last[list(FACTORS)].sum(), rel=0.1)

    too_much = run(model, to("wind_twh", 2000), otherwise="hold_demand")
    assert final(too_much)[[*FACTORS, "power"]].tolist() == [0, 0, 0]
    assert too_much.balances["surplus"].iloc[-1] == pytest.approx(2000 - last[["wind_twh", *FACTORS]].sum())
    assert "surplus" in " ".join(outlook_text.cautions(too_much))


def test_growth_needs_energy(model):
    base, faster = final(run(model)), final(run(model, {"driver": "gdp", "faster": 1}))
    assert faster["gdp"] == pytest.approx(base["gdp"] * 1.01**15)
    assert faster[SUPPLIES].sum() / base[SUPPLIES].sum() == pytest.approx(1.01 ** (15 * 0.7), rel=0.02)
    assert faster["power"] > 1.1 * base["power"] and faster[["wind_twh", "farming"]].equals(
        base[["wind_twh", "farming"]]
    )


@pytest.mark.parametrize("region", ["r0", "r1"])
@pytest.mark.parametrize("name", ["elasticity", "wmtl_growth", "auto"])
def test_a_fuel_that_was_zero_or_negligible_emits_at_the_pooled_factor(name, region):
    frame = energy(8, range(2008, 2021)).assign(
        coal=lambda rows: rows["coal_twh"], gas=lambda rows: 0.4 * rows["gas_twh"]
    )
    activities = [{"part": part, "drivers": [f"{part}_twh"]} for part in ("coal", "gas")]
    data = Dataset.from_frame(
        frame.drop(columns="total"), parts=["coal", "gas"], drivers=list(FACTORS), activities=activities
    )
    row = (
        run(Model(name).fit(data), to("coal_twh", 100), region=region, otherwise="hold")
        .frame.query("target == 'coal'")
        .iloc[-1]
    )
    assert row["predicted"] == pytest.approx(100, rel=0.05) and row["lower"] < row["predicted"] < row["upper"]


@pytest.mark.parametrize("sink", [-30, -250])
@pytest.mark.parametrize("name", ["elasticity", "wmtl_growth", "auto"])
def test_a_net_total_crosses_zero_and_falls_with_its_fuel(name, sink):
    frame = (
        energy(6)
        .query("region == @HERE")
        .assign(fossil=lambda rows: 100 * rows["power"] / rows["power"].iloc[-1], land=sink)
    )
    activities = [{"part": part, "drivers": ["coal_twh"]} for part in ("fossil", "net")]
    data = Dataset.from_frame(
        frame, target="net", parts=["fossil", "land"], drivers=["coal_twh"], activities=activities
    )
    model = Model(name).fit(data)
    base, cut = (
        final(run(model, *rules, otherwise="hold"))
        for rules in ([], [{"driver": "coal_twh", "change": -85, "by": END}])
    )
    assert cut["land"] == pytest.approx(sink, rel=0.02) and cut["fossil"] == pytest.approx(
        0.15 * base["fossil"], rel=0.05
    )
    assert cut["net"] == pytest.approx(cut["fossil"] + cut["land"]) and cut["net"] < 0


RULES = st.dictionaries(st.sampled_from(ENERGY_ROLES["drivers"]), st.floats(-100, 150), max_size=4)


@settings(max_examples=12)
@given(
    changes=RULES,
    lever=st.sampled_from(ENERGY_ROLES["drivers"]),
    otherwise=st.sampled_from(["trend", "hold", "hold_demand"]),
    region=st.integers(0, 11),
)
def test_any_scenario_adds_up_balances_keeps_signs_and_leaves_other_parts_alone(
    model, changes, lever, otherwise, region
):
    def outlook(extra):
        percents = {name: value if name in SUPPLIES else value / 3 for name, value in ({lever: 0} | changes).items()}
        rules = [
            {"driver": name, "change": value + extra * (name == lever), "by": 2030} for name, value in percents.items()
        ]
        return run(model, *rules, region=f"r{region}", otherwise=otherwise)

    less, more = outlook(0), outlook(20)
    values, drivers = (
        wide(less.frame),
        less.drivers.query("year > 2020").pivot(index="year", columns="driver", values="value"),
    )
    np.testing.assert_allclose(values[PARTS].sum(axis=1), values["total"])
    assert (drivers >= 0).all().all() and (values >= 0).all().all()
    if otherwise != "hold":
        np.testing.assert_allclose(drivers[SUPPLIES].sum(axis=1), less.balances["demand"] + less.balances["surplus"])
        free = [fuel for fuel in FACTORS if fuel not in (*changes, lever) and LAST.loc[f"r{region}", fuel] > 0]
        assert not free or {*changes, lever} & set(FACTORS) or (less.balances["surplus"] >= 0).all()

    moved = wide(more.frame) - values
    bears_on = {"gdp": ["power", "transport"], "population": PARTS}.get(lever, ["power"])
    assert (moved.drop(columns=["total", *bears_on]).abs() < 1e-9).all().all()
    if lever not in SUPPLIES or (lever in FACTORS and otherwise == "hold"):
        assert (moved >= -1e-9).all().all()
    elif lever not in FACTORS:
        assert (moved <= 1e-9).all().all()


def test_a_regressor_keeps_declared_signs_too():
    model = Model("boosting", max_iter=5).fit(energy_data(energy(6)))
    totals = [
        final(run(model, {"driver": "population", "faster": pace}, otherwise="hold")) for pace in (-1, -0.3, 0, 0.4, 1)
    ]
    assert (pd.DataFrame(totals)[["total", *PARTS]].diff().iloc[1:] >= 0).all().all()


def test_a_sector_takes_its_own_path_and_the_total_moves_by_as_much(simple):
    base, own = run(simple), run(simple, {"series": "transport", "change": -70, "by": END})
    moved = final(own) - final(base)
    assert final(own)["transport"] == pytest.approx(0.3 * LAST.loc[HERE, "transport"])
    assert moved["total"] == pytest.approx(moved["transport"]) and moved[["power", "farming"]].tolist() == [0, 0]
    widths = [(wide(each.frame, "upper") - wide(each.frame, "lower")).iloc[-1] for each in (base, own)]
    assert widths[1]["transport"] / final(own)["transport"] == pytest.approx(
        widths[0]["transport"] / final(base)["transport"]
    )


def test_a_scenario_extends_another_and_its_own_rules_win(simple):
    scenarios = {
        "first": {"rules": [to("coal_twh", 10), to("wind_twh", 99)], "otherwise": "hold"},
        "second": {"extends": "first", "rules": [to("coal_twh", 0)]},
    }
    drivers = simple.forecast(END, regions=HERE, scenarios=scenarios).drivers.query("scenario == 'second'")
    last = drivers.query("year == @END").set_index("driver")
    assert last["value"][["coal_twh", "wind_twh", "gas_twh"]].tolist() == pytest.approx(
        [0, 99, LAST.loc[HERE, "gas_twh"]]
    )
    with pytest.raises(UserError, match="extends itself: first -> second -> first"):
        simple.forecast(scenarios=scenarios | {"first": {"extends": "second"}})


def test_every_driver_is_marked_and_drawn(simple):
    outlook = run(simple, to("coal_twh", 0) | {"replaced_by": {"gas_twh": 1}})
    sources = outlook.drivers.groupby(["driver", outlook.drivers["year"] > 2020])["source"].agg(set)
    assert [sources["coal_twh", False], sources["coal_twh", True], sources["gas_twh", True]] == [
        {"observed"},
        {"stated"},
        {"following"},
    ]
    [legend] = outlook_figures.drivers(outlook).legends
    assert [text.get_text() for text in legend.get_texts()][:3] == ["Known", "Set by the scenario", "Follows"]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"driver": "coal_twh", "change": -150, "by": 2030}, "'coal_twh' of r5 in 2027.*is negative"),
        ({"series": "power", "change": -150, "by": 2030}, "through zero"),
        ({"series": "total", "grow": 1}, "Only a part"),
        ({"driver": "power", "grow": 1}, "series: power"),
        ({"driver": "gdp", "reach": 1e9, "by": 2021}, "Check its unit"),
    ],
)
def test_an_impossible_rule_is_refused(simple, rule, cause):
    with pytest.raises(UserError, match=cause):
        run(simple, rule)


def test_a_driver_with_no_path_is_refused_and_one_whose_path_is_held_is_named(simple):
    with pytest.raises(UserError, match=r"'wind_twh', which has no path.*balances"):
        run(Model("ratio").fit(energy_data(balances=[])), to("wind_twh", 99))
    assert "wind_twh cannot act on fuel use" in outlook_text.finding(run(simple, to("wind_twh", 99), otherwise="hold"))
    assert "cannot act" not in outlook_text.finding(run(simple, to("wind_twh", 99), otherwise="hold_demand"))


def test_effects_are_per_cent_per_per_cent_held_and_following(model):
    found = effects(model.fitted, model.data).set_index(["driver", "series"])
    assert found.loc[[(fuel, "power") for fuel in FACTORS], "held"].sum() == pytest.approx(1, abs=0.02)
    assert 0.1 < found.loc[("gdp", "transport"), "held"] < 0.5 and found.loc[("gdp", "transport"), "imposed"] == 1
    assert found.loc[("wind_twh", "power"), "held"] == 0 > found.loc[("wind_twh", "power"), "following"]
    assert found.loc[("gdp", "power"), "held"] == 0 < found.loc[("gdp", "power"), "following"]
    assert not found.loc["wind_twh"].loc[["transport", "farming"]].any().any()


def test_importance_marks_imposed_signs_and_gives_none_to_a_driver_with_no_path():
    data = energy_data()
    evaluation = Evaluation(data, Backtest(horizons=(1,)))
    fits = [evaluation.fit(Model("elasticity"), bands=False)]
    power, transport, farming = (
        explain(evaluation, fits, data.series.index(name), repeats=3).drivers for name in PARTS
    )
    assert transport.iloc[0][["driver", "imposed"]].tolist() == ["gdp", True] and not unclear(power)
    assert not transport.set_index("driver").loc[SUPPLIES, "importance"].any()
    assert "No driver is clearly important" in unclear(farming)


def test_known_gdp_helps_through_the_links_and_no_other_later_driver_is_seen():
    def tested(frame, drivers):
        return backtest(energy_data(frame), "elasticity", horizons=5, first_year=2017, drivers=drivers).predictions

    frame = energy()
    given_gdp, nothing = tested(frame, ["gdp"]), tested(frame, "projected")
    errors = [
        (each["predicted"] - each["actual"]).abs()[each["target"] == "power"].mean() for each in (given_gdp, nothing)
    ]
    assert errors[0] < 0.95 * errors[1]
    assert (given_gdp["upper"] - given_gdp["lower"]).mean() < (nothing["upper"] - nothing["lower"]).mean()
    altered = frame.copy()
    altered.loc[frame["year"] > 2015, [*SUPPLIES, "population"]] *= 1.7
    pd.testing.assert_frame_equal(tested(altered, ["gdp"]), given_gdp)


def test_a_sectors_certain_path_leaves_the_others_futures_as_they_were(simple):
    scenarios = {"trend": {}, "cut": {"rules": [{"series": "transport", "change": -5, "by": 2030}], "certain": True}}
    outlook = simple.forecast(2030, scenarios=scenarios, regions=HERE)
    bands = outlook.frame.query("year == 2030").set_index(["scenario", "target"])[["lower", "upper"]]
    pd.testing.assert_frame_equal(
        bands.loc["cut"].loc[["power", "farming"]], bands.loc["trend"].loc[["power", "farming"]]
    )
    paths = outlook.paths(4000).query("year == 2030").set_index(["scenario", "target"])["value"].sort_index()
    assert (
        paths["cut", "power"].tolist() == paths["trend", "power"].tolist() and paths["cut", "transport"].nunique() == 1
    )
    assert bands.loc[("cut", "total"), :].tolist() == pytest.approx(
        paths["cut", "total"].quantile([0.05, 0.95]).tolist(), rel=0.03
    )
