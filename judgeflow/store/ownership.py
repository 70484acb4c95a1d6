"""judgeflow replaces only what it wrote, unchanged since, from the same posts."""

import hashlib
import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path

from pydantic import BaseModel, ValidationError

from judgeflow.errors import UserError
from judgeflow.progress import Progress
from judgeflow.records import Tweet
from judgeflow.store.cache import Cache
from judgeflow.store.files import digest, digest_files, move_aside, read_stored
from judgeflow.store.info import RunInfo
from judgeflow.store.locks import waiting_lock
from judgeflow.store.runs import (
    INFO,
    JOURNAL,
    OUTPUTS,
    RESULTS,
    RUNS,
    SETTINGS,
    WRITTEN,
    read_journal_info,
)

Posts = Iterable[Tweet]


class Post(BaseModel):
    id: str
    text: str


@dataclass(frozen=True)
class Place:
    folder: Path
    earlier: Path | None
    """The folder of a run with these settings and posts, whose results are as it wrote them."""
    replaceable: dict[str, str]
    """The files in `folder` that may go, with the digests that they must still have."""

    def make_room(self, progress: Progress) -> None:
        """Move aside all that may not be replaced. The user may have edited it during the run."""
        for name in (*OUTPUTS, INFO):
            path = self.folder / name
            if path.exists() and not _has_digest(path, self.replaceable.get(name)):
                progress.warn(f"Moved {path} aside, to {move_aside(path)}")

    def put_settings(self, files: Mapping[str, str], progress: Progress) -> str:
        """Returns their digest."""
        folder, wanted = self.folder / SETTINGS, {name: t.encode() for name, t in files.items()}
        if folder.exists():
            paths = (path for path in folder.rglob("*") if path.is_file())
            found = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
            if found == wanted:
                return _digest_of(wanted)
            if _digest_of(found) == self.replaceable.get(SETTINGS):
                shutil.rmtree(folder)
            else:
                progress.warn(f"Moved {folder} aside, to {move_aside(folder)}")
        for name, content in wanted.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
        return _digest_of(wanted)


def _digest_of(files: Mapping[str, bytes]) -> str:
    return digest({name: hashlib.sha256(content).hexdigest() for name, content in files.items()})


@contextmanager
def claim(
    where: Path | str, info: RunInfo, posts: Posts, cache: Cache, progress: Progress
) -> Iterator[Place]:
    """A folder for this run alone: the one named, or else one under `runs/` with this stem."""
    if isinstance(where, Path):
        say_so = partial(progress.warn, f"Waiting for the run that is writing to {where}")
        with waiting_lock(cache.locks, str(where.resolve()), say_so):
            if (where / JOURNAL).exists() and not read_journal_info(where):
                progress.warn(f"Moved {JOURNAL} aside, to {move_aside(where / JOURNAL)}")
            yield _inspect(where, info, posts)
        return

    earlier = passed = None
    for number in count(1):
        folder = RUNS / (where if number == 1 else f"{where}-{number}")
        with cache.try_lock([str(folder.resolve())]) as ours:
            if not ours:
                continue
            place = _inspect(folder, info, posts, same_input=True)
            earlier = place.earlier or earlier
            if not _is_free(place, info):
                passed = folder if _is_like(_finished_info(folder), info, True) else passed
                continue
            if passed and not folder.exists():
                progress.warn(f"{passed} has other posts or your edits, so this run is {folder}")
            yield Place(folder, earlier, place.replaceable)
            return


def _inspect(folder: Path, info: RunInfo, posts: Posts, same_input: bool = False) -> Place:
    old = _finished_info(folder)
    if not (old and _is_like(old, info, same_input)):
        return Place(folder, None, {})
    intact = {name: mark for name, mark in old.files.items() if name in OUTPUTS}
    intact = {name: mark for name, mark in intact.items() if _has_digest(folder / name, mark)}
    is_unchanged = old.posts == info.posts and RESULTS in intact
    if not (is_unchanged or _holds_no_other_post(folder, posts)):
        return Place(folder, None, {})
    replaceable = intact | {
        INFO: digest_files([folder / INFO]),
        SETTINGS: old.files.get(SETTINGS, ""),
    }
    return Place(folder, folder if RESULTS in intact else None, replaceable)


def _is_free(place: Place, info: RunInfo) -> bool:
    names = {path.name for path in place.folder.glob("[!.]*")}
    if place.folder.is_file():
        return False
    if JOURNAL in names and not _is_like(read_journal_info(place.folder), info, True):
        return False
    if not place.replaceable:
        return names <= {JOURNAL}
    return names.intersection(WRITTEN) <= {JOURNAL, *place.replaceable}


def _finished_info(folder: Path) -> RunInfo | None:
    with suppress(UserError):
        return read_stored(folder / INFO, RunInfo)
    return None


def _is_like(old: RunInfo | None, info: RunInfo, same_input: bool) -> bool:
    if not old or (same_input and old.input != info.input):
        return False
    return bool(old.settings == json.loads(json.dumps(info.settings)))


def _holds_no_other_post(folder: Path, posts: Posts) -> bool:
    """A file that has grown is the same run still."""
    ours = {hash((post.id, post.text)) for post in posts}
    with suppress(OSError, ValidationError), (folder / RESULTS).open("rb") as file:
        return all(hash((old.id, old.text)) in ours for old in map(Post.model_validate_json, file))
    return False


def _has_digest(path: Path, expected: str | None) -> bool:
    return bool(expected) and path.is_file() and digest_files([path]) == expected


def _seal_for(page: bytes, posts: object) -> bytes:
    return f"<!-- judgeflow {digest(hashlib.sha256(page).hexdigest(), posts)} -->\n".encode()


def seal(page: Path, posts: object) -> None:
    """Mark a page that stands alone as written by us, from these posts."""
    mark = _seal_for(page.read_bytes(), posts)
    with page.open("ab") as file:
        file.write(mark)


def is_sealed(page: Path, posts: object) -> bool:
    content, size = page.read_bytes(), len(_seal_for(b"", None))
    return content[-size:] == _seal_for(content[:-size], posts)
