"""A forecast in the IAMC format, which pyam and the scenario databases read."""

import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.outlook.forecast import Forecast
from co2cast.reporting.iamc_names import unit_of, variables_of

MODEL = "co2cast"
BOUNDS = {"lower": "5th Percentile", "upper": "95th Percentile"}
NEGLIGIBLE = 1e-9  # of the total


def iamc_table(outlook: Forecast) -> pd.DataFrame:
    """Model, Scenario, Region, Variable, Unit and a column for each year, known or forecast.

    The total's band would not add up with its parts, so it lies apart from them, under `Uncertainty`.
    """
    dataset = outlook.dataset
    frame = outlook.frame
    keys = ["scenario", "region", "year"]
    past = _history(dataset, outlook.places).merge(frame[["scenario"]].drop_duplicates(), how="cross")
    ahead = frame.pivot(index=keys, columns="target", values="predicted")
    variables = variables_of(dataset)
    values = pd.concat([past.set_index(keys), ahead]).reindex(columns=list(variables))
    if dataset.parts:
        values = _with_remainder(values, dataset)
    units = {variable: unit_of(dataset, series, variable) for series, variable in variables.items()}
    values = values.rename(columns=variables)
    total = variables[dataset.total]
    of_total = frame[frame["target"] == dataset.total].set_index(keys)
    for bound, name in BOUNDS.items():
        values[f"Uncertainty|{total}|{name}"] = of_total[bound]
        units[f"Uncertainty|{total}|{name}"] = units[total]
    table = values.rename_axis(columns="Variable").stack().dropna().unstack("year").reset_index()
    table.insert(3, "Unit", table["Variable"].map(units))
    table.insert(0, "Model", MODEL)
    return table.rename(columns={"scenario": "Scenario", "region": "Region"}).rename_axis(columns=None)


def _history(dataset: Dataset, places: list[str]) -> pd.DataFrame:
    """The years with a known total."""
    tables = [
        pd.DataFrame(dataset.emissions_of(place), columns=list(dataset.series)).assign(region=place, year=dataset.years)
        for place in places
    ]
    return pd.concat(tables).dropna(subset=dataset.total)


def _with_remainder(values: pd.DataFrame, dataset: Dataset) -> pd.DataFrame:
    """The residual takes up publishers' rounding and gaps too, since pyam checks sums to five digits."""
    total = values[dataset.total]
    left = total - values[list(dataset.roles.parts)].sum(axis=1)
    left = left.mask(left.abs() <= NEGLIGIBLE * total.abs(), 0.0)
    return values.assign(**{dataset.roles.residual: left.where(left.ne(0).groupby("region").transform("any"))})
