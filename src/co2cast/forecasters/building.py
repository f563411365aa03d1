"""From a model's settings, as in conf/model/, to its forecaster."""

import inspect
from collections.abc import Mapping
from typing import Any

from hydra.utils import get_class

from co2cast.errors import UserError, unknown
from co2cast.forecasters.levels import Levels, StagedLevels
from co2cast.forecasters.protocol import Forecaster
from co2cast.models.base import StagedRegressor, TableRegressor

ModelSettings = dict[str, Any]
PART_METHODS = ("fit", "minimise")  # a model has the first, an optimiser the second


def build(settings: Mapping[str, Any]) -> Forecaster:
    """Like Hydra's `instantiate`, but a stored model's settings can only ever name models and their parts."""
    return _built(settings)


def replaced(settings: Any, key: str, value: Any) -> Any:
    """The settings with a new value for `key` wherever it stands, as in each member of a blend."""
    if not isinstance(settings, Mapping):
        return settings
    return {name: value if name == key else replaced(old, key, value) for name, old in settings.items()}


def _built(node: Any) -> Any:
    if not isinstance(node, Mapping):
        return node
    arguments = {key: _built(value) for key, value in node.items() if key not in ("_target_", "name")}
    if "_target_" not in node:
        return arguments
    try:
        kind = get_class(node["_target_"])
    except (ImportError, ValueError):
        raise UserError(f"The model's _target_, {node['_target_']}, is not a class that can be imported.") from None
    if not any(hasattr(kind, method) for method in PART_METHODS):
        raise UserError(f"The model's _target_, {node['_target_']}, is not a model.")
    accepted = inspect.signature(kind).parameters
    for key, value in arguments.items():
        if key not in accepted:
            raise unknown(f"setting of {node.get('name', kind.__name__)}:", key, accepted)
        if isinstance(accepted[key].default, tuple) and not isinstance(value, list | tuple):
            raise UserError(f"{key} must be a list, such as '{key}=[{value}]'.")
    built = kind(**arguments)
    if isinstance(built, TableRegressor):
        return StagedLevels(built) if isinstance(built, StagedRegressor) else Levels(built)
    return built
