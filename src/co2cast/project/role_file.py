"""Writing conf/data/NAME.yaml. Only the keys that change are touched, so whatever the user has put in it stays."""

import math
import re
from collections.abc import Mapping, Sequence
from textwrap import indent
from typing import Any

import yaml

from co2cast.data.roles import FORMAT, Roles
from co2cast.project.text import escaped

WIDTH = 120
_OPENING = (
    yaml.BlockMappingStartToken
    | yaml.BlockSequenceStartToken
    | yaml.FlowMappingStartToken
    | yaml.FlowSequenceStartToken
)
_CLOSING = yaml.BlockEndToken | yaml.FlowMappingEndToken | yaml.FlowSequenceEndToken
# The keys of a new file, each with the lines that stand above it.
COMMENTS = {
    "title": "What the target measures, for reports.",
    "source": "Who publishes the data, for reports.",
    "region": "The one to report on, or all.",
    "aggregates": "Regions that are sums of others. They teach no pooled model.",
    "target": "The total to predict.",
    "subtasks": "Sectors to predict with it.",
    "drivers": "What is known of a year before its emissions are.",
    "indicators": "Monthly or quarterly series, from which `nowcast` estimates the years since the last inventory.",
    "emission_factors": "What one unit of a physical indicator emits, in the unit of the total.\n"
    "  [{indicator: hard_coal, factor: 0.0024}]",
    "sums": "Totals and their terms. Predicted parts sum to their total, and a total that the table lacks is derived.\n"
    "  [{total: co2, of: [coal_co2, oil_co2]}]",
    "activities": "What burns into each part, or into the target. This helps accuracy more than anything else here.\n"
    "  [{part: coal_co2, drivers: [coal_use]}]. With several drivers, weights: are their emission factors.",
    "balances": "Supplies, in one unit, that meet one demand: more of a clean one displaces those in an activity.\n"
    "  [{supplies: [coal_use, oil_use, wind], follows: [gdp, population]}]",
    "influences": "Drivers, summed, that raise or lower the target and some parts. With none, each counts alone.\n"
    "  [{drivers: [gdp], effect: raises, parts: [oil_co2]}]",
    "empty_is_zero": "Columns in which an empty cell means none.",
    "breaks": "Jumps in the latest years that are real. No forecast starts from one that is not confirmed here.\n"
    "  [{region: Estonia, column: co2, year: 2020}]",
    "units": "The units of columns.\n  [{unit: Mt CO2, columns: [co2, coal_co2]}]",
    "labels": "What reports call a column.\n  [{column: coal_co2, label: Coal}]",
    "iamc_variables": "What forecast_iamc.csv calls a series, if not by its label.\n"
    '  [{column: co2, variable: "Emissions|CO2|Energy and Industrial Processes"}]',
    "kaya": "Which drivers are population, GDP and energy.\n  {population: people, gdp: gdp, energy: [coal_use]}",
    "groups": "Regions that are also forecast together.\n  [{name: Nordics, regions: [Sweden, Norway, Denmark]}]",
    "policy": "Targets: a cut or a rise in per cent with its base_year, a value, or a budget with its from_year.\n"
    "region: may name a group. Add each target as a line at the end of this file, as in\n"
    "  - {name: Net zero, series: co2, base_year: 1990, cut: 100, year: 2050, source: the climate act}",
}


