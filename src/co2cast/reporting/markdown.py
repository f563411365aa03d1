"""Markdown, as MLflow shows it in descriptions. Users' text stays text."""

import math
import re
from collections.abc import Iterable

import pandas as pd

# An underscore inside a word is no emphasis, and a mark of a heading or a list is one only at the start.
MARKUP = re.compile(r"[\\`*\[\]<>&|~@]|(?<![^\W_])_|_(?![^\W_])|^[#+=-]|:(?=//|\w+:)|(?<=www)\.")


def text(words: object) -> str:
    """On one line. Character references, since Markdown's dialects differ in what a backslash escapes."""
    return MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", " ".join(str(words).split()))


def code(words: str) -> str:
    return "`" + " ".join(words.replace("`", "'").split()) + "`"


def link(words: str, address: str) -> str:
    return f"[{text(words)}]({address})"


def points(lines: Iterable[str]) -> str:
    return "\n".join(f"- {text(line)}" for line in lines)


def table(frame: pd.DataFrame) -> str:
    """A table of text as a code block, because MLflow draws Markdown's tables with no space between the columns."""
    columns = []
    for name in frame:
        cells = [cell.replace("`", "'") for cell in (name, *frame[name])]
        columns.append([" ".join(cell.split()) for cell in cells])
    padded = [[cell.ljust(max(map(len, column))) for cell in column] for column in columns]
    return "\n".join(["```", *("  ".join(row).rstrip() for row in zip(*padded, strict=True)), "```"])


def document(blocks: Iterable[str], longest: float = math.inf) -> str:
    """The blocks in order, without any that no longer fits."""
    whole = ""
    for block in filter(None, blocks):
        if len(whole) + len(block) + 2 <= longest:
            whole += f"{block}\n\n"
    return whole.removesuffix("\n")
