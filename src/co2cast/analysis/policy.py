"""Forecasts against policy targets."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.reading import match_region
from co2cast.data.roles import PolicyTarget
from co2cast.errors import UserError

COLUMNS = [
    "scenario", "region", "name", "series", "year", "goal", "predicted", "lower", "upper", "gap",
    "yearly_cut_needed", "year_met", "band", "base_year", "cut", "source", "scope",
]  # fmt: skip


def known_values(dataset: Dataset, region: int, series: str) -> pd.Series:
    """One series' past, by year."""
    return pd.Series(dataset.emissions[region, :, dataset.series.index(series)], dataset.years).dropna()


def require_base_years(dataset: Dataset) -> None:
    """A target for every region cannot bind one that did not exist yet, but it must bind some."""
    bound: dict[PolicyTarget, bool] = {}
    for target, region in applicable(dataset):
        bound[target] = bound.get(target, False) or target.base_year in known_values(dataset, region, target.series)
    for target in (target for target, binds in bound.items() if not binds):
        where = target.region or dataset.only_region or "the table"
        raise UserError(
            f"Policy target {target.name!r}: {where} has no {target.series} for its base_year, {target.base_year}."
        )


def applicable(dataset: Dataset) -> Iterator[tuple[PolicyTarget, int]]:
    """Each target with each reported region that it applies to. One for a series not predicted here does not."""
    for target in dataset.roles.policy:
        for region in np.flatnonzero(dataset.reported).tolist() if target.series in dataset.series else ():
            if target.region is None or match_region(target.region, [dataset.regions[region]]):
                yield target, region


def assess(dataset: Dataset, forecast: pd.DataFrame) -> pd.DataFrame:
    """A row per scenario, region and target. The forecast must reach the targets' years."""
    records = []
    paths = forecast[forecast["target"].isin([each.series for each in dataset.roles.policy])].set_index(
        ["region", "target"]
    )
    for target, region in applicable(dataset):
        name = dataset.regions[region]
        history = known_values(dataset, region, target.series)
        if target.base_year not in history:
            continue
        goal = history[target.base_year] * (1 - target.cut / 100)
        past = pd.DataFrame(dict.fromkeys(("predicted", "lower", "upper"), history))
        for scenario, future in paths[paths.index.isin([(name, target.series)])].groupby("scenario", sort=False):
            path = future.set_index("year")[past.columns].combine_first(past)
            predicted, lower, upper = path.reindex([target.year]).iloc[0]
            met = path.index[path["predicted"][::-1].cummax()[::-1] <= goal]  # from when it stays there
            records.append(
                target.model_dump()
                | {"scenario": scenario, "region": name, "goal": goal, "gap": predicted - goal}
                | {"predicted": predicted, "lower": lower, "upper": upper}
                | {"yearly_cut_needed": yearly_cut(history.iloc[-1], goal, target.year - history.index[-1])}
                | {"year_met": met[0] if len(met) else None}
                | {"band": _band(goal, lower, upper)}
            )
    return pd.DataFrame(records, columns=COLUMNS).astype({"year_met": "Int64"})


def _band(goal: float, lower: float, upper: float) -> str:
    if np.isnan(lower):
        return "unknown"
    return "missed" if goal < lower else "met" if goal >= upper else "inside"


def yearly_cut(now: float, goal: float, years: int) -> float:
    """The steady per cent a year that leads to the goal. None leads to zero, or backwards in time."""
    return 100 * (1 - (goal / now) ** (1 / years)) if years > 0 and now > 0 and goal > 0 else np.nan
