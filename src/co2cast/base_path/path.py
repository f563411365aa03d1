"""Step 2, the base path: where emissions (B) and their drivers (x0) head when nothing is stated."""

from dataclasses import dataclass

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows


@dataclass(frozen=True)
class BasePath:
    """Each region's rows are consecutive years, from the one after its last total."""

    rows: Rows  # with the drivers x0
    emissions: np.ndarray  # (rows, series): B
    nowcast_through: np.ndarray  # (rows,): the last year that months tell of, or else that of the last total

    def drivers_in(self, view: Dataset, year: np.ndarray) -> np.ndarray:
        """(rows, drivers): for each row, its region's drivers in another `year` (rows, drivers)."""
        last_known = view.filled_drivers[self.rows.region, -1]
        return _in_year(view, self.rows, self.rows.drivers, year, last_known)

    def emissions_in(self, view: Dataset, year: np.ndarray) -> np.ndarray:
        """(rows, series): the same for emissions."""
        region = self.rows.region[:, None]
        last_known = view.emissions[region, view.origins[self.rows.region, -1], np.arange(len(view.series))]
        return _in_year(view, self.rows, self.emissions, year, last_known)


def years_ahead(view: Dataset, regions: np.ndarray, until: np.ndarray | int) -> Rows:
    """The rows of each region from the year after its last total. `until` may differ by region."""
    last = view.last_total_years[regions]
    counts = np.maximum(until - last, 0)
    region = regions.repeat(counts)
    first_row = (counts.cumsum() - counts).repeat(counts)
    year = last.repeat(counts) + 1 + np.arange(len(region)) - first_row
    return view.rows(region, year)


def years_up_to(view: Dataset, wanted: Rows) -> tuple[Rows, np.ndarray]:
    """The consecutive rows that lead up to some later ones, and the numbers of those among them."""
    regions, region_of_row = np.unique(wanted.region, return_inverse=True)
    until = np.zeros(len(regions), int)
    np.maximum.at(until, region_of_row, wanted.year)
    rows = years_ahead(view, regions, until)
    first_row = np.searchsorted(rows.region, wanted.region)
    return rows, first_row + wanted.year - view.last_total_years[wanted.region] - 1


def continued(rows: Rows, path: np.ndarray, known: np.ndarray, signed: np.ndarray | bool = False) -> np.ndarray:
    """Equation 5: the known values, and after the last of them the changes of `path`. Arrays are (rows, columns).

    Changes carry over in proportion, or as amounts where a column is `signed` or not positive.
    """
    row_number = np.arange(len(rows))[:, None]
    anchor = np.maximum.accumulate(np.where(np.isfinite(known), row_number, -1), axis=0)
    has_anchor = (anchor >= 0) & (rows.region[anchor] == rows.region[:, None])
    known_then = np.take_along_axis(known, anchor, axis=0)
    path_then = np.take_along_axis(path, anchor, axis=0)

    is_proportional = ~np.asarray(signed) & (path_then > 0) & (known_then >= 0)
    ratio = np.divide(path, path_then, out=np.ones(path.shape), where=is_proportional)
    moved = np.where(is_proportional, known_then * ratio, known_then + np.nan_to_num(path - path_then))
    return np.where(has_anchor, moved, path)


def _in_year(view: Dataset, rows: Rows, values: np.ndarray, year: np.ndarray, last_known: np.ndarray) -> np.ndarray:
    """A year before the path takes the last known value, and a year after the row takes the row's own."""
    years_back = np.maximum(rows.year[:, None] - year, 0)
    row_number = np.maximum(np.arange(len(rows))[:, None] - years_back, 0)
    is_on_path = year > view.last_total_years[rows.region, None]
    return np.where(is_on_path, np.take_along_axis(values, row_number, axis=0), last_known)
