"""Bad data do not decide an answer, and real data pass."""

import numpy as np
import pandas as pd
import pytest
import yaml
from tables import ROLES, dataset_of, panel, series

from co2cast import Caution, Dataset, Model, UserError, backtest, starter
from co2cast.data.quality import data_notes
from co2cast.data.year_breaks import find_breaks
from co2cast.forecasters import catalog

SERIES = ["total", *ROLES["subtasks"]]
SLIPS = {
    "not yet published": (SERIES, 0, "total"),
    "only partly reported": (SERIES, 0.55, "total"),
    "a total that its parts do not bear out": (["total"], 0.75, "total"),
    "a total ten times too large": (["total"], 10, "total"),
    "a part ten times too large": (["oil"], 10, "oil"),
    "a fuel ten times too small": (["oil_use"], 0.1, "oil_use"),
    "a driver in another unit": (["gdp"], 1000, "gdp"),
}


def with_last_year(columns, factor):
    frame = panel()
    frame.loc[(frame["region"] == "Chile") & (frame["year"] == 2015), columns] *= factor
    return frame


@pytest.mark.parametrize(("columns", "factor", "named"), SLIPS.values(), ids=SLIPS)
def test_no_forecast_starts_from_a_break_until_it_is_confirmed(columns, factor, named):
    frame = with_last_year(columns, factor)
    model, cell = Model("ratio").fit(dataset_of(frame, region="Chile")), f"{named} of Chile jumps from .* in 2015"
    with pytest.raises(UserError, match=cell):
        model.forecast(2020)
    with pytest.raises(UserError, match=cell):
        model.predict(panel().query("region == 'Chile'").tail(1).assign(year=2016))
    confirmed = [
        entry for each in model.fitted.breaks for entry in yaml.safe_load(each.remedy.partition("breaks: ")[2])
    ]
    outlook = Model("ratio").fit(dataset_of(frame, region="Chile", breaks=confirmed)).forecast(2020)
    assert set(outlook.frame["region"]) == {"Chile"}


def test_a_panel_sets_the_broken_region_aside_and_a_backtest_still_scores_it():
    data = dataset_of(with_last_year(["total"], 10))
    assert set(Model("last").fit(data).forecast(2020).frame["region"]) == {"Norway", "Namibia"}
    assert len(backtest(data, "last", horizons=1).predictions.query("region == 'Chile' and year == 2015"))


@pytest.mark.parametrize("factor", [0.8, 1.3])
def test_a_shock_of_a_size_that_really_happens_is_no_break(factor):
    for columns in (["oil_use"], ["gdp"], SERIES):
        assert find_breaks(dataset_of(with_last_year(columns, factor))) == []


@pytest.mark.parametrize("factor", [0.7, 0.55])
def test_a_fall_that_fuel_use_bears_out_is_forecast_from(factor):
    frame = with_last_year([*SERIES, "coal_use", "oil_use"], factor)
    outlook = Model("last").fit(dataset_of(frame, region="Chile")).forecast(2016)
    assert outlook.frame["predicted"].iloc[0] == pytest.approx(frame.query("region == 'Chile'")["total"].iloc[-1])


def test_the_same_fall_is_a_break_only_in_a_series_that_has_been_steady():
    steady, swinging = np.resize([100.0, 102, 99], 14), np.resize([100.0, 60, 110, 70], 14)
    assert [each.year for each in find_breaks(series([*steady, 0.55 * steady[-1]]))] == [2014]
    assert find_breaks(series([*swinging, 0.55 * swinging[-1]])) == []


def test_a_confirmation_covers_the_value_that_was_confirmed_and_no_typo_in_its_place():
    def breaks(last, **confirmed):
        data = series([*np.resize([100.0, 102, 99], 14), last], breaks=[{"column": "total", "year": 2014} | confirmed])
        return [each.values for each in find_breaks(data)]

    assert breaks(50) == breaks(50, values=[50]) == breaks(52, values=[50]) == []
    assert breaks(50_000) == [(50_000,)] and breaks(500, values=[50]) == [(500,)] and breaks(5, values=[50]) == [(5,)]


def test_the_starter_table_raises_no_alarm():
    data = Dataset.from_frame(starter(), **catalog.entry("data", "starter"))
    assert find_breaks(data) == [] and data.pooled.all()


def fuels(coal):
    wobble = np.resize([0.0, 0.3, -0.2, 0.1], len(coal))
    frame = pd.DataFrame(
        {"year": range(2000, 2000 + len(coal)), "coal": coal, "oil": 20 + wobble, "gas": 5 - wobble / 3}
    )
    return Dataset.from_frame(frame, parts=["coal", "oil", "gas"])


def next_year(data):
    return Model("elasticity").fit(data).forecast(data.last_year + 1).frame.set_index("target")


def test_a_fuel_that_ends_is_no_break_and_stays_ended():
    predicted = next_year(fuels([10, 10.3, 9.8, 10.1] * 3 + ["NO", "NO"]))["predicted"]
    assert predicted["coal"] == 0
    assert predicted[["oil", "gas"]].tolist() == pytest.approx([20.3, 4.9], rel=0.02)


