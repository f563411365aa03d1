"""1,000 sample paths to 2050 for all of world_long, beside fitting `auto` to it, on one core."""

import resource
import time

import pandas as pd
from threadpoolctl import threadpool_limits

from benchmarks.accuracy import tasks
from benchmarks.ground import one_core
from co2cast import Model


def measure() -> pd.DataFrame:
    data, model = tasks.shipped("world_fuel", tasks.read("world_long")), Model("auto")
    with one_core(), threadpool_limits(1):
        started = time.perf_counter()
        model.fit(data)
        fitted = time.perf_counter()
        values = len(model.forecast(2050).paths(1000))
        drawn = time.perf_counter()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return pd.DataFrame([{"fit, s": fitted - started, "paths, s": drawn - fitted, "values": values, "peak GB": peak}])
