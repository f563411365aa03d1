"""Scenarios on published tables, against what an analyst would work out by hand."""

import pandas as pd
import pytest
from tables import wide

from co2cast import Dataset, Model
from co2cast.forecasters import catalog
from co2cast.outlook.effects import effects

COUNTRIES = (
    "AUT BEL BGR HRV CYP CZE DNK EST FIN FRA DEU GRC HUN IRL ITA LVA LTU LUX MLT NLD POL PRT ROU SVK SVN ESP SWE "
    "GBR USA CHN IND"
)
SECTORS = (
    "electricity_heat transport manufacturing_construction industrial_processes buildings "
    "other_fuel_combustion fugitive agriculture waste"
)
PARTS = [f"ghg_{name}_mtco2e" for name in SECTORS.split()]
POWER, US = PARTS[0], "United States"
FOSSIL = [f"elec_{name}_twh" for name in ("coal", "gas", "oil")]
SUPPLIES = [
    *FOSSIL,
    *(f"elec_{name}_twh" for name in ("nuclear", "hydro", "wind", "solar", "bioenergy", "other_renewables")),
]
MODELS = ["wmtl_growth", "auto"]


@pytest.fixture(scope="module", params=MODELS)
def sectors(request, shared):
    frame = pd.read_csv(shared / "data/world.csv")
    follows = ["gdp_const2015_usd", "population_persons"]
    data = Dataset.from_frame(
        frame[frame["iso3"].isin(COUNTRIES.split())],
        parts=PARTS,
        drivers=[*SUPPLIES, *follows, "temperature_mean_c"],
        activities=[{"part": POWER, "drivers": FOSSIL}],
        balances=[{"supplies": SUPPLIES, "follows": follows}],
        region="Germany",
    )
    return Model(request.param).fit(data)


@pytest.fixture(scope="module", params=MODELS)
def fuels(request, shared):
    frame = pd.read_csv(shared / "data/world_fuel.csv")
    return Model(request.param).fit(Dataset.from_frame(frame, **catalog.entry("data", "world_fuel")))


def final(model, *rules, region=None, until=2045, column="predicted", **scenario):
    outlook = model.forecast(until, regions=region, scenarios={"rules": list(rules), **scenario})
    drivers = outlook.drivers.query("year == @until").set_index("driver")["value"]
    return pd.concat([wide(outlook.frame, column).iloc[-1], drivers])


def to(driver, value, by=2030):
    return {"driver": driver, "reach": value, "by": by}


def test_german_coal_power_becomes_gas_or_wind_doubles(sectors):
    base = final(sectors, until=2030, otherwise="hold")
    gas = final(sectors, to("elec_coal_twh", 0), to("elec_gas_twh", 79.15 + 104.35), until=2030, otherwise="hold")
    wind = final(sectors, {"driver": "elec_wind_twh", "change": 100, "by": 2030}, until=2030, otherwise="hold_demand")
    assert 50 < base["total"] - gas["total"] < 80 and 50 < base["total"] - wind["total"] < 135


def test_german_fossil_power_ends_and_no_other_sector_moves(sectors):
    base, ended = final(sectors), final(sectors, *(to(fuel, 0) for fuel in FOSSIL))
    assert ended[POWER] == 0 and ended[PARTS[1:]].tolist() == pytest.approx(base[PARTS[1:]].tolist(), abs=1e-9)
    found = effects(sectors.fitted, sectors.data).set_index(["driver", "series"])
    assert not found.loc[("elec_wind_twh", "ghg_transport_mtco2e")].any()


def test_german_bands_reflect_what_is_stated_and_observed(sectors):
    rules = [to("elec_coal_twh", 0), *({"driver": fuel, "hold": True} for fuel in FOSSIL[1:])]
    stated, held = (final(sectors, *rules, column="upper", otherwise=each)[POWER] for each in ("trend", "hold"))
    assert stated == pytest.approx(held, rel=0.15) and final(sectors, rules[0], column="upper")[POWER] < 400
    # Temperature alone is not known for 2024.
    nowcast = sectors.forecast(2024)
    drivers = nowcast.drivers.query("year == 2024").pivot(index="year", columns="driver", values="value").reset_index()
    served = sectors.predict(drivers)[["total_lower", "total_upper"]].iloc[0]
    band = nowcast.frame.query("year == 2024 and target == 'total'")[["lower", "upper"]].iloc[0]
    assert band.diff().iloc[1] == pytest.approx(served.diff().iloc[1], rel=0.25)


def test_us_clean_energy_displaces_fuel_and_growth_needs_it(fuels):
    base = final(fuels, region=US)
    cleaner = final(fuels, to("nonfossil_quad", base["nonfossil_quad"] + 20, 2045), region=US)
    assert 35 < (base["co2_mt"] - cleaner["co2_mt"]) / 20 < 95
    slow, fast = (final(fuels, {"driver": "gdp_usd2015", "grow": pace}, region=US) for pace in (1, 2))
    assert 1.08 < fast["co2_mt"] / slow["co2_mt"] < 1.33 and fast["oil_co2_mt"] > slow["oil_co2_mt"]
    for otherwise in ("trend", "hold"):
        fewer, more = (
            final(fuels, {"driver": "population", "change": each, "by": 2045}, region=US, otherwise=otherwise)
            for each in (0, 10)
        )
        assert more["co2_mt"] >= fewer["co2_mt"]


def test_angola_starts_to_burn_coal(fuels):
    assert 75 < final(fuels, to("coal_quad", 1), region="Angola")["coal_co2_mt"] < 115


def test_bands_are_physically_possible(fuels):
    outlook = fuels.forecast(2045, regions=[US, "Poland"])
    upper = wide(outlook.frame, "upper")
    assert upper.loc["trend", US, 2045]["coal_co2_mt"] < 1.25 * 2140
    assert upper.drop(columns=["co2_mt", "residual"]).le(upper["co2_mt"] + 1e-9, axis=0).all().all()
