"""Directed importance: how much held-out error grows when drivers are shuffled, and which way they push."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from co2cast.data.dataset import Dataset
from co2cast.data.quality import within_regions
from co2cast.data.rows import Rows
from co2cast.errors import UserError
from co2cast.evaluation.evaluation import Evaluation
from co2cast.evaluation.splits import Fold
from co2cast.forecasters.protocol import follows_roles
from co2cast.forecasters.reach import imposed_signs
from co2cast.prediction.steps import FittedModel

CAVEAT = "This shows what the model leans on. It is association, not cause."
QUANTILES = np.linspace(0, 1, 5)  # of each region's held-out values, for partial dependence
MOST_REGIONS = 100  # evenly spaced; more would only take longer
NEGLIGIBLE = 1e-3  # of a region's variance
BATCH_ROWS = 5_000


@dataclass(frozen=True)
class Explanation:
    drivers: pd.DataFrame  # driver, importance, spread, direction, then how stable rank and sign are
    groups: pd.DataFrame  # the same for groups of correlated drivers
    dependence: pd.DataFrame  # driver, quantile, value, effect


def explain(
    evaluation: Evaluation,
    fits: Sequence[Sequence[FittedModel]],
    series: int = 0,
    repeats: int = 10,
    correlation: float = 0.9,
) -> Explanation:
    """Permutation importance and partial dependence, in units of each region's standard deviation.

    `fits` holds each seed's fit of each fold.

    A driver is shuffled among a region's held-out years, across folds, and each row is predicted by the fit
    that did not see it.
    """
    dataset = evaluation.dataset
    folds = evaluation.folds
    names = evaluation.dataset.driver_names
    if not names:
        raise UserError("There are no drivers to explain. Name some in the dataset's roles.")
    as_predicted = [replace(fold, rows=evaluation.rows(fold, fit)) for fold, fit in zip(folds, fits[0], strict=True)]
    held = _held_out(dataset, as_predicted, series)
    rows = Rows.join(held)
    spread = np.ma.masked_invalid(dataset.emissions[..., series]).std(axis=1).filled(0)
    groups = correlated_groups(dataset, correlation)
    shuffled = [[number] for number in range(len(names))] + groups
    random = np.random.default_rng(0)
    by_region = np.argsort(rows.region, kind="stable")
    donors = np.empty((repeats, len(rows)), int)
    for donor in donors:
        donor[by_region] = np.lexsort((random.random(len(rows)), rows.region))
    drivers_by_region = pd.DataFrame(rows.drivers).groupby(rows.region)
    grid = np.stack([drivers_by_region.transform("quantile", quantile) for quantile in QUANTILES])

    rises = []
    effects = []
    ends = np.cumsum([len(part) for part in held])
    for number, (part, end) in enumerate(zip(held, ends, strict=True)):
        if not len(part):
            continue
        here = slice(end - len(part), end)
        scale = np.where(spread[part.region] > 0, spread[part.region], np.inf)
        variants = [(columns, rows.drivers[donor[here]]) for columns in shuffled for donor in donors]
        variants += [([column], values[here]) for column in range(len(names)) for values in grid]
        for models in fits:
            with_unchanged = [([], part.drivers), *variants]
            predicted = _predict(models[number], part, with_unchanged, evaluation.joined)[..., series]
            errors = (predicted - dataset.actual(part)[:, series]) / scale
            losses = np.mean(errors**2, axis=1)
            first_quantile = 1 + len(shuffled) * repeats  # after the unchanged and the shuffled variants
            added_loss = losses[1:first_quantile] - losses[0]
            rises.append(added_loss.reshape(len(shuffled), repeats).mean(axis=1))
            shifts = (predicted[first_quantile:] - predicted[0]) / scale
            effects.append(np.mean(shifts, axis=1).reshape(len(names), -1))
    rise = np.array(rises)  # (fits, drivers and groups)
    effect = np.array(effects)  # (fits, drivers, quantiles)
    slope = np.round(effect @ (QUANTILES - 0.5), 9)
    slope_by_group = np.array([slope[:, group].sum(axis=1) for group in groups])
    group_slope = slope_by_group.reshape(len(groups), len(slope)).T
    dependence = pd.DataFrame(
        {
            "driver": np.repeat(names, len(QUANTILES)),
            "quantile": np.tile(QUANTILES, len(names)),
            "value": np.ma.masked_invalid(grid).mean(axis=1).filled(np.nan).T.ravel(),
            "effect": effect.mean(axis=0).ravel() * spread[np.unique(rows.region)].mean(),
        }
    )
    group_names = [" + ".join(names[number] for number in group) for group in groups]
    imposed = imposed_signs(dataset)[series] * follows_roles(fits[0][0].response.forecaster)
    fold_count = len(rise) // len(fits)
    drivers = _summary(names, rise[:, : len(names)], slope, fold_count)
    grouped = _summary(group_names, rise[:, len(names) :], group_slope, fold_count)
    forced = [bool(imposed[columns].all()) for columns in shuffled]
    is_forced = dict(zip([*names, *group_names], forced, strict=True))
    drivers["imposed"] = drivers["driver"].map(is_forced).astype(bool)
    grouped["imposed"] = grouped["driver"].map(is_forced).astype(bool)
    return Explanation(drivers, grouped, dependence)


def unclear(drivers: pd.DataFrame) -> str:
    """A sentence if no driver's importance stands clear of its own scatter; else empty."""
    if "clear" not in drivers or drivers["clear"].any():
        return ""
    return "No driver is clearly important here: for each, the effect of shuffling it is within its own scatter."