def test_a_sector_that_is_suddenly_zero_is_a_break_though_the_total_is_derived():
    [found] = find_breaks(fuels([10, 10.3, 9.8, 10.1] * 3 + [0]))
    assert (found.column, found.year) == ("coal", 2012)
    assert find_breaks(fuels([10, 10.3, 9.8, 10.1] * 3 + [0, 0])) == []
    assert find_breaks(fuels([10, 10.3, 9.8, 10.1] * 3 + ["NO"])) == []
    assert find_breaks(fuels([1, 1.03, 0.98, 1.01] * 3 + [0])) == []  # it is too small to matter


def test_the_library_warns_of_a_region_that_it_sets_aside_and_of_a_driver_in_another_unit():
    model = Model("ratio").fit(dataset_of(with_last_year(["total"], 10)))
    with pytest.warns(Caution) as cautions:
        model.forecast(2020)
        model.predict(panel().query("region == 'Norway'").tail(1).assign(year=2016, gdp=lambda rows: rows["gdp"] / 10))
    said = [str(each.message) for each in cautions]
    assert any("Chile" in line for line in said[:-1]) and "gdp" in said[-1]
    assert {each.filename for each in cautions} == {__file__}


def test_a_sink_may_cross_zero():
    assert find_breaks(fuels([-12, -9, -11, -6, -8, -4, -7, -3, -5, -2, -3, -0.8, 4.5])) == []


def test_one_negative_value_does_not_make_a_sink():
    coal = next_year(fuels([10, 9.5, 9, 8.6, 8, 7.4, 7, 6.2, -0.4, 1, 0.8, 0.5, 0.3, 0.2, 0.1])).loc["coal"]
    assert 0.05 < coal["predicted"] < 0.15 and coal["lower"] >= 0


def test_a_constant_is_covered():
    board = backtest(series([35] * 16), "elasticity").leaderboard.query("model == 'elasticity'")
    assert board["coverage"].tolist() == [100, 100]


UNFIT = {
    "parts in two units": (
        panel().rename(columns={"coal": "coal (Mt CO2)", "oil": "oil (kt CO2)"}),
        {"target": "sum", "parts": ["coal (Mt CO2)", "oil (kt CO2)"]},
        "must have one unit",
    ),
    "a part in an undeclared unit": (
        panel().eval("oil = 1000 * oil"),
        {"parts": ["coal", "oil"]},
        "'oil' is .* times the total",
    ),
    "a subtotal": (
        panel().eval("fossil = coal + oil"),
        {"parts": ["coal", "oil", "land", "fossil"]},
        "'fossil' is the sum of the parts coal, oil",
    ),
    "a target that its drivers add up to": (
        panel().eval("total = coal + oil"),
        {"drivers": ["coal", "oil", "gdp"]},
        "the sum of its drivers coal, oil",
    ),
    "a part named as a bound": (
        panel().rename(columns={"coal": "total_lower"}),
        {"parts": ["total_lower", "oil"]},
        "'total_lower' has the name that a bound",
    ),
    "a misspelt region of a policy": (
        panel(),
        {"policy": [{"name": "Act", "region": "Norwey", "series": "total", "base_year": 2000, "cut": 9, "year": 2030}]},
        "Did you mean 'Norway'",
    ),
    "infinity": (panel().eval("gdp = gdp / (year - 2003)"), {"drivers": ["gdp"]}, "'gdp' has an infinite value"),
}


@pytest.mark.parametrize(("frame", "roles", "cause"), UNFIT.values(), ids=UNFIT)
def test_a_table_that_would_give_a_wrong_answer_is_refused(frame, roles, cause):
    with pytest.raises(UserError, match=cause):
        Dataset.from_frame(frame, **{"target": "total"} | roles)


def test_a_target_may_be_the_sum_of_its_declared_activity():
    roles = {"drivers": ["coal", "oil"], "activities": [{"part": "total", "drivers": ["coal", "oil"]}]}
    data = Dataset.from_frame(panel().eval("total = coal + oil"), target="total", **roles)
    assert data.driver_names == ("coal", "oil")


def test_a_region_that_sums_the_others_is_not_summed_again():
    frame = panel()
    together = frame.groupby("year", as_index=False).sum(numeric_only=True).assign(region="The Three")
    forecast = Model("last").fit(dataset_of(pd.concat([frame, together]))).forecast(2016).frame
    assert forecast.query("target == 'total'")["predicted"].sum() == pytest.approx(together["total"].iloc[-1])


def test_a_misspelt_name_is_pointed_out_and_one_that_is_merely_absent_is_not():
    def doubts(**roles):
        data = dataset_of(panel(("South Africa", "Chile", "Coastal zone")), **roles)
        return [note for note in data_notes(data) if "no effect" in note]

    assert doubts(units=[{"unit": "TWh", "columns": ["coal_usse", "oil_use"]}]) == [
        "'coal_usse' under units: has no effect. Did you mean 'coal_use'?"
    ]
    assert "'oil_use'?" in doubts(labels=[{"column": "oil_uses", "label": "Oil"}])[0]
    assert "'Coastal zone'?" in doubts(aggregates=["Costal zone"])[0]
    assert not doubts(units=[{"unit": "TWh", "columns": ["oil_use", "soil_use", "wind"]}], aggregates=["South Afric"])
