"""Forecasts against policy targets: a cut, a rise, a value or a cumulative budget, and the odds of meeting each."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.reading import match_region
from co2cast.data.roles import PolicyTarget
from co2cast.errors import UserError, about, listing
from co2cast.outlook.goals import require_meaningful, require_same_unit
from co2cast.outlook.past_years import require_sound_year

COLUMNS = [
    "scenario", "region", "name", "series", "year", "goal", "predicted", "lower", "upper", "gap", "probability",
    "yearly_cut_needed", "yearly_amount_needed", "year_met", "band", "runs_out", "runs_out_earliest", "runs_out_latest",
    "base_year", "cut", "from_year", "source", "scope", "rise",
]  # fmt: skip
YEARS = ["year_met", "runs_out", "runs_out_earliest", "runs_out_latest", "base_year", "from_year"]


@dataclass(frozen=True)
class Course:
    """One series by year: what is known or nowcast, and after `last_known` what is forecast."""

    years: np.ndarray
    last_known: int
    central: np.ndarray
    paths: np.ndarray  # (paths, years)

    def at(self, year: int) -> float:
        return float(self.central[year - self.years[0]]) if year in self.years else np.nan


def known_values(dataset: Dataset, place: str, series: str) -> pd.Series:
    """One series' past in a region or a group, by year."""
    return pd.Series(dataset.emissions_of(place)[:, dataset.series.index(series)], dataset.years).dropna()


def applicable(dataset: Dataset) -> Iterator[tuple[PolicyTarget, str]]:
    """Each target, paired with each reported region or group that it applies to.

    A target for a series that is not predicted applies to none. A target for every region does not apply to those
    that lack the past years it needs.
    """
    for target, place in _named(dataset):
        if not _lacking(dataset, target, place):
            yield target, place


def require_sound_targets(dataset: Dataset) -> None:
    """Refuse a target whose goal nobody can mean, or which rests on a year that is missing or wrong.

    Only the targets of the reported regions and series are judged.
    """
    named: dict[PolicyTarget, list[str]] = {}
    for target, place in _named(dataset):
        named.setdefault(target, []).append(place)
    for target, places in named.items():
        with about(f"Policy target {target.name!r}"):
            _require_sound(dataset, target, places)


def _require_sound(dataset: Dataset, target: PolicyTarget, places: list[str]) -> None:
    require_meaningful(target)
    bound = [place for place in places if not _lacking(dataset, target, place)]
    if not bound:
        _require_past(dataset, target, places[0])
    histories = {place: known_values(dataset, place, target.series) for place in bound}
    require_same_unit(target, histories, dataset.roles.unit(target.series))
    for place, history in histories.items():
        _require_still_reported(dataset, target, place)
        for year in (target.base_year, *target.counted_years):
            if year is not None and year in history:
                require_sound_year(dataset, place, target.series, year)


def assess(target: PolicyTarget, course: Course, band: tuple[float, float] | None = None) -> dict[str, Any]:
    """A row of targets.csv. `band` is the forecast's own in the target's year, where it has one."""
    years = course.years
    if target.budget is not None:
        counted = (years >= target.from_year) & (years <= target.year)
        goal = target.budget
        predicted = course.central[counted].sum()
        outcomes = course.paths[:, counted].sum(axis=1)
        details = _of_a_budget(target, course)
        band = None
    else:
        goal = _level_goal(target, course)
        predicted = course.at(target.year)
        outcomes = course.paths[:, years == target.year].ravel()
        details = _of_a_level(target, course, goal)
    if target.year > years[-1] or np.isnan(predicted):
        predicted = np.nan
        outcomes = np.array([np.nan])
    lower, upper = band or np.quantile(outcomes, [0.05, 0.95])
    odds = np.nan if np.isnan(predicted - goal) else np.mean(outcomes <= goal)
    values = {"goal": goal, "predicted": predicted, "lower": lower, "upper": upper, "gap": predicted - goal}
    return target.model_dump() | values | details | {"probability": odds, "band": _band(goal, lower, upper)}


