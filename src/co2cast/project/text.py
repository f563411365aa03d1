"""Keeping users' names as text inside a config."""

import re
from collections.abc import Mapping
from typing import Any


def escaped(text: str) -> str:
    """Text that OmegaConf would otherwise take for an interpolation."""
    return re.sub(r"(\\*)\$\{", lambda match: match[1] * 2 + r"\${", text)


def unescaped(node: Any) -> Any:
    """The inverse of `escaped`, throughout a config that was never resolved. A bare ${ stays as it is."""
    if isinstance(node, str):
        return re.sub(r"(\\*)\$\{", lambda match: match[1][: len(match[1]) // 2] + "${", node)
    if isinstance(node, Mapping):
        return {key: unescaped(value) for key, value in node.items()}
    return [unescaped(item) for item in node] if isinstance(node, list) else node
