"""A forecast in words and tables, which the terminal and the report both show."""

from typing import Any

import numpy as np
import pandas as pd

from co2cast.data.quality import stale_drivers
from co2cast.data.reading import match_region
from co2cast.drivers.reach import trend_only
from co2cast.errors import listing
from co2cast.forecasters.protocol import follows_roles
from co2cast.prediction.outlook import Outlook
from co2cast.reporting.tables import number, odds, per_cent, span, worded


def final_year(outlook: Outlook) -> pd.DataFrame:
    """The region in focus in the last year, by scenario and series."""
    rows, on_trend = outlook.of_focus(outlook.differences), trend_only(outlook.dataset)
    last = [outlook.history(series).tail(1) for series in rows["target"]]
    columns = {
        "Scenario": rows["scenario"],
        "Series": [series + " (trend only)" * (series in on_trend) for series in rows["target"]],
        "Last known": [f"{number(value.iloc[0])} ({value.index[0]})" for value in last],
        str(outlook.until): rows["predicted"],
        "90 % interval": list(map(span, rows["lower"], rows["upper"])),
        "Against trend": [number(value, sign="+") if abs(value) > 1e-9 else "" for value in rows["against_trend"]],
    }
    return worded(pd.DataFrame(columns))


def all_regions(outlook: Outlook) -> pd.DataFrame:
    """Every region's total in the last year, largest first."""
    dataset, rows = outlook.dataset, outlook.differences
    rows = rows[rows["target"] == dataset.total]
    rows = rows.iloc[np.argsort(-rows.groupby("region")["predicted"].transform("first"), kind="stable")]
    last = {row.Index: f"{number(row.value)} ({row.year})" for row in outlook.last_totals.itertuples()}
    columns = {
        "Region": rows["region"],
        "Scenario": rows["scenario"],
        "Last known": rows["region"].map(last),
        str(outlook.until): rows["predicted"],
        "90 % interval": list(map(span, rows["lower"], rows["upper"])),
    }
    return worded(pd.DataFrame(columns))


def all_together(outlook: Outlook) -> str:
    rows = outlook.differences[~outlook.differences["region"].isin(outlook.dataset.groups)]
    sums = rows[rows["target"] == outlook.dataset.total].groupby("scenario", sort=False)["predicted"].sum()
    each = listing(f"{number(value)} ({scenario})" for scenario, value in sums.items())
    return f"Summed over the {rows['region'].nunique()} regions, the total in {outlook.until} is {each}."


def targets(outlook: Outlook) -> pd.DataFrame:
    rows = outlook.targets
    columns = {
        "Target": rows["name"],
        "Region": rows["region"] if outlook.dataset.reported.sum() > 1 else "",
        "Scenario": rows["scenario"],
        "Goal": rows["goal"],
        "Forecast": rows["predicted"],
        "Gap": [number(gap, sign="+") for gap in rows["gap"]],
        "Odds": rows["probability"].map(odds),
        "Cut needed": [_cut_needed(row) for row in rows.itertuples()],
        "Met in": ["" if pd.notna(row.from_year) else _year(row.year_met) for row in rows.itertuples()],
        "Runs out": [_runs_out(row) if pd.notna(row.from_year) else "" for row in rows.itertuples()],
    }
    return worded(pd.DataFrame(columns))


def target_notes(outlook: Outlook) -> list[str]:
    assessed = set(outlook.targets["name"])
    return [
        f"{each.name}: {each.series} {each.wording}{f' ({each.source})' if each.source else ''}. {each.scope}".strip()
        for each in outlook.dataset.roles.policy
        if each.name in assessed
    ]


def sensitivity(outlook: Outlook, most: int = 8) -> pd.DataFrame:
    rows = outlook.of_focus(outlook.sensitivity)
    rows = rows[
        (rows["scenario"] == outlook.scenarios[0].name) & (rows[["change", "following"]].abs().max(axis=1) > 1e-9)
    ]
    rows = rows.sort_values("following", key=abs, ascending=False).head(most)
    columns = {
        "If this were 10 % higher": rows["driver"],
        f"The {outlook.until} total moves by": [_signed(value) for value in rows["following"]],
        "With the others held": [_signed(value) for value in rows["change"]],
    }
    return worded(pd.DataFrame(columns))


