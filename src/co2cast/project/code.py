"""Digests of what a result depends on, the code included."""

import hashlib
import json
from collections.abc import Collection
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from co2cast.packaged import PACKAGE

NUMERICS = ("co2cast", "numpy", "scipy", "scikit-learn", "torch")


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:12]


def code_digest(own_modules: Collection[str]) -> str:
    """Of co2cast's source, that of a model's own modules, and the versions of the libraries that compute."""
    sources = hashlib.sha256()
    for root in (PACKAGE, *map(source_of, own_modules)):
        for path in sorted(root.rglob("*.py")) if root.is_dir() else [root]:
            sources.update(path.read_bytes())
    return digest([sources.hexdigest(), [version(name) for name in NUMERICS]])


def source_of(module: str) -> Path:
    """A top-level module's file, or a package's folder."""
    spec = find_spec(module)
    assert spec is not None, "the model was built from it"
    return Path(next(iter(spec.submodule_search_locations or [str(spec.origin)])))
