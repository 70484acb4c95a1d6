"""One entry of a chain: samples come from the cache if they can, and from the sender if not."""

import asyncio
import time
from bisect import insort
from collections.abc import Callable, Iterator, Sequence
from weakref import WeakValueDictionary

from pydantic import Field

from judgeflow.cache import Cache, Entry
from judgeflow.concurrency import settle
from judgeflow.config import MAX_SAMPLES
from judgeflow.errors import StorageError
from judgeflow.llm.protocol import Finish, Paused, Request, Sample
from judgeflow.llm.sender import Sender
from judgeflow.storage import digest

Keep = Callable[[Sample], bool]


class StoredPrompt(Entry):
    system: str
    user: str
    temperature: float
    answered_at: float = Field(default_factory=time.time)


class StoredReply(Entry):
    text: str
    finish: Finish
    served_by: str


class Model:
    def __init__(self, sender: Sender, cache: Cache, dry_run: bool = False) -> None:
        self.name, self.sender, self.usage = sender.name, sender, sender.meter.usage
        self._cache, self._dry_run = cache, dry_run
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()
        self._counted: set[tuple[str, int]] = set()

    def key(self, request: Request) -> str:
        return digest(self.sender.host.identity, self.name.partition(":")[2], vars(request))

    def has(self, request: Request) -> bool:
        return self._cache.get(f"reply:{self.key(request)}:0", StoredReply) is not None

    async def sample(
        self,
        request: Request,
        indices: Sequence[int],
        asked: list[str],
        keep: Keep = lambda _: True,
    ) -> list[Sample]:
        """The samples with these indices. The request's cache key is added to `asked`.

        A sample that `keep` turns down is returned, but not stored.
        """
        key = self.key(request)
        if key not in asked:
            insort(asked, key)  # an order that the replies' timing does not change
        # Whoever asks the same thing meanwhile waits here, and then finds it in the cache.
        async with self._asking.setdefault(key, asyncio.Lock()):
            samples = {}
            for index in indices:
                stored = self._cache.get(f"reply:{key}:{index}", StoredReply)
                if stored and keep(sample := Sample(stored.text, stored.finish)):
                    samples[index] = sample
                    self.usage.cached += 1
                    self._note_server(stored.served_by)
            if missing := [index for index in indices if index not in samples]:
                if self._dry_run:
                    self._count(request, key, missing)
                    raise Paused("dry run")
                await self._fetch(request, key, missing, keep, samples)
        return [samples[index] for index in indices]

    def forget(self, request: Request, indices: Sequence[int]) -> None:
        for index in () if self._dry_run else indices:
            self._cache.delete(f"reply:{self.key(request)}:{index}")

    async def _fetch(
        self, request: Request, key: str, indices: list[int], keep: Keep, into: dict[int, Sample]
    ) -> None:
        async def fetch_part(part: list[int]) -> None:
            # Held until the reply is stored, so that a kill loses no more than was in flight.
            async with self.sender.host.pacer.slot():
                await buy(part)
            if rest := [index for index in part if index not in into]:
                await self._fetch(request, key, rest, keep, into)

        async def buy(part: list[int]) -> None:
            reply, cost = await self.sender.send(request, part)
            self._note_server(reply.served_by)
            into.update(zip(part, reply.samples, strict=False))
            entries: dict[str, Entry] = {
                f"reply:{key}:{index}": StoredReply(
                    model=self.name,
                    cost=cost / len(reply.samples),
                    served_by=reply.served_by,
                    **vars(sample),
                )
                for index, sample in zip(part, reply.samples, strict=False)
                if keep(sample)
            }
            if entries:
                prompt = StoredPrompt.model_validate({"model": self.name} | vars(request))
                await self._store(entries | {f"prompt:{key}": prompt})

        await settle(map(fetch_part, self._parts(indices)))

    async def _store(self, entries: dict[str, Entry]) -> None:
        try:
            await self._cache.put_together(entries)
        except StorageError as error:
            self.sender.meter.budget.storage_error = error
            raise

    def _parts(self, indices: list[int]) -> list[list[int]]:
        size = self.sender.max_n
        return [indices[start : start + size] for start in range(0, len(indices), size)]

    def _count(self, request: Request, key: str, missing: list[int]) -> None:
        for part in self._parts(missing):
            if (key, part[0]) not in self._counted:
                self._counted.add((key, part[0]))
                self.sender.meter.estimate(request, len(part))

    def _note_server(self, name: str) -> None:
        if name not in self.usage.served_by:
            self.usage.served_by.append(name)


def exchanges(cache: Cache, keys: list[str]) -> Iterator[tuple[StoredPrompt, list[StoredReply]]]:
    """The prompts under these keys, oldest first, each with its raw replies."""
    prompts = [
        (key, prompt) for key in keys if (prompt := cache.get(f"prompt:{key}", StoredPrompt))
    ]
    for key, prompt in sorted(prompts, key=lambda each: each[1].answered_at):
        stored = (cache.get(f"reply:{key}:{i}", StoredReply) for i in range(2 * MAX_SAMPLES))
        yield prompt, [reply for reply in stored if reply]
