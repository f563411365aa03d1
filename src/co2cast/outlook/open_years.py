"""All that a nowcast says: the open years, what is known of them, and how their estimates have moved."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from co2cast.base_path.months.economy import forecast_growth
from co2cast.base_path.months.model import open_steps
from co2cast.base_path.path import years_ahead
from co2cast.data.breaks import Break, require_unbroken
from co2cast.data.dataset import Dataset
from co2cast.data.months import last_month
from co2cast.data.reading.periods import MONTHS
from co2cast.errors import UserError, listing
from co2cast.outlook.forecast import Forecast, by_name, chosen_regions
from co2cast.outlook.policy import known_values
from co2cast.prediction.steps import FittedModel

KNOWN = ["region", "year", "column", "kind", "months", "last_month", "share", "change"]
CLEAR_GAIN = 0.05  # a nowcast that removes less of the last value's error than this may owe that to chance
KINDS = {"indicator": "months", "driver": "drivers", "projection": "GDP forecast"}
TREND_ALONE = "trend"
SCORES = ["region", "target", "year", "months", "wape", "wape_of_last", "beats_last"]
HISTORY = ["region", "target", "year", "months", "predicted", "lower", "upper"]


@dataclass(frozen=True, eq=False, repr=False)
class OpenYears:
    """A nowcast's tables, in the units of the model's table."""

    outlook: Forecast  # whose first years these are
    closed: Sequence[str]  # the regions asked for of which nothing is known after their last total
    doubted: Sequence[Break]  # why others are left out

    @classmethod
    def of(cls, model: FittedModel, regions: str | Sequence[str] | None, levels: float | Sequence[float]) -> Self:
        asked = model.data.reporting(chosen_regions(model, regions))
        doubted = model.month_breaks(chosen_regions(model, regions))
        if by_name(model, regions) or asked.only_region:
            require_unbroken(doubted, asked.regions)
        through = _last_open_years(model)
        has_news = _last_years_with_news(model) > asked.last_total_years
        sound = ~np.isin(asked.regions, [each.region for each in doubted])
        can_nowcast = asked.reported & (through > asked.last_total_years) & sound
        if not can_nowcast.any():
            require_unbroken(doubted, asked.regions)
            raise UserError(_nothing_known(model, asked))
        closed = list(asked.names(asked.reported & ~has_news & sound))
        wanted = can_nowcast.copy()
        for name in asked.reported_groups:
            members = asked.members(name)
            if can_nowcast[members].any() and sound[members].all():  # its other members are on their trends
                wanted[members] = True
        if (wanted != asked.reported).any():
            model = model.with_data(asked.reporting(list(asked.names(wanted))))
            regions = None
        until = max(through[wanted].max(), asked.reported_years[-1] + 1)
        outlook = Forecast.of(model, int(until), "trend", regions, levels)
        background = closed if (has_news & outlook.dataset.reported).any() else []
        return cls(replace(outlook, in_the_background=background), closed, doubted)

    def __repr__(self) -> str:
        total = self.changes[self.changes["target"] == self.outlook.dataset.total]
        return total.drop(columns=["scenario", "target"]).round(1).to_string(index=False)

    @cached_property
    def frame(self) -> pd.DataFrame:
        """The open years, in the columns of `Outlook.frame`."""
        outlook = self.outlook
        through = _last_open_years(outlook.model)
        ends = {place: _last_open_year_of(place, outlook.dataset, through) for place in outlook.places}
        return outlook.frame[outlook.frame["year"] <= outlook.frame["region"].map(ends)].reset_index(drop=True)

    @cached_property
    def basis(self) -> pd.DataFrame:
        """What each figure rests on: region, year, rests_on."""
        frame = self.frame[["region", "year"]].drop_duplicates(ignore_index=True)
        words = self.known.assign(word=self.known["kind"].map(KINDS)).drop_duplicates(["region", "year", "word"])
        rests_on = words.groupby(["region", "year"])["word"].agg(", ".join).to_dict()
        otherwise = dict.fromkeys(self.outlook.dataset.groups, "its members")
        keys = zip(frame["region"], frame["year"], strict=True)
        return frame.assign(rests_on=[rests_on.get(key, otherwise.get(key[0], TREND_ALONE)) for key in keys])

    @property
    def on_trend(self) -> list[str]:
        """The regions whose figures rest on nothing but their trend."""
        is_on_trend = (self.basis["rests_on"] == TREND_ALONE).groupby(self.basis["region"]).all()
        return list(is_on_trend.index[is_on_trend])

    @cached_property
    def changes(self) -> pd.DataFrame:
        """`frame`, with the year `before`, known or nowcast, and the `change` on it in per cent."""
        frame = self.frame
        data = self.outlook.dataset
        before = frame.groupby(["region", "target"])["predicted"].shift()
        for row in frame[before.isna()].itertuples():
            known = known_values(data, str(row.region), str(row.target))
            before[row.Index] = known.get(row.year - 1, np.nan)
        ratio = frame["predicted"] / before.where(before > 0)
        return frame.assign(before=before, change=100 * (ratio - 1))

    @property
    def latest(self) -> pd.Series:
        """The row of `changes` with the last total of the place in focus."""
        rows = self.outlook.of_focus(self.changes)
        return rows[rows["target"] == self.outlook.dataset.total].iloc[-1]

    @cached_property
    def known(self) -> pd.DataFrame:
        """What is known of each open year: region, year, column, kind (indicator, driver or projection), how many
        `months`, the `last_month`, the `share` of the year before that they can be compared with, and their `change`
        in per cent."""
        table = pd.DataFrame([*self._indicators(), *self._drivers(), *self._gdp_forecasts()], columns=KNOWN)
        return table.sort_values(["region", "year"], kind="stable", ignore_index=True)

    @cached_property
    def history(self) -> pd.DataFrame:
        """Each open year as estimated with 0, 1, 2 ... of its months, by today's figures for them: region, target,
        year, months, predicted, lower, upper."""
        model = self.outlook.model
        data = self.outlook.dataset
        frames = [pd.DataFrame(columns=HISTORY)]
        open_rows = model.start.yearly.rows
        is_shown = data.reported[open_rows.region] & model.start.has_months(open_rows)
        yearly = model.start.yearly.only(is_shown)
        if len(yearly.rows):
            open_months = yearly.view.months[yearly.rows.region, data.position(yearly.rows.year)]
            last = last_month(open_months).max(axis=1)
            for year in np.unique(yearly.rows.year):
                for months in range(last[yearly.rows.year == year].max() + 1):
                    with_enough_months = yearly.only((yearly.rows.year == year) & (last >= months))
                    view = yearly.view.as_of(data.last_year, (year, months))
                    spread = model.with_months_of(view, with_enough_months)
                    frames.append(pd.DataFrame(spread.columns(data.shown) | {"months": months}))
        table = pd.concat(frames[1:] or frames)[HISTORY].dropna(subset="predicted")
        return table.sort_values(["region", "year", "months"], kind="stable", ignore_index=True)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """How far off past nowcasts with as many months have been, over all regions: region, target, year, months,
        `wape` and `wape_of_last` (that of repeating the last value) in per cent, and `beats_last`."""
        data = self.outlook.dataset
        learned = self.outlook.model.months
        indicators = self.known[self.known["kind"] == "indicator"]
        if not learned or indicators.empty:
            return pd.DataFrame(columns=SCORES)
        months = indicators.groupby(["region", "year"])["months"].mean().round().astype(int)
        table = self.frame.merge(months.reset_index())
        series = table["target"].map(data.series.index)
        table["wape"] = learned["wape"][table["months"], series]
        table["wape_of_last"] = learned["wape_of_last"][series]
        table["beats_last"] = table["wape"] < (1 - CLEAR_GAIN) * table["wape_of_last"]
        return table[SCORES].dropna(ignore_index=True)

    def _indicators(self) -> list[tuple]:
        model = self.outlook.model
        data = self.outlook.dataset
        records = []
        region = np.flatnonzero(data.reported)
        rows = data.rows(region, model.start.through[region])
        steps = open_steps(model.data, model.months, rows) if model.months else ()
        for horizon, (_, step) in enumerate(steps, start=1):
            like = step.months
            reported = np.isfinite(step.months.now)
            last = last_month(like.now)
            is_used = np.nansum(np.abs(like.now), axis=1) + like.size > 0
            for row, indicator in np.argwhere((last > 0) & is_used):
                place = (
                    data.regions[step.region[row]],
                    step.origin[row] + horizon,
                    data.indicators[indicator],
                    "indicator",
                )
                months = reported[row, :, indicator].sum() * like.months_in_a_period[row, indicator]
                covered = like.covered[row, indicator]
                change = 100 * like.seen[row, indicator] / covered if covered else np.nan
                records.append((*place, months, last[row, indicator], covered, change))
        return records

    def _drivers(self) -> list[tuple]:
        data = self.outlook.dataset
        later = data.reported[:, None] & (data.years > data.last_total_years[:, None])
        records = []
        for region, position, driver in np.argwhere(np.isfinite(data.drivers) & later[..., None]):
            before, now = data.drivers[region, position - 1 : position + 1, driver]
            place = data.regions[region], data.years[position], data.driver_names[driver], "driver"
            change = 100 * (now / before - 1) if before > 0 else np.nan
            records.append((*place, MONTHS, MONTHS, 1.0, change))
        return records

    def _gdp_forecasts(self) -> list[tuple]:
        model = self.outlook.model
        data = self.outlook.dataset
        region = np.flatnonzero(data.reported)
        rows = years_ahead(data, region, _last_open_years(model)[region])
        growth = _gdp_forecast(model, rows.region, rows.year)
        return [
            (data.regions[rows.region[row]], rows.year[row], data.roles.gdp, "projection", 0, 0, 0.0, 100 * growth[row])
            for row in np.flatnonzero(np.isfinite(growth))
        ]


def _gdp_forecast(model: FittedModel, region: np.ndarray, year: np.ndarray) -> np.ndarray:
    """The forecast growth of GDP, where the model has a use for it; else NaN."""
    if model.trend is None:
        return np.full(len(region), np.nan)
    return forecast_growth(model.data, region, model.data.last_total_years[region], year)


def _last_years_with_news(model: FittedModel) -> np.ndarray:
    """(regions,): the last year that months or drivers tell of. A GDP forecast tells of the year after the table's."""
    data = model.data
    region = np.arange(len(data.regions))
    next_year = np.full(len(region), data.last_year + 1)
    has_forecast = np.isfinite(_gdp_forecast(model, region, next_year)) & data.has_total
    return np.maximum(model.start.through, np.where(has_forecast, next_year, 0))


