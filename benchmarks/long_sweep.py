"""The pace of a 500-trial sweep of a cheap net, so that what is timed is the sampler and the stores."""

import sqlite3

import pandas as pd

from benchmarks.ground import co2cast, workspace


def measure() -> pd.DataFrame:
    with workspace():
        space = "space.widths.choices=[16,32] space.epochs.choices=[1,5]"
        co2cast(f"sweep model=wmtl eval=kfold search.trials=500 workers=1 {space}")
        ends = pd.read_sql(
            "SELECT end_time FROM runs WHERE name LIKE 'trial%' ORDER BY 1", sqlite3.connect("mlruns/mlflow.db")
        )
    pace = (ends["end_time"].diff() / 1000).groupby(ends.index // 100).mean()
    return pd.DataFrame({"trials": [f"{100 * n + 1}-{100 * n + 100}" for n in pace.index], "seconds per trial": pace})