def correlated_groups(dataset: Dataset, correlation: float) -> list[list[int]]:
    """Groups of two or more drivers, every pair in which is at least this correlated within regions."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    if len(dataset.driver_names) < 2:
        return []
    rows = dataset.rows(*dataset.observed(dataset.reported))
    drivers = within_regions(pd.DataFrame(rows.drivers), rows.region)
    similarity = drivers.corr().abs().fillna(0).to_numpy()
    distance = (1 - similarity).clip(0)
    tree = linkage(squareform(distance, checks=False), "complete")
    labels = fcluster(tree, 1 - correlation, "distance")
    groups = [np.flatnonzero(labels == label).tolist() for label in np.unique(labels)]
    return [group for group in groups if len(group) > 1]


def _held_out(dataset: Dataset, folds: Sequence[Fold], series: int) -> list[Rows]:
    """Each fold's rows to explain: every scorable year once, at its shortest horizon."""
    regions = np.flatnonzero(dataset.reported)
    regions = regions[np.linspace(0, len(regions) - 1, MOST_REGIONS).astype(int)]
    shortest_horizon = np.full(dataset.known.shape[:2], np.inf)
    for fold in folds:
        np.minimum.at(
            shortest_horizon, (fold.rows.region, dataset.position(fold.rows.year)), np.nan_to_num(fold.horizon)
        )
    held = []
    for fold in folds:
        rows = fold.rows
        scorable = np.isfinite(dataset.actual(rows)[:, series]) & fold.view.predictable(rows)[:, series]
        is_shortest = np.nan_to_num(fold.horizon) == shortest_horizon[rows.region, dataset.position(rows.year)]
        held.append(rows[scorable & is_shortest & np.isin(rows.region, regions)])
    if not sum(map(len, held)):
        raise UserError(f"{dataset.series[series]!r} has no held-out values to explain. Choose another series.")
    return held


def _predict(model: FittedModel, rows: Rows, variants: list[tuple[list[int], np.ndarray]], joined: bool) -> np.ndarray:
    """The predictions (variants, rows, series). A variant takes some columns of the drivers from other values."""
    size = max(1, BATCH_ROWS // len(rows))
    batches = []
    for start in range(0, len(variants), size):
        altered = []
        for columns, values in variants[start : start + size]:
            drivers = rows.drivers.copy()
            drivers[:, columns] = values[:, columns]
            altered.append(replace(rows, drivers=drivers))
        batches.append(model.response.predict(model.data, Rows.join(altered), joined))
    return np.concatenate(batches).reshape(len(variants), len(rows), -1)


def _summary(names: Sequence[str], rise: np.ndarray, slope: np.ndarray, folds: int) -> pd.DataFrame:
    """Over the fits: the mean and standard deviation, the middle 80 % of ranks, and the share with the mean's sign."""
    ranks = pd.DataFrame(rise).rank(axis=1, ascending=False, method="min")
    direction = np.sign(slope.mean(axis=0))
    twice_standard_error = 2 * rise.std(axis=0) / np.sqrt(folds)
    table = pd.DataFrame(
        {
            "driver": list(names),
            "importance": rise.mean(axis=0),
            "spread": rise.std(axis=0),
            "direction": direction.astype(int),
            "rank_low": ranks.quantile(0.1, interpolation="lower").astype(int),
            "rank_high": ranks.quantile(0.9, interpolation="higher").astype(int),
            "sign_agreement": (np.sign(slope) == direction).mean(axis=0),
            "clear": rise.mean(axis=0) > np.maximum(twice_standard_error, NEGLIGIBLE),
        }
    )
    return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)
