"""From a file and its roles to a validated Dataset."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset, current, last_known
from co2cast.data.reading import ReadOptions, Table, match_region, read_table
from co2cast.data.reading.regions import folded
from co2cast.data.roles import Roles
from co2cast.data.spreadsheet import unguarded
from co2cast.errors import UserError, listing, unknown

ROUNDING = 1e-4  # parts this close to their total, relative to their size, leave no residual
MAX_CELLS = 30_000_000  # regions x years x columns in use
MAX_TASKS = 100


def read_with_roles(
    path: Path | str, roles: Roles, default_region: str | None = None, as_listed: bool = False
) -> Table:
    options = ReadOptions(
        region_column=roles.region_column,
        year_column=roles.year_column,
        default_region=default_region or roles.place or roles.name,
        as_listed=as_listed,
    )
    return respelt(read_table(path, options), roles)


def respelt(table: Table, roles: Roles) -> Table:
    """The table with its headers spelt as in the roles, where they differ only in letter case or spacing."""
    columns = list(table.frame.columns[2:])
    spellings: dict[str, str] = {}
    named = {roles.target or "", *roles.subtasks, *roles.drivers, *(term for rule in roles.sums for term in rule.of)}
    for name in named - set(columns):
        # The reader takes a guard off a header that was stored without one, such as '=a.
        alike = [column for column in columns if folded(column) == folded(unguarded(name)) and column not in named]
        spellings |= {alike[0]: name} if len(alike) == 1 else {}
    return replace(table, frame=table.frame.rename(columns=spellings))


def build_dataset(table: Table, roles: Roles) -> Dataset:
    frame = with_sums(table.frame, roles)
    roles = _checked(roles, list(frame.columns[2:]))
    roles = roles.model_copy(update={"region_column": table.region_column or None})
    published = frame[roles.target].notna()  # in any other year, an empty cell is one not yet filled in
    for column in (name for name in roles.empty_is_zero if name in frame and name != roles.target):
        frame = frame.assign(**{column: frame[column].mask(frame[column].isna() & published, 0.0)})
    frame = frame[frame["year"] >= frame.loc[frame[list(roles.series)].notna().any(axis=1), "year"].min()]
    if not frame[roles.target].notna().any():
        raise UserError(f"The target {roles.target!r} has no values in {roles.path}.")
    codes, names = pd.factorize(frame["region"])
    regions, year = tuple(names), frame["year"].to_numpy()
    years = np.arange(year.min(), year.max() + 1)
    cells = len(regions) * len(years) * (len(roles.drivers) + len(roles.series))
    if cells > MAX_CELLS:
        raise UserError(
            f"{roles.path} spans {cells:,} cells (regions x years x columns in use); the limit is "
            f"{MAX_CELLS:,}. Import fewer with regions= or years=, or name fewer drivers."
        )

    def grid(columns: tuple[str, ...]) -> np.ndarray:
        values = np.full((len(regions), len(years), len(columns)), np.nan)
        values[codes, year - years[0]] = frame[list(columns)].to_numpy(np.float64)
        return values

    emissions = grid(roles.series)
    if roles.parts:
        parts = emissions[..., [roles.series.index(part) for part in roles.parts]]
        emissions = np.dstack([emissions, _residual(emissions[..., 0], parts)])
    pooled = ~np.isin(regions, [*roles.aggregates, *table.aggregates])
    pooled = pooled if pooled.any() else ~pooled
    reported = pooled
    if roles.region.casefold() == "all":
        roles = roles.model_copy(update={"region": "all"})
    else:
        roles = roles.model_copy(update={"region": find_region(roles.region, regions)})
        reported = np.array(regions) == roles.region
    dataset = Dataset(roles, regions, years, grid(roles.drivers), emissions, reported, pooled)
    if not len(dataset.reported_years):
        raise UserError(f"{roles.region} has no values of {roles.target!r}. Choose another data.region.")
    return dataset


def find_region(name: str, regions: tuple[str, ...]) -> str:
    found = match_region(name, regions)
    if found is None:
        raise unknown("region", name, regions)
    return found


def with_sums(frame: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """Derive each declared total that the table lacks. It is unknown wherever a term is."""
    for rule in roles.sums:
        if rule.total not in frame and set(rule.of) <= set(frame):
            terms = frame[list(rule.of)]
            total = terms.fillna(dict.fromkeys(roles.empty_is_zero, 0.0)).sum(axis=1, skipna=False)
            frame = frame.assign(**{rule.total: total.where(terms.notna().any(axis=1))})
    return frame


def _residual(total: np.ndarray, parts: np.ndarray) -> np.ndarray:
    """The total less the parts that a region reports at the time; unknown while one of those is."""
    counted = np.where(current(last_known(np.isfinite(parts))), parts, 0.0)
    left = total - counted.sum(axis=-1)
    return np.where(np.abs(left) <= ROUNDING * np.abs(counted).sum(axis=-1), 0.0, left)


def _checked(roles: Roles, columns: list[str]) -> Roles:
    """The roles, with every name found in the table and spelt as it is there."""
    config = f"conf/data/{roles.name}.yaml"
    if roles.target is None:
        raise UserError(
            f"Dataset {roles.name!r} has no target yet. Set target, drivers and subtasks in {config}, or add "
            f"data.target=COLUMN. Its columns: {listing(columns, 12)}."
        )
    drivers = tuple(dict.fromkeys(name for name in roles.drivers if name != roles.target))
    for name in (*roles.series, *drivers):
        if name not in columns:
            raise UserError(f"{Path(roles.path).name}: {unknown('column', name, columns)}")
    if leaks := [name for name in drivers if name in roles.series]:
        raise UserError(f"{listing(leaks)} cannot be both a driver and a series to predict. Edit {config}.")
    if len(roles.series) > MAX_TASKS:
        raise UserError(f"{config} names {len(roles.series)} series to predict; the limit is {MAX_TASKS}.")
    linked = [name for link in roles.activities for name in (link.part, *link.drivers)]
    linked += [name for link in roles.influences for name in (*link.drivers, *(link.parts or ()))]
    linked += [roles.kaya.population, roles.kaya.gdp, *roles.kaya.energy] if roles.kaya else []
    linked += [*roles.empty_is_zero, *(target.series for target in roles.policy)]
    for name in linked:
        if name not in columns:
            raise UserError(f"{config}: {unknown('column', name, columns)}")
    return roles.model_copy(update={"drivers": drivers})
