"""How drivers follow each other: demand follows its drivers, and the supplies of a balance meet it together."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from co2cast.base_path.driver_trends import driver_trends, learn_growth, past_cases
from co2cast.data.dataset import Dataset
from co2cast.data.roles import SIGNS, Balance
from co2cast.forecasters.reach import fossil, influences, membership, supplies
from co2cast.models.median import median_regression

PRIOR = 0.6  # with no evidence, the elasticity of demand to each driver that raises it


@dataclass(frozen=True)
class Balanced:
    drivers: np.ndarray  # (rows, drivers)
    demand: np.ndarray  # (rows, balances)
    surplus: np.ndarray  # (rows, balances): supply less demand. Below zero, more clean supply or saving is needed


@dataclass(frozen=True, eq=False)
class DriverModel:
    """How drivers move when they are not known."""

    growth: np.ndarray  # the weights of each driver's trend
    elasticities: np.ndarray  # (balances, drivers): how demand follows each driver

    @classmethod
    def fit(cls, view: Dataset) -> "DriverModel":
        growth = learn_growth(view)
        return cls(growth, learn_elasticities(view, growth))


def balanced(
    view: Dataset, elasticities: np.ndarray, reference: np.ndarray, drivers: np.ndarray, fixed: np.ndarray
) -> Balanced:
    """Equation 7: the drivers, once the fossil fuels that are not `fixed` have answered to the others' gaps from
    the `reference`. Arrays are (rows, drivers).

    Demand is that of the reference drivers, moved by those that it follows.
    """
    drivers = drivers.copy()
    demand = np.zeros((len(drivers), len(view.roles.balances)))
    surplus = np.zeros(demand.shape)
    for number, members in enumerate(supplies(view)):
        supply = drivers[:, members]
        is_counted = np.isfinite(reference[:, members] + supply)  # one that is first heard of later takes no part
        reference_demand = np.where(is_counted, reference[:, members], 0.0).sum(axis=1)
        demand[:, number] = reference_demand * np.exp(_deviation(reference, drivers) @ elasticities[number])

        supply = np.where(is_counted, supply, 0.0)
        gaps = np.where(is_counted, supply - reference[:, members], 0.0)
        is_fossil = fossil(view)[members]
        change = _change_in_free_fuels(demand[:, number] - reference_demand, gaps, is_fossil)
        met = _pro_rata(supply, change, is_counted & is_fossil & ~fixed[:, members])
        drivers[:, members] = np.where(is_counted, met, drivers[:, members])
        if members.sum() == 1:  # to state a balance's only supply is to state its demand
            demand[:, number] = met[:, 0]
        surplus[:, number] = met.sum(axis=1) - demand[:, number]
    return Balanced(drivers, demand, np.where(np.abs(surplus) > 1e-9 * np.abs(demand), surplus, 0.0))


def learn_elasticities(view: Dataset, growth: np.ndarray) -> np.ndarray:
    """(balances, drivers): the per cent by which demand moves for each per cent in a driver."""
    elasticities = [_elasticities(view, growth, balance) for balance in view.roles.balances]
    return np.reshape(elasticities, (len(view.roles.balances), len(view.driver_names)))


def elasticities_table(view: Dataset, elasticities: np.ndarray) -> pd.DataFrame:
    names = view.driver_names
    records = [
        (balance.label, name, elasticities[number, names.index(name)])
        for number, balance in enumerate(view.roles.balances)
        for name in balance.follows
        if name in names
    ]
    return pd.DataFrame(records, columns=["balance", "driver", "elasticity"])


def _change_in_free_fuels(more_demand: np.ndarray, gaps: np.ndarray, is_fossil: np.ndarray) -> np.ndarray:
    """(rows,). More demand and less clean supply raise them. A cut in a fossil fuel does not.

    More of any supply first fills the cuts, and only the excess displaces them.
    """
    cuts = -gaps[:, is_fossil].clip(max=0).sum(axis=1)
    more_fossil = gaps[:, is_fossil].clip(min=0).sum(axis=1)
    clean = gaps[:, ~is_fossil].sum(axis=1)
    excess = np.maximum(more_fossil + clean.clip(min=0) - cuts, 0)
    return more_demand - clean.clip(max=0) - excess


def _pro_rata(supply: np.ndarray, change: np.ndarray, is_free: np.ndarray) -> np.ndarray:
    """(rows, supplies), with the free ones changed by so much in all. They never go below zero."""
    sizes = np.where(is_free, supply, 0.0).clip(0)
    together = sizes.sum(axis=1)
    growth = np.divide(change, together, out=np.zeros(len(change)), where=together > 0)
    return supply + sizes * growth.clip(min=-1)[:, None]


def _deviation(base: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """The log of the drivers over their base path; none where that has no meaning."""
    return np.log(np.divide(actual, base, out=np.ones(base.shape), where=(actual > 0) & (base > 0)))


def _elasticities(view: Dataset, growth: np.ndarray, balance: Balance) -> np.ndarray:
    """A median regression of how far demand left its trend on how far its drivers left theirs."""
    members, follows = membership(view, [balance.supplies, balance.follows])
    elasticities = np.zeros(len(view.driver_names))
    if not follows.any():
        return elasticities
    region, origin, year, weights = past_cases(view)
    last = view.rows(region, origin).drivers
    actual = view.drivers[region, view.position(year)]
    base = driver_trends(view, growth, region, origin, year)
    was, expected, demand = (np.nansum(each[:, members], axis=1) for each in (last, base, actual))
    usable = (np.isfinite(base) == np.isfinite(actual))[:, members].all(axis=1) & (was > 0) & (demand > 0)
    # How far the trend and mere time mislead is no response to anything, so those terms are fitted and left.
    terms = np.column_stack([_deviation(base, actual)[:, follows], _deviation(was, expected), 0.01 * (year - origin)])
    declared = influences(view) if view.roles.influences else ()
    effects = {name: link.effect for link in declared for name in link.drivers}
    signs = np.array([*(SIGNS[effects.get(name, "raises")] for name in np.array(view.driver_names)[follows]), 0, 0])
    elasticities[follows] = median_regression(
        terms[usable], _deviation(expected, demand)[usable], weights[usable], PRIOR * (signs > 0), signs
    )[:-2]
    return elasticities
