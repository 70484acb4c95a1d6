"""Named locks between runs. Each is a byte of one file, which the system frees after a kill."""

import hashlib
import os
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path

LOOK_AGAIN = 0.1  # seconds

if sys.platform == "win32":
    import msvcrt

    def _set(file: int, byte: int, locked: bool) -> None:
        os.lseek(file, byte, os.SEEK_SET)
        msvcrt.locking(file, msvcrt.LK_NBLCK if locked else msvcrt.LK_UNLCK, 1)
else:
    import fcntl

    def _set(file: int, byte: int, locked: bool) -> None:
        fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB if locked else fcntl.LOCK_UN, 1, byte)


# The system does not keep a process's threads apart, and closing a file frees all its locks.
_OPEN: dict[Path, tuple[int, set[int]]] = {}
_GUARD = threading.Lock()


@contextmanager
def try_lock(path: Path, names: Collection[str]) -> Iterator[bool]:
    """Yields whether all these names are ours until the block ends. It never waits."""
    wanted = {int.from_bytes(hashlib.sha256(name.encode()).digest()[:5]) for name in names}
    ours = _acquire(path, wanted)
    try:
        yield ours
    finally:
        if ours:
            with _GUARD:
                _release(path, wanted)


@contextmanager
def waiting_lock(
    path: Path, name: str, on_wait: Callable[[], None] | None = None
) -> Iterator[None]:
    for tries in count():
        with try_lock(path, [name]) as ours:
            if ours:
                yield
                return
        if on_wait and not tries:
            on_wait()
        time.sleep(LOOK_AGAIN)


def _acquire(path: Path, wanted: set[int]) -> bool:
    with _GUARD:
        if path not in _OPEN:
            _OPEN[path] = os.open(path, os.O_RDWR | os.O_CREAT, 0o666), set()
        file, held = _OPEN[path]
        if not held.isdisjoint(wanted):
            return False
        try:
            for byte in wanted:
                _set(file, byte, locked=True)
                held.add(byte)
        except (BlockingIOError, PermissionError):
            _release(path, wanted & held)
            return False
        return True


def _release(path: Path, ours: set[int]) -> None:
    file, held = _OPEN[path]
    for byte in ours:
        _set(file, byte, locked=False)
    held -= ours
    if not held:
        os.close(_OPEN.pop(path)[0])
