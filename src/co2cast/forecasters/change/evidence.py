"""Which influences the table pins down, whatever model is fitted to it."""

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.forecasters.change.step import Step
from co2cast.forecasters.change.terms import basis, influence_terms, terms_of
from co2cast.forecasters.reach import bearings, influences

STANDARD_ERRORS = 2.0  # an estimate so far from zero is not chance
SMALL_ERROR = 0.1  # per cent per per cent: with a standard error below this, even an effect near zero is known
FEWEST_SPARE_YEARS = 5  # beyond one for each term
TAILS = 0.01  # of the changes at each end, cut back, as breaks would rule the squares
RIDGE = 1e-9  # gives terms that cannot be told apart a large error


def pinned_down(view: Dataset) -> np.ndarray:
    """A mask (series, influences), from a regression of each series' yearly changes beyond activity on its terms."""
    region, origin, year = view.past_steps(view.pooled, range(1, 2))
    has_origin = (origin >= view.years[0]) & view.known[region, view.position(origin), 0]
    step = Step(view, view.rows(region[has_origin], year[has_origin], origin[has_origin]))
    links = influence_terms(view, bearings(view))
    names = {term.name for term in links}
    others = [term for term in terms_of(view) if term.name not in names]
    values = basis(step, [*links, *others])
    targets = step.beyond_activity
    signs = np.array([term.sign for term in links], int)

    pinned = np.zeros(bearings(view).shape, bool)
    for series in range(len(view.series)):
        known = np.isfinite(targets[:, series])
        estimates, errors = _regression(values[known, series], targets[known, series])
        estimates = estimates[: len(links)]
        errors = errors[: len(links)]
        is_clear = np.abs(estimates) > STANDARD_ERRORS * errors
        is_contradicted = is_clear & (estimates * signs < 0)
        pinned[series] = (is_clear | (errors < SMALL_ERROR)) & ~is_contradicted
    if view.parts:  # an influence on a few parts may be lost in the total's noise, though it is known in them
        names_parts = np.array([link.parts is not None for link in influences(view)], bool)
        pinned[0] |= names_parts & pinned[view.parts].any(axis=0)
    return pinned


def _regression(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The coefficients and their standard errors, which are infinite if the rows are too few."""
    spare = len(y) - X.any(axis=0).sum()
    if spare < FEWEST_SPARE_YEARS:
        return np.zeros(X.shape[1]), np.full(X.shape[1], np.inf)
    y = y.clip(*np.quantile(y, [TAILS, 1 - TAILS]))
    inverse = np.linalg.inv(X.T @ X + RIDGE * np.eye(X.shape[1]))
    coefficients = inverse @ X.T @ y
    variance = np.sum((y - X @ coefficients) ** 2) / spare
    return coefficients, np.sqrt(variance * np.abs(np.diag(inverse)))
