"""Prices, what has been spent, and the cap."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from pydantic import BaseModel

from judgeflow.config import Config, Price
from judgeflow.errors import StorageError
from judgeflow.llm.protocol import Paused, Request

FREE = Price(input=0, output=0)
# genai-prices lacks this host, and no default model may be outside the cap.
LISTED = {"deepinfra:meta-llama/Llama-3.3-70B-Instruct-Turbo": Price(input=0.10, output=0.32)}
LISTS = {"openrouter", "novita", "groq", "together", "openai"}  # named as genai-prices names them
CHARACTERS_A_TOKEN = 4


class Usage(BaseModel):
    """One model's share of one run."""

    requests: int = 0
    cached: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    """None when the price is unknown."""
    served_by: list[str] = []
    """What the host says answered, since hosts reroute retired ids."""

    def add(self, input_tokens: int, output_tokens: int, cost: float) -> None:
        self.requests += 1
        self.input_tokens += input_tokens
        self.output_tokens += output_tokens
        if self.cost is not None:
            self.cost += cost


def find_price(name: str, config: Config) -> Price | None:
    provider, _, model = name.partition(":")
    host = config.providers[provider]
    if name in config.prices or host.free:
        return config.prices.get(name, FREE)
    if host.kind == "gemini":
        known_as = {"provider_id": "google"}
    elif host.base_url.startswith("https:") and provider not in LISTS:
        known_as = {"provider_api_url": host.base_url}
    elif provider in LISTS:
        known_as = {"provider_id": provider}
    else:
        return LISTED.get(name)

    import genai_prices

    try:
        thousand = genai_prices.Usage(input_tokens=1000, output_tokens=1000)
        price = genai_prices.calc_price(thousand, model, **known_as)  # type: ignore[call-overload]
    except LookupError:
        return LISTED.get(name)
    return Price(input=float(price.input_price * 1000), output=float(price.output_price * 1000))


def dollars(price: Price | None, input_tokens: int, output_tokens: int) -> float:
    return (price.input * input_tokens + price.output * output_tokens) / 1e6 if price else 0.0


def estimate_tokens(request: Request, samples: int, thinks: bool) -> tuple[int, int]:
    """Input and output tokens of a typical reply."""
    answer = 120 if request.schema else 5 if request.choices else 30
    prompt = len(request.system + request.user) // CHARACTERS_A_TOKEN + 10
    return prompt, samples * (answer + (400 if thinks else 0))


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
        if not at_most:  # free, or of unknown price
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
