"""From a target back to a scenario: the least change in some levers that meets it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Generic, TypeVar

import pandas as pd

from co2cast.errors import UserError, listing, unknown
from co2cast.models.settings import require_number
from co2cast.outlook.forecast import Forecast
from co2cast.scenarios.rules import Rule
from co2cast.scenarios.scenario import Scenario

# Points a year, each pace tried before the search closes in.
SLOWEST_PACE = 0.01  # points a year; a slower one is no change to anybody
PACES = (0.5, 1, 2, 4, 8, 16, 32, 64, 95)
FASTEST_RISE = 16  # points a year above trend; a falling lever may go on beyond that
PRECISION = 0.001  # of the pace, relative

F = TypeVar("F", bound=Forecast)


@dataclass(frozen=True)
class Backcast(Generic[F]):
    """What `Outlook.backcast` returns.

    Attributes:
        scenario: What a scenario's file would hold; None if no change in the levers meets the target.
        outlook: The forecast under it, or else under the change that came nearest.
    """

    scenario: dict[str, Any] | None
    outlook: F

    @property
    def target(self) -> pd.Series:
        """That forecast's row of `targets`."""
        return self.outlook.targets.iloc[0]

    @property
    def year(self) -> int:
        """The last year that the target counts."""
        return self.outlook.policy()[0].last_year

    @property
    def rules(self) -> list[Rule]:
        return list(self.outlook.scenarios[0].rules)


def backcast(base: F, policy: str, levers: Sequence[str], probability: float) -> Backcast[F]:
    """The least change that meets a target. Every lever leaves its trend at one pace, in the direction that helps."""
    require_number("probability", probability, least=0.01, most=0.99)
    if len(base.scenarios) != 1:
        raise UserError("A backcast starts from one scenario. Name just one.")
    [start] = base.scenarios
    base = _about(base, policy)
    levers = list(dict.fromkeys([levers] if isinstance(levers, str) else levers))
    if not levers:
        raise UserError("Name the drivers or sectors to change, as in levers=[a,b].")
    for lever in levers:
        if lever not in (*base.dataset.series, *base.dataset.driver_names):
            raise unknown("lever", lever, (*base.dataset.roles.drivers, *base.dataset.roles.parts))
    if stated := [name for name in levers if name in (*start.drivers, *start.series)]:
        raise UserError(f"Scenario {start.name!r} gives {listing(stated)} a path already. Choose other levers.")

    def tried(rules: Sequence[Rule]) -> F:
        return base.under(start.with_rules("backcast", rules, base.dataset)) if rules else base

    year = base.policy()[0].last_year

    def meets(rules: Sequence[Rule]) -> bool:
        row = replace(tried(rules), until=year).targets.iloc[0]  # later years make no difference to it
        return row["probability"] >= probability and (row["gap"] <= 0 or probability < 0.5)

    if meets([]):
        return _found(base, start, [], policy)
    directions = {lever: _direction(base, tried, lever, levers) for lever in levers}
    helping = {lever: direction for lever, direction in directions.items() if direction}
    if not helping:
        raise UserError(f"{listing(levers)} cannot move {base.targets['series'].iloc[0]!r} in this model and scenario.")

    def rules_at(pace: float, fastest_rise: float) -> list[Rule]:
        return [_rule(base, lever, faster=min(direction * pace, fastest_rise)) for lever, direction in helping.items()]

    def plausible(pace: float) -> bool:
        try:
            return len(tried(rules_at(pace, pace)).targets) > 0
        except UserError:  # a rising lever has grown absurd
            return False

    rising_paces = [pace for pace in reversed(PACES) if pace <= FASTEST_RISE]
    rise = next(filter(plausible, rising_paces), 0.0)  # the fastest that is plausible
    for failed, pace in pairwise((0, *PACES)):
        if meets(rules_at(pace, rise)):
            least_pace = _least(lambda candidate: meets(rules_at(candidate, rise)), failed, pace)
            least = rules_at(least_pace, rise)
            return _found(tried(least), start, least, policy)
    # No pace in per cent reaches zero.
    ended = [
        _rule(base, rule.column, change=-100, by=year) if helping[rule.column] < 0 else rule
        for rule in rules_at(PACES[-1], rise)
    ]
    if meets(ended):
        return _found(tried(ended), start, ended, policy)
    # More of a fuel may help at first, by displacing a dirtier one, and then harm.
    rule_sets = [rules_at(pace, rise) for pace in PACES]
    attempts = [tried(rules) for rules in (*rule_sets, ended)]
    nearest = min(reversed(attempts), key=lambda outlook: outlook.targets["gap"].iloc[0])
    return Backcast(None, nearest)


