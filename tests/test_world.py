"""This year, everywhere: nowcasts from whatever a region has, and the world as their sum."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from tables import monthly, monthly_data, wide

import co2cast
from co2cast import Dataset, Model, UserError
from co2cast.base_path.months.economy import forecast_growth
from co2cast.data.projections import Projections
from co2cast.evaluation.track_record import as_it_stood

TABLE, MONTHS = monthly()
SERIES = ["total", "power", "heating", "farms"]
BAND = ["predicted", "lower", "upper"]
# r0 to r3 have coal, gas and a power series that is part of the coal. r4 to r6 have only that, and r7 has nothing.
MIXED = MONTHS.assign(plants=0.9 * MONTHS["coal"]).query("region != 'r7'")
MIXED.loc[MIXED["region"] >= "r4", ["coal", "gas"]] = np.nan


def with_world(table, name="World", remainder=0.1):
    """The remainder starts as this share of the first year's sum, and grows by 2 % a year."""
    summed = table.groupby("year")[SERIES].sum()
    growth = 1.02 ** (summed.index.to_numpy() - summed.index[0])
    summed += remainder * np.outer(growth, summed.iloc[0])
    return pd.concat([table, summed.reset_index().assign(region=name)], ignore_index=True)


def with_editions(data, *editions):
    """Each edition is (source, origin, year, growth), for every region."""
    points = pd.DataFrame(editions, columns=["source", "origin", "year", "growth"]).assign(column="gdp", value=np.nan)
    points = points.merge(pd.DataFrame({"region": data.regions}), how="cross")
    return replace(data, projections=Projections.of(points, data.regions, [*data.series, *data.driver_names]))


def totals(frame):
    return frame[frame["target"] == "total"].set_index("region")


@pytest.fixture(scope="module")
def model():
    groups = [{"name": "All countries", "regions": "all"}]
    data = monthly_data(with_world(TABLE), MIXED, groups=groups, gdp="gdp")
    return Model("elasticity").fit(data)


def given(model, *editions):
    return model.holding(model.fitted.with_data(with_editions(model.data, *editions)))


def test_every_region_gets_a_figure_and_a_band_that_fits_what_it_has(model):
    now = model.nowcast()
    rows = totals(now.frame.merge(now.basis))
    assert rows["rests_on"].tolist() == ["months"] * 7 + ["trend"] + ["its members"] * 2
    width = np.log(rows["upper"] / rows["lower"])
    assert width[["r0", "r1", "r2", "r3"]].mean() < 0.7 * width[["r4", "r5", "r6"]].mean()
    assert rows.loc["r7", BAND].tolist() == totals(model.forecast(2024).frame).loc["r7", BAND].tolist()
    assert model.nowcast(regions="r7").latest["predicted"] == rows.loc["r7", "predicted"]


@pytest.mark.parametrize("first_year", [2008, 2023])
def test_power_is_not_counted_again_beside_the_fuels(first_year):
    """From 2023 there is nothing to learn from, and only the sum of the shares shows the overlap."""
    table = TABLE.eval("total = power + heating")
    months = MIXED.query("year >= @first_year")
    model = Model("elasticity").fit(monthly_data(table, months, parts=[]))
    this_year = months.query("year == 2024").set_index(["region", "year", "month"])
    before, after = (totals(model.nowcast((by * this_year).reset_index()).frame)["predicted"] for by in (1, 0.9))
    # A tenth off nine months, most of which lasts. Counted twice, it would be 14 %.
    assert (after / before - 1)[["r0", "r1", "r2", "r3"]].tolist() == pytest.approx([-0.095] * 4, abs=0.015)


def test_the_newest_edition_at_the_origin_gives_the_growth_and_sources_are_averaged(model):
    editions = [("A", 2020, 2022, 9), ("A", 2021, 2022, 2), ("B", 2021, 2022, 4), ("A", 2022, 2022, -9)]
    origin, year = np.array([[2019, 2022], [2020, 2022], [2021, 2022], [2021, 2023]]).T
    growth = forecast_growth(with_editions(model.data, *editions), np.zeros(4, int), origin, year)
    assert growth.tolist() == pytest.approx([np.nan, 0.09, 0.03, np.nan], nan_ok=True)


def test_a_new_edition_needs_no_retraining_and_counts_for_what_the_months_leave_untold(model, tmp_path):
    model.save(tmp_path)
    stored = co2cast.load(tmp_path)
    nowcasts = [given(stored, ("IMF", 2023, 2024, growth)).nowcast() for growth in (5, -5)]
    boom, slump = (totals(now.frame.merge(now.basis)) for now in nowcasts)
    assert boom.loc[["r0", "r7"], "rests_on"].tolist() == ["months, GDP forecast", "GDP forecast"]
    effect = (boom["predicted"] - slump["predicted"]) / TABLE.groupby("region")["total"].last()
    last = TABLE.query("year == 2023").set_index("region").loc["r4"]
    unmeasured = 1 - 0.9 * last["power"] / last["total"]
    worth = sum(model.data.constants.untold_gdp_worth)
    assert effect["r4"] == pytest.approx(0.1 * worth * unmeasured, rel=0.1)
    assert 0 < effect["r0"] < effect["r4"] / 3 and effect["r4"] < effect["r7"]


