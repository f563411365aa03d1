"""Projections of the total or of sectors, blended into the path from history."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from co2cast.base_path.outside.pairs import Pairs, Predict, carried, series_columns
from co2cast.base_path.outside.record import Credit
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows


def blended(view: Dataset, rows: Rows, from_history: Predict, credits: Mapping[str, Credit]) -> np.ndarray:
    """Equation 14: (rows, series), the weighted mean of the path from history and the sources' paths."""
    emissions = from_history(rows)
    pairs = Pairs.newest(view, rows, series_columns(view))
    series = pairs.column_numbers(view.series)
    weight = weights(pairs, credits)
    bias = np.array([credits[source].bias for source in pairs.projections.source])[pairs.path]
    gaps = carried(pairs, from_history, bias) - emissions[pairs.row, series]
    moves = np.nan_to_num(weight * gaps)

    # A source's total outranks its sectors. The sectors of a source without a total move the total themselves.
    has_total = pd.Series(series == 0).groupby([pairs.row, pairs.source]).transform("any").to_numpy(bool)
    with_total = pairs.summed(moves * has_total, view.series, len(rows))
    without_total = pairs.summed(moves * ~has_total, view.series, len(rows))
    weight_of_history = 1 - pairs.summed(weight, view.series, len(rows))
    for rule in view.sums:
        of_terms = without_total[:, rule.terms].sum(axis=1)
        without_total[:, rule.total] += weight_of_history[:, rule.total] * of_terms
    return emissions + with_total + without_total


def weights(pairs: Pairs, credits: Mapping[str, Credit]) -> np.ndarray:
    """(pairs,): each path's share of the blend for its row and series."""
    odds = np.array([credits[source].odds for source in pairs.projections.source])
    return pairs.shares(odds[pairs.path])
