"""`judgeflow compare`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from judgeflow.cli.options import AsJson, IdColumn, TextColumn
from judgeflow.cli.terminal import Bars, counted, write, write_json, write_table
from judgeflow.errors import UserError
from judgeflow.posts.rows import Columns

NAMED = 20  # posts


class Format(StrEnum):
    markdown = "markdown"
    latex = "latex"
    csv = "csv"


def compare(
    predictions: Annotated[list[Path], Argument(help="Runs' folders, or any systems' tables.")],
    gold: Annotated[Path, Option(help="A table of ids with labels or votes.")],
    as_json: AsJson = False,
    format: Annotated[Format | None, Option(help="In place of the terminal's table.")] = None,
    task2: Annotated[bool, Option("--task2", help="Also ROSCOE-SS and BERTScore.")] = False,
    embedder: Annotated[str | None, Option(help="Task 2, with this model for both.")] = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
) -> None:
    """Say which systems differ from the first by more than noise."""
    from judgeflow.evaluate import comparison, scorers, tables

    if as_json and format:
        raise UserError("Choose --json or --format, not both")
    embedder = embedder or (scorers.ROSCOE if task2 else None)
    found = comparison.compare(predictions, gold, embedder, Columns(text_column, id_column), Bars())
    if as_json:
        write_json(found)
    elif format:
        writers = {"markdown": tables.as_markdown, "latex": tables.as_latex, "csv": tables.as_csv}
        write(writers[format](found))
    else:
        write_table(tables.HEAD, tables.grid(found), text_columns=2)
        write(f"\n{tables.verdict(found)}", "bold")
        _print_disagreements(found)


def _print_disagreements(found: dict[str, Any]) -> None:
    first, *others = (system["name"] for system in found["systems"])
    for place, name in enumerate(others, 1):
        rows = [row for row in found["disagreements"] if row["labels"][0] != row["labels"][place]]
        wins = [sum(row["labels"][at] == row["gold"] for row in rows) for at in (0, place)]
        ids = ", ".join(row["id"] for row in rows[:NAMED]) + ", … (all in --json)" * (
            len(rows) > NAMED
        )
        right = f" (right: {wins[0]:,} and {wins[1]:,}): {ids}" if rows else ""
        write(f"{first} and {name} disagree on {counted(len(rows), 'tweet')}{right}")
