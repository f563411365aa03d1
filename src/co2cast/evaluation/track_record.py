"""Forecasts that were made, against the values that have come in since."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.months import last_month
from co2cast.data.reading.regions import RegionIndex
from co2cast.evaluation.rules import MONTH_RULES, TREND_RULES, rule_of_thumb
from co2cast.forecasters.sums import from_the_top

RULES = (*TREND_RULES, *MONTH_RULES)
KEYS = ["region", "target", "year"]
COLUMNS = [
    *KEYS, "horizon", "predicted", "actual", "lower", "upper", "error", "from_revision", "own_error",
    "kind", "months", "scenario", "origin", "start", "start_now", *RULES, "run", "made", "model",
]  # fmt: skip
GROUPS = ["model", "scenario", "kind", "horizon", "months"]


def as_it_stood(dataset: Dataset, until: int) -> pd.DataFrame:
    """The facts that are kept with a forecast, so that it can be scored later.

    For each reported place, series and year they are the `origin` and its value (`start`), whether it is a nowcast,
    the last month known, and the prediction of each rule of thumb.
    """
    regions = np.flatnonzero(dataset.reported & dataset.has_total)
    years = np.arange(dataset.last_total_years[regions].min() + 1, until + 1)
    rows = dataset.rows(regions.repeat(len(years)), np.tile(years, len(regions)))
    is_in_table = rows.year <= dataset.years[-1]
    cells = (rows.region, dataset.position(rows.year))
    months = last_month(dataset.months[cells]).max(axis=1, initial=0) * is_in_table
    has_drivers = np.isfinite(dataset.drivers[cells]).any(axis=-1)
    has_news = is_in_table & ((months > 0) | has_drivers)
    rules = {}
    actual = dataset.actual(rows)
    for name in RULES:
        predicted = from_the_top(rule_of_thumb(name).predict({}, dataset, rows), dataset, rows)
        rules[name] = np.where(np.isfinite(actual), actual, predicted)
    rules |= {name: np.where(months[:, None] > 0, rules[name], np.nan) for name in MONTH_RULES}
    last = dataset.origins[rows.region, -1]
    columns = {"origin": dataset.years[last], "months": months[:, None], "has_news": has_news[:, None], **rules}
    labels = {
        "region": dataset.names(rows.region)[:, None],
        "target": np.array(dataset.series),
        "year": rows.year[:, None],
    }
    grids = {name: np.broadcast_to(values, last.shape) for name, values in (labels | columns).items()}
    table = pd.DataFrame({name: grid[:, dataset.shown].ravel() for name, grid in grids.items()})
    groups = [_of_a_group(dataset, table, name) for name in dataset.reported_groups]
    table = pd.concat([table, *groups])
    table = table[table["year"] > table["origin"]].reset_index(drop=True)
    kind = np.where(table.pop("has_news"), "nowcast", "forecast")
    start = values_of(dataset, table["region"], table["target"], table["origin"])
    return table.assign(kind=kind, start=start)


def track_record(forecasts: Iterable[pd.DataFrame], today: Dataset) -> pd.DataFrame:
    """A row for each prediction whose year has come in. One that a model made again unchanged counts once.

    `error` is predicted less actual. `from_revision` is the part of it that comes from the starting year having been
    revised since, and `own_error` is the rest.
    """
    table = pd.concat(list(forecasts) or [pd.DataFrame()], ignore_index=True)
    table = table.reindex(columns=COLUMNS).dropna(subset="origin").astype({"origin": int, "year": int})
    table["model"] = table["model"].astype("str").fillna("")
    index = RegionIndex([*today.groups, *today.regions])
    names_today = {name: index.find(name) or name for name in table["region"].unique()}
    table["region"] = table["region"].map(names_today)
    table["actual"] = values_of(today, table["region"], table["target"], table["year"])
    table["start_now"] = values_of(today, table["region"], table["target"], table["origin"])
    table = table.dropna(subset="actual").sort_values("made", kind="stable")
    rounded = table.assign(predicted=table["predicted"].map("{:.9g}".format))
    table = table[~rounded.duplicated([*KEYS, "model", "scenario", "origin", "predicted"])]
    error = table["predicted"] - table["actual"]
    own_error = rebased(table, "predicted") - table["actual"]
    table = table.assign(
        horizon=table["year"] - table["origin"], error=error, from_revision=error - own_error, own_error=own_error
    )
    return table.sort_values(["made", *KEYS], kind="stable", ignore_index=True)


def rebased(record: pd.DataFrame, column: str) -> pd.Series:
    """A prediction as it would have been from today's figure for its starting year; as it was, if that is unknown."""
    start = record["start"]
    now = record["start_now"]
    scaled = record[column] * now / start
    shifted = record[column] + now - start
    moved = scaled.where((start > 0) & (now > 0), shifted)
    return moved.fillna(record[column])


