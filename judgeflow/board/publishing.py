"""`claims.html`, `claims.csv` and `claims.jsonl`."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judgeflow.board.outputs import LEAD_COLUMNS, lead_cells, owning, write_lines, write_table
from judgeflow.board.records import PERSON, Claim
from judgeflow.board.sources import Post
from judgeflow.progress import Progress
from judgeflow.report.page import page
from judgeflow.store.files import replacing

FILES = LINES, TABLE, PAGE = "claims.jsonl", "claims.csv", "claims.html"
HEAD = """id claim count reach checkable before trend score opposes doubted named_by posts
    example_post""".split()
SHOWN = 20  # of a claim's posts, on the page
LISTED = 1000  # ids in a cell, of which a spreadsheet holds 32,767 characters


@dataclass(frozen=True)
class Board:
    claims: Sequence[Claim]
    posts: Sequence[Post]
    sources: Sequence[Path]
    has_since: bool
    has_checks: bool


def publish(board: Board, folder: Path, progress: Progress) -> None:
    posts = {post.id: post for post in board.posts}
    with owning(folder, FILES, board.posts, progress):
        write_lines(folder / LINES, board.claims)
        rows = (_cells(claim, posts[claim.posts[0]]) for claim in board.claims)
        write_table(folder / TABLE, [*HEAD, *LEAD_COLUMNS], rows)
        with replacing(folder / PAGE) as file:
            file.writelines(page(["claims"], _facts(board), _page_rows(board.claims, posts)))


def _cells(claim: Claim, example: Post) -> list[object]:
    fields = dict(claim) | {
        "opposes": " ".join(claim.opposes),
        "doubted": len(claim.doubted),
        "posts": " ".join(claim.posts[:LISTED]) + " …" * (claim.count > LISTED),
        "example_post": example.text,
    }
    return [*(fields[name] for name in HEAD), *lead_cells(next(iter(claim.checks), None))]


def _days(posts: Iterable[Post]) -> Counter[str]:
    return Counter(post.day.isoformat() for post in posts if post.day)


def _facts(board: Board) -> dict[str, Any]:
    claiming = [post for post in board.posts if post.proposition]
    days = _days(claiming)
    writers = {post.writer for post in claiming} | {c.named_by or "" for c in board.claims}
    return {
        "total": len(board.claims),
        "posts": len(claiming),
        "sources": ", ".join(path.resolve().name for path in board.sources),
        "writers": sorted(writers - {"", PERSON}),
        "days": days,
        "span": [min(days), max(days)] if len(days) > 1 else None,
        "has_reach": any(claim.reach for claim in board.claims),
        "has_since": board.has_since,
        "has_checks": board.has_checks,
    }


def _page_rows(claims: Sequence[Claim], posts: dict[str, Post]) -> Iterator[str]:
    names = "id text proposition doubts writer corrected model_proposition day link author".split()
    for claim in claims:
        members = [posts[id] for id in claim.posts]
        shown = [
            {name: getattr(post, name) for name in names} | {"reach": post.likes + post.reposts}
            for post in members[:SHOWN]
        ]
        row = claim.model_dump(exclude={"posts"}) | {"shown": shown, "days": _days(members)}
        yield json.dumps(row, default=str)
