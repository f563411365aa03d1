"""Emissions along one scenario's path, as tables."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.long_tables import long_columns
from co2cast.data.policy_target import PolicyTarget
from co2cast.data.rows import Rows
from co2cast.errors import listing
from co2cast.outlook import policy
from co2cast.outlook.effects import changes_by_driver
from co2cast.outlook.intensity import per_unit
from co2cast.outlook.samples import Futures, futures, group_futures
from co2cast.prediction.steps import FittedModel, ScenarioPath
from co2cast.scenarios.scenario import Scenario
from co2cast.uncertainty.bands import Spread
from co2cast.uncertainty.calibration import LEVEL

SENSITIVITY = ["scenario", "region", "driver", "change", "per_cent", "following"]


@dataclass(frozen=True)
class ScenarioTables:
    model: FittedModel
    scenario: Scenario
    path: ScenarioPath
    dataset: Dataset  # the model's, reporting the regions that are forecast
    groups: Sequence[str]

    @property
    def spread(self) -> Spread:
        return self.path.spread

    def values(self, levels: Sequence[float] = (), years: Collection[int] | None = None) -> pd.DataFrame:
        """Regions, then groups; in every year, or in some."""
        data = self.model.data
        spread = self.spread
        if years is not None:
            spread = spread.only(np.isin(spread.rows.year, list(years)))
        bands = {"": LEVEL} | {f"_{100 * level:g}": level for level in levels}
        columns = {"predicted": spread.central}
        for suffix, level in bands.items():
            columns[f"lower{suffix}"], columns[f"upper{suffix}"] = spread.band(level)
        frames = [self._long("target", data.series, data.shown, columns, spread.rows)]
        for name in self.groups:
            group = self._group(name)
            columns = {"predicted": group.central[group.ahead]}
            for suffix, level in bands.items():
                columns[f"lower{suffix}"], columns[f"upper{suffix}"] = np.quantile(
                    group.paths, [(1 - level) / 2, (1 + level) / 2], axis=0
                )
            rows = data.rows(np.zeros(group.ahead.sum(), int), group.years[group.ahead])
            table = self._long("target", data.series, data.shown, columns, rows).assign(region=name)
            frames.append(table if years is None else table[table["year"].isin(years)])
        return pd.concat(frames).dropna(subset="predicted", ignore_index=True)

    def paths(self, count: int, seed: int) -> pd.DataFrame:
        """Regions, then groups."""
        data = self.model.data
        regions = np.unique(self.spread.rows.region).tolist()
        places = [*data.names(regions), *self.groups]
        drawn = chain(
            (each for _, each in futures(self.spread, regions, count, seed)),
            (self._group(name, count, seed) for name in self.groups),
        )
        columns: dict[str, list[np.ndarray]] = {name: [] for name in ("path", "region", "target", "year", "value")}
        for place, each in enumerate(drawn):
            target, step = np.nonzero(np.isfinite(each.central[each.ahead][:, data.shown]).T)
            columns["path"].append(np.arange(count, dtype=np.int32).repeat(len(step)))
            columns["region"].append(np.full(count * len(step), place, np.int16))
            columns["target"].append(np.tile(target.astype(np.int16), count))
            columns["year"].append(np.tile(each.years[each.ahead][step].astype(np.int32), count))
            columns["value"].append(each.paths[:, step, np.array(data.shown)[target]].ravel())
        table = {name: np.concatenate(columns.pop(name)) for name in list(columns)}
        table["region"] = pd.Categorical.from_codes(table["region"], places)
        table["target"] = pd.Categorical.from_codes(table["target"], [data.series[series] for series in data.shown])
        return pd.DataFrame(table, copy=False)

    def targets(self, dataset: Dataset) -> list[dict[str, Any]]:
        """A record for each of the dataset's targets and each place that it binds."""
        by_place: dict[str, list[PolicyTarget]] = {}
        for target, place in policy.applicable(dataset):
            by_place.setdefault(place, []).append(target)
        regions = [dataset.members(place)[0] for place in by_place if place not in dataset.groups]
        drawn = ((dataset.regions[region], each) for region, each in futures(self.spread, regions)) if regions else ()
        of_groups = ((name, self._group(name)) for name in by_place if name in dataset.groups)
        bands = self._bands(regions, {each.year for each in dataset.roles.policy}) if regions else {}
        records = []
        for place, each in chain(drawn, of_groups):
            nowcast_through = int(self.model.start.months_through[dataset.members(place)].min())
            for target in by_place[place]:
                course = each.course(dataset.series.index(target.series), nowcast_through)
                if target.per is not None:
                    course = self._per_unit(course, place, target.series, dataset.roles.driver_called(target.per))
                assessed = policy.assess(target, course, bands.get((place, target.series, target.year)))
                records.append(assessed | {"scenario": self.scenario.name, "region": place})
        return records

    def drivers(self) -> pd.DataFrame:
        data = self.model.data
        path = self.path.drivers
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
        labels = [each.label for each in self.model.data.roles.balances]
        path = self.path.drivers.balances
        chosen = list(range(path.demand.shape[1]))
        return self._long("balance", labels, chosen, {"demand": path.demand, "surplus": path.surplus})

    def marks(self) -> pd.DataFrame:
        data = self.model.data
        path = self.path.drivers
        rows = self.spread.rows
        low, high = (bound[rows.region] for bound in data.driver_range)
        outside = (rows.drivers < low) | (rows.drivers > high)
        names = np.array(data.driver_names, object)
        fresh = (path.observed & np.isfinite(rows.drivers)).any(axis=1)
        bases = {
            "observed": path.observed.all(axis=1),
            "partly observed": fresh,
            "projected": path.estimated.any(axis=1),
        }
        return pd.DataFrame(
            {
                "scenario": self.scenario.name,
                "region": data.names(rows.region),
                "year": rows.year,
                "drivers": np.select(list(bases.values()), list(bases), "stated"),
                "from_months": self.model.start.has_months(rows),
                "outside_range": [listing(names[row], 5) for row in outside],
                "beyond_backtest": data.horizons(rows)[:, 0] > self.model.backtested_horizon,
            }
        )

    def sensitivity(self) -> pd.DataFrame:
        rows = self.spread.rows
        is_last = rows.year == rows.year.max()
        total = self.spread.central[is_last, 0]
        labels = {"scenario": self.scenario.name, "region": self.model.data.names(rows.region[is_last])}
        frames = []
        for name, held, following in changes_by_driver(self.model, self.path, is_last):
            per_cent = 100 * held[:, 0] / np.where(total, np.abs(total), np.nan)
            changes = {"driver": name, "change": held[:, 0], "per_cent": per_cent, "following": following[:, 0]}
            frames.append(pd.DataFrame(labels | changes))
        return pd.concat(frames) if frames else pd.DataFrame(columns=SENSITIVITY)

    def _per_unit(self, course: policy.Course, place: str, series: str, driver: str) -> policy.Course:
        """The driver's luck is tied to the paths that the scenario has moved, so it is the same in each scenario."""
        dataset = self.dataset
        free = self.spread.free or self.spread
        if place in dataset.groups:
            drawn = group_futures(free, dataset, place)
        else:
            [(_, drawn)] = futures(free, dataset.members(place))
        luck = drawn.course(dataset.series.index(series), course.last_known).paths
        return per_unit(course, luck, self.model, dataset, place, driver, self.path.drivers, self.scenario.certain)

    def _group(self, name: str, count: int | None = None, seed: int = 0) -> Futures:
        return group_futures(self.spread, self.dataset, name, count, seed)

    def _bands(self, regions: list[int], years: Collection[int]) -> dict[tuple[str, str, int], tuple[float, float]]:
        """By region, series and year. A group's follow from its paths."""
        spread = self.spread.only(np.isin(self.spread.rows.region, regions))
        theirs = replace(self, path=replace(self.path, spread=spread), groups=())
        rows = theirs.values(years=years).itertuples()
        return {(row.region, row.target, row.year): (row.lower, row.upper) for row in rows}

    def _long(
        self,
        kind: str,
        names: Sequence[str],
        chosen: list[int],
        values: dict[str, np.ndarray],
        rows: Rows | None = None,
    ) -> pd.DataFrame:
        """A row for each of the path's rows and each chosen column of the arrays (rows, names)."""
        rows = self.spread.rows if rows is None else rows
        columns = long_columns(self.model.data, rows, kind, names, chosen, values)
        return pd.DataFrame({"scenario": self.scenario.name} | columns)
