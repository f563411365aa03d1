"""Ordinary and robust least squares."""

import warnings
from abc import abstractmethod
from collections.abc import Sequence

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import HuberRegressor, LinearRegression, RidgeCV

from co2cast.models.base import State, Table
from co2cast.models.regressor import TableRegressor
from co2cast.models.scaling import scale, standard, unscale
from co2cast.models.settings import require_number


class LinearRegressor(TableRegressor):
    """A plane per task, through the standardised rows where that task is known."""

    @abstractmethod
    def _plane(self, X: np.ndarray, y: np.ndarray) -> LinearRegression | HuberRegressor | RidgeCV:
        """The fitted model of one task."""

    def fit_tables(self, tables: Sequence[Table]) -> list[State]:
        return [self._fit_table(X, y) for X, y in tables]

    def predict_with(self, state: State, X: np.ndarray) -> np.ndarray:
        scaled = scale(X, state["input_scaling"]) @ state["slopes"] + state["intercepts"]
        return unscale(scaled, state["output_scaling"])

    def _fit_table(self, X: np.ndarray, y: np.ndarray) -> State:
        input_scaling = standard(X)
        output_scaling = standard(y)
        inputs = scale(X, input_scaling)
        slopes = np.zeros((X.shape[1], y.shape[1]))
        intercepts = np.zeros(y.shape[1])
        for task, values in enumerate(scale(y, output_scaling).T):
            known = np.isfinite(values)
            if known.any():
                plane = self._plane(inputs[known], values[known])
                slopes[:, task] = plane.coef_
                intercepts[task] = plane.intercept_
        return {
            "input_scaling": input_scaling,
            "output_scaling": output_scaling,
            "slopes": slopes,
            "intercepts": intercepts,
        }


class OLSRegressor(LinearRegressor):
    """Ordinary least squares. Where many planes fit equally well, the one with the smallest slopes."""

    def _plane(self, X: np.ndarray, y: np.ndarray) -> LinearRegression:
        return LinearRegression().fit(X, y)


class RidgeRegressor(LinearRegressor):
    """Ridge regression, its penalty chosen by leave-one-out error on the training rows."""

    def _plane(self, X: np.ndarray, y: np.ndarray) -> LinearRegression | RidgeCV:
        if len(y) <= 2:
            return LinearRegression().fit(X, y)
        return RidgeCV(alphas=np.logspace(-2, 3, 11)).fit(X, y)


class RobustRegressor(LinearRegressor):
    """Huber regression: residuals past `epsilon` times their fitted scale count linearly, not squared."""

    def __init__(self, epsilon: float = 1.35) -> None:
        self.epsilon = epsilon

    def _plane(self, X: np.ndarray, y: np.ndarray) -> LinearRegression | HuberRegressor:
        require_number("epsilon", self.epsilon, least=1)
        ordinary = LinearRegression().fit(X, y)
        # An exact fit minimises Huber's loss too, at a scale of zero that its solver only creeps towards.
        if np.allclose(ordinary.predict(X), y, rtol=0, atol=1e-9):
            return ordinary
        # The same creep meets the iteration limit when most rows fit exactly; the plane has settled by then.
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return HuberRegressor(epsilon=self.epsilon, max_iter=1000).fit(X, y)
