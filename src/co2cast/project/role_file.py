"""Writing conf/data/NAME.yaml, keeping whatever the user has put in it."""

import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.scalarstring import DoubleQuotedScalarString

from co2cast.data.roles import FORMAT
from co2cast.project.text import escaped

TEMPLATE = """\
# What the columns of data/{name}.csv mean. `co2cast data show {name}` lists them.
format: {format}
name: "{name}"
path: data/{name}.csv
title: ""   # what the target measures, for reports
source: ""  # who publishes the data, for reports
region: all  # the one to report on, or all
aggregates: []  # regions that are sums of others; they teach no pooled model

target: null  # the total to predict
subtasks: []  # sectors to predict with it
drivers: []   # what is known of a year before its emissions are

# Totals and their terms. Predicted parts sum to their total, and a total that the table lacks is derived.
#   [{{total: co2, of: [coal_co2, oil_co2]}}]
sums: []
# What burns into each part, or into the target. This helps accuracy more than anything else here.
#   [{{part: coal_co2, drivers: [coal_use]}}]. With several drivers, weights: are their emission factors.
activities: []
# Supplies, in one unit, that meet one demand: more of a clean one displaces those in an activity.
#   [{{supplies: [coal_use, oil_use, wind], follows: [gdp, population]}}]
balances: []
# Drivers, summed, that raise or lower the target and some parts. With none, each driver counts alone.
#   [{{drivers: [gdp], effect: raises, parts: [oil_co2]}}]
influences: []
empty_is_zero: []  # columns in which an empty cell means none
# Jumps in the latest years that are real. No forecast starts from one that is not confirmed here.
#   [{{region: Estonia, column: co2, year: 2020}}]
breaks: []
#   [{{unit: Mt CO2, columns: [co2, coal_co2]}}]
units: []
#   {{population: people, gdp: gdp, energy: [coal_use, oil_use]}}
kaya: null
#   [{{name: Nordics, regions: [Sweden, Norway, Denmark, Finland]}}]
groups: []
# Each a cut with its base_year, a value, or a budget with its from_year. region: may name a group.
#   [{{name: Net zero, series: co2, base_year: 1990, cut: 100, year: 2050, source: the climate act}}]
policy: []
"""


def edited(existing: str | None, name: str, changes: Mapping[str, Any]) -> bytes:
    """The file, or a new commented one, with these keys set."""
    yaml = YAML()
    yaml.preserve_quotes, yaml.width, yaml.default_flow_style = True, 110, None
    document = yaml.load(existing or TEMPLATE.format(name=name, format=FORMAT))
    for key, value in changes.items():
        if _plain(document.get(key)) != _plain(_as_text(value)):
            document[key] = _as_text(value)
    written = io.BytesIO()
    yaml.dump(document, written)
    return written.getvalue()


def _as_text(value: Any) -> Any:
    """Quoted, since YAML would read NO as false and 1990 as a number."""
    if isinstance(value, str):
        return DoubleQuotedScalarString(escaped(value))
    if isinstance(value, Mapping):
        return {key: _as_text(item) for key, item in value.items()}
    return [_as_text(item) for item in value] if isinstance(value, Sequence) else value


def _plain(value: Any) -> str:
    return json.dumps(value, default=str)
