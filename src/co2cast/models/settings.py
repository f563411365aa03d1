"""Checks on the values of settings."""

import math
import secrets
from numbers import Integral, Real

from co2cast.errors import UserError


def require_count(name: str, value: object, least: int = 1) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise UserError(f"{name} must be a whole number of at least {least}, not {value!r}.")


def require_number(name: str, value: object, least: float = 0, most: float = math.inf) -> None:
    if not isinstance(value, Real) or not math.isfinite(value) or not least <= float(value) <= most:
        span = f"from {least} to {most}" if most < math.inf else f"of at least {least}"
        raise UserError(f"{name} must be a number {span}, not {value!r}.")


def require_flag(name: str, value: object) -> None:
    if value not in (True, False):
        raise UserError(f"{name} must be true or false, not {value!r}.")


def require_seed(value: object) -> None:
    if value is not None:
        require_count("random_state", value, least=0)


def seed_from(random_state: int | None) -> int:
    """None, which is scikit-learn's default, draws a new seed for each fit."""
    require_seed(random_state)
    return secrets.randbits(32) if random_state is None else random_state
