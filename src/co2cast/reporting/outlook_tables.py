"""A forecast as tables of text, which the terminal and the report both show."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from co2cast.data.policy_target import YEARS_AFTER_PEAK
from co2cast.forecasters.reach import trend_only
from co2cast.outlook.forecast import Forecast
from co2cast.reporting import target_rows
from co2cast.reporting.tables import number, odds, span, worded
from co2cast.reporting.words import spelt_out

MOST_MILESTONES = 3
MOST_DRIVERS = 8


def milestones(outlook: Forecast) -> list[int]:
    """The years that people ask about: the forecast's last, the next round decade, targets' years, other decades."""
    present = max(outlook.open_through(outlook.focus), date.today().year - 1)
    first = min(present + 1, outlook.until)
    decades = [year for year in range(first, outlook.until) if year % 10 == 0]
    of_targets = sorted(year for year in outlook.of_focus(outlook.targets)["year"] if first <= year < outlook.until)
    by_interest = list(dict.fromkeys([outlook.until, *decades[:1], *of_targets, *decades]))
    return sorted(by_interest[:MOST_MILESTONES])


def heading(scenario: Any) -> str:
    """A scenario's column in a table of targets."""
    name = spelt_out(scenario)
    return f"{name} scenario" if name in ("Target", "Goal") else name


def totals(outlook: Forecast, joiner: str = " ") -> pd.DataFrame:
    """The total of the place in focus, by scenario, in the milestone years. `joiner` stands before each range."""
    rows = outlook.of_focus(outlook.frame)
    rows = rows[rows["target"] == outlook.dataset.total]
    columns: dict[str, Any] = {"Scenario": [each.name for each in outlook.scenarios]}
    for year in milestones(outlook):
        then = rows[rows["year"] == year]
        columns[str(year)] = [_with_range(row, joiner) for row in then.itertuples()]
    return pd.DataFrame(columns)


def sectors(outlook: Forecast, joiner: str = " ") -> pd.DataFrame:
    """The other series of the place in focus: last known, and in the last year under each scenario."""
    rows = outlook.of_focus(outlook.frame)
    on_trend = trend_only(outlook.dataset)
    table = []
    rows = rows[(rows["year"] == outlook.until) & (rows["target"] != outlook.dataset.total)]
    for series, ends in rows.groupby("target", sort=False):
        last = outlook.history(str(series)).tail(1)
        known = {
            "Sector": series,
            "Last known": f"{number(last.iloc[0])}{joiner}({last.index[0]})" if len(last) else "",
        }
        ahead = {f"{outlook.until}, {row.scenario}": _with_range(row, joiner) for row in ends.itertuples()}
        table.append(known | ahead | {"Basis": "trend only" if series in on_trend else ""})
    return worded(pd.DataFrame(table))


def own_targets(outlook: Forecast) -> pd.DataFrame:
    """The targets of the place in focus, with a column for each scenario. A cell's second line is a gloss."""
    table = []
    for target, rows in target_rows.of_focus(outlook):
        first = next(rows.itertuples())
        needed = f"needs a cut of {cut}" if (cut := _cut_needed(first)) and not cut.startswith("-") else ""
        goal = {"Target": target.name, "Goal": f"{_goal(first)}\n{needed}"}
        table.append(
            goal | {heading(row.scenario): f"{number(row.predicted)}\n{_outcome(row)}" for row in rows.itertuples()}
        )
    return pd.DataFrame(table)


def all_regions(outlook: Forecast) -> pd.DataFrame:
    """Every place's total in the first and the last milestone year, largest first."""
    frame = outlook.frame[outlook.frame["target"] == outlook.dataset.total]
    (first, *_) = milestones(outlook)
    rows = frame[frame["year"] == outlook.until]
    rows = rows.iloc[np.argsort(-rows.groupby("region")["predicted"].transform("first"), kind="stable")]
    sooner = frame[frame["year"] == first].set_index(["scenario", "region"])["predicted"].rename("sooner")
    last = {row.Index: f"{number(row.value)} ({row.year})" for row in outlook.last_totals.itertuples()}
    columns = {
        "Region": rows["region"],
        "Scenario": rows["scenario"] if len(outlook.scenarios) > 1 else "",
        "Last known": rows["region"].map(last),
        str(first): rows.join(sooner, on=["scenario", "region"])["sooner"],
        str(outlook.until): rows["predicted"],
        "90 % range": list(map(span, rows["lower"], rows["upper"])),
    }
    return worded(pd.DataFrame(columns))


