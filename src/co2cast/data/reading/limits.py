"""Sizes past which a file is refused before it can exhaust memory or patience."""

from co2cast.errors import UserError

LIMITS = {
    "bytes": 500_000_000,
    "bytes when unpacked": 500_000_000,
    "cells": 40_000_000,
    "columns": 20_000,
    "cells in the resulting table": 40_000_000,
    "points": 1_000_000,  # of outside projections
}
SILENCE_SECONDS = 30.0
DOWNLOAD_SECONDS = 600.0


def check_size(name: str, size: int, measure: str, remedy: str = "Export fewer series or regions.") -> None:
    if size > LIMITS[measure]:
        raise UserError(f"{name} is too large: more than the limit of {LIMITS[measure]:,} {measure}. {remedy}")
