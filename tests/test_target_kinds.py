"""Targets on sums, per unit of a driver, on a peak and on yearly ceilings, and targets from a table."""

import numpy as np
import pandas as pd
import pytest
from tables import energy, energy_data

from co2cast import Model, UserError
from co2cast.data.policy_table import read_targets
from co2cast.data.policy_target import PolicyTarget
from co2cast.outlook import policy
from co2cast.project.config import configure
from co2cast.project.workspace import Workspace
from co2cast.reporting import answers, outlook_tables, outlook_text

HERE = "r5"
TABLE = energy(count=6).assign(forest=lambda frame: -40 - frame["year"] % 3)
PAST = TABLE[TABLE["region"] == HERE].set_index("year")
NOW = PAST.loc[2020, "total"]
CEILINGS = {2020: 1.001 * NOW, 2023: 1.02 * NOW, 2026: 0.9 * NOW}
TARGETS = {
    "Net": {"series": "net", "value": NOW - 60, "year": 2030},
    "Intensity": {"per": "gdp", "base_year": 2005, "cut": 55, "year": 2030},
    "Per head": {"per": "population", "value": 0.9 * NOW / PAST.loc[2020, "population"], "year": 2030},
    "Peak": {"peak_by": 2024},
    "Limits": {"ceilings": CEILINGS},
}


@pytest.fixture(scope="module")
def model():
    rows = [{"name": name, "series": "total", "region": HERE} | keys for name, keys in TARGETS.items()]
    data = energy_data(TABLE, policy=pd.DataFrame(rows), sums=[{"total": "net", "of": ["total", "forest"]}])
    return Model("elasticity").fit(data)


@pytest.fixture(scope="module")
def outlook(model):
    return model.forecast(2044, regions=HERE)


def paths_of(outlook, series="total"):
    return outlook.paths().query("target == @series").pivot(index="path", columns="year", values="value")


def row_of(outlook, name):
    return outlook.targets.set_index("name").loc[name]


def test_the_odds_of_a_sum_a_peak_and_ceilings_are_shares_of_the_paths(outlook):
    total = paths_of(outlook)
    peak = total.loc[:, :2024].max(axis=1).clip(lower=PAST["total"].max())
    shares = {
        "Net": (paths_of(outlook, "net")[2030] <= NOW - 60).mean(),
        "Peak": (total.loc[:, 2025:].max(axis=1) <= peak).mean(),
        "Limits": ((total[2023] <= CEILINGS[2023]) & (total[2026] <= CEILINGS[2026])).mean(),
    }
    assert {name: row_of(outlook, name)["probability"] for name in shares} == pytest.approx(shares)
    assert all(0 < share < 1 for share in shares.values())


def test_a_peak_and_ceilings_have_the_gap_of_their_worst_year():
    central = np.array([90, 100, 95, 104, *[80] * 19], float)
    course = policy.Course(2000 + np.arange(23), 2001, central, central[None])
    peak = policy.assess(PolicyTarget(name="", series="total", peak_by=2002), course)
    assert [peak[key] for key in ("goal", "gap", "peak_year", "probability")] == [100, 4, 2003, 0]
    limits = policy.assess(PolicyTarget(name="", series="total", ceilings={2001: 100, 2002: 99, 2003: 110}), course)
    assert [limits[key] for key in ("gap", "tightest_year", "yearly_amount_needed", "probability")] == [-4, 2002, 1, 1]
    broken = policy.assess(PolicyTarget(name="", series="total", ceilings={2000: 85, 2004: 90}), course)
    assert [broken[key] for key in ("gap", "tightest_year", "probability")] == [5, 2000, 0]


def test_an_intensity_is_emissions_over_the_driver(outlook):
    emissions = outlook.frame.query("target == 'total' and year == 2030")["predicted"].item()
    drivers = outlook.drivers.query("year == 2030").set_index("driver")["value"]
    row = row_of(outlook, "Intensity")
    assert row["goal"] == pytest.approx(0.45 * PAST.loc[2005, "total"] / PAST.loc[2005, "gdp"])
    assert row["predicted"] == pytest.approx(emissions / drivers["gdp"])
    assert row_of(outlook, "Per head")["predicted"] / (emissions / drivers["population"]) == pytest.approx(1)


def test_a_stated_driver_is_uncertain_unless_the_scenario_is_certain(model):
    def bands(certain):
        scenario = {"rules": [{"driver": "gdp", "grow": 2}], "certain": certain}
        outlook = model.forecast(2030, regions=HERE, scenarios=scenario)
        with_known_gdp = paths_of(outlook)[2030].quantile([0.05, 0.95]) / (PAST.loc[2020, "gdp"] * 1.02**10)
        return list(row_of(outlook, "Intensity")[["lower", "upper"]]), list(with_known_gdp)

    found, with_known_gdp = bands(certain=True)
    assert found == pytest.approx(with_known_gdp)
    found, with_known_gdp = bands(certain=False)
    assert found != pytest.approx(with_known_gdp, rel=0.01)


@pytest.mark.parametrize("name", TARGETS)
def test_a_backcast_just_meets_each_kind(outlook, name):
    assert row_of(outlook, name)["probability"] < 0.95
    found = outlook.backcast(name, ["power", "transport"], probability=0.95)
    assert found.scenario and found.target["probability"] == pytest.approx(0.955, abs=0.006)


def test_every_target_is_shown(outlook):
    assert list(outlook_tables.own_targets(outlook)["Target"]) == list(TARGETS)
    assert len(answers.target_odds(outlook)) == len(outlook_tables.targets(outlook)) == len(TARGETS)
    assert "Intensity" in outlook_text.finding(outlook)
    labels = outlook.plot().axes[0].get_legend_handles_labels()[1]
    assert {"Peak", "Limits", "Intensity, as emissions"} <= set(labels)


def test_a_target_without_a_row_is_named():
    table = TABLE.assign(gdp=TABLE["gdp"].mask((TABLE["region"] == "r2") & (TABLE["year"] < 2010)))
    targets = [
        {"name": "Intensity", "series": "total"} | TARGETS["Intensity"],
        {"name": "Sink", "series": "forest", "value": -50, "year": 2030},
    ]
    data = energy_data(table, policy=targets)
    assert len(list(policy.applicable(data))) == 5
    sink, intensity = policy.not_assessed(data)
    assert "forest" in sink and "r2" in intensity


def test_a_config_takes_its_targets_from_a_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Workspace(tmp_path).create()
    config = tmp_path / "conf/data/own.yaml"
    config.parent.mkdir(parents=True, exist_ok=True)
    config.write_text("name: own\npath: own.csv\ntarget: co2\npolicy: law.csv\n")
    (tmp_path / "law.csv").write_text("name,series,peak_by,ceilings\nPeak,co2,2031,\nLaw,co2,,2026: 61; 2027: 58.5\n")
    peak, law = configure("data=own").data.policy
    assert (peak.year, law.year, law.ceilings) == (2031, 2027, {2026: 61, 2027: 58.5})
    (tmp_path / "law.csv").unlink()
    assert configure("data=own").data.missing_policy_file == "law.csv"


@pytest.mark.parametrize("row", ["A,co2,2026: 1; 2026: 2", "A,co2,2026: 1,200", 'A,co2,"2026: 1,200"', "A,co2,"])
def test_a_row_that_is_unclear_is_refused(tmp_path, row):
    (tmp_path / "law.csv").write_text(f"name,series,ceilings\n{row}\n")
    with pytest.raises(UserError, match=r"law\.csv"):
        read_targets(tmp_path / "law.csv")
