"""A validated table as dense arrays, and the views of it that forecasters are allowed to see."""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self, TypeVar

import numpy as np

from co2cast.data.constants import Constants
from co2cast.data.gaps import carried_forward, current, last_known
from co2cast.data.groups import members_of_groups
from co2cast.data.projections import Projections
from co2cast.data.reading.periods import MONTHS
from co2cast.data.roles import Roles
from co2cast.data.rows import Rows
from co2cast.data.series_sums import SeriesSum, series_sums
from co2cast.data.unusual import Judgement, judge
from co2cast.errors import counted

FEWEST_YEARS = 3  # that a model is ever asked to learn from


@dataclass(frozen=True, eq=False, repr=False)
class Panel:
    """A table of regions, years and columns, with the roles of those columns.

    Arrays are (regions, years, columns), with NaN for unknown. Years are consecutive. Regions and columns are
    in the order of their names, so that no result depends on how a table was arranged.
    """

    roles: Roles
    regions: tuple[str, ...]
    series: tuple[str, ...]  # the total first and, where parts sum to it, what they leave over last
    driver_names: tuple[str, ...]
    years: np.ndarray
    drivers: np.ndarray
    emissions: np.ndarray
    months: np.ndarray  # (regions, years, 12, indicators); a quarter stands in its last month
    reported: np.ndarray  # (regions,): whose errors and forecasts the user asked for
    pooled: np.ndarray  # (regions,): who may teach a pooled model; aggregates would count twice
    constants: Constants = field(default_factory=Constants)
    projections: Projections = field(default_factory=Projections)
    _whole: Any = field(default=None, init=False)  # the table that `as_of` cut this view from
    _worked_out: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __repr__(self) -> str:
        extent = f"{counted(len(self.regions), 'region')}, {self.years[0]}-{self.last_year}"
        columns = f"{len(self.shown)} series, {counted(len(self.driver_names), 'driver')}"
        return f"{type(self).__name__}({self.total!r}: {extent}, {columns})"

    def __reduce__(self) -> tuple[type, tuple]:
        """A worker gets this view alone: not the years it hides, nor what was worked out from it."""
        return type(self), tuple(getattr(self, each.name) for each in fields(self) if each.init)

    @property
    def total(self) -> str:
        return self.series[0]

    @cached_property
    def parts(self) -> list[int]:
        """Numbers of the series that sum to the total. The residual is the last."""
        names = (*self.roles.parts, self.roles.residual) if self.roles.parts else ()
        return sorted(self.series.index(name) for name in names)

    @cached_property
    def sums(self) -> list[SeriesSum]:
        return series_sums(self.roles, self.series)

    @cached_property
    def outer_sums(self) -> list[int]:
        """Numbers of the sums outside the target, such as a net total. They only follow their terms."""
        return [rule.total for rule in self.sums if not rule.is_under_target]

    @cached_property
    def tasks(self) -> list[int]:
        """Numbers of the series for a learner. A sum outside the target is only added up, unless it is a subtask."""
        return [at for at, name in enumerate(self.series) if at not in self.outer_sums or name in self.roles.subtasks]

    @cached_property
    def shown(self) -> list[int]:
        """Numbers of the series to report, in the order of the roles; a residual only if it is ever non-zero."""
        numbers = [self.series.index(name) for name in self.roles.series if name in self.series]
        if self.parts and np.nan_to_num(self.emissions[..., -1]).any():
            numbers.append(self.parts[-1])
        return numbers

    @property
    def indicators(self) -> list[str]:
        return sorted(self.roles.indicators)

    def as_of(self, origin: int, month: tuple[int, int] | None = None) -> Self:
        """The table with every emission after `origin` hidden, in every region, and every later projection. So are the
        months after each region's last total or, if `month` is given as (year, month), those after that."""
        projections = self.projections.as_of(origin)
        if origin >= self.last_year and not month:
            return self if len(projections) == len(self.projections) else replace(self, projections=projections)
        emissions = np.where((self.years > origin)[:, None], np.nan, self.emissions)
        view = replace(self, emissions=emissions, projections=projections)
        if self.indicators:
            year, number = month or (view.last_total_years[:, None, None], MONTHS)
            later = (self.years[:, None] - year) * MONTHS + np.arange(1, MONTHS + 1) > number
            view = replace(view, months=np.where(later[..., None], np.nan, self.months))
        object.__setattr__(view, "_whole", self._whole or self)
        return view

    def without(self, years: np.ndarray) -> Self:
        """The table with these years hidden in every region, drivers too, so that no gap is filled from them."""
        hidden = np.isin(self.years, years)[:, None]
        drivers = np.where(hidden, np.nan, self.drivers)
        emissions = np.where(hidden, np.nan, self.emissions)
        months = np.where(hidden[..., None], np.nan, self.months)
        return replace(self, drivers=drivers, emissions=emissions, months=months)

    def through(self, year: int) -> Self:
        """The table with empty years added, if it ends before this one."""
        if year <= self.years[-1]:
            return self
        years = np.arange(self.years[0], year + 1)

        def longer(grid: np.ndarray) -> np.ndarray:
            added = np.full((len(grid), len(years) - len(self.years), *grid.shape[2:]), np.nan)
            return np.concatenate([grid, added], axis=1)

        grids = {"drivers": longer(self.drivers), "emissions": longer(self.emissions), "months": longer(self.months)}
        return replace(self, years=years, **grids)  # type: ignore[arg-type]

    def with_month_grid(self, months: np.ndarray) -> Self:
        """Nothing is learned from the months of open years. If only those differ, what was worked out still holds."""
        other = replace(self, months=months)
        closed = self.years <= self.last_total_years[:, None]
        if np.array_equal(months[closed], self.months[closed], equal_nan=True):
            object.__setattr__(other, "_worked_out", self._worked_out)
        return other

    def reporting(self, places: Sequence[str]) -> Self:
        """The table with these regions reported, and the members of these groups."""
        reported = np.isin(np.arange(len(self.regions)), [at for place in places for at in self.members(place)])
        if (reported == self.reported).all() and (len(places) > 1 or places[0] == self.roles.region):
            return self
        place = places[0] if len(places) == 1 else "all"
        # An aggregate stays the subject when a few of its members are set aside.
        subject = self.roles.region
        if place == "all" and subject in self.summed_aggregates and self._is_reported(subject, reported):
            place = subject if reported.sum() < self.reported.sum() else place
        return replace(self, roles=self.roles.model_copy(update={"region": place}), reported=reported)

    def members(self, place: str) -> list[int]:
        """The numbers of a group's regions, or a region's own. An aggregate's are those that are forecast for it."""
        if place in self.summed_aggregates and place in self.reported_groups:
            return [member for member in self.groups[place] if self.reported[member]]
        return self.groups[place] if place in self.groups else [self._numbers[place]]

    def rows_of(self, place: str) -> list[int]:
        """The numbers of the regions whose rows hold a place's past. An aggregate has rows of its own."""
        return [self._numbers[place]] if place in self._numbers else self.groups[place]

    def emissions_of(self, place: str) -> np.ndarray:
        """The emissions (years, series) of a region or a group.

        A part that a member lacks counts as zero there, as in a forecast.
        """
        members = self.emissions[self.rows_of(place)]
        lacking = np.zeros((len(members), 1, len(self.series)), bool)
        lacking[..., self.parts] = np.isnan(members[..., self.parts]).all(axis=1, keepdims=True)
        return np.where(lacking & ~lacking.all(axis=0), 0.0, members).sum(axis=0)

    def member_names(self, place: str) -> list[str]:
        return [self.regions[number] for number in self.members(place)]

    @cached_property
    def groups(self) -> dict[str, list[int]]:
        """The places that are forecast as sums: the groups of the roles, and aggregates such as the world."""
        return members_of_groups(self.roles.groups, self.regions, self.emissions[..., 0], self.pooled, self.constants)

    @property
    def summed_aggregates(self) -> list[str]:
        """The groups that the table has rows for. Each is its members, and a remainder."""
        return [name for name in self.groups if name in self._numbers]

    @cached_property
    def reported_groups(self) -> list[str]:
        """The groups whose members are all reported. An aggregate may lack a few small ones."""
        return [name for name in self.groups if self._is_reported(name, self.reported)]

    def _is_reported(self, group: str, reported: np.ndarray) -> bool:
        members = self.groups[group]
        is_lacking = ~(reported & self.has_total)[members]
        if group not in self._numbers or not is_lacking.any():
            return not is_lacking.any()
        # The median, because a member may be set aside for a slip of units in its last year.
        last = self.position(self.last_total_years[self._numbers[group]])
        recent = self.emissions[members, max(last - self.constants.break_years, 0) : last + 1, 0]
        sizes = np.nanmedian(np.abs(recent), axis=1)
        return bool(sizes[is_lacking].sum() <= self.constants.most_left_out * sizes.sum())

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.regions)}

    def once(self, learn: Callable[[Self], Any], key: Hashable = None) -> Any:
        """What `learn` makes of this view. It is kept with the table, for whoever asks again from the same origin
        with the same function, or the same `key`."""
        kept = (self._whole or self)._worked_out
        key = (key or learn, self.last_year)
        if key not in kept:
            kept[key] = learn(self)
        return kept[key]

    def names(self, region: np.ndarray) -> np.ndarray:
        """The names of some regions, given by their numbers or a mask."""
        return np.array(self.regions, object)[region]

    def rows(self, region: np.ndarray, year: np.ndarray, origin: np.ndarray | int | None = None) -> Rows:
        """The table's own rows, each starting from `origin` or else from the year before."""
        start = year - 1 if origin is None else np.broadcast_to(origin, year.shape)
        drivers = self.filled_drivers[region, self.position(year)]
        return Rows(region, year, drivers, start, np.zeros(drivers.shape, bool))

    def observed(self, regions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The region and year of each row with a known total, among the regions in a mask."""
        region, position = np.nonzero(self.known[..., 0] & regions[:, None])
        return region, self.years[position]

    def past_steps(self, regions: np.ndarray, horizons: Sequence[int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The region, origin and year of each `observed` row, once for each horizon. An origin may have no value."""
        region, year = self.observed(regions)
        region = region.repeat(len(horizons))
        year = year.repeat(len(horizons))
        origin = year - np.resize(horizons, len(year))
        return region, origin, year

    def actual(self, rows: Rows) -> np.ndarray:
        """The table's emissions (rows, series); NaN where unknown, as in any year beyond the table."""
        inside = (rows.year <= self.years[-1])[:, None]
        return np.where(inside, self.emissions[rows.region, self.position(rows.year)], np.nan)

    def known_drivers(self, rows: Rows) -> np.ndarray:
        """The table's own drivers (rows, drivers), with NaN in its gaps and beyond its last year."""
        inside = (rows.year <= self.years[-1])[:, None]
        return np.where(inside, self.drivers[rows.region, self.position(rows.year)], np.nan)

    def position(self, year: np.ndarray | int) -> np.ndarray:
        """Index into `years`; a year outside the table gets the nearest."""
        return np.minimum(np.maximum(year - self.years[0], 0), len(self.years) - 1)  # np.clip is slow on integers

    @cached_property
    def known(self) -> np.ndarray:
        return np.isfinite(self.emissions)

    @cached_property
    def has_total(self) -> np.ndarray:
        """A mask (regions,) of the regions that have a known total in any year."""
        return self.known[..., 0].sum(axis=1) > 0

    @cached_property
    def with_any_month(self) -> np.ndarray:
        """A mask (regions, years) of the years in which any month is known."""
        return np.isfinite(self.months).any(axis=(2, 3))

    @cached_property
    def judged_months(self) -> Judgement:
        """Each month is judged by earlier years alone, so a view shares the judgement of its table."""
        return self._whole.judged_months if self._whole else judge(self.months, self.constants.month_allowance)

    @property
    def has_months(self) -> np.ndarray:
        """A mask (regions,) of the regions that have any month."""
        return self.with_any_month.sum(axis=1) > 0

    @cached_property
    def last_year(self) -> int:
        """The last year with any known emission."""
        return int(self.years[self.known.any(axis=(0, 2))].max(initial=self.years[0] - 1))

    @cached_property
    def newest_projections(self) -> Projections:
        """Each source's newest edition, of those whose origin is not after the table's last year."""
        return self.projections.as_of(self.last_year).newest

    @cached_property
    def reported_years(self) -> np.ndarray:
        """The years in which some reported region has a known total."""
        return self.years[self.known[self.reported, :, 0].any(axis=0)]

    @cached_property
    def filled_drivers(self) -> np.ndarray:
        """A gap takes the region's last earlier value. Before the first value there is none to take."""
        return self._whole.filled_drivers if self._whole else carried_forward(self.drivers)

    @cached_property
    def driver_origins(self) -> np.ndarray:
        """For each cell of the drivers, the position of the latest value up to it, or -1."""
        return self._whole.driver_origins if self._whole else last_known(np.isfinite(self.drivers))

    @cached_property
    def driver_range(self) -> tuple[np.ndarray, np.ndarray]:
        """The least and the greatest value (regions, drivers) in the years with a known total."""
        seen = np.where(self.known[..., :1], self.drivers, np.nan)
        return np.fmin.reduce(seen, axis=1), np.fmax.reduce(seen, axis=1)

    @cached_property
    def origins(self) -> np.ndarray:
        """For each cell, the position that its series is predicted from: its last known one, or else its first."""
        last = last_known(self.known)
        return np.where(last >= 0, last, self.known.argmax(axis=1, keepdims=True).astype(last.dtype))

    @cached_property
    def last_total_years(self) -> np.ndarray:
        """Each region's last year with a known total, which is where its forecast starts from."""
        return self.years[self.origins[:, -1, 0]]

    @cached_property
    def only_region(self) -> str | None:
        """The one reported region, which a file without a region column must be about; None if there are more."""
        return self.regions[self.reported.argmax()] if self.reported.sum() == 1 else None

    def start(self, rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """An index into (regions, years, series) arrays that picks (rows, series) at each series' own origin."""
        origin = self.origins[rows.region, self.position(rows.origin)].astype(np.intp)
        return rows.region[:, None], origin, np.arange(len(self.series))

    def predictable(self, rows: Rows) -> np.ndarray:
        """A mask (rows, series) of the series that have a value to start from, and have not been discontinued."""
        start = self.start(rows)
        usable = self.known[start]
        own_parts = self.parts[:-1]
        if own_parts:
            usable[:, own_parts] = current(np.where(usable, start[1], -1)[:, own_parts], self.constants.lapse_years)
        return usable

    def horizons(self, rows: Rows) -> np.ndarray:
        """The number of years (rows, series) from each series' own origin to the row."""
        _, origin, _ = self.start(rows)
        return rows.year[:, None] - self.years[origin]

    @cached_property
    def fingerprint(self) -> str:
        """Equal for views that hold the same yearly numbers."""
        digest = hashlib.sha256(repr(self.regions).encode())
        for values in (self.years, self.drivers, self.emissions, self.reported, self.pooled):
            digest.update(np.ascontiguousarray(values).data)
        if len(self.projections):
            digest.update(self.projections.fingerprint.encode())
        return digest.hexdigest()


AnyPanel = TypeVar("AnyPanel", bound=Panel)