def targets(outlook: Forecast) -> pd.DataFrame:
    rows = target_rows.readable(outlook)
    columns = {
        "Target": rows["name"],
        "Region": rows["region"] if outlook.dataset.reported.sum() > 1 else "",
        "Scenario": rows["scenario"],
        "Goal": [_goal(row) for row in rows.itertuples()],
        "Forecast": rows["predicted"],
        "Gap": [number(gap, sign="+") for gap in rows["gap"]],
        "Odds": rows["probability"].map(odds),
        "Cut needed": [_cut_needed(row) for row in rows.itertuples()],
        "Met in": [_met_in(row) for row in rows.itertuples()],
        "Runs out": [runs_out(row) if pd.notna(row.from_year) else "" for row in rows.itertuples()],
    }
    return worded(pd.DataFrame(columns))


def sensitivity(outlook: Forecast) -> pd.DataFrame:
    rows = outlook.of_focus(outlook.sensitivity)
    rows = rows[rows["scenario"] == outlook.scenarios[0].name]
    rows = rows[rows[["change", "following"]].abs().max(axis=1) > 1e-9]  # neither none nor unknown
    rows = rows.sort_values("following", key=abs, ascending=False).head(MOST_DRIVERS)
    columns = {
        "If this were 10 % higher": rows["driver"],
        f"The {outlook.until} total moves by": [_signed(value) for value in rows["following"]],
        "With the others held": ""
        if np.allclose(*rows[["change", "following"]].to_numpy(float).T)
        else rows["change"].map(_signed, na_action="ignore").fillna("not known"),
    }
    return worded(pd.DataFrame(columns))


def factors(outlook: Forecast) -> pd.DataFrame:
    rows = outlook.factors
    unit = outlook.dataset.roles.unit
    units = [
        f"{unit(row.series)} per {unit(row.driver)}" if unit(row.series) and unit(row.driver) else ""
        for row in rows.itertuples()
    ]
    columns = {
        "Fuel": rows["driver"],
        "Burns into": rows["series"],
        "Factor": rows["factor"],
        "Unit": units,
        "Source": rows["source"],
    }
    return worded(pd.DataFrame(columns))


def runs_out(row: Any) -> str:
    if pd.isna(row.runs_out_earliest):
        return "after the forecast ends"
    central = "later" if pd.isna(row.runs_out) else str(row.runs_out)
    latest = "later" if pd.isna(row.runs_out_latest) else str(row.runs_out_latest)
    return central if str(row.runs_out_earliest) == latest else f"{central} ({row.runs_out_earliest} to {latest})"


def _with_range(row: Any, joiner: str) -> str:
    return number(row.predicted) + ("" if row.lower == row.upper else f"{joiner}({span(row.lower, row.upper)})")


def _goal(row: Any) -> str:
    goal = number(row.goal) if pd.isna(row.per) else f"{number(row.goal)} {row.unit}"
    if pd.notna(row.peak_by):
        return f"{goal} (peak by {row.peak_by})"
    return goal if pd.isna(row.tightest_year) else f"{goal} (in {row.tightest_year})"


def peak(row: Any) -> str:
    """When the path is at its highest."""
    is_last = row.peak_year == row.peak_by + YEARS_AFTER_PEAK
    return f"still rises in {row.peak_year}" if is_last else f"peaks in {row.peak_year}"


def _outcome(row: Any) -> str:
    if pd.isna(row.gap):
        return "not known"
    if pd.notna(row.peak_by):
        return f"{'missed' if row.gap > 0 else 'met'}: it {peak(row)}"
    if pd.notna(row.tightest_year):
        return f"{number(row.gap)} too high in {row.tightest_year}" if row.gap > 0 else "all kept"
    if pd.notna(row.from_year):
        return f"{number(row.gap)} too much; runs out in {runs_out(row)}" if row.gap > 0 else "kept"
    when = "" if pd.isna(row.year_met) else f" in {row.year_met}"
    if row.gap <= 0:
        return f"met{when}"
    return f"{number(row.gap)} too high" + (f", met{when}" if when else "")


def _signed(value: float) -> str:
    return number(value, sign="+") if abs(value) > 1e-9 else "0"


def _cut_needed(row: Any) -> str:
    """No steady per cent reaches zero, so there it is a steady amount."""
    if pd.notna(row.yearly_cut_needed) and (row.goal > 0 or pd.notna(row.from_year)):
        return f"{row.yearly_cut_needed:.1f} % a year"
    return f"{number(row.yearly_amount_needed)} a year" if pd.notna(row.yearly_amount_needed) else ""


def _met_in(row: Any) -> str:
    if pd.notna(row.peak_year):
        return peak(row)
    if pd.notna(row.from_year) or pd.notna(row.tightest_year):
        return ""
    return "not in the forecast" if pd.isna(row.year_met) else str(row.year_met)
