"""Backtests in which nothing after the origin is known."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import pandas as pd

from benchmarks.accuracy import tasks
from benchmarks.accuracy.outside import outside_tools
from co2cast import Dataset, Model, backtest
from co2cast.data.reading.regions import RegionIndex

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


def decades() -> pd.DataFrame:
    """A gain in one era must not hide a loss in another."""
    data = tasks.shipped("world_fuel", tasks.read("world_long"))
    totals = tested(data, {"auto": "auto", "damped": "damped"}, LONG, first_year=1995)
    by_decade = {
        (f"{first}-{first + 9}", name): rows[rows["year"].between(first, first + 9)]
        for first in (1995, 2005, 2015)
        for name, rows in totals.items()
    }
    return tasks.side_by_side(by_decade)


def inventories() -> pd.DataFrame:
    frame = tasks.read("inventories")
    totals = tested(tasks.inventories(frame), tasks.seeded("auto") | RULES, SHORT)
    totals |= tested(tasks.inventories(frame, kaya=False), {"auto, without kaya": "auto"}, SHORT)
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


def real_time() -> pd.DataFrame:
    """Each edition of the Global Carbon Budget forecasts its next year, which the next edition then reports."""
    editions = dict(iter(tasks.read("gcb_editions").groupby("edition")))
    cases = []
    for edition, later in pairwise(editions):
        data = Dataset.from_frame(editions[edition].drop(columns="edition"), target="co2_mt", region="all")
        rows = Model("elasticity").fit(data).forecast(data.last_year + 1).frame.set_index("region")
        then, now = (editions[each].set_index(["year", "country"])["co2_mt"] for each in (edition, later))
        revision = now[data.last_year] / then[data.last_year]
        cases.append(rows.assign(level=now[data.last_year + 1], revision=revision))
    rows = pd.concat(cases).dropna(subset=["level", "revision"])
    outcomes = {"later levels": rows["level"], "later changes": rows["level"] / rows["revision"]}
    scores = {
        name: {
            "cases": len(rows),
            "mape": 100 * (rows["predicted"] / outcome - 1).abs().mean(),
            "covered": 100 * outcome.between(rows["lower"], rows["upper"]).mean(),
            "revision, %": 100 * (rows["revision"] - 1).abs().mean(),
        }
        for name, outcome in outcomes.items()
    }
    return pd.DataFrame(scores).T.round(1)


def unseen_tables() -> pd.DataFrame:
    """Tables that played no part in the choice of the base path."""
    world = tasks.read("world")
    seen = RegionIndex(list(tasks.read("world_long")["country"].unique()))
    others = world[world["country"].map(seen.find).isna()]
    economy = {"population": "population_persons", "gdp": "gdp_const2015_usd"}
    roles = {"drivers": list(economy.values()), "region_column": "country", **economy}
    tables = {
        "CO2 of the other countries": Dataset.from_frame(others, target="co2_total_mt", **roles),
        "power and heat": Dataset.from_frame(world, target="ghg_electricity_heat_mtco2e", **roles),
        "transport": Dataset.from_frame(world, target="ghg_transport_mtco2e", **roles),
        "agriculture": Dataset.from_frame(world, target="ghg_agriculture_mtco2e", **roles),
    }
    scores = {}
    for name, data in tables.items():
        totals = tested(data, {"auto": "auto"} | RULES, SHORT, first_year=data.last_year - 9)
        scores[name] = tasks.side_by_side({model: rows[rows["actual"] > 0] for model, rows in totals.items()})
    return pd.concat(scores)


def ideas() -> pd.DataFrame:
    """What the sectors, and knowing where a country stands, add."""
    frame = tasks.read("world_long")
    long = tasks.shipped("world_fuel", frame)
    models = {"as it is": "auto", "trend without sectors": Model("auto", trend={"main_weight": 1})}
    on_long = tested(long, models, LONG)
    no_economy = replace(long, roles=long.roles.model_copy(update={"population": None, "gdp": None}))
    on_long |= tested(no_economy, {"without population and gdp": "auto"}, LONG)
    short = tasks.inventories(tasks.read("inventories"))
    on_short = tested(short, models | {"no borrowing": Model("auto", trend={"borrow": False})}, SHORT)
    tables = {"world_long": on_long, "inventories": on_short}
    return pd.concat({name: tasks.side_by_side(totals) for name, totals in tables.items()})


PARTS = (world_long, decades, inventories, alone, governments, given_gdp, real_time, unseen_tables, ideas)
