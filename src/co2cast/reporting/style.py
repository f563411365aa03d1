"""What every figure shares."""

import logging
import math
import textwrap
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE = "#0072B2"
ORANGE = "#E69F00"
GREEN = "#009E73"
RED = "#D55E00"
PINK = "#CC79A7"
SKY = "#56B4E9"
INK = "#222222"
GREY = "#888888"
COLOURS = (BLUE, ORANGE, GREEN, PINK, SKY, GREY, RED)
YELLOW = "#F0E442"
NOWCAST = RED
DASHES = ("-", "--", "-.", ":")
WIDTH = 5.4  # inches: narrow, so that text stays legible on a phone

logging.getLogger("matplotlib.font_manager").setLevel(logging.ERROR)


class PlainFigure(Figure):
    """Users' names are text, even with two dollar signs in them."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:
        for text in self.findobj(Text):
            text.set_parse_math(False)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # a name in a script the font lacks
            super().savefig(*args, **kwargs)


def canvas(height: float = 3.8, panels: int = 1, columns: int = 2) -> tuple[Figure, list[Axes]]:
    """`height` is that of one row of panels."""
    columns = min(columns, panels)
    rows = math.ceil(panels / columns)
    figure = PlainFigure(figsize=(WIDTH, height * rows), layout="constrained")
    all_axes = [figure.add_subplot(rows, columns, number + 1) for number in range(panels)]
    for axes in all_axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(color="#e6e6e6", linewidth=0.6)
        axes.set_axisbelow(True)
        axes.tick_params(labelsize=9)
    return figure, all_axes


def legend_below(figure: Figure, marks: Sequence[Any], labels: Sequence[str]) -> None:
    """Add a legend of two columns below the figure, which grows to make room."""
    labels = [short(label, 30) for label in labels]
    figure.legend(marks, labels, frameon=False, loc="outside lower center", ncols=2, fontsize=9)
    lines = sum(1 + label.count("\n") for label in labels)
    figure.set_figheight(figure.get_figheight() + 0.19 * math.ceil(lines / 2))


def line(number: int) -> dict[str, Any]:
    """Series differ in dash as well as colour, for print."""
    return {"color": COLOURS[number % len(COLOURS)], "linestyle": DASHES[number % len(DASHES)]}


def by_year(axes: Axes, unit: str) -> None:
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{np.round(value, 9):,.10g}"))
    axes.set(xlabel="Year", ylabel=unit_label(unit))


def log_scale(axes: Axes) -> None:
    """Make the y axis logarithmic, with plain labels, since nothing here is typeset as mathematics."""
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 100 * low else (1,)))
    axes.yaxis.set_major_formatter("{x:g}")
    axes.yaxis.set_minor_formatter("")


def unit_label(unit: str) -> str:
    return unit or "the table's units"


def short(name: str, width: int = 34) -> str:
    """On two lines at most, broken after an underscore if there is no space."""
    lines = textwrap.wrap(name.replace("_", "_ "), width + name.count("_") // 2, max_lines=2, placeholder="…")
    return "\n".join(lines).replace("_ ", "_")
