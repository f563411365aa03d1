"""The named paths, their mix, the drivers' trends and the eras."""

import numpy as np
import pandas as pd
import pytest
from tables import energy, energy_data, series

from co2cast import Dataset, Model, load, starter
from co2cast.base_path.named_paths import transition
from co2cast.base_path.peers import growth_of_own_peers
from co2cast.base_path.population import population_change
from co2cast.base_path.trend import Trend
from co2cast.reporting import outlook_text

YEARS = np.arange(1960, 2021)
ECONOMY = {"drivers": ["people", "gdp"], "population": "people", "gdp": "gdp"}


def table_of(rates, **columns):
    """`rates` (regions, years) are each year's growth of the total."""
    regions = np.repeat([f"r{number:02}" for number in range(len(rates))], len(YEARS))
    totals = 100 * np.exp(np.cumsum(rates, axis=1))
    values = {name: np.broadcast_to(each, rates.shape).ravel() for name, each in (columns | {"co2": totals}).items()}
    return pd.DataFrame({"region": regions, "year": np.tile(YEARS, len(rates))} | values)


def noise(regions, size=0.01):
    return np.random.default_rng(0).normal(0, size, (regions, len(YEARS)))


@pytest.fixture(scope="module")
def world():
    roles = {"population": "population", "gdp": "gdp_usd2011", "parts": ["coal_co2_mt", "oil_co2_mt", "gas_co2_mt"]}
    data = Dataset.from_frame(starter(), target="co2_mt", drivers=["population", "gdp_usd2011"], **roles)
    return Model("elasticity").fit(data)


@pytest.mark.parametrize(("years", "drift"), [(10, 0.055), (25, 0.325), (35, 0.325 + 10 * 0.025)])
def test_the_transition_is_the_peers_growth_less_a_drift_plus_half_the_own_gap_fading(years, drift):
    data = series(np.full(30, 100.0))  # its own trend is zero
    rows = data.rows(np.array([0]), np.array([data.last_year + years]))
    [[found]] = transition(data, rows, peer_growth=np.full((1, 30, 1), -0.02))
    fading_years = sum(0.93**year for year in range(1, years + 1))
    assert found == pytest.approx(-0.02 * years - drift + 0.01 * fading_years)


def test_peers_are_the_regions_of_like_income_and_their_growth_is_per_head():
    is_rich = (np.arange(40) < 20)[:, None]
    people = np.exp(0.01 * np.arange(len(YEARS)))
    rates = np.full((40, len(YEARS)), 0.01)
    rates[:, -15:] = np.where(is_rich, -0.02, 0.04)
    rates[0] = 0.01  # a rich region that has not turned yet
    data = Dataset.from_frame(
        table_of(rates, people=people, gdp=np.where(is_rich, 30, 1) * people), target="co2", **ECONOMY
    )
    growth = growth_of_own_peers(data)[:, -1, 0]
    assert growth[[0, 1, 39]] == pytest.approx([-0.03, -0.03, 0.03], abs=0.008)


@pytest.mark.parametrize(("drifts", "weight"), [(True, 0.75), (False, 0.25)])
def test_the_transition_gets_the_weight_that_its_recent_errors_earn(drifts, weight):
    rates = noise(40, 0.04) - drifts * 0.001 * np.arange(len(YEARS))
    trend = Trend().fit(Dataset.from_frame(table_of(rates), target="co2"))
    assert trend.weights["transition"] == pytest.approx(weight, abs=0.11)
    assert sum(trend.weights.values()) == pytest.approx(1)


def test_the_mix_corrects_itself_as_years_come_in():
    fading = np.linspace(0, 0.08, 40)[:, None] * 0.93 ** (YEARS - YEARS[0])
    rates = noise(40, 0.005) + fading + (YEARS > 1990) * (noise(40, 0.04) - 0.001 * (YEARS - 1990))
    data = Dataset.from_frame(table_of(rates), target="co2")
    before, after = (Trend().fit(data.as_of(year)).weights["transition"] for year in (1990, 2020))
    assert after >= before + 0.2


def test_a_lone_country_finds_its_peers_whatever_its_units(tmp_path):
    germany = starter().query("country == 'Germany'")
    roles = {
        "target": "co2_mt",
        "drivers": ["population", "gdp_usd2011"],
        "population": "population",
        "gdp": "gdp_usd2011",
    }
    rescaled = germany.assign(population=germany["population"] / 1e6, gdp_usd2011=germany["gdp_usd2011"] / 7)
    one, other = (Model("elasticity").fit(Dataset.from_frame(each, **roles)) for each in (germany, rescaled))
    one.save(tmp_path)
    paths = [each.forecast(2050).frame["predicted"] for each in (one, other, load(tmp_path))]
    assert np.allclose(paths[0], paths[1]) and paths[0].equals(paths[2])
    assert paths[0].iloc[-1] < 0.7 * paths[0].iloc[0]


