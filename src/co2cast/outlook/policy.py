"""Forecasts against policy targets: the gap to each, and the odds of meeting it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.policy_target import PolicyTarget
from co2cast.data.reading import match_region
from co2cast.errors import UserError, about, listing, unknown
from co2cast.outlook.goals import require_meaningful, require_same_unit
from co2cast.outlook.past_years import require_sound_year

COLUMNS = [
    "scenario", "region", "name", "series", "year", "goal", "predicted", "lower", "upper", "gap", "probability",
    "yearly_cut_needed", "yearly_amount_needed", "year_met", "band", "runs_out", "runs_out_earliest", "runs_out_latest",
    "base_year", "cut", "from_year", "source", "scope", "rise", "per", "peak_by", "peak_year", "tightest_year",
]  # fmt: skip
YEARS = [
    "year_met", "runs_out", "runs_out_earliest", "runs_out_latest", "base_year", "from_year", "peak_by", "peak_year",
    "tightest_year",
]  # fmt: skip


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


def measured(dataset: Dataset, place: str, target: PolicyTarget) -> pd.Series:
    """The past of what a target limits: its series, or that series per unit of a driver."""
    history = known_values(dataset, place, target.series)
    if target.per is None:
        return history
    column = dataset.driver_names.index(dataset.roles.driver_called(target.per))
    driver = pd.Series(dataset.drivers[dataset.rows_of(place), :, column].sum(axis=0), dataset.years)
    return (history / driver[driver > 0]).dropna()


def applicable(dataset: Dataset) -> Iterator[tuple[PolicyTarget, str]]:
    """Each target, paired with each reported region or group that it applies to.

    A target for a series that is not predicted applies to none. A target for every region does not apply to those
    that lack the past years it needs.
    """
    for target, place in _named(dataset):
        if not _lacking(dataset, target, place):
            yield target, place


def not_assessed(dataset: Dataset) -> list[str]:
    """Why a target has no row, or lacks one for some region that is forecast."""
    notes = []
    for target in dataset.roles.policy:
        if target.region and not match_region(target.region, [*dataset.groups, *dataset.regions]):
            notes.append(f"{target.name} is not assessed, as the table has no region {target.region!r}.")
        elif target.series not in dataset.series:
            notes.append(
                f"{target.name} is not assessed, as the model does not predict {target.series}. "
                "Make that a declared sum or one of the subtasks, and train again."
            )
    skipped: dict[PolicyTarget, list[str]] = {}
    for target, place in _named(dataset):
        if _lacking(dataset, target, place):
            skipped.setdefault(target, []).append(place)
    for target, places in skipped.items():
        notes.append(
            f"{target.name} is not assessed for {listing(places)}, as the table lacks a year of {target.measure} "
            "that it needs."
        )
    return list(dict.fromkeys(notes))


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
    histories = {place: measured(dataset, place, target) for place in bound}
    unit = dataset.roles.unit(target.series)
    if target.per is not None:
        unit = f"{unit} per unit of {target.per}".strip()
    require_same_unit(target, histories, unit)
    for place, history in histories.items():
        _require_still_reported(dataset, target, place)
        up_to_peak = history[history.index <= (target.peak_by or 0)]
        record_year = int(up_to_peak.idxmax()) if len(up_to_peak) else None
        for year in (target.base_year, record_year, *target.counted_years):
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
    elif target.peak_by is not None:
        goal, predicted, outcomes, details = _of_a_peak(target, course)
    elif target.ceilings:
        goal, predicted, outcomes, details = _of_ceilings(target.ceilings, course)
    else:
        goal = _level_goal(target, course)
        predicted = course.at(target.year)
        outcomes = course.paths[:, years == target.year].ravel()
        details = _of_a_level(target, course, goal)
    if target.last_year > years[-1] or np.isnan(predicted):
        predicted = np.nan
        outcomes = np.array([np.nan])
    is_one_year = target.budget is None and len(target.counted_years) == 1
    own_band = band if is_one_year and target.per is None else None
    lower, upper = own_band or np.quantile(outcomes, [0.05, 0.95])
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
    for target in dict.fromkeys(dataset.roles.policy):
        if target.series not in dataset.series:
            continue
        if target.region is None:
            for region in regions:
                yield target, region
        elif place := match_region(target.region, [*groups, *regions]):
            yield target, place


def _lacking(dataset: Dataset, target: PolicyTarget, place: str) -> int | None:
    """The first past year that the target needs and the table lacks."""
    if target.per is not None and dataset.roles.driver_called(target.per) not in dataset.driver_names:
        mistake = unknown("driver in per:", target.per, dataset.roles.drivers)
        raise UserError(f"{mistake} The model must be trained with it among its drivers.")
    history = measured(dataset, place, target)
    last = int(dataset.last_total_years[dataset.rows_of(place)].min())
    if history.empty and target.per is not None:
        return target.base_year or last
    if target.peak_by is not None:
        return target.peak_by if history.empty or history.index[0] > target.peak_by else None
    counted_so_far = [year for year in target.counted_years if year <= last]
    needed: Sequence[int | None] = (
        counted_so_far if target.budget is not None or target.ceilings else [target.base_year]
    )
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
    lacking = [name for name in members if year not in measured(dataset, name, target)]
    message = f"{listing(lacking)} has no {target.measure} for {year}"
    if target.base_year is None and target.budget is None:
        raise UserError(f"{message}, which the target needs. Add that year to the table.")
    key = "base_year" if target.budget is None else "budget"
    raise UserError(f"{message}, which its {key} needs. Add that year to the table, or write the goal as a value.")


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


def _of_a_peak(target: PolicyTarget, course: Course) -> tuple[float, float, np.ndarray, dict[str, Any]]:
    """The goal is the highest year up to `peak_by`, and the prediction is the highest of the years after it.

    Each path has a peak of its own, so its outcome is the goal plus its own excess.
    """
    values = np.vstack([course.central, course.paths])  # the central path is the first
    peak = np.fmax.reduce(values[:, course.years <= target.year], axis=1, initial=np.nan)
    later = np.fmax.reduce(values[:, np.isin(course.years, target.counted_years)], axis=1, initial=np.nan)
    outcomes = peak[0] + (later - peak)[1:]
    path = pd.Series(course.central, course.years).loc[: target.last_year].dropna()
    return peak[0], later[0], outcomes, {"peak_year": path.idxmax() if len(path) else None}


def _of_ceilings(ceilings: dict[int, float], course: Course) -> tuple[float, float, np.ndarray, dict[str, Any]]:
    """The goal and the prediction are those of the year with the largest gap.

    A path's outcome is that goal plus its own largest gap, in whichever year.
    """
    limits = np.array([ceilings.get(year, np.nan) for year in course.years])
    gaps = course.central - limits
    path_gaps = course.paths - limits
    # A ceiling that is already kept says nothing about the years ahead.
    is_kept = (gaps <= 0) & (path_gaps == gaps).all(axis=0) & (course.years <= course.last_known)
    counted = np.isfinite(limits)
    if (counted & ~is_kept).any():
        counted &= ~is_kept
    if not counted.any():
        return ceilings[max(ceilings)], np.nan, np.array([np.nan]), {}
    year = int(course.years[counted][gaps[counted].argmax()])
    goal = ceilings[year]
    outcomes = goal + path_gaps[:, counted].max(axis=1)
    details: dict[str, Any] = {"tightest_year": year}
    ahead = [(limit, each - course.last_known) for each, limit in ceilings.items() if each > course.last_known]
    if ahead and year > course.last_known:
        now = course.at(course.last_known)
        details["yearly_amount_needed"] = max((now - limit) / years for limit, years in ahead)
        if min(ceilings.values()) > 0:
            details["yearly_cut_needed"] = max(yearly_cut(now, limit, years) for limit, years in ahead)
    return goal, course.at(year), outcomes, details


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
