"""Past change in emissions split over the Kaya identity's factors, by the additive LMDI method (Ang, 2005)."""

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset

FACTORS = ("Population", "GDP per head", "Energy per unit of GDP", "Emissions per unit of energy")
COLUMNS = ["region", "from", "to", "factor", "change"]
BASE_YEAR = 1990  # that of most climate targets, where the table reaches back to it


def decompose(dataset: Dataset) -> pd.DataFrame:
    """Per reported region, each factor's contribution. They sum to the change, with no remainder."""
    kaya = dataset.roles.kaya
    names = dataset.driver_names
    records = []
    if kaya is None or not {kaya.population, kaya.gdp, *kaya.energy} <= set(names):
        return pd.DataFrame(columns=COLUMNS)
    for region in np.flatnonzero(dataset.reported):
        drivers = pd.DataFrame(dataset.drivers[region], dataset.years, names)
        energy = drivers[sorted(kaya.energy)].sum(axis=1, skipna=False)
        emissions = pd.Series(dataset.emissions[region, :, 0], dataset.years)
        levels = pd.concat([drivers[kaya.population], drivers[kaya.gdp], energy, emissions], axis=1)
        levels = levels[(levels > 0).all(axis=1)]
        if (levels.index >= BASE_YEAR).sum() > 1:
            levels = levels.loc[BASE_YEAR:]
        if len(levels) > 1:
            span = {"region": dataset.regions[region], "from": levels.index[0], "to": levels.index[-1]}
            parts = contributions(levels.iloc[0].to_numpy(), levels.iloc[-1].to_numpy())
            records += [span | {"factor": factor, "change": part} for factor, part in zip(FACTORS, parts, strict=True)]
    return pd.DataFrame(records, columns=COLUMNS)


def contributions(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Each factor's contribution, from the population, GDP, energy and emissions at two dates."""
    growth = np.log(after / before)
    log_mean = (after[-1] - before[-1]) / growth[-1] if growth[-1] else after[-1]
    return log_mean * np.diff(growth, prepend=0)
