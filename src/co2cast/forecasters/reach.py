"""Which drivers bear on which series, by the dataset's roles. Masks are (series, drivers) unless they say otherwise."""

from collections.abc import Sequence

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.memo import per_table
from co2cast.data.roles import Influence, Sum


def membership(view: Dataset, groups: Sequence[Sequence[str]]) -> np.ndarray:
    """(groups, drivers). A name that is not a driver, as when it is made the target, is left out."""
    members = [[name in group for name in view.driver_names] for group in groups]
    return np.array(members, bool).reshape(len(groups), len(view.driver_names))


def driver_sums(view: Dataset) -> list[Sum]:
    """The drivers that are sums of others, each after those it contains."""
    return [rule for rule in view.roles.ordered_sums() if {rule.total, *rule.of} <= set(view.driver_names)]


@per_table
def declared_fuel_matrix(view: Dataset) -> np.ndarray:
    """The drivers of each series' activity, as the roles have them."""
    declared = {activity.part: activity.drivers for activity in view.roles.activities}
    return membership(view, [declared.get(name, ()) for name in view.series])


@per_table
def fuel_matrix(view: Dataset) -> np.ndarray:
    """The same, with the total's activity passed down: to the residual and, if no part has claimed it, to every
    part that has none."""
    members = declared_fuel_matrix(view).copy()
    if view.parts:
        own = view.parts[:-1]
        members[[part for part in own if not members[part].any()]] = members[0] & ~members[own].any(axis=0)
        members[view.parts[-1]] = members[0]
    return members


def shared(view: Dataset) -> np.ndarray:
    """(drivers,): those in the activities of several sectors."""
    return fuel_matrix(view)[1 : -1 if view.parts else None].sum(axis=0) > 1


def fossil(view: Dataset) -> np.ndarray:
    """(drivers,): those in an activity."""
    return declared_fuel_matrix(view).sum(axis=0) > 0


def supplies(view: Dataset) -> np.ndarray:
    """(balances, drivers)."""
    return membership(view, [balance.supplies for balance in view.roles.balances])


def influences(view: Dataset) -> tuple[Influence, ...]:
    """As declared, or else every driver on its own."""
    return view.roles.influences or tuple(Influence(drivers=(name,)) for name in view.driver_names)


@per_table
def bearings(view: Dataset) -> np.ndarray:
    """(series, influences). An influence bears on the total, and on the parts that it names or else on all.

    A fuel or a supply bears only where its activity reaches, and there through that activity, unless an influence
    names the part. A clean supply also acts directly there if it is declared an influence.
    """
    burns = fuel_matrix(view)
    in_balance = supplies(view)
    reached = (burns @ in_balance.T @ in_balance) & ~fossil(view) & bool(view.roles.influences)
    may_bear = ~fossil(view) & ~in_balance.any(axis=0) | reached
    if not view.parts:  # nothing else carries a subtask's fuel to the total
        may_bear[0] |= fossil(view) & ~burns[0]
    bears = np.zeros((len(view.series), len(influences(view))), bool)
    for number, link in enumerate(influences(view)):
        [drivers] = membership(view, [link.drivers])
        if link.parts is None:
            bears[:, number] = may_bear[:, drivers].all(axis=1)
        else:
            bears[:, number] = [name == view.total or name in link.parts for name in view.series]
    return bears


@per_table
def directly(view: Dataset) -> np.ndarray:
    """Where a driver moves a series while every other driver is held. A total moves with its parts."""
    moves = fuel_matrix(view) | bearings(view) @ membership(view, [link.drivers for link in influences(view)])
    for rule in reversed(driver_sums(view)):
        moves |= moves[:, [view.driver_names.index(rule.total)]] & membership(view, [rule.of])
    if view.parts:
        moves[0] = moves[view.parts].any(axis=0)
    return moves


def through_balances(view: Dataset, demand_too: bool = True) -> np.ndarray:
    """Where a driver moves a series because other supplies give way, or because demand follows it."""
    follows = membership(view, [balance.follows if demand_too else () for balance in view.roles.balances])
    return directly(view) @ supplies(view).T @ (supplies(view) | follows)


@per_table
def imposed_signs(view: Dataset) -> np.ndarray:
    """1 or -1 where the roles, not the data, say which way a driver moves a series directly; else 0."""
    links = influences(view)
    bears = bearings(view)
    members = membership(view, [link.drivers for link in links])
    raises, lowers, free = (
        bears * [link.effect == effect for link in links] @ members for effect in ("raises", "lowers", "either")
    )
    raises = raises | fuel_matrix(view)
    lowers = lowers.copy()
    free = free.copy()
    for each in (raises, lowers, free) if view.parts else ():
        each[0] = each[view.parts].any(axis=0)
    return (raises.astype(int) - lowers) * ~free


def trend_only(view: Dataset) -> list[str]:
    """The series that no driver bears on."""
    return [view.series[series] for series in view.shown if not directly(view)[series].any()]
