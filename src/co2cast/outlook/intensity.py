"""Emissions per unit of a driver, such as GDP or population, with that driver's own uncertainty."""

from dataclasses import replace
from zlib import crc32

import numpy as np

from co2cast.base_path.driver_trends import driver_trends
from co2cast.data.dataset import Dataset
from co2cast.outlook.policy import Course
from co2cast.prediction.steps import FittedModel
from co2cast.scenarios.stated import DriverPath

FEWEST_CHANGES = 3  # two points always lie on a line


def per_unit(
    course: Course,
    luck: np.ndarray,
    model: FittedModel,
    dataset: Dataset,
    place: str,
    driver: str,
    path: DriverPath,
    certain: bool,
) -> Course:
    """A place's course divided by the driver, path by path.

    Args:
        luck: The emission paths (paths, years) that the driver's errors are tied to.
        certain: Whether what the scenario states of the driver is taken as certain.
    """
    column = dataset.driver_names.index(driver)
    central, horizon = _central_path(dataset, place, column, path, certain, course.years)
    is_past = course.years <= dataset.last_total_years[dataset.rows_of(place)].min()
    recent = slice(-dataset.constants.swing_years - 1, None)
    correlation = _correlation(course.central[is_past][recent], central[is_past][recent])

    normal = correlation * _normal_scores(luck)
    normal += np.sqrt(1 - correlation**2) * _random_walks(luck.shape, horizon, f"{place} {driver}")
    error = normal * _error_size(model, dataset.members(place), column, horizon)
    return replace(course, central=course.central / central, paths=course.paths / (central * np.exp(error)))


def _central_path(
    dataset: Dataset, place: str, column: int, path: DriverPath, certain: bool, years: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The driver in each year, and for how many years it has been uncertain by then."""
    values = dataset.filled_drivers[:, dataset.position(years), column]
    own_rows = values[dataset.rows_of(place)].sum(axis=0)
    cells = (path.rows.region, path.rows.year - years[0])
    values[cells] = path.rows.drivers[:, column]
    is_uncertain = np.zeros(values.shape, bool)
    is_uncertain[cells] = ~(path.observed | (path.stated & certain))[:, column]

    members = dataset.members(place)
    if place in dataset.summed_aggregates:
        members = [member for member in members if np.isfinite(values[member, -1])]
    summed = values[members].sum(axis=0)
    summed = np.where(summed > 0, summed, np.nan)
    uncertain_share = (values * is_uncertain)[members].sum(axis=0) / summed
    horizon = np.nancumsum(uncertain_share)
    if place not in dataset.summed_aggregates:
        return summed, horizon

    # An aggregate has a past of its own, and then grows as its members do.
    last = int(dataset.position(dataset.last_total_years[dataset.rows_of(place)].min()))
    is_ahead = np.arange(len(years)) > last
    return np.where(is_ahead, summed * own_rows[last] / summed[last], own_rows), horizon


def _error_size(model: FittedModel, members: list[int], column: int, horizon: np.ndarray) -> np.ndarray:
    """The root mean square error of the driver's log at each horizon, when its trend was tried on recent years."""
    data = model.data
    constants = data.constants
    known = data.drivers[members, :, column]
    regions = np.array(members)[np.isfinite(known).any(axis=1)]
    outcome_years = data.years[np.isfinite(known).any(axis=0)][-constants.swing_years :]
    steps = np.arange(1, constants.longest_horizon + 1)
    region, step, year = (each.ravel() for each in np.meshgrid(regions, steps, outcome_years, indexing="ij"))
    origin = np.maximum(year - step, data.years[0])

    predicted = driver_trends(data, model.drivers().growth, region, origin, year)[:, column]
    actual = data.drivers[region, data.position(year), column]
    has_trend = (origin > data.years[0]) & np.isfinite(data.drivers[region, data.position(origin - 1), column])
    usable = has_trend & (predicted > 0) & (actual > 0)
    shape = (len(regions), len(steps), len(outcome_years))
    predicted_sum = np.where(usable, predicted, 0).reshape(shape).sum(axis=0)
    actual_sum = np.where(usable, actual, 0).reshape(shape).sum(axis=0)

    sizes = [0.0]
    for predictions, outcomes in zip(predicted_sum, actual_sum, strict=True):
        tried = outcomes > 0
        if tried.sum() < FEWEST_CHANGES:
            break
        errors = np.log(outcomes[tried] / predictions[tried])
        sizes.append(max(sizes[-1], np.sqrt(np.mean(errors**2))))
    if len(sizes) == 1:
        sizes.append(constants.typical_change)
    furthest = len(sizes) - 1
    beyond = np.maximum(horizon / furthest, 1) ** constants.projected_widening
    return np.interp(horizon, np.arange(len(sizes)), sizes) * beyond


def _correlation(emissions: np.ndarray, driver: np.ndarray) -> float:
    """Of their yearly changes. Emissions may be near zero or below it, so theirs are amounts."""
    changes = np.stack([np.diff(emissions), np.diff(np.log(driver))])
    changes = changes[:, np.isfinite(changes).all(axis=0)]
    if changes.shape[1] < FEWEST_CHANGES or not changes.std(axis=1).all():
        return 0.0
    return float(np.corrcoef(changes)[0, 1])


def _normal_scores(paths: np.ndarray) -> np.ndarray:
    """How far out each path lies among the others in each year, as a standard normal value."""
    from scipy.special import ndtri
    from scipy.stats import rankdata

    return ndtri((rankdata(np.nan_to_num(paths), axis=0) - 0.5) / len(paths))


def _random_walks(shape: tuple[int, ...], horizon: np.ndarray, seed: str) -> np.ndarray:
    """(paths, years): standard normal values that last from year to year. Later years do not change earlier ones."""
    random = np.random.default_rng(crc32(seed.encode()))
    step_sizes = np.sqrt(np.diff(horizon, prepend=0))
    walks = (random.standard_normal(shape[::-1]).T * step_sizes).cumsum(axis=1)
    return np.divide(walks, np.sqrt(horizon), out=np.zeros(shape), where=horizon > 0)
