"""Sample paths, and the bands, odds, budgets and backcasts that come from them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import ENERGY_ROLES, energy, energy_data, series, wide

from co2cast import Dataset, Model, UserError, backtest, starter
from co2cast.data import borrowed
from co2cast.data.policy_target import PolicyTarget
from co2cast.outlook import policy
from co2cast.reporting import outlook_text

HERE, PARTS = "r5", ENERGY_ROLES["parts"]
NOW = energy().query("year == 2020").set_index("region")["total"]
TARGETS = [
    {"name": "Cut", "series": "total", "base_year": 2020, "cut": 30, "year": 2035, "region": HERE},
    {"name": "Budget", "series": "total", "budget": 11 * NOW[HERE], "from_year": 2019, "year": 2032, "region": HERE},
    {"name": "Together", "series": "total", "value": NOW[["r2", "r3", "r4"]].sum(), "year": 2030, "region": "Trio"},
]


@pytest.fixture(scope="module")
def model():
    return Model("elasticity").fit(
        energy_data(policy=TARGETS, groups=[{"name": "Trio", "regions": ["r2", "r3", "r4"]}])
    )


@pytest.fixture(scope="module")
def outlook(model):
    return model.forecast(2035, levels=[50, 0.98])


@pytest.fixture(scope="module")
def paths(outlook):
    return outlook.paths(1000).pivot(index=["region", "path", "year"], columns="target", values="value")


def test_parts_add_up_on_every_path_and_groups_are_their_members_sum(paths):
    np.testing.assert_allclose(paths[PARTS].sum(axis=1), paths["total"])
    np.testing.assert_allclose(sum(paths.loc[name] for name in ("r2", "r3", "r4")), paths.loc["Trio"])
    assert (paths >= 0).all().all()


@pytest.mark.parametrize(("level", "suffix"), [(0.5, "_50"), (0.9, ""), (0.98, "_98")])
def test_every_band_holds_its_share_of_the_paths(outlook, paths, level, suffix):
    values = paths.stack().rename("value").reset_index().astype({"region": str, "target": str})
    both = values.query("year in (2021, 2035)").merge(outlook.frame)
    inside = (
        both["value"]
        .between(both[f"lower{suffix}"], both[f"upper{suffix}"])
        .groupby([both["target"], both["year"]])
        .mean()
    )
    np.testing.assert_allclose(inside, level, atol=0.03)


def test_paths_are_seeded_and_a_regions_own(model, outlook):
    alone = model.forecast(2030, regions=HERE).paths(10)
    among = outlook.paths(10).query("region == @HERE and year <= 2030")
    np.testing.assert_allclose(alone["value"], among["value"])
    assert not np.allclose(model.forecast(2030, regions=HERE).paths(10, seed=1)["value"], alone["value"])


def test_paths_keep_the_errors_correlation_over_years_and_regions_but_not_their_bias():
    random, years = np.random.default_rng(0), np.arange(1975, 2021)
    steps = 0.03 * (random.normal(size=len(years)) + random.normal(size=(50, len(years))))  # half of it common
    frame = pd.DataFrame({"region": np.arange(50).repeat(len(years)).astype(str), "year": np.tile(years, 50)})
    data = Dataset.from_frame(
        frame.assign(region="r" + frame["region"], co2=100 * np.exp((steps + 0.01).cumsum(axis=1)).ravel()),
        target="co2",
    )
    outlook = Model("last").fit(data).forecast(2030, regions=["r1", "r2"])
    logs = np.log(outlook.paths(2000).pivot(index="path", columns=["region", "year"], values="value"))
    assert logs["r1", 2025].corr(logs["r2", 2025]) == pytest.approx(0.5, abs=0.2)
    assert logs["r1", 2025].corr(logs["r1", 2030]) == pytest.approx(0.5**0.5, abs=0.12)
    assert np.exp(logs["r1", 2030].median()) == pytest.approx(outlook.frame["predicted"].iloc[0], rel=1e-3)


def test_a_band_narrows_by_as_much_as_is_certain_or_observed(model):
    def width(*names):
        rules = [{"driver": name, "faster": 0} for name in names]
        frame = model.forecast(2025, regions=HERE, scenarios={"rules": rules, "certain": True}).frame
        return (wide(frame, "upper") - wide(frame, "lower")).iloc[-1]

    drivers = ENERGY_ROLES["drivers"]
    nothing, gdp, fuels, nearly, everything = (
        width(),
        width("gdp"),
        width(*drivers[:2]),
        width(*drivers[:-1]),
        width(*drivers),
    )
    assert nothing["power"] > 1.05 * gdp["power"] > 1.1 * fuels["power"]
    assert fuels["power"] == pytest.approx(everything["power"], rel=0.2)
    assert (
        nearly["total"] == pytest.approx(everything["total"], rel=0.02)
        and everything["total"] < 0.85 * nothing["total"]
    )


def test_a_region_without_drivers_has_the_band_of_a_true_forecast():
    frame = energy()
    frame.loc[frame["region"] == HERE, ENERGY_ROLES["drivers"]] = np.nan
    data = Dataset.from_frame(frame, **ENERGY_ROLES, region=HERE)
    tested = backtest(data, "elasticity", horizons=5, first_year=2020, drivers="projected").predictions
    earlier = Dataset.from_frame(frame.query("year <= 2015"), **ENERGY_ROLES, region=HERE)
    for scenario in ("trend", "hold"):
        ahead = Model("elasticity").fit(earlier).forecast(2020, scenarios=scenario).frame.query("year == 2020")
        assert ahead["upper"].tolist() == pytest.approx(tested["upper"].tolist())


def test_the_band_of_a_net_total_has_no_jump_as_its_sink_takes_over():
    frame = energy().assign(land=lambda rows: -0.35 * rows["region"].map(NOW) * (1 + 0.1 * np.sin(rows["year"])))
    roles = ENERGY_ROLES | {"parts": [*ENERGY_ROLES["parts"], "land"], "region": HERE}
    model = Model("elasticity").fit(Dataset.from_frame(frame.assign(total=frame["total"] + frame["land"]), **roles))
    closing = {"rules": [{"driver": fuel, "change": -100, "by": 2050} for fuel in ("coal_twh", "gas_twh")]}
    frame = model.forecast(2050, scenarios=closing).frame
    net = frame.query("target == 'total' and year > 2024")
    assert net["lower"].diff().diff().abs().max() < 0.02 * NOW[HERE] and net["lower"].min() < 0 < net["lower"].max()
    assert frame.query("target == 'power'")["upper"].iloc[-1] == 0


def test_a_group_adds_up_though_a_member_lacks_a_part_and_is_named_when_one_is_set_aside():
    frame, roles = energy(), ENERGY_ROLES | {"groups": [{"name": "Pair", "regions": ["r1", "r2"]}]}
    frame.loc[frame["region"] == "r1", "farming"] = np.nan
    outlook = Model("elasticity").fit(Dataset.from_frame(frame, **roles)).forecast(2030, regions="Pair")
    final = outlook.frame.query("year == 2030").set_index(["region", "target"])["predicted"]
    assert final["Pair"].drop("total").sum() == pytest.approx(final["Pair", "total"])
    assert final["Pair", "farming"] == final["r2", "farming"]
    assert "farming of Pair leaves out r1" in " ".join(outlook_text.cautions(outlook))

    frame.loc[(frame["region"] == "r2") & (frame["year"] == 2020), "total"] *= 10
    outlook = Model("elasticity").fit(Dataset.from_frame(frame, **roles)).forecast(2030)
    assert "Pair, and any target for it, is left out until r2" in " ".join(outlook_text.cautions(outlook))


def test_a_spent_budget_has_no_cut_that_would_meet_it():
    target = PolicyTarget(name="Budget", series="total", budget=50, from_year=2000, year=2003)
    row = policy.assess(target, course([100, 100], [60, 30, 20]))
    assert (row["runs_out"], row["probability"]) == (2000, 0) and "yearly_amount_needed" not in row


def test_a_backcast_does_not_undo_the_scenario_that_it_starts_from(model):
    closing = model.forecast(2035, scenarios={"rules": [{"driver": "coal_twh", "change": -20, "by": 2030}]})
    with pytest.raises(UserError, match="gives coal_twh a path already"):
        closing.backcast("Cut", ["coal_twh", "gas_twh"])
    drivers = closing.backcast("Cut", ["transport", "gas_twh"]).outlook.drivers.query("driver == 'coal_twh'")
    by_year = drivers[drivers["region"] == HERE].set_index("year")["value"]
    assert by_year[2030] == pytest.approx(0.8 * by_year[2020])


def test_odds_are_the_share_of_paths_that_meet_a_target(outlook, paths):
    targets, totals = outlook.targets.set_index("name"), paths["total"].unstack()
    spent = energy().query("region == @HERE and year >= 2019")["total"].sum() + totals.loc[HERE].loc[:, :2032].sum(
        axis=1
    )
    expected = [
        (totals.loc[HERE][2035] <= 0.7 * NOW[HERE]),
        spent <= 11 * NOW[HERE],
        totals.loc["Trio"][2030] <= TARGETS[2]["value"],
    ]
    assert targets["probability"][["Cut", "Budget", "Together"]].tolist() == pytest.approx(
        [each.mean() for each in expected]
    )
    assert 0.1 < targets["probability"]["Together"] < 0.9
    assert (
        targets.loc["Budget", "runs_out_earliest"]
        <= targets.loc["Budget", "runs_out"]
        <= targets.loc["Budget", "runs_out_latest"]
    )


def course(known, ahead, spread=(0.8, 1, 1.2)):
    central = np.array([*known, *ahead], float)
    paths = np.array([[*known, *(factor * np.array(ahead))] for factor in spread])
    return policy.Course(2000 + np.arange(len(central)), 1999 + len(known), central, paths)


def test_a_cut_is_assessed():
    target = PolicyTarget(name="Halve", series="total", base_year=2000, cut=75, year=2003)
    row = policy.assess(target, course([100, 100], [60, 30, 20]))
    found = [
        row[key]
        for key in ("goal", "gap", "yearly_cut_needed", "yearly_amount_needed", "year_met", "band", "probability")
    ]
    assert found == [25, 5, 50, 37.5, 2004, "inside", pytest.approx(1 / 3)]


def test_net_zero_needs_a_steady_amount():
    row = policy.assess(PolicyTarget(name="Zero", series="total", value=0, year=2005), course([100, 80], [70] * 4))
    assert [row["yearly_amount_needed"], row["yearly_cut_needed"], row["probability"]] == [20, 25, 0]


def test_a_target_is_not_met_by_a_passing_dip_or_an_unknown_value():
    rows = [
        policy.assess(
            PolicyTarget(name="", series="total", base_year=2000, cut=20, year=year),
            course([100, 70, np.nan, 120], [130]),
        )
        for year in (2002, 2004)
    ]
    assert [(row["band"], row["year_met"]) for row in rows] == [("unknown", None), ("missed", None)]


def test_a_budget_counts_what_is_spent_and_says_when_it_runs_out():
    target = PolicyTarget(name="Budget", series="total", budget=187.5, from_year=2001, year=2004)
    row = policy.assess(target, course([500, 100], [40] * 5, spread=(0.5, 1, 1.2)))
    assert [row[key] for key in ("predicted", "runs_out", "runs_out_earliest", "runs_out_latest")] == [
        220,
        2004,
        2003,
        2006,
    ]
    # 50 + 25 + 12.5 is what is left, and so is 300 less 1 + 2 + 3 steps of 35.4.
    assert [row["yearly_cut_needed"], row["yearly_amount_needed"]] == pytest.approx([50, 212.5 / 6])


def test_a_group_is_shown_like_a_region(model):
    outlook = model.forecast(2030, regions="Trio")
    totals = wide(outlook.frame)["total"].unstack("region").iloc[-1]
    assert totals["Trio"] == pytest.approx(totals[["r2", "r3", "r4"]].sum())
    assert "in Trio" in outlook_text.finding(outlook) and "the odds of meeting it" in outlook_text.finding(outlook)
    assert outlook.plot().axes[0].get_title().startswith("Trio") and "for Trio" in outlook_text.basis(outlook)[0]


@pytest.mark.parametrize(
    ("name", "levers", "probability"),
    [
        ("Cut", ["coal_twh", "gas_twh"], 0.5),
        ("Budget", ["wind_twh", "transport"], 0.5),
        ("Together", ["transport"], 0.9),
    ],
)
def test_a_backcast_meets_the_target_and_a_slightly_weaker_one_does_not(model, outlook, name, levers, probability):
    found = outlook.backcast(name, levers, probability)

    def meets(strength):
        rules = [rule | {"faster": strength * rule["faster"]} for rule in found.scenario["rules"]]
        row = model.forecast(2035, scenarios=found.scenario | {"rules": rules}).targets.set_index("name").loc[name]
        return row["probability"] >= probability and row["gap"] <= 0

    assert meets(1) and not meets(0.97)
    assert all((rule["faster"] > 0) == (rule.get("driver") == "wind_twh") for rule in found.scenario["rules"])


def test_a_backcast_says_when_nothing_is_needed_and_when_nothing_will_do(model, outlook):
    assert outlook.backcast("Cut", ["farming"]).scenario is None
    assert outlook.backcast("Together", ["farming"], 0.05).scenario["rules"] == []
    with pytest.raises(UserError, match="Did you mean 'wind_twh'"):
        outlook.backcast("Cut", ["wind_tw"])
    zero = PolicyTarget(name="Zero", series="power", value=0, year=2035, region=HERE)
    data = replace(model.data, roles=model.data.roles.model_copy(update={"policy": (zero,)}))
    found = model.holding(model.fitted.with_data(data)).forecast().backcast("Zero", ["coal_twh", "gas_twh"])
    assert found.target["predicted"] == 0


def test_a_lone_country_keeps_its_trend_and_borrows_its_errors():
    falling = series(100 * 0.97 ** np.arange(15))
    model, alone = Model("elasticity").fit(falling), Model("elasticity", trend={"borrow": False}).fit(falling)
    last, own = (each.forecast(2024).frame.iloc[-1] for each in (model, alone))
    assert 0.97**10 < last["predicted"] / falling.emissions[0, -1, 0] < 0.97**5
    assert last["upper"] - last["lower"] > 1.5 * (own["upper"] - own["lower"])
    assert model.fitted.borrowed and not alone.fitted.borrowed


def test_nothing_in_the_borrowed_table_after_the_origin_reaches_a_prediction_or_interval(monkeypatch):
    def tested(first_altered):
        frame = starter()
        frame.loc[frame["year"] >= first_altered, ["co2_mt", "energy_twh"]] *= np.random.default_rng(0).uniform(
            0.7, 1.4, (sum(frame["year"] >= first_altered), 2)
        )
        monkeypatch.setattr(borrowed, "starter", lambda: frame)
        borrowed._world.cache_clear()
        data = series(100 * 0.98 ** np.arange(14) * (1 + 0.02 * np.sin(np.arange(14))), first_year=1995)
        return backtest(data, "elasticity", horizons=[1, 3], first_year=2006, drivers="projected").predictions.query(
            "fold <= 2005"
        )

    try:
        unaltered = tested(3000)
        pd.testing.assert_frame_equal(tested(2006), unaltered, check_exact=True)
        assert not np.allclose(tested(2000)[["predicted", "upper"]], unaltered[["predicted", "upper"]])
    finally:
        borrowed._world.cache_clear()
