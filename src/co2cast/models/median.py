"""Penalised least absolute deviations, with bounds on the coefficients."""

import numpy as np

SMOOTHING = 0.01  # errors below this count as squared, so that the reweighting stays finite


def median_regression(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, prior: np.ndarray, signs: np.ndarray, rounds: int = 6
) -> np.ndarray:
    """The c that minimises sum(weights |y - X c|) + |c - prior|² / 2 with signs c >= 0, by reweighted squares."""
    lower_bounds = np.where(signs > 0, 0, -np.inf)
    upper_bounds = np.where(signs < 0, 0, np.inf)
    coefficients = prior
    for _ in range(rounds):
        errors = np.maximum(np.abs(y - X @ coefficients), SMOOTHING)
        weighted = X.T * (weights / errors)
        gram = weighted @ X + np.eye(len(prior))
        moment = weighted @ y + prior
        coefficients = np.linalg.solve(gram, moment)
        if (coefficients * signs < 0).any():
            from scipy.optimize import lsq_linear

            root = np.linalg.cholesky(gram)
            right_side = np.linalg.solve(root, moment)
            coefficients = lsq_linear(root.T, right_side, (lower_bounds, upper_bounds), method="bvls").x
    return coefficients
