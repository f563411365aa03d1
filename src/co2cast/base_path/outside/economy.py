"""Projections of GDP, population and other drivers that are no supply of energy."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from co2cast.base_path.driver_trends import driver_trends
from co2cast.base_path.outside.pairs import Pairs, Predict, energy_columns, ratio
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.scale import change
from co2cast.forecasters.reach import driver_sums
from co2cast.models.median import median_regression


@dataclass(frozen=True, eq=False)
class Economy:
    view: Dataset
    from_history: Predict
    growth_weights: np.ndarray  # of the drivers' trends

    @cached_property
    def columns(self) -> list[str]:
        others = [*energy_columns(self.view), *(rule.total for rule in driver_sums(self.view))]
        return [name for name in self.view.driver_names if name not in others]

    def driver_gaps(self, rows: Rows) -> np.ndarray:
        """(rows, drivers): the log of each projected driver over its trend."""
        pairs = Pairs.newest(self.view, rows, self.columns)
        return self._over_sources(pairs, self._gap(pairs, pairs.since, pairs.until), len(rows))

    def effect(self, rows: Rows) -> np.ndarray:
        """Equation 13: (rows,) the change in emissions that goes with the projected drivers."""
        pairs = Pairs.newest(self.view, rows, self.columns)
        terms = self._terms(pairs)
        effects = np.zeros(len(pairs))
        for (source, column), coefficients in self.coefficients.items():
            is_its = (pairs.source == source) & (pairs.column == column)
            effects[is_its] = terms[is_its] @ coefficients
        return self._over_sources(pairs, effects, len(rows)).sum(axis=1)

    @cached_property
    def coefficients(self) -> dict[tuple[str, str], np.ndarray]:
        """For each source and driver: what its older editions were worth, by a median regression from the prior."""
        view = self.view
        past = Pairs.past(view, self.columns)
        past = past.only(past.rows.year <= past.start + view.constants.business_cycle)
        terms = self._terms(past)
        soft = history.soft(view)[view.start(past.rows)]
        missed = change(self.from_history(past.rows), view.actual(past.rows), soft)[:, 0]
        recency = 0.5 ** ((view.last_year - past.rows.year) / view.constants.record_half_life)
        weight = recency / (past.rows.year - past.start) * view.pooled[past.rows.region]

        found = {}
        for source, column in set(zip(past.projections.source.tolist(), past.projections.column.tolist(), strict=True)):
            cases = (past.source == source) & (past.column == column) & np.isfinite(missed)
            prior = self._prior(column)
            found[source, column] = median_regression(terms[cases], missed[cases], weight[cases], prior, np.sign(prior))
        return found

    def _prior(self, column: str) -> np.ndarray:
        constants = self.view.constants
        worth = {self.view.roles.gdp: constants.gdp_worth, self.view.roles.population: constants.population_worth}
        return np.array([*worth.get(column, (0.0, 0.0)), 0.0, 0.0])

    def _terms(self, pairs: Pairs) -> np.ndarray:
        """(pairs, 4): the gap to the driver's trend in the first year, and in later years; the trend's own growth;
        and the years. The last two correct a source's habits, which its record shows for a few years only."""
        end_of_first_year = np.maximum(pairs.since, pairs.start + 1)
        end_of_cycle = np.clip(pairs.start + self.view.constants.business_cycle, pairs.since, pairs.until)
        years_in_cycle = end_of_cycle - pairs.since
        on_trend = _log_ratio(self._on_trend(pairs, end_of_cycle), self._on_trend(pairs, pairs.since))
        terms = [
            self._gap(pairs, pairs.since, end_of_first_year),
            self._gap(pairs, end_of_first_year, pairs.until),
            on_trend - self.view.constants.usual_growth * years_in_cycle,
            0.01 * years_in_cycle,
        ]
        return np.column_stack(terms)

    def _gap(self, pairs: Pairs, since: np.ndarray, until: np.ndarray) -> np.ndarray:
        """How much more the path grows between two years than the driver's trend does."""
        projected = _log_ratio(pairs.level(until), pairs.level(since))
        return projected - _log_ratio(self._on_trend(pairs, until), self._on_trend(pairs, since))

    def _on_trend(self, pairs: Pairs, year: np.ndarray) -> np.ndarray:
        drivers = driver_trends(self.view, self.growth_weights, pairs.rows.region, pairs.start, year)
        return drivers[pairs.cells(self.view.driver_names)]

    def _over_sources(self, pairs: Pairs, values: np.ndarray, rows: int) -> np.ndarray:
        """(rows, drivers): the sources' mean, in which an older edition counts less, and fades if it stands alone."""
        sums = pairs.summed(values * pairs.freshness, self.view.driver_names, rows)
        weights = pairs.summed(pairs.freshness, self.view.driver_names, rows)
        return sums / np.maximum(weights, 1)


def _log_ratio(now: np.ndarray, then: np.ndarray) -> np.ndarray:
    growth = ratio(now, then)
    return np.log(np.where(growth > 0, growth, 1.0))
