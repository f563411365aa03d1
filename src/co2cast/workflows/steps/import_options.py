"""The KEY=VALUE options of the `data` commands."""

import re
from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import Any

import yaml

from co2cast.data.reading import ReadOptions, Source
from co2cast.data.roles import Activity, Balance, EmissionFactor
from co2cast.data.selections import Selection
from co2cast.errors import UserError, counted, unknown
from co2cast.project.recipes import OPTIONS
from co2cast.workflows.steps.given_projections import AsProjection
from co2cast.workflows.steps.given_roles import GivenRoles

LISTS = ("series", "regions", "indicators", "sum_over", "label_columns", "subtasks", "parts", "drivers")
SWITCHES = ("replace", "force", "remember")
OF_EDITIONS = ("projection", "origin")
OF_PROJECTIONS = (*OF_EDITIONS, "growth")
EXAMPLES = {
    "activities": "coal_co2:coal_use,power:1.0*coal+0.4*gas",
    "balances": "coal+gas+wind:gdp+population",
    "emission_factors": "hard_coal:0.0024,gas:0.0000505",
    "where": "unit:MIO_T,gas:CO2+CH4",
    "rename": "OLD:NEW,OLD:NEW",
}


def parse(files: Sequence[str], options: dict[str, str]) -> tuple[list[Source], ReadOptions, GivenRoles]:
    roles = [field.name for field in fields(GivenRoles)]
    known = (*OPTIONS, *roles, *SWITCHES, *OF_PROJECTIONS)
    values: dict[str, Any] = {}
    for key, text in options.items():
        if key not in known:
            raise unknown("option", key, known)
        if not files and key not in roles:
            raise UserError(f"{key}= has no file to act on. Name the file to import.")
        values[key] = _value(key, text)
    sources = _with_sheets(files, values.pop("sheet", (None,))) if files else []
    return (
        sources,
        ReadOptions(**{key: values[key] for key in OPTIONS if key in values}),
        GivenRoles(**{key: values[key] for key in roles if key in values}),
    )


def switches(options: dict[str, str]) -> dict[str, Any]:
    """Those that `data add` and `data fetch` share. replace= may also name series."""
    values: dict[str, Any] = {}
    for key in options.keys() & set(SWITCHES):
        text = options[key]
        if text.lower() in ("true", "false"):
            values[key] = text.lower() == "true"
        elif key == "replace" and _names(text):
            values[key] = _names(text)
        else:
            raise UserError(f"{key}={text} is not understood. Write {key}=true.")
    return values


def as_projection(options: dict[str, str]) -> AsProjection:
    source = options.get("projection")
    origin = options.get("origin")
    growth = options.get("growth", "false")
    if origin is not None and not re.fullmatch("[0-9]{4}", origin):
        raise UserError(f"origin={origin} is not understood. Write it as origin=2023.")
    if growth.lower() not in ("true", "false"):
        raise UserError(f"growth={growth} is not understood. Write growth=true.")
    return AsProjection(source and _unquoted(source), None if origin is None else int(origin), growth.lower() == "true")


def editions(options: dict[str, str]) -> AsProjection:
    """Those of `data empty` that name projections to remove."""
    others = sorted(options.keys() - set(OF_EDITIONS))
    if others:
        raise UserError(f"Projections are removed by whole editions, so {others[0]}= does not apply. Leave it out.")
    return as_projection(options)


def selection(options: dict[str, str]) -> dict[str, tuple[str, ...]]:
    """Those of `data empty`. One that names nothing is a slip, which must not stand for everything."""
    for key, text in options.items():
        if key not in Selection.model_fields:
            raise unknown("option", key, [*Selection.model_fields, *OF_EDITIONS])
        if not _names(text):
            raise UserError(f"{key}= names nothing. Give a name, or leave it out to mean all {key}.")
    return {key: _names(text) for key, text in options.items()}


