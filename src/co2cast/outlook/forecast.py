"""All that a forecast says: scenarios side by side, with their assumptions, against targets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd

from co2cast.base_path.path import BasePath, years_ahead
from co2cast.data.breaks import Break, forecastable, require_unbroken
from co2cast.data.dataset import Dataset
from co2cast.data.loading import find_region
from co2cast.data.policy_target import PolicyTarget
from co2cast.errors import UserError, counted
from co2cast.forecasters import catalog
from co2cast.forecasters.baselines import Drift
from co2cast.forecasters.factors import factors_table
from co2cast.forecasters.sums import from_the_top
from co2cast.models.settings import require_count
from co2cast.outlook import contributions, kaya, policy, sources
from co2cast.outlook.samples import require_room
from co2cast.outlook.scenario_tables import ScenarioTables
from co2cast.prediction.requests import FURTHEST_YEARS
from co2cast.prediction.steps import FittedModel
from co2cast.scenarios.balances import elasticities_table
from co2cast.scenarios.scenario import TREND, Scenario

Scenarios = str | Mapping[str, Any] | Sequence[str | Mapping[str, Any] | Scenario]
DEFAULT_YEARS = 20


@dataclass(frozen=True, eq=False, repr=False)
class Forecast:
    """A forecast's tables, in the units of the model's table."""

    model: FittedModel
    dataset: Dataset  # the model's, reporting the regions that are forecast
    until: int
    scenarios: Sequence[Scenario]
    levels: Sequence[float]
    set_aside: Sequence[Break]  # why some of the regions asked for are not forecast
    in_the_background: Sequence[str] = ()  # regions that are never the focus

    @classmethod
    def of(
        cls,
        model: FittedModel,
        until: int | None,
        scenarios: Scenarios,
        regions: str | Sequence[str] | None,
        levels: float | Sequence[float],
    ) -> Self:
        places = chosen_regions(model, regions)
        dataset, set_aside = forecastable(model.data.reporting(places), model.breaks)
        if set_aside and by_name(model, regions):
            # An aggregate can do without a few small members, which then lie in its remainder.
            lost = [place for place in places if place not in dataset.reported_groups]
            require_unbroken(set_aside, [name for place in lost for name in model.data.member_names(place)])
        until = checked_end(dataset, until)
        outlook = cls(model, dataset, until, _scenarios(scenarios, dataset), _levels(levels), set_aside)
        _ = outlook.by_scenario  # so that an impossible scenario is refused here
        return outlook

    def __repr__(self) -> str:
        names = [scenario.name for scenario in self.scenarios]
        return f"Outlook({counted(self.dataset.reported.sum(), 'region')} to {self.until}, scenarios {names})"

    @cached_property
    def frame(self) -> pd.DataFrame:
        """scenario, region, target, year, predicted, and the 90 % band's lower and upper; then any other bands."""
        return pd.concat([each.values(self.levels) for each in self.by_scenario], ignore_index=True)

    @cached_property
    def drivers(self) -> pd.DataFrame:
        """scenario, region, driver, year, value, source: the past, and what the forecast assumes."""
        return pd.concat([each.drivers() for each in self.by_scenario], ignore_index=True)

    @cached_property
    def balances(self) -> pd.DataFrame:
        """scenario, region, balance, year, demand, and the surplus of supply over it. Below zero, so much more clean
        supply or saving is needed."""
        return pd.concat([each.balances() for each in self.by_scenario], ignore_index=True)

    @property
    def factors(self) -> pd.DataFrame:
        """series, driver, factor, source: the emission factors, given or estimated from the pooled table."""
        return factors_table(self.model.data)

    @property
    def elasticities(self) -> pd.DataFrame:
        """balance, driver, elasticity: how demand follows its drivers."""
        return elasticities_table(self.model.data, self.model.drivers().elasticities)

    @cached_property
    def targets(self) -> pd.DataFrame:
        """Each policy target against each scenario, with the probability of meeting it. It is assessed in its own
        year, even if the forecast ends sooner."""
        targets = [target for target, _ in policy.applicable(self.dataset)]
        # A budget that outlasts its period is followed a while longer, to say when it would run out.
        needed = max(
            [self.until, *(each.last_year + (0 if each.budget is None else DEFAULT_YEARS) for each in targets)]
        )
        far = self if needed == self.until else replace(self, until=min(needed, reach(self.dataset)[-1]))
        return policy.table([record for each in far.by_scenario for record in each.targets(self.dataset)])

    @cached_property
    def projections(self) -> pd.DataFrame:
        """source, region, target, year, value, weight, probability: each outside projection of emissions, rescaled
        at its origin; its weight in the base path; and the odds that the base path ends at or below it."""
        if not len(self.model.data.projections):
            return pd.DataFrame(columns=sources.COLUMNS)
        return sources.projections_table(self.model, self.on_trend.by_scenario[0].spread)

    @cached_property
    def contributions(self) -> pd.DataFrame:
        """scenario, region, rule, year, change: each rule's share of the total's difference from the base path."""
        stating = [each for each in self.scenarios if not each.states_nothing]
        tables = [contributions.contributions(self.model, self.base, each, self.dataset) for each in stating]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=contributions.COLUMNS)

    @cached_property
    def on_trend(self) -> Self:
        """The same outlook with nothing stated."""
        return self.under(TREND)

    @cached_property
    def history_alone(self) -> Self:
        """The same outlook with nothing stated, and without outside projections."""
        return replace(self, model=self.model.history_alone, scenarios=[TREND])

    @cached_property
    def marks(self) -> pd.DataFrame:
        """By year: how the drivers came about, which lie outside their past range, and if it is beyond the backtest."""
        return pd.concat([each.marks() for each in self.by_scenario], ignore_index=True)

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each scenario's last year, and how far it lies from the trend's."""
        final = self.frame[self.frame["year"] == self.until]
        on_trend = self._tables(TREND).values(years=[self.until])
        trend = final.join(
            on_trend.set_index(["region", "target"])["predicted"].rename("trend"), on=["region", "target"]
        )
        return final.assign(against_trend=final["predicted"] - trend["trend"])

    @cached_property
    def sensitivity(self) -> pd.DataFrame:
        """How the total in the last year moves if one driver is a tenth higher then: with the others held
        (`change`, `per_cent`), and with them following (`following`)."""
        return pd.concat([each.sensitivity() for each in self.by_scenario], ignore_index=True)

    @cached_property
    def kaya(self) -> pd.DataFrame:
        """Past change, split over population, income, energy intensity and carbon intensity."""
        return kaya.decompose(self.dataset)

    def paths(self, count: int = 1000, seed: int = 0) -> pd.DataFrame:
        """Possible futures: scenario, path, region, target, year, value. Parts sum to the total on every path.

        Args:
            count: How many paths of each scenario. A path has the same luck in every scenario.
            seed: The same seed gives the same paths.
        """
        require_count("count", count)
        require_count("seed", seed, least=0)
        years = self.until - self.dataset.last_total_years[self.dataset.reported].min()
        require_room(count, len(self.frame), int(years) * len(self.dataset.series))
        paths = [each.paths(count, seed) for each in self.by_scenario]
        scenario = np.arange(len(paths), dtype=np.int16).repeat([len(each) for each in paths])
        table = paths[0] if len(paths) == 1 else pd.concat(paths, ignore_index=True)
        table.insert(0, "scenario", pd.Categorical.from_codes(scenario, [each.name for each in self.scenarios]))
        return table

    def under(self, scenario: Scenario) -> Self:
        """The same outlook, under another scenario."""
        return replace(self, scenarios=[scenario])

    @cached_property
    def base(self) -> BasePath:
        """Every scenario leaves this one base path."""
        return self.model.base_path(years_ahead(self.dataset, np.flatnonzero(self.dataset.reported), self.until))

    @cached_property
    def by_scenario(self) -> list[ScenarioTables]:
        return [self._tables(scenario) for scenario in self.scenarios]

    def _tables(self, scenario: Scenario) -> ScenarioTables:
        path = self.model.scenario_path(self.base, scenario)
        return ScenarioTables(self.model, scenario, path, self.dataset, self.dataset.reported_groups)

    @cached_property
    def last_totals(self) -> pd.DataFrame:
        """By region and group: the `year` and `value` of its last known total."""
        last = [policy.known_values(self.dataset, place, self.dataset.total).tail(1) for place in self.places]
        return pd.DataFrame([(each.index[0], each.iloc[0]) for each in last], self.places, ["year", "value"])

    @property
    def places(self) -> list[str]:
        """The regions and groups that are forecast."""
        return [*self.dataset.names(self.dataset.reported), *self.dataset.reported_groups]

    @cached_property
    def focus(self) -> str:
        """The place to show in full: the one that was asked for, or else the region that emits most."""
        if self.dataset.roles.region in self.places:
            return self.dataset.roles.region
        return (
            self.last_totals["value"]
            .drop([*self.dataset.reported_groups, *self.in_the_background], errors="ignore")
            .idxmax()
        )

    @property
    def continued(self) -> float:
        """The focus's total in the last year, by the drift baseline."""
        regions = np.array(self.dataset.rows_of(self.focus))
        rows = self.dataset.rows(regions, np.full(len(regions), self.until))
        return from_the_top(Drift().predict({}, self.dataset, rows), self.dataset, rows)[:, 0].sum()

    def open_through(self, place: str) -> int:
        """The last year of a region or group that is known, or nowcast from months or drivers."""
        return int(self.model.start.through[self.dataset.members(place)].max())

    def policy(self, place: str | None = None) -> list[PolicyTarget]:
        """The targets that bind a place, or any."""
        return list(dict.fromkeys(each for each, bound in policy.applicable(self.dataset) if place in (None, bound)))

    def of_focus(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[table["region"] == self.focus]

    def of_members(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of the focus region, or of its members if it is a group."""
        return table[table["region"].isin(self.dataset.member_names(self.focus))]

    def history(self, series: str) -> pd.Series:
        """One series of the focus region, by year."""
        return policy.known_values(self.dataset, self.focus, series)


def reach(dataset: Dataset) -> range:
    """The years that a forecast may end in."""
    last = int(dataset.reported_years[-1])
    return range(last + 1, last + 1 + FURTHEST_YEARS)


def checked_end(dataset: Dataset, until: int | None) -> int:
    years = reach(dataset)
    if until is None:
        return years[DEFAULT_YEARS - 1]
    if not isinstance(until, Integral) or until not in years:
        raise UserError(f"until={until!r} is out of range. Choose {years[0]} to {years[-1]}.")
    return int(until)


def chosen_regions(model: FittedModel, regions: str | Sequence[str] | None) -> list[str]:
    data = model.data
    if regions is None:
        return [data.roles.region] if data.roles.region in data.groups else list(data.names(data.reported))
    if _is_all(regions):
        return [name for name in data.names(data.pooled) if name in model.regions] or list(model.regions)
    if not len(regions):
        raise UserError("regions is empty. Name some, or leave it out.")
    return [
        find_region(name, [*data.groups, *model.regions])
        for name in ([regions] if isinstance(regions, str) else regions)
    ]


def by_name(model: FittedModel, regions: str | Sequence[str] | None) -> bool:
    """Whether every one of the regions is wanted, so that none may be set aside."""
    return model.data.roles.region in model.data.groups if regions is None else not _is_all(regions)


def _is_all(regions: str | Sequence[str]) -> bool:
    return isinstance(regions, str) and regions.casefold() == "all"


def _scenarios(given: Scenarios, dataset: Dataset) -> list[Scenario]:
    if isinstance(given, Mapping) and given and all(isinstance(each, Mapping) for each in given.values()):
        named = dict(given)
        return [
            Scenario.parse(name, named[name], dataset, lambda base: named[base] if base in named else _packaged(base))
            for name in named
        ]
    scenarios = []
    for number, each in enumerate([given] if isinstance(given, str | Mapping) else given, start=1):
        if isinstance(each, str):
            each = Scenario.parse(each, _packaged(each), dataset, _packaged)
        elif isinstance(each, Mapping):
            content = dict(each)
            each = Scenario.parse(content.pop("name", f"scenario {number}"), content, dataset, _packaged)
        elif not isinstance(each, Scenario):
            raise UserError(f"Each of scenarios must be a name or a mapping, not {type(each).__name__}.")
        scenarios.append(each)
    if len({each.name for each in scenarios}) != max(len(scenarios), 1):
        raise UserError("scenarios must name at least one scenario, and each only once.")
    return scenarios


def _packaged(name: str) -> dict[str, Any]:
    return catalog.entry("scenario", name)


def _levels(given: float | Sequence[float]) -> list[float]:
    levels = []
    for level in np.atleast_1d(np.array(given, object)):
        if not isinstance(level, Real) or not (0 < float(level) <= 0.999 or 1 < float(level) <= 99.9):
            raise UserError(f"Each of levels must be a share up to 0.999, or a per cent up to 99.9, not {level!r}.")
        levels.append(float(level) if level < 1 else float(level) / 100)
    return levels
