"""Get one reply out of one model: pace, pay and retry."""

import asyncio
import random
from collections.abc import Sequence
from dataclasses import replace
from time import monotonic
from typing import Protocol

from judgeflow.config import MAX_SAMPLES
from judgeflow.llm.cost import Meter
from judgeflow.llm.health import Health
from judgeflow.llm.host import Host
from judgeflow.llm.protocol import (
    BadRequest,
    Bill,
    Blocked,
    Down,
    Failure,
    Reply,
    Request,
    Sample,
    Throttled,
    Transient,
    Unusable,
)
from judgeflow.progress import Progress

ATTEMPTS = 6
FIRST_BACKOFF = 0.25  # seconds
LONGEST_BACKOFF = 8
NOTICEABLE_WAIT = 5


class Sender(Protocol):
    host: Host
    meter: Meter
    max_n: int

    async def send(self, request: Request, indices: Sequence[int]) -> tuple[Reply, float | None]:
        """A reply with at least the first of these samples, and its cost; none for a stand-in."""


class NoSender:
    """For a model of which only the cached replies can be had."""

    max_n = MAX_SAMPLES

    def __init__(self, host: Host, meter: Meter, obstacle: str) -> None:
        self.host, self.meter, self._obstacle = host, meter, obstacle

    async def send(self, request: Request, indices: Sequence[int]) -> tuple[Reply, float]:
        raise Unusable(f"its reply is not in the cache, and {self._obstacle}")


class LiveSender:
    def __init__(
        self, name: str, host: Host, meter: Meter, progress: Progress, retries: bool = True
    ) -> None:
        self._name, self.host, self.meter, self._retries = name, host, meter, retries
        self.max_n = host.config.max_n if host.config else MAX_SAMPLES
        self._health = Health(name, host, progress)
        self._honours_n = False

    async def send(self, request: Request, indices: Sequence[int]) -> tuple[Reply, float]:
        from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

        faults = refusals = 0
        failed_at = None  # when the attempt before this one failed

        def wait(state: RetryCallState) -> float:
            nonlocal faults, refusals, failed_at
            failure = state.outcome.exception() if state.outcome else None
            if isinstance(failure, Throttled):
                refusals += 1
                if failure.wait is None:
                    return random.uniform(0.5, 1) * _backoff(refusals + 2)
                return max(failure.wait, 0.01 * min(refusals, 100))  # "0" must be no busy loop
            before, failed_at = failed_at or monotonic(), monotonic()
            if not (isinstance(failure, Down) and self._health.is_briefly_down(before)):
                faults += 1  # in an outage, the request is not to blame
            elif state.attempt_number >= ATTEMPTS - 1:
                self._health.wait_for_it()
            return random.uniform(0, _backoff(state.attempt_number - refusals))

        retrying = AsyncRetrying(
            retry=retry_if_exception_type((Throttled, Transient) if self._retries else ()),
            wait=wait,
            stop=lambda _: faults >= ATTEMPTS,
            reraise=True,
        )
        try:
            return await retrying(self._attempt, request, indices)
        except Transient as failure:
            self._health.failed(str(failure))
            raise

    async def _attempt(self, request: Request, wanted: Sequence[int]) -> tuple[Reply, float]:
        self._health.check()
        indices = wanted[: self.max_n]
        longest = self.host.config.output_cap(request.max_tokens) if self.host.config else 0
        async with self.meter.hold(request, len(indices), longest):
            try:
                reply = await self._complete_or_first(request, indices)
            except Blocked as block:
                return Reply([Sample(str(block), "blocked")] * len(indices), self._model), 0.0
            except Failure as failure:
                if failure.bill:
                    self.meter.pay(request, len(indices), longest, failure.bill)
                raise
            self._honours_n |= len(reply.samples) > 1
            if len(indices) > 1 and not self._honours_n:
                self.max_n = 1  # the host ignores or refuses `n`
            return reply, self.meter.pay(request, len(reply.samples), longest, reply.bill)

    async def _complete_or_first(self, request: Request, indices: Sequence[int]) -> Reply:
        try:
            return await self._complete(request, indices)
        except BadRequest:
            if len(indices) == 1:
                raise
        return await self._complete(request, indices[:1])

    async def _complete(self, request: Request, indices: Sequence[int]) -> Reply:
        pacer, redact, provider = self.host.pacer, self.host.redact, self.host.provider
        sent = await pacer.turn()
        self._health.check()
        try:
            # An SDK's time-out starts again with every byte that arrives.
            async with asyncio.timeout(self.host.config.timeout if self.host.config else None):
                reply = await provider.complete(self._model, request, indices)
        except TimeoutError:
            pacer.accepted()
            raise Down("timed out", Bill()) from None
        except Throttled as failure:
            if pacer.refused(sent, failure.wait) or (failure.wait or 0) > NOTICEABLE_WAIT:
                self._health.limited()
            if not self._health.is_patient():
                raise self._health.switch_off(Unusable("its rate limit does not lift")) from None
            raise
        except Failure as failure:
            pacer.accepted()
            told = type(failure)(" ".join(redact(str(failure)).split())[:240], failure.bill)
            raise self._health.switch_off(told) if isinstance(told, Unusable) else told from None
        pacer.accepted()
        self._health.answered(sent)
        samples = [replace(each, text=redact(each.text)) for each in reply.samples[: len(indices)]]
        return Reply(samples, redact(reply.served_by)[:200], reply.bill)

    @property
    def _model(self) -> str:
        return self._name.partition(":")[2]


def _backoff(attempt: int) -> float:
    return float(min(FIRST_BACKOFF * 2 ** min(attempt - 1, 20), LONGEST_BACKOFF))
