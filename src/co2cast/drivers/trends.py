"""Drivers beyond the years in which they are known."""

from dataclasses import replace

import numpy as np

from co2cast.data.dataset import Dataset, Rows, last_known
from co2cast.data.roles import Sum


def damped(years: np.ndarray, damping: float) -> np.ndarray:
    """How many years' worth of a trend have passed after `years`, if it starts at full strength."""
    return np.sign(years) * (1 - damping ** np.abs(years)) / (1 - damping)


def latest(view: Dataset) -> np.ndarray:
    """(regions, years, drivers): the position of each driver's latest value, or -1."""
    return last_known(np.isfinite(view.drivers))


def damped_trend(view: Dataset, region: np.ndarray, since: np.ndarray, year: np.ndarray) -> np.ndarray:
    """(rows, drivers) in `year`. Each driver holds its last value until `since` (rows, drivers or 1), as it does
    in a gap, and from there follows the trend of its last ten years."""
    constants, known = view.constants, np.isfinite(view.drivers)
    positions, at, driver = latest(view), region[:, None], np.arange(len(view.driver_names))
    end = positions[at, view.position(since), driver].clip(0)
    begin = positions[at, (end - constants.trend_years).clip(0), driver]
    begin = np.minimum(np.maximum(begin, known.argmax(axis=1)[region]), end)
    first, last = view.drivers[at, begin, driver], view.drivers[at, end, driver]
    years = constants.damping * damped(np.maximum(year[:, None] - since, 0), constants.damping)
    span = np.maximum(end - begin, 1)
    positive = (first > 0) & (last > 0)
    rate = np.log(np.divide(last, first, out=np.ones_like(last), where=positive)) / span
    rate = rate.clip(-constants.fastest_growth, constants.fastest_growth)
    line = last + (last - first) / span * years
    line = np.where((first >= 0) & (last >= 0), line.clip(0), line)
    return np.where(positive, last * np.exp(rate * years), line)


def driver_sums(view: Dataset) -> list[Sum]:
    """The drivers that are sums of others, each after those it contains."""
    return [rule for rule in view.roles.ordered_sums() if {rule.total, *rule.of} <= set(view.driver_names)]


def with_sums(view: Dataset, drivers: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Move each driver that is a sum of others by as much as they have moved from `start`."""
    names, drivers = view.driver_names, drivers.copy()
    for rule in driver_sums(view):
        total, terms = names.index(rule.total), sorted(names.index(name) for name in rule.of)
        drivers[:, total] = start[:, total] + np.nansum(drivers[:, terms] - start[:, terms], axis=1)
    return drivers


def projected(view: Dataset, rows: Rows) -> Rows:
    """The rows as they would have looked at the view's last year, with every driver on its trend."""
    since = np.full(len(rows), view.last_year)
    trend = damped_trend(view, rows.region, since[:, None], rows.year)
    return replace(rows, drivers=with_sums(view, trend, view.rows(rows.region, since).drivers))
