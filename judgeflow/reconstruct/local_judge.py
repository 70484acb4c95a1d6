"""The judge that needs no network: it ranks by scores, and its rationale states them."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from judgeflow.concurrency import on_model_thread
from judgeflow.config import LOCAL
from judgeflow.errors import UserError
from judgeflow.llm.chain import Attempt
from judgeflow.llm.protocol import Failure, NotLoaded, Paused
from judgeflow.reconstruct.doubts import CONTRADICTS, DISAGREE, REPEATS, borrowed, new_names
from judgeflow.reconstruct.judge import Verdict
from judgeflow.records import Argument, Candidate, Judgement
from judgeflow.store.cache import Cache, Entry
from judgeflow.store.files import digest
from judgeflow.text import own_words

if TYPE_CHECKING:
    from judgeflow.local.sentences import Embedder, Entailment

Scores = dict[str, float]
"""A candidate's, by name."""
Case = tuple[str, Sequence[Candidate]]
Measure = Callable[[Case], Awaitable[list[Scores]]]

EMBEDDER = "sentence-transformers/all-mpnet-base-v2", "e8c3b32edf5434bc2275fc9bab85f82640a19130"
NLI = "cross-encoder/nli-deberta-v3-base", "6c749ce3425cd33b46d187e45b92bbf96ee12ec7"
WEIGHTS = {"agreement": 1.0, "closeness": 0.3, "borrowing": -0.3, "contradiction": -0.3}
CONTRADICTS_FROM = 0.9


class StoredScores(Entry):
    model: str = LOCAL
    scores: list[Scores]


class Scorer:
    """Its models load with the first case. Each case is computed apart from the others."""

    @cached_property
    def _models(self) -> "tuple[Embedder, Entailment] | UserError":
        from judgeflow.local.sentences import Embedder, Entailment

        try:
            return Embedder(*EMBEDDER), Entailment(*NLI)
        except UserError as error:
            return error

    def scores(self, case: Case) -> list[Scores]:
        if isinstance(self._models, UserError):
            raise NotLoaded(str(self._models))
        (embedder, entailment), post = self._models, own_words(case[0])
        texts, counts = [each.text for each in case[1]], [each.count for each in case[1]]
        vectors = embedder.embed([post, *texts])
        closeness, cosines = vectors[1:] @ vectors[0], vectors[1:] @ vectors[1:].T
        # Vectors put a sentence beside its own negation, so a second model looks for those.
        relations = entailment.relations([(post, text) for text in texts])
        return [
            {
                "agreement": float(cosines[index] @ counts / sum(counts)),
                "closeness": float(closeness[index]),
                "borrowing": borrowed(text, post),
                "new names": len(new_names(text, case[0])),
                **relations[index],
            }
            for index, text in enumerate(texts)
        ]

    async def measure(self, case: Case) -> list[Scores]:
        return await on_model_thread(self.scores, case)


async def measure_nothing(case: Case) -> list[Scores]:
    raise Paused("dry run")


def total(scores: Scores) -> float:
    return sum(weight * scores[name] for name, weight in WEIGHTS.items())


def verdict(scores: dict[str, Scores]) -> Verdict:
    """From the scores of each candidate's text."""
    contradicting = frozenset(t for t in scores if scores[t]["contradiction"] >= CONTRADICTS_FROM)
    ranking = sorted(scores, key=lambda text: (text in contradicting, -total(scores[text])))
    best = scores[ranking[0]]
    parts = ", ".join(f"{name} {best[name]:.2f}" for name in WEIGHTS)
    rival = f" against the runner-up's {total(scores[ranking[1]]):.2f}" if ranking[1:] else ""
    judgement = Judgement(model=LOCAL, rationale=f"Scored {total(best):.2f}{rival}: {parts}.")
    signs = {
        CONTRADICTS: best["contradiction"] > 0.5,
        REPEATS: False,
        DISAGREE: best["agreement"] < 0.6,
    }
    doubts = tuple(doubt for doubt, is_seen in signs.items() if is_seen)
    return Verdict(tuple(ranking), judgement, contradicting, doubts)


class LocalJudge:
    name = LOCAL
    description = "local (scores each candidate against the others and the tweet)"
    identity: object = [EMBEDDER, NLI, WEIGHTS]

    def __init__(self, cache: Cache, measure: Measure) -> None:
        self._cache, self._measure = cache, measure
        self._scoring: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def rank(
        self, argument: Argument, candidates: tuple[Candidate, ...]
    ) -> Attempt[Verdict | None]:
        texts = {each.text: each.count for each in candidates}
        key = f"scores:{digest(EMBEDDER, NLI, argument.text, list(texts.items()))}"
        async with self._scoring.setdefault(key, asyncio.Lock()):  # a repost waits for the post
            if not (stored := self._cache.get(key, StoredScores)):
                try:
                    stored = StoredScores(scores=await self._measure((argument.text, candidates)))
                except (Failure, Paused) as failure:
                    return Attempt(self.name, None, failure=failure)
                await self._cache.put_together({key: stored})
        return Attempt(self.name, verdict(dict(zip(texts, stored.scores, strict=True))))
