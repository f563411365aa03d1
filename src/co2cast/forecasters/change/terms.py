"""The terms that a change beyond activity is a weighted sum of. docs/methods.md has their equations.

Each gives (rows, series). Models store them by name, so a term's meaning never changes: a new one gets a new name.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.memo import yearly
from co2cast.data.roles import SIGNS, Influence
from co2cast.forecasters.change import history, trend_features
from co2cast.forecasters.change.scale import TINY, change, softness
from co2cast.forecasters.change.step import Step
from co2cast.forecasters.reach import bearings, fuel_matrix, influences, membership, shared


@dataclass(frozen=True)
class Term:
    name: str
    values: Callable[[Step], np.ndarray]
    sign: int = 0  # that its coefficient must have; 0 for either
    is_of_activity: bool = False  # whether it moves with the fuels


def doubtful_activity(step: Step) -> np.ndarray:
    """The part of the change in activity that could be an error of reporting, judged by the series' past surprises."""
    return _saturated(step.activity, _doubt(step))


def unusual_doubtful_activity(step: Step) -> np.ndarray:
    """The part of `doubtful_activity` that lies beyond an ordinary year's error."""
    return doubtful_activity(step) - _saturated(step.activity, _doubt(step) / 3)


def doubtful_activity_by_gap(step: Step) -> np.ndarray:
    """Where intensity is far from other regions', reported activity says less about emissions."""
    return doubtful_activity(step) * step.past(history.intensity_gap)


def time(step: Step) -> np.ndarray:
    """A drift that all regions share, more slowly each year."""
    return 0.01 * step.trend_years


def trend(step: Step) -> np.ndarray:
    """Emissions go on changing as they lately have, more slowly each year."""
    return step.trend_years * step.past(history.trend)


def intensity_trend(step: Step) -> np.ndarray:
    """Emissions per unit of activity go on changing as they lately have, more slowly each year."""
    return step.trend_years * step.past(history.intensity_trend)


def convergence(step: Step) -> np.ndarray:
    """Intensity moves toward other regions'."""
    return 0.05 * step.trend_years * step.past(history.intensity_gap)


def catching_up(step: Step) -> np.ndarray:
    """Regions that emit little per head, against the others, change differently from those that emit much."""
    region, origin, _ = step.start
    per_head = trend_features.emissions_per_head(step.view)[region, origin, 0]
    return step.trend_years * per_head


def last_surprise(step: Step) -> np.ndarray:
    """What activity did not explain in the last known year is partly noise, and reverts."""
    surprise = np.nan_to_num(step.past(history.surprise)).clip(-1, 1)
    return np.where(step.horizon > 0, surprise, 0.0)


def excess_intensity(step: Step) -> np.ndarray:
    """Intensity returns toward its own recent mean."""
    return np.where(step.horizon > 0, step.past(history.excess_intensity), 0.0)


def influence(number: int, bears_on: np.ndarray, step: Step) -> np.ndarray:
    """The change in an influence's summed drivers, for the series that it bears on."""
    view = step.view
    region, origin, _ = step.start
    [members] = membership(view, [influences(view)[number].drivers])
    before = view.filled_drivers[region[..., None], origin[..., None], np.flatnonzero(members)]
    after = step.rows.drivers[:, None, members]
    comparable = np.isfinite(before).sum(axis=-1) == np.isfinite(after).sum(axis=-1)
    soft = _influence_softness(view)[region, origin, number]
    moved = change(np.nansum(before, axis=-1), np.nansum(after, axis=-1), soft).clip(-2, 2)
    return np.where(bears_on & comparable & (soft > TINY), moved, 0.0)


def part_activity(part: int, step: Step) -> np.ndarray:
    """For the total alone: the relative change that one part's activity implies in it."""
    values = np.zeros(step.horizon.shape)
    share = step.past(history.share)[:, part]
    relative_change = np.expm1(step.activity[:, part])
    values[:, 0] = (share * relative_change).clip(-1, 1)
    return values


ACTIVITY_TERMS = (doubtful_activity, unusual_doubtful_activity, doubtful_activity_by_gap)
PAST_TERMS = (time, trend, intensity_trend, convergence, catching_up, last_surprise, excess_intensity)


def terms_of(view: Dataset) -> list[Term]:
    """The terms that a new fit on this table uses."""
    own = [Term(function.__name__, function, is_of_activity=True) for function in ACTIVITY_TERMS]
    own += [Term(function.__name__, function) for function in PAST_TERMS]
    bears_on = bearings(view)
    all_influences = influence_terms(view, bears_on)
    acting = [term for number, term in enumerate(all_influences) if bears_on[:, number].any()]
    return [*own, *acting, *part_terms(view)]


def influence_terms(view: Dataset, bears_on: np.ndarray) -> list[Term]:
    return [
        Term(_influence_name(link), partial(influence, number, bears_on[:, number]), SIGNS[link.effect])
        for number, link in enumerate(influences(view))
    ]


def part_terms(view: Dataset) -> list[Term]:
    burning = [part for part in view.parts if fuel_matrix(view)[part].any()]
    return [
        Term(f"activity of {view.series[part]}", partial(part_activity, part), is_of_activity=True) for part in burning
    ]


def basis(step: Step, terms: Sequence[Term]) -> np.ndarray:
    """The terms' values (rows, series, terms). Terms of activity correct a reported figure, so a scenario has none."""
    values = np.stack([term.values(step) for term in terms], axis=-1)
    is_scenario = step.rows.stated.any(axis=1)
    if is_scenario.any():
        values[is_scenario] *= [not term.is_of_activity for term in terms]
    return values


@yearly
def _influence_softness(view: Dataset) -> np.ndarray:
    """The softness (regions, years, influences) of each influence's summed drivers."""
    members = membership(view, [link.drivers for link in influences(view)])
    sums = np.nan_to_num(view.filled_drivers) @ members.T
    has_been_negative = np.logical_or.accumulate(sums < 0, axis=1)
    return softness(sums, has_been_negative, view.constants)


def _influence_name(link: Influence) -> str:
    where = "" if link.parts is None else f" on {sorted(link.parts)}"
    return f"influence of {sorted(link.drivers)}{where}"


def _doubt(step: Step) -> np.ndarray:
    """The largest change in activity that could be an error of reporting."""
    constants = step.view.constants
    years = np.maximum(step.horizon, 1) / constants.doubt_years
    # A figure that several parts share, such as all energy, is no measure of any one fuel.
    has_shared_fuel = fuel_matrix(step.view) @ shared(step.view)
    well_measured = np.where(has_shared_fuel, 0.0, constants.well_measured)
    excess = np.maximum(step.past(history.noise) - well_measured, TINY)
    peak = constants.doubt * excess * np.sqrt(constants.doubt_years)
    share_of_peak = np.minimum(np.sqrt(years), years**-2.0)  # grows until `doubt_years`, and then fades
    return peak * share_of_peak


def _saturated(values: np.ndarray, limit: np.ndarray) -> np.ndarray:
    return limit * np.tanh(values / limit)
