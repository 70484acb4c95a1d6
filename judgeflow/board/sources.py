"""The posts of finished runs and of tables, as corrected."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from judgeflow.corrections import CORRECTIONS, Corrections
from judgeflow.errors import UserError
from judgeflow.posts.about import about, amount, day
from judgeflow.posts.rows import MAX_TEXT, Columns, Row, read_rows
from judgeflow.progress import Progress
from judgeflow.records import Result
from judgeflow.store.runs import INFO, RESULTS, read_info, read_results


@dataclass(frozen=True, slots=True)
class Post:
    id: str
    text: str
    proposition: str
    doubts: tuple[str, ...] = ()
    writer: str = ""
    """The model that wrote the proposition."""
    corrected: bool = False
    model_proposition: str = ""
    likes: int = 0
    reposts: int = 0
    day: date | None = None
    link: str = ""
    author: str = ""


def read_sources(
    sources: Sequence[Path], columns: Columns, progress: Progress, need_claims: bool = True
) -> list[Post]:
    """A post that two sources hold, with the same id and text, is read once."""
    corrections = Corrections.read(CORRECTIONS)
    posts: dict[str, Post] = {}
    for source in sources:
        folder = (
            source.parent if source.name == RESULTS and (source.parent / INFO).exists() else source
        )
        if folder.is_dir():
            found = _from_run(folder, corrections, progress, need_claims)
        else:
            found = _from_table(source, corrections, columns, need_claims)
        for post in found:
            name = post.id
            while name in posts and not (post.text and posts[name].text == post.text):
                name = f"{folder.resolve().name}:{name}"
            if not (name in posts and posts[name].proposition):
                posts[name] = post if name == post.id else replace(post, id=name)
    return list(posts.values())


def _from_run(
    folder: Path, corrections: Corrections, progress: Progress, need_claims: bool
) -> Iterator[Post]:
    info = read_info(folder)
    if need_claims and info.command == "detect":
        raise UserError(f"{folder} holds labels alone; claims need a `judgeflow run`")
    if not info.finished or info.counts.status["unfinished"]:
        progress.warn(f"The run in {folder} is not finished, so it may lack claims")
    applies = CORRECTIONS.exists()  # or the run's own corrections stand
    for row in read_results(folder):
        yield _from_result(corrections.apply(row) if applies else row)


def _from_result(row: Result) -> Post:
    was = row.original.proposition if row.original else None
    said = Post(row.id, row.text, row.proposition or "", tuple(row.doubts), row.generator or "")
    return _described(
        replace(said, corrected=row.corrected, model_proposition=was or ""), row.columns
    )


def _from_table(
    path: Path, corrections: Corrections, columns: Columns, need_claims: bool
) -> Iterator[Post]:
    for row in read_rows(path, columns):
        post = _from_row(row, need_claims)
        if found := corrections.of(post.text):
            kept = "" if found.label == "none" else found.proposition or post.proposition
            was = post.model_proposition or post.proposition
            doubts = () if found.proposition else post.doubts
            post = replace(
                post, proposition=kept, doubts=doubts, corrected=True, model_proposition=was
            )
        yield post


def _from_row(row: Row, need_claims: bool) -> Post:
    proposition = row.get("proposition")
    if proposition is None and need_claims and not row.is_ours:
        raise row.missing("proposition", ("proposition",), "; `judgeflow run` writes them")
    if len(proposition := (proposition or "").strip()) > MAX_TEXT:
        raise row.error(f"the proposition is over the limit of {MAX_TEXT:,} characters")
    post = Post(
        row.id,
        row.text(required=row.get("proposition") is None),
        proposition,
        tuple(filter(None, (row.get("doubts") or "").strip("[] ").split("; "))),
        row.get("generator") or "",
        row.is_ours and row.get("corrected") == "yes",
        row.get("model_proposition") or "",
    )
    return _described(post, row.record.cells)


def _described(post: Post, columns: dict[str, str]) -> Post:
    if not (known := about(columns)):
        return post
    return replace(
        post,
        likes=amount(known.get("likes", "")),
        reposts=amount(known.get("reposts", "")),
        day=day(known["date"]) if "date" in known else None,
        link=known.get("link", ""),
        author=known.get("author", ""),
    )
