"""Model settings as earlier releases wrote them, in configs, runs, trials and stored models."""

from collections.abc import Mapping
from typing import Any

MOVED = {
    "co2cast.forecasting.baselines.": "co2cast.forecasters.baselines.",
    "co2cast.forecasting.blend.": "co2cast.forecasters.blend.",
    "co2cast.forecasting.elasticity.": "co2cast.forecasters.change.elasticity.",
    "co2cast.forecasting.growth.": "co2cast.forecasters.change.growth.",
    "co2cast.forecasting.levels.": "co2cast.forecasters.levels.",
}


def with_todays_paths(node: Any) -> Any:
    """Any config, with each class under the import path that it has now."""
    return _renamed(node, MOVED)


def with_first_paths(node: Any) -> Any:
    """The same, under the paths of format 1."""
    return _renamed(node, {now: first for first, now in MOVED.items()})


def _renamed(node: Any, names: Mapping[str, str]) -> Any:
    if not isinstance(node, Mapping):
        return node
    renamed = {key: _renamed(value, names) for key, value in node.items()}
    for before, after in names.items():
        if str(node.get("_target_")).startswith(before):
            renamed["_target_"] = after + node["_target_"].removeprefix(before)
    return renamed
