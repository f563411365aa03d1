"""The terms that a change in emissions is built from, and the context that sets their coefficients."""

from functools import cached_property, lru_cache

import numpy as np

from co2cast.data.dataset import Dataset, Rows
from co2cast.data.roles import Influence, Roles
from co2cast.forecasters.change.activity import Groups
from co2cast.forecasters.change.history import (
    TINY,
    TYPICAL_CHANGE,
    change,
    changed,
    damped,
    history_of,
    recent_mean,
    softness,
)

LONGEST_HORIZON = 8  # learned from
ORDINARY_ACTIVITY = 0.08  # a larger yearly change in activity is often a break in the data
SIGNS = {"raises": 1, "lowers": -1, "either": 0}
OWN_TERMS = (
    "activity", "unusual activity", "activity by intensity gap",
    "time", "trend", "intensity trend", "convergence",
    "last surprise", "excess intensity",
)  # fmt: skip


def influences(roles: Roles) -> tuple[Influence, ...]:
    """As declared, or else every driver on its own."""
    return roles.influences or tuple(Influence(drivers=(name,)) for name in roles.drivers)


def bears_on(view: Dataset) -> np.ndarray:
    """(tasks, influences). Every influence bears on the target."""
    links = influences(view.roles)
    return np.array(
        [[task == view.tasks[0] or link.parts is None or task in link.parts for link in links] for task in view.tasks],
        dtype=bool,
    )


class Terms:
    """Grids are (regions, years, tasks), read at each series' anchor."""

    def __init__(self, view: Dataset) -> None:
        self.view = view
        self.history = history = history_of(view)
        self.groups = Groups(view, [link.drivers for link in influences(view.roles)])
        self.group_soft = softness(self.groups.history, np.logical_or.accumulate(self.groups.history < 0, axis=1))
        self.bears = bears_on(view)
        self.burning = [task for task in view.parts if history.activities.members[:, task].any()]
        # Clipped, so that a break in an inventory does not pass for a trend.
        self.surprise = history.surprise.clip(-2.5 * history.noise, 2.5 * history.noise)
        growth = history.growth.clip(-2.5 * history.volatility, 2.5 * history.volatility)
        self.trend = recent_mean(growth, 5, prior_years=1)
        self.intensity_trend = recent_mean(self.surprise, 6, prior_years=1)
        intensity = np.where(view.known, np.nancumsum(history.surprise, axis=1), np.nan)
        self.excess_intensity = np.nan_to_num(intensity - recent_mean(intensity, 2)).clip(-1, 1)
        self.total = np.abs(np.take_along_axis(view.emissions[..., :1], view.anchors[..., :1], axis=1))
        self.share = np.nan_to_num(np.abs(view.emissions) / np.maximum(self.total, TINY)).clip(0, 1)

    @property
    def signs(self) -> np.ndarray:
        """The sign that each term's coefficient must have; 0 for either."""
        declared = [SIGNS[link.effect] for link in influences(self.view.roles)]
        return np.array([0] * len(OWN_TERMS) + declared + [0] * len(self.burning))

    @cached_property
    def intensity_gap(self) -> np.ndarray:
        """The log of emissions per unit of activity, less that year's median over the regions."""
        activity = self.history.activities.history.copy()
        if not self.history.activities.members[:, 0].any():
            activity[..., 0] = activity[..., self.burning].sum(axis=-1)
        intensity = np.ma.log(np.ma.masked_invalid(self.view.emissions) / np.ma.masked_equal(activity, 0))
        return (intensity - np.ma.median(intensity[self.view.pooled], axis=0)).filled(0).clip(-1, 1)

    @cached_property
    def context(self) -> np.ndarray:
        history, surprise = self.history, self.surprise
        before = np.concatenate([np.full_like(surprise[:, :1], np.nan), surprise[:, :-1]], axis=1)

        def slope(on: np.ndarray, ridge: float) -> np.ndarray:
            return (recent_mean(surprise * on, 10) / (recent_mean(on**2, 10) + ridge)).clip(-1.5, 1.5)

        features = [
            np.log(history.noise),
            np.log(np.abs(np.nan_to_num(history.surprise)) + 0.01),
            np.log(recent_mean(np.abs(history.activity), 5, TYPICAL_CHANGE, prior_years=1)),
            np.sqrt(self.share),
            slope(history.activity, 5e-4),  # the region's own elasticity, less one
            slope(before, 2e-4),  # whether its surprises persist or revert
            self.trend,
            self.intensity_gap,
        ]
        return np.stack(features, axis=-1, dtype=np.float32)

    def inputs(self, rows: Rows) -> np.ndarray:
        """(rows, features) for the net: the horizon, the region's size, and every task's context."""
        start = self.view.start(rows)
        horizon = self.view.horizons(rows)[:, :1].clip(1, LONGEST_HORIZON)
        size = np.nan_to_num(self.total[rows.region, start[1][:, 0]]) + TINY
        context = self.context[start].reshape(len(rows), self.context[0, 0].size)
        return np.hstack([np.log(horizon), np.log(size), context])

    def basis(self, rows: Rows) -> np.ndarray:
        """(rows, tasks, terms): OWN_TERMS, each influence's change, and for the total each part's activity."""
        start, horizon = self.view.start(rows), self.view.horizons(rows)
        activity, gap = np.nan_to_num(self.history.expected(rows)), self.intensity_gap[start]
        ordinary = ORDINARY_ACTIVITY * np.sqrt(np.maximum(horizon, 1))
        time = damped(horizon)
        # Far ahead, or in a scenario, a large change is no break.
        unusual = (activity - ordinary * np.tanh(activity / ordinary)) / np.maximum(horizon / LONGEST_HORIZON, 1) ** 2
        unusual[self.history.activities.stated(rows)] = 0
        reverts = horizon > 0
        own = [
            activity, unusual, activity * gap,
            0.01 * time, time * self.trend[start], time * self.intensity_trend[start], 0.05 * time * gap,
            reverts * np.nan_to_num(self.history.surprise[start]).clip(-1, 1), reverts * self.excess_intensity[start],
        ]  # fmt: skip
        soft = self.group_soft[start[:2]]
        drivers = change(*self.groups.then_and_now(rows, start[:2]), soft).clip(-2, 2) * (self.bears & (soft > TINY))
        parts = np.zeros((*activity.shape, len(self.burning)))
        parts[:, 0] = (self.share[start] * np.expm1(activity))[:, self.burning].clip(-1, 1)
        return np.concatenate([np.stack(own, axis=-1), drivers, parts], axis=-1)

    def emissions(self, rows: Rows, beyond_activity: np.ndarray) -> np.ndarray:
        """Levels (rows, tasks), given the predicted change beyond what activity implies."""
        view, history = self.view, self.history
        start = view.start(rows)
        last = view.emissions[start]
        levels = changed(last, history.expected(rows) + beyond_activity, history.soft[start])
        if view.parts and not history.activities.members[:, 0].any():
            # A total with no activity of its own meets its parts halfway, if they start from the same year.
            aligned = ((start[1] == start[1][:, :1]) | np.isnan(last)).all(axis=1)
            from_parts = last[:, 0] + np.nansum((levels - last)[:, view.parts], axis=1)
            levels[aligned, 0] = (levels[aligned, 0] + from_parts[aligned]) / 2
        return levels


@lru_cache(maxsize=2)
def terms_of(view: Dataset) -> Terms:
    return Terms(view)