def summary(record: pd.DataFrame, total: str) -> pd.DataFrame:
    """The total's mean percentage errors by model, scenario, kind, horizon and months.

    They are as published (`mape`), the size of the `revision`, and without it, for the forecast (`own_mape`) and for
    each rule of thumb. `coverage` is as published.
    """
    rows = record[(record["target"] == total) & (record["actual"] != 0)]
    misses = {
        "mape": rows["error"],
        "revision": rows["from_revision"].where(rows["start"].notna()),
        "own_mape": rows["own_error"],
    }
    misses |= {name: rebased(rows, name) - rows["actual"] for name in RULES}
    table = 100 * pd.DataFrame(misses, dtype=float).div(rows["actual"], axis=0).abs()
    is_inside = rows["actual"].between(rows["lower"], rows["upper"])
    has_band = rows["lower"].notna()
    table["coverage"] = 100 * is_inside.where(has_band).astype(float)
    grouped = table.groupby([rows[key] for key in GROUPS])
    means = grouped.mean().assign(n=grouped.size()).reset_index()
    return means[[*GROUPS, "n", *table.columns]]


def _of_a_group(dataset: Dataset, table: pd.DataFrame, name: str) -> pd.DataFrame:
    """A group's rows, from its members'. As in its forecast, a member that does not report a part adds nothing."""
    rows = table[table["region"].isin(dataset.member_names(name))]
    unreported = rows["target"].isin(dataset.roles.parts) & rows["last"].isna()
    members = rows[~unreported].groupby(["target", "year"])
    known = members.agg({"origin": "min", "months": "min", "has_news": "max"})
    rule_sums = members[list(RULES)].sum(skipna=False)
    group = known.join(rule_sums).reset_index().assign(region=name)
    if name in dataset.summed_aggregates:
        # The rules hold an aggregate's remainder at its last value.
        group["origin"] = dataset.last_total_years[dataset.rows_of(name)[0]]
        remainder = values_of(dataset, group["region"], group["target"], group["origin"]) - group["last"]
        group[list(RULES)] = group[list(RULES)].add(remainder, axis=0)
    return group


def values_of(dataset: Dataset, places: pd.Series, series: pd.Series, years: pd.Series) -> np.ndarray:
    """The table's value for each place (a region or a group), series and year; NaN where it has none."""
    groups = [name for name in dataset.groups if name not in dataset.regions]
    sums = [dataset.emissions_of(name)[None] for name in groups]
    grid = np.pad(np.concatenate([dataset.emissions, *sums]), (0, 1), constant_values=np.nan)  # -1 picks the padding
    place_index = pd.Index([*dataset.regions, *groups]).get_indexer(pd.Index(places))
    year_index = pd.Index(list(dataset.years)).get_indexer(pd.Index(years))
    series_index = pd.Index(list(dataset.series)).get_indexer(pd.Index(series))
    return grid[place_index, year_index, series_index]
