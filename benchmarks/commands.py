"""Time and peak memory of every command, the Python API and the served model, at three sizes, on all cores."""

import subprocess
import sys
import time

import numpy as np
import pandas as pd
import requests

from benchmarks.ground import COMMAND, co2cast, table, timed, workspace

WORLD_ROLES = (
    "target=co2_total_mt parts=co2_coal_mt,co2_oil_mt,co2_gas_mt,co2_cement_mt "
    "drivers=population_persons,gdp_const2015_usd,primary_energy_per_capita_kwh,elec_coal_twh,elec_gas_twh"
)
PORT = 5391
API = """
import sys, mlflow, pandas as pd
mlflow.set_tracking_uri("sqlite:///mlruns/mlflow.db")
mlflow.pyfunc.load_model(f"models:/{sys.argv[1]}@champion").predict(pd.read_csv(sys.argv[2]))
"""


def tenfold(world: pd.DataFrame) -> pd.DataFrame:
    """Ten copies of every country, each with its own slow noise."""
    random, copies = np.random.default_rng(0), []
    for number in range(10):
        noise = pd.Series(random.normal(0, 0.02, len(world))).groupby(world["country"]).cumsum()
        values = world.iloc[:, 3:].mul(np.exp(noise), axis=0).round(6)
        copies.append(pd.concat([(world["country"] + f" {number}").rename("region"), world["year"], values], axis=1))
    return pd.concat(copies)


def one_size(name: str, source: str, roles: str) -> dict[str, tuple[float, float]]:
    lines = {
        "data add": f"data add {name} '{source}' {roles}",
        "data show": f"data show {name}",
        "sweep (12 trials)": f"sweep data={name} search.trials=12",
        "promote": f"promote data={name}",
        "train": f"train data={name}",
        "compare (auto)": f"compare data={name} models=[auto]",
        "explain": f"explain data={name}",
        "forecast": f"forecast data={name}",
        "report": f"report data={name}",
        "predict (all rows)": f"predict rows.csv data={name}",
        "runs": "runs",
    }
    results = {}
    for label, line in lines.items():
        results[label] = co2cast(line)
        if label == "data add":
            rows = pd.read_csv(f"data/{name}.csv")
            rows = rows.dropna(subset=roles.split()[0].removeprefix("target="))
            rows.to_csv("rows.csv", index=False)
    results["Python: load, predict all rows"] = timed([sys.executable, "-c", API, name, "rows.csv"])
    return results | served(name, rows)


def served(name: str, rows: pd.DataFrame) -> dict[str, tuple[float, float]]:
    address, results = f"http://127.0.0.1:{PORT}/invocations", {}
    started = time.perf_counter()
    with subprocess.Popen([COMMAND, "serve", f"data={name}", f"port={PORT}"], stderr=subprocess.DEVNULL) as server:
        try:
            for label, count, repeats in (
                ("serve: first answer", 1, 1),
                ("serve: one row", 1, 50),
                ("serve: 1,000 rows", 1000, 5),
            ):
                body = f'{{"dataframe_split": {rows.tail(count).to_json(orient="split", index=False)}}}'
                answered = 0
                while answered < repeats and server.poll() is None:
                    try:
                        requests.post(address, body, headers={"Content-Type": "application/json"}).raise_for_status()
                        answered += 1
                    except requests.ConnectionError:
                        time.sleep(0.05)
                results[label], started = ((time.perf_counter() - started) / answered, 0.0), time.perf_counter()
        finally:
            server.terminate()
    return results


def measure() -> pd.DataFrame:
    with workspace():
        tenfold(pd.read_csv(table("world"))).to_csv("tenfold.csv", index=False)
        starter_roles = "target=co2_mt parts=*_co2_mt drivers=population,gdp_usd2011,energy_twh"
        sizes = {
            "starter, all regions": one_size("small", "data/starter.csv", starter_roles),
            "world": one_size("world", str(table("world")), WORLD_ROLES),
            "world x 10": one_size("tenfold", "tenfold.csv", WORLD_ROLES),
        }
    seconds, memory = (pd.DataFrame(sizes).map(lambda pair, at=at: pair[at]) for at in (0, 1))
    growth = seconds["world x 10"] / seconds["world"]
    return seconds.assign(
        **{"x 10 costs": growth, "peak GB at x 10": memory["world x 10"].replace(0, np.nan)}
    ).reset_index(names="seconds")
