"""Terms that `sum_over=` must not add up: those that overlap, and those in unlike units."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from co2cast.data.reading.grid import Grid
from co2cast.data.reading.subtotals import ROUNDING, is_sum_of_some, totals_of_runs
from co2cast.errors import UserError, listing

_TOTAL = re.compile(
    r"(?i)\b(sub)?tot(als?|alt|ala)?\b|^(all|sum|summa|summe|insgesamt|gesamt)\b|(^|_|kyoto ?)ghgs?\b|"
    r"^(greenhouse|kyoto) gases|^co[2₂][-_ ]?e(q\w*)?\b|of which:$"
)
PART = re.compile(r"(?i)\b(of which|o/w|thereof|davon|darunter|varav|därav|dont|waarvan)\b")
# The places at which a category's code or name can be cut to give a parent's: 1.A.3, CRF1A3, Energy|Supply.
_CODE = re.compile(r"(?i)(?:CRF|NFR)? ?\d{1,2}(?:\.?(?:[ivx]{1,4}|[a-z]|\d{1,2})){0,6}(?=[.:)]?(?:\s|$))")
_CODE_LEVEL = re.compile(r"\d+|[a-z]+")
_NAME_LEVEL = re.compile(r"\s*\|\s*|: | [-–>] ")
_UNIT = re.compile(
    r"(?:^|(?<=[(\[ _]))((?:(?i:thousands?|millions?|billions?|1,?000)[ _])?"
    r"(?:[kMG]?t|[kMGT]g|[kMGTPE]J|[kMGT]Wh|[kM]?to[en]|[bm]cm|m[3³]|(?i:(?:kilo|mega|giga)?tonn?e?s)|%)|"
    r"(?<=[(\[_])(?i:[kmg]t|[gt]g|[tpe]j|[gt]wh|thousands?|millions?))"
    r"((?:[ _]?(?:CH4|N2O|SF6|C)\b)?)(?:[ _]?(?i:CO[2₂][-\w]*\.?))?((?:/| per )[\w ]+)?[)\]]?$"
)
_GAS = re.compile(r"(?i)CO2|CH4|N2O|SF6|NF3|carbon dioxide|methane|nitrous oxide")
_EQUIVALENT = re.compile(r"(?i)CO[2₂][-_ ]?[eä]|equiv")
_OBSERVATIONS_COMPARED = 300
_FEW_TERMS = 10
_MOST_TERMS_FITTED = 60
# The more ways there are to pick the parts, the more values must agree before that is no coincidence.
_FEWEST_VALUES = 3
_FEWEST_VALUES_FOR_ANY_PARTS = 6


class Term(NamedTuple):
    name: str
    texts: tuple[str, ...]  # from each column that is summed over, and from the columns of their codes or names


def require_addable(file: str, series: str, terms: list[Term], values: np.ndarray) -> None:
    """`values` is (observations, terms)."""
    units = {found[0] for term in terms if (found := _units(term))}
    if len({unit.casefold() for unit in units}) > 1:
        raise unlike_units(file, sorted(units))
    is_given = np.nan_to_num(values) != 0
    beside_another = (is_given & (is_given.sum(axis=1, keepdims=True) > 1)).any(axis=0)
    terms = [term for term, overlaps in zip(terms, beside_another, strict=True) if overlaps]
    for column in zip(*(term.texts for term in terms), strict=True):
        position = next(chain(_totals_by_name(column), _totals_by_level(column)), None)
        if position is not None:
            raise _counted_twice(file, series, terms[position], terms)
    position = next(iter(_totals_by_value(values[:, beside_another])), None)
    if position is not None:
        raise _counted_twice(file, series, terms[position], terms)


def check_gases(grid: Grid, terms: list[str], units: list[str], units_in_file: list[str]) -> None:
    """Tonnes of different gases add up only as CO2 equivalents. A bare `kt` is used for both."""
    gases = [term for term in terms if _GAS.fullmatch(term)]
    masses = [unit for unit in units if unit and not _EQUIVALENT.search(unit)]
    if len(gases) < 2 or (units and not masses):
        return
    if masses and any(map(_EQUIVALENT.search, units_in_file)):
        raise UserError(
            f"{grid.name}: {listing(gases)} are in {listing(masses)} of each gas, which sum_over= cannot add up. "
            "Keep the rows in CO2 equivalents with where=."
        )
    grid.notes.append(f"Took {listing(gases)} to be in CO2 equivalents. The file does not say so.")


def unlike_units(file: str, units: list[str]) -> UserError:
    return UserError(
        f"{file}: sum_over= cannot add terms in unlike units ({listing(units)}). Keep the rows of one unit with where=."
    )


def _counted_twice(file: str, series: str, total: Term, terms: list[Term]) -> UserError:
    return UserError(
        f"{file}: {total.name!r} is a total among the terms of {series!r} ({listing(term.name for term in terms)}), "
        "so sum_over= would count its parts twice. Keep either the total or its parts with where=."
    )


def _units(term: Term) -> list[str]:
    """The units that a term's texts end in, as `CH4 (kt)` does. Tonnes of CO2 and of CO2 equivalent are alike."""
    return ["".join(found.groups("")) for text in term.texts if (found := _UNIT.search(text[-60:]))]


def _totals_by_name(texts: tuple[str, ...]) -> Iterator[int]:
    """A term called `Total`, or one that is followed by `of which`, or by the lettered lines of an outline."""
    if len(set(texts)) > 1:
        yield from (position for position, text in enumerate(texts) if _TOTAL.search(text))
    for position, (text, following) in enumerate(pairwise(texts)):
        has_part = PART.search(following) and not PART.search(text)
        has_lettered_part = re.match(r"\d+[.)] ", text) and re.match(r"[A-Za-z][.)] ", following)
        if has_part or has_lettered_part:
            yield position


def _totals_by_level(texts: tuple[str, ...]) -> Iterator[int]:
    """A term whose code or name is the beginning of another's."""
    paths = [_levels(text) for text in texts]
    parents = {path[:depth] for path in paths for depth in range(1, len(path))}
    return (position for position, path in enumerate(paths) if path in parents)


def _levels(text: str) -> tuple[str, ...]:
    if code := _CODE.match(text):
        return tuple(_CODE_LEVEL.findall(code[0].casefold()))
    return tuple(_NAME_LEVEL.split(text))


def _totals_by_value(values: np.ndarray) -> Iterator[int]:
    """A term that is the sum of all the others, of its neighbours, or of any of the others."""
    values = values[~np.isnan(values).all(axis=1)]
    lines = np.nan_to_num(values[:: len(values) // _OBSERVATIONS_COMPARED + 1].T)
    if len(lines) < 3:
        return
    beside_two = (lines != 0).sum(axis=0) > 2
    everything = lines.sum(axis=0)
    for position, own in enumerate(lines):
        compared = beside_two & (own != 0)
        is_half = np.isclose(2 * own[compared], everything[compared], ROUNDING)
        if len(set(own[compared])) >= _FEWEST_VALUES and is_half.mean() > 0.9:
            yield position
    yield from totals_of_runs(lines, _FEWEST_VALUES)
    if len(lines) <= _FEW_TERMS:  # then two values are enough, for a line that heads its parts
        yield from (line for line, parts in totals_of_runs(lines, 2).items() if parts.step > 0)
    if len(lines) <= _MOST_TERMS_FITTED:
        yield from (line for line in range(len(lines)) if is_sum_of_some(lines, line, _FEWEST_VALUES_FOR_ANY_PARTS))
