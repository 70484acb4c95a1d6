"""A fallback chain: models to ask in turn."""

from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from judgeflow.errors import UserError
from judgeflow.llm.protocol import Failure, NotLoaded, Paused
from judgeflow.records import Fallback

Member = TypeVar("Member")
Value = TypeVar("Value")


@dataclass(frozen=True)
class Attempt(Generic[Value]):
    """What came of asking one model."""

    model: str
    value: Value
    """After a failure, as much as there is."""
    requests: frozenset[str] = frozenset()
    """The cache keys of its prompts."""
    failure: Failure | Paused | None = None


async def in_turn(
    members: Sequence[Member], ask: Callable[[Member], Awaitable[Attempt[Value]]]
) -> list[Attempt[Value]]:
    """Ask until one answers. The last attempt is the answer, unless it too has failed."""
    attempts: list[Attempt[Value]] = []
    for member in members:
        attempt = await ask(member)
        if isinstance(attempt.failure, NotLoaded) and not attempts:
            raise UserError(str(attempt.failure))  # the model that the user counts on
        attempts.append(attempt)
        if not isinstance(attempt.failure, Failure):
            break
    return attempts


def fallbacks(attempts: Iterable[Attempt[Value]]) -> list[Fallback]:
    failed = (Fallback(model=a.model, reason=str(a.failure)) for a in attempts if a.failure)
    return list(dict.fromkeys(failed))
