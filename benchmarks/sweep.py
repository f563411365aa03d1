"""A 50-trial, 6-fold sweep on the Swedish table: the whole process from an empty store, on one core."""

import json
import sys
from pathlib import Path

import pandas as pd

from benchmarks import plain_torch
from benchmarks.ground import co2cast, one_core, table, timed, workspace

SEEDS = (0, 1, 2)


def measure() -> pd.DataFrame:
    records, path = [], table("sweden")
    options = f"data=sweden 'data.path={path}' model=wmtl eval=kfold search.trials=50 out=."
    for seed in SEEDS:
        for tool in ("co2cast", "torch + Optuna TPE + MLflow"):
            with workspace(), one_core():
                if tool == "co2cast":
                    seconds, _ = co2cast(f"sweep {options} seed={seed}")
                else:
                    seconds, _ = timed([sys.executable, plain_torch.__file__, str(path), str(seed)])
                score = json.loads(Path("metrics.json").read_bytes())["tuning_score"]
            records.append({"tool": tool, "seed": seed, "seconds": seconds, "best tuning MSE": score})
    results = pd.DataFrame(records)
    medians = results.groupby("tool", sort=False).median().reset_index().assign(seed="median")
    medians["times ours"] = medians["seconds"] / medians["seconds"][0]
    return pd.concat([results, medians])
