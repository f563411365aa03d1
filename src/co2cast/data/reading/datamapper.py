"""The JSON of the IMF's DataMapper: {"values": {indicator: {country: {year: number}}}}."""

import json
import re

import pyarrow as pa

from co2cast.data.reading.grid import Grid
from co2cast.errors import UserError

HEADER = ("country", "indicator", "year", "value")
_START = re.compile(rb'\s*\{\s*"(values|api)"\s*:\s*\{')


def is_datamapper(data: bytes) -> bool:
    return bool(_START.match(data))


def read_datamapper(name: str, data: bytes) -> Grid:
    cells = list(HEADER)
    try:
        for indicator, countries in json.loads(data)["values"].items():
            for country, years in (countries or {}).items():
                for year, number in (years or {}).items():
                    cells += [country, indicator, year, "" if number is None else str(number)]
    except (ValueError, KeyError, AttributeError, RecursionError):
        raise UserError(
            f"{name} is JSON, but no whole reply of the IMF's DataMapper. Download it again, or save it as CSV."
        ) from None
    return Grid(name, pa.array(cells, pa.large_string()), len(HEADER), separator=",")
