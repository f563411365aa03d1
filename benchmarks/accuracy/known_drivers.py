"""Backtests in which each test year's drivers are known, one and five years from the last known emissions."""

import pandas as pd

from benchmarks.accuracy import tasks
from benchmarks.accuracy.true_forecasts import tested
from co2cast import Dataset, Model

HORIZONS = (1, 5)
TASKS = {"world_fuel": ("world_fuel", 2009), "starter": ("starter", 2007), "sweden_territorial": ("sweden", 2008)}
OTHERS = ("wmtl_growth", "elasticity", "boosting", "ratio", "last", "drift", "ridge", "wmtl")
ABLATIONS = {
    "as it is": {},
    "no subtasks": {"main_weight": 1},
    "equal weights": {"main_weight": None},
    "no pruning": {"prune_below": None},
    "no pooling": {"pooled": False},
}
FUELS = ("coal", "oil", "gas")


def on_each_task(models: dict[str, object]) -> dict[str, dict[str, pd.DataFrame]]:
    return {
        name: tested(tasks.shipped(name, tasks.read(file)), models, HORIZONS, "known", first_year)
        for name, (file, first_year) in TASKS.items()
    }


def drivers_known() -> pd.DataFrame:
    found = on_each_task(tasks.seeded("auto") | {name: name for name in OTHERS})
    return pd.concat({name: tasks.side_by_side(totals, digits=2) for name, totals in found.items()})


def ablation() -> pd.DataFrame:
    """`wmtl_growth`, over three seeds."""
    rows = {}
    for variant, settings in ABLATIONS.items():
        for name, by_seed in on_each_task(tasks.seeded("wmtl_growth", **settings)).items():
            rows[name, variant] = pd.concat(by_seed.values())
    return tasks.side_by_side(dict(sorted(rows.items())), digits=2)[["mape"]]


def elsewhere() -> pd.DataFrame:
    """Countries and publishers that played no part in any choice."""
    world, known = tasks.read("world"), {*tasks.read("world_fuel")["country"], *tasks.read("world_long")["country"]}
    economy, power = ["population_persons", "gdp_const2015_usd"], "ghg_electricity_heat_mtco2e"
    others = Dataset.from_frame(
        world[~world["country"].isin(known) & (world["year"] <= 2019)],
        target="co2_total_mt",
        parts=[f"co2_{fuel}_mt" for fuel in FUELS],
        drivers=[*economy, *(f"energy_{fuel}_quad_btu" for fuel in FUELS)],
        activities=[{"part": f"co2_{fuel}_mt", "drivers": [f"energy_{fuel}_quad_btu"]} for fuel in FUELS],
    )
    generation = [f"elec_{fuel}_twh" for fuel in FUELS]
    power_sector = Dataset.from_frame(
        world[world["year"].between(2000, 2022)],
        target=power,
        drivers=[*economy, *generation],
        activities=[{"part": power, "drivers": generation}],
    )
    tables = {}
    for name, data, first_year in (("other countries", others, 2009), ("power sector", power_sector, 2018)):
        totals = tested(data, [Model("auto"), "ratio", "last"], HORIZONS, "known", first_year)
        tables[name] = tasks.side_by_side({key: rows[rows["actual"] > 0] for key, rows in totals.items()})
    return pd.concat(tables)


PARTS = (drivers_known, ablation, elsewhere)
