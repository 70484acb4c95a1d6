"""Label a stream of tweets: from the file, from the cache, or with the detector."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable
from contextlib import aclosing
from functools import partial
from itertools import islice

from judgeflow.cache import Cache, Entry
from judgeflow.concurrency import in_order, on_model_thread
from judgeflow.detect.detector import Detector
from judgeflow.records import Detection, Probabilities, Tweet
from judgeflow.storage import digest

Predict = Callable[[list[str]], Awaitable[list[list[float]]]]

CHUNK = 512  # large enough to batch by length, and all that an interruption can lose


class StoredDetection(Entry):
    probabilities: Probabilities


class Labeller:
    def __init__(self, detector: Detector | None, cache: Cache) -> None:
        """Without a detector, the tweets carry their labels."""
        self._detector, self._cache = detector, cache
        self.predict: Predict | None = (
            partial(on_model_thread, detector.predict) if detector else None
        )
        self.chunks_at_once = 2

    async def label(self, tweets: Iterable[Tweet]) -> AsyncGenerator[Detection, None]:
        async def chunks() -> AsyncIterator[list[Tweet]]:
            stream = iter(tweets)
            while chunk := list(islice(stream, CHUNK)):
                yield chunk

        async with aclosing(in_order(self._label_chunk, chunks(), self.chunks_at_once)) as done:
            async for chunk in done:
                for detection in chunk:
                    yield detection

    async def _label_chunk(self, tweets: list[Tweet]) -> list[Detection]:
        detected = await self._detect({tweet.text for tweet in tweets if tweet.text.strip()})
        threshold = self._detector.manifest.threshold if self._detector else None
        rows = []
        for tweet in tweets:
            shares = detected.get(tweet.text) or tweet.probabilities
            shares = shares or Probabilities.certain(tweet.label or "none")
            label = tweet.label or shares.label(threshold)
            rows.append(
                Detection(
                    id=tweet.id,
                    text=tweet.text,
                    label=label,
                    probabilities=shares,
                    scheme=tweet.scheme,
                )
            )
        return rows

    async def _detect(self, texts: set[str]) -> dict[str, Probabilities]:
        if not (self._detector and self.predict):
            return {}
        keys = {text: f"detection:{digest(self._detector.id, text)}" for text in sorted(texts)}
        stored = {text: self._cache.get(key, StoredDetection) for text, key in keys.items()}
        known = {text: entry.probabilities for text, entry in stored.items() if entry}
        if missing := [text for text in keys if text not in known]:
            for text, row in zip(missing, await self.predict(missing), strict=True):
                known[text] = Probabilities.of(*(round(share, 6) for share in row))
            model = f"detector:{self._detector.name}"
            self._cache.put(
                {keys[t]: StoredDetection(model=model, probabilities=known[t]) for t in missing}
            )
        return known
