"""What commands print. Results go to standard output, progress and notes to standard error."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import pandas as pd
from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from co2cast.reporting.tables import is_numeric

DISPENSABLE = (
    "MSE (std)",
    "Interval score",
    "WAPE %",
    "Best baseline",
    "Started",
)  # in a narrow terminal, in this order
SECONDS_BETWEEN_LINES = 5  # of progress, when it goes to a file


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """A reader that has had enough, as in `co2cast compare | head`, does not stop the work."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def _console(stderr: bool = False) -> Console:
    """Users' names are never markup."""
    console = _Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 140
    return console


def say(*lines: str, style: str = "") -> None:
    for line in lines:
        _console().print(line, style=style, soft_wrap=True)


def note(*lines: str) -> None:
    for line in lines:
        _console(stderr=True).print(line, style="dim", soft_wrap=True)


def table(title: str, frame: pd.DataFrame, most: int = 40, rest: str = "") -> None:
    """`rest` says where to find the rows beyond `most`."""
    if frame.empty:
        return
    for name in DISPENSABLE:
        widths = [max(len(str(column)), frame[column].head(most).str.len().max()) + 2 for column in frame]
        if sum(widths) > _console().width + 2:
            frame = frame.drop(columns=name, errors="ignore")
    shown = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for name in frame.columns:
        shown.add_column(Text(str(name)), justify="right" if is_numeric(frame[name]) else "left", overflow="fold")
    for row in frame.head(most).itertuples(index=False):
        shown.add_row(*map(Text, row))
    say("", title, style="bold")
    _console().print(shown)
    if len(frame) > most:
        say(f"... and {len(frame) - most:,} more{f' in {rest}' if rest else ''}.")


def next_steps(steps: Iterable[tuple[str, str]]) -> None:
    steps = list(steps)
    width = max(len(command) for command, _ in steps)
    say("", "Next", style="bold")
    say(*(f"  {command:<{width}}  # {purpose}" for command, purpose in steps))


@contextmanager
def working(doing: str) -> Iterator[None]:
    """A spinner while something takes a while."""
    console = _console(stderr=True)
    if console.is_terminal:
        with console.status(Text(doing)):
            yield
    else:
        note(f"{doing} ...")
        yield


@contextmanager
def progress(doing: str, total: int, done: int = 0) -> Iterator[Callable[[str], None]]:
    """A bar with the time left. Call the result after each step, with the state of things."""
    console = _console(stderr=True)
    columns = (
        TextColumn(doing, markup=False),
        BarColumn(24),
        MofNCompleteColumn(),
        TextColumn("{task.description}", markup=False),
    )
    started = time.monotonic()
    printed = started
    count = done
    with Progress(*columns, console=console, disable=not console.is_terminal, transient=True) as bar:
        task = bar.add_task("", total=total, completed=done)

        def advance(state: str) -> None:
            nonlocal count, printed
            count = count + 1
            now = time.monotonic()
            left = round((now - started) / (count - done) * (total - count))
            status = f"{state}, {left // 60}:{left % 60:02} left"
            bar.update(task, completed=count, description=status)
            if not console.is_terminal and (now - printed > SECONDS_BETWEEN_LINES or count == total):
                printed = now
                note(f"{doing} {count}/{total}: {status}")

        yield advance
