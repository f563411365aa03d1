"""Rules shaped like policy: milestones, regions, replacements and tables, and what each contributes."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import FACTORS, energy, energy_data

from co2cast import Model, UserError
from co2cast.reporting import outlook_text
from co2cast.reporting.wedge_chart import wedge_chart

HERE, END = "r5", 2040
LAST = energy().query("year == 2020").set_index("region")
POLICY = [
    {"name": "Ceiling", "series": "total", "base_year": 2020, "cut": 10, "year": 2035},
    {
        "name": "Budget",
        "series": "total",
        "budget": 14 * LAST["total"][HERE],
        "from_year": 2021,
        "year": 2035,
        "region": HERE,
    },
]
COAL_EXIT = {"driver": "coal_twh", "points": {2025: 0.3 * LAST["coal_twh"][HERE], 2030: 0}}


def fitted(name, **options):
    data = energy_data(
        policy=POLICY, groups=[{"name": "Pair", "regions": ["r2", "r3"]}], population="population", gdp="gdp"
    )
    return Model(name, **options).fit(data)


@pytest.fixture(scope="module")
def simple():
    return fitted("elasticity")


@pytest.fixture(scope="module", params=["elasticity", "auto", "boosting"])
def model(request, simple):
    options = {"auto": {"origins": 2}, "boosting": {"max_iter": 5}}
    return fitted(request.param, **options[request.param]) if request.param in options else simple


def run(model, *rules, regions=HERE, **scenario):
    return model.forecast(END, regions=regions, scenarios={"rules": list(rules), **scenario})


def paths(outlook, region=HERE):
    """(years, series and drivers)."""
    series = outlook.frame.query("region == @region").pivot(index="year", columns="target", values="predicted")
    return series.join(outlook.drivers.query("region == @region").pivot(index="year", columns="driver", values="value"))


@pytest.fixture(scope="module")
def base(simple):
    return paths(run(simple))


def test_milestones_are_joined_by_straight_lines(simple):
    coal = paths(run(simple, COAL_EXIT))["coal_twh"] / LAST["coal_twh"][HERE]
    assert coal[[2021, 2025, 2028, 2030, END]].tolist() == pytest.approx([0.86, 0.3, 0.12, 0, 0])


def test_a_rule_follows_the_base_path_before_its_start_and_after_its_end_unless_it_holds(simple, base):
    rule = {"driver": "gas_twh", "change": -50, "from": 2025, "by": 2030}
    gas = paths(run(simple, rule))["gas_twh"]
    on_base = base["gas_twh"]
    assert gas.loc[:2025].tolist() == pytest.approx(on_base.loc[:2025].tolist())
    assert gas[2030] == pytest.approx(on_base[2025] / 2)
    assert gas[END] / gas[2030] == pytest.approx(on_base[END] / on_base[2030])
    assert paths(run(simple, rule | {"then": "hold"}))["gas_twh"][END] == pytest.approx(gas[2030])


def test_a_cut_raises_no_other_fuel_and_the_result_says_what_it_needs(model):
    base = paths(run(model)).loc[END]
    outlook = run(model, COAL_EXIT)
    closed = paths(outlook).loc[END]
    assert closed[["gas_twh", "wind_twh"]].tolist() == base[["gas_twh", "wind_twh"]].tolist()
    assert base["total"] - closed["total"] == pytest.approx(base["coal_twh"] * FACTORS["coal_twh"], rel=0.1)
    assert outlook.balances["surplus"].iloc[-1] == pytest.approx(-base["coal_twh"])
    assert "needs more clean supply or saving" in " ".join(outlook_text.cautions(outlook))


def test_a_coal_exit_with_as_much_wind_saves_that_coal_once(model):
    base = paths(run(model))
    closed = paths(run(model, COAL_EXIT))
    wind = base["wind_twh"] + base["coal_twh"] - closed["coal_twh"]
    stated = run(model, COAL_EXIT, {"driver": "wind_twh", "points": wind.to_dict()})
    replaced = run(model, COAL_EXIT | {"replaced_by": {"wind_twh": 1}})
    for outlook in (stated, replaced):
        assert paths(outlook)["total"].to_numpy() == pytest.approx(closed["total"])
        assert paths(outlook)["wind_twh"].to_numpy() == pytest.approx(wind)
        assert not outlook.balances["surplus"].any()


def test_replacements_take_their_shares_of_the_gap_and_the_rest_is_saved(simple, base):
    outlook = run(simple, COAL_EXIT | {"replaced_by": {"wind_twh": 0.5, "gas_twh": 0.2}})
    moved = (paths(outlook) - base).loc[END] / base["coal_twh"][END]
    assert moved[["wind_twh", "gas_twh", "total"]].tolist() == pytest.approx([0.5, 0.2, -1 + 0.2 * 0.4], rel=0.05)
    assert not outlook.balances["surplus"].any()


@pytest.mark.parametrize(
    ("driver", "gap", "others"), [("wind_twh", -10, 10), ("wind_twh", 10, -10), ("gas_twh", 10, 0)]
)
def test_less_clean_supply_raises_fossil_fuels_and_more_of_any_supply_displaces_them(simple, base, driver, gap, others):
    moved = paths(run(simple, {"driver": driver, "points": (base[driver] + gap).to_dict()})) - base
    assert moved.loc[END, list(FACTORS)].sum() == pytest.approx(others, abs=1e-9)


def test_an_amount_is_shared_out_in_a_group_and_refused_for_several_regions(simple):
    rule = {"driver": "coal_twh", "reach": 100, "by": END}
    shares = LAST["coal_twh"][["r2", "r3"]] / LAST["coal_twh"][["r2", "r3"]].sum()
    for outlook in (run(simple, rule, regions="Pair"), run(simple, rule | {"region": "pair"}, regions="all")):
        assert [paths(outlook, name)["coal_twh"][END] for name in shares.index] == pytest.approx(100 * shares)
    with pytest.raises(UserError, match="Give it a `region`"):
        run(simple, rule, regions=["r2", "r5"])


def test_a_regions_own_rule_wins_and_leaves_the_others_alone(simple, base):
    halved = {"driver": "coal_twh", "change": -50, "by": END}
    outlook = run(simple, halved | {"change": -90, "region": "r2"}, halved, regions=["r2", HERE])
    ends = [paths(outlook, name)["coal_twh"][END] / LAST["coal_twh"][name] for name in ("r2", HERE)]
    assert ends == pytest.approx([0.1, 0.5])
    assert paths(run(simple, halved | {"region": "r2"}, regions=["r2", HERE])).equals(base)
    with pytest.raises(UserError, match="about r2"):
        run(simple, halved | {"region": "r2"})


def table(column, values, region=HERE, years=(2025, 2030)):
    return pd.DataFrame({"region": region, "year": years, column: np.array(values) * LAST[column][region]})


def test_a_childs_table_keeps_its_parents_path_for_another_region(simple):
    scenarios = {
        "parent": {"table": pd.concat([table("coal_twh", [0.8, 0.5], name) for name in ("r2", HERE)])},
        "child": {"extends": "parent", "table": table("coal_twh", [0.6, 0.1])},
    }
    drivers = simple.forecast(2030, regions=["r2", HERE], scenarios=scenarios).drivers
    ends = drivers.query("scenario == 'child' and year == 2030 and driver == 'coal_twh'").set_index("region")["value"]
    assert (ends / LAST["coal_twh"]).dropna().to_dict() == pytest.approx({"r2": 0.5, HERE: 0.1})


def test_a_table_of_faster_growth_raises_emissions_in_every_year_after_it_ends_too(model):
    base = paths(run(model))
    faster = pd.DataFrame({"gdp": base["gdp"].loc[:2030] * 1.01 ** np.arange(1, 11)}).reset_index()
    assert (paths(run(model, table=faster))["total"] > base["total"]).all()


def test_a_table_holds_sectors_too(simple):
    assert paths(run(simple, table=table("transport", [0.9, 0.5])))["transport"][2030] == pytest.approx(
        0.5 * LAST["transport"][HERE]
    )


@pytest.mark.parametrize("years", [(2020, 2030), (2025, 2030)])
@pytest.mark.parametrize(
    ("column", "factor"), [("coal_twh", 3.6), ("coal_twh", 0.0036), ("wind_twh", 9), ("population", 1e-3), ("gdp", 1.6)]
)
def test_a_table_in_another_unit_is_refused_unless_it_is_rebased(simple, base, column, factor, years):
    plan = table(column, [factor, 1.1 * factor], years=years)
    with pytest.raises(UserError, match=f"{plan[column][0]:,.6g}.*{LAST[column][HERE]:,.6g}".replace("+", r"\+")):
        run(simple, table=plan)
    start = LAST[column][HERE] if years[0] == 2020 else base[column][2025]
    assert paths(run(simple, table=plan, rebase=True))[column][2030] == pytest.approx(1.1 * start)


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"series": "transport", "reach": -70, "by": 2030}, "is negative"),
        ({"series": "power", "reach": 50_000, "by": 2030}, "Check its unit"),
        ({"driver": "wind_twh", "change": -150, "by": 2030}, "is negative"),
        ({"driver": "coal_twh", "points": {2015: 3}}, "too early"),
        ({"driver": "coal_twh", "points": {2030: 0}, "from": 2035}, "from must be before"),
        ({"driver": "coal_twh", "points": {2030: 0}, "replaced_by": {"wind": 1}}, "Did you mean 'wind_twh'"),
        ({"driver": "coal_twh", "points": {2030: 0}, "replaced_by": {"coal_twh": 1}}, "cannot also replace"),
    ],
)
def test_what_nobody_can_mean_is_refused(simple, rule, cause):
    with pytest.raises(UserError, match=cause):
        run(simple, rule)


def test_a_plan_is_as_uncertain_as_the_base_path_unless_it_is_certain(simple, base):
    rules = [{"series": name, "points": (0.8 * base[name]).to_dict()} for name in ("power", "transport", "farming")]
    trend, plan, certain = (
        each.frame.query("target == 'total'")[["lower", "upper"]].to_numpy()
        for each in (run(simple), run(simple, *rules), run(simple, *rules, certain=True))
    )
    assert plan == pytest.approx(0.8 * trend, rel=1e-3)
    assert certain[:, 0] == pytest.approx(certain[:, 1])


def test_a_fall_that_is_slower_than_the_base_paths_is_named_first(simple, base):
    assert base["gas_twh"][END] < 0.9 * LAST["gas_twh"][HERE]
    slow, fast = (run(simple, {"driver": "gas_twh", "change": change, "by": END}) for change in (-2, -90))
    assert "no cut" in outlook_text.finding(slow).split(". ")[0] and "no cut" not in outlook_text.finding(fast)


@settings(max_examples=5)
@given(
    st.dictionaries(
        st.sampled_from([*FACTORS, "gdp", "transport", "farming"]), st.floats(0.01, 20), min_size=1, max_size=3
    )
)
def test_cuts_never_raise_the_total_or_lower_the_odds_and_their_contributions_add_up(model, paces):
    rules = [
        {"series" if name in model.data.series else "driver": name, "faster": -pace / (5 if name == "gdp" else 1)}
        for name, pace in paces.items()
    ]
    outlook = model.forecast(2035, regions=HERE, scenarios={"trend": {}, "cut": {"rules": rules}})
    totals = outlook.frame.query("target == 'total'").pivot(index="year", columns="scenario", values="predicted")
    difference = totals["cut"] - totals["trend"]
    assert (difference <= 1e-9).all()
    odds = outlook.targets.pivot(index="name", columns="scenario", values="probability")
    assert (odds["cut"] >= odds["trend"]).all() and odds["trend"].between(0.01, 0.99).all()
    assert outlook.contributions.groupby("year")["change"].sum().to_numpy() == pytest.approx(difference, abs=1e-9)


def test_rules_that_overlap_share_their_effect_evenly_and_each_gets_a_wedge(simple, base):
    wind = {"driver": "wind_twh", "faster": 5}
    alone = [(paths(run(simple, rule)) - base)["total"][END] for rule in (COAL_EXIT, wind)]
    outlook = run(simple, COAL_EXIT, wind)
    overlap = (paths(outlook) - base)["total"][END] - sum(alone)
    found = outlook.contributions.query("year == @END").set_index("rule")["change"]
    assert overlap > 1 and found.to_dict() == pytest.approx(
        {"coal_twh": alone[0] + overlap / 2, "wind_twh": alone[1] + overlap / 2}
    )
    [legend] = wedge_chart(outlook).legends
    assert len(legend.get_texts()) == 4
