"""Past changes, each from an origin to a later year: what the change models learn from."""

from dataclasses import dataclass, replace

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.errors import UserError
from co2cast.forecasters.change import history
from co2cast.forecasters.change.step import Step
from co2cast.forecasters.change.terms import Term, basis, terms_of
from co2cast.models.settings import require_number

MAX_PAIRS = 6_000  # per view; more add time and no accuracy
MAX_TERMS = 5_000  # over all series
TERM_SIZE = 0.07  # a term that varies more is scaled down to this, so that one penalty suits all


@dataclass(frozen=True)
class Pairs:
    """Pairs of an origin and a later year. Arrays are (pairs, series), and 0 where the change is unknown."""

    step: Step
    terms: list[Term]
    targets: np.ndarray  # the change beyond what activity implied
    weights: np.ndarray  # of mean 1 in each series
    basis: np.ndarray  # (pairs, series, terms), divided by `term_sizes`
    term_sizes: np.ndarray
    evidence: int  # the region-years behind the pairs

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def term_names(self) -> np.ndarray:
        return np.array([term.name for term in self.terms])

    @property
    def signs(self) -> np.ndarray:
        return np.array([term.sign for term in self.terms])

    def without(self, dropped: np.ndarray) -> "Pairs":
        """A copy in which the terms in the mask `dropped` (series, terms) are zero, also in later predictions."""
        return replace(self, basis=self.basis * ~dropped, term_sizes=np.where(dropped, np.inf, self.term_sizes))


def past_changes(view: Dataset, regions: np.ndarray, half_life: float) -> Pairs:
    """The past changes of the regions in a mask. Recent years, short horizons and large parts weigh more."""
    require_number("half_life", half_life, least=0.5)
    terms = terms_of(view)
    if len(view.series) * len(terms) > MAX_TERMS:
        raise UserError(
            f"{len(view.series)} series by {len(terms)} terms is past the limit of {MAX_TERMS:,}. "
            "Name fewer drivers, or group them under influences."
        )
    region, origin, year = view.past_steps(regions, range(1, view.constants.longest_horizon + 1))
    evidence = max(int(view.known[regions, :, 0].sum()), 1)
    horizon = year - origin
    has_origin = (origin >= view.years[0]) & view.known[region, view.position(origin), 0]
    chosen = np.flatnonzero(has_origin)
    age = view.last_year - year[chosen]
    weight = 0.5 ** (age / half_life) / horizon[chosen] ** 1.5
    kept, weight = thinned(weight, MAX_PAIRS)
    chosen = chosen[kept]
    step = Step(view, view.rows(region[chosen], year[chosen], origin[chosen]))
    targets = step.beyond_activity
    weights = weight[:, None] * np.isfinite(targets) * np.sqrt(step.past(history.share))
    weights *= len(chosen) / np.maximum(weights.sum(axis=0), 1e-30)
    values = basis(step, terms)
    sum_of_squares = np.einsum("pk,pkt,pkt->kt", weights, values, values)
    spread = np.sqrt(sum_of_squares / max(len(chosen), 1))
    sizes = np.maximum(spread / TERM_SIZE, 1)
    return Pairs(step, terms, np.nan_to_num(targets), weights, values / sizes, sizes, evidence)


def thinned(weight: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The positions to keep, drawn in proportion to their weight, and the weights that they then stand for.

    The seed is fixed: this is thinning, not part of the model.
    """
    if len(weight) <= most:
        return np.arange(len(weight)), weight
    picks = np.random.default_rng(0).random(most) + np.arange(most)
    thresholds = picks * weight.sum() / most
    kept = np.searchsorted(weight.cumsum(), thresholds).clip(max=len(weight) - 1)
    return kept, np.full(most, weight.sum() / most)
