"""A region's or a group's series through past and future years, with its band and its sample paths."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.errors import UserError
from co2cast.forecasters.change.scale import years_worth
from co2cast.outlook.policy import Course
from co2cast.uncertainty.bands import Spread

# Either limit keeps the work within 3 GB. A value takes 42 bytes as it is put in a table, and 113 while it is drawn.
MOST_VALUES = 50_000_000
MOST_VALUES_OF_A_REGION = 15_000_000


@dataclass(frozen=True)
class Futures:
    """Years run from the table's first. In the past, every path is the known value."""

    years: np.ndarray
    last_known: int  # the year of the last total, in every member
    central: np.ndarray  # (years, series)
    paths: np.ndarray  # (paths, years after `last_known`, series)

    @property
    def ahead(self) -> np.ndarray:
        return self.years > self.last_known

    def course(self, series: int, nowcast_through: int) -> Course:
        past = np.tile(self.central[~self.ahead, series], (len(self.paths), 1))
        settled = min(max(self.last_known, nowcast_through), self.years[-1])
        return Course(self.years, settled, self.central[:, series], np.hstack([past, self.paths[..., series]]))


def require_room(count: int, values: int, values_of_a_region: int) -> None:
    """Refuse more paths than fit in memory. Each path has so many values in all, and so many in one region."""
    most = min(MOST_VALUES // values, MOST_VALUES_OF_A_REGION // values_of_a_region)
    if count > most:
        raise UserError(
            f"{count:,} paths of {values:,} values would take too much memory. The limit is {MOST_VALUES:,} values, "
            f"and {MOST_VALUES_OF_A_REGION:,} of one region. Lower count to {most:,}, or forecast fewer regions or "
            "years. Another seed gives further paths."
        )


def futures(
    spread: Spread, regions: Sequence[int], count: int | None = None, seed: int = 0
) -> Iterator[tuple[int, Futures]]:
    """Each of these regions in turn."""
    data = spread.view
    rows = spread.rows
    spread = spread.only(np.isin(rows.region, regions))
    years = np.arange(data.years[0], rows.year.max() + 1)
    for here, paths in spread.paths(count or data.constants.paths, seed):
        region = spread.rows.region[here[0]]
        last = int(data.last_total_years[region])
        central = np.vstack([data.emissions[region, : data.position(last) + 1], spread.central[here]])
        yield region, Futures(years, last, central, paths)


def group_futures(spread: Spread, dataset: Dataset, name: str, count: int | None = None, seed: int = 0) -> Futures:
    """A group of the dataset. One that the table has rows for, such as the world, has a remainder too."""
    members = dataset.members(name)
    last = int(dataset.last_total_years[dataset.rows_of(name)].min())
    summed = summed_futures(spread, members, last, count, seed)
    if name not in dataset.summed_aggregates:
        return summed
    return _with_remainder(summed, dataset, name)


def summed_futures(
    spread: Spread, members: Sequence[int], last: int, count: int | None = None, seed: int = 0
) -> Futures:
    """Regions added up, path by path, after the year `last`. One that lacks a part has it among its other parts."""
    data = spread.view
    is_part = np.isin(np.arange(len(data.series)), data.parts)
    central = np.zeros(1)
    paths = np.zeros(1)
    reported = np.zeros(len(data.series), bool)
    for _, each in futures(spread, members, count, seed):
        lacking = is_part & np.isnan(each.central[-1])
        never_reported = is_part & np.isnan(each.central).all(axis=0)
        later = each.years > last
        own = np.where(never_reported | (lacking & later[:, None]), 0.0, each.central)
        known = own[later & ~each.ahead]
        drawn = np.concatenate([np.broadcast_to(known, (len(each.paths), *known.shape)), each.paths], axis=1)
        central = central + own
        paths = paths + np.where(lacking, 0.0, drawn)
        reported |= ~lacking
    return Futures(each.years, last, np.where(reported, central, np.nan), np.where(reported, paths, np.nan))


def _with_remainder(summed: Futures, dataset: Dataset, name: str) -> Futures:
    """An aggregate: its own past, and then its members and what they leave over.

    The remainder keeps its own fading trend, whatever a scenario states. On each path it errs as the members do.
    """
    past = dataset.emissions_of(name)[: np.count_nonzero(~summed.ahead)]
    of_members = np.nansum(dataset.emissions[dataset.members(name), : len(past)], axis=0)
    remainder = past - of_members
    horizon = summed.years[summed.ahead] - summed.last_known
    growth = _recent_growth(remainder[:, 0], dataset) * years_worth(horizon, dataset.constants.persistence)
    on_trend = remainder[-1] * np.exp(growth)[:, None]

    members_ahead = np.nan_to_num(summed.central[summed.ahead])
    error = (summed.paths[..., :1] - members_ahead[:, :1]) / np.maximum(np.abs(of_members[-1, 0]), 1e-300)
    central = members_ahead + on_trend
    paths = np.nan_to_num(summed.paths) + on_trend * (1 + error).clip(min=0)
    if dataset.parts:
        # A part that the aggregate does not report lies among its other parts.
        *parts, others = dataset.parts
        for values in (central, paths):
            values[..., others] = values[..., 0] - np.nansum(values[..., parts], axis=-1)
    return Futures(summed.years, summed.last_known, np.vstack([past, central]), paths)


def _recent_growth(values: np.ndarray, dataset: Dataset) -> float:
    """The median yearly change of the log, which ignores a year in which a member began. 0 unless all are positive."""
    constants = dataset.constants
    recent = values[-constants.trend_years - 1 :]
    if len(recent) < 2 or not (recent > 0).all():
        return 0.0
    return float(np.median(np.diff(np.log(recent))).clip(-constants.fastest_trend, constants.fastest_trend))
