"""A forecast in five steps, each a function of the ones before. docs/architecture.md follows a number through them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from co2cast.base_path.months.doubts import Doubts
from co2cast.base_path.path import BasePath, continued, years_up_to
from co2cast.data.breaks import Break
from co2cast.data.dataset import Dataset
from co2cast.data.projections import Projections
from co2cast.data.rows import Rows
from co2cast.data.year_breaks import find_breaks
from co2cast.errors import about
from co2cast.forecasters.protocol import follows_roles
from co2cast.forecasters.reach import membership
from co2cast.forecasters.sums import added_up, with_stated
from co2cast.forecasters.switches import require_known_factors
from co2cast.prediction.known_drivers import from_known_drivers
from co2cast.prediction.parts import Parts
from co2cast.prediction.responding import emissions_for, unknown_share
from co2cast.prediction.signs import require_sound_response
from co2cast.prediction.start import Start, continued_emissions
from co2cast.scenarios.scenario import TREND, Scenario
from co2cast.scenarios.stated import DriverPath, stated_drivers, stated_sectors
from co2cast.uncertainty.bands import Spread
from co2cast.uncertainty.month_errors import with_months


@dataclass(frozen=True)
class ScenarioPath:
    """One scenario's drivers and emissions, beside the base path that it leaves."""

    base: BasePath
    drivers: DriverPath
    sectors: np.ndarray  # (rows, series): those with a path of their own; else NaN
    spread: Spread


@dataclass(frozen=True, eq=False)
class FittedModel(Parts):
    """The one maker of numbers: in a backtest, a trial, a forecast, a promotion and a served request."""

    @cached_property
    def start(self) -> Start:
        """Step 1."""
        return Start.of(self, self.doubts)

    def base_path(self, rows: Rows) -> BasePath:
        """Step 2, for each region's consecutive years from the one after its last total."""
        data = self.data
        emissions = continued_emissions(data, rows, self.emissions_from_history(rows), self.start.emissions(rows))
        drivers = continued(rows, self.with_drivers_for(rows, emissions).drivers, data.known_drivers(rows))
        return BasePath(replace(rows, drivers=drivers), emissions, self.start.months_through[rows.region])

    def scenario_path(self, base: BasePath, scenario: Scenario) -> ScenarioPath:
        """Steps 3 to 5, and then the futures around them."""
        if follows_roles(self.response.forecaster):
            scenario.require_paths(self.data)
        with about(f"Scenario {scenario.name!r}"):
            drivers, emissions, sectors = self._stated(base, scenario)
            require_known_factors(self.data, base.rows, drivers.rows.drivers)
            require_sound_response(self, scenario, base, drivers.rows.drivers, emissions)

        if scenario.certain or scenario.states_nothing:
            central = added_up(emissions, self.data, base.rows)  # step 5
            spread = self.spread(drivers.rows, central, unknown_share(self, drivers))
            spread = self.start.with_its_errors(spread).stating(sectors)
        else:
            central = with_stated(emissions, sectors, self.data, base.rows)  # step 5
            spread = self.scenario_path(base, TREND).spread.moved_to(drivers.rows, central)
        return ScenarioPath(base, drivers, sectors, spread)

    def central_path(self, base: BasePath, scenario: Scenario) -> np.ndarray:
        """(rows, series): steps 3 to 5 alone."""
        _, emissions, sectors = self._stated(base, scenario)
        return with_stated(emissions, sectors, self.data, base.rows)

    def _stated(self, base: BasePath, scenario: Scenario) -> tuple[DriverPath, np.ndarray, np.ndarray]:
        """The scenario's drivers, the emissions that go with them, and the sectors that have paths of their own."""
        drivers = stated_drivers(scenario, self.data, base, self.drivers().elasticities)  # step 3
        emissions = emissions_for(self, base.rows, base.emissions, drivers.rows.drivers)  # step 4
        return drivers, emissions, stated_sectors(scenario, self.data, base, emissions)

    def from_drivers(self, rows: Rows, joined: bool = True) -> Spread:
        """Step 1 for rows that bring all their drivers, as in a request or a backtest: R(x) itself."""
        central = self.response.predict(self.data, rows, joined)
        return Spread.of(self.data, rows, central, np.zeros(central.shape), self.errors)

    def from_history(self, rows: Rows, given: Collection[str] = ()) -> Spread:
        """A true forecast of a backtest's rows. Of the table's later values, it knows only the `given` drivers."""
        data = self.data
        if not given:
            central = self.emissions_from_history(rows)
            unknown_drivers = replace(rows, drivers=np.full(rows.drivers.shape, np.nan))
            return self.spread(unknown_drivers, central, np.ones(central.shape))
        leading_rows, numbers = years_up_to(data, rows)
        known = np.where(membership(data, [list(given)]), data.known_drivers(leading_rows), np.nan)
        return from_known_drivers(self, leading_rows, known).only(numbers)

    def with_months_of(self, view: Dataset, yearly: Spread) -> Spread:
        """An estimate of open years, improved by the months that `view` shows. A rule of thumb stays what it is."""
        return yearly if self.months is None else with_months(replace(yearly, view=view), self.months)

    def with_data(self, data: Dataset) -> Self:
        """The same parts on another table, which must have the regions and columns that they were learned from."""
        return replace(self, data=data)

    @cached_property
    def history_alone(self) -> Self:
        """The same model without any outside projection."""
        return self.with_data(replace(self.data, projections=Projections())) if len(self.data.projections) else self

    @cached_property
    def regions(self) -> tuple[str, ...]:
        """The regions it answers for."""
        data = self.data
        region = np.flatnonzero(data.has_total)
        totals = self.response.predict(data, data.rows(region, np.full(len(region), data.last_year)))[:, 0]
        return tuple(data.names(region[np.isfinite(totals)]))

    @cached_property
    def breaks(self) -> list[Break]:
        """The unconfirmed jumps in the table that a forecast would start from."""
        return find_breaks(self.data)

    @cached_property
    def doubts(self) -> Doubts | None:
        """Which of its months are left out, if it uses months."""
        return None if self.months is None else Doubts.of(self.data, self.months["scales"])

    @cached_property
    def months_left_out(self) -> list[Break]:
        return self.doubts.left_out() if self.doubts else []

    def month_breaks(self, places: Collection[str]) -> list[Break]:
        """Why no nowcast can be made of some of these regions or groups."""
        return self.doubts.breaks(places) if self.doubts else []

    @property
    def backtested_horizon(self) -> int:
        """How many years ahead its bands rest on observed errors."""
        return int(np.count_nonzero(self.errors["projected"]["counts"][:, 0]))

    @property
    def borrowed(self) -> bool:
        """Whether it also learned from the packaged table, as the models of a short table do."""
        in_errors = any(calibration["borrowed"] for calibration in self.errors.values())
        return in_errors or bool(self.trend and self.trend.borrowed)
