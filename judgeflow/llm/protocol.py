"""What a provider is asked, what it answers, and the kinds of failure that it can report."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Protocol

Finish = Literal["stop", "length", "blocked"]


@dataclass(frozen=True)
class Extras:
    """More fields for a JSON reply, which is valid without them too."""

    instructions: str
    properties: dict[str, Any]


@dataclass(frozen=True)
class Request:
    """A field joins the cache key only if `judgeflow.llm.replies.request_key` names it."""

    system: str
    user: str
    temperature: float
    max_tokens: int
    schema: dict[str, Any] | None = None
    """The reply is JSON of this shape. Otherwise it is one sentence."""
    choices: tuple[str, ...] = ()
    """The reply is one of these. Only a local model can be held to that."""
    extras: Extras | None = None
    logprobs: bool = False
    """Also ask how likely each of the choices was."""
    batch: str = ""
    """A local model computes the requests with the same batch together, and no others."""
    seed: int = 0
    is_check: bool = False
    """The reply comes from a local model's `checker`, as the probability "fair"."""

    def seed_of(self, index: int) -> int:
        """Each sample has its own, within the 31 bits that hosts take."""
        return (self.seed * 10_007 + index) % (2**31 - 1) + 1

    @cached_property
    def keys(self) -> dict[str, str]:
        """Its cache key for each model that has asked, as hashing it is slow."""
        return {}

    @property
    def instructions(self) -> str:
        return f"{self.system}\n\n{self.extras.instructions}" if self.extras else self.system

    @property
    def messages(self) -> list[dict[str, str]]:
        return [
            {"role": "system", "content": self.instructions},
            {"role": "user", "content": self.user},
        ]

    @property
    def whole_schema(self) -> dict[str, Any] | None:
        if not (self.schema and self.extras):
            return self.schema
        properties = self.schema["properties"] | self.extras.properties
        return self.schema | {"properties": properties, "required": list(properties)}


@dataclass(frozen=True)
class Sample:
    text: str
    """For a blocked sample, the reason."""
    finish: Finish = "stop"
    probabilities: dict[str, float] | None = None
    """Of the request's choices, where the model tells."""
    likelihood: float | None = None
    """Its tokens' mean log-probability, from a local model."""


@dataclass(frozen=True)
class Bill:
    """What a host says that an attempt used. 0 where it says nothing."""

    input_tokens: int = 0
    output_tokens: int = 0
    """Thinking included."""
    dollars: float = 0.0
    characters: int = 0
    """That it was seen to write, thinking included."""
    ran_out: bool = False
    """It wrote as much as it was allowed to, or may have."""


@dataclass(frozen=True)
class Reply:
    samples: list[Sample]
    served_by: str
    bill: Bill = Bill()


class Provider(Protocol):
    async def complete(self, model: str, request: Request, indices: Sequence[int]) -> Reply:
        """One attempt at the samples with these indices. It may return fewer, but not none."""

    async def close(self) -> None: ...


class Failure(Exception):
    """A model did not answer. The message is the reason that the row records."""

    def __init__(self, reason: str, bill: Bill | None = None) -> None:
        """With a `bill`, the host may charge for the attempt all the same."""
        super().__init__(reason)
        self.bill = bill


class Throttled(Failure):
    """A short-term limit: wait, and ask the same model again."""

    def __init__(self, wait: float | None) -> None:
        super().__init__("rate limited")
        self.wait = wait


class Transient(Failure):
    """Worth a few more tries."""


class Down(Transient):
    """The host itself is not working just now."""


class Unusable(Failure):
    """This model is off for the run."""


class BadAccount(Unusable):
    """Every model of this provider is off for the run."""


class NotLoaded(Unusable):
    """A local model cannot be found or read."""


class Declined(Failure):
    """This request goes to the next model."""


class Blocked(Declined):
    """The host's filter stopped the request, and would stop it again."""


class BadRequest(Declined):
    """The host found fault with the request, perhaps only with its number of samples."""

    body = ""
    """The whole error, in which the host may name a parameter."""


class Paused(Exception):
    """The request was not sent, and no other model should stand in."""
