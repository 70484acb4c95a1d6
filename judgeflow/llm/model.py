"""One entry of a chain: samples come from the cache if they can, and from the sender if not."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from weakref import WeakValueDictionary

from judgeflow.concurrency import settle
from judgeflow.errors import StorageError
from judgeflow.llm.protocol import Paused, Request, Sample
from judgeflow.llm.replies import Replies, StoredReply
from judgeflow.llm.sender import Sender
from judgeflow.store.cache import Cache

Keep = Callable[[Sample], bool]

LOOK_AGAIN = 0.05  # seconds, while another run has the same request in flight


@dataclass(frozen=True)
class Question:
    request: Request
    key: str
    keep: Keep


class Model:
    def __init__(self, name: str, sender: Sender, cache: Cache) -> None:
        self.name, self.host, self.usage = name, sender.host, sender.meter.usage
        self._sender, self._cache = sender, cache
        self._replies = Replies(cache, name, sender.host.identity)
        self._asking: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def key(self, request: Request) -> str:
        return self._replies.key(request)

    def has(self, request: Request, index: int = 0) -> bool:
        return self._replies.get(request, self.key(request), index) is not None

    async def sample(
        self, request: Request, indices: Sequence[int], keep: Keep = lambda _: True
    ) -> list[Sample]:
        """The samples with these indices. One that `keep` turns down is returned, not stored."""
        question = Question(request, self.key(request), keep)
        # Whoever asks the same thing meanwhile waits here, and then finds it in the cache.
        async with self._asking.setdefault(question.key, asyncio.Lock()):
            samples = self._stored(question, indices)
            samples |= await self._fetch(question, [i for i in indices if i not in samples])
        return [samples[index] for index in indices]

    def forget(self, request: Request, indices: Sequence[int]) -> None:
        """Have a host asked again. A local model would say the same."""
        for index in indices if self.host.config else ():
            self._cache.delete(f"reply:{self.key(request)}:{index}")

    def _stored(self, question: Question, indices: Sequence[int]) -> dict[int, Sample]:
        samples = {}
        for index in indices:
            stored = self._replies.get(question.request, question.key, index)
            if stored and question.keep(stored.sample):
                samples[index] = stored.sample
                self.usage.cached += 1
                self._note_server(stored.served_by)
        return samples

    async def _fetch(self, question: Question, indices: list[int]) -> dict[int, Sample]:
        if not indices:
            return {}
        if self._cache.read_only and self.host.config:
            raise Paused(f"the cache in {self._cache.folder} is read-only")

        async def fetch_part(part: list[int]) -> dict[int, Sample]:
            # Held until the reply is stored, so that a kill loses no more than was in flight.
            async with self.host.pacer.slot():
                samples = await self._buy_once(question, part)
            return samples | await self._fetch(question, [i for i in part if i not in samples])

        size = self._sender.max_n
        parts = [indices[start : start + size] for start in range(0, len(indices), size)]
        return {i: s for part in await settle(map(fetch_part, parts)) for i, s in part.items()}

    async def _buy_once(self, question: Question, indices: list[int]) -> dict[int, Sample]:
        """Another run that shares the cache may be buying the same, or may just have."""
        while True:
            with self._cache.try_lock([f"{question.key}:{i}" for i in indices]) as ours:
                if ours:
                    return self._stored(question, indices) or await self._buy(question, indices)
            await asyncio.sleep(LOOK_AGAIN)

    async def _buy(self, question: Question, indices: list[int]) -> dict[int, Sample]:
        reply, cost = await self._sender.send(question.request, indices)
        samples = dict(zip(indices, reply.samples, strict=False))
        if cost is None:
            return samples
        self._note_server(reply.served_by)
        kept = {
            index: StoredReply(
                model=self.name, cost=cost / len(samples), served_by=reply.served_by, **vars(sample)
            )
            for index, sample in samples.items()
            if question.keep(sample)
        }
        try:
            if kept:
                entries = self._replies.entries(question.request, question.key, kept)
                await self._cache.put_together(entries)
        except StorageError as error:
            self._sender.meter.budget.storage_error = error
            raise
        return samples

    def _note_server(self, name: str) -> None:
        if name not in self.usage.served_by and len(self.usage.served_by) < 20:
            self.usage.served_by.append(name)
