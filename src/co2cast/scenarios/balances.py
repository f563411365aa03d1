"""How drivers follow each other: demand follows its drivers, and the supplies of a balance meet it together."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from co2cast.base_path.driver_trends import damped_trend, past_cases
from co2cast.data.dataset import Dataset
from co2cast.data.roles import SIGNS, Balance
from co2cast.data.rows import Rows
from co2cast.forecasters.reach import fossil, membership, supplies
from co2cast.models.base import State
from co2cast.models.median import median_regression

PRIOR = 0.6  # with no evidence, the elasticity of demand to each driver that raises it


@dataclass(frozen=True)
class Balanced:
    drivers: np.ndarray  # (rows, drivers)
    demand: np.ndarray  # (rows, balances)
    surplus: np.ndarray  # (rows, balances): supply less demand, where no supply is left to give way or fill in


@dataclass(frozen=True)
class Links:
    """A model's view of how drivers move. `trend` gives them, unlinked, for (region, since, year)."""

    view: Dataset
    trend: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    elasticities: Callable[[], State]  # as `learn_elasticities` gives them
    nowcast_through: np.ndarray  # (regions,): the last year that months tell of, or else that of the last total

    def outset(self, region: np.ndarray, since: np.ndarray, last: np.ndarray) -> np.ndarray:
        """(rows, drivers): what a scenario starts from. Values `last` known in `since` follow the nowcast's years."""
        year = self.nowcast_through[region]
        moved = (year > self.view.last_total_years[region])[:, None] & (year[:, None] > since)
        return np.where(moved, self.trend(region, since, year), last) if moved.any() else last

    def table(self) -> pd.DataFrame:
        """balance, driver, elasticity: the per cent by which demand moves for each per cent in a driver."""
        names = self.view.driver_names
        records = [
            (balance.label, name, self.elasticities()[str(number)][names.index(name)])
            for number, balance in enumerate(self.view.roles.balances)
            for name in balance.follows
            if name in names
        ]
        return pd.DataFrame(records, columns=["balance", "driver", "elasticity"])

    def balanced(self, rows: Rows, since: np.ndarray, fixed: np.ndarray, hold: bool = False) -> Balanced:
        """The rows' drivers once the supplies that are not `fixed` have met demand. `since` is each driver's last
        known year; like `fixed`, it is (rows, drivers). With `hold`, demand stays at its last value."""
        view, drivers = self.view, rows.drivers.copy()
        demand, surplus = np.zeros((2, len(rows), len(view.roles.balances)))
        for number, members in enumerate(supplies(view)):
            start = since[:, members].min(axis=1, initial=view.years[-1])
            last = view.rows(rows.region, start).drivers
            if hold:
                base = self.outset(rows.region, start[:, None], last)
            else:
                base = self.trend(rows.region, start[:, None], rows.year)
            response = 0.0 if hold else _deviation(base, drivers) @ self.elasticities()[str(number)]
            now = drivers[:, members]
            counted = np.isfinite(base[:, members] + now)  # one that is first heard of later takes no part
            demand[:, number] = np.where(counted, base[:, members], 0.0).sum(axis=1) * np.exp(response)
            free = counted & ~fixed[:, members]
            met = _meeting(
                demand[:, number], np.where(counted, now, 0.0), free, fossil(view)[members], last[:, members]
            )
            drivers[:, members] = np.where(counted, met, now)
            if members.sum() == 1:  # to state a balance's only supply is to state its demand
                demand[:, number] = met[:, 0]
            surplus[:, number] = met.sum(axis=1) - demand[:, number]
        return Balanced(drivers, demand, np.where(np.abs(surplus) > 1e-9 * np.abs(demand), surplus, 0.0))


def learn_elasticities(view: Dataset) -> State:
    """For each balance, by number: the elasticity of its demand to each driver, (drivers,)."""
    return {str(number): _elasticities(view, balance) for number, balance in enumerate(view.roles.balances)}


def _meeting(
    demand: np.ndarray, supply: np.ndarray, free: np.ndarray, burns: np.ndarray, last: np.ndarray
) -> np.ndarray:
    """(rows, supplies). The free fossil supplies fill what the others leave, pro rata, and never go below zero.
    If there are none, the free clean ones make up a shortfall; they do not give way to a surplus."""
    # One whose trend has run down to nothing can come back, in proportion to what it last was.
    sizes = np.where(free, supply, 0.0).clip(0)
    sizes = np.where((sizes * burns).any(axis=1, keepdims=True), sizes, np.where(free & burns, last.clip(0), sizes))
    any_fossil = (sizes * burns).any(axis=1, keepdims=True)
    filling = np.where(any_fossil, free & burns, free & ~burns & (supply > 0))
    sizes = np.where(filling, sizes, 0.0)
    rest = (demand - np.where(filling, 0.0, supply).sum(axis=1))[:, None]
    shares = sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1e-300)
    filled = np.where(filling, np.maximum(shares * rest, np.where(any_fossil, 0.0, supply)), supply)
    untouched = np.abs(demand - supply.sum(axis=1)) <= 1e-12 * np.abs(demand)
    return np.where(untouched[:, None], supply, filled)


def _deviation(base: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """The log of the drivers over their base path; none where that has no meaning."""
    return np.log(np.divide(actual, base, out=np.ones(base.shape), where=(actual > 0) & (base > 0)))


def _elasticities(view: Dataset, balance: Balance) -> np.ndarray:
    """A median regression of how far demand left its trend on how far its drivers left theirs."""
    members, follows = membership(view, [balance.supplies, balance.follows])
    elasticities = np.zeros(len(view.driver_names))
    if not follows.any():
        return elasticities
    region, origin, year, weights = past_cases(view)
    last, actual = view.rows(region, origin).drivers, view.drivers[region, view.position(year)]
    base = damped_trend(view, region, origin[:, None], year)
    was, expected, demand = (np.nansum(each[:, members], axis=1) for each in (last, base, actual))
    usable = (np.isfinite(base) == np.isfinite(actual))[:, members].all(axis=1) & (was > 0) & (demand > 0)
    # How far the trend and mere time mislead is no response to anything, so those terms are fitted and left.
    terms = np.column_stack([_deviation(base, actual)[:, follows], _deviation(was, expected), 0.01 * (year - origin)])
    effects = {name: link.effect for link in view.roles.influences for name in link.drivers}
    signs = np.array([*(SIGNS[effects.get(name, "raises")] for name in np.array(view.driver_names)[follows]), 0, 0])
    elasticities[follows] = median_regression(
        terms[usable], _deviation(expected, demand)[usable], weights[usable], PRIOR * (signs > 0), signs
    )[:-2]
    return elasticities