def factors(outlook: Outlook) -> pd.DataFrame:
    rows, unit = outlook.factors, outlook.dataset.roles.unit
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


def imbalances(outlook: Outlook) -> list[str]:
    """Where supply and demand cannot meet, for the region in focus or else the first that it happens to."""
    notes, rows = [], outlook.balances[outlook.balances["surplus"] != 0]
    for (scenario, balance), gaps in rows.groupby(["scenario", "balance"], sort=False):
        region = outlook.focus if outlook.focus in set(gaps["region"]) else gaps["region"].iloc[0]
        own, others = gaps[gaps["region"] == region], gaps["region"].nunique() - 1
        last = own.iloc[-1]
        kind = (
            "surplus, which no fuel is left to give way to"
            if last["surplus"] > 0
            else "shortfall, which no supply is free to fill"
        )
        notes.append(
            f"In scenario {scenario}, {balance} in {region} misses demand from {own['year'].min()}: "
            f"in {last['year']} by {number(abs(last['surplus']))} of {number(last['demand'])}. That is a {kind}."
            + (f" {others} other region(s) have a gap too; see balances.csv." if others else "")
        )
    return notes


def shut_paths(outlook: Outlook) -> list[str]:
    return [
        f"In scenario {each.name}, {listing(shut)} cannot act on fuel use, which otherwise: {each.otherwise} holds."
        for each in outlook.scenarios
        if (shut := each.shut(outlook.dataset))
    ]


def set_aside(outlook: Outlook) -> list[str]:
    data, broken = outlook.model.data, {each.region for each in outlook.set_aside}
    groups = {name: broken & set(data.names(np.array(members))) for name, members in data.groups.items()}
    return [f"{each.region} is set aside, as {each}. {each.remedy}" for each in outlook.set_aside] + [
        f"So {name}, and any target for it, is left out until {listing(sorted(lacking))} can be forecast."
        for name, lacking in groups.items()
        if lacking
    ]


def incomplete_groups(outlook: Outlook) -> list[str]:
    data, forecast = outlook.dataset, outlook.frame.groupby("region")["target"].agg(set)
    return [
        f"{series} of {group} leaves out {listing(lacking)}, where it is not reported on its own."
        for group in data.reported_groups
        for series in sorted(forecast[group])
        if (lacking := [name for name in data.names(np.array(data.members(group))) if series not in forecast[name]])
    ]


def detached(outlook: Outlook) -> list[str]:
    return [
        f"In scenario {each.name}, {link.part} has a path of its own. {listing(link.drivers)} neither decides it nor "
        "follows it, and no other supply takes its place. For that, give the fuel a path instead."
        for each in outlook.scenarios
        for link in outlook.dataset.roles.activities
        if link.part in each.series
    ]


def cautions(outlook: Outlook) -> list[str]:
    """Where the forecast of the region in focus starts, and where it leaves the evidence."""
    notes = [*set_aside(outlook), *incomplete_groups(outlook), *imbalances(outlook), *detached(outlook)]
    marks = outlook.marks[
        outlook.marks["region"].isin(outlook.dataset.names(np.array(outlook.dataset.members(outlook.focus))))
    ]
    first = marks[marks["scenario"] == outlook.scenarios[0].name]
    notes.append(f"The forecast for {outlook.focus} starts in {first['year'].min()}.")
    notes += _assumed(outlook)
    if stale := stale_drivers(outlook.dataset):
        notes.append(f"These drivers end earlier, and start from their last values: {listing(stale)}.")
    for target in outlook.dataset.roles.policy:
        if target.region and not match_region(target.region, [*outlook.dataset.groups, *outlook.dataset.regions]):
            notes.append(f"{target.name} is not assessed, as the table has no region {target.region!r}.")
    if len(nowcast := first.loc[first["drivers"] == "observed", "year"].unique()) and outlook.dataset.roles.drivers:
        notes.append(f"The drivers of {listing(nowcast)} are known, so that much is a nowcast.")
    if len(partly := first.loc[first["drivers"] == "partly observed", "year"].unique()):
        notes.append(f"Some drivers of {listing(partly)} are known, and are used.")
    if (marks["drivers"] == "stated").any():
        notes.append("Where a scenario states every driver, the interval assumes that it comes true.")
    if marks["beyond_backtest"].any():
        year = marks.loc[marks["beyond_backtest"], "year"].min()
        notes.append(f"From {year} the horizon is longer than any backtested; the interval widens by a fixed law.")
    for scenario, rows in marks[marks["outside_range"] != ""].groupby("scenario", sort=False):
        notes.append(
            f"Scenario {scenario} takes drivers outside the range seen in training from {rows['year'].min()} "
            f"(by {rows['year'].max()}: {rows['outside_range'].iloc[-1]})."
        )
    return notes


