"""The files of conf/ as any release wrote them. released.json lists the digest of each version of each file."""

import hashlib
import json
from functools import cache
from pathlib import Path

# `data add` of 0.1 wrote a dataset's file again with other indentation, even if no role had changed.
REINDENTED = {
    "data/china.yaml": "0be3963a140152e2",
    "data/opec.yaml": "0cfc9e4edc1f8313",
    "data/starter.yaml": "3f0559d3120c2335",
    "data/sweden.yaml": "b299e0537b1988cb",
    "data/world_fuel.yaml": "0df9538c3e212ec5",
}


def is_as_released(name: str, content: bytes) -> bool:
    """Whether nobody has edited it. `name` is its path inside conf/."""
    digest = hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16]
    return digest in _released().get(name, ()) or digest == REINDENTED.get(name)


@cache
def _released() -> dict[str, list[str]]:
    return json.loads(Path(__file__).with_name("released.json").read_bytes())
