"""General forecasting tools on the same rows as a backtest, each total on its own past, with default settings."""

import warnings

import numpy as np
import pandas as pd

KEY = ["region", "fold", "horizon"]


def outside_tools(cases: pd.DataFrame, totals: pd.Series) -> dict[str, pd.DataFrame]:
    """`cases` are a backtest's rows, and `totals` the known values by region and year."""
    starts = list(cases[["region", "fold"]].drop_duplicates().itertuples(index=False))
    pasts = [totals[region].loc[:origin].dropna().to_numpy() for region, origin in starts]
    steps = int(cases["horizon"].max())
    index = pd.MultiIndex.from_tuples([(*start, step + 1) for start in starts for step in range(steps)], names=KEY)
    tools = {}
    for name, tool in (("AutoETS", _auto_ets), ("Chronos-2", _chronos)):
        found = pd.DataFrame(np.concatenate(tool(pasts, steps)), index, ["lower", "predicted", "upper"])
        tools[name] = cases.drop(columns=found.columns).join(found, on=KEY)
    return tools


def _auto_ets(pasts: list[np.ndarray], steps: int) -> list[np.ndarray]:
    """On logs, which keep its bands above zero. It needs seven values, so a shorter past gets the naive model."""
    from statsforecast.models import AutoETS, Naive

    with warnings.catch_warnings(action="ignore"):
        found = [(AutoETS() if len(past) > 6 else Naive()).forecast(np.log(past), steps, level=[90]) for past in pasts]
    return [np.exp(np.column_stack([each["lo-90"], each["mean"], each["hi-90"]])) for each in found]


def _chronos(pasts: list[np.ndarray], steps: int) -> list[np.ndarray]:
    """On logs too."""
    from chronos import Chronos2Pipeline

    model = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")
    quantiles, _ = model.predict_quantiles([np.log(past) for past in pasts], steps, [0.05, 0.5, 0.95])
    return [np.exp(each[0].numpy()) for each in quantiles]
