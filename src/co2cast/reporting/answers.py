"""The report's first screen: where emissions are, where they head, the odds of each target, and how far to trust it."""

import pandas as pd

from co2cast.errors import counted
from co2cast.evaluation.own_record import own_record
from co2cast.outlook.forecast import Forecast
from co2cast.reporting import outlook_tables, outlook_text, target_rows
from co2cast.reporting.page import Page
from co2cast.reporting.record import Evidence
from co2cast.reporting.tables import amount, number, odds, per_cent, span
from co2cast.reporting.words import RULES, against, joined, labelled_table

USUAL_BASE_YEAR = 1990
CLEARLY = 0.15  # of the rule's error: one region's few years cannot show a smaller difference


def write_answers(page: Page, outlook: Forecast, evidence: Evidence | None) -> None:
    roles = outlook.dataset.roles
    unit = roles.unit(outlook.dataset.total)
    page.answer("Now", now(outlook))
    caption = f"{f'In {unit}. ' if unit else ''}In brackets is the range that should hold nine times in ten."
    page.answer("Ahead", " ".join(outlook_text.compared(outlook)) or ahead(outlook), _by_scenario(outlook), caption)
    if len(table := target_odds(outlook)):
        page.answer(
            "Odds of meeting each target", "", table, " ".join([*outlook_text.lower_odds(outlook), *_scopes(outlook)])
        )
    page.answer("How far to trust it", trust(outlook, evidence))


def now(outlook: Forecast) -> str:
    total = outlook.dataset.total
    history = outlook.history(outlook.dataset.total)
    year = history.index[-1]
    value = history.iloc[-1]
    unit = outlook.dataset.roles.unit(total)
    base = USUAL_BASE_YEAR if USUAL_BASE_YEAR in history.index[:-1] else history.index[0]
    sentences = [f"Emissions were {amount(value, unit)} in {year}{against(value, history, base)}."]
    rows = outlook.of_focus(outlook.frame)
    rows = rows[(rows["target"] == total) & (rows["scenario"] == outlook.scenarios[0].name)]
    for row in rows[rows["year"] == outlook.open_through(outlook.focus)].itertuples():
        sentences.append(
            f"The early estimate for {row.year} is {number(row.predicted)} ({span(row.lower, row.upper)})."
        )
    return " ".join(sentences)


def ahead(outlook: Forecast) -> str:
    """The answer about the years ahead, under the first scenario."""
    history = outlook.history(outlook.dataset.total)
    row = outlook.of_focus(outlook.differences).iloc[0]
    change = against(row["predicted"], history, history.index[-1])
    return f"By {outlook.until} they come to {number(row['predicted'])}{change}."


def target_odds(outlook: Forecast) -> pd.DataFrame:
    """A row for each target of the place in focus, and a column for each scenario."""
    roles = outlook.dataset.roles
    table = []
    for target, assessed in target_rows.of_focus(outlook):
        whose = "" if target.measure == roles.target else f"{target_rows.subject(target, roles)}: "
        chances = {outlook_tables.heading(row.scenario): odds(row.probability) for row in assessed.itertuples()}
        table.append({"Target": f"{target.name}\n{whose}{target.wording}"} | chances)
    return pd.DataFrame(table)


def trust(outlook: Forecast, evidence: Evidence | None) -> str:
    place = outlook.focus
    record = own_record(evidence.predictions, outlook.model.data, place) if evidence else pd.DataFrame()
    if evidence is None or record.empty:
        return f"That is not known: no forecast of {place} has been tested on its past."

    def as_per_cent(error: float) -> str:
        decimals = 0 if error >= 9.95 else 1
        return f"{error:.{decimals}f} %"

    own = [as_per_cent(error) for error in record["mape"]]
    rule = [as_per_cent(error) for error in record["rule_mape"]]
    misses = joined(
        f"{error} after {counted(int(years), 'year')}" for error, years in zip(own, record["horizon"], strict=True)
    )
    gain = 1 - record["mape"].mean() / max(record["rule_mape"].mean(), 1e-9)
    if gain < -CLEARLY:
        verdict = "did better"
    elif gain > CLEARLY:
        verdict = "did worse"
    else:
        verdict = "did about as well"
    furthest = int(record["horizon"].max())
    sentences = [
        f"Tried on the past of {place}, such forecasts were off on average by {misses}.",
        f"The best rule of thumb, {RULES[record['rule'].iloc[0]]}, {verdict}: {joined(rule)}.",
    ]
    if record["coverage"].notna().all():
        held = record["coverage"] @ record["years"] / record["years"].sum()
        sentences.append(f"The range held in {per_cent(held)} of {counted(record['years'].sum(), 'trial')}.")
    if not evidence.held_out:
        sentences.append("The model was tuned on those years, so this flatters it.")
    if (untested := outlook.last_totals.loc[place, "year"] + furthest) < outlook.until:
        sentences.append(f"Years after {untested} lie further ahead than was tried.")
    return " ".join(sentences)


def _by_scenario(outlook: Forecast) -> pd.DataFrame:
    table = labelled_table(outlook_tables.totals(outlook, "\n"), outlook.dataset.roles)
    titles = [f"\n{each.title}" if each.title else "" for each in outlook.scenarios]
    return table.assign(Scenario=table["Scenario"] + titles)


def _scopes(outlook: Forecast) -> list[str]:
    return list(dict.fromkeys(each.scope for each in outlook.policy(outlook.focus) if each.scope))
