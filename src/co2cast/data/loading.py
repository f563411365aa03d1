"""From a table and its roles to a panel of arrays."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from co2cast.data.checks import checked_roles, summed_regions
from co2cast.data.constants import Constants
from co2cast.data.gaps import current, last_known
from co2cast.data.panel import AnyPanel
from co2cast.data.reading import ReadOptions, Table, match_region, read_table
from co2cast.data.reading.periods import MONTHS, PERIODS, period_columns
from co2cast.data.reading.regions import folded
from co2cast.data.roles import Roles
from co2cast.data.spreadsheet import unguarded
from co2cast.errors import UserError, unknown

ROUNDING = 1e-4  # parts this close to their total, relative to their size, leave no residual
MAX_CELLS = 30_000_000  # regions x years x columns in use


def options_for(roles: Roles, default_region: str | None = None, as_listed: bool = False) -> ReadOptions:
    return ReadOptions(
        region_column=roles.region_column,
        year_column=roles.year_column,
        default_region=default_region or roles.place or roles.name,
        as_listed=as_listed,
        indicators=("*",) if roles.indicators else (),
    )


def read_with_roles(
    path: Path | str, roles: Roles, default_region: str | None = None, as_listed: bool = False
) -> Table:
    return respelt(read_table(path, options_for(roles, default_region, as_listed)), roles)


def respelt(table: Table, roles: Roles) -> Table:
    return replace(table, frame=with_headers_as_in(table.frame, roles))


def with_headers_as_in(frame: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """The frame with its headers spelt as in the roles, where they differ only in letter case or spacing."""
    spellings: dict[str, str] = {}
    named = {roles.target or "", *roles.subtasks, *roles.drivers, *(term for rule in roles.sums for term in rule.of)}
    named |= {*roles.indicators, *(f"{name} {period}" for name in roles.indicators for period in PERIODS)}
    others = [column for column in frame.columns if column not in (*named, "region", "year")]
    for name in named - set(frame.columns):
        alike = [column for column in others if folded(str(column)) == folded(unguarded(name))]
        spellings |= {alike[0]: name} if len(alike) == 1 else {}
    return frame.rename(columns=spellings)


def as_panel(kind: type[AnyPanel], table: Table, roles: Roles) -> AnyPanel:
    frame = with_sums(table.frame, roles)
    roles = checked_roles(roles, list(frame.columns[2:]))
    roles = roles.model_copy(update={"region_column": table.region_column or None})
    published = frame[roles.target].notna()  # in any other year, an empty cell is one not yet filled in
    if not published.any():
        raise UserError(f"The target {roles.target!r} has no values.")
    for column in (name for name in roles.empty_is_zero if name in frame and name != roles.target):
        frame = frame.assign(**{column: frame[column].mask(frame[column].isna() & published, 0.0)})
    has_emissions = frame[list(roles.series)].notna().any(axis=1)
    first_year = frame.loc[has_emissions, "year"].min()
    frame = frame[frame["year"] >= first_year]
    codes, names = pd.factorize(frame["region"], sort=True)
    regions = tuple(names)
    year = frame["year"].to_numpy()
    years = np.arange(year.min(), year.max() + 1)
    cells_per_row = len(roles.drivers) + len(roles.series) + MONTHS * len(roles.indicators)
    cells = len(regions) * len(years) * cells_per_row
    if cells > MAX_CELLS:
        raise UserError(
            f"The table spans {cells:,} cells (regions x years x columns in use); the limit is {MAX_CELLS:,}. "
            "Keep fewer regions or years, or name fewer drivers."
        )

    def grid(columns: Sequence[str]) -> np.ndarray:
        values = np.full((len(regions), len(years), len(columns)), np.nan)
        values[codes, year - years[0]] = frame[list(columns)].to_numpy(np.float64)
        return values

    series = (roles.series[0], *sorted(roles.series[1:]))
    driver_names = tuple(sorted(roles.drivers))
    emissions = grid(series)
    aggregates = np.isin(
        regions, [*table.aggregates, *(match_region(name, regions) or "" for name in roles.aggregates)]
    )
    aggregates |= summed_regions(regions, emissions, aggregates)
    pooled = aggregates if aggregates.all() else ~aggregates
    if roles.parts:
        emissions = np.dstack([emissions, residual_of(emissions[..., 0], grid(sorted(roles.parts)))])
        series = (*series, roles.residual)
    months = month_grid(frame, sorted(roles.indicators), regions, years)
    grids = grid(driver_names), emissions, months
    dataset = kind(roles, regions, series, driver_names, years, *grids, pooled, pooled)
    place = "all" if roles.region.casefold() == "all" else find_region(roles.region, [*dataset.groups, *regions])
    dataset = replace(dataset, roles=roles.model_copy(update={"region": "all"}))
    return dataset if place == "all" else dataset.reporting([place])


def month_grid(frame: pd.DataFrame, indicators: Sequence[str], regions: Sequence[str], years: np.ndarray) -> np.ndarray:
    """The months (regions, years, 12, indicators) in a table's columns of periods, for these regions and years."""
    grid = np.full((len(regions), len(years), MONTHS, len(indicators)), np.nan)
    region = pd.Index(regions).get_indexer(pd.Index(frame["region"]))
    position = frame["year"].to_numpy() - years[0]
    inside = (region >= 0) & (position >= 0) & (position < len(years))
    for number, name in enumerate(indicators):
        columns = period_columns(name, frame.columns)
        if len(set(columns.values())) < len(columns):
            raise UserError(f"The indicator {name!r} has both months and quarters. Keep one kind.")
        for column, month in columns.items():
            grid[region[inside], position[inside], month - 1, number] = frame[column].to_numpy(np.float64)[inside]
    return grid


def find_region(name: str, regions: Sequence[str]) -> str:
    found = match_region(name, regions)
    if found is None:
        raise unknown("region", name, regions)
    return found


def with_sums(frame: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """Derive each declared total that the table lacks. It is unknown wherever a term is."""
    for rule in roles.ordered_sums():
        if rule.total not in frame and set(rule.of) <= set(frame):
            terms = frame[sorted(rule.of)]
            total = terms.fillna(dict.fromkeys(roles.empty_is_zero, 0.0)).sum(axis=1, skipna=False)
            frame = frame.assign(**{rule.total: total.where(terms.notna().any(axis=1))})
    return frame


def residual_of(total: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """The total less the parts that a region reports at the time; unknown while one of those is."""
    counted = np.where(current(last_known(np.isfinite(parts)), Constants().lapse_years), parts, 0.0)
    left = total - counted.sum(axis=-1)
    return np.where(np.abs(left) <= ROUNDING * np.abs(counted).sum(axis=-1), 0.0, left)
