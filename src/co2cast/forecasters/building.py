"""From a model's settings, as in conf/model/, to its forecaster, and back."""

import inspect
import math
import sys
from collections.abc import Collection, Iterator, Mapping
from importlib import import_module
from typing import Any

from co2cast.errors import UserError, listing, unknown
from co2cast.forecasters.catalog import merged
from co2cast.forecasters.levels import Levels, StagedLevels
from co2cast.forecasters.mean import Mean
from co2cast.forecasters.protocol import Forecaster

# `name`, `_target_` (a class's import path) and its arguments, which may be settings themselves.
ModelSettings = dict[str, Any]
BLEND_OF = "blend_of"  # in a tuned model's settings, which are its best trial's: what the search set in each kept trial
TREND = "trend"  # the settings of the trend, which is a part of the model beside its forecaster
OWN_KEYS = ("_target_", "name", BLEND_OF)
PART_METHODS = ("fit", "minimise", "diag")  # of a model, an optimiser and a kernel
ALWAYS_TRUSTED = ("co2cast", "sklearn")


def build(settings: Mapping[str, Any]) -> Forecaster:
    """Like Hydra's `instantiate`, but settings can only ever name models and their parts."""
    members = tuple(as_forecaster(_built(member)) for member in members_of(settings))
    return members[0] if len(members) == 1 else Mean(members)


def members_of(settings: Mapping[str, Any]) -> list[ModelSettings]:
    """The settings of each trial in a blend. If a searched setting has been changed, only the best trial is used."""
    single = unblended(settings)
    trials = settings.get(BLEND_OF) or []
    if not isinstance(trials, list) or not all(isinstance(trial, Mapping) for trial in trials):
        raise UserError(f"{BLEND_OF} must be a list, with some of the model's settings in each item.")
    if not trials or merged(single, trials[0]) != single:
        return [single]
    return [_with_share_of_nets(merged(single, trial), number, len(trials)) for number, trial in enumerate(trials)]


def unblended(settings: Mapping[str, Any]) -> ModelSettings:
    return {key: value for key, value in settings.items() if key != BLEND_OF}


def as_forecaster(model: Any) -> Forecaster:
    """The forecaster for a model. Our own learners predict levels, as their papers do; other regressors, change."""
    if hasattr(model, "fit_tables"):
        return StagedLevels(model) if hasattr(model, "fit_in_stages") else Levels(model)
    if hasattr(model, "get_params"):
        from sklearn.utils import get_tags

        from co2cast.forecasters.change.regressor import ChangeRegressor

        kind = get_tags(model).estimator_type if hasattr(model, "__sklearn_tags__") else None
        if not hasattr(model, "predict") or kind not in (None, "regressor"):
            raise UserError(f"{type(model).__name__} is not a regressor.")
        return ChangeRegressor(model)
    if not isinstance(model, Forecaster):
        raise UserError(
            f"{type(model).__name__} is not a model. Give a name, a Forecaster or a scikit-learn regressor."
        )
    return model


def described(model: Any) -> ModelSettings:
    """The settings that would build this object again. An argument that is not a plain value stays an object."""
    kind = type(model)
    if isinstance(model, type):
        raise UserError(f"Give an instance, {model.__name__}(), not the class.")
    as_forecaster(model)
    return {"name": kind.__name__, **_described(model)}


def replaced(settings: Any, key: str, value: Any) -> Any:
    """The settings with a new value for `key` wherever it stands, as in each member of a blend."""
    if not isinstance(settings, Mapping):
        return settings
    return {name: value if name == key else replaced(old, key, value) for name, old in settings.items()}


def foreign_modules(settings: Any) -> list[str]:
    """The top-level modules that building these settings would import, beyond co2cast and scikit-learn."""
    return sorted({str(path).partition(".")[0] for path in _targets(settings)} - set(ALWAYS_TRUSTED))


