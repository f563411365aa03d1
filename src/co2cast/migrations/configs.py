"""The files of conf/ as any release wrote them. released.json lists the digest of each version of each file."""

import hashlib
import json
from functools import cache
from pathlib import Path


def is_as_released(name: str, content: bytes) -> bool:
    """Whether nobody has edited it. `name` is its path inside conf/."""
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()[:16] in _released().get(name, ())


@cache
def _released() -> dict[str, list[str]]:
    return json.loads(Path(__file__).with_name("released.json").read_bytes())
