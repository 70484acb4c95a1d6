"""Get one reply out of one model: pace, pay and retry."""

import random
from collections.abc import Sequence

from judgeflow.config import MAX_SAMPLES
from judgeflow.errors import UserError
from judgeflow.llm.cost import Meter
from judgeflow.llm.health import Health
from judgeflow.llm.host import Host
from judgeflow.llm.protocol import (
    BadRequest,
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
LONGEST_BACKOFF = 30
NOTICEABLE_WAIT = 5


class Sender:
    def __init__(self, name: str, host: Host, meter: Meter, progress: Progress) -> None:
        self.name, self.host, self.meter = name, host, meter
        self.max_n = host.config.max_n if host.config else MAX_SAMPLES
        self.retries = True
        self.load_error: UserError | None = None
        self._health = Health(name, host, progress)
        self._honours_n = False

    async def send(self, request: Request, indices: Sequence[int]) -> tuple[Reply, float]:
        """A reply with at least the first of these samples, and what it cost."""
        from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type

        faults = refusals = 0

        def wait(state: RetryCallState) -> float:
            nonlocal faults, refusals
            failure = state.outcome.exception() if state.outcome else None
            if not isinstance(failure, Throttled):
                faults += 1
                return random.uniform(0, _backoff(faults))
            refusals += 1
            if failure.wait is None:
                return random.uniform(0.5, 1) * _backoff(refusals + 2)
            return max(failure.wait, 0.01 * min(refusals, 100))  # "0" must not become a busy loop

        retrying = AsyncRetrying(
            retry=retry_if_exception_type((Throttled, Transient) if self.retries else ()),
            wait=wait,
            stop=lambda _: faults >= ATTEMPTS,  # a rate limit alone never ends the wait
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
                reply = await self._complete(request, indices)
            except BadRequest:
                if len(indices) == 1:
                    raise
                reply = await self._complete(request, indices[:1])
            self._honours_n |= len(reply.samples) > 1
            if len(indices) > 1 and not self._honours_n:
                self.max_n = 1  # the host ignores or refuses `n`
            self._health.answered()
            return reply, self.meter.pay(request, reply)

    async def _complete(self, request: Request, indices: Sequence[int]) -> Reply:
        pacer, redact = self.host.pacer, self.host.redact
        sent = await pacer.turn()
        self._health.check()
        try:
            reply = await self.host.provider.complete(self.name.partition(":")[2], request, indices)
        except Throttled as failure:
            if pacer.refused(sent, failure.wait) or (failure.wait or 0) > NOTICEABLE_WAIT:
                self._health.limited()
            raise
        except Failure as failure:
            pacer.accepted()
            told = type(failure)(" ".join(redact(str(failure)).split())[:240])
            raise self._health.switch_off(told) if isinstance(told, Unusable) else told from None
        except UserError as error:  # a local model that does not load
            self.load_error = error
            raise self._health.switch_off(Unusable(str(error))) from None
        pacer.accepted()
        samples = [Sample(redact(each.text), each.finish) for each in reply.samples[: len(indices)]]
        return Reply(samples, redact(reply.served_by), reply.input_tokens, reply.output_tokens)


def _backoff(attempt: int) -> float:
    return float(min(FIRST_BACKOFF * 2 ** min(attempt - 1, 20), LONGEST_BACKOFF))
