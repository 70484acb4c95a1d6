"""The store behind every rerun: JSON text under string keys, never evicted."""

import asyncio
import shutil
import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

import diskcache
from diskcache.core import MODE_RAW
from pydantic import BaseModel, ValidationError

from judgeflow.errors import StorageError, UserError
from judgeflow.progress import SILENT, Progress
from judgeflow.store.files import move_aside
from judgeflow.store.locks import try_lock
from judgeflow.store.salvage import readable_entries

FORMAT = "v1"
DATABASE = ("cache.db", "cache.db-wal")


class Entry(BaseModel, allow_inf_nan=False):
    """What every entry has: the model that it came from, and what it cost."""

    model: str
    cost: float = 0.0


Stored = TypeVar("Stored", bound=Entry)
Out = TypeVar("Out")


@dataclass
class Stats:
    entries: int = 0
    bytes: int = 0
    cost: float = 0.0


class TextOnly(diskcache.Disk):  # type: ignore[misc]
    """diskcache unpickles whatever a row asks it to, and opens whatever file a row names."""

    def get(self, key: Any, raw: bool) -> Any:
        return key

    def store(self, value: str, read: bool, key: Any = None) -> tuple[int, int, None, str]:
        return 0, MODE_RAW, None, value

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> str | None:
        return value if mode == MODE_RAW and isinstance(value, str) else None

    def remove(self, file_path: str) -> None:
        """No entry of ours is a file."""


class Cache:
    def __init__(self, folder: Path, progress: Progress = SILENT) -> None:
        self.folder, self._progress = folder, progress
        self.read_only = False
        """Then a copy is read, and what is written to it does not last."""
        self._home = folder.resolve()
        self._pending: dict[str, Entry] = {}
        self._commit: asyncio.Future[None] | None = None
        try:
            self._guarded(self._open)
        except (StorageError, OSError):
            if not (folder / DATABASE[0]).is_file():
                raise
            self._open_a_copy()

    def get(self, key: str, kind: type[Stored]) -> Stored | None:
        """A damaged entry is a miss."""
        text = self._guarded(lambda: self._store.get(f"{FORMAT}:{key}", retry=True))
        try:
            return kind.model_validate_json(text) if text else None
        except ValidationError:
            return None

    def keys_under(self, stem: str) -> list[str]:
        """Those that go on with a colon. diskcache itself can list only all of its keys."""
        query = "SELECT key FROM Cache WHERE key BETWEEN ? AND ? ORDER BY length(key), key"
        span = f"{FORMAT}:{stem}:", f"{FORMAT}:{stem};"
        rows = self._guarded(lambda: self._store._sql(query, span).fetchall())
        return [key.removeprefix(f"{FORMAT}:") for (key,) in rows]

    def put(self, entries: Mapping[str, Entry]) -> None:
        def write() -> None:
            with self._store.transact(retry=True):
                for key, entry in entries.items():
                    self._store.set(f"{FORMAT}:{key}", entry.model_dump_json(exclude_none=True))

        self._guarded(write)

    def add(self, entries: Mapping[str, Entry]) -> int:
        """Put those whose keys are free, and return their number."""
        with self._guarded(lambda: self._store.transact(retry=True)):
            new = {key: entry for key, entry in entries.items() if not self.get(key, Entry)}
            self.put(new)
        return len(new)

    @property
    def locks(self) -> Path:
        return self._home / "locks"

    def try_lock(self, names: Collection[str]) -> AbstractContextManager[bool]:
        """Against the other runs that use this cache."""
        return try_lock(self.locks, names)

    async def put_together(self, entries: Mapping[str, Entry]) -> None:
        """Like `put`, in one commit with all that arrives in this turn of the event loop."""
        self._pending |= entries
        if not self._commit:
            self._commit = asyncio.ensure_future(self._put_pending())
        await asyncio.shield(self._commit)  # an interruption must not drop what is paid for

    async def _put_pending(self) -> None:
        entries, self._pending, self._commit = self._pending, {}, None
        self.put(entries)

    def delete(self, key: str) -> None:
        self._guarded(lambda: self._store.delete(f"{FORMAT}:{key}", retry=True))

    def stats(self) -> dict[str, Stats]:
        """By model. A prompt adds to the size, but is not an entry."""
        totals: dict[str, Stats] = {}
        for key, entry, size in self._scan():
            if entry.model:
                stats = totals.setdefault(entry.model, Stats())
                stats.entries += not key.startswith("prompt:")
                stats.bytes += size
                stats.cost += entry.cost
        return totals

    def clear(self, model: str | None = None) -> None:
        if self.read_only:
            raise UserError(f"The cache in {self.folder} is read-only")
        doomed = [key for key, e, _ in self._scan() if e.model and model in (None, e.model)]
        with self._store.transact(retry=True):
            for key in doomed:
                self.delete(key)

    def close(self) -> None:
        self._store.close()

    def _scan(self) -> Iterator[tuple[str, Entry, int]]:
        for stored_key in self._guarded(lambda: list(self._store)):
            key = str(stored_key).removeprefix(f"{FORMAT}:")
            if entry := self.get(key, Entry):
                yield key, entry, len(self._store.get(stored_key) or "")

    def _open(self) -> None:
        self._store = diskcache.Cache(
            self._home,
            disk=TextOnly,
            eviction_policy="none",
            cull_limit=0,
            sqlite_mmap_size=0,  # or memory grows with the cache
            sqlite_wal_autocheckpoint=10_000,  # pages; each checkpoint waits for the disk
        )

    def _open_a_copy(self) -> None:
        self._copy = TemporaryDirectory(ignore_cleanup_errors=True)
        self._home, self.read_only = Path(self._copy.name), True
        for name in DATABASE:
            if (self.folder / name).exists():
                shutil.copyfile(self.folder / name, self._home / name)
        self._guarded(self._open)
        self._progress.warn(
            f"The cache in {self.folder} is read-only. Its replies are used, and nothing new is"
            " sent, as it could not be kept. Make it writable, or set `cache` to a copy of it"
        )

    def _guarded(self, work: Callable[[], Out]) -> Out:
        try:
            return work()
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorname", "SQLITE_CORRUPT")  # none for invalid text
            if not code.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                raise StorageError(
                    f"Cannot write to the cache in {self.folder}: {error}"
                ) from error
            self._rebuild(f"{self.folder / DATABASE[0]} is damaged ({error})")
        return work()

    def _rebuild(self, problem: str) -> None:
        files = [path for name in DATABASE if (path := self._home / name).exists()]
        if not any(next(readable_entries(path), None) for path in files):
            raise UserError(
                f"{problem}, and no reply in it can be read; move it away to start anew"
            )
        damaged = [move_aside(path) for path in files]
        (self._home / "cache.db-shm").unlink(missing_ok=True)
        self._open()
        with self._store.transact(retry=True):
            for path in damaged:
                for key, value in readable_entries(path):
                    self._store.set(key, value)
        self._progress.warn(
            f"{problem}. A new one has its {len(self._store):,} readable entries, and the damaged"
            f" file is kept as {damaged[0].name}"
        )
