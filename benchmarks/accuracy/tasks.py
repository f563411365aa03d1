"""The published tables with their roles, and the measures of a backtest's predictions."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.ground import table
from co2cast import Dataset, Model
from co2cast.forecasters import catalog

SEEDS = (0, 1, 2)
SECTORS = "energy_ind manufacturing transport buildings_other processes agriculture waste other_energy"


def read(name: str) -> pd.DataFrame:
    return pd.read_csv(table(name))


def shipped(config: str, frame: pd.DataFrame, projections: pd.DataFrame | None = None) -> Dataset:
    """Every region of the frame, in the roles of a file in conf/data/."""
    return Dataset.from_frame(frame, projections=projections, **catalog.entry("data", config) | {"region": "all"})


def inventories(frame: pd.DataFrame, kaya: bool = True) -> Dataset:
    """In the roles that the eurostat recipe gives, or else without its `kaya`."""
    parts = [f"{sector}_mt" for sector in SECTORS.split()]
    economy = {"population": "population", "gdp": "gdp_usd2015"}
    return Dataset.from_frame(
        frame, target="ghg_mt", parts=parts, drivers=list(economy.values()), kaya=economy if kaya else None
    )


def measured(totals: pd.DataFrame) -> pd.DataFrame:
    """By horizon. `band` is 100 times the 90 % interval score of the logs: the width, plus 20 times any miss."""
    actual, lower, upper = (np.log(totals[name].astype(float).clip(1e-9)) for name in ("actual", "lower", "upper"))
    rows = pd.DataFrame(
        {
            "actual": totals["actual"],
            "error": (totals["predicted"] - totals["actual"]).abs(),
            "mape": 100 * (totals["predicted"] / totals["actual"] - 1).abs(),
            "covered": (100 * actual.between(lower, upper)).where(lower.notna()),
            "band": 100 * (upper - lower + 20 * ((lower - actual).clip(0) + (actual - upper).clip(0))),
        }
    )
    means = rows.groupby(totals["horizon"].to_numpy()).mean()
    return means.assign(wape=100 * means["error"] / means["actual"])[["wape", "mape", "covered", "band"]]


def side_by_side(totals: Mapping[Any, pd.DataFrame], digits: int = 1) -> pd.DataFrame:
    """A row for each entrant; a cell has each horizon, and then their mean."""

    def cell(values: pd.Series) -> str:
        each = " / ".join(f"{value:.{digits if values.name in ('wape', 'mape') else 0}f}" for value in values)
        return "" if values.isna().all() else f"{each} = {values.mean():.2f}"

    return pd.DataFrame({name: measured(rows).apply(cell) for name, rows in totals.items()}).T


def totals_by_model(predictions: pd.DataFrame, data: Dataset) -> dict[str, pd.DataFrame]:
    return dict(iter(predictions[predictions["target"] == data.total].groupby("model", sort=False)))


def seeded(name: str, **settings: object) -> dict[str, Model]:
    return {f"{name}, seed {seed}": Model(name, seed=seed, **settings) for seed in SEEDS}
