"""Exact Gaussian process regression. Equation numbers are those of Ma and others (2021)."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cholesky, solve_triangular
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Kernel, Matern

from co2cast.errors import TrainingFailed, UserError, unknown
from co2cast.models.base import State, Table
from co2cast.models.regressor import TableRegressor
from co2cast.models.scaling import scale, standard, unscale
from co2cast.models.settings import require_count, require_flag, require_seed

MAX_ROWS = 2_000
# The likelihood's gradient holds a rows x rows matrix per length scale.
MAX_GRADIENT_CELLS = 50_000_000

KERNELS: dict[str, Callable[[np.ndarray], Kernel]] = {
    "rbf": RBF,
    "exponential": partial(Matern, nu=0.5),
    "matern32": partial(Matern, nu=1.5),
    "matern52": partial(Matern, nu=2.5),
}

# Least, first and greatest value tried, on standardised columns. Lengths are in units of sqrt(drivers).
NOISE_VARIANCE = (1e-6, 0.1, 10.0)
SIGNAL_VARIANCE = (1e-3, 1.0, 1e3)
LINEAR_VARIANCE = (1e-4, 1.0, 1e2)
LENGTH_SCALE = (3e-2, 1.0, 3e2)


class Covariance(Kernel):
    """signal k(x / length, x' / length) + linear x·x' / drivers, plus noise between a row and itself.

    `theta` holds the logs of the noise, signal and (if any) linear variances, then of the length scales.
    scikit-learn can compose this from its own kernels, but then spends most of a small fit walking their
    parameters.
    """

    # Plain attributes in place of the properties that do the walking.
    theta: np.ndarray = np.empty(0)
    bounds: np.ndarray | None = None

    def __init__(self, kernel: str, linear: bool, theta: np.ndarray, bounds: np.ndarray | None = None) -> None:
        self.kernel = kernel
        self.linear = linear
        self.theta = theta
        self.bounds = bounds

    def __call__(
        self, X: np.ndarray, Y: np.ndarray | None = None, eval_gradient: bool = False
    ) -> np.ndarray | tuple[np.ndarray, np.ndarray]:
        noise, signal, linear, lengths = self.parameters()
        correlation = KERNELS[self.kernel](lengths)
        other = X if Y is None else Y
        trend = [linear / X.shape[1] * X @ other.T] if self.linear else []
        if Y is not None:
            return sum(trend, signal * correlation(X, Y))
        if eval_gradient:
            shape, by_length = correlation(X, eval_gradient=True)
        else:
            shape = correlation(X)
            by_length = 0.0
        terms = [noise * np.eye(len(X)), signal * shape, *trend]
        total = np.sum(terms, axis=0)
        if not eval_gradient:
            return total
        # Each term is its own derivative with respect to the log of its variance.
        gradient = np.dstack([*terms, np.multiply(signal, by_length)])
        return total, gradient

    def diag(self, X: np.ndarray) -> np.ndarray:
        noise, signal, linear, _ = self.parameters()
        return noise + signal + linear * np.mean(X**2, axis=1)

    def is_stationary(self) -> bool:
        return not self.linear

    def parameters(self) -> tuple[float, float, float, np.ndarray]:
        """The noise, signal and linear variances, and the length scales."""
        values = np.exp(self.theta)
        if self.linear:
            return values[0], values[1], values[2], values[3:]
        return values[0], values[1], 0.0, values[2:]


class GPRegressor(TableRegressor):
    """An independent Gaussian process per task, on standardised columns and at most `MAX_ROWS` rows.

    Variances and length scales maximise the marginal likelihood (equation 8), from one fixed start and
    `restarts` random ones. `linear` adds a linear kernel, which carries a trend past the training rows.
    `per_driver` gives each driver its own length scale.
    """

    def __init__(
        self,
        kernel: str = "rbf",
        linear: bool = False,
        per_driver: bool = False,
        restarts: int = 3,
        random_state: int | None = 0,
    ) -> None:
        self.kernel = kernel
        self.linear = linear
        self.per_driver = per_driver
        self.restarts = restarts
        self.random_state = random_state

    def fit_tables(self, tables: Sequence[Table]) -> list[State]:
        if self.kernel not in KERNELS:
            raise unknown("kernel", self.kernel, KERNELS)
        require_flag("linear", self.linear)
        require_flag("per_driver", self.per_driver)
        require_count("restarts", self.restarts, least=0)
        require_seed(self.random_state)
        for X, _ in tables:
            self._check_size(*X.shape)
        return [self._fit_table(X, y) for X, y in tables]

    def predict(self, X: ArrayLike, return_std: bool = False) -> np.ndarray | tuple[np.ndarray, np.ndarray]:  # type: ignore[override]
        """The posterior mean and, on request, the standard deviation from `std_with`."""
        mean = super().predict(X)
        if not return_std:
            return mean
        std = self.std_with(*self._fitted_with(X))
        return mean, self._like_y(std)

    def predict_with(self, state: State, X: np.ndarray) -> np.ndarray:
        inputs = scale(X, state["input_scaling"])
        # Equation 6. A row where the task was unknown has a weight of zero.
        means = []
        for theta, weights in zip(state["theta"], state["weights"], strict=True):
            covariance = Covariance(self.kernel, self.linear, theta)
            means.append(covariance(inputs, state["inputs"]) @ weights)
        return unscale(np.stack(means, axis=1), state["output_scaling"])

    def std_with(self, state: State, X: np.ndarray) -> np.ndarray:
        """The standard deviation (rows, tasks) of a new observation, noise included, in output units."""
        inputs = scale(X, state["input_scaling"])
        variance = np.full((len(X), len(state["theta"])), np.nan)
        for task in np.flatnonzero(state["known"].any(axis=1)):
            covariance = Covariance(self.kernel, self.linear, state["theta"][task])
            seen = state["inputs"][state["known"][task]]
            root = cholesky(covariance(seen), lower=True)
            explained = solve_triangular(root, covariance(seen, inputs), lower=True)
            variance[:, task] = covariance.diag(inputs) - np.sum(explained**2, axis=0)  # equation 6, plus noise
        return np.sqrt(variance.clip(min=0)) * state["output_scaling"][1]

    def _check_size(self, rows: int, drivers: int) -> None:
        if rows > MAX_ROWS:
            raise UserError(
                f"The exact Gaussian process takes at most {MAX_ROWS:,} rows, not {rows:,}. "
                "Fit fewer regions or years, or choose another model."
            )
        if self.per_driver and rows**2 * drivers > MAX_GRADIENT_CELLS:
            raise TrainingFailed(
                f"per_driver needs too much memory for {rows:,} rows and {drivers:,} drivers. "
                "Turn it off, or fit fewer of either."
            )

    def _prior(self, drivers: int) -> Covariance:
        length_scale = np.sqrt(drivers) * np.array(LENGTH_SCALE)
        lengths = [length_scale] * (drivers if self.per_driver else 1)
        linear = [LINEAR_VARIANCE] if self.linear else []
        logs = np.log([NOISE_VARIANCE, SIGNAL_VARIANCE, *linear, *lengths])
        return Covariance(self.kernel, self.linear, theta=logs[:, 1], bounds=logs[:, [0, 2]])

    def _fit_table(self, X: np.ndarray, y: np.ndarray) -> State:
        input_scaling = standard(X)
        output_scaling = standard(y)
        inputs = scale(X, input_scaling)
        tasks = scale(y, output_scaling).T
        prior = self._prior(X.shape[1])
        known = np.isfinite(tasks)
        theta = np.tile(prior.theta, (len(tasks), 1))
        weights = np.zeros(tasks.shape)
        log_likelihood = np.full(len(tasks), np.nan)
        for task in np.flatnonzero(known.any(axis=1)):
            process = GaussianProcessRegressor(
                prior, alpha=0.0, n_restarts_optimizer=self.restarts, random_state=self.random_state
            )
            # A start whose line search stalls just loses to the others.
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                process.fit(inputs[known[task]], tasks[task, known[task]])
            theta[task] = process.kernel_.theta
            weights[task, known[task]] = process.alpha_
            log_likelihood[task] = process.log_marginal_likelihood_value_
        return {
            "input_scaling": input_scaling,
            "output_scaling": output_scaling,
            "inputs": inputs,
            "known": known,
            "theta": theta,
            "weights": weights,
            "log_marginal_likelihood": log_likelihood,
        }
