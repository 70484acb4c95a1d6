"""Label a stream of tweets: from the file, or with a detector on this machine."""

from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Iterable
from contextlib import aclosing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Protocol

from judgeflow.concurrency import in_order, on_model_thread
from judgeflow.detect.detector import Detector, Prediction
from judgeflow.detect.language import ENGLISH, language_doubt, language_of
from judgeflow.records import Detection, DetectorInfo, Probabilities, Tweet
from judgeflow.store.cache import Cache, Entry
from judgeflow.store.files import digest

Predict = Callable[[list[str]], Awaitable[list[Prediction]]]

CHUNK = 512  # large enough to batch by length, and all that an interruption can lose


class Labeller(Protocol):
    about: DetectorInfo
    identity: object
    """Whatever about it shapes a label."""

    def label(self, tweets: Iterable[Tweet]) -> AsyncGenerator[Detection, None]:
        """In the tweets' order."""


def detection(tweet: Tweet, shares: Probabilities, threshold: float | None) -> Detection:
    return Detection(
        id=tweet.id,
        text=tweet.text,
        label=tweet.label or shares.label(threshold),
        probabilities=shares,
        scheme=tweet.scheme,
        doubts=list(tweet.doubts),
        context=tweet.context,
        columns=tweet.columns,
    )


def without_text(tweet: Tweet) -> Detection:
    """None, but not for certain: the argument may have been in a picture or a link."""
    return detection(tweet, Probabilities.of(0.9, 0.07, 0.03), None)


class GivenLabeller:
    identity: object = "given"

    def __init__(self, theirs: float | None, threshold: float | None = None) -> None:
        """`theirs` is the threshold of the run that wrote the file. `threshold` labels it anew."""
        self._threshold = theirs
        description = "the labels given in the file"
        self.about = DetectorInfo(name="given", description=description, threshold=threshold)

    async def label(self, tweets: Iterable[Tweet]) -> AsyncGenerator[Detection, None]:
        for tweet in tweets:
            label, shares = tweet.label or "none", tweet.probabilities
            if not (shares and shares.agree_with(label, self._threshold)):
                shares = Probabilities.certain(label)
            elif self.about.threshold is not None:
                tweet = replace(tweet, label=None)
            yield detection(tweet, shares, self.about.threshold)


class StoredDetection(Entry):
    probabilities: Probabilities
    language: str | None = None


def detection_key(detector: str, text: str) -> str:
    return f"detection:{digest(detector, text)}"


class LocalLabeller:
    def __init__(self, detector: Detector, cache: Cache, threshold: float | None = None) -> None:
        self.detector, self._cache = detector, cache
        self.identity: object = detector.id
        self.about = DetectorInfo(
            name=detector.name,
            description=detector.describe(),
            threshold=detector.manifest.threshold if threshold is None else threshold,
        )
        self.predict: Predict = partial(on_model_thread, detector.predict)
        self.chunks_at_once = 2

    async def label(self, tweets: Iterable[Tweet]) -> AsyncGenerator[Detection, None]:
        async def chunks() -> AsyncIterator[list[Tweet]]:
            stream = iter(tweets)
            while chunk := list(islice(stream, CHUNK)):
                yield chunk

        async with aclosing(in_order(self._label_chunk, chunks(), self.chunks_at_once)) as done:
            async for chunk in done:
                for row in chunk:
                    yield row
        self.detector.unload()  # a local generator needs the room

    async def _label_chunk(self, tweets: list[Tweet]) -> list[Detection]:
        detected = await self._detect({tweet.text for tweet in tweets if tweet.text.strip()})
        rows = []
        for tweet in tweets:
            if not (found := detected.get(tweet.text)):
                rows.append(without_text(tweet))
                continue
            row = detection(tweet, found.probabilities, self.about.threshold)
            if (language := found.language or language_of(tweet.text)) != ENGLISH:
                row = row.model_copy(update={"doubts": [*row.doubts, language_doubt(language)]})
            rows.append(row)
        return rows

    async def _detect(self, texts: set[str]) -> dict[str, StoredDetection]:
        keys = {text: detection_key(self.detector.id, text) for text in sorted(texts)}
        stored = {text: self._cache.get(key, StoredDetection) for text, key in keys.items()}
        known = {text: entry for text, entry in stored.items() if entry}
        if missing := [text for text in keys if text not in known]:
            for text, (row, language) in zip(missing, await self.predict(missing), strict=True):
                known[text] = StoredDetection(
                    model=f"detector:{self.detector.name}",
                    probabilities=Probabilities.of(*(round(share, 6) for share in row)),
                    language=language,
                )
            self._cache.put({keys[text]: known[text] for text in missing})
        return known
