"""How soon help and a mistake are answered: the best of five."""

import subprocess
import sys
import timeit
from functools import partial

import pandas as pd

from benchmarks.ground import COMMAND, workspace


def measure() -> pd.DataFrame:
    commands = {
        'python -c "import torch"': [sys.executable, "-c", "import torch"],
        **{f"co2cast {line}": [COMMAND, *line.split()] for line in ("--help", "sweep --help", "sweep serch.trials=3")},
    }
    with workspace():
        runs = {name: partial(subprocess.run, command, capture_output=True) for name, command in commands.items()}
        seconds = pd.Series({name: min(timeit.repeat(run, number=1, repeat=5)) for name, run in runs.items()})
    return pd.DataFrame({"seconds": seconds, "share of the first": seconds / seconds.iloc[0]}).reset_index(
        names="command"
    )
