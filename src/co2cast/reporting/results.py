"""A folder of result files: what a run logs, and what `out=` receives."""

import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from co2cast.data.spreadsheet import csv_text, unguarded

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Read back as text, whatever they look like: NA is Namibia.
TEXT_COLUMNS = ("model", "source", "rule", "region", "target", "driver", "baseline", "verdict", "scenario")


@dataclass(frozen=True)
class Results:
    folder: Path

    def has(self, name: str) -> bool:
        """Whether the folder's latest run made this file. An out= folder may hold older runs' too."""
        return (self.folder / name).exists() and name in self.json("run").get("files", [name])

    def write_table(self, name: str, table: pd.DataFrame) -> None:
        self.write_text(f"{name}.csv", csv_text(table))

    def table(self, name: str) -> pd.DataFrame | None:
        path = self.folder / f"{name}.csv"
        if not self.has(path.name):
            return None
        table = pd.read_csv(path, converters=dict.fromkeys(TEXT_COLUMNS, str)).rename(columns=unguarded)
        for column in table.select_dtypes("str"):
            table[column] = table[column].map(unguarded, na_action="ignore")
        return table

    def write_text(self, name: str, text: str) -> None:
        (self.folder / name).write_text(text, encoding="utf-8", newline="")

    def write_json(self, name: str, content: dict[str, Any]) -> None:
        self.write_text(f"{name}.json", json.dumps(_finite(content), indent=1, ensure_ascii=False) + "\n")

    def json(self, name: str) -> dict[str, Any]:
        path = self.folder / f"{name}.json"
        return json.loads(path.read_bytes()) if path.exists() else {}

    def write_figure(self, name: str, figure: "Figure") -> Path:
        path = self.folder / f"{name}.png"
        figure.savefig(path, dpi=170, pil_kwargs={"compress_level": 3})
        return path


def _finite(node: Any) -> Any:
    """JSON has no NaN."""
    if isinstance(node, dict):
        return {str(key): _finite(value) for key, value in node.items()}
    if isinstance(node, list | tuple):
        return [_finite(item) for item in node]
    node = node.item() if hasattr(node, "item") else node
    return None if isinstance(node, float) and not math.isfinite(node) else node
