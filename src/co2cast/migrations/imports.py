"""The records of conf/imported/ as version 0.3 wrote them: one import under `added`, and later ones under `months`."""

from typing import Any


def upgraded_record(values: Any) -> Any:
    """With all its imports in one list, in their order."""
    if not isinstance(values, dict) or not {"added", "months"} & values.keys():
        return values
    first = [values["added"]] if values.get("added") else []
    later = values.get("months") or []
    others = {key: value for key, value in values.items() if key not in ("added", "months")}
    return others | {"imports": [*first, *later]}
