"""The response R: a fitted forecaster, which gives the emissions that go with given drivers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.data.series_sums import SeriesSum
from co2cast.forecasters.change import history
from co2cast.forecasters.limits import can_be_negative, ended, possible
from co2cast.forecasters.protocol import Forecaster, follows_roles, is_rule_of_thumb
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
            predicted = self._joined(view, rows) if joined else self._raw(view, rows)
            has_been_seen = history.peak(view)[rows.region, -1] > 0
            return from_the_top(predicted * has_been_seen, view, rows)

        predicted = self._each_series(view, rows)
        if is_rule_of_thumb(self.forecaster) or view.constants.totals_stand:
            return from_the_top(predicted, view, rows)
        kept = np.zeros(predicted.shape, bool)
        sharing = np.zeros(len(view.series), bool)
        for rule, terms in _terms_that_follow_their_total(view):
            kept[:, rule.total] = _has_no_sink(view, rows, rule)
            sharing[terms] = True
        return from_the_top(predicted, view, rows, kept, sharing)

    def by_sector(self, view: Dataset, rows: Rows) -> np.ndarray:
        """R(x) for step 4, in which each sector answers only to what bears on it, and the totals are added up later.

        Where one figure for all energy serves several sectors, they respond as their total does. Each of them alone
        is mostly noise from switching between them.
        """
        if not follows_roles(self.forecaster):
            return self.predict(view, rows)
        predicted = self._each_series(view, rows)
        last = view.emissions[view.start(rows)]
        for rule, terms in _terms_that_follow_their_total(view):
            has_own_drivers = (directly(view)[rule.total] != directly(view)[terms]).any()
            if has_own_drivers or fuel_matrix(view)[rule.total].any():
                follows = _has_no_sink(view, rows, rule) & (last[:, rule.total] > 0)
                cells = np.ix_(follows, terms)
                ratio = predicted[follows, rule.total] / last[follows, rule.total]
                predicted[cells] = np.where(last[cells] > 0, last[cells] * ratio[:, None], predicted[cells])
        return predicted

    def _each_series(self, view: Dataset, rows: Rows) -> np.ndarray:
        predicted = np.where(ended(view, rows), 0.0, self._raw(view, rows))
        return possible(predicted, view, rows)

    def _joined(self, view: Dataset, rows: Rows) -> np.ndarray:
        """A level model's predictions, shifted in later years by its error in each series' last known year."""
        # Each region's last known year of each series is predicted once.
        regions, region_of_row = np.unique(rows.region, return_inverse=True)
        last_positions = view.origins[regions, -1]
        region_years = regions[:, None] * len(view.years) + last_positions
        keys, key_of_series = np.unique(region_years, return_inverse=True)
        region, position = np.divmod(keys, len(view.years))
        last_rows = view.rows(region, view.years[position], origin=view.years[position])

        together = self._raw(view, Rows.join([rows, last_rows]))
        predicted, in_last_rows = np.split(together, [len(rows)])
        misses = np.nan_to_num(view.actual(last_rows) - in_last_rows)
        key_of_series = key_of_series.reshape(last_positions.shape)
        miss = misses[key_of_series, np.arange(len(view.series))]
        is_later = rows.year[:, None] > view.years[last_positions][region_of_row]
        return predicted + np.where(is_later, miss[region_of_row], 0.0)

    def _raw(self, view: Dataset, rows: Rows) -> np.ndarray:
        predicted = np.empty((len(rows), len(view.series)))
        for start in range(0, len(rows), ROWS_AT_ONCE):
            chunk = slice(start, start + ROWS_AT_ONCE)
            predicted[chunk] = self.forecaster.predict(self.state, view, rows[chunk])
        return predicted


def responded(view: Dataset, rows: Rows, base: np.ndarray, on_base: np.ndarray, on_scenario: np.ndarray) -> np.ndarray:
    """Equation 8: the base path B, moved as the response moves from R(x0) to R(x).

    A fall is taken in proportion, so that emissions end when their fuel does. A rise, and any change in a series
    that can be negative, is added.
    """
    is_proportional = (on_scenario < on_base) & ~can_be_negative(view, rows)
    ratio = np.divide(on_scenario, on_base, out=np.ones(base.shape), where=is_proportional)
    difference = np.nan_to_num(on_scenario - on_base)
    moved = np.where(is_proportional, base * ratio, base + difference)
    return possible(moved, view, rows)


def _terms_that_follow_their_total(view: Dataset) -> Iterator[tuple[SeriesSum, list[int]]]:
    """The sums whose total is better predicted than their terms, from the top down, each with the terms that give way.

    Those are the terms with the very same drivers as the total. If the total has a driver that no term has, all do.
    """
    moves = directly(view)
    fuels = fuel_matrix(view)
    for rule in reversed(view.sums):
        if not rule.is_under_target:
            continue
        has_same_drivers = (moves == moves[rule.total]).all(axis=1)
        has_same_fuels = (fuels == fuels[rule.total]).all(axis=1)
        is_alike = has_same_drivers & has_same_fuels
        moves_only_the_total = moves[rule.total] & ~moves[rule.terms].any(axis=0)
        if is_alike[rule.declared_terms].any():
            yield rule, [term for term in rule.terms if is_alike[term]]
        elif moves_only_the_total.any():
            yield rule, rule.terms


def _has_no_sink(view: Dataset, rows: Rows, rule: SeriesSum) -> np.ndarray:
    """A mask (rows,) of the rows in which no term is negative. A change in per cent means nothing for a net total."""
    last = view.emissions[view.start(rows)]
    return ~(last[:, rule.declared_terms] < 0).any(axis=1)