def table(records: list[dict[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(records, columns=COLUMNS).astype(dict.fromkeys(YEARS, "Int64") | {"cut": float, "rise": float})


def yearly_cut(now: float, goal: float, years: int) -> float:
    """The steady cut, in per cent a year, that leads to the goal.

    No such cut reaches zero or below. For such a goal it is a straight line's yearly step, in per cent of `now`.
    """
    if years <= 0 or not now > 0:
        return np.nan
    share_left = goal / now
    if goal > 0:
        return 100 * (1 - share_left ** (1 / years))
    return 100 * (1 - share_left) / years


def _named(dataset: Dataset) -> Iterator[tuple[PolicyTarget, str]]:
    regions = list(dataset.names(dataset.reported))
    groups = dataset.reported_groups
    for target in dataset.roles.policy:
        if target.series not in dataset.series:
            continue
        if target.region is None:
            for region in regions:
                yield target, region
        elif place := match_region(target.region, [*groups, *regions]):
            yield target, place


def _lacking(dataset: Dataset, target: PolicyTarget, place: str) -> int | None:
    """The first past year that the target needs and the table lacks."""
    history = known_values(dataset, place, target.series)
    last = int(dataset.last_total_years[dataset.rows_of(place)].min())
    counted_so_far = range(target.from_year or 0, min(last, target.year) + 1)
    needed = [target.base_year] if target.budget is None else counted_so_far
    for year in needed:
        if year is not None and year not in history:
            return year
    return None


def _require_past(dataset: Dataset, target: PolicyTarget, place: str) -> None:
    year = _lacking(dataset, target, place)
    if year is None:
        return
    if year > dataset.last_year:
        raise UserError(f"base_year: {year} is not in the past, as the table ends in {dataset.last_year}.")
    members = dataset.names(np.array(dataset.rows_of(place)))
    lacking = [name for name in members if year not in known_values(dataset, name, target.series)]
    key = "base_year" if target.budget is None else "budget"
    raise UserError(
        f"{listing(lacking)} has no {target.series} for {year}, which its {key} needs. "
        "Add that year to the table, or write the goal as a value."
    )


def _require_still_reported(dataset: Dataset, target: PolicyTarget, place: str) -> None:
    """Refuse a group with a member whose part was discontinued: it would count in the past, but not the forecast."""
    if place in dataset.regions or dataset.series.index(target.series) not in dataset.parts:
        return
    members = np.array(dataset.members(place))
    next_year = dataset.rows(members, dataset.last_total_years[members] + 1)
    is_forecast = dataset.predictable(next_year)[:, dataset.series.index(target.series)]
    for member in dataset.names(members[~is_forecast]):
        history = known_values(dataset, member, target.series)
        if len(history) and history.iloc[-1] != 0:
            raise UserError(
                f"{target.series} of {member} is not reported after {history.index[-1]}, so the forecast of {place} "
                "would leave it out. Add its later years, or set the target for a group without it."
            )


def _level_goal(target: PolicyTarget, course: Course) -> float:
    if target.value is not None:
        return target.value
    base = course.at(target.base_year or 0)
    per_cent_above = (target.rise or 0) - (target.cut or 0)
    # Below a net sink lies a larger sink.
    return base * (1 + np.sign(base) * per_cent_above / 100)


def _of_a_level(target: PolicyTarget, course: Course, goal: float) -> dict[str, Any]:
    now = course.at(course.last_known)
    years = target.year - course.last_known
    path = pd.Series(course.central, course.years).dropna()
    highest_from_then_on = path[::-1].cummax()[::-1]
    met = path.index[highest_from_then_on <= goal]
    return {
        "yearly_cut_needed": yearly_cut(now, goal, years),
        "yearly_amount_needed": (now - goal) / years if years > 0 else np.nan,
        "year_met": met[0] if len(met) else None,
    }


def _of_a_budget(target: PolicyTarget, course: Course) -> dict[str, Any]:
    """The year in which a budget runs out, if the forecast reaches it, and the steady cuts that just keep within it."""
    from scipy.optimize import brentq

    years = course.years
    budget = target.budget or 0.0
    now = course.at(course.last_known)
    begun = years >= target.from_year
    emitted = np.vstack([course.central, course.paths])[:, begun]  # the central path is the first
    is_over = emitted.cumsum(axis=1) > budget
    first_over = is_over.argmax(axis=1) if is_over.size else 0
    budget_years = np.append(years[begun], 0)  # padded, as the budget may begin after the forecast ends
    end_years = np.where(is_over.any(axis=1), budget_years[first_over], np.inf)
    earliest, latest = np.quantile(end_years[1:], [0.05, 0.95], method="inverted_cdf")
    ends = {"runs_out": end_years[0], "runs_out_earliest": earliest, "runs_out_latest": latest}
    details: dict[str, Any] = {name: None if np.isinf(end) else int(end) for name, end in ends.items()}
    spent = course.central[begun & (years <= course.last_known)].sum()
    left = budget - spent
    first_year_ahead = max(target.from_year or 0, course.last_known + 1)
    years_ahead = np.arange(first_year_ahead, target.year + 1) - course.last_known
    if not (len(years_ahead) and now > 0) or left <= 0:  # no cut brings back a budget that is spent
        return details
    details["yearly_amount_needed"] = (now * len(years_ahead) - left) / years_ahead.sum()
    if 0 < left < now * (2.0**years_ahead).sum():
        yearly_ratio = brentq(lambda ratio: now * (ratio**years_ahead).sum() - left, 0, 2)
        details["yearly_cut_needed"] = 100 * (1 - yearly_ratio)
    return details


def _band(goal: float, lower: float, upper: float) -> str:
    if np.isnan(lower - goal):
        return "unknown"
    if goal < lower:
        return "missed"
    if goal >= upper:
        return "met"
    return "inside"
