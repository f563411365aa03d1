"""The one maker of numbers: in a backtest, a trial, a forecast, a promotion and a served request."""

import copy
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from co2cast.analysis import policy
from co2cast.data.breaks import Break
from co2cast.data.checks import BOUNDS
from co2cast.data.confirmations import with_confirmed_values
from co2cast.data.dataset import Dataset
from co2cast.data.frames import with_months
from co2cast.data.quality import data_notes
from co2cast.data.rows import Rows
from co2cast.data.year_breaks import find_breaks
from co2cast.drivers.links import Links, learn_elasticities
from co2cast.drivers.paths import path_from_origin
from co2cast.drivers.trends import damped_trend
from co2cast.errors import UserError, warn
from co2cast.forecasters import catalog
from co2cast.forecasters.building import ModelSettings, build, described
from co2cast.forecasters.months.doubts import Doubts
from co2cast.forecasters.protocol import calibration_origins, follows_roles, is_rule_of_thumb, trend_of
from co2cast.forecasters.replay import Replay
from co2cast.models.base import State
from co2cast.models.settings import require_count
from co2cast.prediction import cautions, from_months, storage
from co2cast.prediction.answers import answers
from co2cast.prediction.bands import Spread
from co2cast.prediction.base_path import BasePath
from co2cast.prediction.calibration import calibrate, of_the_rule
from co2cast.prediction.coherence import coherent
from co2cast.prediction.errors import HORIZONS, MODES, ORIGINS, Errors, Mode
from co2cast.prediction.nowcast import Nowcast
from co2cast.prediction.outlook import Outlook, Scenarios
from co2cast.prediction.start import Start

