"""A label that comes twice in a table is told apart by the headings that it stands under."""

import copy
import re
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from co2cast.data.reading.block import Block
from co2cast.data.reading.grid import Grid, Kind
from co2cast.data.reading.headers import JOINER
from co2cast.data.reading.labels import Label, combinations
from co2cast.data.reading.numbers import read_numbers
from co2cast.data.reading.subtotals import totals_of_runs
from co2cast.data.reading.terms import PART
from co2cast.data.reading.vocabulary import Header

_NUMBERED = re.compile(r"(?:(\d{1,3})|([A-Za-z]))(?:[.)]|((?:\.\w{1,3})+)\.?)\s")
_NOTE = "Named labels that come twice after their headings, as in {!r}."
_VALUES_COMPARED = 40


class _Level(NamedTuple):
    text: str
    style: str  # how it is numbered
    number: int


def with_headings(grid: Grid, block: Block, region: Label | None, selected: np.ndarray) -> Block:
    """The block with headings added to repeated labels.

    Only the `selected` rows need telling apart, but any row may be their heading.
    """
    if block.years_run_down:
        return _with_column_headings(grid, block)
    labels = [label for label in block.labels if not label.says(Header.REMARK)]
    path = combinations(block.row_times, labels)
    is_repeat = pd.Series(path).where(selected).duplicated(keep=False).to_numpy() & selected
    if not is_repeat.any():
        return block
    naming = [label for label in labels if label is not region and len(label.texts) > 1 and not label.says(Header.UNIT)]
    blank = Label("headings", np.zeros(len(path), int), [""])
    label = max(naming, key=lambda label: (not label.is_code, len(label.texts)), default=blank)
    texts = [label.texts[code] for code in label.codes]
    outline = _under_headings(dict(zip(block.rows, texts, strict=True)), block.headings)
    rows = pd.DataFrame({"path": path, "text": texts, "whole": [outline[row] for row in block.rows]})
    if rows[is_repeat].duplicated(["path", "whole"]).any():
        rows["whole"] = _under_subtotals(list(rows["whole"]), path, _rough_values(grid, block))

    repeats = rows[is_repeat]
    repeats = repeats.assign(line=[grid.line(row) for row in block.rows[repeats.index]])
    kinds = repeats.groupby("path")[["whole", "line"]].transform("nunique")
    # The same lines twice are rows pasted twice, unless they are part of a numbered outline.
    has_headings = kinds["whole"] > 1
    is_two = has_headings & ((kinds["line"][has_headings] > 1).any() | repeats["text"].map(_NUMBERED.match).notna())
    if not is_two.any():
        return block
    grid.notes.append(_NOTE.format(repeats["whole"][is_two].iloc[-1]))
    codes, names = pd.factorize(rows["whole"].where(rows["text"].isin(repeats["text"][is_two]), rows["text"]))
    told_apart = Label(label.header, codes, list(names))
    kept = block.labels if naming else [blank, *block.labels]
    return replace(block, labels=[told_apart if other is label else other for other in kept])


def _with_column_headings(grid: Grid, block: Block) -> Block:
    path = pd.factorize(np.array(block.names, object))[0]
    if len(set(path)) == len(path) or block.periods.codes.shape[1] > 1:
        return block
    names = _under_subtotals(block.names, path, _rough_values(grid, block).T)
    if renamed := [name for name in names if name not in block.names]:
        grid.notes.append(_NOTE.format(renamed[-1]))
    return replace(block, names=names)


def _rough_values(grid: Grid, block: Block) -> np.ndarray:
    """Good enough to find sums among them. The wanted ones are checked, and noted, when they are read."""
    quiet = copy.copy(grid)
    quiet.notes = []
    plain = grid.kinds[np.ix_(block.rows, block.columns)] >= Kind.PLAIN
    return read_numbers(quiet, block.rows, block.columns, plain, ".", lambda row, _: f"{grid.name}, row {row + 1}")


