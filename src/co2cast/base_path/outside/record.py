"""How far each source of projected emissions is believed, from how its older editions fared beside history alone."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from co2cast.base_path.outside.pairs import Pairs, Predict, carried, series_columns
from co2cast.data.constants import Constants
from co2cast.data.dataset import Dataset
from co2cast.forecasters.change import history
from co2cast.forecasters.change.scale import change


@dataclass(frozen=True)
class Credit:
    odds: float  # a source's weight, over that of history: 1 gives it half of the blend
    bias: float  # how much faster than the outcome its paths grow each year


def credits(view: Dataset, from_history: Predict) -> dict[str, Credit]:
    """The odds and the bias of equation 14, by source."""
    past = Pairs.past(view, series_columns(view))
    cell = past.cells(view.series)
    start = view.start(past.rows)
    soft = history.soft(view)[start][cell]
    actual = view.actual(past.rows)[cell]
    recency = 0.5 ** ((view.last_year - past.rows.year) / view.constants.record_half_life)
    cases = pd.DataFrame(
        {
            "source": past.source,
            "origin": past.start,
            "years": past.until - past.since,
            "too_high": change(actual, carried(past, from_history), soft),
            "history_too_high": change(actual, from_history(past.rows)[cell], soft),
            "weight": recency * history.share(view)[start][cell],
        }
    )
    cases = cases[cases["weight"] > 0].dropna()
    sources = np.unique(view.projections.source).tolist()
    return {source: _credit(cases[cases["source"] == source], view.constants) for source in sources}


def _credit(cases: pd.DataFrame, constants: Constants) -> Credit:
    """Each edition with some years of outcomes moves the prior a part of the way to what the record shows."""
    if cases.empty:
        return Credit(constants.source_odds, constants.source_bias)
    years_seen = cases.groupby("origin")["years"].max()
    editions = (years_seen / constants.business_cycle).clip(upper=1).sum()
    trust = editions / (editions + constants.prior_editions)

    years = cases["years"]
    prior_bias = (1 - trust) * constants.source_bias
    shown_bias = np.average(cases["too_high"] / years, weights=cases["weight"] * years)
    bias = np.clip(prior_bias + trust * shown_bias, -constants.largest_bias, constants.largest_bias)

    # The bias that it has shown is not taken off its errors, so a source that is always too high loses weight.
    error_of_source = _mean_error(cases["too_high"] - prior_bias * years, cases, constants)
    error_of_history = _mean_error(cases["history_too_high"], cases, constants)
    odds = constants.source_odds * (error_of_history / error_of_source) ** (constants.record_power * trust)
    return Credit(min(odds, constants.largest_odds), float(bias))


def _mean_error(errors: pd.Series, cases: pd.DataFrame, constants: Constants) -> float:
    """On the scale of one year ahead. Nobody is better than the data's own revisions."""
    one_year = errors.abs() / cases["years"] ** constants.projected_widening
    return float(np.average(one_year, weights=cases["weight"])) + constants.least_error
