"""Emissions along one scenario's path, as tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset, Rows
from co2cast.drivers.paths import Path, path_of
from co2cast.drivers.scenarios import Scenario
from co2cast.errors import UserError, about, listing
from co2cast.prediction.bands import Spread
from co2cast.prediction.coherence import with_stated
from co2cast.prediction.effects import nudged

if TYPE_CHECKING:
    from co2cast.prediction.model import Model

SENSITIVITY = ["scenario", "region", "driver", "change", "per_cent", "following"]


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
        region = regions.repeat([len(each) for each in years])
        path = path_of(scenario, dataset, model.links, region, np.concatenate(years))
        spread = model.spread(path.rows, path.projected)
        with about(f"Scenario {scenario.name!r}"):
            return cls(model, scenario, path, spread.stating(_own_paths(scenario, dataset, path.rows, spread.central)))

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
        ahead = self._long("driver", data.driver_names, order, {"value": path.rows.drivers, "source": source})
        region, position = np.nonzero(data.years <= data.last_total_years[:, None])
        before = data.rows(region, data.years[position])[np.isin(region, path.rows.region)]
        values = {"value": data.drivers[before.region, data.position(before.year)]}
        past = self._long("driver", data.driver_names, order, values, before).assign(source="observed")
        return (
            pd.concat([past, ahead]).dropna(subset="value").sort_values(["region", "driver", "year"], ignore_index=True)
        )

    def balances(self) -> pd.DataFrame:
        labels, path = [each.label for each in self.model.data.roles.balances], self.path
        chosen = list(range(path.demand.shape[1]))
        return self._long("balance", labels, chosen, {"demand": path.demand, "surplus": path.surplus})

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
        path = path_of(self.scenario, data, self.model.links, self.path.rows.region[last], self.path.rows.year[last])
        base, frames = self.spread.central[last, 0], []
        for name, *moved in nudged(self.model, path):
            held, following = (with_stated(each, self.spread.stated[last], data)[:, 0] - base for each in moved)
            labels = {"scenario": self.scenario.name, "region": data.names(path.rows.region), "driver": name}
            per_cent = 100 * held / np.where(base, np.abs(base), np.nan)
            frames.append(pd.DataFrame(labels | {"change": held, "per_cent": per_cent, "following": following}))
        return pd.concat(frames) if frames else pd.DataFrame(columns=SENSITIVITY)

    def _long(
        self,
        kind: str,
        names: Sequence[str],
        chosen: list[int],
        values: dict[str, np.ndarray],
        rows: Rows | None = None,
    ) -> pd.DataFrame:
        """A row for each of the path's rows and each chosen column of the arrays (rows, names)."""
        rows, count = self.path.rows if rows is None else rows, len(chosen)
        labels = {
            "scenario": self.scenario.name,
            "region": np.tile(self.model.data.names(rows.region), count),
            kind: np.array(names, object)[chosen].repeat(len(rows)),
            "year": np.tile(rows.year, count),
        }
        return pd.DataFrame(labels | {key: each[:, chosen].T.ravel() for key, each in values.items()})


def _own_paths(scenario: Scenario, dataset: Dataset, rows: Rows, central: np.ndarray) -> np.ndarray:
    """(rows, series): the parts that the scenario gives a path of their own; else NaN."""
    stated = np.full(central.shape, np.nan)
    for rule in (rule for rule in scenario.rules if rule.series):
        series = dataset.series.index(rule.column)
        origin = dataset.origins[rows.region, -1, series]
        last, since = dataset.emissions[rows.region, origin, series], dataset.years[origin]
        at = np.isfinite(central[:, series]) & (rows.year > since)
        if not np.isfinite(central[:, series]).any():
            raise UserError(f"{rule.column!r} has no recent values in {listing(dataset.names(dataset.reported), 3)}.")
        stated[at, series] = rule.path(last[at], since[at], rows.year[at], central[at, series])
        if rule.reach is None and (stated[at, series] * last[at] < 0).any():
            raise UserError(f"change: {rule.change:g} takes {rule.column!r} through zero. If that is meant, use reach.")
    return stated
