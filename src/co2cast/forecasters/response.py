"""R: a fitted forecaster, which says what emissions go with some drivers."""

from dataclasses import dataclass

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.limits import can_be_negative, ended, possible
from co2cast.forecasters.protocol import Forecaster, follows_roles
from co2cast.forecasters.reach import directly, fuel_matrix
from co2cast.forecasters.sums import from_the_top
from co2cast.models.base import State

ROWS_AT_ONCE = 20_000


@dataclass(frozen=True, eq=False)
class Response:
    forecaster: Forecaster
    state: State

    def predict(self, view: Dataset, rows: Rows, joined: bool = True) -> np.ndarray:
        """R(x) of equation 1, as (rows, series) in which every sum holds.

        A level model is shifted, in later years, by what it misses in the last known one. Without `joined`, it is
        as it was published.
        """
        if not follows_roles(self.forecaster):
            return from_the_top(self._joined(view, rows) if joined else self._raw(view, rows), view, rows)
        predicted = np.where(ended(view, rows), 0.0, self._raw(view, rows))
        kept, sharing = _totals_with_own_drivers(view, rows, possible(predicted, view, rows))
        return from_the_top(predicted, view, rows, kept, sharing)

    def _joined(self, view: Dataset, rows: Rows) -> np.ndarray:
        # Each region's last known year of each series is predicted once.
        regions, region_of_row = np.unique(rows.region, return_inverse=True)
        last_positions = view.origins[regions, -1]
        keys, key_of_series = np.unique(regions[:, None] * len(view.years) + last_positions, return_inverse=True)
        region, position = np.divmod(keys, len(view.years))
        last_rows = view.rows(region, view.years[position], origin=view.years[position])

        predicted, in_last_rows = np.split(self._raw(view, Rows.join([rows, last_rows])), [len(rows)])
        misses = np.nan_to_num(view.actual(last_rows) - in_last_rows)
        miss = misses[key_of_series.reshape(last_positions.shape), np.arange(len(view.series))]
        is_later = rows.year[:, None] > view.years[last_positions][region_of_row]
        return predicted + np.where(is_later, miss[region_of_row], 0.0)

    def _raw(self, view: Dataset, rows: Rows) -> np.ndarray:
        starts = range(0, max(len(rows), 1), ROWS_AT_ONCE)
        chunks = (rows[start : start + ROWS_AT_ONCE] for start in starts)
        return np.concatenate([self.forecaster.predict(self.state, view, chunk) for chunk in chunks])


def responded(view: Dataset, rows: Rows, base: np.ndarray, on_base: np.ndarray, on_scenario: np.ndarray) -> np.ndarray:
    """Equation 8: the base path B, moved as the response moves from R(x0) to R(x).

    A fall is taken in proportion, so that emissions end when their fuel does. A rise, and any change in a series
    that can be negative, is added.
    """
    is_proportional = (on_scenario < on_base) & ~can_be_negative(view, rows)
    ratio = np.divide(on_scenario, on_base, out=np.ones(base.shape), where=is_proportional)
    moved = np.where(is_proportional, base * ratio, base + np.nan_to_num(on_scenario - on_base))
    return possible(moved, view, rows)


def _totals_with_own_drivers(view: Dataset, rows: Rows, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Which totals stand (rows, series), and which terms then make room (series,). Other totals are added up.

    A total stands if a driver bears on it and on none of its terms. It also stands if its terms share its fuel, as
    where one figure for all energy serves them all. Each of those alone is mostly noise from switching between them.
    """
    moves, fuels = directly(view), fuel_matrix(view)
    kept = np.zeros(predicted.shape, bool)
    sharing = np.ones(len(view.series), bool)
    for rule in (rule for rule in view.sums if rule.is_under_target):
        shares_fuel = fuels[rule.total].any() & (fuels[rule.terms] == fuels[rule.total]).all(axis=1)
        if shares_fuel[: len(rule.declared_terms)].any():
            kept[:, rule.total] = ~(predicted[:, rule.declared_terms] < 0).any(axis=1)
            sharing[rule.terms] = shares_fuel
        else:
            kept[:, rule.total] = (moves[rule.total] & ~moves[rule.terms].any(axis=0)).any()
    return kept, sharing
