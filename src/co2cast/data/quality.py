"""What a table holds, and what in it may mislead."""

from collections.abc import Collection
from difflib import get_close_matches

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.reading import match_region
from co2cast.data.reading.countries import country_code
from co2cast.data.reading.periods import columns_by_series, period_columns
from co2cast.errors import counted, listing

JUMP = 3.0  # a series that grows or shrinks by this factor in a year has probably been redefined
DISGUISE = 0.995  # correlation of year-to-year changes
IN_DISGUISE = "the target in disguise"
MOST_STEPS = 3_000  # of those changes; plenty to tell
ALIKE = 0.85  # of two spellings


def coverage(frame: pd.DataFrame, indicators: Collection[str] = ()) -> pd.DataFrame:
    """Per series: its regions and years, and the empty years or months between a region's first and last value."""
    region, _ = pd.factorize(frame["region"])
    records = []
    for name, columns in columns_by_series(frame.columns[2:], indicators).items():
        row, period = np.nonzero(frame[columns].notna().to_numpy())
        times = pd.Series(frame["year"].to_numpy()[row] * len(columns) + period)
        ends = times.groupby(region[row]).agg(["min", "max", "count"])
        gaps = int((ends["max"] - ends["min"] + 1 - ends["count"]).sum())
        span = f"{times.min()}-{times.max()}" if len(row) else ""
        if len(row) and columns != [name]:
            known = months_known(frame, name)
            span = f"{known[0]} to {known[-1]}"
        records.append({"series": name, "regions": len(ends), "years": span, "values": len(row), "gaps": gaps})
    return pd.DataFrame(records)


def months_known(frame: pd.DataFrame, indicator: str) -> list[str]:
    """The periods that any region has, in order, written as 2024-03 or 2024-Q1."""
    known = []
    for column in period_columns(indicator, frame.columns):
        period = column.removeprefix(indicator).strip().removeprefix("M")
        years = frame.loc[frame[column].notna(), "year"].unique()
        known += [f"{year}-{period}" for year in years]
    return sorted(known)


def jumps(frame: pd.DataFrame) -> pd.DataFrame:
    """Year-to-year changes by a factor of JUMP or more, in values that matter to their series; largest first."""
    values = frame.iloc[:, 2:]
    by_region = values.groupby(frame["region"])
    before = by_region.shift().where(frame.groupby("region")["year"].diff() == 1, axis=0)
    large = np.maximum(values.abs(), before.abs())
    small = np.minimum(values.abs(), before.abs())
    size = (large - small) / values.abs().groupby(frame["region"]).transform("mean")
    weight = ((large - small) / values.abs().mean()).to_numpy()  # among all regions' values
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
    return found.iloc[np.argsort(-weight[row, column], kind="stable")]


def within_regions(values: pd.DataFrame, region: np.ndarray | pd.Series) -> pd.DataFrame:
    """Each column standardised within each region, so that correlations are not just those of country size."""
    grouped = values.groupby(np.asarray(region))
    return (values - grouped.transform("mean")) / grouped.transform("std").where(lambda spread: spread > 0)


def as_frame(dataset: Dataset) -> pd.DataFrame:
    """Region, year, and the series in use, for the reported regions' years with a known target."""
    region, year = dataset.observed(dataset.reported)
    at = region, dataset.position(year)
    series = pd.DataFrame(dataset.emissions[at][:, dataset.shown], columns=[dataset.series[k] for k in dataset.shown])
    labels = pd.DataFrame({"region": dataset.names(region), "year": year})
    drivers = pd.DataFrame(dataset.drivers[at], columns=list(dataset.driver_names))
    return pd.concat([labels, series, drivers[list(dataset.roles.drivers)]], axis=1)


def correlations(frame: pd.DataFrame) -> pd.DataFrame:
    return within_regions(frame.iloc[:, 2:], frame["region"]).corr()


def disguised(dataset: Dataset) -> list[str]:
    """Drivers that move so exactly with the target, outright or times another driver, that they restate it."""
    levels = np.dstack([dataset.emissions[..., :1], dataset.drivers])[dataset.pooled | dataset.reported]
    steps = np.diff(np.log(np.where(levels > 0, levels, np.nan)), axis=1).reshape(-1, levels.shape[-1])
    steps = steps[np.isfinite(steps[:, 0])][:MOST_STEPS]
    moved = steps[:, :1]
    moves = steps[:, 1:]

    def follows(candidates: np.ndarray) -> np.ndarray:
        known = np.isfinite(candidates)
        count = known.sum(axis=0)

        def centred(values: np.ndarray) -> np.ndarray:
            values = np.where(known, values, 0.0)
            mean = values.sum(axis=0) / np.maximum(count, 1)
            return (values - mean) * known

        x = centred(candidates)
        y = centred(moved)
        inner_product = (x * y).sum(axis=0)
        product_of_norms = np.sqrt((x**2).sum(axis=0) * (y**2).sum(axis=0))
        is_correlated = inner_product > DISGUISE * product_of_norms + 1e-12
        return (count >= 8) & is_correlated

    found = follows(moves)
    if not found.any():
        found = np.array([follows(moves + column[:, None]).any() for column in moves.T])
    return [name for name, restates in zip(dataset.driver_names, found, strict=True) if restates]


