"""The KEY=VALUE options of `data add`."""

import re
from dataclasses import fields
from typing import Any

from co2cast.data.reading import ReadOptions
from co2cast.errors import UserError, unknown
from co2cast.workflows.importing import GivenRoles

LISTS = ("series", "regions", "subtasks", "parts", "drivers")


def parse(options: dict[str, str]) -> tuple[ReadOptions, GivenRoles]:
    reading = [field.name for field in fields(ReadOptions) if field.name not in ("default_region", "as_listed")]
    roles = [field.name for field in fields(GivenRoles)]
    values: dict[str, Any] = {}
    for key, text in options.items():
        if key not in (*reading, *roles):
            raise unknown("option", key, (*reading, *roles))
        values[key] = _names(text) if key in LISTS else _years(text) if key == "years" else _unquoted(text)
    return (
        ReadOptions(**{key: values[key] for key in reading if key in values}),
        GivenRoles(**{key: values[key] for key in roles if key in values}),
    )


def _names(text: str) -> tuple[str, ...]:
    """[a,b] or a,b. A name with a comma in it is quoted."""
    inside = text[1:-1] if text.startswith("[") and text.endswith("]") else text
    items = re.findall(r"""\s*('[^']*'|"[^"]*"|[^,]+)\s*(?:,|$)""", inside)
    return tuple(_unquoted(item.strip()) for item in items)


def _unquoted(text: str) -> str:
    return text[1:-1] if re.fullmatch(r"'.*'|\".*\"", text) else text


def _years(text: str) -> tuple[int, int]:
    if match := re.fullmatch(r"\[?(\d{4})(?:\s*[-:,]\s*(\d{4}))?\]?", text):
        return int(match[1]), int(match[2] or match[1])
    raise UserError(f"years={text} is not understood. Write it as years=1990-2020.")
