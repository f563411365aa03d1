"""Any learner as a forecaster that maps a year's drivers to its emissions, one fit per reported region."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.errors import UserError
from co2cast.models import scaling
from co2cast.models.base import State, Table

if TYPE_CHECKING:
    from co2cast.models.regressor import StagedRegressor, TableRegressor


class Levels:
    pooled = False
    calibration_origins = 10  # fits on far fewer years would err in a way that the final one does not

    def __init__(self, learner: "TableRegressor") -> None:
        self.learner = learner

    def fit(self, views: Sequence[Dataset]) -> list[State]:
        tables, typical = _tables(views)
        return _states(typical, self.learner.fit_tables(tables))

    def predict(self, state: State, view: Dataset, rows: Rows) -> np.ndarray:
        predicted = np.full((len(rows), len(view.series)), np.nan)
        for region in np.unique(rows.region):
            if fitted := state.get(str(region)):
                here = np.flatnonzero(rows.region == region)
                drivers = _usable(view, rows.drivers[here], fitted["typical"])
                predicted[here] = 0.0  # for the sums that are added up later
                predicted[np.ix_(here, np.array(view.tasks))] = self.learner.predict_with(fitted, drivers)
        return predicted


class StagedLevels(Levels):
    learner: "StagedRegressor"

    def fit_in_stages(self, views: Sequence[Dataset], epochs: Sequence[int]) -> Iterator[list[State]]:
        tables, typical = _tables(views)
        for fitted in self.learner.fit_in_stages(tables, epochs):
            yield _states(typical, fitted)


def _tables(views: Sequence[Dataset]) -> tuple[list[Table], list[dict[int, np.ndarray]]]:
    """A training table per view and region, and the mean and spread of each one's drivers."""
    tables = []
    typical = []
    for view in views:
        if not view.driver_names:
            raise UserError("This model needs drivers, and the dataset names none. Name some, or use the model auto.")
        scalings = {}
        for region in np.flatnonzero(view.reported & view.has_total).tolist():
            known = view.known[region, :, 0]
            drivers = view.filled_drivers[region, known]
            scalings[region] = np.nan_to_num(scaling.standard(drivers))
            inputs = _usable(view, drivers, scalings[region])
            targets = view.emissions[region, known][:, view.tasks]
            tables.append((inputs, targets))
        typical.append(scalings)
    return tables, typical


def _states(typical: list[dict[int, np.ndarray]], fitted: list[State]) -> list[State]:
    fits = iter(fitted)
    states = []
    for scalings in typical:
        states.append({str(region): next(fits) | {"typical": scales} for region, scales in scalings.items()})
    return states


def _usable(view: Dataset, drivers: np.ndarray, typical: np.ndarray) -> np.ndarray:
    """The drivers as a learner can use them.

    Before a driver's first value there is nothing to carry forward, so it takes its training mean. A driver that
    barely moved in training is held near that mean, or it would blow the prediction up.
    """
    mean, spread = typical
    reach = view.constants.furthest_driver * spread
    filled = np.where(np.isfinite(drivers), drivers, mean)
    return filled.clip(mean - reach, mean + reach)
