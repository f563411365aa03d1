"""`backcast`: the least change in some levers that meets a target, written as a scenario."""

import shlex

import pandas as pd
import yaml

from co2cast.errors import UserError, listing
from co2cast.outlook.backcast import Backcast
from co2cast.project.settings import Settings
from co2cast.reporting import outlook_tables, outlook_text, tables, target_rows
from co2cast.reporting.words import joined
from co2cast.workflows.steps import terminal
from co2cast.workflows.steps.job import Finished, Job
from co2cast.workflows.steps.outlooks import stored_outlook, write_outlook
from co2cast.workflows.steps.previous_runs import open_chosen

FILE = "scenario.yaml"


def backcast(settings: Settings) -> Finished:
    job = Job("backcast", settings)
    if job.out and job.workspace.locate(settings.scenarios[0]).resolve() == (job.out.folder / FILE).resolve():
        raise UserError(f"The result would replace {settings.scenarios[0]}, which it extends. Choose another out=.")
    with open_chosen(job, fall_back=True) as previous:
        base = stored_outlook(job, previous)
        if settings.policy is None:
            names = listing(dict.fromkeys(repr(target.name) for target in base.dataset.roles.policy))
            raise UserError(f"Name the target to meet with policy=. The data config has: {names or 'none'}.")
        with terminal.working("Searching"):
            found = base.backcast(settings.policy, settings.levers, settings.probability)
        with job.run(f"backcast {settings.policy}", source=previous.provenance) as run:
            run.log({"model": previous.label} | settings.model_dump(include={"policy", "levers", "probability"}), {})
            written = write_outlook(run.results, found.outlook)
            finding = _finding(found, settings)
            run.describe(finding, f"From {previous.label}.")
            run.results.write_figure("forecast", found.outlook.plot())
            job.cautions += [finding, *outlook_text.cautions(found.outlook)]
            if found.scenario:
                content = found.scenario | {"extends": settings.scenarios[0]}
                run.results.write_text(FILE, yaml.safe_dump(content, sort_keys=False, allow_unicode=True))
    terminal.table("Levers", _levers(found))
    terminal.table("Policy target", outlook_tables.targets(found.outlook))
    terminal.say("", *outlook_text.cautions(found.outlook), "")
    terminal.say(finding, style="bold")
    if found.scenario:
        typed = {"scenario": job.location(run.id, FILE)}
        if not settings.given("data.region"):
            typed["data.region"] = found.target["region"]
        again = f"{job.follow_up('forecast')} {shlex.join(f'{key}={value}' for key, value in typed.items())}"
        terminal.next_steps([(again, "run it, or copy it to conf/scenario/")])
    metrics = {"met": found.scenario is not None, "probability": float(found.target["probability"]), "finding": finding}
    return Finished(run.id, metrics, tables=written)


def _finding(found: Backcast, settings: Settings) -> str:
    odds = tables.odds(found.target["probability"])
    rules = found.rules
    if found.scenario is None:
        nearest = target_rows.readable(found.outlook).iloc[0]
        return (
            f"No change in {listing(settings.levers)} meets {settings.policy} with a probability of "
            f"{tables.odds(settings.probability)}. The nearest gives "
            f"{tables.number(nearest['predicted'])} against a goal of "
            f"{tables.amount(nearest['goal'], nearest['unit'])}, and odds of {odds}."
        )
    if not found.scenario["rules"]:
        return f"{settings.policy} needs no change: the odds of meeting it are {odds} already."
    moved = [rule for rule in rules if rule.column in settings.levers]
    year = found.year
    paths = (
        f"{name} goes from {tables.number(row['start'])} in {row['since']:.0f} to {tables.number(row['end'])} in {year}"
        for name, row in _courses(found).loc[[rule.column for rule in moved]].iterrows()
    )
    return f"{settings.policy} is met, with odds of {odds}, if {joined(paths)}."


def _courses(found: Backcast) -> pd.DataFrame:
    """By driver or series: its `start` in the year `since`, from which the scenario acts, and its `end` in the
    target's year. Of the focus region, or summed over a group's members."""
    outlook = found.outlook
    dataset = found.outlook.dataset
    since = int(outlook.model.start.months_through[dataset.reported].min())
    values = pd.concat([outlook.drivers.rename(columns={"driver": "target", "value": "predicted"}), outlook.frame])
    by_year = outlook.of_members(values).groupby(["target", "year"])["predicted"].sum().unstack()
    known = pd.DataFrame({name: outlook.history(name) for name in dataset.series}).T
    by_year = known.combine_first(by_year).ffill(axis=1)
    return pd.DataFrame({"since": since, "start": by_year[since], "end": by_year[found.year]})


def _levers(found: Backcast) -> pd.DataFrame:
    outlook = found.outlook
    year = found.year
    then = _courses(found)["end"]
    rows = [
        {
            "Lever": rule.column,
            "Points a year off trend": rule.faster,
            f"In {year}": then[rule.column],
            "Unit": outlook.dataset.roles.unit(rule.column),
        }
        for rule in found.rules
        if rule.faster is not None or rule.change == -100
    ]
    return tables.worded(pd.DataFrame(rows))
