"""The nowcast as the start of a forecast: its years stand, and later ones move as its last year did."""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from co2cast.base_path.months.like import LikeMonths
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.limits import floor, possible, summed
from co2cast.models.base import State
from co2cast.outlook.effects import unknown_share
from co2cast.scenarios.scenario import TREND
from co2cast.scenarios.stated import path_of
from co2cast.uncertainty import month_errors as from_months
from co2cast.uncertainty.bands import Spread

if TYPE_CHECKING:
    from co2cast.prediction.model import Model


@dataclass(frozen=True)
class Start:
    """Each region's open years are consecutive rows of `nowcast`, from its row in `first`."""

    yearly: Spread  # what the model says of them without their months
    nowcast: Spread
    first: np.ndarray  # (regions,)
    years: np.ndarray  # (regions,): how many are open

    @classmethod
    def of(cls, model: "Model", learned: State, sound_months: np.ndarray) -> "Start | None":
        """From a model without months, what was learned of them, and those that can be trusted."""
        data = model.data
        years = open_years(data, sound_months)
        if not years.any():
            return None
        region, first = np.arange(len(years)).repeat(years), years.cumsum() - years
        year = data.last_total_years[region] + 1 + np.arange(len(region)) - first[region]
        path = path_of(TREND, data, model.links, region, year)
        yearly = model.spread(path.rows, unknown_share(model, path))
        return cls(yearly, from_months.combined(yearly, learned), first, years)

    def covers(self, rows: Rows) -> np.ndarray:
        ahead = self._ahead(rows)
        return (ahead > 0) & (ahead <= self.years[rows.region])

    @property
    def through(self) -> np.ndarray:
        """(regions,): the last open year, or else that of the last total."""
        return self.yearly.view.last_total_years + self.years

    def last_values(
        self, region: np.ndarray, series: int, known: np.ndarray, since: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """A series' last values and their years: those `known`, unless a nowcast is later."""
        later = (self.years[region] > 0) & (self.through[region] > since)
        nowcast = self.nowcast.central[(self.first + self.years - 1)[region], series]
        return np.where(later, nowcast, known), np.where(later, self.through[region], since)

    def carried(self, predicted: np.ndarray, rows: Rows) -> np.ndarray:
        """A yearly prediction (rows, series), moved in proportion; a series that can be negative, by as much."""
        view, (later, at) = self.yearly.view, self._latest(rows)
        was, now, rows = self.yearly.central[at], self.nowcast.central[at], rows[later]
        scaled = (floor(view, rows) == 0) & (was > 0)
        moved = np.nan_to_num((now - was) * np.divide(predicted[later], was, out=np.ones_like(was), where=scaled))
        moved = possible(predicted[later] + moved, view, rows)
        result = predicted.copy()
        result[later] = summed(moved, moved[:, view.parts], view) if view.parts else moved
        return result

    def leading(self, spread: Spread) -> Spread:
        """With the nowcast in its own years, and its error in all that follow."""
        (later, at), inside = self._latest(spread.rows), self.covers(spread.rows)
        central, unknown = spread.central.copy(), spread.unknown.copy()
        years, width = spread.nowcast_years.copy(), spread.nowcast_width.copy()
        own = at[inside[later]]
        central[inside], unknown[inside] = self.nowcast.central[own], self.nowcast.unknown[own]
        years[later], width[later] = self.nowcast.nowcast_years[at], self.nowcast.nowcast_width[at]
        return replace(spread, central=central, unknown=unknown, nowcast_years=years, nowcast_width=width)

    def _ahead(self, rows: Rows) -> np.ndarray:
        return rows.year - self.yearly.view.last_total_years[rows.region]

    def _latest(self, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
        """A mask of the rows that start from a nowcast, and for each of those its latest row of `nowcast`."""
        reach = np.minimum(self._ahead(rows), self.years[rows.region])
        return reach > 0, (self.first[rows.region] + reach - 1)[reach > 0]


def open_years(data: Dataset, months: np.ndarray) -> np.ndarray:
    """(regions,): the years from each one's last total to the last with a month that has a like one before it."""
    after = (data.years > data.last_total_years[:, None]) & data.has_total[:, None]
    region, position = np.nonzero(after & data.with_any_month)
    year, years = data.years[position], np.zeros(len(data.regions), int)
    told = LikeMonths.of(data, months, region, year).covered.any(axis=1)
    np.maximum.at(years, region[told], (year - data.last_total_years[region])[told])
    return years