def data_notes(dataset: Dataset) -> list[str]:
    """What whoever quotes a result from this table should know."""
    notes = _gap_notes(dataset) + _misspellings(dataset)
    if restated := disguised(dataset):
        notes.append(
            f"These drivers look like {IN_DISGUISE}: {listing(restated)}. If one is worked out from it, "
            "it is not known before the target is, and every score here is too good."
        )
    return notes


def stale_drivers(dataset: Dataset) -> list[str]:
    """Each driver that no reported region has in the last year of emissions, with its own last year."""
    present = np.isfinite(dataset.drivers[dataset.reported]).any(axis=0)
    ends = {name: dataset.years[present[:, at]].max(initial=0) for at, name in enumerate(dataset.driver_names)}
    return [f"{name} ({end})" for name, end in ends.items() if 0 < end < dataset.reported_years[-1]]


def _misspellings(dataset: Dataset) -> list[str]:
    """These roles may name what a table lacks. But a near miss of something that they leave out is probably a slip."""
    roles = dataset.roles
    in_use = {*roles.series, *roles.drivers, *roles.indicators}
    with_unit = {name for entry in roles.units for name in entry.columns}
    with_label = {entry.column for entry in roles.labels}
    with_variable = {entry.column for entry in roles.iamc_variables}
    absent = {name for name in roles.aggregates if not match_region(name, dataset.regions)}
    unplaced = {name for name in dataset.names(dataset.pooled) if absent and not country_code(name)}
    return [
        f"{name!r} under {role}: has no effect. Did you mean {meant!r}?"
        for role, idle, left_out in (
            ("units", with_unit - in_use, in_use - with_unit),
            ("labels", with_label - in_use, in_use - with_label),
            ("iamc_variables", with_variable - in_use, in_use - with_variable),
            ("aggregates", absent, unplaced),
        )
        for name in sorted(idle)
        for meant in get_close_matches(name, left_out, n=1, cutoff=ALIKE)
    ]


def _gap_notes(dataset: Dataset) -> list[str]:
    """Sentences that account for every gap in the reported regions."""
    known = dataset.known[dataset.reported]
    drivers = dataset.drivers[dataset.reported]
    in_use = known[..., 0]
    names = dataset.names(dataset.reported)
    carried = np.isfinite(dataset.filled_drivers[dataset.reported])
    has_earlier = np.logical_or.accumulate(known, axis=1)
    has_later = np.logical_or.accumulate(known[:, ::-1], axis=1)[:, ::-1]
    inside = has_earlier & has_later
    has_been_in_use = np.logical_or.accumulate(in_use, axis=1)
    awaited = np.isfinite(drivers).any(axis=-1) & ~inside.any(axis=-1) & has_been_in_use
    gaps = (
        ((np.isnan(drivers) & carried)[in_use], "empty driver value", "filled with the last earlier value"),
        ((~carried)[in_use], "driver value", "before the driver's first value, and so unknown"),
        (inside & ~known, "emission value", "missing inside a series, and so neither learned from nor scored"),
        (awaited, "row", "with drivers but no emissions yet, for `forecast` to predict"),
    )
    notes = [f"{counted(int(cells.sum()), what)} {fate}." for cells, what, fate in gaps if cells.any()]
    if stale := stale_drivers(dataset):
        notes.append(f"These drivers end before the emissions do, and are carried forward since: {listing(stale)}.")
    if dataset.roles.drivers and (bare := np.isnan(dataset.drivers[dataset.pooled]).all(axis=(1, 2))).any():
        notes.append(f"{bare.sum()} of the table's {len(bare)} regions have no drivers at all.")
    if not in_use.any(axis=1).all():
        notes.append(f"No value of {dataset.total}, so left out: {listing(names[~in_use.any(axis=1)])}.")
    if not dataset.pooled.all():
        left_out = dataset.names(~dataset.pooled)
        notes.append(f"Aggregates, kept out of pooled training: {listing(left_out, 4)}.")
    return notes
