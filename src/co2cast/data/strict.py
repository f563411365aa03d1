"""The base of every group of settings that users write."""

from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from co2cast.errors import UserError, unknown


class Strict(BaseModel):
    """Immutable, with a clear message for a key or value that is wrong."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        serialize_by_alias=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, values: Any) -> Any:
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        given_keys = values if isinstance(values, Mapping) else ()
        for key in given_keys:
            if key not in keys:
                raise unknown("key", key, keys)
        return values

    @classmethod
    def parse(cls, values: Any, where: str) -> Self:
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"])) or "the top level"
            given = f", not {first['input']!r}" if isinstance(first["input"], str | int | float) else ""
            raise UserError(f"{where}, at {place}: {first['msg'].removeprefix('Value error, ')}{given}") from None
