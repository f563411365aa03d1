"""Search spaces, as in conf/space/: from a sampler's numbers to a model's settings and back."""

import copy
from collections.abc import Mapping, Sequence
from functools import reduce
from numbers import Real
from typing import Any, Self

from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from pydantic import model_validator

from co2cast.data.strict import Strict
from co2cast.errors import UserError, unknown
from co2cast.forecasters.building import BLEND_OF, ModelSettings, unblended
from co2cast.forecasters.catalog import merged, nested

Params = dict[str, Any]


class Dimension(Strict):
    """Either `choices`, or a range from `low` to `high` (of whole numbers if both are)."""

    choices: tuple[bool | int | float | str | None, ...] = ()
    low: int | float | None = None
    high: int | float | None = None
    log: bool = False
    per: str | None = None  # the setting is a list, as long as this other dimension says
    staged: bool = False  # one training run scores every smaller choice too
    for_forecasts: bool = False  # searched only where drivers are projected, as elsewhere it hardly counts

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if self.choices:
            return self
        if self.low is None or self.high is None or self.low > self.high or (self.log and self.low <= 0):
            raise ValueError("give choices, or low and high in that order (above 0 with log)")
        return self

    @property
    def ordered(self) -> bool:
        """Numeric choices are sampled by rank, so that the sampler knows 64 lies between 32 and 128."""
        return bool(self.choices) and all(type(choice) in (int, float) for choice in self.choices)

    @property
    def ranked(self) -> list[Any]:
        choices: list[Any] = list(self.choices)
        return sorted(choices) if self.ordered else choices

    @property
    def distribution(self) -> BaseDistribution:
        if self.low is None or self.high is None or self.choices:
            return CategoricalDistribution(self.choices)
        if isinstance(self.low, int) and isinstance(self.high, int):
            return IntDistribution(self.low, self.high, log=self.log)
        return FloatDistribution(self.low, self.high, log=self.log)

    def holds(self, value: Any) -> bool:
        if self.choices:
            return value in self.choices
        return isinstance(value, Real) and self.low <= value <= self.high  # type: ignore[operator]


class Space:
    """Parameters are flat. A list setting has one for each possible item, since the Gaussian-process sampler
    models only parameters that every trial has."""

    def __init__(self, dimensions: Mapping[str, Any], model: ModelSettings) -> None:
        if not dimensions:
            raise UserError(f"Model {model['name']} has nothing to search, as its search space is empty.")
        self.model = model
        self.dimensions = {key: Dimension.parse(value, f"space.{key}") for key, value in dimensions.items()}
        self.lengths = {dimension.per for dimension in self.dimensions.values() if dimension.per}
        undefined = self.lengths - self.dimensions.keys()
        if undefined:
            raise unknown("dimension", next(iter(undefined)), self.dimensions)
        for key in self.dimensions.keys() - self.lengths:
            _owner(model, key)
        self.flat = {name: self.dimensions[key] for key in self.dimensions for name in self._names(key)}
        self.staged = next((key for key, dimension in self.dimensions.items() if dimension.staged), None)

    def settings(self, params: Params) -> ModelSettings:
        return merged(copy.deepcopy(unblended(self.model)), self.searched(params))

    def searched(self, params: Params) -> ModelSettings:
        """Only the settings that the search sets."""
        settings: ModelSettings = {}
        for key, dimension in self.dimensions.items():
            if key not in self.lengths:
                values = [params.get(name) for name in self._names(key)]
                value = values[: params[dimension.per]] if dimension.per else values[0]
                settings = merged(settings, nested(key, value))
        return settings

    def blend(self, trials: Sequence[Params]) -> ModelSettings:
        """The settings of an equal blend of these trials, of which the first is the best."""
        others = {BLEND_OF: [self.searched(params) for params in trials]} if len(trials) > 1 else {}
        return self.settings(trials[0]) | others

    def used(self, params: Params) -> Params:
        """The parameters without those of list items that the trial did not have."""
        idle = {
            name
            for key, dimension in self.dimensions.items()
            if dimension.per
            for name in self._names(key)[params[dimension.per] :]
        }
        return {name: params[name] for name in self.flat if name not in idle}

    def stages(self, params: Params) -> list[int]:
        if self.staged is None:
            return []
        return [choice for choice in self.dimensions[self.staged].ranked if choice <= params[self.staged]]

    def defaults(self) -> Params:
        """The model's own settings, as far as they lie in the space."""
        params: Params = {}
        for key, dimension in self.dimensions.items():
            if key not in self.lengths:
                owner, leaf = _owner(self.model, key)
                params.update(zip(self._names(key), owner[leaf] if dimension.per else [owner[leaf]], strict=False))
                if dimension.per:
                    params[dimension.per] = len(owner[leaf])
        return {name: value for name, value in params.items() if self.flat[name].holds(value)}

    def _names(self, key: str) -> list[str]:
        if (per := self.dimensions[key].per) is None:
            return [key]
        longest = self.dimensions[per].ranked[-1] if self.dimensions[per].choices else self.dimensions[per].high
        return [f"{key}_{item}" for item in range(1, int(longest or 0) + 1)]


def widened(dimensions: Mapping[str, Any], model: ModelSettings, keys: Sequence[str]) -> dict[str, Any]:
    """The space, wide enough for the model's own values of these settings, so that the first trial has them."""
    wider = dict(dimensions)

    def admit(key: str, value: Any) -> None:
        dimension = Dimension.parse(wider[key], f"space.{key}")
        if dimension.choices and not dimension.holds(value):
            wider[key] = wider[key] | {"choices": [*dimension.choices, value]}
        elif isinstance(value, int | float) and not dimension.holds(value):
            low = min(wider[key]["low"], value)
            high = max(wider[key]["high"], value)
            wider[key] = wider[key] | {"low": low, "high": high}

    for key in (key for key in keys if key in dimensions):
        owner, leaf = _owner(model, key)
        length = dimensions[key].get("per")
        values = owner[leaf] if length else [owner[leaf]]
        for value in values:
            admit(key, value)
        if length in wider:
            admit(length, len(owner[leaf]))
    return wider


def _owner(settings: ModelSettings, key: str) -> tuple[dict[str, Any], str]:
    """The mapping that holds a dotted key, and the key's last part."""
    *path, leaf = key.split(".")
    owner = reduce(lambda node, part: node.get(part) or {}, path, settings)
    if leaf not in owner:
        raise UserError(f"In the search space: {unknown('model setting', key, owner)}")
    return owner, leaf
