"""Drivers beyond the years in which they are known."""

from dataclasses import replace

import numpy as np

from co2cast.data.dataset import Dataset, Rows, last_known
from co2cast.data.roles import Sum
from co2cast.forecasters.change.history import DAMPING, damped

TREND_YEARS = 10
FASTEST_GROWTH = 0.15  # a year; a new fuel's first years do not last


def damped_trend(view: Dataset, region: np.ndarray, since: np.ndarray, year: np.ndarray) -> np.ndarray:
    """(rows, drivers) in `year`. Each driver holds its last value until `since` (rows, drivers or 1), as it does
    in a gap, and from there follows the trend of its last ten years."""
    known = np.isfinite(view.drivers)
    latest = last_known(known)
    at, driver = region[:, None], np.arange(known.shape[-1])
    end = latest[at, view.position(since), driver].clip(0)
    begin = np.minimum(np.maximum(latest[at, (end - TREND_YEARS).clip(0), driver], known.argmax(axis=1)[region]), end)
    first, last = view.drivers[at, begin, driver], view.drivers[at, end, driver]
    ahead = np.maximum(year[:, None] - since, 0)
    years = DAMPING * damped(ahead)
    span = np.maximum(end - begin, 1)
    positive = (first > 0) & (last > 0)
    rate = np.log(np.divide(last, first, out=np.ones_like(last), where=positive)) / span
    line = last + (last - first) / span * years
    line = np.where((first >= 0) & (last >= 0), line.clip(0), line)
    return np.where(positive, last * np.exp(rate.clip(-FASTEST_GROWTH, FASTEST_GROWTH) * years), line)


def driver_sums(view: Dataset) -> list[Sum]:
    return [rule for rule in view.roles.sums if {rule.total, *rule.of} <= set(view.roles.drivers)]


def with_sums(view: Dataset, drivers: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Move each driver that is a sum of others by as much as they have moved from `start`."""
    names, drivers = view.roles.drivers, drivers.copy()
    for rule in driver_sums(view) * 2:  # twice, for a sum of sums that is declared first
        total, terms = names.index(rule.total), [names.index(name) for name in rule.of]
        drivers[:, total] = start[:, total] + np.nansum(drivers[:, terms] - start[:, terms], axis=1)
    return drivers


def projected(view: Dataset, rows: Rows) -> Rows:
    """The rows as they would have looked at the view's last year, with every driver on its trend."""
    since = np.full(len(rows), view.last_year)
    trend = damped_trend(view, rows.region, since[:, None], rows.year)
    return replace(rows, drivers=with_sums(view, trend, view.rows(rows.region, since).drivers))
