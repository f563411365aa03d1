"""Emissions along one scenario's path, as tables."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.drivers.paths import Path, path_of
from co2cast.drivers.scenarios import Scenario
from co2cast.drivers.trends import driver_sums, with_sums
from co2cast.errors import listing
from co2cast.prediction.bands import Spread

if TYPE_CHECKING:
    from co2cast.prediction.model import Model

NUDGE = 0.1


@dataclass(frozen=True)
class Projection:
    model: "Model"
    scenario: Scenario
    path: Path
    spread: Spread

    @classmethod
    def of(
        cls, model: "Model", dataset: Dataset, scenario: Scenario, until: int, only_last: bool = False
    ) -> "Projection":
        """Every reported region, from the year after its last known total."""
        regions = np.flatnonzero(dataset.reported)
        years = [np.arange(until if only_last else last + 1, until + 1) for last in dataset.last_total_years[regions]]
        path = path_of(scenario, dataset, regions.repeat([len(each) for each in years]), np.concatenate(years))
        return cls(model, scenario, path, model.spread(path.rows, path.projected))

    def values(self, levels: Sequence[float] = ()) -> pd.DataFrame:
        columns = {"predicted": self.spread.central}
        columns["lower"], columns["upper"] = self.spread.band()
        for level in levels:
            columns[f"lower_{100 * level:g}"], columns[f"upper_{100 * level:g}"] = self.spread.band(level)
        data = self.model.data
        return self._long("target", data.series, data.shown, columns).dropna(subset="predicted", ignore_index=True)

    def paths(self, count: int, seed: int) -> pd.DataFrame:
        data = self.model.data
        predicted = np.isfinite(self.spread.central[:, data.shown].T.ravel())
        labels = self._long("target", data.series, data.shown, {})[predicted]
        labels = labels.astype(dict.fromkeys(("scenario", "region", "target"), "category"))
        values = np.concatenate(list(self.spread.paths(count, seed)))[..., data.shown]
        paths = labels.iloc[np.tile(np.arange(len(labels)), count)].reset_index(drop=True)
        paths.insert(1, "path", np.arange(count).repeat(len(labels)))
        return paths.assign(value=values.swapaxes(1, 2).reshape(count, -1)[:, predicted].ravel())

    def drivers(self) -> pd.DataFrame:
        data, path = self.model.data, self.path
        source = np.select([path.observed, path.stated], ["observed", "stated"], "following")
        order = [data.driver_names.index(name) for name in data.roles.drivers]
        table = self._long("driver", data.driver_names, order, {"value": path.rows.drivers, "source": source})
        return table.dropna(subset="value", ignore_index=True)

    def marks(self) -> pd.DataFrame:
        data, path, rows = self.model.data, self.path, self.path.rows
        low, high = (bound[rows.region] for bound in data.driver_range)
        outside, names = (rows.drivers < low) | (rows.drivers > high), np.array(data.driver_names, object)
        fresh = (path.observed & np.isfinite(rows.drivers)).any(axis=1)
        bases = {"observed": path.observed.all(axis=1), "partly observed": fresh, "projected": path.projected}
        return pd.DataFrame(
            {
                "scenario": self.scenario.name,
                "region": data.names(rows.region),
                "year": rows.year,
                "drivers": np.select(list(bases.values()), list(bases), "stated"),
                "outside_range": [listing(names[row], 5) for row in outside],
                "beyond_backtest": data.horizons(rows)[:, 0] > self.model.backtested_horizon,
            }
        )

    def sensitivity(self) -> pd.DataFrame:
        data, last = self.model.data, self.path.rows.year == self.path.rows.year.max()
        rows, base = self.path.rows[last], self.spread.central[last, 0]
        sums, frames = [rule.total for rule in driver_sums(data)], []
        for name in (name for name in data.roles.drivers if name not in sums):
            nudged, column = rows.drivers.copy(), data.driver_names.index(name)
            nudged[:, column] += NUDGE * np.abs(nudged[:, column])
            change = self.model.central(replace(rows, drivers=with_sums(data, nudged, rows.drivers)))[:, 0] - base
            per_cent = 100 * change / np.where(base, np.abs(base), np.nan)
            labels = {"scenario": self.scenario.name, "region": data.names(rows.region), "driver": name}
            frames.append(pd.DataFrame(labels | {"change": change, "per_cent": per_cent}))
        return (
            pd.concat(frames)
            if frames
            else pd.DataFrame(columns=["scenario", "region", "driver", "change", "per_cent"])
        )

    def _long(self, kind: str, names: Sequence[str], chosen: list[int], values: dict[str, np.ndarray]) -> pd.DataFrame:
        """A row for each of the path's rows and each chosen column of the arrays (rows, names)."""
        rows, count = self.path.rows, len(chosen)
        labels = {
            "scenario": self.scenario.name,
            "region": np.tile(self.model.data.names(rows.region), count),
            kind: np.array(names, object)[chosen].repeat(len(rows)),
            "year": np.tile(rows.year, count),
        }
        return pd.DataFrame(labels | {key: each[:, chosen].T.ravel() for key, each in values.items()})