def _under_subtotals(texts: list[str], path: np.ndarray, values: np.ndarray) -> list[str]:
    """Each repeated text after the line that it is a part of, if all its repeats have one: `Imports - Crude`."""
    is_repeat = np.bincount(path)[path] > 1
    headings: dict[int, int] = {}
    totals = totals_of_runs(values[:, :_VALUES_COMPARED])
    for total, parts in sorted(totals.items(), key=lambda item: -len(item[1])):  # the innermost wins
        if not is_repeat[total]:
            headings |= dict.fromkeys(parts, total)

    # Parts need not be complete. `Of which` belongs to the line above it, and so does a smaller list that comes again.
    starts = np.flatnonzero(is_repeat[1:] & ~is_repeat[:-1]) + 1
    for start in starts.tolist():
        run = list(takewhile(lambda line: is_repeat[line], range(start, len(path))))
        exceeds = abs(values[run]) > abs(values[start - 1])
        is_total_of_others = totals.get(start - 1, range(0)).step < 0
        if PART.search(texts[start]):
            headings |= dict.fromkeys(run, start - 1)
        elif len(run) > 1 and not exceeds.any() and not is_total_of_others:
            headings |= {line: start - 1 for line in run if line not in headings}

    without_heading = {path[line] for line in np.flatnonzero(is_repeat) if line not in headings}
    names = []
    for line, text in enumerate(texts):
        needs_heading = is_repeat[line] and path[line] not in without_heading
        names.append(f"{texts[headings[line]]}{JOINER}{text}" if needs_heading else text)
    return names


def _under_headings(texts: dict[int, str], headings: dict[int, str]) -> dict[int, str]:
    """Each row's text after those that it stands under: `2. Industry - H. Other`."""
    above: list[_Level] = []
    outermost: set[str] = set()
    paths = {}
    for row, text in sorted((headings | texts).items()):
        if level := _level(text, row in headings):
            above = [level] if text in outermost else [*above[: _depth(level, above)], level]
            outermost.add(above[0].text)
        paths[row] = JOINER.join(dict.fromkeys(filter(None, [*(level.text for level in above), text])))
    return paths


def _level(text: str, is_heading: bool) -> _Level | None:
    found = _NUMBERED.match(text)
    if not found:
        return _Level(text, "heading", 0) if is_heading else None
    if found[3]:
        return _Level(text, "1.A", 0)
    if found[1]:
        return _Level(text, "1", int(found[1]))
    letter = found[2]
    style = "A" if letter.isupper() else "a"
    place_in_alphabet = ord(letter.upper()) - ord("A") + 1
    return _Level(text, style, place_in_alphabet)


def _depth(level: _Level, above: list[_Level]) -> int:
    """An item takes the place of the one that it follows in its list. The first of a list goes a level down."""
    earlier = [
        (other.number, depth)
        for depth, other in enumerate(above)
        if other.text == level.text
        or (other.style == level.style and (other.number < level.number or not level.number))
    ]
    return max(earlier)[1] if earlier else min(len(above), 8)


def refuse_merging(grid: Grid, block: Block, region: np.ndarray, known: np.ndarray) -> None:
    """Two rows of one list that fill each other's gaps would become one series without any conflict."""
    path = combinations(block.row_times, [label for label in block.labels if not label.says(Header.REMARK)])
    lists = np.cumsum((np.diff(region, prepend=0) != 0) | np.isin(block.rows - 1, block.restarts))
    entry = combinations([lists, path])
    first = np.unique(entry, return_index=True)[1][entry]
    is_other = (known != known[first]).any(axis=1) & known.any(axis=1) & known[first].any(axis=1)
    repeats = np.flatnonzero(is_other & (block.rows > block.rows[first] + 1))
    if len(repeats):
        position = repeats[0]
        raise grid.refusal(
            block.rows[position],
            f"it has the same labels as row {block.rows[first[position]] + 1}, but other values. Rename one of them, "
            "or name the columns that tell them apart with label_columns=.",
        )