def require_trusted(modules: Collection[str], trusted: Collection[str]) -> None:
    """Refuse modules that the user has not listed as trusted, because importing a module runs its code."""
    if strangers := sorted(set(modules) - {name.partition(".")[0] for name in trusted}):
        needed = f"{'module' if len(strangers) == 1 else 'modules'} {listing(strangers)}"
        raise UserError(
            f"This model needs the {needed}, and importing a module runs its code. "
            f"If you trust that code, list it: trusted=[{', '.join(map(repr, strangers))}]."
        )


def _with_share_of_nets(settings: Any, number: int, count: int) -> Any:
    """The settings of one member of a blend, with its share of the nets and a seed of its own.

    A blend averages out chance as an ensemble does, so it needs no more nets in all than one model.
    """
    if not isinstance(settings, Mapping):
        return settings
    own = {key: _with_share_of_nets(value, number, count) for key, value in settings.items()}
    nets = own.get("ensemble")
    seed = own.get("random_state")
    is_ours = str(own.get("_target_")).startswith("co2cast.")
    if is_ours and isinstance(nets, int) and isinstance(seed, int) and nets > 1:
        own |= {"ensemble": math.ceil(nets / count), "random_state": seed + number}
    return own


def _targets(node: Any) -> Iterator[str]:
    if isinstance(node, Mapping):
        if "_target_" in node:
            yield node["_target_"]
        node = list(node.values())
    if isinstance(node, list | tuple):
        for item in node:
            yield from _targets(item)


def _described(node: Any) -> Any:
    kind = type(node)
    if isinstance(node, Mapping):
        return {key: _described(value) for key, value in node.items()}
    if isinstance(node, type) or not any(hasattr(kind, method) for method in PART_METHODS):
        return node
    names = inspect.signature(kind).parameters
    if hasattr(node, "get_params"):
        arguments = node.get_params(deep=False)
    else:
        absent = [name for name in names if not hasattr(node, name)]
        if absent:
            raise UserError(f"{kind.__name__} must keep each argument in an attribute of its name: {listing(absent)}.")
        arguments = {name: getattr(node, name) for name in names}
    return {"_target_": _path_of(kind), **_described(arguments)}


def _path_of(kind: type) -> str | type:
    """The shortest import path of a class, which is the public one. A class made inside a function has none."""
    steps = kind.__module__.split(".")
    for length in range(1, len(steps) + 1):
        module = ".".join(steps[:length])
        if getattr(sys.modules.get(module), kind.__name__, None) is kind:
            return f"{module}.{kind.__name__}"
    return kind


def _built(node: Any) -> Any:
    if isinstance(node, list):
        return [_built(item) for item in node]
    if not isinstance(node, Mapping):
        return node
    if "_target_" not in node:
        return {key: _built(value) for key, value in node.items()}
    kind = _imported(node["_target_"])
    arguments = {key: _built(value) for key, value in node.items() if key not in OWN_KEYS}
    accepted = inspect.signature(kind).parameters
    if TREND not in accepted:
        arguments.pop(TREND, None)
    takes_any = any(each.kind is each.VAR_KEYWORD for each in accepted.values())
    for key, value in arguments.items():
        if key not in accepted and not takes_any:
            raise unknown(f"setting of {node.get('name', kind.__name__)}:", key, accepted)
        if key in accepted and isinstance(accepted[key].default, tuple):
            if isinstance(value, list):
                arguments[key] = tuple(value)
            elif not isinstance(value, tuple) and kind.__module__.startswith("co2cast."):
                raise UserError(f"{key} must be a list, such as '{key}=[{value}]'.")
    try:
        return kind(**arguments)
    except TypeError as error:
        raise UserError(f"The settings of {node.get('name', kind.__name__)} are incomplete: {error}.") from None


def _imported(target: Any) -> type:
    kind = target
    if not isinstance(target, type):
        module, _, name = str(target).rpartition(".")
        try:
            kind = getattr(import_module(module), name)
        except (ImportError, AttributeError, ValueError) as error:
            raise UserError(f"The model's _target_, {target}, is not a class that can be imported: {error}.") from None
    if not isinstance(kind, type) or not any(hasattr(kind, method) for method in PART_METHODS):
        raise UserError(f"The model's _target_, {target}, is not a model.")
    return kind
