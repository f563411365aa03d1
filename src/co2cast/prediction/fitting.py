"""From a forecaster and a trend to a fitted model of each view, with bands from their errors at earlier origins."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from co2cast.base_path.trend import Trend
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.forecasters.protocol import Forecaster, calibration_origins, follows_roles, is_rule_of_thumb
from co2cast.forecasters.replay import Replay
from co2cast.forecasters.response import Response
from co2cast.models.base import State
from co2cast.prediction.steps import FittedModel
from co2cast.scenarios.balances import DriverModel
from co2cast.uncertainty.calibration import calibrate
from co2cast.uncertainty.errors import HORIZONS, MODES, ORIGINS, Errors, Mode
from co2cast.uncertainty.month_errors import learn_months


@dataclass(frozen=True)
class Method:
    """A model before it is fitted."""

    name: str
    forecaster: Forecaster
    trend: Trend | None

    def fit_views(
        self, views: Sequence[Dataset], modes: Collection[Mode] = MODES, with_drivers: bool = True
    ) -> list[FittedModel]:
        """A model of each view, with bands for drivers in these modes. Fits that views have in common are made once.

        Without `with_drivers`, the models are only asked for true forecasts, which need no more than the trend.
        """
        origins = (calibration_origins(self.forecaster) or ORIGINS) if modes else 0
        replay = Replay(views, origins, HORIZONS)
        needs_response = with_drivers or self.trend is None
        states = self.forecaster.fit(replay.views) if needs_response else [{} for _ in replay.views]
        fits = [self.fitted_to(view, state) for view, state in zip(replay.views, states, strict=True)]

        def predict(number: int, rows: Rows) -> np.ndarray:
            fit = fits[number]
            # The bands come from history alone, so that they hold whichever projections a model is given later.
            by_mode = [
                fit.response.predict(fit.data, rows)
                if mode == "known"
                else fit.emissions_from_history(rows, projections=False)
                for mode in modes
            ]
            return np.stack(by_mode, axis=-1)

        models = []
        for view, number, hindcast in zip(views, replay.given, replay.hindcasts(predict, len(modes)), strict=True):
            rows, predicted = hindcast.up_to(view.last_year)
            errors: State = {
                mode: self._calibrated(view, rows, predicted[..., at], mode) for at, mode in enumerate(modes)
            }
            uses_months = view.indicators and not is_rule_of_thumb(self.forecaster)
            months = view.once(learn_months) if uses_months else None
            models.append(replace(fits[number], data=view, errors=errors, months=months))
        return models

    def fitted_to(self, view: Dataset, learned: State) -> FittedModel:
        """A model without bands or months, from what the forecaster has learned from this view."""
        return FittedModel(
            name=self.name,
            data=view,
            response=Response(self.forecaster, learned),
            trend=view.once(self.trend.fit, self.trend) if self.trend else None,
            errors={},
            months=None,
            drivers=partial(view.once, DriverModel.fit),
        )

    def _calibrated(self, view: Dataset, rows: Rows, predicted: np.ndarray, mode: Mode) -> State:
        # The trend errs much as a plain rule does, and so does a forecaster that starts from the last value.
        like_the_rule = self.trend is not None and (mode == "projected" or follows_roles(self.forecaster))
        borrow = self.trend.borrow if self.trend else True
        return calibrate(view, Errors.of(view, rows, predicted, mode), mode, borrow, like_the_rule)
