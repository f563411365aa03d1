"""The text columns of a table: which one holds the region, and which make up a series' name."""

import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from co2cast.data.reading.grid import Grid
from co2cast.data.reading.headers import JOINER
from co2cast.data.reading.regions import folded, mostly_countries
from co2cast.data.reading.vocabulary import Header, named


@dataclass(eq=False)
class Label:
    """A text column: row `i` holds `texts[codes[i]]`."""

    header: str
    codes: np.ndarray
    texts: list[str]

    @classmethod
    def of(cls, header: str, cells: pa.Array) -> "Label":
        encoded = cells.dictionary_encode()
        return cls(header, encoded.indices.to_numpy(), encoded.dictionary.to_pylist())

    def mapped(self, header: str, texts: list[str]) -> "Label":
        """With each text replaced, and those that become equal merged."""
        codes, merged = pd.factorize(np.array(texts, object))
        return Label(header, codes[self.codes], list(merged))

    def filled_down(self) -> "Label":
        """Merged cells and pivot tables write a label once for a whole group of rows."""
        if "" not in self.texts[1:]:
            return self
        written = self.codes != self.texts.index("")
        if written.mean() > 0.6 or (np.diff(self.codes[written]) == 0).any():
            return self
        last_written = np.maximum.accumulate(np.where(written, np.arange(len(written)), 0))
        return Label.of(self.header, pa.array(self.texts).take(self.codes[last_written]))

    @cached_property
    def is_code(self) -> bool:
        spelt_as_codes = all(re.fullmatch(r"[A-Z\d_.'$:()-]*", text) for text in self.texts)
        return spelt_as_codes or Header.CODE.fits(self.header)

    @cached_property
    def is_numeric(self) -> bool:
        return all(re.fullmatch(r"[-+\d.,eE]*", text) for text in self.texts)

    def says(self, *meanings: Header) -> bool:
        return any(meaning.fits(self.header) for meaning in meanings)


def read_labels(grid: Grid, rows: np.ndarray, headers: dict[int, str]) -> list[Label]:
    labels = []
    for column, header in headers.items():
        label = Label.of(header or f"column {column + 1}", grid.at(rows, column)).filled_down()
        labels += [_with_usual_spellings(grid, part) for part in _unpacked(label)]
    return labels


def _with_usual_spellings(grid: Grid, label: Label) -> Label:
    """A stray `SWEDEN` among many `Sweden` is no second region. In units, though, Mg is not mg."""
    texts = [unicodedata.normalize("NFC", text) for text in label.texts]
    is_unit = label.says(Header.UNIT)
    keys = [text if is_unit and text.startswith(("m", "M")) else folded(text) for text in texts]
    usual: dict[str, str] = {}
    for position in np.argsort(-np.bincount(label.codes), kind="stable"):
        usual.setdefault(keys[position], texts[position])
    grid.note_respellings(texts, [usual[key] for key in keys])
    return label.mapped(label.header, [usual[key] for key in keys])


def _unpacked(label: Label) -> list[Label]:
    """Several keys in one column, as in `unit,geo\\time`."""
    headers = label.header.partition("\\")[0].split(",")
    parts = [re.split(r"\s*,\s*", text) for text in label.texts]
    if any(len(keys) != len(headers) for keys in parts) or (len(headers) > 1 and " " in label.header):
        return [label]
    return [label.mapped(header, [keys[i] for keys in parts]) for i, header in enumerate(headers)]


