"""A validated table as dense arrays, and the views of it that forecasters are allowed to see."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from co2cast.data.roles import Roles

LAPSE_YEARS = 3  # a part this far behind the others is late; any further, discontinued
FEWEST_YEARS = 3  # that a model is ever asked to learn from


@dataclass(frozen=True)
class Rows:
    """What to predict: region numbers, years, those years' drivers, and the last year each may start from."""

    region: np.ndarray
    year: np.ndarray
    drivers: np.ndarray
    origin: np.ndarray
    stated: np.ndarray  # (rows, drivers): set by a scenario, so that a large change is no break in the data

    @classmethod
    def join(cls, parts: Sequence["Rows"]) -> "Rows":
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __len__(self) -> int:
        return len(self.year)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Rows":
        return Rows(*(getattr(self, field.name)[chosen] for field in fields(self)))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Arrays are (regions, years, columns), with NaN for unknown. Years are consecutive."""

    roles: Roles
    regions: tuple[str, ...]
    years: np.ndarray
    drivers: np.ndarray
    emissions: np.ndarray
    reported: np.ndarray  # (regions,): whose errors and forecasts the user asked for
    pooled: np.ndarray  # (regions,): who may teach a pooled model; aggregates would count twice

    @cached_property
    def tasks(self) -> tuple[str, ...]:
        """The target, its subtasks and, where parts sum to the target, what they leave over."""
        return self.roles.series + ((self.roles.residual,) if self.roles.parts else ())

    @cached_property
    def parts(self) -> list[int]:
        """Numbers of the tasks that sum to the target."""
        names = (*self.roles.parts, self.roles.residual) if self.roles.parts else ()
        return [self.tasks.index(name) for name in names]

    @cached_property
    def shown(self) -> list[int]:
        """Numbers of the tasks to report: all but a residual that is zero throughout."""
        idle = bool(self.parts) and not np.nan_to_num(self.emissions[..., -1]).any()
        return list(range(len(self.tasks) - idle))

    def as_of(self, origin: int) -> "Dataset":
        """The table with every emission after `origin` hidden, in every region."""
        if origin >= self.last_year:
            return self
        return replace(self, emissions=np.where((self.years > origin)[:, None], np.nan, self.emissions))

    def without(self, years: np.ndarray) -> "Dataset":
        """The table with these years hidden in every region, drivers too, so that no gap is filled from them."""
        hidden = np.isin(self.years, years)[:, None]
        return replace(
            self, drivers=np.where(hidden, np.nan, self.drivers), emissions=np.where(hidden, np.nan, self.emissions)
        )

    def with_later_drivers(self, newer: "Dataset") -> "Dataset":
        """The table with the drivers that a newer version has for the years after each region's last total."""
        years = np.arange(self.years[0], max(self.years[-1], newer.years[-1]) + 1)
        padding = ((0, 0), (0, len(years) - len(self.years)), (0, 0))
        drivers, emissions = (np.pad(grid, padding, constant_values=np.nan) for grid in (self.drivers, self.emissions))
        for region, name in enumerate(self.regions):
            later = newer.years[newer.years > self.last_total_years[region]]
            if name in newer.regions:
                drivers[region, later - years[0]] = newer.drivers[newer.regions.index(name), newer.position(later)]
        return replace(self, years=years, drivers=drivers, emissions=emissions)

    def rows(self, region: np.ndarray, year: np.ndarray, origin: np.ndarray | int | None = None) -> Rows:
        """The table's own rows, each starting from `origin` or else from the year before."""
        start = year - 1 if origin is None else np.broadcast_to(origin, year.shape)
        return Rows(
            region,
            year,
            self.filled_drivers[region, self.position(year)],
            start,
            np.zeros((len(year), self.drivers.shape[-1]), bool),
        )

    def observed(self, regions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(region, year) of each row with a known target, among the regions in a mask."""
        region, position = np.nonzero(self.known[..., 0] & regions[:, None])
        return region, self.years[position]

    def actual(self, rows: Rows) -> np.ndarray:
        return self.emissions[rows.region, rows.year - self.years[0]]

    def position(self, year: np.ndarray) -> np.ndarray:
        """Index into `years`; a year outside the table gets the nearest."""
        return np.clip(year - self.years[0], 0, len(self.years) - 1)

    @cached_property
    def known(self) -> np.ndarray:
        return np.isfinite(self.emissions)

    @cached_property
    def last_year(self) -> int:
        """The last year with any known emission."""
        return int(self.years[self.known.any(axis=(0, 2))].max(initial=self.years[0] - 1))

    @cached_property
    def reported_years(self) -> np.ndarray:
        """The years in which some reported region has a known target."""
        return self.years[self.known[self.reported, :, 0].any(axis=0)]

    @cached_property
    def filled_drivers(self) -> np.ndarray:
        """A gap takes the region's last earlier value. Before the first value there is none to take."""
        return np.take_along_axis(self.drivers, last_known(np.isfinite(self.drivers)).clip(0), axis=1)

    @cached_property
    def driver_range(self) -> tuple[np.ndarray, np.ndarray]:
        """(regions, drivers): the least and greatest value in the years with a known target."""
        seen = np.where(self.known[..., :1], self.drivers, np.nan)
        return np.fmin.reduce(seen, axis=1), np.fmax.reduce(seen, axis=1)

    @cached_property
    def anchors(self) -> np.ndarray:
        """The position each series is predicted from: its last known one, or else its first."""
        last = last_known(self.known)
        return np.where(last >= 0, last, self.known.argmax(axis=1, keepdims=True))

    @cached_property
    def last_total_years(self) -> np.ndarray:
        """(regions,): each one's last year with a known target, which is where its forecast starts from."""
        return self.years[self.anchors[:, -1, 0]]

    @cached_property
    def only_region(self) -> str | None:
        """The one reported region, which a file without a region column must be about; None if there are more."""
        return self.regions[self.reported.argmax()] if self.reported.sum() == 1 else None

    @cached_property
    def signed(self) -> np.ndarray:
        """Where a series has been negative in the last ten years. No other is predicted below zero."""
        negative = last_known(self.emissions < 0)
        return (negative >= 0) & (np.arange(len(self.years))[:, None] - negative < 10)

    def start(self, rows: Rows) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """An index into (regions, years, tasks) arrays that picks (rows, tasks) at each series' anchor."""
        anchor = self.anchors[rows.region, self.position(rows.origin)]
        return rows.region[:, None], anchor, np.arange(len(self.tasks))

    def predictable(self, rows: Rows) -> np.ndarray:
        """(rows, tasks): the series that have a value to start from, and have not been discontinued."""
        start = self.start(rows)
        usable, own_parts = self.known[start], self.parts[:-1]
        if own_parts:
            usable[:, own_parts] = current(np.where(usable, start[1], -1)[:, own_parts])
        return usable

    def horizons(self, rows: Rows) -> np.ndarray:
        """(rows, tasks): years from each series' anchor to the row."""
        return rows.year[:, None] - self.years[self.start(rows)[1]]

    @cached_property
    def fingerprint(self) -> str:
        """Equal for views that hold the same numbers."""
        digest = hashlib.sha256(repr(self.regions).encode())
        for values in (self.years, self.drivers, self.emissions, self.reported, self.pooled):
            digest.update(np.ascontiguousarray(values).data)
        return digest.hexdigest()


def current(last: np.ndarray) -> np.ndarray:
    """From the parts' last known positions (..., parts): which are reported, and have not been discontinued."""
    return (last >= 0) & (last.max(axis=-1, keepdims=True) - last <= LAPSE_YEARS)


def last_known(known: np.ndarray) -> np.ndarray:
    """For each cell (regions, years, columns), the latest position up to it that is known, or -1."""
    positions = np.arange(known.shape[1], dtype=np.int16)[:, None]
    return np.maximum.accumulate(np.where(known, positions, -1), axis=1)
