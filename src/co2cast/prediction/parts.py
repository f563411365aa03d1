"""What a model has learned from a table, by name. The five steps of a forecast are functions of these parts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from co2cast.base_path.driver_trends import driver_trends, with_sums_moved
from co2cast.base_path.fuels import following_emissions
from co2cast.base_path.trend import FittedTrend
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.response import Response
from co2cast.forecasters.sums import from_the_top
from co2cast.models.base import State
from co2cast.prediction.outside import Outside
from co2cast.scenarios.balances import DriverModel
from co2cast.uncertainty.bands import Spread


@dataclass(frozen=True, eq=False)
class Parts:
    name: str
    data: Dataset  # predictions start from each series' history, so a model keeps its table
    response: Response  # R: how emissions respond to drivers
    trend: FittedTrend | None  # where emissions head. Without one, they go where the drivers' trends take them
    errors: State  # the calibration of the bands, with drivers "known" and "projected"
    months: State | None  # what a year's first months say of it
    drivers: Callable[[], DriverModel]  # learned when first needed, which most backtests never do
    upgrade_note: str = ""  # for a model that an earlier release stored

    @cached_property
    def outside(self) -> Outside | None:
        """The table's outside projections, if it has any. They act on a trend, so a rule of thumb ignores them."""
        if not self.trend or not len(self.data.projections):
            return None
        return Outside(self.data, self.trend, self.drivers())

    def emissions_from_history(self, rows: Rows, projections: bool = True) -> np.ndarray:
        """(rows, series), with nothing known after each series' last value but `projections` (equations 2 and 3)."""
        if not self.trend:
            return self.response.predict(self.data, self.with_drivers_for(rows))
        outside = self.outside if projections else None
        emissions = outside.emissions(rows) if outside else self.trend.predict(self.data, rows)
        return from_the_top(emissions, self.data, rows)

    def spread(self, rows: Rows, central: np.ndarray, unknown: np.ndarray) -> Spread:
        """The futures around a prediction that rests on the trend, as far as its drivers are `unknown`."""
        spread = Spread.of(self.data, rows, central, unknown, self.errors)
        return replace(spread, eras=self.trend.eras(self.data, rows)) if self.trend else spread

    def with_drivers_for(self, rows: Rows, emissions: np.ndarray | None = None) -> Rows:
        """The rows with each driver on its trend (equation 4), and each fuel as `emissions` need it (equation 6)."""
        data = self.data
        origin = data.last_total_years[rows.region]
        drivers = driver_trends(data, self.drivers().growth, rows.region, origin, rows.year)
        if self.outside:
            drivers = drivers * self.outside.driver_ratios(rows)
        rows = replace(rows, drivers=drivers)
        if self.trend and emissions is not None:
            rows = replace(rows, drivers=following_emissions(data, rows, emissions))
        last_drivers = data.filled_drivers[rows.region, data.position(origin)]
        return replace(rows, drivers=with_sums_moved(data, rows.drivers, last_drivers))
