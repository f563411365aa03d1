"""What a model's past errors say of its future ones: their size, their tails, and how they go together.

Their bias is left out, since it has not carried forward.
"""

from functools import cache, partial

import numpy as np

from co2cast.data.borrowed import need_to_borrow, world_as_of
from co2cast.data.dataset import Dataset
from co2cast.forecasters.change import history
from co2cast.forecasters.reach import fuel_matrix
from co2cast.models.base import State
from co2cast.uncertainty.errors import HORIZONS, Errors, Mode

LEVEL = 0.9
LEVELS = np.array([0, 0.2, 0.4, 0.5, 0.6, 0.7, 0.8, 0.85, LEVEL, 0.95, 0.975, 0.99, 0.995, 0.999])
ENOUGH_ERRORS = 200  # for a horizon to have a quantile of its own, or a series its own tails
FEWEST_ERRORS = 9  # below this, no error is the 90 % one
UNTESTED_WIDTH = 3.0  # in volatilities, the least when errors are fewer than that
DRAWS = 128  # for the bands of parts; a wider band than 90 % takes more
POWERS = np.arange(0.3, 0.91, 0.05)


def widening(view: Dataset, mode: Mode) -> float:
    """Where errors are too few, width grows as the horizon to this power."""
    return view.constants.known_widening if mode == "known" else view.constants.projected_widening


def calibrate(view: Dataset, errors: Errors, mode: Mode, borrow: bool, like_the_rule: bool) -> State:
    """A short table also borrows the errors that a plain rule makes on the packaged one. A model that is not
    `like_the_rule` may err far more, so borrowing only ever widens its bands.

    For a table of any size, the rule's errors also set a floor for the bands of true forecasts.
    """
    own = summary(errors, widening(view, mode)) | {"draws": even_draws(len(view.series), DRAWS)}
    share = need_to_borrow(view)
    world = world_as_of(view) if borrow and (share or mode == "projected") else None
    if world is None:
        return own

    lent = of_the_rule(world, mode)
    # Knowing the drivers helps a series only as far as its emissions come from a fuel among them.
    fuelled = _fuelled_shares(view) if mode == "known" else np.zeros(len(view.series))
    lent_sizes = fuelled * lent["quantiles"] + (1 - fuelled) * of_the_rule(world, "projected")["quantiles"]
    sizes = share * lent_sizes + (1 - share) * own["quantiles"]
    if mode == "projected":
        # However many regions a table has, they may all have lived through one calm era.
        sizes = np.maximum(sizes, (lent_sizes + own["quantiles"]) / 2)
    if not like_the_rule:
        sizes = np.maximum(sizes, own["quantiles"])
    mixed = {key: share * lent[key] + (1 - share) * own[key] for key in ("tails", "over_years", "over_regions")}
    return own | mixed | {"quantiles": sizes, "borrowed": np.array(share)}


def of_the_rule(view: Dataset, mode: Mode) -> State:
    return view.once(partial(_of_the_rule, mode=mode), ("errors of the rule", mode))


def summary(errors: Errors, power: float) -> State:
    """
    quantiles, counts   (horizons, series): the 90 % size of an error, and how many errors there were
    tails               (levels, series): the size at each of the levels, over that
    over_series         (series, series): the correlation of errors
    over_regions        the same between two regions' totals
    over_years          the power that, in `over_years`, best gives the correlation between a total's horizons
    """
    series = np.arange(errors.values.shape[1])
    by_series = [
        _by_horizon(np.abs(errors.values[known, at]), errors.horizon[known, at], errors.weight[known], power)
        for at, known in enumerate(np.isfinite(errors.values).T)
    ]
    quantiles, counts = (np.stack(each, axis=-1) for each in zip(*by_series, strict=True))
    sizes = quantiles[errors.horizon.clip(1, HORIZONS) - 1, series]
    standard = errors.values / np.where(sizes > 0, sizes, np.nan)
    tame = standard.clip(-1, 1)  # so that a few breaks do not decide a correlation
    return {
        "quantiles": quantiles,
        "counts": counts,
        "levels": LEVELS,
        "tails": np.stack([_tails(each) for each in standard.T], axis=-1),
        "over_series": _correlations(tame),
        "over_regions": np.array(_over_regions(errors, tame[:, 0])),
        "over_years": np.array(_over_years(errors, tame[:, 0], power)),
        "borrowed": np.array(0.0),
    }


@cache
def even_draws(series: int, least: float) -> np.ndarray:
    """(draws, series): standard normals that are evenly spread. A model keeps its own, as scipy.stats loads slowly."""
    from scipy.special import ndtri
    from scipy.stats import qmc

    return ndtri(qmc.Sobol(series, rng=0).random_base2(int(np.ceil(np.log2(least)))).clip(1e-6, 1 - 1e-6))


