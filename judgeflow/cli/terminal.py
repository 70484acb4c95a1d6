"""Printing, in which users' text stays text."""

import json
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import rich.progress
import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from judgeflow.progress import Progress

# Control characters, and the marks that reverse the direction of text.
UNSAFE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
LOG_EVERY = 15  # seconds, where there is no terminal to draw a bar on

out = Console(markup=False, emoji=False, highlight=False)
err = Console(markup=False, emoji=False, highlight=False, stderr=True)


def safe(text: str, style: str = "") -> Text:
    escaped = UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))
    return Text(escaped, style)


def say(message: str, style: str = "") -> None:
    """A message, on standard error."""
    err.print(safe(message, style), soft_wrap=True)


def write(line: str = "", style: str = "") -> None:
    """A result, on standard output."""
    out.print(safe(line, style), soft_wrap=True)


def write_json(value: object) -> None:
    typer.echo(json.dumps(value, indent=2))


def write_json_list(items: Iterable[str]) -> None:
    """One item at a time, each JSON already."""
    sys.stdout.write("[")
    for number, item in enumerate(items):
        sys.stdout.write(f"{',' if number else ''}\n{item}".replace("\x7f", "\\u007f"))
    sys.stdout.write("\n]\n")


def write_table(
    head: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1
) -> None:
    """The columns after the first `text_columns` hold figures."""
    table = Table(box=None, pad_edge=False, header_style="bold")
    for index, name in enumerate(head):
        table.add_column(
            safe(name), justify="left" if index < text_columns else "right", overflow="fold"
        )
    for row in rows:
        table.add_row(*(safe(str(cell)) for cell in row))
    out.print(table)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


class Bars(Progress):
    def __init__(self) -> None:
        self.display = rich.progress.Progress(
            rich.progress.TextColumn("{task.description}", markup=False),
            rich.progress.BarColumn(),
            rich.progress.MofNCompleteColumn(),
            rich.progress.TimeRemainingColumn(),
            rich.progress.TextColumn("left"),
            rich.progress.TextColumn("{task.fields[waits]}", "yellow", markup=False),
            console=err,
            transient=True,
            refresh_per_second=4,
            speed_estimate_period=300,
            disable=not err.is_terminal,
        )
        self._tasks: dict[str, rich.progress.TaskID] = {}
        self._logged = time.monotonic()
        self._waits: dict[str, str | None] = {}

    def note(self, message: str) -> None:
        say(message)

    def warn(self, message: str) -> None:
        say(message, "yellow")

    def waiting(self, who: str, why: str | None) -> None:
        if why and self.display.disable:
            self.warn(f"Waiting for {who}: {why}")
        self._waits[who] = why
        waits = "; ".join(f"waiting for {name}: {it}" for name, it in self._waits.items() if it)
        for task in self._tasks.values():
            self.display.update(task, waits=safe(waits).plain)

    def update(self, task: str, done: int, total: int) -> None:
        if task not in self._tasks:
            self._tasks[task] = self.display.add_task(task, total=total, waits="")
        self.display.update(self._tasks[task], completed=done, total=total)
        if self.display.disable and time.monotonic() - self._logged > LOG_EVERY:
            self._logged = time.monotonic()
            left = self.display.tasks[self._tasks[task]].time_remaining
            say(f"{task}: {done:,}/{total:,}" + (f", about {left:,.0f} s left" if left else ""))


@contextmanager
def progress_bars() -> Iterator[Progress]:
    bars = Bars()
    with bars.display:
        yield bars