def find_region(labels: list[Label], region_column: str | None) -> Label | None:
    """The user's choice, else the finest column that is called a place or holds countries; names first."""
    labels = [label for label in labels if any(label.texts)]
    if chosen := named([label.header for label in labels], region_column):
        return labels[chosen[0]]
    places = [label for label in labels if label.says(Header.REGION, Header.REGION_CODE)]
    if all(label.is_code for label in places):
        unexplained = [label for label in labels if label not in places and not label.is_numeric]
        others = [label for label in unexplained if not label.says(*_SERIES_WORDS, Header.REMARK)]
        places += [label for label in others if mostly_countries(label.texts)]
    complete = [label for label in places if "" not in label.texts and not label.is_numeric] or places
    finest = max((len(label.texts) for label in complete), default=0)
    # A name column may have a few texts fewer than its codes, where two codes share a name.
    return min(
        (label for label in complete if len(label.texts) >= 0.9 * finest),
        key=lambda label: (label.is_code, label.is_numeric, -len(label.texts)),
        default=None,
    )


_SERIES_WORDS = (Header.MEASURE, Header.BREAKDOWN, Header.UNIT)


def naming_labels(labels: list[Label], keys: list[np.ndarray]) -> list[Label]:
    """The varying labels that say what is measured, or that tell apart rows with the same `keys`."""
    kept = [label for label in labels if len(label.texts) > 1 and not label.says(Header.REMARK)]
    kept = [label for label in kept if not label.says(Header.REGION_CODE)]

    def count(chosen: list[Label], *more: np.ndarray) -> int:
        return int(_combinations([*more, *(label.codes for label in chosen)]).max()) + 1

    least_readable_first = sorted(kept, key=lambda label: (not label.is_numeric, not label.is_code, -len(label.texts)))
    for label in sorted(least_readable_first, key=lambda label: not label.is_code and label.says(*_SERIES_WORDS)):
        others = [other for other in kept if other is not label]
        if label.says(*_SERIES_WORDS) and len(set(label.texts) - {""}) > 1:
            twins = (other for other in others if not other.is_code and len(other.texts) == len(label.texts))
            needless = label.is_code and any(count([label, twin]) == len(label.texts) for twin in twins)
        else:
            needless = count(others, *keys) == count(kept, *keys)
        if needless:
            kept = others
    return kept


def describing_labels(labels: list[Label]) -> list[Label]:
    """Where no label varies: the constant ones that best say what is measured, and in what unit."""
    constant = [label for label in labels if len(label.texts) == 1 and label.texts[0]]
    constant = [
        label
        for label in constant
        if not (label.is_numeric or label.says(Header.REMARK, Header.REGION, Header.REGION_CODE, Header.YEAR))
    ]
    units = [label for label in constant if label.says(Header.UNIT)]
    subjects = [label for label in constant if label not in units]

    def readable(options: list[Label]) -> list[Label]:
        return [label for label in options if not label.is_code] or options

    uncoded = [label for label in subjects if not label.says(Header.CODE)]
    known = [label for label in uncoded if label.says(Header.MEASURE, Header.BREAKDOWN)]
    names = [label for label in uncoded if label in known or not label.is_code]
    # SDMX repeats a code column's header, in capitals, beside the column of names.
    spelt_out = {label.header.upper() for label in names if not label.is_code}
    names = [label for label in names if not (label.is_code and label.header in spelt_out)]
    return (names or subjects) + readable(units)


def series_names(labels: list[Label], rows: int, fallback: str) -> tuple[np.ndarray, list[str]]:
    """A code for each row, and each code's name: `Energy - CO2 (kt)`."""
    codes = _combinations([np.zeros(rows, int), *(label.codes for label in labels)])
    is_unit = [label.says(Header.UNIT) for label in labels]
    names = []
    for row in np.unique(codes, return_index=True)[1]:
        texts = [(label.texts[label.codes[row]], unit) for label, unit in zip(labels, is_unit, strict=True)]
        subject = JOINER.join(text for text, unit in texts if text and not unit) or fallback
        units = ", ".join(text for text, unit in texts if text and unit and f"({text})" not in subject)
        names.append(f"{subject} ({units})" if subject and units else subject or units)
    return codes, names


def _combinations(columns: list[np.ndarray]) -> np.ndarray:
    """A code for each distinct row of `columns`, in order of first appearance."""
    combined = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        combined = pd.factorize(combined * (int(codes.max()) + 1) + codes)[0]
    return combined
