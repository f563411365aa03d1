"""True forecasts that may use what others had projected at the origin."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from benchmarks.accuracy import tasks
from benchmarks.accuracy.true_forecasts import tested
from co2cast import Dataset
from co2cast.data.projections import Projections

TEN_YEARS = range(1, 11)


def with_projections(data: Dataset, projections: pd.DataFrame) -> Dataset:
    points = projections.rename(columns={"country": "region"}).reindex(
        columns=["source", "origin", "region", "column", "year", "value", "growth"]
    )
    return replace(data, projections=Projections.of(points, data.regions, [*data.series, *data.driver_names]))


def governments_projections() -> pd.DataFrame:
    """Each round starts from the inventory of two years before."""
    rounds = tasks.read("official_projections").rename(columns={"series": "column", "projected": "value"})
    return rounds.assign(source="Governments", origin=rounds["round"] - 2).drop(columns="round")


def cases_of(projections: pd.DataFrame, frame: pd.DataFrame, total: str) -> pd.DataFrame:
    """The projected totals that have an outcome within ten years, each path rescaled to the outcome at its origin."""
    outcomes = frame[["country", "year", total]].rename(columns={total: "actual"})
    paths = projections[projections["column"] == total].merge(outcomes).rename(columns={"origin": "fold"})
    at_origin = paths[paths["year"] == paths["fold"]].set_index(["country", "fold"])
    scale = (at_origin["actual"] / at_origin["value"]).rename("scale")
    paths = paths.join(scale, on=["country", "fold"]).rename(columns={"country": "region"})
    paths = paths.assign(predicted=paths["value"] * paths["scale"], horizon=paths["year"] - paths["fold"])
    return paths[paths["horizon"].isin(TEN_YEARS)].dropna(subset=["predicted", "actual"])


def beside_the_source(data: Dataset, frame: pd.DataFrame, projections: pd.DataFrame) -> pd.DataFrame:
    cases = cases_of(projections, frame, data.total)
    first_year = int(cases["year"].min())
    regions = list(cases["region"].unique())
    entrants = {"the source": cases}
    for name, table in {"history alone": data, "blended": with_projections(data, projections)}.items():
        totals = tested(table.reporting(regions), "auto", TEN_YEARS, first_year=first_year)["auto"]
        entrants[name] = totals.merge(cases[["region", "fold", "year"]])
    return pd.DataFrame({name: _scores(rows) for name, rows in entrants.items()}).T.round(2)


def _scores(rows: pd.DataFrame) -> dict[str, float]:
    errors = 100 * (rows["predicted"] / rows["actual"] - 1)
    scores = {"cases": len(rows), "mape": errors.abs().mean(), "too high, %": 100 * (errors > 0).mean()}
    if "lower" in rows:
        scores["covered"] = 100 * rows["actual"].between(rows["lower"], rows["upper"]).mean()
    return scores


def projected_emissions() -> pd.DataFrame:
    inventories = tasks.read("inventories")
    world = tasks.read("world_long")
    tables = {
        "EU governments": beside_the_source(tasks.inventories(inventories), inventories, governments_projections())
    }
    for source, projections in tasks.read("eia_projections").groupby("source"):
        tables[source] = beside_the_source(tasks.shipped("world_fuel", world), world, projections)
    return pd.concat(tables)


def projected_gdp(horizons: Sequence[int] = (1, 3, 5)) -> pd.DataFrame:
    """The shipped priors were learned from these years, so the test starts from priors of zero."""
    data = tasks.shipped("world_fuel", tasks.read("world_long"))
    with_imf = with_projections(data, tasks.read("imf_growth"))
    no_prior = replace(with_imf, constants=data.constants.model_copy(update={"gdp_worth": (0.0, 0.0)}))
    tables = {"history alone": data, "with the IMF, no prior": no_prior, "with the IMF": with_imf}
    return tasks.side_by_side({name: tested(table, "auto", horizons)["auto"] for name, table in tables.items()}, 2)


PARTS = (projected_emissions, projected_gdp)
