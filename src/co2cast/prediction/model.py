"""The one maker of numbers: in a backtest, a trial, a forecast, a promotion and a served request."""

import copy
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from co2cast.data.breaks import Break, find_breaks, require_unbroken
from co2cast.data.checks import BOUNDS
from co2cast.data.dataset import Dataset, Rows
from co2cast.drivers.links import Links, learn_elasticities
from co2cast.drivers.paths import path_from_origin
from co2cast.drivers.trends import damped_trend
from co2cast.errors import UserError
from co2cast.forecasters import catalog
from co2cast.forecasters.building import ModelSettings, build, described
from co2cast.forecasters.protocol import follows_roles
from co2cast.forecasters.replay import Replay
from co2cast.models.base import State
from co2cast.models.settings import require_count
from co2cast.prediction import storage
from co2cast.prediction.bands import Spread
from co2cast.prediction.base_path import BasePath
from co2cast.prediction.calibration import LEVEL, calibrate, of_the_rule
from co2cast.prediction.coherence import coherent
from co2cast.prediction.errors import HORIZONS, MODES, ORIGINS, Errors, Mode
from co2cast.prediction.outlook import Outlook, Scenarios
from co2cast.prediction.requests import rows_of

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
        [fitted] = self.fit_views([require_dataset(data)])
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
            UserError: A scenario or year is impossible, or a region that was asked for would start from an
                unconfirmed break in its data. Of many regions, such a one is set aside.
        """
        return Outlook.of(self, until, scenarios, regions, levels)

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Each series, with `_lower` and `_upper` for its 90 % band, for each row of drivers.

        Args:
            frame: Region, year and drivers, in the table's own columns and units. Without a region column the
                reported region is meant. An empty driver takes its last known value.

        Returns:
            A frame with the same index.
        """
        data, rows = self.data, rows_of(frame, self.data, self.regions)
        require_unbroken(self.breaks, data.names(rows.region[rows.year > data.last_total_years[rows.region]]))
        spread = self.spread(rows, np.zeros((len(rows), len(data.series))), data.constants.joined_requests)
        values = np.stack([spread.central, *spread.band(LEVEL)], axis=-1)[:, data.shown]
        return pd.DataFrame(values.reshape(len(rows), -1), index=frame.index, columns=self.output_columns)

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
        return tuple(self.data.names(region[np.isfinite(self.central(rows)[:, 0])]))

    @cached_property
    def breaks(self) -> list[Break]:
        """The unconfirmed jumps in the table that a forecast would start from."""
        return find_breaks(self.data)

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
        origins = getattr(self.forecaster, "calibration_origins", ORIGINS) if modes else 0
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
            fitted.append(self.restored(view, fits[number].state | {"bands": bands}))
        return fitted

    def renamed(self, name: str) -> Self:
        other = copy.copy(self)
        other.settings = self.settings | {"name": name}
        return other

    def fitted_to(self, view: Dataset, learned: State) -> Self:
        """A copy, without bands, that predicts from what its forecaster learned from this view."""
        trend = view.once(self._trend, self._trend.fit) if self._trend else {}
        return self.restored(view, {"forecaster": learned, "trend": trend, "bands": {}})

    def restored(self, data: Dataset, state: State) -> Self:
        """A copy with this state and table, which must hold the rows that the state was learned from."""
        other = copy.copy(self)
        for worked_out in ("regions", "breaks", "links", "_base_path"):
            other.__dict__.pop(worked_out, None)
        other._data, other.state = data, state
        return other

    @cached_property
    def links(self) -> Links:
        """How its drivers move when they are not known."""
        data = self.data
        return Links(
            data, self._base_path.drivers if self._base_path else partial(damped_trend, data), self._elasticities
        )

    def central(self, rows: Rows, joined: bool = True) -> np.ndarray:
        """(rows, series). A forecaster that does not start from the last known value is shifted, in later years,
        by what it misses there. Without `joined`, such a method is as it was published."""
        if self._base_path:
            return self._base_path.settle(self._raw(rows), rows)
        return coherent(self._joined(rows) if joined else self._raw(rows), self.data, rows)

    def spread(self, rows: Rows, unknown: np.ndarray, joined: bool = True) -> Spread:
        """The central prediction with its bands and paths. `unknown` is as in `Spread`."""
        central = self.central(rows, joined)
        return Spread(self.data, rows, central, unknown, self.state["bands"], np.full(central.shape, np.nan))

    @cached_property
    def _base_path(self) -> BasePath | None:
        data, trend = self.data, self.state.get("trend")
        if not (follows_roles(self.forecaster) and data.constants.bookkeeping):
            return None
        return BasePath(data, self._raw, partial(self._trend.predict, trend, data) if trend else None)

    @property
    def _trend(self) -> Any:
        return getattr(self.forecaster, "trend", None) if follows_roles(self.forecaster) else None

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
    for mode, stored_bands in model.state["bands"].items():  # one that kept only the size of its errors
        if "tails" not in stored_bands:
            model.state["bands"][mode] = of_the_rule(model.data, mode) | stored_bands
    model.tuned_through = stored.tuned_through
    return model


def as_model(model: Any, seed: int = 0) -> Model:
    return model if isinstance(model, Model) else Model(model, seed=seed)


def require_dataset(data: Any) -> Dataset:
    if not isinstance(data, Dataset):
        raise UserError(f"data must be a Dataset, not {type(data).__name__}. Make one with Dataset.from_frame(frame).")
    return data
