"""Get one reply out of one model: pace, retry, pay, and know when to stop asking."""

import random
import re
from collections.abc import Sequence
from time import monotonic

from judgeflow.config import MAX_SAMPLES, Price
from judgeflow.errors import UserError
from judgeflow.llm.cost import CHARACTERS_A_TOKEN, Budget, Usage, dollars, estimate_tokens
from judgeflow.llm.host import Host
from judgeflow.llm.protocol import (
    BadAccount,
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
REST_AFTER = 3  # requests in a row that used up their attempts
FIRST_REST = 10  # seconds
LONGEST_REST = 300
THINKERS = re.compile(r"gemini|gpt-oss|gpt-[5-9]|:o\d|r1|think", re.IGNORECASE)


class Sender:
    def __init__(
        self, name: str, host: Host, price: Price | None, budget: Budget, progress: Progress
    ) -> None:
        self.name, self.host, self.price = name, host, price
        self.budget, self.progress = budget, progress
        self.usage = Usage(cost=0.0 if price else None)
        self.max_n = host.config.max_n if host.config else MAX_SAMPLES
        self.attempts = ATTEMPTS
        self.patient = True
        """Whether to wait out a rate limit."""
        self.load_error: UserError | None = None
        self._off: str | None = None
        self._failed_in_a_row = 0
        self._rest, self._rests_until, self._rest_reason = FIRST_REST / 2, 0.0, ""
        self._dearest = 0.0
        self._told_of_limit = self._honours_n = False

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
            return max(failure.wait, 0.01 * min(refusals, 100))

        async with self.host.pacer.slot():
            retrying = AsyncRetrying(
                retry=retry_if_exception_type((Throttled, Transient) if self.patient else ()),
                wait=wait,
                stop=lambda _: faults >= self.attempts,  # a rate limit alone never ends the wait
                reraise=True,
            )
            try:
                return await retrying(self._attempt, request, indices)
            except Transient as failure:
                self._count_failure(str(failure))
                raise

    def estimate(self, request: Request, samples: int) -> tuple[int, int, float]:
        """The likely tokens in, tokens out and cost."""
        tokens = estimate_tokens(request, samples, bool(THINKERS.search(self.name)))
        return *tokens, dollars(self.price, *tokens)

    async def _attempt(self, request: Request, wanted: Sequence[int]) -> tuple[Reply, float]:
        self._check_usable()
        samples = min(len(wanted), self.max_n)
        prompt, _, typical = self.estimate(request, samples)
        longest = self.host.config.output_cap(request.max_tokens) if self.host.config else 0
        at_most = max(dollars(self.price, 2 * prompt, samples * longest), self._dearest)
        likely = max(typical, self._dearest) if self._dearest else min(2 * typical, at_most)
        async with self.budget.hold(at_most, likely):
            sent = await self.host.pacer.turn()
            self._check_usable()
            indices = wanted[: self.max_n]
            try:
                try:
                    reply = await self._complete(request, indices, sent)
                except BadRequest:
                    if len(indices) == 1:
                        raise
                    reply = await self._complete(request, indices[:1], sent)
            except Unusable as failure:
                raise Unusable(self._switch_off(failure)) from None
            self._honours_n |= len(reply.samples) > 1
            if len(indices) > 1 and not self._honours_n:
                self.max_n = 1  # the host ignores or refuses `n`
            self._failed_in_a_row, self._rest = 0, FIRST_REST / 2
            return reply, self._pay(reply, prompt)

    async def _complete(self, request: Request, indices: Sequence[int], sent: float) -> Reply:
        redact, model = self.host.redact, self.name.partition(":")[2]
        try:
            reply = await self.host.provider.complete(model, request, indices)
        except Throttled as failure:
            if self.host.pacer.refused(sent, failure.wait) or (failure.wait or 0) > 5:
                if not self._told_of_limit:
                    self.progress.note(f"{self.name} is rate limited; slowing down to its pace")
                self._told_of_limit = True
            raise
        except Failure as failure:
            self.host.pacer.accepted()
            raise type(failure)(" ".join(redact(str(failure)).split())[:240]) from None
        except UserError as error:  # a local model that does not load
            self.load_error = error
            raise Unusable(str(error)) from None
        self.host.pacer.accepted()
        samples = [Sample(redact(each.text), each.finish) for each in reply.samples[: len(indices)]]
        return Reply(samples, redact(reply.served_by), reply.input_tokens, reply.output_tokens)

    def _pay(self, reply: Reply, prompt: int) -> float:
        # A host that reports no usage is still counted against the cap.
        written = sum(len(sample.text) for sample in reply.samples) // CHARACTERS_A_TOKEN
        tokens = (
            prompt if reply.input_tokens is None else reply.input_tokens,
            written if reply.output_tokens is None else reply.output_tokens,
        )
        cost = dollars(self.price, *tokens)
        self.usage.add(*tokens, cost)
        self.budget.spent += cost
        self._dearest = max(self._dearest, cost)
        return cost

    def _check_usable(self) -> None:
        if reason := self.host.off or self._off:
            raise Unusable(reason)
        if self.budget.storage_error:
            raise self.budget.storage_error
        if monotonic() < self._rests_until:
            raise Failure(f"resting after repeated failures: {self._rest_reason}")

    def _switch_off(self, failure: Unusable) -> str:
        if known := self.host.off or self._off:
            return known
        self._off = str(failure)
        if isinstance(failure, BadAccount) and self.host.config:
            self._off += f"; check {self.host.config.api_key_env or 'api_key_env'}"
            self.host.off = self._off
        if not self.load_error:
            self.progress.warn(f"{self.name} is off for this run: {self._off}")
        return self._off

    def _count_failure(self, reason: str) -> None:
        self._failed_in_a_row += 1
        if self._failed_in_a_row >= REST_AFTER and monotonic() >= self._rests_until:
            self._rest = min(2 * self._rest, LONGEST_REST)
            self._rests_until, self._rest_reason = monotonic() + self._rest, reason
            self.progress.warn(f"{self.name} keeps failing ({reason}); it rests {self._rest:.0f} s")


def _backoff(attempt: int) -> float:
    return float(min(FIRST_BACKOFF * 2 ** min(attempt - 1, 20), LONGEST_BACKOFF))
