"""The world_fuel backtest, 2009-2018 at one and five years, on one core, with 90 % intervals."""

import time
import warnings

import numpy as np
import pandas as pd
from statsforecast import StatsForecast
from statsforecast.models import AutoARIMA
from threadpoolctl import threadpool_limits

from benchmarks.ground import co2cast, one_core, table, workspace

FIRST, LAST, HORIZONS = 2009, 2018, (1, 5)


def auto_arima() -> pd.DataFrame:
    """On logs, with summed fossil fuel as regressor; one fit per origin serves both horizons."""
    raw = pd.read_csv(table("world_fuel"))
    fossil = raw[["coal_quad", "oil_quad", "gas_quad"]].sum(axis=1)
    logs = pd.DataFrame(
        {"unique_id": raw["country"], "ds": raw["year"], "y": np.log(raw["co2_mt"]), "fuel": np.log(fossil)}
    )
    forecaster, frames = StatsForecast([AutoARIMA()], freq=1), []
    for origin in range(FIRST - max(HORIZONS), LAST):
        ahead = logs[logs["ds"].between(origin + 1, origin + max(HORIZONS))]
        steps = ahead["ds"].nunique()
        found = forecaster.forecast(df=logs[logs["ds"] <= origin], h=steps, X_df=ahead.drop(columns="y"), level=[90])
        frames.append(found.merge(ahead).assign(horizon=lambda rows, origin=origin: rows["ds"] - origin))
    rows = pd.concat(frames).query("ds >= @FIRST and horizon in @HORIZONS")
    return rows.assign(actual=np.exp(rows["y"]), predicted=np.exp(rows["AutoARIMA"]))


def measure() -> pd.DataFrame:
    with workspace(), one_core(), threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        ours, _ = co2cast(
            f"compare data=world_fuel 'data.path={table('world_fuel')}' models=[auto] eval.first_year={FIRST} out=."
        )
        results = {
            "co2cast auto (whole command, sectors too)": (
                ours,
                pd.read_csv("predictions.csv").query("target == 'co2_mt'"),
            )
        }
        started = time.perf_counter()
        rows = auto_arima()
        results["AutoARIMA (fits only, total only)"] = time.perf_counter() - started, rows
    return pd.DataFrame(
        {"tool": tool, "seconds": seconds, "times ours": seconds / ours}
        | (100 * (rows["predicted"] / rows["actual"] - 1).abs())
        .groupby(rows["horizon"])
        .mean()
        .add_prefix("MAPE, h=")
        .to_dict()
        for tool, (seconds, rows) in results.items()
    )
