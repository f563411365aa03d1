"""The sources of projected emissions as entrants, beside models and rules of thumb."""

from collections.abc import Collection, Iterator

import numpy as np
import pandas as pd

from co2cast.base_path.outside.pairs import Pairs, rescaled
from co2cast.data.dataset import Dataset
from co2cast.evaluation.leaderboard import leaderboard, row_keys
from co2cast.evaluation.track_record import KEYS, as_it_stood
from co2cast.forecasters.change import history


def source_predictions(dataset: Dataset) -> pd.DataFrame:
    """Every edition's figures that have an outcome, each path scaled to the table at its origin, which is its `fold`.

    A path that starts after its origin cannot be scaled there, and is left out.
    """
    past = Pairs.past(dataset, dataset.series)
    past = past.only((past.since == past.start) & dataset.reported[past.rows.region])
    cell = past.cells(dataset.series)
    is_signed = history.signed(dataset)[dataset.start(past.rows)][cell]
    at_origin = dataset.actual(past.rows_in(past.start))[cell]
    table = {
        "model": past.source,
        "region": dataset.names(past.rows.region),
        "target": past.column,
        "year": past.rows.year,
        "horizon": past.rows.year - past.start,
        "fold": past.start,
        "actual": dataset.actual(past.rows)[cell],
        "predicted": rescaled(past.level(past.rows.year), past.level(past.start), at_origin, is_signed),
    }
    return pd.DataFrame(table).dropna().assign(lower=np.nan, upper=np.nan)


def source_leaderboard(predictions: pd.DataFrame, dataset: Dataset, baselines: Collection[str]) -> pd.DataFrame:
    """For each `source`, a leaderboard of it and all the entrants of `predictions`, on the cases that it covers."""
    tested = predictions[row_keys(predictions)].drop_duplicates()
    boards = []
    for source, its_cases in source_predictions(dataset).merge(tested).groupby("model"):
        name = f"{source} (source)" if source in set(predictions["model"]) else source
        together = pd.concat([predictions, its_cases.assign(model=name)], ignore_index=True)
        boards.append(leaderboard(together, dataset, baselines))
        boards[-1].insert(0, "source", source)
    return pd.concat(boards, ignore_index=True) if boards else pd.DataFrame(columns=["source"])


def editions_on_record(dataset: Dataset) -> Iterator[pd.DataFrame]:
    """Each edition as a forecast for `track_record`, with what the rules of thumb said at its origin."""
    predictions = source_predictions(dataset)
    for origin in predictions["fold"].unique():
        editions = predictions[predictions["fold"] == origin]
        # No driver of a later year was known to a source, so none of its figures is a nowcast.
        stood = as_it_stood(dataset.as_of(origin), dataset.last_year).assign(kind="forecast")
        yield editions.merge(stood, on=KEYS).assign(scenario="trend", run="", made="")
