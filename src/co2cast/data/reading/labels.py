"""The text columns of a table: which one holds the region, and which make up a series' name."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from co2cast.data.reading.grid import Grid
from co2cast.data.reading.headers import JOINER
from co2cast.data.reading.regions import folded, mostly_countries
from co2cast.data.reading.vocabulary import Header, named, words

# Inventories call the gas an `entity`, as others call the country.
_GAS = re.compile(r"(?i)(CO2|CH4|N2O|SF6|NF3|[HP]FCS|FGASES|KYOTOGHG)( \(.*\))?$")
_COUNTRY_TYPES = ("country", "country area", "country or area", "country territory")
_GROUP_TYPE = re.compile(r"(?i)world|region|continent|group|aggregat|income|other")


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
        """The label with each text replaced. Texts that become equal are merged."""
        codes, merged = pd.factorize(np.array(texts, object))
        return Label(header, codes[self.codes], list(merged))

    def only(self, rows: np.ndarray) -> "Label":
        codes, kept = pd.factorize(self.codes[rows])
        return Label(self.header, codes, [self.texts[code] for code in kept])

    @property
    def written(self) -> np.ndarray:
        return np.array([bool(text) for text in self.texts])[self.codes]

    def filled_down(self, groups: np.ndarray | None = None, most_written: float = 0.6) -> "Label":
        """Merged cells and pivot tables write a label once for a run of rows. No run outlasts its outer group."""
        if "" not in self.texts:
            return self
        starts = self.written if groups is None else self.written | groups
        said_again = (np.diff(self.codes[starts]) == 0) & self.written[starts][1:]
        if groups is not None:
            said_again &= ~groups[starts][1:]
        if not starts[0] or self.written.mean() > most_written or said_again.any():
            return self
        last_start = np.maximum.accumulate(np.where(starts, np.arange(len(starts)), 0))
        return Label.of(self.header, pa.array(self.texts).take(self.codes[last_start]))

    @cached_property
    def is_code(self) -> bool:
        spelt_as_codes = all(re.fullmatch(r"[A-Z\d_.'$:()-]*", text) for text in self.texts)
        return spelt_as_codes or Header.CODE.fits(self.header)

    @cached_property
    def is_numeric(self) -> bool:
        return all(re.fullmatch(r"[-+\d.,eE]*", text) for text in self.texts)

    def says(self, *meanings: Header) -> bool:
        return any(meaning.fits(self.header) for meaning in meanings)


def read_labels(grid: Grid, rows: np.ndarray, headers: dict[int, str], grouped: bool = False) -> list[Label]:
    """The label columns.

    In a `grouped` table, a blank with a label to its right belongs to the group above, however small groups are.
    """
    labels = []
    groups = None  # the rows on which a label to the left starts a run
    for column, header in headers.items():
        label = Label.of(header or f"column {column + 1}", grid.at(rows, column))
        inner = np.array([other for other in headers if other > column], int)
        is_outer = grouped and (label.written | grid.filled[np.ix_(rows, inner)].any(axis=1)).all()
        is_name = not label.says(Header.CODE, Header.REGION_CODE, Header.REMARK, Header.UNIT)
        filled = label.filled_down(groups if is_name else None, 1 if is_outer and is_name else 0.6)
        if filled is not label and is_name:
            groups = label.written if groups is None else groups | label.written
        labels += [_with_usual_spellings(grid, part) for part in _unpacked(filled)]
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
    packed, backslash, _ = label.header.partition("\\")
    headers = packed.split(",")
    parts = [re.split(r"\s*,\s*", text) for text in label.texts]
    if any(len(keys) != len(headers) for keys in parts) or (len(headers) > 1 and " " in packed and not backslash):
        return [label]
    return [label.mapped(header, [keys[i] for keys in parts]) for i, header in enumerate(headers)]


def region_label(labels: list[Label], region_column: str | None) -> Label | None:
    """The user's choice, else the finest column that is called a place or holds countries; names first."""
    labels = [label for label in labels if any(label.texts)]
    if chosen := named([label.header for label in labels], region_column):
        return labels[chosen[0]]
    labels = [label for label in labels if not any(map(_GAS.match, label.texts))]
    places = [label for label in labels if label.says(Header.REGION, Header.REGION_CODE)]
    if all(label.is_code for label in places):
        unexplained = [label for label in labels if label not in places and not label.is_numeric]
        others = [label for label in unexplained if not label.says(*_SERIES_WORDS, Header.REMARK)]
        places += [label for label in others if mostly_countries(label.texts)]
    complete = [label for label in places if "" not in label.texts and not label.is_numeric] or places
    finest = max((len(label.texts) for label in complete), default=0)
    # A name column may have a few texts fewer than its codes, where two codes share a name.
    candidates = [label for label in complete if len(label.texts) >= 0.9 * finest]
    return min(candidates, key=lambda label: (label.is_code, label.is_numeric, -len(label.texts)), default=None)


