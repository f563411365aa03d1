"""Lines of a table that are sums of other lines, as their values show."""

import numpy as np

ROUNDING = 0.005  # the most that a published total differs from the sum of its rounded parts, as a share
_LONGEST_RUN = 30
_MOST_DECIMALS = 9


def totals_of_runs(values: np.ndarray, fewest_values: int = 1) -> dict[int, range]:
    """Each line that is the sum of the lines just below or just above it, mapped to those lines.

    `values` is (lines, observations).
    """
    values = np.nan_to_num(values)
    last_digit = _last_digit(values)
    found = {}
    for direction in (-1, 1):  # where both fit, the lines below win
        lines = np.arange(len(values))[::direction]
        own = values[lines]
        sums = np.zeros_like(own)
        counts = np.zeros(own.shape, int)
        for length in range(1, min(len(values), _LONGEST_RUN)):
            sums[:-length] += own[length:]
            counts[:-length] += own[length:] != 0
            for at in np.flatnonzero(_adds_up(own, sums, counts, last_digit)[:-length]):
                if len(set(own[at][counts[at] > 1])) >= fewest_values:
                    found[int(lines[at])] = range(lines[at] + direction, lines[at + length] + direction, direction)
    return found


def is_sum_of_some(values: np.ndarray, line: int, fewest_values: int) -> bool:
    """Whether a line is the sum of any of the others. A least-squares fit with no negative weights proposes which."""
    from scipy.optimize import nnls

    values = np.nan_to_num(values)
    own = values[line]
    if len(set(own)) < fewest_values:
        return False
    others = np.delete(values, line, axis=0)
    weights, _ = nnls(others.T, own, maxiter=100 * len(values))
    parts = others[weights > 0.5]
    return bool(_adds_up(own, parts.sum(axis=0), (parts != 0).sum(axis=0), _last_digit(values)))


def _adds_up(own: np.ndarray, sums: np.ndarray, counts: np.ndarray, last_digit: float) -> np.ndarray:
    """Whether a line equals the sums nearly wherever it has a value, and they are not just of one part."""
    tolerance = np.clip(last_digit * (counts + 1) / 2, 1e-6 * abs(own), ROUNDING * abs(own))
    is_given = own != 0
    agrees = is_given & (abs(own - sums) <= tolerance)
    mostly_agrees = agrees.sum(axis=-1) > 0.9 * is_given.sum(axis=-1)
    has_several_terms = (agrees & (counts > 1)).any(axis=-1)
    return mostly_agrees & has_several_terms


def _last_digit(values: np.ndarray) -> float:
    """What the values are rounded to, such as 0.01."""
    exact = (decimals for decimals in range(_MOST_DECIMALS) if (values.round(decimals) == values).all())
    return 10.0 ** -next(exact, _MOST_DECIMALS)
