"""The path that emissions take when nothing is stated, and what it implies for fuels and for each series.

A forecaster says how emissions respond to drivers, and its `trend` where they head. The two agree on the base path:
fuel use is projected so as to give the trend's emissions, and a series with no fuel is shifted onto its trend. Neither
depends on the drivers of the year to predict, so a driver moves only what it bears on.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from co2cast.base_path.driver_trends import damped_trend, on_trend, with_sums_moved
from co2cast.data.borrowed import need_to_borrow
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.limits import coherent, ended, possible, summed
from co2cast.forecasters.reach import directly, fuel_matrix, shared

Predict = Callable[[Rows], np.ndarray]
FURTHEST = 10.0  # the factor by which a fuel, or a series that burns one, is moved at most


@dataclass(frozen=True)
class Moves:
    drivers: np.ndarray  # (rows, drivers) on the base path
    own: np.ndarray  # (rows, series): the forecaster's prediction with every driver on its plain trend
    stretch: np.ndarray  # with `shift`, what takes its prediction for `drivers` to the base path
    shift: np.ndarray


@dataclass(frozen=True)
class BasePath:
    view: Dataset
    respond: Predict  # the forecaster
    head: Predict | None  # its trend, if it has one
    carry: Callable[[np.ndarray, Rows], np.ndarray] | None  # moves a path to start from the nowcast, if there is one

    def drivers(self, region: np.ndarray, since: np.ndarray, year: np.ndarray) -> np.ndarray:
        """(rows, drivers) in `year`, from their values in `since` (rows, drivers or 1), as `damped_trend` has them.
        A fuel grows as it does on the base path."""
        view, plain = self.view, damped_trend(self.view, region, since, year)
        if not (self.head or self.carry) or not fuel_matrix(view).any():
            return plain
        since = np.broadcast_to(since, plain.shape)
        then, last = np.empty_like(plain), np.empty_like(plain)
        for start in np.unique(since):
            at = (since == start).any(axis=1)
            years, here = np.full(at.sum(), start), since[at] == start
            then[at] = np.where(here, self._fuels(region[at], years), then[at])
            last[at] = np.where(here, view.rows(region[at], years).drivers, last[at])
        grows = fuel_matrix(view).any(axis=0) & (then > 0) & (year[:, None] > since)
        return np.where(grows, last * self._fuels(region, year) / np.where(grows, then, 1.0), plain)

    def settle(self, predicted: np.ndarray, rows: Rows) -> np.ndarray:
        """The forecaster's prediction for these rows, with each series moved as it is on the base path. The total
        is the sum of its parts."""
        view = self.view
        keys = np.stack([rows.region, view.position(rows.origin), rows.year])
        _, first, again = np.unique(np.ravel_multi_index(keys, keys.max(axis=1, initial=0) + 1), True, True)
        base, predicted = self._moves(rows[first]), possible(predicted, view, rows)
        predicted = self._with_the_total(predicted, base.own[again])
        moved = predicted + base.stretch[again] * np.abs(predicted) + base.shift[again]
        moved = possible(np.where(ended(view, rows), 0.0, moved), view, rows)
        return summed(moved, moved[:, view.parts], view) if view.parts else moved

    def _with_the_total(self, predicted: np.ndarray, on_trend: np.ndarray) -> np.ndarray:
        """Parts that have all of the total's own drivers, as where one fuel figure serves them all, respond to them
        as the total does. Each alone is mostly noise from switching between them."""
        view, moves = self.view, directly(self.view)
        if not view.parts:
            return predicted
        alike = (
            (fuel_matrix(view) == fuel_matrix(view)[0]).all(axis=1)
            & (moves == moves[0]).all(axis=1)
            & fuel_matrix(view)[0].any()
        )
        gross = (on_trend[:, :1] > 0) & ~(on_trend[:, view.parts[:-1]] < 0).any(axis=1, keepdims=True)
        ratio = np.divide(predicted[:, :1], on_trend[:, :1], out=np.ones((len(predicted), 1)), where=gross)
        return np.where(gross & alike & (on_trend > 0), on_trend * ratio, predicted)

    def _fuels(self, region: np.ndarray, year: np.ndarray) -> np.ndarray:
        """(rows, drivers) on the base path from each region's last total."""
        view, origin = self.view, self.view.last_total_years[region]
        rows = view.rows(region, np.maximum(year, origin), origin)
        return on_trend(view, rows).drivers if (year <= origin).all() else self._moves(rows).drivers

    def _moves(self, rows: Rows) -> Moves:
        view, burns, rows = self.view, fuel_matrix(self.view), on_trend(self.view, rows)
        own = possible(self.respond(rows), view, rows)
        wanted = agreed = coherent(own, view, rows)
        if self.head:
            heading = self.head(rows)
            if view.parts:  # what the parts leave over is mostly noise, which has no trend
                heading[:, view.parts[-1]] = agreed[:, view.parts[-1]]
            waited = (view.horizons(rows)[:, :1].clip(0) / handover_years(view)) ** 2
            wanted = agreed + waited / (waited + 1) * (coherent(heading, view, rows) - agreed)
        if self.carry:
            wanted = self.carry(wanted, rows)
        deciding = np.vstack([burns[0] & ~burns[1:].any(axis=0), burns[1:]])  # the series whose path sets each fuel's
        emitted, wanted_emitted = (np.nan_to_num(each).clip(0) @ deciding for each in (agreed, wanted))
        scale = _ratio(wanted_emitted, emitted)
        fuelled = burns.any(axis=1)
        more = np.where(fuelled & (own > 0), scale @ burns.T / np.maximum(burns.sum(axis=1), 1), 1.0)
        # A series with a fuel of its own heads wherever that fuel does.
        scaled, gap = (
            own * more,
            np.nan_to_num(np.where(fuelled & ~(burns @ shared(view)), agreed * more, wanted) - own * more),
        )
        stretch = np.divide(gap, np.abs(scaled), out=np.zeros_like(gap), where=fuelled & (np.abs(scaled) > 0))
        drivers = with_sums_moved(view, rows.drivers * scale, rows.drivers)
        return Moves(drivers, own, stretch.clip(1 / FURTHEST - 1, FURTHEST), np.where(fuelled, 0.0, gap))


def handover_years(view: Dataset) -> float:
    """The horizon at which the trend counts as much as the forecaster, which knows best what will soon revert.

    It comes later where the trend is partly borrowed, but the forecaster has many regions to learn from.
    """
    constants, others = view.constants, (view.pooled & view.has_total).sum() - 1
    wide = min(1.0, others / constants.wide_panel)
    return constants.handover_years + constants.panel_handover_years * wide * need_to_borrow(view)


def _ratio(wanted: np.ndarray, found: np.ndarray) -> np.ndarray:
    return np.divide(wanted, found, out=np.ones_like(found), where=found > 0).clip(1 / FURTHEST, FURTHEST)
