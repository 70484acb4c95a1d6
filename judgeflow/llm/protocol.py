"""What a provider is asked, what it answers, and the kinds of failure that it can report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

Finish = Literal["stop", "length", "blocked"]


@dataclass(frozen=True)
class Request:
    system: str
    user: str
    temperature: float
    max_tokens: int
    schema: dict[str, Any] | None = None
    """The reply is JSON of this shape. Otherwise it is one sentence."""
    choices: tuple[str, ...] = ()
    """The reply is one of these. Only a local model can be held to that."""

    @property
    def messages(self) -> list[dict[str, str]]:
        return [{"role": "system", "content": self.system}, {"role": "user", "content": self.user}]


@dataclass(frozen=True)
class Sample:
    text: str
    """For a blocked sample, the reason."""
    finish: Finish = "stop"


@dataclass(frozen=True)
class Reply:
    samples: list[Sample]
    served_by: str
    input_tokens: int | None = None
    output_tokens: int | None = None
    """Thinking included."""


class Provider(Protocol):
    async def complete(self, model: str, request: Request, indices: Sequence[int]) -> Reply:
        """One attempt at the samples with these indices. It may return fewer, but not none."""

    async def close(self) -> None: ...


class Failure(Exception):
    """A model did not answer. The message is the reason that the row records."""


class Throttled(Failure):
    """A short-term limit: wait, and ask the same model again."""

    def __init__(self, wait: float | None) -> None:
        super().__init__("rate limited")
        self.wait = wait


class Transient(Failure):
    """Worth a few more tries."""


class Unusable(Failure):
    """This model is off for the run."""


class BadAccount(Unusable):
    """Every model of this provider is off for the run."""


class Declined(Failure):
    """This request goes to the next model."""


class BadRequest(Declined):
    """The host found fault with the request, perhaps only with its number of samples."""


class Paused(Exception):
    """The request was not sent, and no other model should stand in."""
