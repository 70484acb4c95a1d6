"""`judgeflow claims`, `judgeflow match` and `judgeflow review`."""

import sys
import webbrowser
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from judgeflow.cli.options import Assignments, ConfigFile, IdColumn, Offline, TextColumn
from judgeflow.cli.terminal import Bars, counted, progress_bars, say, write, write_table
from judgeflow.config import load_config
from judgeflow.overrides import overrides

CHECKS = "A table with a claim column, or ClaimReview JSON. Repeatable."
LISTED = 10


def claims(
    sources: Annotated[list[Path], Argument(help="Runs' folders, or tables of propositions.")],
    output: Annotated[Path, Option("--output", "-o")] = Path("claims"),
    since: Annotated[list[Path] | None, Option(help="An earlier source. Repeatable.")] = None,
    checks: Annotated[list[Path] | None, Option(help=CHECKS)] = None,
    offline: Offline = False,
    config: ConfigFile = None,
    assignments: Assignments = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
) -> None:
    """Group the unstated claims, and rank them by what to check first."""
    from judgeflow.board.board import make_board

    over = overrides(assignments, offline=offline, text_column=text_column, id_column=id_column)
    settings = load_config(config, over)
    with progress_bars() as progress:
        found = make_board(sources, since or [], checks or [], output, settings, progress)
    rows = [
        [
            *(each.id, " ".join(each.claim.split())[:300], ", ".join(each.notes())),
            *(each.count, f"{each.reach:,}", f"{each.checkable:.0%}"),
        ]
        for each in found[:LISTED]
    ]
    if rows:
        write_table(["", "Implied claim", "", "Posts", "Reach", "Checkable"], rows, text_columns=3)
    posts = counted(sum(each.count for each in found), "post")
    say(f"{counted(len(found), 'claim')} from {posts}. They are the authors' views, not facts.")
    say(f"Wrote claims.html, claims.csv and claims.jsonl in {output}", "bold")


def match(
    source: Annotated[Path, Argument(help="A run's folder, or a table of posts or propositions.")],
    checks: Annotated[list[Path], Option(help=CHECKS)],
    more: Annotated[list[Path] | None, Argument(hidden=True)] = None,
    output: Annotated[Path, Option("--output", "-o")] = Path("claims"),
    offline: Annotated[bool, Option("--offline", help="Matching sends nothing anyway.")] = False,
    config: ConfigFile = None,
    text_column: TextColumn = None,
    id_column: IdColumn = None,
) -> None:
    """Find the fact-checks that may already cover each post."""
    from judgeflow.board.matches import match_posts

    settings = load_config(config, overrides(text_column=text_column, id_column=id_column))
    with progress_bars() as progress:  # `more` is the rest of `--checks a.csv b.csv`
        found = match_posts(source, [*checks, *(more or [])], output, settings, progress)
    likely = sum(any(lead.likely for lead in each.matches) for each in found)
    say(f"{likely:,} of {counted(len(found), 'post')} have a likely match: a lead, not a verdict.")
    say(f"Wrote matches.csv and matches.jsonl in {output}", "bold")


def review(
    run: Annotated[Path | None, Argument(help="A run's folder. By default the latest.")] = None,
    port: Annotated[int, Option(min=0, max=65535, help="By default any free one.")] = 0,
    config: ConfigFile = None,
) -> None:
    """Correct a run in the browser. Each change goes to corrections.csv at once."""
    from judgeflow.report.server import ReviewServer

    with ReviewServer(run, load_config(config), port, Bars()) as server:
        say("Open this address, which works on this machine alone. Ctrl-C stops it.")
        write(server.url)
        sys.stdout.flush()
        if sys.stdout.isatty():
            webbrowser.open(server.url)
        server.wait()
