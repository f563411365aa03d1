"""Datasets with columns that their publisher has since replaced.

A successor is not the same series. It takes the retired column's roles but never its name, so no model of the old
series is given the new one.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from co2cast.data.roles import Roles

OWID = "owid"
# Our World in Data's energy table before September 2026. Its total counted renewables by another method.
OWID_FORMERLY = {
    "total_energy_supply_twh": "primary_energy_consumption",
    "coal_energy_twh": "coal_consumption",
    "oil_energy_twh": "oil_consumption",
    "gas_energy_twh": "gas_consumption",
    "low_carbon_energy_twh": None,
}


@dataclass(frozen=True)
class RetiredColumns:
    """What one source's columns were before. A user's recipe states this under `formerly`."""

    formerly: Mapping[str, str | None]  # each of today's columns, and the one that it replaced, if any

    def stand_ins(self, column: str, present: Collection[str]) -> list[str] | None:
        """What a file of the retired layout has in place of a column: one column, or none if it had no such series.

        Returns None if the retired layout does not explain why the file lacks the column.
        """
        if column not in self.formerly:
            return None
        retired = self.formerly[column]
        if retired is None:
            return []
        return [retired] if retired in present else None

    def among(self, columns: Collection[str]) -> list[str]:
        return [retired for retired in self.formerly.values() if retired and retired in columns]

    def successors(self, columns: Collection[str]) -> dict[str, str]:
        """The retired columns whose place another has taken in a table with these columns, each with that one."""
        return {old: new for new, old in self.formerly.items() if old and old not in columns and new in columns}

    def roles_for(self, roles: dict[str, Any], columns: Collection[str]) -> dict[str, Any]:
        """A recipe's roles, under the retired names if the table is of the retired layout."""
        absent = {new: old for new, old in self.formerly.items() if new not in columns}
        return renamed(roles, absent)


def upgraded_recipe(name: str, values: Any) -> Any:
    """A recipe's values, with the retired columns that co2cast knows of for that source."""
    if name == OWID and isinstance(values, dict):
        return {"formerly": OWID_FORMERLY} | values
    return values


def unrecorded_source(roles: Roles) -> str | None:
    """The source of a dataset that an early release fetched without leaving a record. Its columns give it away."""
    return OWID if RetiredColumns(OWID_FORMERLY).among(roles.drivers) else None


def renamed(roles: Any, names: Mapping[str, str | None]) -> Any:
    """Roles, as plain values, with other names for some columns. One that is renamed None is left out."""

    def is_gone(item: Any) -> bool:
        words = item.values() if isinstance(item, Mapping) else [item]
        return any(isinstance(word, str) and names.get(word, word) is None for word in words)

    if isinstance(roles, Mapping):
        return {key: renamed(value, names) for key, value in roles.items()}
    if isinstance(roles, list | tuple):
        return [renamed(item, names) for item in roles if not is_gone(item)]
    return names.get(roles, roles)
