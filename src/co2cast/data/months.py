"""A table's monthly and quarterly series, as arrays (regions, years, 12, indicators)."""

from dataclasses import replace

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.frames import MONTHS_NAME, observed
from co2cast.data.loading import month_grid, options_for, respelt
from co2cast.data.reading.joining import join
from co2cast.data.reading.periods import MONTHS, PERIODS, column_name, owners, periods_like
from co2cast.data.reading.regions import RegionIndex, mostly_countries
from co2cast.data.revisions import LARGEST_REVISION
from co2cast.data.updates import KEYS, Mismatch, month_columns, updated
from co2cast.errors import UserError, listing, unknown

FURTHEST_YEARS = 30  # of months after the last total


def last_month(months: np.ndarray) -> np.ndarray:
    """From (..., 12, indicators): the number of each indicator's last known month, or 0."""
    return (np.isfinite(months) * np.arange(1, MONTHS + 1)[:, None]).max(axis=-2)


def with_months(data: Dataset, frame: pd.DataFrame) -> Dataset:
    """The table with these months in place of its own, where they have values."""
    if not data.indicators:
        raise UserError("This model has no indicators, so it cannot use months. Fit it to a dataset that has some.")
    options = replace(options_for(data.roles, data.only_region), indicators=("*",))
    table = respelt(join([observed(frame, options, MONTHS_NAME)], options), data.roles)
    if not owners(data.indicators, table.frame.columns):
        if set(data.indicators) & set(table.frame):
            raise UserError(f"{MONTHS_NAME} read as years, as one date may be a year's. Write a month as 2024-10.")
        raise UserError(f"{MONTHS_NAME} hold none of the model's indicators: {listing(data.indicators)}.")
    if not table.has_regions and data.only_region is None:
        raise UserError(f"{MONTHS_NAME} have no region column, and this model covers several regions. Add one.")
    index = RegionIndex(data.regions)
    given = table.frame
    found = {name: index.find(name) for name in given["region"].unique()}
    strangers = [name for name in found if found[name] is None]
    for name in strangers:
        # A download may well have other countries, and sums of them. Any other name is a slip.
        if not any(found.values()) or not (name in table.aggregates or mostly_countries([name])):
            raise unknown("region", name, data.regions)
    return _with_added_months(data, given.assign(region=given["region"].map(found)))


def _with_added_months(data: Dataset, frame: pd.DataFrame) -> Dataset:
    """The table with a frame's columns of periods in place of its own months, where they have values."""
    last = int(frame["year"].max())
    if last > data.last_year + FURTHEST_YEARS:
        raise UserError(f"The months reach {last}, but the model's table ends in {data.last_year}. Train it again.")
    longer = data.through(last)
    in_table = frame["region"].isin(data.regions) & (frame["year"] >= data.years[0])
    given = frame.loc[in_table, [*KEYS, *month_columns(frame, data.indicators)]]
    try:
        table = updated(_month_table(data), given, data.indicators, LARGEST_REVISION)
    except Mismatch as error:
        raise UserError(f"{error} Give the months in the units and periods that the model was trained on.") from None
    return longer.with_month_grid(month_grid(table, data.indicators, data.regions, longer.years))


def _month_table(data: Dataset) -> pd.DataFrame:
    """The rows of a dataset that have months, as a table with columns of periods."""
    region, position = np.nonzero(np.isfinite(data.months).any(axis=(2, 3)))
    columns = {"region": np.array(data.regions)[region], "year": data.years[position]}
    ends_no_quarter = np.arange(1, MONTHS + 1) % 3 > 0
    for number, name in enumerate(data.indicators):
        values = data.months[region, position, :, number]
        if np.isfinite(values).any():
            is_monthly = np.isfinite(values[:, ends_no_quarter]).any()
            for period in periods_like("M01" if is_monthly else "Q1"):
                columns[column_name(name, period)] = values[:, PERIODS[period] - 1]
    return pd.DataFrame(columns)
