"""Column names from headers of more than one row, and a name for a table that gives its values none."""

import re
from pathlib import PurePosixPath

import numpy as np

from co2cast.data.reading.grid import Grid

JOINER = " - "
_LONGEST_TITLE = 100
# Eurostat's code in brackets is left out: it differs from one download to the next.
_DATASET = re.compile(r"(?i)(data ?set|datensatz|ensemble de données) ?: ?(?P<name>.+?)( \[\S+\])?")


def stacked_names(grid: Grid, rows: list[int], columns: list[int]) -> list[str]:
    """Each column's cells in `rows`, joined. In all but the last row a name spans the blanks on its right."""
    tiers = [[cells[column] for column in columns] for cells in map(grid.row, rows)]
    tiers[:-1] = map(spread, tiers[:-1])
    return [JOINER.join(dict.fromkeys(filter(None, parts))) for parts in zip(*tiers, strict=True)]


def spread(cells: list[str]) -> list[str]:
    last = ""
    return [last := cell or last for cell in cells]


def row_above(grid: Grid, header: int, columns: list[int]) -> list[int]:
    """The row over the header, if it names groups of `columns`."""
    return [header - 1] if header and grid.filled[header - 1, columns].any() else []


def topic(grid: Grid, header: int) -> str:
    """The name on a `Dataset:` line, else the table's title, else its sheet's name, else its file's."""
    above = np.flatnonzero(grid.filled[:header].any(axis=1)).tolist()
    for row in above:
        stated = _DATASET.fullmatch(grid.line(row))
        if stated:
            return stated["name"]
    for row in above[:1]:
        title = next(filter(None, grid.row(row)))
        alone = grid.filled[row].sum() == 1 or (grid.sheet and grid.filled[row].sum() == 2)
        if alone and len(title) <= _LONGEST_TITLE and not re.match(r"sep=|```|.*:$", title):
            return " ".join(title.lstrip("# ").split()) or title
    if grid.sheet and not re.fullmatch(r"(?i)(sheet|blad|tabelle|data)\s*\d*", grid.sheet):
        return grid.sheet.strip()
    return PurePosixPath(grid.file.removesuffix(".gz")).stem
