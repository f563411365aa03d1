"""A fitted model with the table it was fitted on: what is registered, served and forecast from."""

import json
import zipfile
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset, Rows
from co2cast.data.loading import find_region
from co2cast.data.roles import Roles
from co2cast.errors import UserError, listing, require_format
from co2cast.forecasters.building import ModelSettings, build
from co2cast.models.base import State
from co2cast.prediction.coherence import coherent
from co2cast.prediction.intervals import Calibrated, Drivers

FORMAT = 1
FURTHEST_YEARS = 100
MAX_ROWS = 2_000_000  # in one request
CHUNK_ROWS = 20_000
ARRAYS = ("years", "drivers", "emissions", "reported", "pooled")


@dataclass(frozen=True, eq=False)
class Predictor:
    settings: ModelSettings
    dataset: Dataset
    state: State

    @cached_property
    def model(self) -> Calibrated:
        return Calibrated(build(self.settings))

    @cached_property
    def regions(self) -> tuple[str, ...]:
        """The regions it answers for."""
        region = np.flatnonzero(self.dataset.known[..., 0].any(axis=1))
        rows = self.dataset.rows(region, np.full(len(region), self.dataset.last_year))
        return tuple(self.dataset.regions[i] for i in region[np.isfinite(self.predict(rows)[:, 0])])

    @property
    def backtested_horizon(self) -> int:
        """How many years ahead its intervals rest on observed errors."""
        return int(np.count_nonzero(self.state["projected"]["errors"][:, 0]))

    @property
    def input_columns(self) -> list[str]:
        roles = self.dataset.roles
        return [self.region_column, roles.year_column, *roles.drivers]

    @property
    def region_column(self) -> str:
        return self.dataset.roles.region_column or "region"

    @property
    def output_columns(self) -> list[str]:
        tasks = [self.dataset.tasks[task] for task in self.dataset.shown]
        return [task + suffix for task in tasks for suffix in ("", "_lower", "_upper")]

    def predict(self, rows: Rows, joined: bool = False) -> np.ndarray:
        """`joined` shifts a path by what the model misses in the last known year, so that it starts there."""
        dataset, predicted = self.dataset, self._raw(rows)
        if joined:
            region, at = np.unique(rows.region, return_inverse=True)
            last = dataset.last_total_years[region]
            known = dataset.rows(region, last, origin=last)
            predicted += np.nan_to_num(dataset.actual(known) - self._raw(known))[at]
        return coherent(predicted, dataset, rows)

    def _raw(self, rows: Rows) -> np.ndarray:
        chunks = (rows[start : start + CHUNK_ROWS] for start in range(0, len(rows), CHUNK_ROWS))
        forecaster, state = self.model.forecaster, self.state["model"]
        return np.concatenate([forecaster.predict(state, self.dataset, chunk) for chunk in chunks])

    def interval(self, rows: Rows, predicted: np.ndarray, mode: Drivers) -> tuple[np.ndarray, np.ndarray]:
        return self.model.interval(self.state, self.dataset, rows, predicted, mode)

    def predict_frame(self, frame: pd.DataFrame) -> pd.DataFrame:
        """A row of `output_columns` for each row of `input_columns`. An empty driver takes its last known value."""
        rows = self._rows(frame)
        predicted = self.predict(rows)
        values = np.stack([predicted, *self.interval(rows, predicted, "known")], axis=-1)[:, self.dataset.shown]
        return pd.DataFrame(values.reshape(len(frame), -1), index=frame.index, columns=self.output_columns)

    def far_outside(self, frame: pd.DataFrame) -> list[str]:
        """The drivers with a value beyond twice, or below half, anything that its region has shown."""
        rows = self._rows(frame)
        low, high = (bound[rows.region] for bound in self.dataset.driver_range)
        far = (rows.drivers < np.minimum(low / 2, low * 2)) | (rows.drivers > np.maximum(high * 2, high / 2))
        return [name for column, name in enumerate(self.dataset.roles.drivers) if far[:, column].any()]

    def _rows(self, frame: pd.DataFrame) -> Rows:
        dataset, (region_column, year_column, *drivers) = self.dataset, self.input_columns
        if not 0 < len(frame) <= MAX_ROWS:
            raise UserError(f"Give between 1 and {MAX_ROWS:,} rows to predict, not {len(frame):,}.")
        if region_column not in frame and "region" in frame:
            frame = frame.rename(columns={"region": region_column})
        if region_column not in frame and dataset.only_region is not None:
            frame = frame.assign(**{region_column: dataset.only_region})
        if missing := [column for column in self.input_columns if column not in frame]:
            raise UserError(f"The input lacks the column(s) {listing(missing)}.")
        codes, names = pd.factorize(frame[region_column].fillna(""))
        try:
            region = np.array([dataset.regions.index(find_region(str(name), self.regions)) for name in names])[codes]
        except UserError as error:
            raise UserError(f"Column {region_column!r}: {error}") from None
        year = _numbers(frame[year_column])
        first, last = dataset.years[0], dataset.last_year + FURTHEST_YEARS
        if (wrong := ~((year >= first) & (year <= last) & (year % 1 == 0))).any():
            raise UserError(f"Column {year_column!r}: {year[wrong][0]:g} is not a year from {first} to {last}.")
        rows = dataset.rows(region, year.astype(int))
        fuels = {name for activity in dataset.roles.activities for name in activity.drivers}
        for number, name in enumerate(drivers):
            given = _numbers(frame[name])
            if name in fuels and (given < 0).any() and not (dataset.drivers[..., number] < 0).any():
                raise UserError(f"Column {name!r}: {np.nanmin(given):g} is negative, and fuel use cannot be.")
            rows.drivers[:, number] = np.where(np.isnan(given), rows.drivers[:, number], given)
        return rows

    def save(self, folder: Path) -> None:
        """JSON and plain arrays: nothing in them can run."""
        folder.mkdir(parents=True, exist_ok=True)
        dataset = self.dataset
        header = {
            "format": FORMAT,
            "model": self.settings,
            "data": dataset.roles.model_dump(),
            "regions": dataset.regions,
        }
        (folder / "model.json").write_text(json.dumps(header, indent=1))
        arrays = _flat({"table": {name: getattr(dataset, name) for name in ARRAYS}, "state": self.state})
        np.savez(folder / "arrays.npz", allow_pickle=False, **arrays)

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            header = json.loads((folder / "model.json").read_bytes())
            require_format("The model", header["format"], FORMAT)
            with (folder / "arrays.npz").open("rb") as file, np.load(file, allow_pickle=False) as stored:
                arrays = _nested(dict(stored))
            dataset = Dataset(Roles.parse(header["data"], "The model"), tuple(header["regions"]), **arrays["table"])
            return cls(header["model"], dataset, arrays["state"])
        except UserError:
            raise
        except (OSError, EOFError, ValueError, KeyError, TypeError, zipfile.BadZipFile) as error:
            raise UserError(f"The stored model is damaged ({error}). Train it again with co2cast train.") from None


def _numbers(column: pd.Series) -> np.ndarray:
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    if (wrong := column.notna().to_numpy() & ~np.isfinite(numbers)).any():
        raise UserError(f"Column {column.name!r}: {column[wrong].tolist()[0]!r} is not a finite number.")
    return numbers


def _flat(state: State, prefix: str = "") -> dict[str, np.ndarray]:
    """Arrays by path. The key "." keeps the place of an empty dict."""
    flat: dict[str, np.ndarray] = {}
    for key, value in (state or {".": np.empty(0)}).items():
        flat |= _flat(value, f"{prefix}{key}/") if isinstance(value, dict) else {prefix + key: value}
    return flat


def _nested(flat: dict[str, np.ndarray]) -> State:
    state: State = {}
    for path, value in flat.items():
        *parents, key = path.split("/")
        node = state
        for parent in parents:
            node = node.setdefault(parent, {})
        if key != ".":
            node[key] = value
    return state
