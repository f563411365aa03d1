"""Past changes, each from an origin to a later year: what the change models learn from."""

from dataclasses import dataclass, replace

import numpy as np

from co2cast.data.dataset import Dataset, Rows
from co2cast.errors import UserError
from co2cast.forecasters.change.terms import LONGEST_HORIZON, terms_of
from co2cast.models.settings import require_number

MAX_PAIRS = 6_000  # per view; more add time and no accuracy
MAX_TERMS = 5_000  # over all tasks
TERM_SIZE = 0.07  # a term that varies more is scaled down to this, so that one penalty suits all


@dataclass(frozen=True)
class Pairs:
    """Arrays are (pairs, tasks), and 0 where the change is unknown."""

    rows: Rows
    expected: np.ndarray  # the change that activity implied
    targets: np.ndarray  # the change beyond that
    weights: np.ndarray  # of mean 1 in each task
    basis: np.ndarray  # (pairs, tasks, terms), divided by `term_sizes`
    term_sizes: np.ndarray
    evidence: int  # the region-years behind the pairs

    def without(self, dropped: np.ndarray) -> "Pairs":
        """With some of (tasks, terms) scaled down to nothing, here and in later predictions."""
        return replace(self, basis=self.basis * ~dropped, term_sizes=np.where(dropped, np.inf, self.term_sizes))


def past_changes(view: Dataset, regions: np.ndarray, half_life: float) -> Pairs:
    """Recent years, short horizons and large parts weigh more."""
    require_number("half_life", half_life, least=0.5)
    terms = terms_of(view)
    if len(view.tasks) * len(terms.signs) > MAX_TERMS:
        raise UserError(
            f"{len(view.tasks)} series by {len(terms.signs)} terms is past the limit of {MAX_TERMS:,}. "
            f"Name fewer drivers in conf/data/{view.roles.name}.yaml, or group them under influences."
        )
    region, year = view.observed(regions)
    evidence = max(len(year), 1)
    horizon = np.tile(np.arange(1, LONGEST_HORIZON + 1), len(year))
    region, year = region.repeat(LONGEST_HORIZON), year.repeat(LONGEST_HORIZON)
    origin = year - horizon
    chosen = np.flatnonzero((origin >= view.years[0]) & view.known[region, view.position(origin), 0])
    weight = 0.5 ** ((view.last_year - year[chosen]) / half_life) / horizon[chosen] ** 1.5
    if len(chosen) > MAX_PAIRS:
        # Sampled in proportion to weight. The seed is fixed: this is thinning, not part of the model.
        picks = np.random.default_rng(0).random(MAX_PAIRS) + np.arange(MAX_PAIRS)
        chosen = chosen[np.searchsorted(weight.cumsum(), picks * weight.sum() / MAX_PAIRS).clip(max=len(chosen) - 1)]
        weight = np.ones(MAX_PAIRS)
    rows = view.rows(region[chosen], year[chosen], origin[chosen])
    expected = terms.history.expected(rows)
    targets = terms.history.realised(rows) - expected
    weights = weight[:, None] * np.isfinite(targets) * np.sqrt(terms.share[view.start(rows)])
    weights *= len(rows) / np.maximum(weights.sum(axis=0), 1e-30)
    basis = terms.basis(rows)
    spread = np.sqrt(np.einsum("pk,pkt,pkt->kt", weights, basis, basis) / max(len(rows), 1))
    sizes = np.maximum(spread / TERM_SIZE, 1)
    return Pairs(rows, np.nan_to_num(expected), np.nan_to_num(targets), weights, basis / sizes, sizes, evidence)
