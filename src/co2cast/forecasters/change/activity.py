"""How much groups of drivers, summed, have changed since a series was last known."""

from collections.abc import Sequence

import numpy as np

from co2cast.data.dataset import Dataset, Rows

LIMIT = 5.0  # a ratio beyond this, or its inverse, within five years is a break in the data


class Groups:
    """Sums of drivers. A name that is not a driver, as when it is made the target, is left out."""

    def __init__(self, view: Dataset, groups: Sequence[Sequence[str]]) -> None:
        drivers = view.roles.drivers
        self.members = np.array([[name in group for group in groups] for name in drivers], float)
        self.members = self.members.reshape(len(drivers), len(groups))
        self.history, self.history_terms = self.sums(view.filled_drivers)

    def sums(self, drivers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The sums, and how many terms each has: two sums compare only if they have the same number."""
        known = np.isfinite(drivers)
        return np.where(known, drivers, 0.0) @ self.members, known @ self.members

    def stated(self, rows: Rows) -> np.ndarray:
        """(rows, groups): whether a scenario set any of a group's drivers."""
        return rows.stated @ self.members > 0

    def then_and_now(self, rows: Rows, at: tuple) -> tuple[np.ndarray, np.ndarray]:
        """The sums at an index into (regions, years, groups), and in the rows; equal where incomparable."""
        then = self.history[at]
        now, terms = (
            values.reshape(len(rows), *[1] * (then.ndim - 2), values.shape[1]) for values in self.sums(rows.drivers)
        )
        return then, np.where(terms == self.history_terms[at], now, then)


def activity_groups(view: Dataset) -> Groups:
    """One group per task: the activity that burns into it, if any."""
    burns = {activity.part: activity.drivers for activity in view.roles.activities}
    return Groups(view, [burns.get(task, ()) for task in view.tasks])


def scaled_by_activity(view: Dataset, activities: Groups, rows: Rows) -> np.ndarray:
    """Each series' last value times the change in its activity. A total with none follows its parts."""
    region, anchor, task = view.start(rows)

    def ratio(since: np.ndarray) -> np.ndarray:
        then, now = activities.then_and_now(rows, (region, since, task))
        limit = LIMIT ** np.maximum(1, (rows.year[:, None] - view.years[since]) / 5)
        limit = np.where(activities.stated(rows), np.inf, limit)
        return np.divide(now, then, out=np.ones_like(then), where=then > 0).clip(1 / limit, limit)

    last = view.emissions[region, anchor, task]
    scaled = last * ratio(anchor)
    if view.parts and not activities.members[:, 0].any():
        scaled[:, 0] += np.nansum((last * (ratio(anchor[:, :1]) - 1))[:, view.parts], axis=1)
    return scaled
