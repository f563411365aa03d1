"""What users fit, forecast from, save and load."""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd

from co2cast.base_path.trend import Trend
from co2cast.data.dataset import Dataset
from co2cast.data.quality import data_notes
from co2cast.errors import UserError, warn
from co2cast.forecasters import catalog
from co2cast.forecasters.building import TREND, ModelSettings, build, described
from co2cast.forecasters.protocol import Forecaster, is_rule_of_thumb
from co2cast.migrations.settings import with_todays_paths
from co2cast.models.settings import require_count
from co2cast.outlook import cautions, policy
from co2cast.outlook.forecast import Scenarios
from co2cast.outlook.nowcast import Nowcast
from co2cast.outlook.outlook import Outlook
from co2cast.prediction import storage
from co2cast.prediction.answers import answers, with_added_months
from co2cast.prediction.fitting import Method
from co2cast.prediction.steps import FittedModel


class Model:
    """A forecaster whose predictions start from the last known year, add up, and have calibrated bands.

    Args:
        model: A name, such as "auto", "wmtl_growth", "elasticity", "boosting" or "gp"; a `Forecaster`; any
            scikit-learn regressor; or settings, a mapping with a class's import path under "_target_".
        seed: For a named model's randomness. An object keeps its own `random_state`.
        **settings: Changes to the model's settings, as in `Model("wmtl_growth", epochs=40)`.

    Attributes:
        settings: What the forecaster is built from. `Model(model.settings)` is the same model, unfitted.
        tuned_through: The last year that a search for these settings has seen, if there was one. Backtests
            leave out the forecasts that start before it.
    """

    def __init__(self, model: Any = "auto", *, seed: int = 0, **settings: Any) -> None:
        require_count("seed", seed, least=0)
        if isinstance(model, str):
            model = catalog.entry("model", model, seed)
        elif not isinstance(model, Mapping):
            model = described(model)
        elif "_target_" not in model:
            raise UserError('A model\'s settings need "_target_", the import path of its class.')
        default_name = {"name": str(model["_target_"]).rpartition(".")[2]}
        self.settings: ModelSettings = catalog.merged(default_name | with_todays_paths(model), settings)
        self.forecaster = build(self.settings)
        self.tuned_through: int | None = None
        self._trend = _trend_of(self.settings, self.forecaster)
        self._fitted: FittedModel | None = None

    def __repr__(self) -> str:
        return f"Model({self.name!r})" + (f" fitted to {self.data}" if self._fitted else "")

    @property
    def name(self) -> str:
        return self.settings["name"]

    @property
    def method(self) -> Method:
        return Method(self.name, self.forecaster, self._trend)

    @property
    def fitted(self) -> FittedModel:
        """Its fitted parts: `trend`, `response`, `errors` and `months`."""
        if self._fitted is None:
            raise UserError("This model has not been fitted yet. Call fit(data) first.")
        return self._fitted

    @property
    def data(self) -> Dataset:
        """The table it was fitted to. It predicts from each series' history, so it keeps that."""
        return self.fitted.data

    def fit(self, data: Dataset) -> Self:
        """Learn from every row, and calibrate the bands by refitting at earlier origins. Returns the model."""
        warn(data_notes(require_dataset(data)))
        [self._fitted] = self.method.fit_views([data])
        return self

    def forecast(
        self,
        until: int | None = None,
        *,
        scenarios: Scenarios = "trend",
        regions: str | Sequence[str] | None = None,
        levels: float | Sequence[float] = (),
        projections: bool = True,
    ) -> Outlook:
        """Every series of some regions, from the year after each one's last known total.

        Args:
            until: The last year. By default it is twenty years ahead.
            scenarios: A packaged scenario's name; a mapping with the keys of a scenario's file, whose `table` may
                be a DataFrame; a list of those; or a mapping from names to such mappings.
            regions: Names or ISO codes, or "all". By default, those that the dataset reports.
            levels: Bands to add to the 90 % one, as shares or per cent. 0.5 adds `lower_50` and `upper_50`.
            projections: Whether to use the dataset's outside projections. Without them, it is history alone.

        Raises:
            UserError: A scenario, year or target is impossible, or a region that was asked for would start from
                an unconfirmed break in its data. Of many regions, such a one is set aside.
        """
        fitted = self.fitted if projections else self.fitted.history_alone
        outlook = Outlook.of(fitted, until, scenarios, regions, levels)
        policy.require_sound_targets(outlook.dataset)
        warn(cautions.of_forecast(outlook))
        return outlook

    def nowcast(
        self,
        months: pd.DataFrame | None = None,
        *,
        regions: str | Sequence[str] | None = None,
        levels: float | Sequence[float] = (),
    ) -> Nowcast:
        """The years since each region's last total, from whatever months and drivers are known of them.

        Args:
            months: Newer months than its table has, as for `with_months`.
            regions: As for `forecast`.
            levels: As for `forecast`.

        Raises:
            UserError: Nothing is known of any later year in those regions.
        """
        nowcast = Nowcast.of((self if months is None else self.with_months(months)).fitted, regions, levels)
        warn(cautions.of_nowcast(nowcast))
        return nowcast

    def with_months(self, months: pd.DataFrame) -> Self:
        """A copy that knows these months too, without learning anything anew. They replace those that it has.

        Args:
            months: Indicators in any shape that `Dataset.from_frame` takes, in the units that it was fitted to.
        """
        return self.holding(with_added_months(self.fitted, months))

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Each series, with `_lower` and `_upper` for its 90 % band, for each row of drivers.

        Args:
            frame: Region, year and drivers, in the table's own columns and units. Without a region column the
                reported region is meant. An empty driver takes its last known value. With indicators, as rows of
                months or as a year's columns `NAME M01` and so on, a row gets its year's nowcast, and needs no drivers.

        Returns:
            A frame with the same index.
        """
        predicted, notes = answers(self.fitted, frame)
        warn(notes)
        return predicted

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model and its table into a folder, as JSON and plain arrays. `co2cast.load` opens it."""
        storage.write(Path(folder), storage.Stored(self.settings, self.fitted, self.tuned_through))

    def holding(self, fitted: FittedModel) -> Self:
        """A copy with these fitted parts, which must be of its own method."""
        other = copy.copy(self)
        other._fitted = fitted
        return other

    def renamed(self, name: str) -> Self:
        other = copy.copy(self)
        other.settings = self.settings | {"name": name}
        other._fitted = replace(self._fitted, name=name) if self._fitted else None
        return other


def load(folder: str | PathLike[str], *, trusted: Collection[str] | None = None) -> Model:
    """Open a model that `Model.save` wrote, in this release or an earlier one.

    Args:
        folder: The model's folder.
        trusted: Modules beyond co2cast and scikit-learn that the model may import, such as the one with your own
            regressor. By default it may use the models of modules that are imported already.
    """
    stored = storage.read(Path(folder), trusted)
    model = Model(stored.settings).holding(stored.fitted)
    model.tuned_through = stored.tuned_through
    return model


def as_model(model: Any, seed: int = 0) -> Model:
    return model if isinstance(model, Model) else Model(model, seed=seed)


def require_dataset(data: Any) -> Dataset:
    if not isinstance(data, Dataset):
        raise UserError(f"data must be a Dataset, not {type(data).__name__}. Make one with Dataset.from_frame(frame).")
    return data


def _trend_of(settings: ModelSettings, forecaster: Forecaster) -> Trend | None:
    """Every learned model has a trend, unless its settings say `trend: null`. A rule of thumb stays what it is."""
    given = settings.get(TREND, {})
    if given is None or is_rule_of_thumb(forecaster):
        return None
    return Trend.parse(given if isinstance(given, Mapping) else {}, "The model's trend")