def region_types(labels: list[Label], region: Label) -> Label | None:
    """The column that says which regions are countries, and what the others are."""
    for label in (label for label in labels if label is not region):
        is_country = np.array([words(text) in _COUNTRY_TYPES for text in label.texts])[label.codes]
        countries = np.unique(region.codes[is_country])
        # A column such as `Scope` names series: every country has rows of each kind.
        if len(countries) and np.isin(countries, region.codes[~is_country]).mean() < 0.5:
            return label
    return None


def groups_by_type(types: Label, region: Label) -> dict[str, str]:
    """The regions that their type shows to be groups of countries, each with that type."""
    pairs = np.unique(np.column_stack([region.codes, types.codes]), axis=0)
    typed = [(region.texts[place], types.texts[kind]) for place, kind in pairs]
    return {name: kind for name, kind in typed if _GROUP_TYPE.search(kind)}


_SERIES_WORDS = (Header.MEASURE, Header.BREAKDOWN, Header.UNIT)


def naming_labels(labels: list[Label], region: np.ndarray, times: list[np.ndarray], whole_path: bool) -> list[Label]:
    """The varying labels that name a series. One is left out only if it adds nothing to the others or to the region.

    Beside columns that name their own series, and for serial numbers, it is enough that no two rows need it.
    """
    kept = [label for label in labels if len(label.texts) > 1 and not label.says(Header.REMARK, Header.REGION_CODE)]
    least_readable_first = sorted(kept, key=lambda label: (not label.is_numeric, not label.is_code, -len(label.texts)))
    for label in sorted(least_readable_first, key=lambda label: not label.is_code and label.says(*_SERIES_WORDS)):
        others = [other for other in kept if other is not label]
        subjects = [other for other in others if not other.says(Header.UNIT)]
        if label.says(*_SERIES_WORDS) and len(set(label.texts) - {""}) > 1:
            needless = label.is_code and any(not other.is_code and are_twins(label, other) for other in others)
        elif not whole_path or label.is_numeric or label.says(Header.CODE, Header.YEAR):
            needless = follows_from(label, [region, *times], others)
        else:
            complete = [other for other in (others if label.is_code and subjects else subjects) if all(other.texts)]
            # Where a header says which column names the series, the rest may be remarks on one region's series.
            keys = [region] if any(other.says(*_SERIES_WORDS) for other in subjects) else [np.zeros_like(region)]
            needless = follows_from(label, [region]) or follows_from(label, keys, complete)
        if needless:
            kept = others
    return kept


def follows_from(label: Label, keys: list[np.ndarray], others: Sequence[Label] = ()) -> bool:
    """Whether rows that agree in the keys and the other labels always agree in this one."""
    known = combinations(keys, others)
    return bool(combinations([known], [label]).max() == known.max())


def are_twins(first: Label, second: Label) -> bool:
    """Such as a code and its name."""
    return len(first.texts) == len(second.texts) > 1 and follows_from(first, [], [second])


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
    codes = combinations([np.zeros(rows, int)], labels)
    is_unit = [label.says(Header.UNIT) for label in labels]
    names = []
    for row in np.unique(codes, return_index=True)[1]:
        texts = [(label.texts[label.codes[row]], unit) for label, unit in zip(labels, is_unit, strict=True)]
        subject = JOINER.join(text for text, unit in texts if text and not unit) or fallback
        units = ", ".join(text for text, unit in texts if text and unit and f"({text})" not in subject)
        names.append(f"{subject} ({units})" if subject and units else subject or units)
    return codes, names


def combinations(keys: list[np.ndarray], labels: Sequence[Label] = ()) -> np.ndarray:
    """A code for each distinct row of the keys and labels, in order of first appearance."""
    columns = [*keys, *(label.codes for label in labels)]
    combined = np.zeros(len(columns[0]), np.int64)
    for codes in columns:
        combined = pd.factorize(combined * (int(codes.max()) + 1) + codes)[0]
    return combined
