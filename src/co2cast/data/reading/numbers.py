"""Cells to floats. The file's own numbers decide its decimal mark; what they leave open is refused."""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from co2cast.data.reading import spelling
from co2cast.data.reading.grid import Grid, Kind, shortened
from co2cast.errors import UserError, counted, listing

Place = Callable[[int, int], str]  # names the file, row and column of a cell of the grid


def read_numbers(
    grid: Grid, rows: np.ndarray, columns: np.ndarray, wanted: np.ndarray, decimal: str | None, place: Place
) -> np.ndarray:
    """The block `rows` x `columns` as floats, NaN where missing. Only `wanted` cells must make sense."""
    kinds = grid.kinds[np.ix_(rows, columns)]

    def cells(mask: np.ndarray) -> pa.Array:
        down, across = np.nonzero(mask)
        return grid.at(rows[down], columns[across])

    def refuse(mask: np.ndarray, problem: str) -> None:
        if (bad := mask & wanted).any():
            down, across = np.argwhere(bad)[0]
            cell = shortened(grid.row(rows[down])[columns[across]])
            raise UserError(f"{place(rows[down], columns[across])}: {cell!r} {problem}")

    refuse(kinds == Kind.TEXT, "is not a number. Correct or empty it, or leave the column out (data add has series=).")
    zero = grid.zero[np.ix_(rows, columns)]
    for meaning, mask in (("zero", zero), ("missing", (kinds == Kind.MARK) & ~zero)):
        if marks := cells(mask & wanted):
            spellings = listing(map(repr, marks.unique().to_pylist()))
            grid.notes.append(f"Read {counted(len(marks), 'cell')} as {meaning}: {spellings}.")

    ordinary = grid.separator == "," and decimal != "," and not (kinds == Kind.DECORATED).any()
    certain = kinds >= (Kind.PLAIN if ordinary else Kind.STORED)
    values = np.where(zero, 0.0, np.nan)
    values[certain & wanted] = cells(certain & wanted).cast(pa.float64())
    if (written := (kinds >= Kind.DECORATED) & ~certain).any():
        digits = _undecorated(grid, cells(written))
        comma = _has_decimal_comma(grid, digits, written, decimal, refuse)
        values[written] = _as_floats(digits, comma[written])
    refuse(np.isinf(values), "is too large to be a number. Correct or empty the cell.")
    return values


def _undecorated(grid: Grid, cells: pa.Array) -> pa.Array:
    flagged = ~spelling.matches(cells, f"{spelling.DOT_NUMBER}|{spelling.COMMA_NUMBER}")
    if not flagged.any():
        return cells
    examples = cells.filter(flagged)
    count = counted(len(examples), "number")
    grid.notes.append(f"Took the flag or symbol off {count}, as in {examples[0].as_py()!r}.")
    digits = pc.extract_regex(examples, f"^{spelling.DECORATED_NUMBER}$").field("number")
    return pc.replace_with_mask(cells, pa.array(flagged), digits)


def _has_decimal_comma(
    grid: Grid, digits: pa.Array, written: np.ndarray, decimal: str | None, refuse: Callable[[np.ndarray, str], None]
) -> np.ndarray:
    """Whether each cell has a decimal comma. Its spelling decides, else its column's, the file's, or the user."""

    def spelt(pattern: str) -> np.ndarray:
        found = np.zeros_like(written)
        found[written] = spelling.matches(digits, pattern)
        return found

    as_dot, as_comma, with_dot, with_comma = map(
        spelt, (spelling.DOT_NUMBER, spelling.COMMA_NUMBER, r".*\..*", ".*,.*")
    )
    dots = (as_dot & ~as_comma).any(axis=0)
    commas = (as_comma & ~as_dot).any(axis=0)
    refuse(
        as_comma & ~as_dot & dots,
        "has a decimal comma, but other numbers in its column have a decimal point. Use one throughout.",
    )
    unsettled = as_dot & as_comma & (with_dot | with_comma) & ~dots & ~commas
    if grid.separator == "," and commas.any():
        mark = decimal  # one quoted "1,5" is too little to turn another column's 1.234 into thousands
    elif dots.any() != commas.any():
        mark = "," if commas.any() else "."
    else:
        mark = decimal
    if mark is None:
        refuse(
            unsettled & with_comma if grid.separator == "," and not commas.any() else unsettled,
            "is ambiguous: its separator may mark decimals or thousands. Add decimal=. or decimal=','.",
        )
    comma = np.where(unsettled, mark == ",", ~as_dot | (as_comma & commas))
    if (comma & with_comma).any():
        grid.notes.append("Read commas as decimal marks.")
    if np.where(comma, with_dot, with_comma).any():
        grid.notes.append("Removed thousands separators.")
    return comma


def _as_floats(digits: pa.Array, comma: np.ndarray) -> np.ndarray:
    digits = pc.if_else(comma, pc.replace_substring(pc.replace_substring(digits, ".", ""), ",", "."), digits)
    digits = pc.replace_substring_regex(digits, rf"^\+|,|{spelling.SPACING}", "")
    return pc.replace_substring_regex(digits, "^[−–]", "-").cast(pa.float64()).to_numpy()
