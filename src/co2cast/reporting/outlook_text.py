"""A forecast in sentences, which the terminal and the report both show."""

from typing import Any

import pandas as pd

from co2cast.data.quality import stale_drivers
from co2cast.errors import listing
from co2cast.forecasters.protocol import is_rule_of_thumb
from co2cast.outlook.cautions import of_forecast, shut_paths
from co2cast.outlook.forecast import Forecast
from co2cast.reporting import scenario_text, source_text, target_rows
from co2cast.reporting.outlook_tables import peak, runs_out
from co2cast.reporting.tables import amount, number, odds, span
from co2cast.reporting.words import RULES, against, joined

PATHS = {
    "fading": "recent trends go on and fade, so emissions level off",
    "converging": "recent trends fade, and emissions per head move toward those of other regions",
    "transition": "emissions per head change as they lately have in similar countries, and the trend drifts down",
}


def all_together(outlook: Forecast) -> str:
    rows = outlook.differences[~outlook.differences["region"].isin(outlook.dataset.groups)]
    sums = rows[rows["target"] == outlook.dataset.total].groupby("scenario", sort=False)["predicted"].sum()
    each = listing(f"{number(value)} ({scenario})" for scenario, value in sums.items())
    return f"Summed over the {rows['region'].nunique()} regions, the total in {outlook.until} is {each}."


def target_notes(outlook: Forecast, place: str | None = None) -> list[str]:
    notes = []
    for each in outlook.policy(place):
        subject = target_rows.subject(each, outlook.dataset.roles)
        source = f" ({each.source})" if each.source else ""
        notes.append(f"{each.name}: {subject} {each.wording}{source}. {each.scope}".strip())
    return notes


def basis(outlook: Forecast) -> list[str]:
    """Where the forecast of the place in focus starts, what it rests on, and where it leaves the evidence."""
    marks = outlook.of_members(outlook.marks)
    first = marks[marks["scenario"] == outlook.scenarios[0].name]
    notes = [f"The forecast for {outlook.focus} starts in {first['year'].min()}.", *_assumed(outlook)]
    notes += source_text.notes(outlook)
    if len(from_months := first.loc[first["from_months"], "year"].unique()):
        notes.append(
            f"It starts from the early estimate (nowcast) of {joined(from_months)}, made from monthly figures. "
            f"Scenarios act from {from_months.max() + 1}."
        )
    without = sorted(set(first["region"]) - set(first.loc[first["from_months"], "region"]))
    if len(from_months) and without:
        notes.append(f"There are no such figures for {joined(without)}, where trends are followed instead.")
    if stale := stale_drivers(outlook.dataset):
        notes.append(f"These end earlier than the emissions, and start from their last values: {listing(stale)}.")
    if len(known := first.loc[first["drivers"] == "observed", "year"].unique()) and outlook.dataset.roles.drivers:
        notes.append(f"The drivers of {listing(known)} are known, so that much is a nowcast.")
    if len(partly := first.loc[first["drivers"] == "partly observed", "year"].unique()):
        notes.append(f"Some drivers of {listing(partly)} are known, and are used.")
    if any(each.certain for each in outlook.scenarios):
        notes.append("Where a scenario is taken as certain, its range covers only the model's own error.")
    elif not all(each.states_nothing for each in outlook.scenarios):
        notes.append("What a scenario states may not come true, so it is as uncertain, in per cent, as the base path.")
    notes += scenario_text.gaps_filled(outlook)
    if marks["beyond_backtest"].any():
        year = marks.loc[marks["beyond_backtest"], "year"].min()
        notes.append(f"From {year} the range rests on no test, and widens at an assumed pace.")
    notes.append("The range leaves out later revisions of the data, which can move the last known year itself.")
    return notes


def cautions(outlook: Forecast) -> list[str]:
    return [*of_forecast(outlook), *basis(outlook)]


