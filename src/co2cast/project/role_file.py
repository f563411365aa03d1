"""Writing conf/data/NAME.yaml. Only the keys that change are written anew, so whatever the user has put in it stays.

ruamel.yaml finds each key and writes each value. It is not given the whole file to load and dump, since it drops
the comments inside brackets and those above `---`.
"""

import io
import re
import sys
from dataclasses import dataclass, replace
from itertools import pairwise
from textwrap import indent
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap, CommentedSeq
from ruamel.yaml.events import AliasEvent, ScalarEvent
from ruamel.yaml.nodes import MappingNode
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from co2cast.data.roles import FORMAT, Roles
from co2cast.project.text import escaped

LAST_KEY = "policy"  # it ends the file, so that users can append targets
_CLOSING_COMMENTS = re.compile(r"(?m)(^[ \t]*(#.*)?\n)*\Z")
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
    "policy": "Targets: a cut or a rise in per cent with its base_year, a value, a budget with its from_year,\n"
    "peak_by or ceilings. per: divides by a driver. This key may name a CSV file of targets instead.\n"
    "region: may name a group. Add each target as a line at the end of this file, as in\n"
    "  - {name: Net zero, series: co2, base_year: 1990, cut: 100, year: 2050, source: the climate act}",
}


@dataclass(frozen=True)
class Entry:
    """The lines of one top-level key."""

    key: str
    above: str  # comments and blank lines
    text: str


def edited(existing: str | None, before: Roles, after: Roles) -> bytes:
    """The file that gave the roles `before`, or a new commented one, changed to give those `after`."""
    old = _stated(before)
    new = _stated(after)
    text = (existing or "").replace("\r\n", "\n").removesuffix("\n") + "\n"
    root = YAML().compose(text)
    if not isinstance(root, MappingNode) or root.flow_style:  # it is empty, or JSON
        return _new_file(after.name, new).encode()
    entries, ending = _entries(text, root)
    margin = " " * root.value[0][0].start_mark.column
    changed = [key for key in new if new[key] != old[key]]
    # What another key repeats by an alias cannot be changed alone.
    has_aliases = any(isinstance(event, AliasEvent) for event in YAML().parse(text))
    for number, entry in enumerate(entries):
        is_closed = entry.text.startswith(f"{LAST_KEY}: []")
        if entry.key in new and (entry.key in changed or has_aliases or is_closed):
            entries[number] = _rewritten(entry, new[entry.key], margin)
    present = [entry.key for entry in entries]
    place = len(entries) - (present[-1] == LAST_KEY)
    entries[place:place] = [_new_entry(key, new[key], margin) for key in changed if key not in present]
    newline = "\r\n" if "\r\n" in (existing or "") else "\n"
    return (_joined(entries) + ending).replace("\n", newline).encode()


def _stated(roles: Roles) -> dict[str, Any]:
    """Every key, but within one only what is not the default."""
    return roles.model_dump(mode="json") | roles.model_dump(mode="json", exclude_defaults=True)


def _new_file(name: str, values: dict[str, Any]) -> str:
    head = f"# What the columns of data/{name}.csv mean. `co2cast data show {name}` lists them.\nformat: {FORMAT}\n"
    others = [key for key, field in Roles.model_fields.items() if key not in COMMENTS and values[key] != field.default]
    return head + _joined([_new_entry(key, values[key]) for key in (*others, *COMMENTS)])


def _joined(entries: list[Entry]) -> str:
    return "".join(entry.above + entry.text for entry in entries)


def _entries(text: str, root: MappingNode) -> tuple[list[Entry], str]:
    """The file's entries, and what follows the last one."""
    starts = [text.rfind("\n", 0, key.start_mark.index) + 1 for key, _ in root.value]
    end = root.end_mark.index
    above = text[: starts[0]]
    entries = []
    for (key, _), (start, stop) in zip(root.value, pairwise([*starts, end]), strict=True):
        own_lines = _CLOSING_COMMENTS.sub("", text[start:stop])
        entries.append(Entry(key.value, above, own_lines))
        above = text[start + len(own_lines) : stop]
    return entries, above + text[end:]


def _new_entry(key: str, value: Any, margin: str = "") -> Entry:
    comment = "".join(f"# {line}\n" for line in COMMENTS.get(key, "").splitlines())
    above = f"\n{comment}" if comment else ""
    return Entry(key, indent(above, margin), indent(_dumped(key, value), margin))


def _rewritten(entry: Entry, value: Any, margin: str) -> Entry:
    """With a new value. The comments among its old lines follow its key."""
    between_scalars = []
    position = 0
    for event in YAML().parse(entry.text):
        if isinstance(event, ScalarEvent):  # a # inside a name starts no comment
            between_scalars.append(entry.text[position : event.start_mark.index])
            position = event.end_mark.index
    comments = re.findall(r"#.*", "\n".join([*between_scalars, entry.text[position:]]))
    first_line, other_lines = _dumped(entry.key, value).split("\n", 1)
    remarks = "".join(f"  {comment}\n" for comment in comments) or "\n"
    return replace(entry, text=indent(first_line + remarks + other_lines, margin))


def _dumped(key: str, value: Any) -> str:
    """A list of mappings has a line for each. Any other value stands on its key's line."""
    is_table = isinstance(value, list) and any(isinstance(item, dict) for item in value)
    if key == LAST_KEY and not value:
        return f"{key}:\n"
    writer = YAML()
    writer.width = sys.maxsize
    writer.indent(sequence=4, offset=2)
    stream = io.StringIO()
    writer.dump({key: [_inline(item) for item in value] if is_table else _inline(value)}, stream)
    return stream.getvalue()


def _inline(value: Any) -> Any:
    """Text is quoted, since YAML 1.1 would read NO as false."""
    if isinstance(value, str):
        return DoubleQuotedScalarString(escaped(value))
    collection: CommentedMap | CommentedSeq
    if isinstance(value, dict):
        collection = CommentedMap({key: _inline(item) for key, item in value.items()})
    elif isinstance(value, list):
        collection = CommentedSeq(map(_inline, value))
    else:
        return value
    collection.fa.set_flow_style()
    return collection
