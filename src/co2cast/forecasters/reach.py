"""Which drivers bear on which series, by the dataset's roles. Masks are (series, drivers) unless they say otherwise."""

from collections.abc import Sequence

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.memo import per_table
from co2cast.data.roles import Influence, Sum


def membership(view: Dataset, groups: Sequence[Sequence[str]]) -> np.ndarray:
    """A mask (groups, drivers) of each group's members. A name that is not a driver, such as the target, is ignored."""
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
    """The drivers of each series' activity, with the total's activity passed down to its parts.

    The residual gets all of it. A part without an activity gets the drivers that no other part has claimed.
    """
    members = declared_fuel_matrix(view).copy()
    if view.parts:
        *sectors, residual = view.parts
        without_activity = [part for part in sectors if not members[part].any()]
        is_claimed = members[sectors].any(axis=0)
        members[without_activity] = members[0] & ~is_claimed
        members[residual] = members[0]
    return members


def shared(view: Dataset) -> np.ndarray:
    """A mask (drivers,) of the drivers that are in the activities of several sectors."""
    sectors = slice(1, -1) if view.parts else slice(1, None)  # neither the total nor the residual
    return fuel_matrix(view)[sectors].sum(axis=0) > 1


def fossil(view: Dataset) -> np.ndarray:
    """A mask (drivers,) of the drivers that are in an activity."""
    return declared_fuel_matrix(view).sum(axis=0) > 0


def supplies(view: Dataset) -> np.ndarray:
    """A mask (balances, drivers) of each balance's supplies."""
    return membership(view, [balance.supplies for balance in view.roles.balances])


def influences(view: Dataset) -> tuple[Influence, ...]:
    """The declared influences. If none is declared, each driver is an influence of its own.

    The data never decide the sign of population or GDP, which raise emissions.
    """
    economy = {view.roles.population, view.roles.gdp} if view.constants.economy_raises else set()
    links = []
    for link in view.roles.influences or [Influence(drivers=(name,)) for name in view.driver_names]:
        is_economy = link.effect == "either" and set(link.drivers) <= economy
        links.append(Influence(drivers=link.drivers, effect="raises", parts=link.parts) if is_economy else link)
    return tuple(links)


@per_table
def bearings(view: Dataset) -> np.ndarray:
    """A mask (series, influences) of where each influence acts: on the total, and on the parts it names, or else all.

    A fuel or a supply bears only where its activity reaches, and there through that activity, unless an influence
    names the part. A clean supply also acts directly there if it is declared an influence.
    """
    fuels = fuel_matrix(view)
    in_balance = supplies(view)
    is_fossil = fossil(view)
    shares_a_balance = fuels @ in_balance.T @ in_balance  # with a fuel of the series
    is_clean_influence = shares_a_balance & ~is_fossil & bool(view.roles.influences)
    is_other_driver = ~is_fossil & ~in_balance.any(axis=0)
    may_bear = is_other_driver | is_clean_influence
    if not view.parts:  # nothing else carries a subtask's fuel to the total
        may_bear[0] |= is_fossil & ~fuels[0]
    bears = np.zeros((len(view.series), len(influences(view))), bool)
    for number, influence in enumerate(influences(view)):
        [drivers] = membership(view, [influence.drivers])
        if influence.parts is None:
            bears[:, number] = may_bear[:, drivers].all(axis=1)
        else:
            bears[:, number] = [name == view.total or name in influence.parts for name in view.series]
    return bears


@per_table
def directly(view: Dataset) -> np.ndarray:
    """Where a driver moves a series while every other driver is held. A total moves with its parts."""
    influence_drivers = membership(view, [influence.drivers for influence in influences(view)])
    moves = fuel_matrix(view) | (bearings(view) @ influence_drivers)
    for rule in reversed(driver_sums(view)):
        moved_by_the_sum = moves[:, [view.driver_names.index(rule.total)]]
        moves |= moved_by_the_sum & membership(view, [rule.of])
    if view.parts:
        moves[0] = moves[view.parts].any(axis=0)
    return moves


def through_balances(view: Dataset, demand_too: bool = True) -> np.ndarray:
    """Where a driver moves a series because other supplies give way, or because demand follows it."""
    follows = membership(view, [balance.follows if demand_too else () for balance in view.roles.balances])
    moved_by_balance = directly(view) @ supplies(view).T
    return moved_by_balance @ (supplies(view) | follows)


@per_table
def imposed_signs(view: Dataset) -> np.ndarray:
    """The sign, 1 or -1, that the roles give to a driver's direct effect on a series; 0 where the data decide it."""
    members = membership(view, [influence.drivers for influence in influences(view)])

    def with_effect(effect: str) -> np.ndarray:
        has_effect = [influence.effect == effect for influence in influences(view)]
        return (bearings(view) * has_effect) @ members

    raises = with_effect("raises") | fuel_matrix(view)
    lowers = with_effect("lowers")
    free = with_effect("either")
    if view.parts:
        for mask in (raises, lowers, free):
            mask[0] = mask[view.parts].any(axis=0)
    return (raises.astype(int) - lowers) * ~free


def trend_only(view: Dataset) -> list[str]:
    """The series that no driver bears on."""
    return [view.series[series] for series in view.shown if not directly(view)[series].any()]
