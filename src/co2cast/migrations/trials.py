"""Trials of version 0.3, which kept their loss by year in an attribute of its own."""

import json
from collections.abc import Mapping
from typing import Any


def outcome_fields(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of an Outcome, from the attributes that any release gave its trial."""
    return {"by_year": attributes.get("by_year", [])} | json.loads(attributes["outcome"])
