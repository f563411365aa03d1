"""What changed between two versions of a table."""

from collections.abc import Collection
from typing import Literal

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.quality import months_known
from co2cast.data.reading.periods import owners, period_columns
from co2cast.data.roles import Roles
from co2cast.errors import counted, listing

REVISION = 0.01  # relative; a smaller one leaves a model what it was
OTHER_UNIT = 2.0  # totals this many times another table's, in the same years, are in another unit
LARGEST_REVISION = 1.25  # a series that has changed by more than this factor throughout is in another unit
UNDECLARED = "no other unit is declared"


def describe_changes(old: pd.DataFrame, new: pd.DataFrame, indicators: Collection[str] = ()) -> list[str]:
    owner = owners(indicators, [*old.columns, *new.columns])

    def contents(frame: pd.DataFrame) -> list[pd.Index]:
        series = [owner.get(column, column) for column in frame.columns[2:]]
        yearly = frame.dropna(subset=frame.columns[2:].difference(list(owner)), how="all") if owner else frame
        return [pd.Index(names).unique() for names in (series, frame["region"], yearly["year"])]

    lines = []
    for what, before, after in zip(("series", "regions", "years"), contents(old), contents(new), strict=True):
        for verb, names in (("Added", after.difference(before)), ("Removed", before.difference(after))):
            if len(names):
                lines.append(f"{verb} {what}: {listing(names)}.")
    was = old.set_index(["region", "year"])
    now = new.set_index(["region", "year"])
    arrived = now.where(was.reindex_like(now).isna()).reset_index()
    for name in sorted(name for name in indicators if period_columns(name, old.columns)):
        months = months_known(arrived, name)
        if months:
            regions = arrived.dropna(subset=list(period_columns(name, new.columns)), how="all")["region"].unique()
            span = listing(months) if len(months) <= 3 else f"{months[0]} to {months[-1]}"
            lines.append(f"New in {name}: {span}, for {listing(regions, 3)}.")
    # What a removed series or region held is not counted again.
    was = was.loc[old["region"].isin(new["region"]).to_numpy(), was.columns.isin(now.columns)]
    now = now.reindex_like(was)
    revised = was.notna() & now.notna() & (was != now)
    count = int(revised.sum().sum())
    if count:
        relative = ((now - was).abs() / np.maximum(was.abs(), now.abs())).where(revised).to_numpy()
        row, column = np.unravel_index(np.nanargmax(relative), relative.shape)
        region, year = was.index[row]
        lines.append(
            f"Revised {counted(count, 'value')}. Most changed: {was.columns[column]}, {region}, {year}, "
            f"from {was.iat[row, column]:.10g} to {now.iat[row, column]:.10g}."
        )
    gained = (was.isna() & now.notna()).drop(columns=list(owner), errors="ignore")
    for verb, cells in (("Filled", gained), ("Emptied", was.notna() & now.isna())):
        count = int(cells.sum().sum())
        if count:
            lines.append(f"{verb} {counted(count, 'cell')}.")
    return lines or ["No value changed."]


def describe_kept(table: pd.DataFrame, given: pd.DataFrame, indicators: Collection[str]) -> list[str]:
    """What an updated table has beyond the values that it was given."""
    values = table.set_index(["region", "year"])
    covered = given.set_index(["region", "year"]).reindex_like(values)
    kept = values.notna() & covered.isna()
    count = int(kept.to_numpy().sum())
    if not count:
        return []
    owner = owners(indicators, table.columns)
    has_values = covered.notna()
    shared = values.columns[has_values.any()]
    yearly = [column for column in shared if column not in owner]
    series = pd.Index([owner.get(column, column) for column in values.columns])
    lacking = {
        "the series": series.difference(series[has_values.any()], sort=False),
        "the regions": pd.Index(table["region"]).difference(pd.Index(given["region"]), sort=False),
        "the years": pd.Index(table["year"][kept[yearly].any(axis=1).to_numpy()]).difference(pd.Index(given["year"])),
    }
    examples = "; ".join(f"{kind} {listing(names, 5)}" for kind, names in lacking.items() if len(names))
    return [f"Kept {counted(count, 'stored value')} that this import lacks{f', as in {examples}' if examples else ''}."]


def discrepancy(old: Dataset, new: Dataset) -> str:
    """How a model's table differs from a newer one in its reported regions, beyond small revisions; else empty."""
    gone = sorted(set(old.names(old.reported & old.has_total)) - set(new.regions))
    if gone:
        return f"it no longer has {listing(gone, 3)}"
    was = np.dstack([old.emissions, old.drivers])[old.reported]
    now = np.dstack([aligned(old, new, "emissions"), aligned(old, new, "drivers")])[old.reported]
    size = np.fmax(np.abs(was), np.nan_to_num(np.abs(was)).mean(axis=1, keepdims=True) / 10)
    off = np.nan_to_num(np.abs(now - was) / np.maximum(size, 1e-300))
    if old.parts:
        off[..., old.parts[-1]] = 0  # a small remainder moves by any factor
    if off.max() > REVISION:
        column = (off > REVISION).any(axis=(0, 1)).argmax()  # the total, if that has changed
        region, position = np.unravel_index(off[..., column].argmax(), off.shape[:2])
        place = region, position, column
        name = (*old.series, *old.driver_names)[column]
        cell = f"{name} of {old.names(old.reported)[region]} in {old.years[position]}"
        return f"{cell} was {was[place]:.6g} and is now {now[place]:.6g}"
    ends = dict(zip(new.regions, new.last_total_years, strict=True))
    for name, end in zip(old.names(old.reported), old.last_total_years[old.reported], strict=True):
        if ends.get(name, end) != end:
            return f"{old.total} of {name} ended in {end} and now ends in {ends[name]}"
    return ""


def rescaling(old: Dataset, new: Dataset) -> float | None:
    """The typical ratio of the newer totals to the older ones, if only an undeclared change of unit explains it."""
    if old.roles.unit(old.total) != new.roles.unit(new.total):
        return None
    return other_unit(old.emissions[..., 0], aligned(old, new, "emissions")[..., 0])


def other_unit(was: np.ndarray, now: np.ndarray, beyond: float = OTHER_UNIT) -> float | None:
    """The typical ratio of the values that both have, if no revision explains it."""
    shared = np.isfinite(was * now) & (was * now != 0)
    factor = float(np.median(np.abs(now[shared] / was[shared]))) if shared.any() else 1.0
    return None if 1 / beyond <= factor <= beyond else factor


def relabelled(old: Roles, new: Roles) -> list[str]:
    """The columns of the older roles to which the newer ones give another unit."""
    return [
        name for name in (*old.series, *old.drivers) if old.unit(name) and new.unit(name) not in ("", old.unit(name))
    ]


def aligned(old: Dataset, new: Dataset, grid: Literal["emissions", "drivers"]) -> np.ndarray:
    """The newer table's values in the older one's regions, years and columns; NaN where it has none."""
    old_columns = old.series if grid == "emissions" else old.driver_names
    new_columns = new.series if grid == "emissions" else new.driver_names
    axes = ((old.regions, new.regions), (old.years, new.years), (old_columns, new_columns))
    positions = [pd.Index(newer).get_indexer(pd.Index(older)) for older, newer in axes]
    padded = np.pad(getattr(new, grid), (0, 1), constant_values=np.nan)
    return padded[np.ix_(*positions)]  # a position of -1 picks the padding
