"""A sheet as a rectangle of text cells, each sorted once by what it holds."""

from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from co2cast.data.reading import spelling
from co2cast.data.spreadsheet import unguarded
from co2cast.errors import UserError, listing

_INVISIBLE = "\ufeff\u200b"  # the byte-order mark, which joined files have on any row, and the zero-width space


class Kind(IntEnum):
    EMPTY = 0
    MARK = 1  # in place of a number, such as .., n/a or NO
    TEXT = 2
    DECORATED = 3  # a number with separators or a flag
    PLAIN = 4  # a number as programs write it
    STORED = 5  # a number that the format stores as one, so its decimal mark is beyond doubt


class Grid:
    """Rows and columns count from 0 here, and from 1 in messages, as a spreadsheet shows them."""

    def __init__(
        self,
        file: str,
        cells: pa.Array,
        width: int,
        *,
        sheet: str | None = None,
        stored: np.ndarray | None = None,
        separator: str | None = None,
        lengths: np.ndarray | None = None,
    ) -> None:
        self.file = file
        self.sheet = sheet
        self.separator = separator
        self.name = f"{file}, sheet {sheet!r}" if sheet else file
        self.cells = _unguarded(pc.utf8_trim_whitespace(pc.utf8_trim(cells, _INVISIBLE)))  # row after row
        self.height = len(cells) // width
        self.width = width
        self.lengths = lengths  # fields on each line of delimited text
        self.kinds = _kinds(self.cells, stored).reshape(self.height, width)
        self.filled = self.kinds != Kind.EMPTY
        self.numeric = self.kinds >= Kind.DECORATED
        self.notes: list[str] = []

    @cached_property
    def zero(self) -> np.ndarray:
        """The marks that mean 0 in a column of values. They are not `numeric`: elsewhere NO and IE are countries."""
        zero = self.kinds == Kind.MARK
        zero[zero.copy()] = spelling.matches(self.cells.filter(zero.ravel()), spelling.ZERO)
        return zero

    def row(self, row: int) -> list[str]:
        return self.cells.slice(row * self.width, self.width).to_pylist()

    def at(self, rows: np.ndarray, columns: np.ndarray | int) -> pa.Array:
        return self.cells.take(rows * self.width + columns)

    def copy_cells(self, rows: np.ndarray, source: int, target: int) -> None:
        """Copy the source column's cells to the target column, in these rows, which must be in order."""
        if not len(rows):
            return
        is_target = np.zeros((self.height, self.width), bool)
        is_target[rows, target] = True
        for facts in (self.zero, self.kinds, self.filled, self.numeric):
            facts[rows, target] = facts[rows, source]
        self.cells = pc.replace_with_mask(self.cells, pa.array(is_target.ravel()), self.at(rows, source))

    def line(self, row: int) -> str:
        return " ".join(" ".join(self.row(row)).split())

    def refusal(self, row: int, problem: str) -> UserError:
        return UserError(f"{self.name}, row {row + 1}: {problem}")

    def leave_out_rows(self, what: str, rows: Sequence[int] | np.ndarray) -> None:
        """Say which of these rows were left out, if any of them holds something."""
        rows = np.asarray(rows, int)
        rows = rows[self.filled[rows].any(axis=1)]
        if len(rows):
            first = shortened(self.line(rows[0]))
            self.notes.append(f"Left out {what}: row {listing(rows + 1, 5)} ({first!r}).")

    def note_respellings(self, before: Sequence[str], after: Sequence[str]) -> None:
        if changes := [f"{old} as {new}" for old, new in zip(before, after, strict=True) if old != new]:
            self.notes.append(f"Read {listing(changes, 5)}.")

    def leave_out_columns(self, what: str, names: Sequence[str]) -> None:
        if names:
            self.notes.append(f"Left out {what}: {listing(map(shortened, names))}.")


def shortened(text: str, most: int = 60) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def _unguarded(cells: pa.Array) -> pa.Array:
    guarded = pc.starts_with(cells, "'")
    names = [unguarded(cell) for cell in cells.filter(guarded).to_pylist()]
    return pc.replace_with_mask(cells, guarded, pa.array(names, cells.type)) if names else cells


def _kinds(cells: pa.Array, stored: np.ndarray | None) -> np.ndarray:
    kinds = np.zeros(len(cells), np.uint8)
    plain = spelling.matches(cells, spelling.PLAIN_NUMBER)
    kinds[plain] = Kind.PLAIN
    if stored is not None:
        kinds[plain & stored] = Kind.STORED
    rest = ~plain & (pc.binary_length(cells).to_numpy() > 0)
    others = cells.filter(rest).dictionary_encode()
    tests = [spelling.matches(others.dictionary, p) for p in (spelling.MARK, spelling.DECORATED_NUMBER)]
    kinds[rest] = np.select(tests, [Kind.MARK, Kind.DECORATED], Kind.TEXT)[others.indices.to_numpy()]
    return kinds
