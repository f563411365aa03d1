"""The path from history, with what others project. Their drivers act first, and then their emissions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from co2cast.base_path.driver_trends import driver_trends
from co2cast.base_path.fuels import following_emissions
from co2cast.base_path.outside import record
from co2cast.base_path.outside.economy import Economy
from co2cast.base_path.outside.emissions import blended
from co2cast.base_path.outside.pairs import Pairs, energy_columns, ratio
from co2cast.base_path.trend import FittedTrend
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.activity import scaled_by_activity
from co2cast.forecasters.reach import fossil
from co2cast.scenarios.balances import DriverModel, balanced


@dataclass(frozen=True, eq=False)
class Outside:
    """The trend, moved by projected GDP and population (equation 13), then energy, then emissions (equation 14).

    Nothing here is fitted in advance, so a new edition needs no new model.
    """

    data: Dataset
    trend: FittedTrend
    drivers: DriverModel

    def emissions(self, rows: Rows) -> np.ndarray:
        """(rows, series), whose sums need not hold yet."""
        return blended(self.data, rows, self._after_drivers, self.credits)

    def driver_ratios(self, rows: Rows) -> np.ndarray:
        """(rows, drivers): each driver over what its own trend gives."""
        return np.exp(self.economy.driver_gaps(rows)) * self._energy_ratios(rows)

    @cached_property
    def economy(self) -> Economy:
        return Economy(self.data, self._on_trend, self.drivers.growth)

    @cached_property
    def credits(self) -> dict[str, record.Credit]:
        return record.credits(self.data, self._on_trend)

    def _on_trend(self, rows: Rows) -> np.ndarray:
        return self.trend.predict(self.data, rows)

    def _after_economy(self, rows: Rows) -> np.ndarray:
        is_signed = history.signed(self.data)[self.data.start(rows)]
        effect = np.where(is_signed, 0.0, self.economy.effect(rows)[:, None])
        return self._on_trend(rows) * np.exp(effect)

    def _after_drivers(self, rows: Rows) -> np.ndarray:
        """Projected fuel use moves the emissions of each activity in proportion."""
        emissions = self._after_economy(rows)
        ratios = self._energy_ratios(rows)
        if (ratios == 1).all():
            return emissions
        energy = self._energy(rows)
        before = scaled_by_activity(self.data, replace(rows, drivers=energy))
        after = scaled_by_activity(self.data, replace(rows, drivers=energy * ratios))
        return emissions * ratio(after, before)

    def _energy(self, rows: Rows) -> np.ndarray:
        """(rows, drivers), with the fuel use that goes with the emissions before any projection of energy."""
        data = self.data
        origin = data.last_total_years[rows.region]
        on_trend = driver_trends(data, self.drivers.growth, rows.region, origin, rows.year)
        return following_emissions(data, replace(rows, drivers=on_trend), self._after_economy(rows))

    def _energy_ratios(self, rows: Rows) -> np.ndarray:
        """(rows, drivers): how the supplies of energy move, part of the way toward their projections.

        Every source has the starting weight here. No record is kept of projections of energy.
        """
        data = self.data
        pairs = Pairs.newest(data, rows, energy_columns(data))
        if not len(pairs):
            return np.ones(rows.drivers.shape)
        cell = pairs.cells(data.driver_names)
        at_first = self._energy(pairs.rows_in(pairs.since))[cell]
        at_last = self._energy(pairs.rows_in(pairs.until))[cell]
        projected = ratio(pairs.level(pairs.until), pairs.level(pairs.since))
        gaps = ratio(projected, ratio(at_last, at_first)) - 1
        weight = pairs.shares(np.full(len(pairs), data.constants.source_odds))
        ratios = 1 + pairs.summed(weight * gaps, data.driver_names, len(rows))

        # Projected clean supply displaces fossil fuels, unless some of those are projected too.
        is_fixed = pairs.summed(weight, data.driver_names, len(rows)) > 0
        is_fixed |= (is_fixed & fossil(data)).any(axis=1, keepdims=True)
        energy = self._energy(rows)
        met = balanced(data, self.drivers.elasticities, energy, energy * ratios, is_fixed)
        return ratio(met.drivers, energy)
