"""What others expect of an open year's GDP."""

import numpy as np

from co2cast.base_path.outside.pairs import ratio
from co2cast.data.dataset import Dataset
from co2cast.forecasters.change.scale import recent_mean


def forecast_growth(view: Dataset, region: np.ndarray, origin: np.ndarray, year: np.ndarray) -> np.ndarray:
    """(rows,): the relative change of GDP in `year`, by the newest editions at each row's origin; NaN if none has it.

    Several sources are averaged.
    """
    growth = np.full(len(region), np.nan)
    of_gdp = view.projections.only(view.projections.column == view.roles.gdp)
    if not len(of_gdp):
        return growth
    for each_origin in np.unique(origin):
        paths = of_gdp.as_of(each_origin).newest
        rows = np.flatnonzero(origin == each_origin)
        has_year = (paths.first_year < year[rows, None]) & (year[rows, None] <= paths.last_year)
        row, path = np.nonzero(has_year & (paths.region == region[rows, None]))
        row = rows[row]
        of_source = ratio(paths.level(path, year[row]), paths.level(path, year[row] - 1)) - 1
        sources = np.bincount(row, minlength=len(region))
        np.divide(np.bincount(row, of_source, len(region)), sources, out=growth, where=sources > 0)
    return growth


def recent_growth(view: Dataset) -> np.ndarray:
    """(regions, years): the recent yearly change of GDP, up to each year."""
    gdp = view.drivers[..., [view.driver_names.index(view.roles.gdp)]]
    before = np.pad(gdp[:, :-1], ((0, 0), (1, 0), (0, 0)), constant_values=np.nan)
    rates = np.divide(gdp - before, before, out=np.full(gdp.shape, np.nan), where=before > 0)
    fastest = view.constants.fastest_growth
    return recent_mean(rates.clip(-fastest, fastest), view.constants.trend_half_life)[..., 0]
