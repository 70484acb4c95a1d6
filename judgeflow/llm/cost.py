"""What has been spent, and the cap."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from judgeflow.config import Price
from judgeflow.errors import StorageError
from judgeflow.llm.protocol import Bill, Paused, Request
from judgeflow.records import Usage

CHARACTERS_A_TOKEN = 4
MARGIN = 1.25  # for a last reply that is dearer than any before it
THINKERS = re.compile(r"gemini|gpt-oss|gpt-[5-9]|:o\d|r1|think", re.IGNORECASE)


class Budget:
    def __init__(self, cap: float) -> None:
        self.cap = cap
        self.spent = 0.0
        self.stopped: str | None = None
        self.storage_error: StorageError | None = None
        """Once set, nothing more is bought, as it could not be kept."""
        self._held: list[float] = []
        self._released, self._queue = asyncio.Event(), asyncio.Lock()

    @asynccontextmanager
    async def hold(self, at_most: float, likely: float) -> AsyncIterator[None]:
        """Set aside the most that a request can cost, while it is in flight.

        Near the cap requests therefore go one at a time, for as long as their likely cost fits.
        """
        if self.storage_error:
            raise self.storage_error
        if not at_most:  # free
            yield
            return
        async with self._queue:  # in turn, or cheap requests would starve a dear one
            while self._held and self.spent + sum(self._held) + at_most > self.cap:
                self._released.clear()
                await self._released.wait()
            if self.spent + likely > self.cap:
                self.stopped = f"the cost cap of ${self.cap:g} was reached"
                if not self.spent:
                    self.stopped = f"the cost cap of ${self.cap:g} is below one request's cost"
            if self.stopped:
                raise Paused(self.stopped)
            self._held.append(at_most)
        try:
            yield
        finally:
            self._held.remove(at_most)
            self._released.set()


class Meter:
    """Counts one model's requests, and charges them to the run's budget."""

    def __init__(self, name: str, price: Price, assumed: bool, budget: Budget) -> None:
        self.price, self.budget = price, budget
        self.usage = Usage(assumed_price=assumed)
        self._thinking = 400 if THINKERS.search(name) else 0  # tokens in a typical reply
        self._dearest = 0.0

    def hold(
        self, request: Request, samples: int, longest: int
    ) -> AbstractAsyncContextManager[None]:
        """`longest` is the most tokens that one sample can take."""
        prompt, answer = self._typical(request, samples)
        at_most = max(self._dollars(2 * prompt, samples * longest), self._dearest)
        typical = self._dollars(prompt, answer)
        if self._dearest:
            likely = MARGIN * max(typical, self._dearest)
        else:  # nothing shows yet how long this model thinks
            likely = min(max(2 * typical, self.budget.cap / 10), at_most)
        return self.budget.hold(at_most, likely)

    def pay(self, request: Request, samples: int, longest: int, bill: Bill) -> float:
        """The host's own charge if it names one, else its counts, but never less than we saw."""
        prompt, typical = self._typical(request, samples)
        written = bill.characters // CHARACTERS_A_TOKEN
        if not bill.output_tokens:
            written = max(written, samples * longest if bill.ran_out else typical)
        cost = self._count(
            max(bill.input_tokens, prompt), max(bill.output_tokens, written), bill.dollars
        )
        self.budget.spent += cost
        self._dearest = max(self._dearest, cost)
        return cost

    def estimate(self, request: Request, samples: int) -> None:
        """Count a request that a dry run does not send."""
        self._count(*self._typical(request, samples))

    def _typical(self, request: Request, samples: int) -> tuple[int, int]:
        answer = 120 if request.schema else 5 if request.choices else 30
        prompt = len(request.instructions + request.user) // CHARACTERS_A_TOKEN + 10
        return prompt, samples * (answer + self._thinking)

    def _dollars(self, tokens_in: int, tokens_out: int) -> float:
        return (self.price.input * tokens_in + self.price.output * tokens_out) / 1e6

    def _count(self, tokens_in: int, tokens_out: int, charged: float = 0.0) -> float:
        usage, cost = self.usage, charged or self._dollars(tokens_in, tokens_out)
        usage.requests += 1
        usage.input_tokens += tokens_in
        usage.output_tokens += tokens_out
        usage.cost = (usage.cost or 0) + cost
        return cost
