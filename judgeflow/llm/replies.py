"""One model's replies in the cache."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import replace

from pydantic import Field

from judgeflow.config import GeneratorConfig, JudgeConfig
from judgeflow.llm.protocol import Finish, Request, Sample
from judgeflow.store.cache import Cache, Entry
from judgeflow.store.files import digest

# Each is whether the reply is JSON, and a `max_tokens`.
USUAL_LIMITS = {(False, GeneratorConfig().max_tokens), (True, JudgeConfig().max_tokens)}


class StoredPrompt(Entry):
    system: str
    user: str
    temperature: float
    answered_at: float = Field(default_factory=time.time)


class StoredReply(Entry):
    text: str
    finish: Finish
    served_by: str
    probabilities: dict[str, float] | None = None
    likelihood: float | None = None

    @property
    def sample(self) -> Sample:
        return Sample(self.text, self.finish, self.probabilities, self.likelihood)


class StoredLimits(Entry):
    """The further values of `max_tokens` under which a model has replies."""

    model: str = ""
    limits: set[tuple[bool, int]] = set()


def request_key(host: object, model: str, request: Request) -> str:
    """Users have paid for what lies under these keys: a default must add no part to them."""
    parts = {
        "system": request.system,
        "user": request.user,
        "temperature": request.temperature,
        "max_tokens": request.max_tokens,
        "schema": request.schema,
        "choices": request.choices,
    }
    return digest(host, model, parts | {"seed": request.seed} if request.seed else parts)


class Replies:
    def __init__(self, cache: Cache, name: str, host: object) -> None:
        """`host` is whatever about the host shapes a reply."""
        self.cache, self._name, self._host = cache, name, host
        self._limits_key = f"limits:{digest(host, name.partition(':')[2])}"
        stored = cache.get(self._limits_key, StoredLimits) or StoredLimits()
        self._limits = USUAL_LIMITS | stored.limits

    def key(self, request: Request) -> str:
        if self._name not in request.keys:
            request.keys[self._name] = request_key(
                self._host, self._name.partition(":")[2], request
            )
        return request.keys[self._name]

    def get(self, request: Request, key: str, index: int) -> StoredReply | None:
        """A reply that ended by itself holds under any other `max_tokens` too."""
        if reply := self.cache.get(f"reply:{key}:{index}", StoredReply):
            return reply
        for is_json, limit in sorted(self._limits):
            if is_json == bool(request.schema) and limit != request.max_tokens:
                other = self.key(replace(request, max_tokens=limit))
                reply = self.cache.get(f"reply:{other}:{index}", StoredReply)
                if reply and reply.finish != "length":  # copied, so that `show` finds it
                    free = reply.model_copy(update={"cost": 0.0})
                    self.cache.put(self.entries(request, key, {index: free}))
                    return reply
        return None

    def entries(
        self, request: Request, key: str, replies: Mapping[int, StoredReply]
    ) -> dict[str, Entry]:
        """What to put in the cache for these replies."""
        entries: dict[str, Entry] = {f"reply:{key}:{i}": reply for i, reply in replies.items()}
        entries[f"prompt:{key}"] = StoredPrompt(
            model=self._name,
            system=request.instructions,
            user=request.user,
            temperature=request.temperature,
        )
        if (limit := (bool(request.schema), request.max_tokens)) not in self._limits:
            self._limits.add(limit)
            entries[self._limits_key] = StoredLimits(limits=self._limits - USUAL_LIMITS)
        return entries


def exchanges(cache: Cache, keys: list[str]) -> Iterator[tuple[StoredPrompt, list[StoredReply]]]:
    """The prompts under these keys, oldest first, each with its raw replies."""
    prompts = [
        (key, prompt) for key in keys if (prompt := cache.get(f"prompt:{key}", StoredPrompt))
    ]
    for key, prompt in sorted(prompts, key=lambda each: each[1].answered_at):
        yield prompt, list(replies_under(cache, key).values())


def replies_under(cache: Cache, key: str) -> dict[str, StoredReply]:
    found = {name: cache.get(name, StoredReply) for name in cache.keys_under(f"reply:{key}")}
    return {name: reply for name, reply in found.items() if reply}
