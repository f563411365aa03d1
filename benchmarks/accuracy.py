"""`make accuracy`: the tables of docs/accuracy.md, or those named. Every figure comes from `co2cast compare`."""

import sys
from pathlib import Path

import pandas as pd
import yaml

from benchmarks.ground import co2cast, table, workspace

SEEDS = (0, 1, 2)
TASKS = {"world_fuel": 2009, "starter": 2007, "sweden_territorial": 2008}
ABLATIONS = {
    "wmtl_growth": "",
    "no subtasks": "model.main_weight=1",
    "equal weights": "model.main_weight=null",
    "no pruning": "model.prune_below=null",
    "no pooling": "model.pooled=false",
}
FUELS = ("coal", "oil", "gas")


def compared(data: str, first_year: int, models: str, options: str = "") -> pd.DataFrame:
    """Per model and horizon: the total's MAPE, coverage and interval score, and the parts' MAE over last's."""
    co2cast(f"compare data={data} data.region=all 'models=[{models}]' eval.first_year={first_year} {options} out=out")
    board = pd.read_csv("out/leaderboard.csv")
    is_total = board["target"] == board["target"][0]
    parts = board[~is_total & (board["target"] != "residual")].pivot(
        index=["horizon", "target"], columns="model", values="mae"
    )
    relative = parts.div(parts["last"], axis=0).groupby("horizon").mean().unstack() if len(parts) else float("nan")
    total = board[is_total].set_index(["model", "horizon"])
    return total[["mape", "coverage", "interval_score"]].assign(sectors=relative)


def side_by_side(results: pd.DataFrame) -> pd.DataFrame:
    """Each cell as h=1 / h=5."""
    text = results.map(lambda value: f"{value:.2f}")
    return text.groupby(level=[name for name in text.index.names if name != "horizon"], sort=False).agg(" / ".join)


def headline() -> pd.DataFrame:
    frames = {}
    for data, year in TASKS.items():
        frames[data, "0"] = compared(data, year, "auto,wmtl_growth,elasticity,ridge,wmtl,last,drift,ratio")
        frames |= {(data, str(seed)): compared(data, year, "auto", f"seed={seed}").loc[["auto"]] for seed in SEEDS[1:]}
    return side_by_side(pd.concat(frames, names=["data", "seed"]))


def ablation() -> pd.DataFrame:
    frames = {
        (data, name, seed): compared(data, year, "wmtl_growth", f"{options} seed={seed}").loc[
            "wmtl_growth", ["mape", "sectors"]
        ]
        for data, year in TASKS.items()
        for name, options in ABLATIONS.items()
        for seed in SEEDS
        if (data, name) != ("sweden_territorial", "no pooling")
    }
    by_seed = pd.concat(frames, names=["data", "variant", "seed"]).groupby(["data", "variant", "horizon"], sort=False)
    return side_by_side(by_seed.agg(mape=("mape", "mean"), spread=("mape", "std"), sectors=("sectors", "mean")))


def projected() -> pd.DataFrame:
    """With the drivers projected too, out to horizons that the intervals reach only by their widening law."""
    return compared("starter", 2007, "auto", "eval.drivers=projected 'eval.horizons=[1,5,10,20,30]'").round(2)


def elsewhere() -> pd.DataFrame:
    """Countries and years that played no part in any choice."""
    world, known = pd.read_csv(table("world")), set(pd.read_csv(table("world_fuel"))["country"])
    others = world[~world["country"].isin(known) & (world["year"] <= 2019)]
    power = world[(world["year"] >= 2000) & (world["year"] <= 2022)]
    cases = {
        "other_countries": (others, 2009, {
            "target": "co2_total_mt", "subtasks": [f"co2_{fuel}_mt" for fuel in FUELS],
            "drivers": ["population_persons", "gdp_const2015_usd", *(f"energy_{fuel}_quad_btu" for fuel in FUELS)],
            "sums": [{"total": "co2_total_mt", "of": [f"co2_{fuel}_mt" for fuel in FUELS]}],
            "activities": [{"part": f"co2_{fuel}_mt", "drivers": [f"energy_{fuel}_quad_btu"]} for fuel in FUELS],
        }),
        "power_sector": (power, 2018, {
            "target": "ghg_electricity_heat_mtco2e",
            "drivers": ["population_persons", "gdp_const2015_usd", *(f"elec_{fuel}_twh" for fuel in FUELS)],
            "activities": [{"part": "ghg_electricity_heat_mtco2e", "drivers": [f"elec_{fuel}_twh" for fuel in FUELS]}],
        }),
    }  # fmt: skip
    frames = {}
    for name, (rows, year, roles) in cases.items():
        rows.to_csv(f"{name}.csv", index=False)
        Path(f"conf/data/{name}.yaml").write_text(
            yaml.safe_dump({"name": name, "path": f"{name}.csv", "region": "all"} | roles)
        )
        frames[name] = compared(name, year, "auto")
    return side_by_side(pd.concat(frames, names=["data"]))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (headline, elsewhere, projected, ablation)}
    with workspace():
        for dataset in ("world_fuel", "sweden"):
            co2cast(f"data add {dataset} '{table(dataset)}'")
        for chosen in sys.argv[1:] or parts:
            print(f"\n{chosen}\n{parts[chosen]().to_string()}", flush=True)