def _last_open_years(model: FittedModel) -> np.ndarray:
    """(regions,): once some region has news of the year after the table's, every region gets a figure for it.

    That leaves out only a region whose totals ended long ago.
    """
    data = model.data
    with_news = _last_years_with_news(model)
    latest_news = with_news[with_news > data.last_total_years].max(initial=0)
    this_year = min(latest_news, data.last_year + 1)
    is_current = data.has_total & (data.last_total_years >= data.last_year - data.constants.lapse_years)
    return np.where(is_current, np.maximum(with_news, this_year), with_news)


def _last_open_year_of(place: str, data: Dataset, through: np.ndarray) -> int:
    """A group's is the last year that is open for half of its emissions. One early country makes no world total."""
    members = data.members(place)
    sizes = np.abs(data.emissions[members, data.position(data.last_total_years[members]), 0])
    years = through[members]
    return int(max(year for year in years if 2 * sizes[years >= year].sum() >= sizes.sum()))


def _nothing_known(model: FittedModel, asked: Dataset) -> str:
    where = listing(asked.names(asked.reported), 3)
    last = asked.reported_years[-1]
    if not asked.indicators:
        remedy = "Import monthly or quarterly series as indicators, and train again"
    elif model.months is None:
        remedy = f"{model.name} is a rule of thumb, which is only tested against. Train another model"
    else:
        remedy = "Add newer months, with those of the year before them"
        others = asked.names(model.start.through > asked.last_total_years)
        if len(others):
            remedy += f", or choose one of {listing(others, 30)}"
    return f"There is nothing to nowcast {where} from: no month or driver after {last}. {remedy}, or forecast."