def test_no_later_edition_moves_a_nowcast_or_its_band(model):
    def nowcasts(growth_in_2022):
        editions = [("IMF", origin, origin + 1, origin % 5) for origin in range(2012, 2022)]
        later = [("IMF", 2022, year, growth_in_2022) for year in (2021, 2022, 2023)]
        data = with_editions(model.data, *editions, *later)
        options = {"horizons": 1, "first_year": 2022, "drivers": "projected", "months": 9, "baselines": ["last"]}
        return co2cast.backtest(data, "elasticity", **options).predictions.set_index("year")[BAND]

    boom, slump = nowcasts(8), nowcasts(-8)
    pd.testing.assert_frame_equal(boom.loc[2022], slump.loc[2022])
    assert boom.loc[2023, "predicted"].sum() > slump.loc[2023, "predicted"].sum()


def test_the_world_is_its_countries_and_a_remainder_on_its_own_trend(model):
    cut = {"rules": [{"series": "power", "change": -50, "by": 2030}]}
    outlook = model.forecast(2030, scenarios={"trend": {}, "cut": cut})
    values = wide(outlook.frame)[SERIES]
    countries = values.drop(["World", "All countries"], level=1).groupby(level=[0, 2]).sum()
    pd.testing.assert_frame_equal(values.xs("All countries", level=1), countries)
    remainder = values.xs("World", level=1) - countries
    last = 0.1 * 1.02**15 * TABLE.query("year == 2008")[SERIES].sum()
    assert remainder.loc[("trend", 2024)].tolist() == pytest.approx((1.02 * last).tolist(), rel=0.002)
    assert remainder.loc["cut"].to_numpy() == pytest.approx(remainder.loc["trend"].to_numpy())

    alone = model.nowcast(regions="World")
    assert alone.latest[BAND].tolist() == pytest.approx(totals(outlook.frame).loc["World", BAND].iloc[0].tolist())
    assert alone.latest["before"] == pytest.approx(TABLE.query("year == 2023")["total"].sum() + last["total"])
    stood = as_it_stood(model.data, 2024).query("region == 'World' and target == 'total'")
    assert stood["last"].item() == pytest.approx(alone.latest["before"])


def test_a_small_region_that_is_set_aside_or_ends_early_lies_in_the_remainder():
    table = TABLE.copy()
    table.loc[table["region"] >= "r6", SERIES] /= 20
    table = with_world(table)
    sound = Model("drift").fit(Dataset.from_frame(table, target="total")).forecast(2025, regions="World")
    table.loc[table.eval("region == 'r6' and year == 2023"), "total"] *= 1000
    table = table.query("region != 'r7' or year < 2015")
    data = Dataset.from_frame(table, target="total", groups=[{"name": "All", "regions": "all"}])
    outlook = Model("drift").fit(data).forecast(2025, regions="World")
    assert outlook.focus == "World" and outlook.dataset.member_names("World") == [f"r{n}" for n in range(6)]
    assert data.member_names("All") == [f"r{n}" for n in range(7)]
    found, expected = (totals(each.frame).loc["World", "predicted"].tolist() for each in (outlook, sound))
    assert found == pytest.approx(expected, rel=0.01)

    table.loc[table.eval("region == 'r0' and year == 2023"), "total"] *= 1000
    broken = Model("drift").fit(Dataset.from_frame(table.query("region != 'r6'"), target="total"))
    with pytest.raises(UserError, match="total of r0 jumps"):
        broken.forecast(2025, regions="World")


@pytest.mark.parametrize(
    ("name", "remainder", "groups", "members"),
    [
        ("World", 0.1, [], 8),
        ("World", 5.0, [], 0),
        ("Europe", 0.0, [{"name": "Europe", "regions": "all"}], 8),
        ("Europe", 0.1, [], 0),
        ("Europe", 0.1, [{"name": "Europe", "regions": ["r0", "r1"]}], 2),
    ],
)
def test_an_aggregate_is_a_sum_only_where_its_members_are_known(name, remainder, groups, members):
    data = Dataset.from_frame(with_world(TABLE, name, remainder), target="total", aggregates=[name], groups=groups)
    assert len(data.groups.get(name, [])) == members


def test_the_band_of_a_sum_follows_how_its_members_nowcasts_erred_together():
    def narrowing(shared):
        """The width of the sum's band, over the sum of its members' widths."""
        shocks = np.random.default_rng(0).normal(0, 0.05, (1 if shared else 8, 16))
        table = TABLE.assign(total=TABLE["total"] * np.exp(np.broadcast_to(shocks, (8, 16)).ravel()))
        data = monthly_data(table, MONTHS, parts=[], groups=[{"name": "All", "regions": "all"}])
        rows = totals(Model("elasticity").fit(data).nowcast().frame)
        width = rows["upper"] - rows["lower"]
        return width["All"] / width.drop("All").sum()

    assert narrowing(shared=True) > 0.85 and narrowing(shared=False) < 0.55
