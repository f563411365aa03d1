"""Step 1, the start: the last inventory, carried on through the years whose drivers or months are known."""

from dataclasses import dataclass, replace

import numpy as np

from co2cast.base_path.months.doubts import Doubts
from co2cast.base_path.months.like import LikeMonths
from co2cast.base_path.path import continued, years_ahead
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.scale import change, changed
from co2cast.forecasters.limits import can_be_negative, possible
from co2cast.forecasters.reach import fuel_matrix
from co2cast.forecasters.sums import added_up
from co2cast.prediction.known_drivers import from_known_drivers
from co2cast.prediction.parts import Parts
from co2cast.uncertainty.bands import Spread
from co2cast.uncertainty.month_errors import with_months


@dataclass(frozen=True)
class Start:
    """The open years of every region. Arrays by region have the year of the last total if there is none."""

    yearly: Spread  # from their drivers alone
    estimate: Spread  # from their months too
    through: np.ndarray  # (regions,): the last open year
    months_through: np.ndarray  # (regions,): the last one that months tell of

    @classmethod
    def of(cls, parts: Parts, doubts: Doubts | None) -> "Start":
        data = parts.data
        months_through = _last_year_with_months(data, doubts.sound_months) if doubts else data.last_total_years
        has_driver = np.isfinite(data.drivers).any(axis=-1) & data.has_total[:, None]
        through = np.maximum(np.where(has_driver, data.years, 0).max(axis=1), months_through)

        rows = years_ahead(data, np.arange(len(data.regions)), through)
        if not len(rows):
            nothing = np.empty((0, len(data.series)))
            yearly = Spread.of(data, rows, nothing, nothing, parts.errors)
        else:
            yearly = from_known_drivers(parts, rows, data.drivers[rows.region, data.position(rows.year)])
        start = cls(yearly, yearly, through, months_through)
        if parts.months is None or not start.has_months(rows).any():
            return start
        return replace(start, estimate=start._with_months(with_months(yearly, parts.months)))

    def has_months(self, rows: Rows) -> np.ndarray:
        """(rows,): those of the open years that months tell of."""
        is_open = rows.year > self.yearly.view.last_total_years[rows.region]
        return is_open & (rows.year <= self.months_through[rows.region])

    def emissions(self, rows: Rows) -> np.ndarray:
        """(rows, series): the estimates of those rows that are open years; else NaN."""
        has_start, latest = self._latest(rows, self.through)
        is_open = has_start & (rows.year <= self.through[rows.region])
        values = np.full((len(rows), self.estimate.central.shape[1]), np.nan)
        values[is_open] = self.estimate.central[latest[is_open]]
        return values

    def with_its_errors(self, spread: Spread) -> Spread:
        """A nowcast's error is that of its own years, and is part of that of all later ones (equation 10)."""
        has_nowcast, latest = self._latest(spread.rows, self.months_through)
        if not has_nowcast.any():
            return spread
        nowcast = self.estimate.only(np.where(has_nowcast, latest, 0))
        return replace(
            spread,
            nowcast_years=np.where(has_nowcast, nowcast.nowcast_years, 0),
            nowcast_width=np.where(has_nowcast[:, None], nowcast.nowcast_width, 0.0),
            nowcast_over_regions=np.where(has_nowcast, nowcast.nowcast_over_regions, np.nan),
            nowcast_loadings=np.where(has_nowcast[:, None], nowcast.nowcast_loadings, 0.0),
        )

    def carried_on(self, spread: Spread) -> Spread:
        """Predictions from given drivers, which after a nowcast keep what its months have shown.

        Where the nowcast's fuel use is unknown, its months may have shown just that, which given drivers now tell.
        """
        view = spread.view
        rows = spread.rows
        has_nowcast, latest = self._latest(rows, self.months_through)
        if not has_nowcast.any():
            return spread
        latest = latest[has_nowcast]
        soft = history.soft(view)[view.start(rows)]
        shown = change(self.yearly.central[latest], self.estimate.central[latest], soft[has_nowcast])
        told_by_fuel = self.yearly.unknown[latest] * fuel_matrix(view).any(axis=1)

        lasting = np.zeros(soft.shape)
        lasting[has_nowcast] = np.nan_to_num(shown) * (1 - told_by_fuel)
        moved = added_up(possible(changed(spread.central, lasting, soft), view, rows), view, rows)
        return replace(spread, central=np.where(has_nowcast[:, None], moved, spread.central))

    def _with_months(self, nowcast: Spread) -> Spread:
        """The nowcast in the years that have months. Later open years go on from it."""
        view = nowcast.view
        rows = nowcast.rows
        known = np.where(self.has_months(rows)[:, None], nowcast.central, np.nan)
        return replace(nowcast, central=continued_emissions(view, rows, self.yearly.central, known))

    def _latest(self, rows: Rows, through: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Which rows have an open year up to `through` at or before them, and the number of the latest such year."""
        last_total = self.yearly.view.last_total_years[rows.region]
        years_in = np.minimum(rows.year, through[rows.region]) - last_total
        return years_in > 0, np.searchsorted(self.yearly.rows.region, rows.region) + years_in - 1


def continued_emissions(view: Dataset, rows: Rows, path: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Equation 5 for emissions, whose sums then hold again."""
    if np.isnan(known).all():
        return path
    emissions = continued(rows, path, known, can_be_negative(view, rows))
    return added_up(possible(emissions, view, rows), view, rows)


def _last_year_with_months(data: Dataset, months: np.ndarray) -> np.ndarray:
    """(regions,): the last year with a month that has a like one before it, if that is after the last total."""
    is_open = (data.years > data.last_total_years[:, None]) & data.has_total[:, None]
    region, position = np.nonzero(is_open & data.with_any_month)
    year = data.years[position]
    is_told = LikeMonths.of(data, months, region, year).covered.any(axis=1)
    through = data.last_total_years.copy()
    np.maximum.at(through, region[is_told], year[is_told])
    return through
