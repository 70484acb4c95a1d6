"""The store behind every rerun: JSON text under string keys, never evicted."""

import asyncio
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import diskcache
from diskcache.core import MODE_RAW
from pydantic import BaseModel, ValidationError

from judgeflow.errors import StorageError, UserError

FORMAT = "v1"


class Entry(BaseModel):
    """What every entry has: the model that it came from, and what it cost."""

    model: str
    cost: float = 0.0


Stored = TypeVar("Stored", bound=Entry)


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
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pending: dict[str, Entry] = {}
        self._commit: asyncio.Future[None] | None = None
        with self._writing():
            self._store = diskcache.Cache(
                folder,
                disk=TextOnly,
                eviction_policy="none",
                cull_limit=0,
                sqlite_mmap_size=0,  # or memory grows with the cache
                sqlite_wal_autocheckpoint=10_000,  # pages; each checkpoint waits for the disk
            )

    def get(self, key: str, kind: type[Stored]) -> Stored | None:
        """A damaged entry is a miss."""
        try:
            text = self._store.get(f"{FORMAT}:{key}", retry=True)
            return kind.model_validate_json(text) if text else None
        except (ValidationError, sqlite3.DatabaseError):
            return None

    def put(self, entries: Mapping[str, Entry]) -> None:
        with self._writing(), self._store.transact(retry=True):
            for key, entry in entries.items():
                self._store.set(f"{FORMAT}:{key}", entry.model_dump_json())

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
        with self._writing():
            self._store.delete(f"{FORMAT}:{key}", retry=True)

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
        with self._writing(), self._store.transact(retry=True):
            for key, entry, _ in self._scan():
                if entry.model and model in (None, entry.model):
                    self.delete(key)

    def close(self) -> None:
        self._store.close()

    def _scan(self) -> Iterator[tuple[str, Entry, int]]:
        for stored_key in self._store:
            key = str(stored_key).removeprefix(f"{FORMAT}:")
            if entry := self.get(key, Entry):
                yield key, entry, len(self._store.get(stored_key) or "")

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.OperationalError as error:
            raise StorageError(f"Cannot write to the cache in {self.folder}: {error}") from error
        except sqlite3.DatabaseError as error:
            raise UserError(
                f"{self.folder / 'cache.db'} is damaged ({error}); move it away to start a new one"
            ) from error
