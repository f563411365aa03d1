"""What a scenario states, and how that explains its result."""

import pandas as pd

from co2cast.data.roles import Roles
from co2cast.outlook.contributions import HELD
from co2cast.outlook.forecast import Forecast
from co2cast.reporting.tables import amount, number
from co2cast.reporting.words import joined
from co2cast.scenarios.rules import Rule, TableRule
from co2cast.scenarios.scenario import TREND, Scenario

OTHERWISE = {"trend": " All else follows.", "hold": " All else is held.", "hold_demand": " Demand for energy is held."}
NOTICEABLE = 0.01  # of a base path


def described(scenario: Scenario, roles: Roles) -> str:
    """What it states, in a sentence or two. Its title alone may be out of date."""
    paths = dict.fromkeys(_stated(rule, roles) for rule in scenario.rules)
    return f"{'; '.join(paths)}.{OTHERWISE[scenario.otherwise]}" if paths else f"{scenario.title or 'No rules'}."


def contributions(outlook: Forecast) -> pd.DataFrame:
    """What each rule does to the total of the place in focus, in the last year."""
    rows = outlook.of_focus(outlook.contributions)
    rows = rows[rows["year"] == outlook.until]
    changes = [number(change, sign="+") for change in rows["change"]]
    rules = [rule_label(name, outlook.dataset.roles) for name in rows["rule"]]
    return pd.DataFrame({"Scenario": rows["scenario"].to_numpy(), "Rule": rules, f"Change in {outlook.until}": changes})


def rule_label(name: str, roles: Roles) -> str:
    return HELD.capitalize() if name == HELD else roles.label(name)


def falls_that_are_no_cuts(outlook: Forecast) -> list[str]:
    """A stated fall may be slower than the base path's own, and then it raises emissions."""
    sentences = []
    for scenario in (each for each in outlook.scenarios if each.rules):
        stated = _paths(outlook, scenario)
        base = _paths(outlook.on_trend, TREND)
        for column in (name for name in scenario.columns if name in stated):
            path = stated[column].dropna()
            ahead = path.loc[outlook.last_totals["year"][outlook.focus] :]
            is_above = ahead > base[column].reindex(ahead.index) + NOTICEABLE * ahead.abs().max()
            if ahead.iloc[-1] < ahead.iloc[0] and is_above.any():
                years = ahead.index[is_above]
                when = f"from {years[0]} to {years[-1]}" if len(years) > 1 else f"in {years[0]}"
                sentences.append(
                    f"In scenario {scenario.name}, {outlook.dataset.roles.label(column)} falls, but it lies above "
                    f"the base path {when}, so it is no cut there."
                )
    return sentences


def gaps_filled(outlook: Forecast) -> list[str]:
    """The supplies that no rule names, but that leave the base path to meet demand or to replace a fuel."""
    roles = outlook.dataset.roles
    supplies = [name for balance in roles.balances for name in balance.supplies]
    sentences = []
    for scenario in (each for each in outlook.scenarios if each.rules and each.otherwise == "trend"):
        base = _paths(outlook.on_trend, TREND).loc[outlook.until]
        gaps = _paths(outlook, scenario).loc[outlook.until] - base
        replacing = [name for rule in scenario.rules for name in rule.replaced_by or ()]
        unnamed = [name for name in dict.fromkeys([*replacing, *supplies]) if name not in scenario.drivers]
        moved = [
            f"{amount(abs(gaps[name]), roles.unit(name))} {'more' if gaps[name] > 0 else 'less'} {roles.label(name)}"
            for name in unnamed
            if name in gaps and abs(gaps[name]) > NOTICEABLE * abs(base[name])
        ]
        if moved:
            sentences.append(f"In scenario {scenario.name}, {outlook.until} has {joined(moved)} than the base path.")
    return sentences


def _paths(outlook: Forecast, scenario: Scenario) -> pd.DataFrame:
    """(years, columns): the drivers and series of one of an outlook's scenarios, summed over the place in focus."""
    ahead = outlook.of_members(outlook.frame).rename(columns={"target": "driver", "predicted": "value"})
    rows = pd.concat([outlook.of_members(outlook.drivers), ahead])
    values = rows[rows["scenario"] == scenario.name].groupby(["year", "driver"])["value"].sum()
    past = pd.DataFrame({name: outlook.history(name) for name in outlook.dataset.series})
    return past.combine_first(values.unstack())


def _stated(rule: Rule, roles: Roles) -> str:
    label = roles.label(rule.column)
    if isinstance(rule, TableRule):
        return f"{label} follows {'the changes of ' if rule.rebase else ''}a given path"
    words = [label, f"in {rule.region}" if rule.region else "", _path(rule, roles.unit(rule.column))]
    words.append(f"starting from {rule.from_year}" if rule.from_year else "")
    words.append("and then stays there" if rule.then == "hold" and rule.last_year else "")
    if rule.replaced_by:
        shares = [f"{share:g} of {roles.label(name)}" for name, share in rule.replaced_by.items()]
        words.append(f"(each unit is replaced by {joined(shares)})")
    return " ".join(word for word in words if word)


def _path(rule: Rule, unit: str) -> str:
    until = f" until {rule.by}" if rule.by else ""
    if rule.grow:
        return f"{'grows' if rule.grow > 0 else 'falls'} by {abs(rule.grow):g} % a year{until}"
    if rule.faster is not None:
        side = "above" if rule.faster >= 0 else "below"
        return f"moves {side} its trend by {abs(rule.faster):g} % more each year{until}"
    if rule.change is not None:
        return f"{'rises' if rule.change > 0 else 'falls'} by {abs(rule.change):g} % by {rule.by}"
    points = rule.points or ({} if rule.reach is None else {rule.by or 0: rule.reach})
    milestones = [f"{f'{value:,g} {unit}'.strip()} by {year}" for year, value in sorted(points.items())]
    return f"reaches {joined(milestones)}" if milestones else "stays as it is"
