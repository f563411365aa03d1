"""Backtests in which nothing after the origin is known."""

from collections.abc import Sequence

import pandas as pd

from benchmarks.accuracy import tasks
from benchmarks.accuracy.outside import outside_tools
from co2cast import Dataset, Model, backtest

FIRST_YEAR = 2015
LONG, SHORT = (1, 5, 10, 20), (1, 5, 10)
RULES = {name: name for name in ("last", "damped", "drift")}


def tested(
    data: Dataset, models: object, horizons: Sequence[int], drivers: object = "projected", first_year: int = FIRST_YEAR
) -> dict[str, pd.DataFrame]:
    found = backtest(data, models, horizons=horizons, first_year=first_year, drivers=drivers, baselines="last")
    return tasks.totals_by_model(found.predictions, data)


def beside_outside_tools(totals: dict[str, pd.DataFrame], frame: pd.DataFrame, total: str) -> dict[str, pd.DataFrame]:
    return totals | outside_tools(totals["last"], frame.set_index(["country", "year"])[total])


def world_long() -> pd.DataFrame:
    frame = tasks.read("world_long")
    totals = tested(tasks.shipped("world_fuel", frame), tasks.seeded("auto") | RULES, LONG)
    return tasks.side_by_side(beside_outside_tools(totals, frame, "co2_mt"))


def inventories() -> pd.DataFrame:
    frame = tasks.read("inventories")
    totals = tested(tasks.inventories(frame), tasks.seeded("auto") | RULES, SHORT)
    return tasks.side_by_side(beside_outside_tools(totals, frame, "ghg_mt"))


def alone() -> pd.DataFrame:
    """Each country as a table of its own."""
    countries = tasks.read("inventories").groupby("country")
    each = [tested(tasks.inventories(rows), tasks.seeded("auto"), SHORT) for _, rows in countries]
    return tasks.side_by_side({name: pd.concat([one[name] for one in each]) for name in each[0]})


def governments() -> pd.DataFrame:
    """EU projections with an outcome. Each starts two years before its round, and is rescaled to the outcome there."""
    frame, official = tasks.read("inventories"), tasks.read("official_projections").query("series == 'ghg_mt'")
    official = official.assign(region=official["country"], fold=official["round"] - 2)
    official = official.merge(frame[["country", "year", "ghg_mt"]])
    start = official[official["year"] == official["fold"]].set_index(["region", "fold"])
    official = official.join((start["ghg_mt"] / start["projected"]).rename("scale"), on=["region", "fold"])
    cases = official.assign(predicted=official["projected"] * official["scale"], actual=official["ghg_mt"])
    cases = cases[cases["year"] > cases["fold"]].dropna()
    totals = tested(tasks.inventories(frame), tasks.seeded("auto") | RULES, range(1, 10), first_year=2016)
    totals = {name: rows.merge(cases[["region", "fold", "year"]]) for name, rows in totals.items()}
    totals = beside_outside_tools(totals, frame, "ghg_mt") | {"governments": cases}
    errors = {name: 100 * (rows["predicted"] / rows["actual"] - 1) for name, rows in totals.items()}
    summary = {
        name: {"cases": len(each), "mape": each.abs().mean(), "too high, %": 100 * (each > 0).mean()}
        for name, each in errors.items()
    }
    return pd.DataFrame(summary).T.round(2)


def given_gdp() -> pd.DataFrame:
    """GDP and population are known, and fuel use follows from them."""
    data = tasks.shipped("world_fuel", tasks.read("world_long"))
    return tasks.side_by_side(tested(data, tasks.seeded("auto"), LONG, ["population", "gdp_usd2015"]))


def ideas() -> pd.DataFrame:
    """What the sectors, and knowing where a country stands, add."""
    frame = tasks.read("world_long")
    long, short = tasks.shipped("world_fuel", frame), tasks.inventories(tasks.read("inventories"))
    models = {"as it is": "auto", "trend without sectors": Model("auto", trend={"main_weight": 1})}
    on_long = tested(long, models, LONG)
    for name, roles in {"without kaya": {"kaya"}, "without population": {"kaya", "balances"}}.items():
        on_long |= tested(Dataset.from_frame(frame, **long.roles.model_dump(exclude=roles)), {name: "auto"}, LONG)
    on_short = tested(short, models | {"no borrowing": Model("auto", trend={"borrow": False})}, SHORT)
    tables = {"world_long": on_long, "inventories": on_short}
    return pd.concat({name: tasks.side_by_side(totals) for name, totals in tables.items()})


PARTS = (world_long, inventories, alone, governments, given_gdp, ideas)
