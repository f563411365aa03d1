"""Nowcasts from months, through the library."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import monthly, monthly_data, wide

import co2cast
from co2cast import Dataset, Model, UserError
from co2cast.base_path.months.like import LikeMonths
from co2cast.base_path.months.model import MonthStep

TABLE, MONTHS = monthly()
BAND = ["predicted", "lower", "upper"]


def fitted(table=TABLE, months=MONTHS, **roles):
    return Model("elasticity").fit(monthly_data(table, months, **roles))


@pytest.fixture(scope="module")
def model():
    return fitted()


def without_months(model):
    return model.holding(replace(model.fitted, months=None))


def total(frame, region="r0"):
    return frame[(frame["region"] == region) & (frame["target"] == "total")]


def changed(months, chosen, **factors):
    return months.assign(**{name: months[name].mask(chosen, months[name] * by) for name, by in factors.items()})


def two_years(before, now):
    """One region whose total is 200 in 2021, with these months of `fuel` in 2020, 2021 and 2022."""
    table = pd.DataFrame({"year": range(2015, 2022), "total": [194, 195, 196, 197, 198, 199, 200.0]})
    values = [*[10.0] * 12, *before, *now]
    months = pd.DataFrame(
        {"date": pd.period_range("2020-01", periods=len(values), freq="M").astype(str), "fuel": values}
    )
    return Dataset.from_frame(table, target="total", months=months)


def test_like_months_by_hand():
    data = two_years([20, 10, 10, np.nan, *[5.0] * 8], [22, np.nan, 13, 50, 4])
    like = LikeMonths.of(data, data.months, np.array([0]), np.array([2022]))
    # April of the year before is a hole, filled by its normal, 10. January, March and May have like months.
    assert like.size.item() == pytest.approx(90)
    assert like.covered.item() == pytest.approx(35 / 90) and like.seen.item() == pytest.approx(4 / 90)
    assert like.year_to_date.item() == pytest.approx(4 / 35) and like.latest.item() == pytest.approx(2 / 15)
    older = 0.5 ** (1 / 3)
    normal = {value: (value + 10 * older) / (1 + older) for value in (20, 10, 5)}
    of_like, of_rest = 35 / (normal[20] + 10 + normal[5]), 55 / (20 + 7 * normal[5])
    assert like.rebound.item() == pytest.approx(of_like - of_rest)
    across = LikeMonths.of(data, data.months, np.zeros(4, int), np.array([2016, 2020, 2022, 2030]))
    assert across.covered.ravel() == pytest.approx([0, 0, 35 / 90, 0]) and np.isnan(across.now[[0, 3]]).all()


def test_the_two_regressions_by_hand():
    data = two_years([10.0] * 12, [12.0] * 3)
    state = {
        "scales": {"factor": np.ones(1), "typical": np.ones(1), "if_lacking": np.zeros(1)},
        "lasting": {"terms": ["year_to_date", "drift"], "weights": np.array([[0.5, -2.0]])},
        "mapping": {"terms": ["amounts", "drift"], "weights": np.array([[1.1, -1.0]])},
    }
    step = MonthStep.of(data, state, np.array([0]), np.array([2021]), np.array([2022]))
    # 6 more so far, and 90 x (half of 20 %, less 2 %) to come; then a tenth on top, less 1 % of the total.
    assert step.moved.item() == pytest.approx(1.1 * (6 + 90 * 0.08) - 2, rel=1e-3)
    assert step.known.item() == pytest.approx(0.25)


@pytest.mark.parametrize(("rule", "expected"), [("ytd", 200 * 1.2), ("ytd_flat", 200 * 1.05), ("last", 200)])
def test_the_rules_of_thumb_by_hand(rule, expected):
    outlook = Model(rule).fit(two_years([10.0] * 12, [12.0] * 3)).forecast(2022)
    assert outlook.frame["predicted"].item() == pytest.approx(expected)


def test_the_rules_of_thumb_see_the_months_in_a_backtest():
    options = {"horizons": 1, "first_year": 2023, "drivers": "projected", "months": 6, "baselines": ["last"]}
    found = total(co2cast.backtest(monthly_data(TABLE, MONTHS), "ytd", **options).predictions)
    half_years = MONTHS.query("region == 'r0' and month <= 6").groupby("year")[["coal", "gas"]].sum().sum(axis=1)
    last = TABLE.query("region == 'r0' and year == 2022")["total"].item()
    assert found["predicted"].item() == pytest.approx(last * half_years[2023] / half_years[2022])


@pytest.fixture(scope="module")
def tested():
    data = monthly_data(*monthly(regions=20))
    return co2cast.backtest(
        data, "elasticity", horizons=[1, 2], first_year=2019, drivers="projected", months=[3, 9, 12]
    )


def test_errors_and_bands_shrink_as_months_arrive_and_beat_the_rules(tested):
    board = tested.leaderboard.query("target == 'total' and horizon == 1")
    errors = board.pivot(index="months", columns="model", values="mape")
    assert errors["elasticity"].is_monotonic_decreasing and errors.loc[12, "elasticity"] < 0.6
    assert (errors["elasticity"] < errors[["last", "ytd"]].min(axis=1)).all() and errors["last"].nunique() == 1
    own = tested.leaderboard.query("target == 'total' and model == 'elasticity'")
    assert own["coverage"].between(80, 99).all()
    rows = tested.predictions.query("target == 'total'")
    widths = (rows["upper"] - rows["lower"]).groupby([rows["horizon"], rows["months"]]).mean()
    assert widths[1].is_monotonic_decreasing and widths[1, 12] < widths[1, 3] / 2 and widths[2, 12] > widths[1, 12]
    assert set(tested.metrics["models"]["elasticity"]["total"]["horizons"]) >= {"1_m3", "2_m12"}


def test_each_sector_follows_its_own_fuel(tested):
    errors = tested.leaderboard.query("horizon == 1 and months == 12").pivot(
        index="target", columns="model", values="mape"
    )
    assert (errors.loc[["power", "heating"], "elasticity"] < errors.loc[["power", "heating"], "last"] / 2).all()


@settings(max_examples=3)
@given(st.integers(2021, 2023), st.integers(1, 11), st.integers(0, 99))
def test_no_later_month_emission_or_driver_moves_a_nowcast_or_its_band(year, month, seed):
    random = np.random.default_rng(seed)

    def nowcasts(table, months):
        data = monthly_data(*(each.query("region < 'r4' and year > 2014") for each in (table, months)))
        found = co2cast.backtest(
            data, ["ytd", "ytd_flat", "elasticity"], horizons=[1, 2], first_year=year,
            drivers="projected", months=month, baselines=["last"],
        )  # fmt: skip
        return found.predictions.query("year == @year").drop(columns="actual").reset_index(drop=True)

    later = MONTHS["year"] * 12 + MONTHS["month"] > year * 12 + month
    months = changed(
        MONTHS, later, coal=random.uniform(0.5, 2, len(later)), gas=random.choice([np.nan, 0, 1.5], len(later))
    )
    table = changed(TABLE, TABLE["year"] >= year, total=1.3, power=1.3, heating=1.3, farms=1.3, gdp=0.8)
    pd.testing.assert_frame_equal(nowcasts(table, months), nowcasts(TABLE, MONTHS), rtol=1e-9)


def test_a_nowcast_a_forecast_a_stored_model_and_a_request_give_one_number(model, tmp_path):
    keys = ["region", "target", "year"]
    expected = model.nowcast().frame.set_index(keys)[BAND]
    assert len(expected) == 8 * 4
    model.save(tmp_path)
    for frame in (model.forecast(2030).frame, co2cast.load(tmp_path).nowcast().frame):
        pd.testing.assert_frame_equal(frame.set_index(keys).loc[expected.index, BAND], expected)
    asked = model.predict(pd.DataFrame({"region": ["r0"], "year": 2024, "coal M01": np.nan}))
    assert asked.iloc[0, :3].tolist() == pytest.approx(expected.loc[("r0", "total", 2024)].tolist())


def test_a_backtest_gives_what_a_nowcast_would_have():
    months = MONTHS[MONTHS["year"] * 12 + MONTHS["month"] <= 2023 * 12 + 6]
    now = fitted(TABLE.query("year < 2023"), months).nowcast().frame
    options = {"horizons": 1, "first_year": 2023, "drivers": "projected", "months": 6}
    tested = co2cast.backtest(monthly_data(TABLE, MONTHS), "elasticity", **options).predictions
    both = now.merge(tested, on=["region", "target", "year"])
    assert len(both) == 32
    for column in BAND:
        assert both[f"{column}_x"].tolist() == pytest.approx(both[f"{column}_y"].tolist())


def test_new_months_need_no_retraining_and_a_request_takes_them_too(model):
    earlier, newer = MONTHS.query("year < 2024 or month <= 3"), MONTHS.query("year == 2024 and month > 3")
    old, expected = fitted(months=earlier), model.nowcast().frame
    pd.testing.assert_frame_equal(old.nowcast(newer).frame, expected)
    history = total(model.nowcast().history).set_index("months")
    assert history.loc[3, BAND].tolist() == pytest.approx(total(old.nowcast().frame)[BAND].iloc[0].tolist())
    assert (
        list(history.index) == list(range(10))
        and (history["upper"] - history["lower"]).iloc[[0, 3, 9]].is_monotonic_decreasing
    )
    rows = newer.query("region == 'r0'")
    dated = rows.assign(date=rows["year"].astype(str) + "-0" + rows["month"].astype(str)).drop(
        columns=["year", "month"]
    )
    for request in (rows, dated):
        answers = old.predict(request)
        assert answers.index.equals(rows.index)
        assert answers["total"].tolist() == pytest.approx([total(expected)["predicted"].item()] * len(rows))


def test_a_refit_learns_from_revised_months_and_not_from_what_was_worked_out_before(model):
    revised = changed(MONTHS, MONTHS["year"] == 2021, **dict.fromkeys(model.data.indicators, 1.1))
    refitted, afresh = Model("elasticity").fit(model.with_months(revised).data), fitted(months=revised)
    pd.testing.assert_frame_equal(refitted.nowcast().frame, afresh.nowcast().frame)
    assert not afresh.nowcast().frame.equals(model.nowcast().frame)


@pytest.mark.parametrize("name", ["elasticity", "ridge"])
def test_a_forecast_starts_from_the_nowcast(name):
    model = Model(name).fit(monthly_data(TABLE, MONTHS))
    higher = model.with_months(changed(MONTHS, MONTHS["year"] == 2024, coal=1.2))
    base, moved = (wide(each.forecast(2030, regions="r0").frame).droplevel([0, 1]) for each in (model, higher))
    ratio = moved["power"] / base["power"]
    assert ratio[2024] > 1.1 and ratio.tolist() == pytest.approx([ratio[2024]] * 7)
    assert moved["total"].tolist() == pytest.approx(moved[["power", "heating", "farms"]].sum(axis=1).tolist())
    rows, without = total(model.forecast(2030).frame), total(without_months(model).forecast(2030).frame)
    width, yearly = (np.log(each["upper"] / each["lower"]).to_numpy() for each in (rows, without))
    assert width[0] < yearly[0] and width[1] == pytest.approx(np.hypot(width[0], yearly[0]), rel=0.02)
    paths = model.forecast(2025, regions="r0").paths(2000).query("target == 'total' and year == 2024")["value"]
    assert paths.quantile([0.05, 0.95]).tolist() == pytest.approx(rows[["lower", "upper"]].iloc[0].tolist(), rel=0.01)


@pytest.fixture(scope="module")
def fuelled():
    roles = {"drivers": ["gdp", "coal_use"], "activities": [{"part": "power", "drivers": ["coal_use"]}]}
    balances = [{"supplies": ["coal_use"], "follows": ["gdp"]}]
    return fitted(TABLE.assign(coal_use=TABLE["power"] / 2), balances=balances, **roles)


def test_a_stated_fuel_decides_later_years_but_no_scenario_moves_a_nowcast(fuelled):
    higher = fuelled.with_months(changed(MONTHS, MONTHS["year"] == 2024, coal=1.2))
    rules = [{"driver": "coal_use", "reach": 10, "by": 2030}, {"series": "farms", "change": -50, "by": 2030}]
    outlook = higher.forecast(2030, regions="r0", scenarios={"trend": {}, "cut": {"rules": rules}})
    values, fuel = (
        wide(outlook.frame).droplevel(1),
        outlook.drivers.query("driver == 'coal_use' and scenario == 'trend'"),
    )
    assert values.loc[("cut", 2024)].tolist() == values.loc[("trend", 2024)].tolist()
    assert values.loc[("cut", 2030), "power"] == pytest.approx(20, rel=0.03)
    assert values.loc[("trend", 2025), "power"] == pytest.approx(values.loc[("trend", 2024), "power"], rel=0.03)
    assert 2 * fuel.set_index("year").loc[2025, "value"] == pytest.approx(
        values.loc[("trend", 2025), "power"], rel=0.02
    )


@pytest.mark.parametrize(
    ("scenario", "share_left"),
    [
        ({"rules": [{"series": "power", "hold": True}]}, [1, 1]),
        ({"rules": [{"driver": "coal_use", "hold": True}]}, [1, 1]),
        ({"otherwise": "hold"}, [1, 1]),
        ({"otherwise": "hold_demand"}, [1, 1]),
        ({"rules": [{"series": "power", "change": -50, "by": 2029}]}, [0.9, 0.5]),
        ({"rules": [{"driver": "coal_use", "change": -50, "by": 2029}]}, [0.9, 0.5]),
        ({"table": pd.DataFrame({"region": ["r0"], "year": 2029, "coal_use": 0.0})}, [0.8, 0]),
    ],
)
def test_a_scenario_starts_from_the_nowcast_and_not_from_the_inventory(scenario, share_left, fuelled):
    lower = fuelled.with_months(changed(MONTHS.query("year == 2024"), MONTHS["year"] == 2024, coal=0.7))
    power = wide(lower.forecast(2029, regions="r0", scenarios=[scenario]).frame).droplevel([0, 1])["power"]
    assert power[2024] < 0.85 * TABLE.query("region == 'r0'")["power"].iloc[-1]
    assert (power[[2025, 2029]] / power[2024]).tolist() == pytest.approx(share_left, abs=0.03)


@pytest.mark.parametrize("lacking", ["year > 0", "year > 2021"])
def test_the_band_widens_after_a_nowcast_though_a_sector_is_missing_or_late(lacking, model):
    table = TABLE.assign(farms=TABLE["farms"].mask(TABLE.eval(f"region == 'r0' and {lacking}")))
    ragged, whole = (total(each.forecast(2033, regions="r0").frame) for each in (fitted(table), model))
    widths = [np.log(rows["upper"] / rows["lower"]).tolist()[1:] for rows in (ragged, whole)]
    assert widths[0] == pytest.approx(widths[1], rel=0.25)


def test_of_many_regions_a_doubted_one_is_left_out_and_a_group_stays():
    largest = TABLE.groupby("region")["total"].last().idxmax()
    pair = [largest, *sorted({"r0", "r2"} - {largest})[:1]]
    months = MONTHS.query("region != @largest or year < 2024")
    typo = changed(months, months.eval("region == 'r1' and year == 2024"), coal=5)
    model = fitted(months=typo, groups=[{"name": "Pair", "regions": pair}])
    now = model.nowcast()
    assert set(now.frame["region"]) == {"Pair", *TABLE["region"]} - {"r1"}
    assert [each.region for each in now.doubted] == ["r1"] and now.closed == [largest] != [now.latest["region"]]
    with pytest.raises(UserError, match="coal of r1 is"):
        model.nowcast(regions=np.array(["r0", "r1"]))


QUARTERS = MONTHS.groupby(["region", "year", "Q" + ((MONTHS["month"] + 2) // 3).astype(str)])[["coal"]].sum()


@pytest.mark.parametrize(
    ("months", "cause"),
    [
        (MONTHS.assign(gas=1000 * MONTHS["gas"]), "'gas' is 1,000 times"),
        (QUARTERS.reset_index(names=["region", "year", "quarter"]), "'coal' is known by month"),
        (MONTHS.replace({"r1": "r1x"}), "Did you mean 'r1'"),
        (pd.DataFrame({"region": ["r0"], "date": pd.Timestamp("2024-10-01"), "coal": 5.0}), "Write a month as"),
    ],
)
def test_months_that_do_not_fit_the_models_are_refused(months, cause, model):
    with pytest.raises(UserError, match=cause):
        model.with_months(months)


def test_the_cut_that_a_target_needs_starts_from_the_nowcast():
    budget = {"name": "Budget", "series": "total", "budget": 1500, "from_year": 2025, "year": 2034}
    policy = [budget, {"name": "Ceiling", "series": "total", "value": 100, "year": 2034}]
    outlook = fitted(policy=policy, region="r0").forecast(2034)
    now, (of_budget, of_ceiling) = total(outlook.frame)["predicted"].iloc[0], outlook.targets["yearly_cut_needed"]
    assert now * ((1 - of_budget / 100) ** np.arange(1, 11)).sum() == pytest.approx(1500)
    assert now * (1 - of_ceiling / 100) ** 10 == pytest.approx(100)


def test_a_whole_year_of_a_known_fuel_outweighs_one_month():
    table = TABLE.assign(fuel=TABLE["total"] / 2)
    last = table.query("region == 'r0' and year == 2023")
    later = last[["region"]].assign(year=2024, fuel=0.8 * last["fuel"])
    roles = {"parts": [], "drivers": ["fuel"], "activities": [{"part": "total", "drivers": ["fuel"]}]}
    now = fitted(pd.concat([table, later]), MONTHS.query("year < 2024 or month == 1"), **roles).nowcast(regions="r0")
    assert now.changes["change"].item() == pytest.approx(-20, abs=2)
    assert set(now.known["kind"]) == {"indicator", "driver"}


def test_two_open_years_ragged_ends_holes_and_quarters():
    months = MONTHS.copy()
    months.loc[months.eval("year == 2024 and (month > 7 or month == 2)"), "coal"] = np.nan
    months = months.query("region != 'r7'")
    quarters = months.assign(quarter="Q" + ((months["month"] + 2) // 3).astype(str))
    quarters = quarters.pivot_table("gas", ["region", "year"], "quarter", "sum").add_prefix("gas ").reset_index()
    coal = months.pivot(index=["region", "year"], columns="month", values="coal").rename(columns="coal M{:02}".format)
    frame = TABLE.query("year < 2023").merge(coal.reset_index().merge(quarters), how="outer")
    data = Dataset.from_frame(
        frame, target="total", indicators=["coal", "gas"], groups=[{"name": "Pair", "regions": ["r0", "r1"]}]
    )
    now = Model("elasticity").fit(data).nowcast()
    assert now.closed == ["r7"] and total(now.frame)["year"].tolist() == [2023, 2024]
    assert total(now.frame)["predicted"].iloc[0] == pytest.approx(
        TABLE.query("region == 'r0'")["total"].iloc[-1], rel=0.015
    )
    assert total(now.changes)["before"].iloc[1] == total(now.changes)["predicted"].iloc[0]
    known = now.known.query("region == 'r0' and year == 2024").set_index("column")
    assert known[["months", "last_month"]].to_numpy().tolist() == [[6, 7], [9, 9]]
    pair = total(now.frame, "Pair")["predicted"].to_numpy()
    assert pair == pytest.approx(
        total(now.frame)["predicted"].to_numpy() + total(now.frame, "r1")["predicted"].to_numpy()
    )
    assert len(now.plot("r0").axes) == 2 and len(now.plot("Pair").axes) == 1


def test_indicators_in_other_units_do_as_well_and_noise_does_no_harm():
    def errors(months):
        options = {"horizons": 1, "first_year": 2020, "drivers": "projected", "months": 12}
        board = co2cast.backtest(monthly_data(TABLE, months, parts=[]), "elasticity", **options).leaderboard
        return board.set_index("model")["mape"]

    noise = np.random.default_rng(1).normal(5, 8, len(MONTHS))  # as a temperature is: no larger in a large region
    assert errors(MONTHS.assign(coal=400 * MONTHS["coal"], gas=18_000 * MONTHS["gas"], weather=noise))["elasticity"] < 1
    useless = errors(MONTHS[["region", "year", "month"]].assign(weather=noise))
    assert useless["elasticity"] < 1.15 * useless["last"]


def test_each_series_nowcasts_are_scored_against_the_last_value(model):
    scores = model.nowcast(regions="r0").scores.set_index("target")
    assert scores["beats_last"][["total", "power", "heating"]].all() and set(scores["months"]) == {9}
    years = TABLE.assign(before=TABLE.groupby("region")["power"].shift()).query("year >= 2009")
    missed, size = years.eval("abs(power - before) / total").sum(), years.eval("power / total").sum()
    assert scores.loc["power", "wape_of_last"] == pytest.approx(100 * missed / size)


def test_a_sector_that_the_months_tell_nothing_of_is_marked():
    walk = np.exp(np.random.default_rng(2).normal(0, 0.03, (8, 16)).cumsum(axis=1)).ravel()
    table = TABLE.assign(farms=10 * walk).eval("total = power + heating + farms")
    with pytest.warns(co2cast.Caution) as cautions:
        scores = fitted(table).nowcast(regions="r0").scores.set_index("target")
    assert scores.index[~scores["beats_last"]].tolist() == ["farms"]
    assert any("farms" in str(each.message) for each in cautions)


def test_emission_factors_make_physical_indicators_as_good_as_emissions(model):
    physical = MONTHS.assign(coal=MONTHS["coal"] / 0.0024, gas=MONTHS["gas"] / 0.0000505)
    factors = [{"indicator": "coal", "factor": 0.0024}, {"indicator": "gas", "factor": 0.0000505}]
    found = fitted(months=physical, emission_factors=factors).nowcast().frame
    pd.testing.assert_frame_equal(found, model.nowcast().frame, rtol=1e-6)


def test_a_fuel_that_few_regions_have_does_not_count_against_the_others(model):
    peat = (MONTHS["coal"] / 50).where(MONTHS["region"] == "r7")
    found = total(fitted(months=MONTHS.assign(peat=peat)).nowcast().frame)
    assert found[BAND].iloc[0].tolist() == pytest.approx(total(model.nowcast().frame)[BAND].iloc[0].tolist(), rel=0.003)


def test_what_cannot_be_nowcast_is_refused(model):
    yearly = Dataset.from_frame(TABLE, target="total")
    with pytest.raises(UserError, match=r"no month or driver after 2023\. Import"):
        Model("elasticity").fit(yearly).nowcast()
    with pytest.raises(UserError, match="rule of thumb"):
        Model("last").fit(model.data).nowcast()
    with pytest.raises(UserError, match="no months in the table"):
        co2cast.backtest(yearly, "last", months=3)
    with pytest.raises(UserError, match="Add drivers=projected"):
        co2cast.backtest(model.data, "last", months=3)
    with pytest.raises(UserError, match="none of the model's indicators: coal, gas"):
        model.nowcast(MONTHS.rename(columns={"coal": "peat", "gas": "wood"}))
    with pytest.raises(UserError, match="has yearly values only"):
        Dataset.from_frame(TABLE, target="total", indicators=["gdp"])


def test_a_few_years_of_months_leave_the_band_wide():
    model = fitted(TABLE.query("region == 'r0'"), MONTHS.query("region == 'r0' and year >= 2023"))
    rows, yearly = total(model.nowcast().frame), total(without_months(model).forecast(2024).frame)
    assert np.log(rows["upper"] / rows["lower"]).item() > 0.7 * np.log(yearly["upper"] / yearly["lower"]).item()


def test_the_real_months_beat_both_rules(shared):
    table, months = (pd.read_csv(shared / "data" / name) for name in ("inventories.csv", "monthly_fuel.csv"))
    data = Dataset.from_frame(table, target="ghg_mt", months=months)
    tested = co2cast.backtest(data, "elasticity", horizons=1, first_year=2021, drivers="projected", months=[3, 9])
    errors = tested.leaderboard.pivot(index="months", columns="model", values="mape")
    assert (errors["elasticity"] < errors.drop(columns="elasticity").min(axis=1)).all()
    assert tested.predictions["region"].nunique() == 42 and set(tested.leaderboard["n"]) == {63}
