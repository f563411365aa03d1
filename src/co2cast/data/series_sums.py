"""The declared sums among a table's series, by the numbers of those series."""

from collections.abc import Sequence
from dataclasses import dataclass

from co2cast.data.roles import Roles


@dataclass(frozen=True)
class SeriesSum:
    total: int
    terms: list[int]  # those of the target end with its residual
    is_under_target: bool  # whether its total is the target, or a part of it at any depth

    @property
    def declared_terms(self) -> list[int]:
        return self.terms[:-1] if self.total == 0 else self.terms


def series_sums(roles: Roles, series: Sequence[str]) -> list[SeriesSum]:
    """Each sum after those that it contains."""
    rules = [rule for rule in roles.ordered_sums() if {rule.total, *rule.of} <= set(series)]
    under_target = {roles.target}
    for rule in reversed(rules):
        if rule.total in under_target:
            under_target.update(rule.of)

    sums = []
    for rule in rules:
        terms = sorted(series.index(name) for name in rule.of)
        residual = [series.index(roles.residual)] if rule.total == roles.target else []
        sums.append(SeriesSum(series.index(rule.total), terms + residual, rule.total in under_target))
    return sums
