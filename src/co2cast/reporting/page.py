"""A self-contained HTML page of text, tables and vector figures."""

import io
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader
from markupsafe import Markup
from matplotlib import rc_context
from matplotlib.figure import Figure

from co2cast.reporting.results import Results
from co2cast.reporting.tables import is_numeric

PHONE_CHARACTERS = 44  # of a table's longest words, side by side; a wider table is stacked on a phone
SHORT = 10  # characters of a cell that stay on one line


class Page:
    """Everything given is escaped, and prose goes through `reworded`. Figures are also saved beside the page."""

    def __init__(self, results: Results, title: str, lead: str, reworded: Callable[[str], str] = str) -> None:
        self.results = results
        self.title = title
        self.lead = lead
        self.reworded = reworded
        self.subtitle = ""
        self.answers: list[dict[str, Any]] = []
        self.blocks: list[dict[str, Any]] = []

    def answer(self, question: str, text: str, table: pd.DataFrame | None = None, caption: str = "") -> None:
        """One of the short answers that open the page."""
        self.answers.append(
            {"question": question, "text": text, "table": table is not None and _table(table), "caption": caption}
        )

    def heading(self, text: str, level: int = 2) -> None:
        self.blocks.append({"kind": "heading", "text": text, "level": level})

    def text(self, *paragraphs: str) -> None:
        self.blocks += [{"kind": "text", "text": paragraph} for paragraph in paragraphs if paragraph]

    def points(self, points: Sequence[str], warning: bool = False) -> None:
        if points:
            self.blocks.append({"kind": "points", "points": list(dict.fromkeys(points)), "warning": warning})

    def command(self, text: str) -> None:
        self.blocks.append({"kind": "command", "text": text})

    def table(self, frame: pd.DataFrame, caption: str = "") -> None:
        if not frame.empty:
            self.blocks.append({"kind": "table", "text": caption, "table": _table(frame)})

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        self.results.write_figure(name, figure)
        self.blocks.append({"kind": "figure", "svg": _svg(figure, name), "text": caption})

    def write(self) -> Path:
        environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
        environment.filters["reworded"] = self.reworded
        self.results.write_text("report.html", environment.get_template("page.html").render(page=self))
        return self.results.folder / "report.html"


def _table(frame: pd.DataFrame) -> dict[str, Any]:
    """What follows a line break in a cell is a gloss on it."""
    texts = frame.astype(str).fillna("")
    rows = [[cell.partition("\n")[::2] for cell in row] for row in texts.to_numpy().tolist()]
    longest = []
    for name, column in zip(texts.columns, zip(*rows, strict=True), strict=True):
        words = str(name).split()
        words += [word for cell in column for word in _unbroken(*cell)]
        longest.append(max(map(len, words), default=0))
    return {
        "columns": list(texts.columns),
        "numeric": [is_numeric(texts[name].str.partition("\n")[0]) for name in texts],
        "rows": [[(cell, gloss, len(cell) <= SHORT) for cell, gloss in row] for row in rows],
        "wide": sum(longest) + len(longest) > PHONE_CHARACTERS,
    }


def _unbroken(cell: str, gloss: str) -> list[str]:
    return [*([cell] if len(cell) <= SHORT else cell.split()), *gloss.split()]


def _svg(figure: Figure, name: str) -> Markup:
    """The figure as SVG, in the layout of its last drawing. Its words stay text, which matplotlib escapes."""
    figure.set_layout_engine("none")
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": name}), io.StringIO() as file:
        figure.savefig(file, format="svg", metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        opening, body = file.getvalue().partition("<svg")[2].split(">", 1)
    box = re.findall(r'viewBox="[\d. ]+"', opening)[0]
    return Markup(f'<svg role="img" {box}>{body}')
