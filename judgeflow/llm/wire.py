"""What the two SDKs' providers share: a limit on size, refused parameters, and logprobs."""

import math
import re
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from typing import Any

import httpx2

from judgeflow.llm.protocol import BadRequest, Bill, Declined, Down, Failure, Reply

LARGEST_REPLY = 4 * 2**20  # bytes
TOP_LOGPROBS = 8


async def read_within_limit(response: httpx2.Response) -> None:
    """A response hook. It counts the bytes after decompression."""
    body = bytearray()
    async for chunk in response.aiter_bytes():
        body += chunk
        if len(body) > LARGEST_REPLY:
            raise Declined(f"the reply is over {LARGEST_REPLY >> 20} MB", Bill(ran_out=True))
    response._content = bytes(body)  # where httpx keeps a body that has been read


def broken_connection(error: BaseException, host: str) -> Failure:
    """Each SDK wraps the cause in errors of its own."""
    causes: list[BaseException] = [error]
    while (cause := causes[-1].__cause__) and cause not in causes:
        causes.append(cause)
    if ours := [cause for cause in causes if isinstance(cause, Failure)]:
        return ours[0]
    if any(isinstance(cause, TimeoutError) for cause in causes):
        return Down("timed out", Bill())
    never_sent = any(re.search("Connect(or|Error)", type(cause).__name__) for cause in causes)
    return Down(f"no connection to {host}", None if never_sent else Bill())


class Refusals:
    """The parameters that each model of a host has turned down."""

    def __init__(self, spellings: Mapping[str, str]) -> None:
        """For each parameter that a request can do without, how errors refer to it."""
        self._patterns = {name: re.compile(text, re.I) for name, text in spellings.items()}
        self._refused: dict[str, set[str]] = {}

    async def around(self, model: str, send: Callable[[set[str]], Awaitable[Reply]]) -> Reply:
        """`send` leaves out the given parameters. They are remembered once that has worked."""
        left_out = set(self._refused.get(model, ()))
        while True:
            try:
                reply = await send(left_out)
            except BadRequest as failure:
                named = (name for name, each in self._patterns.items() if each.search(failure.body))
                if not (blamed := next((name for name in named if name not in left_out), None)):
                    raise
                left_out.add(blamed)
            else:
                self._refused.setdefault(model, set()).update(left_out)
                return reply


def amount(fields: Any, *names: str) -> float:
    """The first sensible number under these names, in whatever a host sent as its usage."""
    for name in names if isinstance(fields, dict) else ():
        try:
            if 0 < (number := float(fields.get(name) or 0)) < math.inf:
                return number
        except (TypeError, ValueError, OverflowError):
            continue
    return 0.0


def choice_probabilities(
    choices: Sequence[str], places: Iterable[tuple[str, Iterable[tuple[str, float]]]]
) -> dict[str, float] | None:
    """From each written token with its rivals' logprobs, at the first that begins a choice."""

    def begun_by(token: str) -> str | None:
        letters = re.sub(r"^[\W_]*(?:implicit_)?|[\W_]*$", "", token.lower())
        fitting = [choice for choice in choices if letters and choice.startswith(letters)]
        return fitting[0] if len(fitting) == 1 else None

    for token, rivals in places:
        if begun_by(token):
            mass = dict.fromkeys(choices, 0.0)
            for rival, logprob in rivals:
                if (choice := begun_by(rival)) and logprob <= 1e-3:
                    mass[choice] += math.exp(logprob)
            total = sum(mass.values())
            return {name: share / total for name, share in mass.items()} if total > 0.5 else None
    return None