def test_base_paths_stay_sane_to_2100(world):
    outlook = world.forecast(2100, regions="all")
    totals = outlook.frame.query("target == 'co2_mt'").pivot(index="year", columns="region", values="predicted")
    assert (totals.iloc[-1] / totals.iloc[0]).between(0.02, 6).all()
    assert totals["China"].idxmax() < 2070 and totals["United Kingdom"].is_monotonic_decreasing
    coal = outlook.frame.query("region == 'United Kingdom' and target == 'coal_co2_mt'").set_index("year")["predicted"]
    assert coal[2050] < 0.6 * coal[2035]  # a fuel that is being phased out goes on falling


def test_a_sink_keeps_to_its_own_trend():
    data = series(np.full(20, -50.0))
    assert Model("elasticity").fit(data).forecast(2060).frame["predicted"].to_numpy() == pytest.approx(-50)


def people_after(rates, years):
    data = series(np.full(len(rates), 100.0), {"people": 1e7 * np.exp(np.cumsum(rates))}, population="people")
    return population_change(data, np.array(0), np.array(len(rates) - 1), np.array(years))


def test_steady_population_growth_lasts_and_drifts_down():
    yearly = [0.01 * 0.985**year - 0.0001 * (1 - 0.985**year) / 0.015 for year in range(1, 21)]
    assert people_after(np.full(30, 0.01), 20) == pytest.approx(sum(yearly))


def test_a_population_that_has_begun_to_shrink_goes_on_shrinking():
    path = people_after(np.linspace(0.012, -0.002, 30), np.arange(77))
    assert (np.diff(path) < 0).all() and path[-1] > np.log(0.5)


def test_a_wave_of_migration_passes():
    calm = np.full(30, 0.005)
    wave = np.concatenate([calm[:-2], [0.03, 0.03]])
    assert people_after(wave, 30) - people_after(calm, 30) < 0.2  # if it lasted, it would be 0.75


def test_a_growing_clean_supply_goes_on_adding_what_it_has():
    frame = energy()
    drivers = Model("elasticity").fit(energy_data(frame)).forecast(2100, regions="r3").drivers
    wind = drivers.query("driver == 'wind_twh'").set_index("year")["value"]
    assert wind[2100] == pytest.approx(wind[2020] + 8 * (wind[2020] - wind[2010]))


def test_the_era_moves_all_regions_alike_and_the_band_holds_it(world):
    outlook = world.forecast(2060, regions=["Germany", "Italy"])
    [scenario] = outlook.by_scenario
    spread = scenario.spread.only(scenario.spread.rows.year == 2060)
    without_errors = spread._erring(np.zeros((3, 1, len(world.data.series))), era=np.array([-1, 0, 1]))[..., 0]
    no_transition, central, all_transition = without_errors
    assert (no_transition > central).all() and (central > all_transition).all()
    assert central == pytest.approx(spread.central[:, 0])

    last = outlook.frame.query("year == 2060 and target == 'co2_mt' and region == 'Germany'").iloc[0]
    drawn = outlook.paths(4000).query("year == 2060 and target == 'co2_mt' and region == 'Germany'")["value"]
    assert drawn.quantile([0.05, 0.95]).tolist() == pytest.approx([last["lower"], last["upper"]], rel=0.08)
    assert (drawn < last["predicted"]).mean() == pytest.approx(0.5, abs=0.1)


def test_a_steady_decliner_gets_a_narrower_band_than_a_grower_that_is_as_volatile():
    rates = np.tile(noise(1), (40, 1)) * np.where(np.arange(40) % 2, 1, -1)[:, None]
    rates += np.where(np.arange(40) % 2, 0.03, -0.03)[:, None]
    model = Model("elasticity").fit(Dataset.from_frame(table_of(rates), target="co2"))
    last = model.forecast(2030, regions=["r00", "r01"]).frame.query("year == 2030")
    decliner, grower = np.log(last["upper"] / last["lower"])
    assert decliner < 0.8 * grower


def test_a_large_table_of_one_calm_era_gets_wider_bands_than_its_own_errors():
    data = Dataset.from_frame(table_of(noise(40, 0.003)), target="co2")
    bands = [
        Model("elasticity", trend={"borrow": each}).fit(data).forecast(2030).frame.iloc[-1] for each in (True, False)
    ]
    assert bands[0]["predicted"] == bands[1]["predicted"]
    assert bands[0]["upper"] - bands[0]["lower"] > 1.3 * (bands[1]["upper"] - bands[1]["lower"])


def test_the_forecast_names_the_path_that_has_the_weight(world):
    weights = world.fitted.trend.weights
    leading = max(weights, key=weights.get)
    said = " ".join(outlook_text.basis(world.forecast(2030, regions="Germany")))
    assert f"This {leading} path has {100 * weights[leading]:.3g} %" in said and "revisions" in said


@pytest.mark.parametrize(
    ("headers", "found"),
    [
        (["Population (thousands)", "gdp_const2015_usd"], ("Population (thousands)", "gdp_const2015_usd")),
        (["population_growth", "gdp_per_head"], (None, None)),
        (["gdp_usd2015", "gdp_ppp"], (None, None)),
    ],
)
def test_plain_headers_give_the_roles_of_population_and_gdp(headers, found):
    roles = series(np.arange(10, 20), {name: np.arange(1.0, 11) for name in headers}).roles
    assert (roles.population, roles.gdp) == found
