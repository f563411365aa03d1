"""Our names and a table's headers, as a reader of the report should meet them."""

import re
from collections.abc import Callable, Iterable
from functools import partial

import pandas as pd

from co2cast.data.roles import Roles
from co2cast.reporting.tables import per_cent

RULES = {
    "last": "repeating the last value",
    "drift": "continuing the ten-year trend",
    "damped": "continuing a fading trend",
    "ratio": "scaling by fuel use",
    "ytd": "the year-to-date change",
    "ytd_flat": "the known months alone",
}
COLUMN_CELLS = ("Sector", "Series", "Fuel", "Burns into", "Follows", "If this were 10 % higher")


def spelt_out(name: str) -> str:
    """A scenario's name or a phrase, as a heading."""
    words = name.replace("_", " ")
    return words[:1].upper() + words[1:]


def joined(items: Iterable[object]) -> str:
    """The items as a list in words, such as "a, b and c"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def against(value: float, history: pd.Series, year: int) -> str:
    """A comparison with a past year, such as ", 12 % below 1990"; empty if that would say nothing."""
    if not history[year] > 0 or (len(history) == 1 and value == history[year]):
        return ""
    change = 100 * (value / history[year] - 1)
    if abs(change) < 0.5:
        return f", about as in {year}"
    return f", {per_cent(abs(change))} {'above' if change > 0 else 'below'} {year}"


def rewording(roles: Roles, scenarios: Iterable[str]) -> Callable[[str], str]:
    """What puts labels for headers and scenarios in a text. A plain word reads well as it is, and numbers, paths,
    addresses, "quoted" settings and `commands` stay."""
    headers = (*roles.series, *roles.drivers, *roles.indicators)
    labels = {name: spelt_out(name) for name in scenarios} | {name: roles.label(name) for name in headers}
    names = sorted(
        (name for name in labels if not name.isalpha() and any(map(str.isalpha, name))), key=len, reverse=True
    )
    alone = (rf'(?<![\w/="-]){re.escape(name)}(?![\w/="]|[.-]\w)' for name in names)
    pattern = re.compile("|".join(["`[^`]*`", *alone]))
    return partial(pattern.sub, lambda found: labels.get(found[0], found[0]))


def labelled_table(table: pd.DataFrame, roles: Roles) -> pd.DataFrame:
    """A table of text, with labels in the columns that hold headers or scenarios."""
    labels = {name: table[name].map(roles.label) for name in COLUMN_CELLS if name in table}
    labels |= {"Scenario": table["Scenario"].map(spelt_out)} if "Scenario" in table else {}
    return table.assign(**labels).rename(columns=spelt_out)
