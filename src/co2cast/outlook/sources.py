"""Each source's projection beside the forecast, with the odds that it holds."""

import numpy as np
import pandas as pd

from co2cast.base_path.outside.emissions import weights
from co2cast.base_path.outside.pairs import Pairs, rescaled, series_columns
from co2cast.data.dataset import Dataset
from co2cast.forecasters.change import history
from co2cast.prediction.steps import FittedModel
from co2cast.uncertainty.bands import Spread

COLUMNS = ["source", "region", "target", "year", "value", "weight", "probability"]


def projections_table(model: FittedModel, spread: Spread) -> pd.DataFrame:
    """For the rows of the base path's `spread`, in the years that a source's newest edition covers."""
    data = model.data
    pairs = Pairs.newest(data, spread.rows, data.series)
    pairs = pairs.only(pairs.until == pairs.rows.year)
    if not len(pairs):
        return pd.DataFrame(columns=COLUMNS)
    value = _published(model, pairs)
    is_blended = np.isin(pairs.column, series_columns(data))
    table = {
        "source": pairs.source,
        "region": data.names(pairs.rows.region),
        "target": pairs.column,
        "year": pairs.rows.year,
        "value": value,
        "weight": weights(pairs, model.outside.credits) * is_blended if model.outside else 0.0,
        "probability": _odds_of_ending_below(spread, pairs, value),
    }
    return pd.DataFrame(table).dropna(subset="value").sort_values(COLUMNS[:4], ignore_index=True)


def driver_editions(data: Dataset, regions: list[int]) -> list[tuple[str, str]]:
    """Each source and driver that is projected for these regions, beyond their last totals."""
    newest = data.projections.newest
    is_ahead = newest.last_year > data.last_total_years[newest.region]
    chosen = newest.only(is_ahead & np.isin(newest.region, regions) & np.isin(newest.column, data.driver_names))
    return sorted(set(zip(chosen.source.tolist(), chosen.column.tolist(), strict=True)))


def _published(model: FittedModel, pairs: Pairs) -> np.ndarray:
    """The source's figure, scaled to the table at its origin. One that starts later is scaled to history alone."""
    data = model.data
    cell = pairs.cells(data.series)
    projections = pairs.projections
    anchor = np.maximum(projections.origin, projections.first_year)[pairs.path]
    # Where the anchor year is unknown, the changes count from the year that the forecast's own do.
    known = data.actual(pairs.rows_in(anchor))[cell]
    is_known = np.isfinite(known) & (anchor >= data.years[0])
    anchor = np.where(is_known, anchor, pairs.since)
    from_history = model.emissions_from_history(pairs.rows_in(anchor), projections=False)[cell]
    is_signed = history.signed(data)[data.start(pairs.rows)][cell]
    return rescaled(
        pairs.level(pairs.rows.year), pairs.level(anchor), np.where(is_known, known, from_history), is_signed
    )


def _odds_of_ending_below(spread: Spread, pairs: Pairs, value: np.ndarray) -> np.ndarray:
    data = spread.view
    series = pairs.column_numbers(data.series)
    projected_rows = np.flatnonzero(np.isin(spread.rows.region, pairs.rows.region))
    probability = np.full(len(pairs), np.nan)
    for here, paths in spread.only(projected_rows).paths(data.constants.paths, seed=0):
        row_numbers = projected_rows[here]
        its_pairs = np.flatnonzero(np.isin(pairs.row, row_numbers))
        drawn = paths[:, np.searchsorted(row_numbers, pairs.row[its_pairs]), series[its_pairs]]
        probability[its_pairs] = (drawn <= value[its_pairs]).mean(axis=0)
    return probability