def finding(outlook: Outlook) -> str:
    """The forecast in one sentence."""
    dataset, total = outlook.dataset, outlook.dataset.total
    row, history = outlook.of_focus(outlook.differences).iloc[0], outlook.history(total)
    scenario, unit = outlook.scenarios[0], dataset.roles.unit(total)
    premise = "In this scenario" if scenario.name == "scenario" else f"In the {scenario.name} scenario"
    sentence = (
        f"{premise}, {'emissions' if dataset.roles.title else total} in {outlook.focus} "
        f"{'come' if dataset.roles.title else 'comes'} to {f'{number(row.predicted)} {unit}'.strip()} in "
        f"{outlook.until} (90 % interval {span(row.lower, row.upper)})"
    )
    if history.iloc[-1] > 0:
        change = 100 * (row.predicted / history.iloc[-1] - 1)
        sentence += f", {per_cent(abs(change))} {'above' if change > 0 else 'below'} {history.index[-1]}"
    assessed = outlook.of_focus(outlook.targets).dropna(subset="gap")
    assessed = assessed[(assessed["series"] == total) & (assessed["scenario"] == scenario.name)]
    for target in assessed.head(1).itertuples():
        outcome, goal = "misses" if target.gap > 0 else "meets", f"{number(target.goal)} {unit}".strip()
        if pd.notna(target.from_year):
            verb = "ran" if pd.notna(target.runs_out) and target.runs_out <= history.index[-1] else "runs"
            detail = f", which {verb} out {'in ' if pd.notna(target.runs_out) else ''}{_runs_out(target)}"
        else:
            detail = "" if target.year == outlook.until else f", with {number(target.predicted)} in {target.year}"
        sentence += f". The path {outcome} {target.name} of {goal}{detail}"
        sentence += f"; the odds of meeting it are {odds(target.probability)}"
    return " ".join([f"{sentence}.", *shut_paths(outlook)])


def _signed(value: float) -> str:
    return number(value, sign="+") if abs(value) > 1e-9 else "0"


def _assumed(outlook: Outlook) -> list[str]:
    """What the path rests on."""
    model, trend = outlook.model, outlook.model.state.get("trend")
    if trend:
        path = (
            f"Unless a scenario says otherwise, recent trends go on as such trends have: each year keeps "
            f"{100 * float(trend['persistence']):.0f} % of the year before's pace. So policy is assumed to go on "
            "tightening as it lately has, ever more slowly, and no particular measure is known."
        )
    else:
        path = "Unless a scenario says otherwise, each driver's recent trend goes on, and fades by a tenth a year."
    notes = [
        f"{path} For scale, the last ten years' rate, unfaded, "
        f"would give {number(outlook.continued)} in {outlook.until}."
    ]
    if model.borrowed:
        notes.append("The table is short, so the model also learned from the packaged one, up to the same year.")
    if not follows_roles(model.forecaster) and any(each.drivers for each in outlook.scenarios):
        notes.append(
            "This model learns each series from all drivers, so a scenario's effects can have the wrong size or sign."
        )
    return notes


def _cut_needed(row: Any) -> str:
    """No steady per cent reaches zero, so there it is a steady amount."""
    if pd.notna(row.yearly_cut_needed) and (row.goal > 0 or pd.notna(row.from_year)):
        return f"{row.yearly_cut_needed:.1f} % a year"
    return f"{number(row.yearly_amount_needed)} a year" if pd.notna(row.yearly_amount_needed) else ""


def _year(year: Any) -> str:
    return "not in the forecast" if pd.isna(year) else str(year)


def _runs_out(row: Any) -> str:
    if pd.isna(row.runs_out_earliest):
        return "after the forecast ends"
    central, latest = ("later" if pd.isna(year) else str(year) for year in (row.runs_out, row.runs_out_latest))
    return central if str(row.runs_out_earliest) == latest else f"{central} ({row.runs_out_earliest} to {latest})"
