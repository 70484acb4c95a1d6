"""`judgeflow match`: each post's best fact-checks."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from judgeflow.board.checks import read_checks
from judgeflow.board.matching import Query, find_leads
from judgeflow.board.models import Models
from judgeflow.board.outputs import (
    LEAD_COLUMNS,
    check_output,
    lead_cells,
    owning,
    write_lines,
    write_table,
)
from judgeflow.board.records import Match
from judgeflow.board.sources import read_sources
from judgeflow.config import Config
from judgeflow.errors import UserError
from judgeflow.posts.rows import Columns
from judgeflow.progress import Progress
from judgeflow.store.cache import Cache

FILES = LINES, TABLE = "matches.jsonl", "matches.csv"


def match_posts(
    source: Path,
    check_files: Sequence[Path],
    output: Path | None,
    config: Config,
    progress: Progress,
) -> list[Match]:
    if not check_files:
        raise UserError("There are no files of fact-checks to match against")
    if output:
        check_output(output, FILES, [source, *check_files])
    columns = Columns(config.text_column, config.id_column)
    posts = read_sources([source], columns, progress, need_claims=False)
    checks = read_checks(check_files)
    with closing(Cache(config.cache, progress)) as cache:
        queries = [Query.of([post]) for post in posts]
        leads = find_leads(queries, checks, Models(cache, progress))
    matches = [Match(id=post.id, matches=found) for post, found in zip(posts, leads, strict=True)]
    if output:
        rows = (
            [post.id, post.text, post.proposition, lead and rank, *lead_cells(lead)]
            for post, found in zip(posts, leads, strict=True)
            for rank, lead in enumerate(found or [None], 1)
        )
        with owning(output, FILES, posts, progress):
            write_lines(output / LINES, matches)
            write_table(
                output / TABLE, ["id", "tweet_text", "proposition", "rank", *LEAD_COLUMNS], rows
            )
    return matches
