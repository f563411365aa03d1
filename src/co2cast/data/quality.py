"""What a table holds, and what in it may mislead."""

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.errors import listing

JUMP = 3.0  # a series that grows or shrinks by this factor in a year has probably been redefined
DISGUISE = 0.995  # correlation of year-to-year changes


def coverage(frame: pd.DataFrame) -> pd.DataFrame:
    """Per series: its regions and years, and the empty years between a region's first and last value."""
    records = []
    region, _ = pd.factorize(frame["region"])
    for name in frame.columns[2:]:
        known = frame[name].notna().to_numpy()
        years = frame["year"][known].groupby(region[known]).agg(["min", "max", "count"])
        gaps = int((years["max"] - years["min"] + 1 - years["count"]).sum())
        span = f"{years['min'].min()}-{years['max'].max()}" if known.any() else ""
        records.append({"series": name, "regions": len(years), "years": span, "values": known.sum(), "gaps": gaps})
    return pd.DataFrame(records)


def jumps(frame: pd.DataFrame) -> pd.DataFrame:
    """Year-to-year changes by a factor of JUMP or more, in values that matter to their series; largest first."""
    values = frame.iloc[:, 2:]
    by_region = values.groupby(frame["region"])
    before = by_region.shift().where(frame.groupby("region")["year"].diff() == 1, axis=0)
    large, small = np.maximum(values.abs(), before.abs()), np.minimum(values.abs(), before.abs())
    size = (large - small) / values.abs().groupby(frame["region"]).transform("mean")
    row, column = np.nonzero(((large >= JUMP * small) & (size > 0.5)).to_numpy())
    found = pd.DataFrame(
        {
            "series": values.columns[column],
            "region": frame["region"].to_numpy()[row],
            "year": frame["year"].to_numpy()[row],
            "from": before.to_numpy()[row, column],
            "to": values.to_numpy()[row, column],
        }
    )
    return found.iloc[np.argsort(-size.to_numpy()[row, column], kind="stable")]


def within_regions(values: pd.DataFrame, region: np.ndarray | pd.Series) -> pd.DataFrame:
    """Each column standardised within each region, so that correlations are not just those of country size."""
    grouped = values.groupby(np.asarray(region))
    return (values - grouped.transform("mean")) / grouped.transform("std").where(lambda spread: spread > 0)


def as_frame(dataset: Dataset) -> pd.DataFrame:
    """Region, year, and the series in use, for the reported regions' years with a known target."""
    region, year = dataset.observed(dataset.reported)
    at = region, dataset.position(year)
    series = pd.DataFrame(dataset.emissions[at][:, dataset.shown], columns=[dataset.tasks[k] for k in dataset.shown])
    labels = pd.DataFrame({"region": np.array(dataset.regions, object)[region], "year": year})
    return pd.concat([labels, series, pd.DataFrame(dataset.drivers[at], columns=list(dataset.roles.drivers))], axis=1)


def correlations(frame: pd.DataFrame) -> pd.DataFrame:
    return within_regions(frame.iloc[:, 2:], frame["region"]).corr()


def disguised(dataset: Dataset) -> list[str]:
    """Drivers that move so exactly with the target, outright or per unit of another driver, that they restate it."""
    drivers, target = dataset.drivers[dataset.reported], dataset.emissions[dataset.reported, :, :1]

    def changes(values: np.ndarray) -> pd.DataFrame:
        steps = np.diff(np.log(np.where(values > 0, values, np.nan)), axis=1)
        return pd.DataFrame(steps.reshape(steps.shape[0] * steps.shape[1], steps.shape[2]))

    moves, moved = changes(drivers), changes(target)[0]
    found = []
    with np.errstate(all="ignore"):
        for number, name in enumerate(dataset.roles.drivers):
            products = pd.concat([moves[number], moves.add(moves[number], axis=0)], axis=1, ignore_index=True)
            alike = products.corrwith(moved, min_periods=8)
            if alike.max() >= DISGUISE and not (alike[0] < DISGUISE and moves.corrwith(moved).max() >= DISGUISE):
                found.append(name)
    return found


def gap_notes(dataset: Dataset) -> list[str]:
    """Sentences that account for every gap in the reported regions."""
    known, drivers = dataset.known[dataset.reported], dataset.drivers[dataset.reported]
    in_use, names = known[..., 0], np.array(dataset.regions, object)[dataset.reported]
    carried = np.isfinite(dataset.filled_drivers[dataset.reported])
    inside = np.logical_or.accumulate(known, axis=1) & np.logical_or.accumulate(known[:, ::-1], axis=1)[:, ::-1]
    counts = {
        "empty driver value(s) take the last earlier value": (np.isnan(drivers) & carried)[in_use].sum(),
        "driver value(s) lie before the driver's first value and count as unknown": (~carried)[in_use].sum(),
        "emission value(s) are missing inside a series; they are neither learned from nor scored": (
            inside & ~known
        ).sum(),
        "row(s) have drivers but no emissions yet; `forecast` predicts them": (
            np.isfinite(drivers).any(axis=-1) & ~inside[..., 0] & np.logical_or.accumulate(in_use, axis=1)
        ).sum(),
    }
    notes = [f"{count:,} {what}." for what, count in counts.items() if count]
    if not in_use.any(axis=1).all():
        notes.append(f"No value of {dataset.tasks[0]}, so left out: {listing(names[~in_use.any(axis=1)])}.")
    if not dataset.pooled.all():
        left_out = np.array(dataset.regions, object)[~dataset.pooled]
        notes.append(f"Aggregates, kept out of pooled training: {listing(left_out, 4)}.")
    return notes
