"""Write a command's files into a folder, replacing only its own unedited ones on the same posts."""

import csv
import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from judgeflow.board.records import Lead
from judgeflow.board.sources import Post
from judgeflow.errors import UserError
from judgeflow.posts.write import defuse
from judgeflow.progress import Progress
from judgeflow.store.files import (
    digest,
    digest_files,
    move_aside,
    read_stored,
    replacing,
    write_stored,
)
from judgeflow.store.runs import check_not_input

LEAD_FIELDS = ("id", "claim", "rating", "url", "score", "likely", "opposite")
LEAD_COLUMNS = tuple(f"check_{name}" for name in LEAD_FIELDS)


class Receipt(BaseModel):
    format: Literal[1] = 1
    posts: str
    files: dict[str, str]


def check_output(folder: Path, names: Sequence[str], inputs: Iterable[Path]) -> None:
    if folder.is_file():
        raise UserError(f"{folder} is a file; -o takes a folder")
    for path in filter(Path.exists, inputs):
        check_not_input(path, *(folder / name for name in names))


@contextmanager
def owning(
    folder: Path, names: Sequence[str], posts: Sequence[Post], progress: Progress
) -> Iterator[None]:
    mark = digest([(post.id, post.text or post.proposition) for post in posts])
    folder.mkdir(parents=True, exist_ok=True)
    receipt, ours = folder / f".{Path(names[0]).stem}.json", {}
    with suppress(UserError):
        if (old := read_stored(receipt, Receipt)).posts == mark:
            ours = old.files
    for path in (folder / name for name in names):
        if path.exists() and not (path.is_file() and digest_files([path]) == ours.get(path.name)):
            progress.warn(f"Moved {path} aside, to {move_aside(path)}")
    yield
    files = {name: digest_files([folder / name]) for name in names}
    write_stored(receipt, Receipt(posts=mark, files=files))


def write_lines(path: Path, records: Iterable[BaseModel]) -> None:
    with replacing(path) as file:
        file.writelines(json.dumps(record.model_dump(mode="json")) + "\n" for record in records)


def write_table(path: Path, head: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with replacing(path) as file:
        writer = csv.writer(file)
        writer.writerow(head)
        writer.writerows([defuse(c) if isinstance(c, str) else c for c in row] for row in rows)


def lead_cells(lead: Lead | None) -> list[object]:
    return [lead and getattr(lead, name) for name in LEAD_FIELDS]
