"""What a stored model takes from today's table: new years of emissions, later drivers, months and projections.

Nothing else in today's table can move its numbers.
"""

from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.editions import in_terms_of, unused_notes, with_points
from co2cast.data.frames import frame_points
from co2cast.data.gaps import last_known
from co2cast.data.projections import Projections
from co2cast.data.revisions import LARGEST_REVISION, aligned, other_unit

LARGEST_RESTATEMENT = 0.001  # relative; a driver restated by more would pass the restatement off as a year's change


def with_later_totals(old: Dataset, new: Dataset) -> tuple[Dataset, list[int]]:
    """The table with the newer one's years for each region whose total now goes on longer, and those years.

    Such a region takes its whole history from the newer table, so that a revision does not pass for a change.
    A column that is now in another unit is converted to the older one.
    """
    longer = old.through(new.years[-1])
    emissions = _in_unit_of(longer.emissions, aligned(longer, new, "emissions"), by_column=False)
    drivers = _in_unit_of(longer.drivers, aligned(longer, new, "drivers"), by_column=True)

    is_later = np.isfinite(emissions[..., 0]) & (longer.years > old.last_total_years[:, None])
    goes_on = is_later.any(axis=1) & old.has_total
    if not goes_on.any():
        return old, []

    def updated(was: np.ndarray, now: np.ndarray) -> np.ndarray:
        return np.where(goes_on[:, None, None] & np.isfinite(now), now, was)

    table = replace(longer, emissions=updated(longer.emissions, emissions), drivers=updated(longer.drivers, drivers))
    return table, longer.years[is_later[goes_on].any(axis=0)].tolist()


def with_later_drivers(old: Dataset, new: Dataset) -> tuple[Dataset, list[str]]:
    """The table with the newer one's drivers for the years after each region's last total, and the names left out.

    A driver is joined only to a history that the newer table agrees with where they meet.
    """
    longer = old.through(new.years[-1])
    newer = aligned(longer, new, "drivers")
    is_later = (longer.years > old.last_total_years[:, None])[..., None]

    # They meet in the last year, up to the last total, for which the older table has the driver.
    meeting = last_known(np.isfinite(longer.drivers) & ~is_later)[:, -1:].clip(0)
    was = np.take_along_axis(longer.drivers, meeting, axis=1)
    now = np.take_along_axis(newer, meeting, axis=1)
    agrees = np.isclose(now, was, rtol=LARGEST_RESTATEMENT, atol=0)
    drivers = np.where(is_later & agrees, newer, longer.drivers)

    is_refused = is_later & ~agrees & np.isfinite(was) & np.isfinite(newer)
    left_out = np.flatnonzero(is_refused[old.reported].any(axis=(0, 1)))
    return replace(longer, drivers=drivers), [old.driver_names[driver] for driver in left_out]


def with_todays_months(old: Dataset, new: Dataset) -> tuple[Dataset, list[str]]:
    """The table with the newer one's months, and the names of the indicators left out.

    Revised months are taken too, so that the months which are compared are of one edition. An indicator that seems to
    be in another unit keeps its old months.
    """
    longer = old.through(new.years[-1])
    region = pd.Index(new.regions).get_indexer(pd.Index(old.regions))
    position = pd.Index(new.years).get_indexer(pd.Index(longer.years))
    is_covered = (region >= 0)[:, None] & (position >= 0)
    months = np.where(is_covered[..., None, None], new.months[region][:, position], longer.months)

    left_out = []
    for number, name in enumerate(old.indicators):
        if other_unit(longer.months[..., number], months[..., number], LARGEST_REVISION):
            months[..., number] = longer.months[..., number]
            left_out.append(name)
    return longer.with_month_grid(months), left_out


def with_added_editions(data: Dataset, frame: pd.DataFrame) -> tuple[Dataset, list[str]]:
    """The table with a frame's editions of projections beside its own, and notes on what is not used."""
    given = frame_points(frame, data.roles, data.only_region)
    points, notes = in_terms_of(_yearly_table(data), data.roles, given, np.unique(data.projections.source).tolist())
    projections = data.projections.with_editions_of(with_points(data, points).projections)
    return replace(data, projections=projections), [*notes, *unused_notes(data, points)]


def _yearly_table(data: Dataset) -> pd.DataFrame:
    rows = pd.MultiIndex.from_product([data.regions, data.years], names=["region", "year"])
    values = np.dstack([data.emissions, data.drivers]).reshape(len(rows), -1)
    return pd.DataFrame(values, rows, [*data.series, *data.driver_names]).reset_index()


def new_editions(old: Projections, new: Projections) -> list[tuple[str, int]]:
    """Those that the older projections lack, or have with other numbers."""
    return [each for each in new.editions if new.edition(*each).fingerprint != old.edition(*each).fingerprint]


def changed_columns(old: Dataset, updated: Dataset, grid: Literal["drivers", "months"]) -> tuple[list[str], list[int]]:
    """The drivers or indicators to which one of these updates gave other values, and the years of those values."""
    was = getattr(old.through(updated.years[-1]), grid)
    is_changed = ~np.isclose(was, getattr(updated, grid), rtol=0, atol=0, equal_nan=True)
    _, positions, *_, columns = np.nonzero(is_changed)
    names = old.driver_names if grid == "drivers" else old.indicators
    return [names[column] for column in np.unique(columns)], updated.years[np.unique(positions)].tolist()


def _in_unit_of(was: np.ndarray, now: np.ndarray, by_column: bool) -> np.ndarray:
    """Without `by_column`, all columns are in the unit of the first."""
    columns = range(was.shape[-1]) if by_column else [0]
    factors = [other_unit(was[..., column], now[..., column], LARGEST_REVISION) or 1.0 for column in columns]
    return now / np.array(factors)