def finding(outlook: Forecast) -> str:
    """The forecast in one sentence."""
    dataset = outlook.dataset
    total = outlook.dataset.total
    row = outlook.of_focus(outlook.differences).iloc[0]
    history = outlook.history(total)
    scenario = outlook.scenarios[0]
    unit = dataset.roles.unit(total)
    premise = "In this scenario" if scenario.name == "scenario" else f"In the {scenario.name} scenario"
    sentence = (
        f"{premise}, {'emissions' if dataset.roles.title else total} in {outlook.focus} "
        f"{'come' if dataset.roles.title else 'comes'} to {amount(row.predicted, unit)} in "
        f"{outlook.until} (90 % range {span(row.lower, row.upper)})"
    )
    sentence += against(row.predicted, history, history.index[-1])
    assessed = outlook.of_focus(target_rows.readable(outlook)).dropna(subset="gap")
    assessed = assessed[(assessed["series"] == total) & (assessed["scenario"] == scenario.name)]
    for target in assessed.head(1).itertuples():
        outcome = "misses" if target.gap > 0 else "meets"
        sentence += f". The path {outcome} {target.name}{_target_detail(target, history.index[-1], outlook.until)}"
        sentence += f"; the odds of meeting it are {odds(target.probability)}"
    return " ".join(
        [*scenario_text.falls_that_are_no_cuts(outlook), f"{sentence}.", *compared(outlook), *shut_paths(outlook)]
    )


def _target_detail(target: Any, last_known: int, until: int) -> str:
    """What follows a target's name in the finding."""
    goal = amount(target.goal, target.unit)
    if pd.notna(target.peak_by):
        return f", as it {peak(target)}"
    if pd.notna(target.tightest_year):
        return f", with {number(target.predicted)} in {target.tightest_year} against a ceiling of {goal}"
    if pd.notna(target.from_year):
        verb = "ran" if pd.notna(target.runs_out) and target.runs_out <= last_known else "runs"
        return f" of {goal}, which {verb} out {'in ' if pd.notna(target.runs_out) else ''}{runs_out(target)}"
    if target.year == until and pd.isna(target.per):
        return f" of {goal}"
    return f" of {goal}, with {number(target.predicted)} in {target.year}"


def compared(outlook: Forecast) -> list[str]:
    """What each further scenario changes in the last year."""
    rows = outlook.of_focus(outlook.differences)
    first, *others = rows[rows["target"] == outlook.dataset.total].itertuples()
    changes = [
        f"{number(abs(row.predicted - first.predicted))} {'more' if row.predicted > first.predicted else 'less'} "
        f"under {row.scenario}"
        for row in others
    ]
    return [f"Against {first.scenario}, the total in {outlook.until} is {joined(changes)}."] if others else []


def lower_odds(outlook: Forecast) -> list[str]:
    """Why a scenario that emits less than the first has lower odds, if one does."""
    rows = outlook.of_focus(outlook.targets)
    first = rows.groupby("name")[["predicted", "probability"]].transform("first")
    odd = rows.loc[(rows["predicted"] < first["predicted"]) & (rows["probability"] < first["probability"]), "scenario"]
    return [
        f"Emissions are lower under {name}, yet its odds are too: what it states is taken as certain, which rules out "
        "the lucky paths as well as the unlucky ones."
        for name in odd.unique()
        if any(each.certain and each.name == name for each in outlook.scenarios)
    ]


def _mix(weights: dict[str, float]) -> str:
    """Which path has the most weight, and what that path means."""
    leading = max(weights, key=weights.__getitem__)
    others = [f"{name} path has {100 * weight:.3g} %" for name, weight in weights.items() if name != leading]
    if not others:
        return f"{PATHS[leading]}."
    shares = f"This {leading} path has {100 * weights[leading]:.3g} % of the weight, from its recent errors; the "
    return f"{PATHS[leading]}. {shares}{' and the '.join(others)}."


def _assumed(outlook: Forecast) -> list[str]:
    """What the path rests on."""
    model = outlook.model
    if model.trend:
        path = f"Unless a scenario says otherwise, {_mix(model.trend.weights)} No particular measure is known."
    elif is_rule_of_thumb(model.response.forecaster):
        path = f"This is a rule of thumb: {RULES.get(model.name, model.name)}."
    else:
        path = "Unless a scenario says otherwise, each driver's recent trend goes on, and fades by a tenth a year."
    notes = [
        f"{path} For scale, the last ten years' rate, unfaded, "
        f"would give {number(outlook.continued)} in {outlook.until}."
    ]
    if model.borrowed:
        notes.append(
            "As these data are few, the model also learned from the CO2 history of countries around the world."
        )
    return notes