CHUNK_ROWS = 20_000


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
        self.settings: ModelSettings = catalog.merged(default_name | dict(model), settings)
        self.forecaster = build(self.settings)
        self.tuned_through: int | None = None
        self.state: State = {}
        self._data: Dataset | None = None

    def __repr__(self) -> str:
        return f"Model({self.name!r})" + (f" fitted to {self._data}" if self._data else "")

    @property
    def name(self) -> str:
        return self.settings["name"]

    @property
    def data(self) -> Dataset:
        """The table it was fitted to. It predicts from each series' history, so it keeps that."""
        if self._data is None:
            raise UserError("This model has not been fitted yet. Call fit(data) first.")
        return self._data

    def fit(self, data: Dataset) -> Self:
        """Learn from every row, and calibrate the bands by refitting at earlier origins. Returns the model."""
        warn(data_notes(require_dataset(data)))
        [fitted] = self.fit_views([data])
        self.__dict__ = fitted.restored(fitted.data, fitted.state).__dict__
        return self

    def forecast(
        self,
        until: int | None = None,
        *,
        scenarios: Scenarios = "trend",
        regions: str | Sequence[str] | None = None,
        levels: float | Sequence[float] = (),
    ) -> Outlook:
        """Every series of some regions, from the year after each one's last known total.

        Args:
            until: The last year. By default it is twenty years ahead.
            scenarios: A packaged scenario's name; a mapping with the keys of a scenario's file, whose `table` may
                be a DataFrame; a list of those; or a mapping from names to such mappings.
            regions: Names or ISO codes, or "all". By default, those that the dataset reports.
            levels: Bands to add to the 90 % one, as shares or per cent. 0.5 adds `lower_50` and `upper_50`.

        Raises:
            UserError: A scenario, year or target is impossible, or a region that was asked for would start from
                an unconfirmed break in its data. Of many regions, such a one is set aside.
        """
        outlook = Outlook.of(self, until, scenarios, regions, levels)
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
        nowcast = Nowcast.of(self if months is None else self.with_months(months), regions, levels)
        warn(cautions.of_nowcast(nowcast))
        return nowcast

    def with_months(self, months: pd.DataFrame) -> Self:
        """A copy that knows these months too, without learning anything anew. They replace those that it has.

        Args:
            months: Indicators in any shape that `Dataset.from_frame` takes, in the units that it was fitted to.
        """
        return self.restored(with_months(with_confirmed_values(self.data), months), self.state)

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Each series, with `_lower` and `_upper` for its 90 % band, for each row of drivers.

        Args:
            frame: Region, year and drivers, in the table's own columns and units. Without a region column the
                reported region is meant. An empty driver takes its last known value. With indicators, as rows of
                months or as a year's columns `NAME M01` and so on, a row gets its year's nowcast, and needs no drivers.

        Returns:
            A frame with the same index.
        """
        predicted, notes = answers(self, frame)
        warn(notes)
        return predicted

    def save(self, folder: str | PathLike[str]) -> None:
        """Write the model and its table into a folder, as JSON and plain arrays. `co2cast.load` opens it."""
        storage.write(
            Path(folder),
            storage.Stored(self.settings, self.data, self.state | {"links": self._elasticities()}, self.tuned_through),
        )

    @property
    def output_columns(self) -> list[str]:
        return [self.data.series[series] + suffix for series in self.data.shown for suffix in ("", *BOUNDS)]

    @cached_property
    def regions(self) -> tuple[str, ...]:
        """The regions it answers for."""
        region = np.flatnonzero(self.data.has_total)
        rows = self.data.rows(region, np.full(len(region), self.data.last_year))
        return tuple(self.data.names(region[np.isfinite(self.yearly.central(rows)[:, 0])]))

    @cached_property
    def breaks(self) -> list[Break]:
        """The unconfirmed jumps in the table that a forecast would start from."""
        return find_breaks(self.data)

    @cached_property
    def doubts(self) -> Doubts | None:
        """Which of its months are left out, if it uses months."""
        return Doubts.of(self.data, self.state["months"]["scales"]) if "months" in self.state else None

    @cached_property
    def months_left_out(self) -> list[Break]:
        return self.doubts.left_out() if self.doubts else []

    def month_breaks(self, places: Collection[str]) -> list[Break]:
        """Why no nowcast can be made of some of these regions or groups."""
        return self.doubts.breaks(places) if self.doubts else []

    @cached_property
    def open_through(self) -> np.ndarray:
        """(regions,): the last year of which it knows a driver or months, or else that of the last total."""
        data = self.data
        of_drivers = np.where(np.isfinite(data.drivers).any(axis=-1) & data.has_total[:, None], data.years, 0)
        return np.maximum(of_drivers.max(axis=1), self.links.nowcast_through)

    @property
    def backtested_horizon(self) -> int:
        """How many years ahead its bands rest on observed errors."""
        return int(np.count_nonzero(self.state["bands"]["projected"]["counts"][:, 0]))

    @property
    def borrowed(self) -> bool:
        """Whether it also learned from the packaged table, as the models of a short table do."""
        return any(
            np.any(each.get("borrowed", 0)) for each in (self.state.get("trend", {}), *self.state["bands"].values())
        )

    def fit_views(self, views: Sequence[Dataset], modes: Collection[Mode] = MODES) -> list[Self]:
        """A fitted copy for each view, with bands for drivers in these modes. Fits in common are made once."""
        origins = (calibration_origins(self.forecaster) or ORIGINS) if modes else 0
        replay = Replay(views, origins, HORIZONS)
        fits = [self.fitted_to(*fit) for fit in zip(replay.views, self.forecaster.fit(replay.views), strict=True)]

        def predict(number: int, rows: Rows) -> np.ndarray:
            fit = fits[number]
            return np.stack(
                [fit.central(rows if mode == "known" else path_from_origin(fit.links, rows).rows) for mode in modes], -1
            )

        fitted = []
        for view, number, hindcast in zip(views, replay.given, replay.hindcasts(predict, len(modes)), strict=True):
            rows, predicted = hindcast.up_to(view.last_year)
            errors = {mode: Errors.of(view, rows, predicted[..., at], mode) for at, mode in enumerate(modes)}
            borrow = self._trend.borrow if self._trend else True
            bands = {mode: calibrate(view, errors[mode], mode, borrow, bool(self._trend)) for mode in modes}
            state = fits[number].state | {"bands": bands}
            if view.indicators and not is_rule_of_thumb(self.forecaster):
                state["months"] = view.once(from_months.learn)
            fitted.append(self.restored(view, state))
        return fitted

    def renamed(self, name: str) -> Self:
        other = copy.copy(self)
        other.settings = self.settings | {"name": name}
        return other

    def fitted_to(self, view: Dataset, learned: State) -> Self:
        """A copy, without bands, that predicts from what its forecaster learned from this view."""
        trend = view.once(self._trend.fit, self._trend) if self._trend else {}
        return self.restored(view, {"forecaster": learned, "trend": trend, "bands": {}})

    def restored(self, data: Dataset, state: State) -> Self:
        """A copy with this state and table, which must hold the rows that the state was learned from."""
        other = copy.copy(self)
        for name in vars(self):
            if isinstance(getattr(type(self), name, None), cached_property):
                delattr(other, name)
        other._data, other.state = data, state
        return other

    @cached_property
    def links(self) -> Links:
        """How its drivers move when they are not known."""
        data = self.data
        trend = self._base_path.drivers if self._base_path else partial(damped_trend, data)
        return Links(data, trend, self._elasticities, self.start.through if self.start else data.last_total_years)

    def central(self, rows: Rows, joined: bool = True) -> np.ndarray:
        """(rows, series). A forecaster that does not start from the last known value is shifted, in later years,
        by what it misses there. Without `joined`, such a method is as it was published."""
        if self._base_path:
            return self._base_path.settle(self._raw(rows), rows)
        predicted = coherent(self._joined(rows) if joined else self._raw(rows), self.data, rows)
        return self.start.carried(predicted, rows) if self.start else predicted

    def spread(self, rows: Rows, unknown: np.ndarray, joined: bool = True) -> Spread:
        """The central prediction with its bands and paths. `unknown` is as in `Spread`."""
        spread = Spread.of(self.data, rows, self.central(rows, joined), unknown, self.state["bands"])
        return self.start.leading(spread) if self.start else spread

    def spread_from_months(self, view: Dataset, rows: Rows, unknown: np.ndarray, joined: bool = True) -> Spread:
        """The same for rows of open years, from their own drivers and the months that `view` shows."""
        yearly = self.yearly.restored(view, self.yearly.state).spread(rows, unknown, joined)
        return from_months.combined(yearly, self.state["months"]) if "months" in self.state else yearly

    @cached_property
    def yearly(self) -> Self:
        """The model as it would be without its months."""
        return self.restored(self.data, {key: value for key, value in self.state.items() if key != "months"})

    @cached_property
    def start(self) -> Start | None:
        """The nowcast that its forecasts start from, if any region has months after its last total."""
        return Start.of(self.yearly, self.state["months"], self.doubts.sound_months) if self.doubts else None

    @property
    def _base_path(self) -> BasePath | None:
        """Not kept: it refers back to the model, whose view would then outlive it until a collection."""
        data, trend = self.data, self.state.get("trend")
        if not (follows_roles(self.forecaster) and data.constants.bookkeeping):
            return None
        head = partial(self._trend.predict, trend, data) if trend else None
        return BasePath(data, self._raw, head, self.start.carried if self.start else None)

    @property
    def _trend(self) -> Any:
        return trend_of(self.forecaster)

    def _elasticities(self) -> State:
        """They are learned when first needed, which most backtests never do, and stored with the model."""
        if "links" not in self.state:
            self.state["links"] = learn_elasticities(self.data)
        return self.state["links"]

    def _joined(self, rows: Rows) -> np.ndarray:
        data = self.data
        # Each region's last known year of each series, once.
        regions, of_row = np.unique(rows.region, return_inverse=True)
        ends = data.origins[regions, -1]
        keys, at = np.unique(regions[:, None] * len(data.years) + ends, return_inverse=True)
        year = data.years[keys % len(data.years)]
        last = data.rows(keys // len(data.years), year, origin=year)
        raw, in_last = np.split(self._raw(Rows.join([rows, last])), [len(rows)])
        missed = np.nan_to_num(data.actual(last) - in_last)[at.reshape(ends.shape), np.arange(len(data.series))]
        later = rows.year[:, None] > data.years[ends][of_row]
        return raw + np.where(later, missed[of_row], 0.0)

    def _raw(self, rows: Rows) -> np.ndarray:
        chunks = (rows[start : start + CHUNK_ROWS] for start in range(0, max(len(rows), 1), CHUNK_ROWS))
        return np.concatenate([self.forecaster.predict(self.state["forecaster"], self.data, each) for each in chunks])


def load(folder: str | PathLike[str], *, trusted: Collection[str] | None = None) -> Model:
    """Open a model that `Model.save` wrote, in this release or an earlier one.

    Args:
        folder: The model's folder.
        trusted: Modules beyond co2cast and scikit-learn that the model may import, such as the one with your own
            regressor. By default it may use the models of modules that are imported already.
    """
    stored = storage.read(Path(folder), trusted)
    model = Model(stored.settings).restored(stored.dataset, stored.state)
    for mode, stored_bands in model.state["bands"].items():
        if "tails" not in stored_bands:  # what a model lacks of its errors' shape is a plain rule's
            model.state["bands"][mode] = of_the_rule(model.data, mode) | stored_bands
    model.tuned_through = stored.tuned_through
    return model


def as_model(model: Any, seed: int = 0) -> Model:
    return model if isinstance(model, Model) else Model(model, seed=seed)


def require_dataset(data: Any) -> Dataset:
    if not isinstance(data, Dataset):
        raise UserError(f"data must be a Dataset, not {type(data).__name__}. Make one with Dataset.from_frame(frame).")
    return data
