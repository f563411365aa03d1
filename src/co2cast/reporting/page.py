"""A self-contained HTML page of text, tables and figures."""

import base64
from pathlib import Path
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader
from matplotlib.figure import Figure

from co2cast.reporting.results import Results
from co2cast.reporting.tables import is_numeric


class Page:
    """Everything given is escaped. Figures are also saved beside the page."""

    def __init__(self, results: Results, title: str, lead: str) -> None:
        self.results, self.title, self.lead = results, title, lead
        self.blocks: list[dict[str, Any]] = []

    def heading(self, text: str) -> None:
        self.blocks.append({"kind": "heading", "text": text})

    def text(self, *paragraphs: str) -> None:
        self.blocks += [{"kind": "text", "text": paragraph} for paragraph in paragraphs if paragraph]

    def points(self, points: list[str]) -> None:
        self.blocks += [{"kind": "points", "points": points}] * bool(points)

    def command(self, text: str) -> None:
        self.blocks.append({"kind": "command", "text": text})

    def table(self, frame: pd.DataFrame, caption: str = "") -> None:
        if not frame.empty:
            numeric = [is_numeric(frame[name]) for name in frame.columns]
            content = {"columns": list(frame.columns), "rows": frame.to_numpy().tolist(), "numeric": numeric}
            self.blocks.append({"kind": "table", "text": caption} | content)

    def figure(self, name: str, figure: Figure, caption: str) -> None:
        image = base64.b64encode(self.results.write_figure(name, figure).read_bytes()).decode()
        self.blocks.append({"kind": "figure", "image": image, "text": caption})

    def write(self) -> Path:
        environment = Environment(loader=PackageLoader(__package__, "."), autoescape=True, trim_blocks=True)
        self.results.write_text("report.html", environment.get_template("page.html").render(page=self))
        return self.results.folder / "report.html"
