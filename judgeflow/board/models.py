"""The board's models. Their answers are cached, so a grown file costs only what is new."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from judgeflow.files import PACKAGE
from judgeflow.progress import Progress
from judgeflow.reconstruct.local_judge import EMBEDDER, NLI
from judgeflow.store.cache import Cache, Entry
from judgeflow.store.files import digest, digest_files

if TYPE_CHECKING:
    from judgeflow.board.reader import Reader
    from judgeflow.local.sentences import Embedder, Entailment, Reranker

Floats = NDArray[np.float32]
Pair = tuple[str, str]
Item = TypeVar("Item", str, Pair)

BUNDLED = PACKAGE / "bundled" / "claims"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2", "233902d25c440f23af6f7d6e94d2946bac0bee0a"
SIDES = 16  # dimensions
CHUNK = 2048  # large enough to batch by length, and all that an interruption can lose


class StoredNumbers(Entry):
    halves: str
    """16-bit floats, in base 64."""


@dataclass(frozen=True)
class Readings:
    """A row for each claim."""

    points: Floats
    """Of length 1. The dot product of two is high where they make one point, on one side."""
    sides: Floats
    """The dot product of two on one subject is the log-odds that they are on the same side."""
    checkable: Floats

    def take(self, places: Sequence[int]) -> "Readings":
        return Readings(*(each[list(places)] for each in vars(self).values()))

    def means(self, groups: Sequence[list[int]]) -> "Readings":
        columns = vars(self).values()
        return Readings(*(np.array([each[g].mean(axis=0) for g in groups]) for each in columns))


class Models:
    def __init__(self, cache: Cache, progress: Progress) -> None:
        self._cache, self._progress = cache, progress

    def read(self, claims: Sequence[str]) -> Readings:
        identity = EMBEDDER, digest_files(BUNDLED.glob("*.safetensors"))
        rows = self._cached(
            "Reading claims", identity, claims, lambda each: self._reader.read(each)
        )
        return Readings(
            np.ascontiguousarray(rows[:, : -SIDES - 1]), rows[:, -SIDES - 1 : -1], rows[:, -1]
        )

    def embed(self, texts: Sequence[str], task: str) -> Floats:
        return self._cached(task, EMBEDDER, texts, lambda each: self._embedder.embed(each))

    def contradiction(self, pairs: Sequence[Pair]) -> Floats:
        def compute(some: Sequence[Pair]) -> list[list[float]]:
            return [[each["contradiction"]] for each in self._entailment.relations(some)]

        return self._cached("Looking for opposites", NLI, pairs, compute, 256)[:, 0]

    def relevance(self, pairs: Sequence[Pair]) -> Floats:
        def compute(some: Sequence[Pair]) -> Any:
            return self._reranker.relevance(some)[:, None]

        return self._cached("Matching", RERANKER, pairs, compute, 512)[:, 0]

    def _cached(
        self,
        task: str,
        model: object,
        items: Sequence[Item],
        compute: Callable[[Sequence[Item]], Any],
        chunk: int = CHUNK,
    ) -> Floats:
        """A row for each item."""
        prefix = digest(model)
        keys = {item: f"numbers:{digest(prefix, item)}" for item in items}
        found: dict[Item, bytes] = {}
        for item, key in keys.items():
            if stored := self._cache.get(key, StoredNumbers):
                found[item] = b64decode(stored.halves)
        missing = sorted(keys.keys() - found.keys(), key=lambda each: (len(str(each)), each))
        for start in range(0, len(missing), chunk):
            self._progress.update(task, start, len(missing))
            some = missing[start : start + chunk]
            found.update(zip(some, map(bytes, np.asarray(compute(some), "<f2")), strict=True))
            self._cache.put(
                {
                    keys[i]: StoredNumbers(model="claims", halves=b64encode(found[i]).decode())
                    for i in some
                }
            )
            self._progress.update(task, start + len(some), len(missing))
        halves = np.frombuffer(b"".join(found[item] for item in items), "<f2")
        return halves.astype(np.float32).reshape(len(items), -1 if items else 1)

    @cached_property
    def _reader(self) -> "Reader":
        from judgeflow.board.reader import Reader

        return Reader(BUNDLED)

    @cached_property
    def _embedder(self) -> "Embedder":
        from judgeflow.local.sentences import Embedder

        return Embedder(*EMBEDDER)

    @cached_property
    def _entailment(self) -> "Entailment":
        from judgeflow.local.sentences import Entailment

        return Entailment(*NLI)

    @cached_property
    def _reranker(self) -> "Reranker":
        from judgeflow.local.sentences import Reranker

        return Reranker(*RERANKER)
