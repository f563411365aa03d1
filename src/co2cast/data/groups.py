"""Which regions make up each group, and each aggregate of the table that is forecast as a sum."""

from collections.abc import Sequence

import numpy as np

from co2cast.data.constants import Constants
from co2cast.data.reading.regions import RegionIndex
from co2cast.data.roles import Group
from co2cast.errors import UserError, unknown

WORLD = "World"


def members_of_groups(
    groups: Sequence[Group], regions: Sequence[str], totals: np.ndarray, is_country: np.ndarray, constants: Constants
) -> dict[str, list[int]]:
    """The numbers of the regions in each group, and in each aggregate whose members are known.

    `totals` are (regions, years). A group that has the name of an aggregate says which regions are in it.
    """
    index = RegionIndex(regions)
    is_known = np.isfinite(totals)
    is_aggregate = ~is_country & is_known.any(axis=1)
    found = _world(regions, totals, is_country, constants)
    for group in groups:
        members = _all_countries(is_known, is_country, constants) if group.regions == "all" else _named(group, regions)
        name = index.by_spelling(group.name)
        if not name:
            found[group.name] = members
            continue
        own = regions.index(name)
        members = [each for each in members if is_known[each, _last_position(is_known[own])]]
        if not is_aggregate[own] or own in members or not members:
            raise UserError(f"The group {group.name!r} has the name of a region in the table. Give it another.")
        found[name] = members
    return found


def _named(group: Group, regions: Sequence[str]) -> list[int]:
    index = RegionIndex(regions)
    members = set()
    for name in group.regions:
        region = index.find(name)
        if region is None:
            raise unknown(f"region in the group {group.name!r}:", name, regions)
        members.add(regions.index(region))
    return sorted(members)


def _all_countries(is_known: np.ndarray, is_country: np.ndarray, constants: Constants) -> list[int]:
    """A country whose totals ended long ago is left out. It may live on in others, as Czechoslovakia does."""
    last = _last_position(is_known[is_country].any(axis=0))
    recent = slice(max(last - constants.lapse_years, 0), last + 1)
    return np.flatnonzero(is_country & is_known[:, recent].any(axis=1)).tolist()


def _world(
    regions: Sequence[str], totals: np.ndarray, is_country: np.ndarray, constants: Constants
) -> dict[str, list[int]]:
    """The world's members, if the table has it and the countries make up most of it.

    A country that lacks the world's last year is no member, and so lies in its remainder.
    """
    is_known = np.isfinite(totals)
    aggregates = [regions[each] for each in np.flatnonzero(~is_country & is_known.any(axis=1)).tolist()]
    name = RegionIndex(aggregates).find(WORLD)
    if name is None:
        return {}
    own = regions.index(name)
    members = np.flatnonzero(is_country & is_known[:, _last_position(is_known[own])])
    # The median of a few years, so that one wrong cell does not decide.
    recent = np.flatnonzero(is_known[own])[-constants.break_years :]
    remainder = np.median(np.abs(totals[own, recent] - np.nansum(totals[members][:, recent], axis=0)))
    is_made_up = remainder < constants.largest_remainder * np.median(totals[own, recent])
    return {name: members.tolist()} if is_made_up else {}


def _last_position(is_known: np.ndarray) -> int:
    return int(np.flatnonzero(is_known).max(initial=0))
