"""How much of a trend lasts, and for how long, learned from every region and sector at once."""

from dataclasses import dataclass

import numpy as np
from pydantic import Field

from co2cast.data.borrowed import borrowed, need_to_borrow
from co2cast.data.dataset import Dataset
from co2cast.data.rows import Rows
from co2cast.data.strict import Strict
from co2cast.forecasters.change import history
from co2cast.forecasters.change.pairs import thinned
from co2cast.forecasters.change.scale import change, changed, damped
from co2cast.forecasters.change.trend_features import BY_THE_HEAD, FEATURES, own_trend
from co2cast.models.base import State
from co2cast.models.median import median_regression

HORIZONS = (1, 2, 3, 5, 7, 10, 15, 20, 25)
YOUNGEST = 5  # years of history, before which a series has no trend to learn from
MOST_PAIRS = 2_500
MOSTLY = 0.5  # borrowed
USUAL_PERSISTENCE = 0.93  # the share of a trend that each year keeps. What a table shows moves it half way
PERSISTENCES = (0.87, 0.9, 0.93, 0.95, 0.97)


@dataclass(frozen=True)
class Cases:
    """Past changes of one series each, with the standing that they started from."""

    features: np.ndarray
    horizon: np.ndarray
    change: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True, eq=False)
class FittedTrend:
    state: State

    @property
    def borrowed(self) -> bool:
        return bool(self.state["borrowed"])

    def predict(self, view: Dataset, rows: Rows) -> np.ndarray:
        """(rows, series)."""
        state = self.state
        start = view.start(rows)
        rate = _standing(view, rows, state["features"]) @ state["weights"]
        last, years = view.emissions[start], _years_worth(view.horizons(rows), float(state["persistence"]))
        levels = changed(last, rate * years, history.soft(view)[start])
        levels = np.where(last == 0, 0.0, levels)  # what has ended does not come back
        if view.parts:
            residual = view.parts[-1]
            levels[:, residual] = np.where(
                history.signed(view)[start][:, residual], last[:, residual], levels[:, residual]
            )
            from_parts = last[:, 0] + np.nansum((levels - last)[:, view.parts], axis=1)
            # A net total has no trend in per cent, though its parts have.
            direct = np.where((last[:, view.parts[:-1]] < 0).any(axis=1), 0.0, state["main_weight"])
            levels[:, 0] = direct * levels[:, 0] + (1 - direct) * from_parts
        return levels


class Trend(Strict):
    """Change over h years is a weighted sum of `standing`'s rates, times the years' worth that a fading trend gives.

    All series share the weights. The total counts `main_weight` in the fit, and its parts the rest; its forecast
    leans on theirs likewise. With `borrow`, a short table also learns from the packaged one.
    """

    half_life: float = Field(20.0, ge=0.5)
    penalty: float = Field(1.0, ge=1e-6)
    main_weight: float = Field(0.8, ge=0.01, le=1)
    borrow: bool = True

    def fit(self, view: Dataset) -> "FittedTrend":
        loan = borrowed(view) if self.borrow else None
        own = self._cases(view, view.last_year)
        cases = _joined(own, self._cases(loan, view.last_year)) if loan else own
        # A rate that the table itself cannot tell must not take over from those it can. Nor does a stand-in for
        # population get the weights that the real one has earned elsewhere.
        names = np.array(list(FEATURES))
        unproven = loan is not None and not view.roles.population and need_to_borrow(view) > MOSTLY
        told = own.features.any(axis=0) & ~(np.isin(names, BY_THE_HEAD) & unproven)
        features = cases.features * (told | (names == own_trend.__name__))
        prior, weight = np.where(names == own_trend.__name__, 1.0, 0.0), cases.weight / self.penalty

        def fitted(persistence: float, rounds: int) -> tuple[np.ndarray, float]:
            X = features * _years_worth(cases.horizon, persistence)[:, None]
            found = median_regression(X, cases.change, weight, prior, np.zeros(len(prior)), rounds)
            return found, weight @ np.abs(cases.change - X @ found)

        shown = min(PERSISTENCES, key=lambda each: (fitted(each, 1)[1], abs(each - USUAL_PERSISTENCE)))
        persistence = (shown + USUAL_PERSISTENCE) / 2
        state = {
            "main_weight": np.array(self.main_weight),
            "features": names,
            "weights": fitted(persistence, 4)[0],
            "persistence": np.array(persistence),
            "borrowed": np.array(loan is not None),
        }
        return FittedTrend(state)

    def _cases(self, view: Dataset, today: int) -> Cases:
        region, origin, year = view.past_steps(view.pooled, HORIZONS)
        age = view.known[..., 0].cumsum(axis=1)[region, view.position(origin)]
        chosen = np.flatnonzero(
            (origin >= view.years[0]) & (age > YOUNGEST) & view.known[region, view.position(origin), 0]
        )
        kept, weight = thinned(0.5 ** ((today - year[chosen]) / self.half_life), MOST_PAIRS)
        chosen = chosen[kept]
        rows = view.rows(region[chosen], year[chosen], origin[chosen])
        start, horizon = view.start(rows), view.horizons(rows)
        moved = change(view.emissions[start], view.actual(rows), history.soft(view)[start])
        shares = (1 - self.main_weight) * history.share(view)[start]
        shares[:, 0] = self.main_weight if len(view.series) > 1 else 1.0
        usable = np.isfinite(moved) & (horizon > 0) & (shares > 0.002)
        weights = weight[:, None] * shares / np.maximum(horizon, 1)
        return Cases(_standing(view, rows, list(FEATURES))[usable], horizon[usable], moved[usable], weights[usable])


def _standing(view: Dataset, rows: Rows, names: list[str]) -> np.ndarray:
    """(rows, series, features) at each series' origin."""
    region, origin, series = view.start(rows)
    grids = [FEATURES[name](view) for name in names]
    return np.stack([grid[region, origin, series if grid.shape[-1] > 1 else 0] for grid in grids], axis=-1)


def _years_worth(horizon: np.ndarray, persistence: float) -> np.ndarray:
    return persistence * damped(horizon, persistence)


def _joined(one: Cases, other: Cases) -> Cases:
    return Cases(*(np.concatenate(pair) for pair in zip(vars(one).values(), vars(other).values(), strict=True)))
