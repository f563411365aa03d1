"""A step from each series' origin to a row's year: all that terms and context are computed from."""

from functools import cached_property

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.memo import Statistic
from co2cast.data.rows import Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.activity import newly_emitted, scaled_by_activity
from co2cast.forecasters.change.scale import change, changed, damped
from co2cast.forecasters.reach import fuel_matrix


class Step:
    """The step from each series' origin to each row's year. Arrays are (rows, series)."""

    def __init__(self, view: Dataset, rows: Rows) -> None:
        self.view = view
        self.rows = rows
        self.start = view.start(rows)
        self.last = view.emissions[self.start]
        self.horizon = view.horizons(rows)
        self._read: dict[Statistic, np.ndarray] = {}

    def past(self, statistic: Statistic) -> np.ndarray:
        """A statistic of `history` at each series' origin."""
        if statistic not in self._read:
            self._read[statistic] = statistic(self.view)[self.start]
        return self._read[statistic]

    @cached_property
    def trend_years(self) -> np.ndarray:
        """How many years' worth of a fading trend the step holds."""
        return damped(self.horizon, self.view.constants.damping)

    @cached_property
    def implied(self) -> np.ndarray:
        """The level that activity alone implies."""
        return scaled_by_activity(self.view, self.rows)

    @cached_property
    def activity(self) -> np.ndarray:
        """The change that activity alone implies; 0 where there is nothing to start from."""
        return np.nan_to_num(change(self.last, self.implied, self.past(history.soft)))

    @property
    def beyond_activity(self) -> np.ndarray:
        """The change that happened, less `activity`; NaN unless it is known and started from an earlier year."""
        beyond = change(self.implied, self.view.actual(self.rows), self.past(history.soft))
        _, origin, _ = self.start
        has_started = self.view.years[origin] <= self.rows.origin[:, None]
        return np.where(has_started, beyond, np.nan)

    def levels(self, beyond_activity: np.ndarray) -> np.ndarray:
        """Emissions, given the predicted change beyond what activity implies."""
        view = self.view
        last = self.last
        new = newly_emitted(view, self.rows)  # the region's past says nothing of this
        levels = changed(self.implied - new, beyond_activity, self.past(history.soft)) + new
        has_fuel = fuel_matrix(view).any(axis=1)
        fuel_has_ended = has_fuel & (self.implied == 0) & (last != 0)
        levels[fuel_has_ended] = 0.0
        if view.parts and not fuel_matrix(view)[0].any():
            # A total with no activity of its own meets its parts halfway, if they start from the same year.
            _, origin, _ = self.start
            starts_with_total = origin == origin[:, :1]
            aligned = (starts_with_total | np.isnan(last)).all(axis=1)
            change_of_parts = np.nansum((levels - last)[:, view.parts], axis=1)
            from_parts = last[:, 0] + change_of_parts
            levels[aligned, 0] = (levels[aligned, 0] + from_parts[aligned]) / 2
        return levels
