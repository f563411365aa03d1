"""Months and quarters in a yearly table: a series has a column for each, such as `coal M03` or `gdp Q1`."""

from collections.abc import Collection

MONTHS = 12
# Each period, with the month that it ends in.
PERIODS = {f"M{month:02}": month for month in range(1, MONTHS + 1)} | {f"Q{n}": 3 * n for n in range(1, 5)}


def period_columns(series: str, columns: Collection[str]) -> dict[str, int]:
    """Those of `columns` that hold this series, with the month that each ends in."""
    return {name: month for period, month in PERIODS.items() if (name := f"{series} {period}") in columns}


def periods_like(period: str) -> list[str]:
    """All twelve months, or all four quarters."""
    return [other for other in PERIODS if other[0] == period[0]]


def quarter_of(month: int) -> str:
    return f"Q{(month + 2) // 3}"


def in_quarters(period: str) -> str:
    """The quarter that a period lies in. A blank period, the whole year, stays blank."""
    return quarter_of(PERIODS[period]) if period else ""


def column_name(series: str, period: str) -> str:
    """A blank period is the whole year."""
    return f"{series} {period}" if period else series


def owners(indicators: Collection[str], columns: Collection[str]) -> dict[str, str]:
    """The indicator that each column of periods belongs to."""
    return {column: name for name in indicators for column in period_columns(name, columns)}


def columns_by_series(columns: Collection[str], indicators: Collection[str]) -> dict[str, list[str]]:
    """The columns of each series: a yearly one's own, or an indicator's periods."""
    owner = owners(indicators, columns)
    found: dict[str, list[str]] = {}
    for column in columns:
        found.setdefault(owner.get(column, column), []).append(column)
    return found
