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


MOVED_LATER = {"co2cast.forecasters.months.rules.": "co2cast.base_path.months.rules."}
TREND_CLASS = "co2cast.forecasters.trend.model.Trend"


def with_todays_paths(node: Any) -> Any:
    """Any config, with each class under the import path that it has now."""
    return _without_trend_class(_renamed(node, MOVED | MOVED_LATER))


def with_first_paths(node: Any) -> Any:
    """The same, under the paths of format 1."""
    return _renamed(node, {now: first for first, now in MOVED.items()})


def _without_trend_class(node: Any) -> Any:
    """A trend's settings named its class. Today there is only one."""
    if not isinstance(node, Mapping):
        return node
    return {key: _without_trend_class(value) for key, value in node.items() if value != TREND_CLASS}


def _renamed(node: Any, names: Mapping[str, str]) -> Any:
    if not isinstance(node, Mapping):
        return node
    renamed = {key: _renamed(value, names) for key, value in node.items()}
    for before, after in names.items():
        if str(node.get("_target_")).startswith(before):
            renamed["_target_"] = after + node["_target_"].removeprefix(before)
    return renamed
