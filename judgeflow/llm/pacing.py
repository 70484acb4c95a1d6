"""How many requests one provider has in flight, and how fast they leave."""

import asyncio
import heapq
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from itertools import count
from time import monotonic

# Waiting requests go lowest first. Work that has begun then finishes before more begins, so a run
# that stops early leaves whole results.
PRIORITY = ContextVar("priority", default=0)

# This many refusals among the latest replies are a limit, and fewer are noise.
REFUSALS, AMONG = 5, 40
PAST_A_KNOWN_LIMIT = 2  # refusals
MEASURE_OVER = 10  # periods
DOUBLES_IN, DOUBLES_AT_SLOWEST_IN = 10, 60  # periods
MARGIN = 0.97
OPENING_GAP = 0.002  # seconds between the first requests, so that a refusal can stop the rest


class Pacer:
    """Starts at full speed. At a limit, drops to the rate that the host has been accepting,
    then speeds up again: slowly at first, and faster the longer the host goes along.
    """

    def __init__(self, concurrency: int, is_remote: bool = True) -> None:
        self.most = concurrency
        self.allowed = float(concurrency)
        self._opening = concurrency if is_remote else 0  # requests
        self._in_flight = 0
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = count()
        self._refused: deque[bool] = deque(maxlen=AMONG)
        # When the requests left that have not been refused. A refusal comes back before a reply.
        self._let_in: deque[float] = deque(maxlen=10_000)
        self._rate = 0.0  # requests a second; 0 while no limit is known
        self._period = 1.0  # seconds over which the host seems to count
        self._since = self._slowed = self._last_sent = -float("inf")
        self._doubles_in = DOUBLES_IN
        self._turnstile = asyncio.Lock()

    @asynccontextmanager
    async def slot(self) -> AsyncIterator[None]:
        """A request keeps its slot while it waits to retry, which eases the load by itself."""
        granted: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (PRIORITY.get(), next(self._arrivals), granted))
        self._admit()
        try:
            await granted
            yield
        finally:
            if not granted.cancelled():
                self._in_flight -= 1
                self._admit()

    async def turn(self) -> float:
        """Wait until the next request may leave, and return that time."""
        if self._rate or len(self._let_in) < self._opening:
            async with self._turnstile:
                while (wait := self._last_sent + self._gap() - monotonic()) > 0:
                    await asyncio.sleep(wait)
                self._last_sent = max(self._last_sent + self._gap(), monotonic() - OPENING_GAP)
        self._let_in.append(monotonic())
        return self._let_in[-1]

    def accepted(self) -> None:
        self._refused.append(False)
        self.allowed = min(self.most, self.allowed + 0.25)

    def refused(self, sent: float, wait: float | None) -> bool:
        """Returns whether this refusal made the pacer slow down."""
        with suppress(ValueError):
            self._let_in.remove(sent)
        if sent < self._slowed:  # it left at the old pace
            self._measure()
            return False
        self._refused.append(True)
        now = monotonic()
        is_known = now - self._slowed < DOUBLES_AT_SLOWEST_IN * self._period
        if sum(self._refused) < (PAST_A_KNOWN_LIMIT if is_known else REFUSALS):
            return False
        self._refused.clear()
        self._period = max(1.0, wait or 0, 0.8 * self._period)
        if is_known:  # each time that a limit holds, it is tried less soon
            self._doubles_in = min(3 * self._doubles_in, DOUBLES_AT_SLOWEST_IN)
            self._since = max(self._since, self._slowed)
        else:
            self._since = self._last_sent = now + (wait or 0)
            self._doubles_in = DOUBLES_IN
        self._slowed = now
        self._measure()
        self.allowed = max(1.0, self.allowed / 2)
        return True

    def _gap(self) -> float:
        if not self._rate:
            return OPENING_GAP
        growth = 1 + ((monotonic() - self._slowed) / (self._doubles_in * self._period)) ** 3
        return 1 / (self._rate * growth)

    def _measure(self) -> None:
        """From one limit to the next, as a host allows a burst above its steady rate before one."""
        end = self._slowed
        span = min(max(end - self._since, self._period), MEASURE_OVER * self._period)
        self._rate = MARGIN * sum(end - span < time <= end for time in self._let_in) / span

    def _admit(self) -> None:
        while self._waiting and self._in_flight < int(self.allowed):
            granted = heapq.heappop(self._waiting)[2]
            if not granted.cancelled():
                self._in_flight += 1
                granted.set_result(None)