def _value(key: str, text: str) -> Any:
    entries: dict[str, Callable[[str, str], Any]] = {
        "activities": _activity,
        "balances": lambda supplies, follows: Balance(supplies=_terms(supplies), follows=_terms(follows)),
        "emission_factors": _emission_factor,
        "where": lambda column, kept: (_unquoted(column), _terms(kept)),
        "rename": lambda old, new: (_unquoted(old), _unquoted(new)),
    }
    if key in ("activities", "balances") and re.match(r"\[?\s*\{", text):
        return _from_yaml(key, text)
    if key in entries:
        return tuple(entries[key](*_halves(key, entry)) for entry in _split(_unbracketed(text), ","))
    if key == "sheet":
        return _names(text) if _unbracketed(text) != text else (_unquoted(text),)
    if key in LISTS:
        return _names(text)
    return _years(text) if key == "years" else _unquoted(text)


def _with_sheets(files: Sequence[str], sheets: Sequence[str | None]) -> list[Source]:
    """One sheet for all files, one for each, or several of one workbook."""
    if not sheets or (len(sheets) != len(files) and 1 not in (len(sheets), len(files))):
        raise UserError(
            f"sheet= names {counted(len(sheets), 'sheet')} for {counted(len(files), 'file')}. "
            "Name one for each file, and give a file twice to read two of its sheets."
        )
    count = max(len(files), len(sheets))
    sources = []
    for number in range(count):
        sheet = sheets[number % len(sheets)] or None
        sources.append(Source(files[number % len(files)], ReadOptions(sheet=sheet)))
    return sources


def _halves(key: str, entry: str) -> tuple[str, str]:
    halves = _split(entry, ":")
    if len(halves) == 1 and key == "balances":
        return halves[0], ""
    if len(halves) != 2 or not all(_terms(half) for half in halves):
        raise UserError(f"{key}={entry} is not understood. Write it as {key}={EXAMPLES[key]}.")
    return halves[0], halves[1]


def _activity(part: str, burnt: str) -> Activity:
    terms = [re.fullmatch(r"(?:([\d.]+(?:e-?\d+)?)\s*\*\s*)?(.*)", term, re.DOTALL) for term in _split(burnt, "+")]
    drivers = [_unquoted(term[2]) for term in terms if term]
    weights = [term[1] for term in terms if term and term[1]]
    return Activity.parse({"part": _unquoted(part), "drivers": drivers, "weights": weights or None}, "activities=")


def _emission_factor(indicator: str, factor: str) -> EmissionFactor:
    return EmissionFactor.parse({"indicator": _unquoted(indicator), "factor": factor}, "emission_factors=")


def _from_yaml(key: str, text: str) -> tuple[Activity | Balance, ...]:
    try:
        entries = yaml.load(f"[{_unbracketed(text)}]", yaml.BaseLoader)  # every scalar is text: NO is not false
    except yaml.YAMLError:
        raise UserError(f"{key}={text} is not valid YAML. Or write it as {key}={EXAMPLES[key]}.") from None
    return tuple((Activity if key == "activities" else Balance).parse(entry, f"{key}=") for entry in entries)


def _names(text: str) -> tuple[str, ...]:
    """[a,b] or a,b. A name with a comma in it is quoted."""
    items = re.findall(r"""\s*('[^']*'|"[^"]*"|[^,]+)\s*(?:,|$)""", _unbracketed(text))
    return tuple(_unquoted(item.strip()) for item in items)


def _terms(text: str) -> tuple[str, ...]:
    return tuple(map(_unquoted, _split(text, "+")))


def _split(text: str, mark: str) -> list[str]:
    """At each mark outside quotes."""
    pieces = re.findall(rf"""(?:'[^']*'|"[^"]*"|[^{mark}])+""", text)
    return [piece.strip() for piece in pieces if piece.strip()]


def _unbracketed(text: str) -> str:
    return text[1:-1] if text.startswith("[") and text.endswith("]") else text


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(r"'.*'|\".*\"", text) else text


def _years(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"\[?(\d{4})(?:\s*[-:,]\s*(\d{4}))?\]?", text)
    if match:
        return int(match[1]), int(match[2] or match[1])
    raise UserError(f"years={text} is not understood. Write it as years=1990-2020.")
