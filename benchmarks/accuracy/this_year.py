"""This year's emissions of every country of `world_long`, and of their sum, with nine months known."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.accuracy import tasks
from co2cast import Dataset, Model
from co2cast.forecasters import catalog
from co2cast.outlook.samples import summed_futures

YEARS = range(2016, 2025)
MONTHS_KNOWN = 9
# The shipped priors have seen the test years. With these, a forecast of GDP is worth only what its record shows.
NO_PRIORS = {"gdp_worth": (0.0, 0.0), "untold_gdp_worth": (0.0, 0.0)}


def this_year() -> pd.DataFrame:
    """`miss` is the mean absolute error of the summed growth, in points. The recipe has power and one IMF edition."""
    power = tasks.read("monthly_power")
    fuels = pd.concat([tasks.read("monthly_fuel"), tasks.read("monthly_india")]).replace({"Türkiye": "Turkey"})
    all_months = world(fuels.merge(power, how="outer"))
    power_alone = world(power)
    editions = tasks.read("imf_growth")

    entrants = {
        "fuels, power and the IMF": nowcasts(with_projections(without_priors(all_months), editions)),
        "fuels and power": nowcasts(without_priors(all_months)),
        "the recipe's inputs, without priors": as_fetched(without_priors(power_alone), editions),
        "the recipe's inputs, with priors": as_fetched(power_alone, editions),
    }
    scores = {name: scored(rows) for name, rows in entrants.items()}
    return pd.DataFrame(scores | global_carbon_project(entrants["fuels and power"])).T.round(2)


def world(months: pd.DataFrame) -> Dataset:
    roles = catalog.entry("data", "world_fuel") | {"region": "all"}
    return Dataset.from_frame(tasks.read("world_long"), months=months, **roles)


def without_priors(data: Dataset) -> Dataset:
    return replace(data, constants=data.constants.model_copy(update=NO_PRIORS))


def with_projections(data: Dataset, editions: pd.DataFrame) -> Dataset:
    """The same table, which keeps its months and its priors."""
    return replace(data, projections=tasks.shipped("world_fuel", tasks.read("world_long"), editions).projections)


def as_fetched(data: Dataset, editions: pd.DataFrame) -> pd.DataFrame:
    """Each year with its own edition alone, so that nothing can be learned from earlier ones."""
    by_year = [nowcasts(with_projections(data, editions[editions["origin"] == year - 1]), [year]) for year in YEARS]
    return pd.concat(by_year)


def nowcasts(data: Dataset, years: Sequence[int] = YEARS) -> pd.DataFrame:
    """The total of each country and year, and of their sum, from the year before."""
    views = [data.as_of(year - 1) for year in years]
    fits = Model("auto").method.fit_views(views, ["projected"], with_drivers=False)
    regions = np.flatnonzero(data.pooled)
    tables = []
    for year, fit in zip(years, fits, strict=True):
        rows = data.rows(regions, np.full(len(regions), year))
        spread = fit.with_months_of(data.as_of(year - 1, (year, MONTHS_KNOWN)), fit.from_history(rows))
        countries = pd.DataFrame(spread.columns([0]))
        countries["actual"] = data.actual(rows)[:, 0]
        countries["before"] = data.emissions[regions, data.position(year - 1), 0]
        countries["has"] = _kinds_of_months(data, regions, year)

        lower, upper = np.quantile(summed_futures(spread, regions.tolist(), year - 1).paths[:, 0, 0], [0.05, 0.95])
        summed = countries[["predicted", "actual", "before"]].sum().to_dict()
        tables += [countries, pd.DataFrame([summed | {"has": "sum", "year": year, "lower": lower, "upper": upper}])]
    return pd.concat(tables, ignore_index=True)


def scored(rows: pd.DataFrame) -> dict[str, float]:
    rows = rows.assign(
        mape=100 * (rows["predicted"] / rows["actual"] - 1).abs(),
        covered=100 * rows["actual"].between(rows["lower"], rows["upper"]),
        miss=100 * (rows["predicted"] - rows["actual"]).abs() / rows["before"],
        half_width=50 * (rows["upper"] - rows["lower"]) / rows["before"],
    )
    countries = rows[rows["has"] != "sum"]
    summed = rows[rows["has"] == "sum"]
    scores = {"cases": len(countries), "mape": countries["mape"].mean(), "covered": countries["covered"].mean()}
    for kind, cases in countries.groupby("has"):
        scores |= {f"{kind}: mape": cases["mape"].mean(), f"{kind}: covered": cases["covered"].mean()}
    return scores | {f"world: {name}": summed[name].mean() for name in ("miss", "covered", "half_width")}


def global_carbon_project(ours: pd.DataFrame) -> dict[str, dict[str, float]]:
    """Its November projection, against the growth that it first reported, and that of the countries' sum today."""
    published = tasks.read("gcp_projections").set_index("year").loc[list(YEARS)]
    summed = ours[ours["has"] == "sum"].set_index("year")
    outcomes = {"first": published["first_actual_pct"], "today's": 100 * (summed["actual"] / summed["before"] - 1)}
    with_range = published.dropna()
    low = with_range["low_pct"]
    high = with_range["high_pct"]
    return {
        f"Global Carbon Project, {name} outcome": {
            "world: miss": (published["projected_pct"] - growth).abs().mean(),
            "world: covered": 100 * growth[with_range.index].between(low, high).mean(),
            "world: half_width": (high - low).mean() / 2,
        }
        for name, growth in outcomes.items()
    }


def _kinds_of_months(data: Dataset, regions: np.ndarray, year: int) -> np.ndarray:
    months = data.months[regions, data.position(year - 1)] + data.months[regions, data.position(year)]
    count = np.isfinite(months).any(axis=1).sum(axis=1)
    return np.select([count > 1, count == 1], ["fuels", "power"], "no months")
