"""A composed config, checked and typed."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from co2cast.data.roles import Roles
from co2cast.data.strict import Strict
from co2cast.errors import redacted
from co2cast.evaluation.splits import Split
from co2cast.migrations.settings import with_todays_paths
from co2cast.project.options import key_of
from co2cast.search.settings import SearchSettings


class ExplainSettings(Strict):
    task: str | None = None
    seeds: int = Field(ge=1, le=100)
    repeats: int = Field(ge=1, le=1000)
    correlation: float = Field(gt=0, le=1)


class Settings(Strict):
    """The keys of conf/config.yaml."""

    data: Roles
    model: dict[str, Any]
    eval: Split = Field(discriminator="name")
    space: dict[str, Any] = Field(default_factory=dict)
    search: SearchSettings
    seed: int = Field(ge=0, lt=2**31)
    device: str
    workers: int | str
    out: str | None
    source: str | None = Field(alias="from")
    version: int | Literal["champion", "challenger"] | None
    models: tuple[str, ...]
    baselines: tuple[str, ...] = Field(min_length=1)
    nested: bool
    explain: ExplainSettings
    scenarios: tuple[str, ...] = Field(min_length=1)
    until: int
    projections: bool = True
    policy: str | None
    levers: tuple[str, ...]
    probability: float = Field(ge=0.01, le=0.99)
    force: bool
    reason: str
    host: str
    trusted: tuple[str, ...]
    port: int | None = Field(ge=1, le=65535)
    paper: dict[str, Any] | None = None
    tuned_through: int | None = None  # the last year that a search for `model` has seen
    overrides: tuple[str, ...] = ()  # as typed
    _data_as_filed: Roles | None = None

    @classmethod
    def composed(cls, values: dict[str, Any]) -> Self:
        settings = cls.parse(values, "The config")
        if not any(key.startswith("data.") for key in settings.keys_given):
            settings._data_as_filed = settings.data
        return settings

    def as_filed(self, dataset: str) -> Roles | None:
        """A dataset's roles as its file has them, if they were composed so already. Composing again is slow."""
        return self._data_as_filed if self._data_as_filed and self._data_as_filed.name == dataset else None

    @field_validator("scenarios", "models", "baselines", "trusted", "levers", mode="before")
    @classmethod
    def _listed(cls, value: Any) -> Any:
        return tuple(dict.fromkeys(map(str, value))) if isinstance(value, list | tuple) else (value,)

    @field_validator("version", mode="before")
    @classmethod
    def _version(cls, value: Any) -> Any:
        if value in (None, "champion", "challenger") or (type(value) is int and value >= 1):
            return value
        raise ValueError("give a version's number, champion or challenger")

    @field_validator("policy", mode="before")
    @classmethod
    def _named_by_a_year(cls, value: Any) -> Any:
        return value if value is None else str(value)

    @field_validator("model")
    @classmethod
    def _model(cls, value: dict[str, Any]) -> dict[str, Any]:
        if "_target_" not in value or "name" not in value:
            raise ValueError("a model needs a name, and its class's import path as _target_")
        return with_todays_paths(value)

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.source is not None and self.version is not None:
            raise ValueError("from= and version= both choose a model. Give one")
        return self

    @field_validator("workers")
    @classmethod
    def _workers(cls, value: int | str) -> int | str:
        if value >= 1 if isinstance(value, int) else value == "auto" or ":" in value:
            return value
        raise ValueError("give a count from 1, auto, or a Dask scheduler's address")

    def given(self, key: str) -> bool:
        return key in self.keys_given

    @property
    def keys_given(self) -> list[str]:
        return [key_of(override) for override in self.overrides]

    def for_record(self) -> dict[str, Any]:
        """As plain values, without passwords."""
        values = self.model_dump(mode="json")
        values["search"]["storage"] = self.search.storage and redacted(self.search.storage)
        workers = redacted(self.workers) if isinstance(self.workers, str) else self.workers
        return values | {
            "workers": workers,
            "reason": redacted(self.reason),
            "overrides": [redacted(override) for override in self.overrides],
        }