def over_years(years: int, power: float) -> np.ndarray:
    """The correlation between horizons, if errors grow as the horizon to this power (fractional Brownian motion)."""
    one, other = np.meshgrid(*[np.arange(1.0, years + 1)] * 2)
    together = one ** (2 * power) + other ** (2 * power) - np.abs(one - other) ** (2 * power)
    return together / (2 * (one * other) ** power)


def conformal_quantile(scores: np.ndarray, weights: np.ndarray) -> float:
    """The score that a new one, of the mean weight, stays within with probability LEVEL."""
    if len(scores) < FEWEST_ERRORS:
        return scores.max(initial=UNTESTED_WIDTH)
    order = np.argsort(scores)
    reached = weights[order].cumsum() / weights.mean()
    return scores[order[np.searchsorted(reached[:-1], (len(scores) + 1) * LEVEL - 1e-9)]]


def _of_the_rule(view: Dataset, mode: Mode) -> State:
    return summary(Errors.of_rule(view, mode), widening(view, mode))


def _fuelled_shares(view: Dataset) -> np.ndarray:
    """(series,): 1 for one with an activity; for a total without, the typical share of its parts that have."""
    shares = fuel_matrix(view).any(axis=1).astype(float)
    if view.parts and not shares[0]:
        parts = history.share(view)[np.arange(len(view.regions))[:, None], view.origins[:, -1], np.arange(len(shares))]
        shares[0] = min(1.0, np.median(parts[view.pooled & view.has_total] @ shares))
    return shares


def _by_horizon(sizes: np.ndarray, horizon: np.ndarray, weights: np.ndarray, power: float) -> tuple[np.ndarray, ...]:
    """A horizon with too few errors of its own widens the last one that had enough, or else all errors together."""
    counts = np.bincount(horizon, minlength=HORIZONS + 1)[1 : HORIZONS + 1]
    quantiles = np.zeros(HORIZONS)
    one_year = None
    for years, count in enumerate(counts, start=1):
        if count >= ENOUGH_ERRORS:
            one_year = conformal_quantile(sizes[horizon == years], weights[horizon == years]) / years**power
        elif one_year is None:
            one_year = conformal_quantile(sizes / horizon**power, weights)
        quantiles[years - 1] = one_year * years**power
    return np.maximum.accumulate(quantiles), counts


def _tails(errors: np.ndarray) -> np.ndarray:
    """Too few to tell are taken to be Laplace's, which are heavy."""
    sizes = np.abs(errors[np.isfinite(errors)])
    found = np.quantile(sizes, LEVELS) if len(sizes) >= ENOUGH_ERRORS else np.zeros(len(LEVELS))
    if not found[LEVELS == LEVEL].all():
        found = -np.log1p(-LEVELS)
    return np.where(LEVELS > 0, found / found[LEVELS == LEVEL], 0.0)


def _correlations(errors: np.ndarray) -> np.ndarray:
    """About zero, and shrunk a little where the rows are few."""
    known = np.isfinite(errors).astype(float)
    filled = np.nan_to_num(errors)
    squares = (filled**2).T @ known + 1
    alike = filled.T @ filled / np.sqrt(squares * squares.T)
    np.fill_diagonal(alike, 1)
    return alike


def _over_regions(errors: Errors, totals: np.ndarray) -> float:
    """The mean correlation between two regions' errors from the same origin to the same year."""
    known = np.isfinite(totals)
    _, occasion = np.unique((errors.rows.origin * 10_000 + errors.rows.year)[known], return_inverse=True)
    count, summed, squares = (np.bincount(occasion, each) for each in (None, totals[known], totals[known] ** 2))
    most = squares @ (count - 1)
    return float(np.clip((summed**2 - squares).sum() / most, 0, 1)) if most else 0.0


def _over_years(errors: Errors, totals: np.ndarray, usual: float) -> float:
    rows = errors.rows
    if np.isfinite(totals).sum() < ENOUGH_ERRORS:
        return usual
    _, forecast = np.unique(rows.region * 10_000 + rows.origin, return_inverse=True)
    by_horizon = np.full((forecast.max() + 1, HORIZONS), np.nan)
    by_horizon[forecast, rows.year - rows.origin - 1] = totals
    seen = _correlations(by_horizon)
    known = np.isfinite(by_horizon).astype(float)
    return float(min(POWERS, key=lambda power: (known.T @ known * (seen - over_years(HORIZONS, power)) ** 2).sum()))
