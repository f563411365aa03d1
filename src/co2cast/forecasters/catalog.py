"""The packaged models, search spaces and scenarios, by name. They are the files of conf/, read without Hydra."""

from collections.abc import Mapping
from typing import Any

import yaml

from co2cast.errors import unknown
from co2cast.packaged import TEMPLATE


def names(group: str) -> list[str]:
    return sorted(path.stem for path in (TEMPLATE / "conf" / group).glob("*.yaml"))


def entry(group: str, name: str, seed: int = 0) -> dict[str, Any]:
    """A file with those that its `defaults` name beneath it."""
    if name not in names(group):
        raise unknown(group, name, names(group))
    text = (TEMPLATE / "conf" / group / f"{name}.yaml").read_text("utf-8")
    own = yaml.safe_load(text.replace("${seed}", str(seed)).replace("${device}", "cpu"))
    beneath: dict[str, Any] = {}
    for default in own.pop("defaults", ()):
        if default != "_self_":
            other, _, place = default.partition("@")
            beneath = merged(beneath, nested(place, entry(group, other, seed)))
    return merged(beneath, own)


def merged(beneath: Mapping[str, Any], above: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(beneath)
    for key, value in above.items():
        both_nest = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both_nest else value
    return result


def nested(dotted: str, value: Any) -> Any:
    """`a.b` and a value as {"a": {"b": value}}."""
    for key in reversed(dotted.split(".") if dotted else []):
        value = {key: value}
    return value
