"""What a series would be if it moved exactly as the activity that burns into it."""

from collections.abc import Sequence

import numpy as np

from co2cast.data.dataset import Dataset, Rows


def membership(view: Dataset, groups: Sequence[Sequence[str]]) -> np.ndarray:
    """(groups, drivers). A name that is not a driver, as when it is made the target, is left out."""
    members = [[name in group for name in view.driver_names] for group in groups]
    return np.array(members, bool).reshape(len(groups), len(view.driver_names))


def burners(view: Dataset) -> np.ndarray:
    """(series, drivers): the drivers of each series' activity."""
    declared = {activity.part: activity.drivers for activity in view.roles.activities}
    return membership(view, [declared.get(name, ()) for name in view.series])


def sums_then_and_now(
    view: Dataset, rows: Rows, since: np.ndarray, members: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """(rows, series): the sum of some drivers (series, drivers) at the positions `since`, and in the rows.

    Two sums compare only if they have as many known terms. Where they do not, nothing counts as having changed.
    """
    then, now, terms_gained = np.zeros((3, *since.shape))
    for series, driver in np.argwhere(members):
        before, after = view.filled_drivers[rows.region, since[:, series], driver], rows.drivers[:, driver]
        then[:, series] += np.nan_to_num(before)
        now[:, series] += np.nan_to_num(after)
        terms_gained[:, series] += np.isfinite(after).astype(int) - np.isfinite(before)
    return then, np.where(terms_gained == 0, now, then)


def scaled_by_activity(view: Dataset, rows: Rows, limit: np.ndarray | float = np.inf) -> np.ndarray:
    """Each series' last value times the ratio of its activity, within `limit`. A total with none follows its parts."""
    region, origin, series = view.start(rows)
    members, last = burners(view), view.emissions[region, origin, series]

    def ratio(since: np.ndarray) -> np.ndarray:
        then, now = sums_then_and_now(view, rows, since, members)
        return np.divide(now, then, out=np.ones_like(then), where=then > 0).clip(1 / limit, limit)

    own = ratio(origin)
    scaled = last * own
    if view.parts and not members[0].any():
        aligned = (origin == origin[:, :1]).all()
        since_total = own if aligned else ratio(np.broadcast_to(origin[:, :1], origin.shape))
        scaled[:, 0] += np.nansum((last * (since_total - 1))[:, view.parts], axis=1)
    return scaled
