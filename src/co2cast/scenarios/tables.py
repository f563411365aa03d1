"""A scenario's table of paths: reading it as rules, and joining each to the history that it continues."""

from typing import Any

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.frames import read_frame
from co2cast.data.loading import find_region, options_for, read_with_roles, respelt
from co2cast.errors import UserError, listing
from co2cast.forecasters.reach import fossil, supplies
from co2cast.scenarios.rules import TableRule, Then

# The factor by which a table may differ from history: in a year that both have, and more for each year after.
STEADY = (1.05, 1.03)  # population and GDP
OTHER = (1.15, 1.25)
FOSSIL_RISE = 2.5  # that no fuel or sector passes by a table's first year
CLEAN_RISE = 0.06  # of its balance: the most that a clean supply adds in a year
DEEPEST_FALL = 50.0  # a first value that is smaller still, yet not zero, is in another unit
NEGLIGIBLE = 0.02  # of the total or of a balance: so small a difference says nothing of units


def table_rules(source: Any, dataset: Dataset, rebase: bool, then: Then) -> list[TableRule]:
    """`source` is a DataFrame or a path."""
    roles = dataset.roles
    default_place = roles.region if roles.region in dataset.groups else dataset.only_region
    if isinstance(source, pd.DataFrame):
        read = respelt(read_frame(source, options_for(roles, default_place)), roles)
    else:
        read = read_with_roles(str(source), roles, default_place)
    if not read.has_regions and default_place is None:
        raise UserError("Its table has no region column, and the forecast covers several regions. Add one.")

    places = {name: find_region(name, [*dataset.groups, *dataset.regions]) for name in read.frame["region"].unique()}
    table = read.frame.assign(region=read.frame["region"].map(places))
    origins = {place: dataset.last_total_years[dataset.members(place)].max() for place in places.values()}
    asked = [place for place in places.values() if dataset.reported[dataset.members(place)].any()]
    if not asked:
        forecast = listing(dataset.names(dataset.reported), 3)
        raise UserError(f"Its table is about {listing(places)}, but the forecast is of {forecast}.")
    ahead = table[table["region"].isin(asked) & (table["year"] > table["region"].map(origins))]
    if idle := [name for name in table.columns[2:] if ahead[name].isna().all()]:
        raise UserError(f"Its table has no value of {listing(idle)} for a year that is forecast.")

    rules = []
    for place, rows in table.set_index("year").groupby("region"):
        for column in table.columns[2:]:
            points = rows[column].dropna()
            if points.index.max() > origins[str(place)]:
                kind = "series" if column in dataset.series else "driver"
                path = {"points": points.to_dict(), "region": place, "rebase": rebase, "then": then}
                rules.append(TableRule.model_validate({kind: column} | path))
    return rules


def require_continuous(rule: TableRule, view: Dataset) -> None:
    """Refuse a column whose level does not fit the history, as when its unit or its prices differ."""
    points = pd.Series(rule.points).sort_index()
    members = view.members(rule.region or "")
    known = _history(view, members, rule.column)
    if known.empty:
        return
    shared_years = points.index.intersection(known.index)
    year = shared_years.max() if len(shared_years) else points.index[points.index > known.index[-1]].min()
    known_year = year if len(shared_years) else known.index[-1]
    if pd.isna(year) or _fits(view, members, rule.column, points[year], known.loc[:known_year], year - known_year):
        return
    raise UserError(
        f"Its table has {points[year]:,.6g} for {rule.column!r} of {rule.region} in {year}, but the dataset has "
        f"{known[known_year]:,.6g} in {known_year}. If its unit or prices differ, add `rebase: true` to use only its "
        f"changes. If the step is meant, let the table start with the dataset's value of {known_year}."
    )


def _fits(view: Dataset, members: list[int], column: str, stated: float, known: pd.Series, years: int) -> bool:
    """Whether a value may follow the `known` ones after so many years."""
    last = known.iloc[-1]
    whole = _whole(view, members, column)
    if abs(stated - last) <= NEGLIGIBLE * whole or last == 0:
        return True
    if column in (view.roles.population, view.roles.gdp):
        growth = known.pct_change().tail(view.constants.trend_years).fillna(0).median()
        factor = STEADY[0] * STEADY[1] ** years
        on_trend = (1 + growth) ** years
        return bool(min(on_trend, 1) / factor <= stated / last <= max(on_trend, 1) * factor)
    if years and (stated == 0 or (known < 0).any()):
        return bool(abs(stated) <= DEEPEST_FALL * known.abs().max())

    factor = OTHER[0] * OTHER[1] ** years
    highest = factor
    if column in view.series or fossil(view)[view.driver_names.index(column)]:
        highest = min(factor, FOSSIL_RISE)
    elif whole:
        highest = OTHER[0] + CLEAN_RISE * years * whole / abs(last)
    return bool(1 / min(factor, DEEPEST_FALL) <= stated / last <= highest)


def _whole(view: Dataset, members: list[int], column: str) -> float:
    """The last value of the total that a sector is a part of, or of the balance that a supply is in; else 0."""
    if column in view.series:
        return abs(_history(view, members, view.total).iloc[-1])
    balances = supplies(view)[supplies(view)[:, view.driver_names.index(column)]]
    return np.nansum(view.filled_drivers[members, -1][:, balances.any(axis=0)])


def _history(view: Dataset, members: list[int], column: str) -> pd.Series:
    if column in view.series:
        values = view.emissions[members, :, view.series.index(column)]
    else:
        values = view.drivers[members, :, view.driver_names.index(column)]
    return pd.Series(values.sum(axis=0), view.years).dropna()