def edited(existing: str | None, before: Roles, after: Roles) -> bytes:
    """The file that gave the roles `before`, or a new commented one, changed to give those `after`."""
    old, new = (_stated(roles) for roles in (before, after))
    tokens = _tokens(existing or "")
    blocks: list[Any] = [token for token in tokens if isinstance(token, yaml.BlockMappingStartToken)]
    if existing is None or not blocks:
        return _whole_file(after.name, new).encode()
    # What another key repeats by an alias cannot be changed alone.
    has_aliases = any(isinstance(token, yaml.AliasToken) for token in tokens)
    spans, text = _spans(tokens), existing if existing.endswith("\n") else f"{existing}\n"
    ends = [end for _, end in spans.values()]
    end = ends[-2] if list(spans)[-1] == "policy" and len(ends) > 1 else ends[-1]
    end = text.index("\n", len(text[:end].rstrip())) + 1
    added = "".join(_commented(key, new[key]) for key in new if new[key] != old[key] and key not in spans)
    margin = " " * blocks[0].start_mark.column
    text = text[:end] + indent(added, margin) + text[end:]
    for key, (start, end) in reversed(spans.items()):
        if key in new and (has_aliases or new[key] != old[key]):
            end = text.index("\n", len(text[:end].rstrip()))
            entry = _entry(key, new[key], _comments_in(margin + text[start:end]))
            text = text[:start] + indent(entry, margin).lstrip() + text[end:]
    return (re.sub(r"\r?\n", "\r\n", text) if "\r\n" in existing else text).encode()


def _stated(roles: Roles) -> dict[str, Any]:
    """Every key, but within one only what is not the default."""
    return roles.model_dump(mode="json") | roles.model_dump(mode="json", exclude_defaults=True)


def _whole_file(name: str, values: Mapping[str, Any]) -> str:
    head = f"# What the columns of data/{name}.csv mean. `co2cast data show {name}` lists them.\nformat: {FORMAT}\n"
    others = [key for key, field in Roles.model_fields.items() if key not in COMMENTS and values[key] != field.default]
    return head + "".join(_commented(key, values[key]) for key in (*others, *COMMENTS))


def _spans(tokens: list[Any]) -> dict[str, tuple[int, int]]:
    """Where each top-level key starts, and its value ends."""
    spans: dict[str, tuple[int, int]] = {}
    key, depth = "", 0
    for token, following in zip(tokens, [*tokens[1:], tokens[-1]], strict=True):
        if token.id == yaml.KeyToken.id and depth == 1:
            key = getattr(following, "value", "")
            spans[key] = (token.start_mark.index, token.end_mark.index)
        depth += isinstance(token, _OPENING) - isinstance(token, _CLOSING)
        if key and depth and token.end_mark.index > token.start_mark.index:
            spans[key] = (spans[key][0], token.end_mark.index)
    return spans


def _tokens(text: str) -> list[Any]:
    return list(yaml.scan(text))


def _comments_in(entry: str) -> list[str]:
    """They lie between its tokens: a # inside a name is none."""
    comments, position = [], 0
    for token in _tokens(entry):
        comments += re.findall(r"#[^\r\n]*", entry[position : token.start_mark.index])
        position = token.end_mark.index
    return comments


def _commented(key: str, value: Any) -> str:
    above = "".join(f"# {line}\n" for line in COMMENTS.get(key, "").splitlines())
    return (f"\n{above}" if above else "") + f"{_entry(key, value)}\n"


def _entry(key: str, value: Any, comments: Sequence[str] = ()) -> str:
    """A list of mappings has a line for each, or for each of its keys if that would be too long."""
    is_table = isinstance(value, list) and (key == "policy" or (value and isinstance(value[0], Mapping)))
    first = f"{key}:" if is_table else f"{key}: {_inline(value)}"
    lines = ["  ".join([first, *comments[:1]]), *(f"  {comment}" for comment in comments[1:])]
    for item in value if is_table else ():
        by_key = "  - " + "\n    ".join(f"{name}: {_inline(each)}" for name, each in item.items())
        lines.append(line if len(line := f"  - {_inline(item)}") <= WIDTH else by_key)
    return "\n".join(lines)


def _inline(value: Any) -> str:
    """Text is quoted, since YAML would read NO as false and 1990 as a number."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{key}: {_inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, str):
        return yaml.safe_dump(escaped(value), default_style='"', allow_unicode=True, width=math.inf).strip()
    return "null" if value is None else repr(value).removesuffix(".0")