def _about(outlook: F, policy: str) -> F:
    """The outlook of the target's one region or group, with that target alone, to its year at least."""
    roles = outlook.dataset.roles
    names = list(dict.fromkeys(target.name for target in roles.policy))
    if policy not in names:
        raise unknown("policy target", policy, names)
    chosen = tuple(target for target in roles.policy if target.name == policy)
    narrowed_roles = roles.model_copy(update={"policy": chosen})
    outlook = replace(outlook, dataset=replace(outlook.dataset, roles=narrowed_roles))
    rows = outlook.targets
    if len(rows) > 1 and rows["region"].nunique() == 1:
        raise UserError(f"{len(rows)} targets are named {policy!r}. Give each a name of its own.")
    if len(rows) != 1:
        where = "no region that is forecast" if rows.empty else f"{len(rows)} regions"
        raise UserError(f"The target {policy!r} applies to {where}. Choose one with region=.")
    region = rows["region"].iloc[0]
    year = outlook.policy()[0].last_year
    if year <= outlook.dataset.reported_years[-1]:
        raise UserError(f"The target {policy!r} is for {year}, which is already known.")
    tightest_year = rows["tightest_year"].iloc[0]
    if pd.notna(tightest_year) and tightest_year <= outlook.dataset.reported_years[-1]:
        raise UserError(f"The target {policy!r} was already missed in {tightest_year}. Leave that ceiling out.")
    return replace(outlook, dataset=outlook.dataset.reporting([region]), until=max(outlook.until, year))


def _rule(outlook: Forecast, lever: str, **path: Any) -> Rule:
    kind = "series" if lever in outlook.dataset.series else "driver"
    return Rule.model_validate({kind: lever, **path})


def _direction(base: Forecast, tried: Callable[[Sequence[Rule]], Forecast], lever: str, levers: Sequence[str]) -> int:
    """1 if more of the lever brings the target nearer, -1 if less does, and 0 if it makes no difference."""
    others = [_rule(base, other, faster=0) for other in levers if other != lever]

    def assessed_at(pace: float) -> pd.Series:
        rules = [*others, _rule(base, lever, faster=pace)]
        return tried(rules).targets.iloc[0]

    with_less = assessed_at(-1)
    with_more = assessed_at(1)
    # Gaps are compared, because the goal of a peak moves too.
    effect = with_more["gap"] - with_less["gap"]
    if abs(effect) <= 1e-9 * abs(with_more["predicted"]):
        return 0
    return 1 if effect < 0 else -1


def _least(meets: Callable[[float], bool], failed: float, met: float) -> float:
    """The least pace that meets the target, found by bisection. Paces are rounded as the file will have them."""
    while met - failed > PRECISION * met and met > SLOWEST_PACE:
        middle = float(f"{(failed + met) / 2:.4g}")
        if not failed < middle < met:
            break
        if meets(middle):
            met = middle
        else:
            failed = middle
    return met


def _found(outlook: F, start: Scenario, rules: Sequence[Rule], policy: str) -> Backcast[F]:
    title = f"The least change that meets {policy}" if rules else f"{policy} is met with no change"
    content = {
        "title": title,
        "extends": start.name,
        "rules": [rule.model_dump(exclude_defaults=True) for rule in rules],
    }
    return Backcast(content, outlook)
