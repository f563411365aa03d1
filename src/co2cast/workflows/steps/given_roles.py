"""The roles that `data add` is given, set against the table's columns."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any

from co2cast.data.roles import Activity, Balance, EmissionFactor, Roles
from co2cast.errors import UserError, listing, unknown

ECONOMY = {
    "population": ("the population", r"population|inhabitants|people|(?<![a-z])pop(?![a-z])"),
    "gdp": ("GDP", r"gdp|gross.domestic.product"),
}
RATIO = r"(?<![a-z])per(?![a-z])|capita|pct|percent|%|share|growth|density|intensity"


@dataclass(frozen=True)
class GivenRoles:
    """Roles stated at import. In a list, * stands for any characters."""

    target: str | None = None
    subtasks: tuple[str, ...] | None = None
    parts: tuple[str, ...] | None = None  # they sum to the target, which is derived if the table lacks it
    drivers: tuple[str, ...] | None = None
    population: str | None = None  # it becomes a driver
    gdp: str | None = None  # likewise
    activities: tuple[Activity, ...] | None = None  # the columns that these and the balances name become drivers
    balances: tuple[Balance, ...] | None = None
    emission_factors: tuple[EmissionFactor, ...] | None = None  # those of other indicators stay


def indicator_changes(given: GivenRoles, existing: Roles, indicators: Sequence[str]) -> dict[str, Any]:
    """The roles that follow from a table's having these indicators. What they say of one that has gone goes too."""
    for entry in given.emission_factors or ():
        if entry.indicator not in indicators:
            raise unknown("indicator in emission_factors=", entry.indicator, indicators)
    gone = set(existing.indicators) - set(indicators)
    factors = {entry.indicator: entry for entry in (*existing.emission_factors, *(given.emission_factors or ()))}
    return {
        "indicators": list(indicators),
        "emission_factors": [entry for name, entry in factors.items() if name not in gone],
        "breaks": [entry for entry in existing.breaks if entry.column not in gone],
    }


def role_changes(given: GivenRoles, existing: Roles, columns: list[str]) -> dict[str, Any]:
    target = given.target or existing.target

    def expand(patterns: Sequence[str], taken: Sequence[str] = ()) -> list[str]:
        free = [column for column in columns if column not in (target, *taken)]
        names = []
        for pattern in patterns:
            like = [column for column in free if "*" in pattern and fnmatchcase(column, pattern)]
            if pattern not in columns and not like:
                raise unknown("column", pattern, columns)
            names += [pattern] if pattern in columns else like
        return list(dict.fromkeys(names))

    changes: dict[str, Any] = {"target": given.target} if given.target else {}
    if given.parts is not None:
        target = target or "total"
        changes |= {"target": target, "subtasks": expand(given.parts)}
        if target not in columns and ("*" in target or get_close_matches(target, columns, cutoff=0.85)):
            raise UserError(f"{unknown('column', target, columns)} For a new total, choose a name unlike these.")
        replaced = {target} | ({existing.target} - set(columns))  # the old target too, if it was derived
        others = [rule.model_dump() for rule in existing.sums if rule.total not in replaced]
        changes["sums"] = [*others, {"total": target, "of": changes["subtasks"]}]
    elif given.target and given.target not in (*columns, *(rule.total for rule in existing.sums)):
        raise UserError(f"{unknown('column', given.target, columns)} To derive it as a sum, name its parts=.")
    if given.subtasks is not None:
        changes["subtasks"] = expand(given.subtasks)
    if given.drivers is not None:
        changes["drivers"] = expand(given.drivers, changes.get("subtasks", existing.subtasks))
    changes |= _links(given, existing.model_copy(update=changes), columns)
    return changes | _economy(given, existing.model_copy(update=changes), columns)


def economy_hints(roles: Roles, columns: Sequence[str]) -> list[str]:
    """A sentence on each of population and GDP that the checked roles lack, and that some columns seem to hold."""
    hints = []
    for role, (words, pattern) in ECONOMY.items():
        alike = [name for name in columns if re.search(pattern, name.casefold()) and name not in roles.series]
        likely = [name for name in alike if not re.search(RATIO, name.casefold())]
        if likely and getattr(roles, role) is None:
            option = shlex.quote(f"{role}={likely[0]}")
            hints.append(
                f"{listing(likely, 3)} may be {words}. If so, run `co2cast data add {roles.name} {option}`, "
                "so that more of it never lowers emissions."
            )
    return hints


def _economy(given: GivenRoles, roles: Roles, columns: list[str]) -> dict[str, Any]:
    """Population and GDP. A role whose column the given drivers leave out ends with it."""
    changes: dict[str, Any] = {}
    drivers = list(roles.drivers)
    for role in ECONOMY:
        name = getattr(given, role)
        if name is not None:
            if name not in columns:
                raise unknown(f"column in {role}=", name, columns)
            changes[role] = name
            drivers.append(name)
        elif getattr(roles, role) not in (None, *roles.drivers):
            changes[role] = None
    return changes | {"drivers": list(dict.fromkeys(drivers))}


def _links(given: GivenRoles, roles: Roles, columns: list[str]) -> dict[str, Any]:
    """Activities and balances, which would do nothing with a column that is neither predicted nor a driver."""
    links = {"activities": given.activities, "balances": given.balances}
    changes = {key: [each.model_dump() for each in value] for key, value in links.items() if value is not None}
    predicted = [name for name in (roles.target, *roles.subtasks) if name]
    for activity in given.activities or ():
        if activity.part not in predicted:
            raise UserError(f"{unknown('part in activities=', activity.part, predicted)} Name it in target= or parts=.")
    named = [name for each in given.activities or () for name in each.drivers]
    named += [name for each in given.balances or () for name in (*each.supplies, *each.follows)]
    for name in named:
        if name not in (*columns, *roles.drivers):
            raise unknown("column", name, columns)
    return changes | {"drivers": list(dict.fromkeys([*roles.drivers, *named]))}
