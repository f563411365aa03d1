"""What outside projections do to a forecast."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import energy, energy_data

from co2cast import Model, backtest
from co2cast.data.projections import Projections
from co2cast.evaluation.sources import editions_on_record
from co2cast.evaluation.track_record import summary, track_record
from co2cast.reporting import outlook_text, source_text

HERE = "r3"
TABLE = energy()
OWN = TABLE.query("region == @HERE").set_index("year")
BIAS = np.exp(-0.005 * 10)  # over ten years


def path(column, points, source="Ministry", origin=2020, kind="value", region=HERE):
    labels = {"source": source, "origin": origin, "region": region, "column": column}
    return pd.DataFrame(labels | {"year": list(points), kind: list(points.values())})


def with_paths(data, *paths):
    points = pd.concat(paths).reindex(columns=["source", "origin", "region", "column", "year", "value", "growth"])
    return replace(data, projections=Projections.of(points, data.regions, [*data.series, *data.driver_names]))


@pytest.fixture(scope="module")
def model():
    return Model("elasticity").fit(energy_data(TABLE, population="population", gdp="gdp"))


def forecast(model, *paths, **options):
    given = model.holding(model.fitted.with_data(with_paths(model.data, *paths))) if paths else model
    return given.forecast(2040, regions=HERE, **options)


def values(outlook):
    return outlook.frame.pivot(index="year", columns="target", values="predicted")


def drivers(outlook):
    return outlook.drivers.pivot(index="year", columns="driver", values="value")


@pytest.fixture(scope="module")
def alone(model):
    return forecast(model)


@pytest.mark.parametrize("level", [1, 1000])
def test_a_new_source_has_half_the_weight_and_only_its_changes_count(model, alone, level):
    outlook = forecast(model, path("total", {2020: 100 * level, 2030: 60 * level}))
    blended = values(outlook)
    source = 0.6 * OWN["total"][2020]
    assert blended["total"][2030] == pytest.approx((values(alone)["total"][2030] + source * BIAS) / 2)
    assert blended[["power", "transport", "farming"]].sum(axis=1).to_numpy() == pytest.approx(blended["total"])
    after = blended["total"][2040] / blended["total"][2030]
    assert after == pytest.approx(values(alone)["total"][2040] / values(alone)["total"][2030], rel=0.002)

    table = outlook.projections.set_index("year")
    assert list(outlook.projections) == ["source", "region", "target", "year", "value", "weight", "probability"]
    assert table["value"][[2025, 2030]].tolist() == pytest.approx([0.8 * OWN["total"][2020], source])
    assert table.index.max() == 2030 and (table["weight"] == 0.5).all()
    drawn = outlook.paths().query("year == 2030 and target == 'total'")["value"]
    assert table["probability"][2030] == (drawn <= table["value"][2030]).mean()


def test_before_its_first_point_a_source_follows_history(model, alone):
    blended = values(forecast(model, path("total", {2025: 100, 2035: 60})))["total"]
    history = values(alone)["total"]
    assert blended[2025] == pytest.approx(history[2025])
    assert blended[2035] == pytest.approx((history[2035] + 0.6 * history[2025] * BIAS) / 2)


def test_without_projections_it_is_history_alone(model, alone):
    outlook = forecast(model, path("total", {2020: 100, 2030: 60}), projections=False)
    pd.testing.assert_frame_equal(outlook.frame, alone.frame)
    assert outlook.projections.empty


def test_a_sector_moves_the_total_unless_the_source_has_a_total_too(model, alone):
    sector = path("transport", {2020: 10, 2030: 5})
    moved = (values(forecast(model, sector)) - values(alone)).loc[2030]
    expected = (0.5 * OWN["transport"][2020] * BIAS - values(alone)["transport"][2030]) / 2
    assert moved[["total", "transport", "power"]].tolist() == pytest.approx(
        [expected, expected, 0], abs=0.01 * -expected
    )

    total = path("total", {2020: 10, 2030: 10})
    both, total_only = (values(forecast(model, *paths)).loc[2030] for paths in ([sector, total], [total]))
    assert both["total"] == pytest.approx(total_only["total"]) and both["transport"] < total_only["transport"]


def test_sources_share_the_weight_and_an_old_edition_fades(model):
    points = {2015: 100, 2030: 60}
    outlook = forecast(model, path("total", {2020: 9, 2030: 8}), path("total", {2020: 9, 2030: 7}, "Bank"))
    assert outlook.projections["weight"].to_numpy() == pytest.approx(1 / 3)
    old = forecast(model, path("total", {2021: 100, 2030: 60}, origin=2015))
    assert old.projections["weight"].to_numpy() == pytest.approx(0.5 / 1.5)
    replaced = forecast(model, path("total", points, origin=2015), path("total", {2020: 1, 2030: 1}))
    assert replaced.projections["value"].to_numpy() == pytest.approx(OWN["total"][2020])


@pytest.mark.parametrize(("yearly_error", "low", "high"), [(0.08, 0, 0.03), (-0.08, 0, 0.03), (0, 0.85, 0.9)])
def test_a_sources_weight_follows_its_past_editions(model, yearly_error, low, high):
    editions = []
    for origin in (2004, 2008, 2012):
        outcomes = OWN["total"].loc[origin : origin + 8]
        editions.append(path("total", dict(outcomes * np.exp(yearly_error * np.arange(9))), origin=origin))
    outlook = forecast(model, *editions, path("total", {2020: 100, 2030: 60}))
    assert outlook.projections["weight"].between(low, high + 1e-9).all()


def test_projected_gdp_is_the_base_paths_and_moves_emissions_by_less(model, alone):
    on_trend = drivers(alone)["gdp"].loc[2020:2030]
    faster = on_trend * np.exp(0.01 * np.arange(11))
    outlook = forecast(model, path("gdp", dict(100 * faster.pct_change().dropna()), "Fund", kind="growth"))
    assert drivers(outlook)["gdp"].loc[2020:2030].to_numpy() == pytest.approx(faster)
    gap = np.log(values(outlook)["total"] / values(alone)["total"])
    assert gap[[2021, 2030, 2040]].tolist() == pytest.approx([0.006, 0.033, 0.033])
    assert "Fund" in " ".join(outlook_text.basis(outlook))


def test_a_projection_of_the_trend_itself_changes_nothing(model, alone):
    paths = [path(name, dict(drivers(alone)[name].loc[2020:])) for name in ("population", "coal_twh", "wind_twh")]
    assert values(forecast(model, *paths)).to_numpy() == pytest.approx(values(alone).to_numpy(), rel=1e-3)


def test_older_editions_show_what_a_gdp_forecast_is_worth(model):
    """Emissions here follow GDP. A source that foresaw it gains on the prior, and one that guessed loses."""
    random = np.random.default_rng(0)
    editions = []
    for region, rows in TABLE.groupby("region"):
        growth = 100 * rows.set_index("year")["gdp"].pct_change()
        for origin in range(2005, 2020):
            seen = growth.loc[origin + 1 : origin + 3]
            editions.append(path("gdp", dict(seen), "Seer", origin, "growth", region))
            guessed = dict(zip(seen.index, random.normal(2, 3, 3), strict=False))
            editions.append(path("gdp", guessed, "Guesser", origin, "growth", region))
    coefficients = forecast(model, *editions).model.outside.economy.coefficients
    assert coefficients["Seer", "gdp"][1] > 0.5 and coefficients["Guesser", "gdp"][:2].max() < 0.2


@pytest.mark.parametrize(("driver", "multiple"), [("coal_twh", 0), ("wind_twh", 6)])
def test_less_coal_or_more_wind_lowers_power_and_no_other_sector(model, alone, driver, multiple):
    outlook = forecast(model, path(driver, {2020: 1, 2030: multiple}))
    ratio = (values(outlook) / values(alone)).loc[2030]
    assert ratio["power"] < 0.97 and ratio["farming"] == pytest.approx(1, abs=0.02)
    halfway = (drivers(alone)[driver][2030] + multiple * OWN[driver][2020]) / 2
    assert drivers(outlook)[driver][2030] == pytest.approx(halfway, rel=0.03)


def editions_of(origins, rate):
    return [
        path(column, {origin: 1, origin + 10: rate}, origin=origin, region=region)
        for origin in origins
        for column in ("total", "gdp", "coal_twh")
        for region in ("r2", HERE)
    ]


def backtested(model, *paths):
    return backtest(with_paths(model.data, *paths), "elasticity", horizons=[1, 3], first_year=2015, drivers="projected")


def test_no_later_projection_changes_an_earlier_prediction_or_band(model):
    earlier = editions_of([2010, 2013], 0.9)
    one, other = (backtested(model, *earlier, *editions_of([2016, 2020, 2022], rate)).predictions for rate in (0.5, 2))
    pd.testing.assert_frame_equal(one.query("fold < 2016"), other.query("fold < 2016"), check_exact=True)
    assert not np.allclose(one.query("fold == 2016")["predicted"], other.query("fold == 2016")["predicted"])


def test_a_source_is_ranked_and_scored_on_the_cases_that_it_covers(model):
    totals = OWN["total"].loc[2014:2019]
    seer = path("total", dict(totals * 7), "Seer", origin=2014)
    flat = path("total", dict.fromkeys(totals.index, 1), "Flat", origin=2014)
    result = backtested(model, seer, flat)
    board = result.sources.query("horizon == 3").set_index(["source", "model"])
    assert board.loc["Seer"].index[0] == "Seer" and board["mape"]["Seer", "Seer"] == pytest.approx(0, abs=1e-9)
    assert board["mape"]["Flat", "Flat"] == pytest.approx(100 * abs(totals[2014] / totals[2017] - 1))
    assert (board["n"] == 1).all() and "Seer" not in set(result.leaderboard["model"])

    data = with_paths(model.data, seer, flat)
    scores = summary(track_record(editions_on_record(data), data), "total").query("model == 'Flat'")
    assert scores["horizon"].tolist() == [1, 2, 3, 4, 5] and scores["mape"].tolist() == pytest.approx(scores["last"])


def test_the_chart_and_the_table_show_each_source_beside_history_alone(model, alone):
    outlook = forecast(model, path("total", {2020: 100, 2030: 60}))
    lines = {line.get_label().split(" (")[0]: line.get_ydata() for line in outlook.plot().axes[0].get_lines()}
    assert lines["History alone"][-1] == values(alone)["total"][2040]
    assert lines["Ministry"][-1] == pytest.approx(0.6 * OWN["total"][2020])
    assert source_text.beside_the_forecast(outlook)["Its weight"].tolist() == ["50 %"]
