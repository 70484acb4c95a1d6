"""The judge that needs no network: it ranks by scores, and its rationale states them."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from judgeflow.concurrency import on_model_thread
from judgeflow.config import LOCAL
from judgeflow.errors import UserError
from judgeflow.llm.chain import Attempt
from judgeflow.llm.model import Model
from judgeflow.llm.protocol import Failure, NotLoaded, Paused
from judgeflow.reconstruct.checker import check
from judgeflow.reconstruct.doubts import CONTRADICTS, DISAGREE, MISREADS, REPEATS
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
NLI = "FacebookAI/roberta-large-mnli", "2a8f12d27941090092df78e4ba6f0928eb5eac98"
# These and the limits below were chosen against the grades of the `tune` tweets' candidates.
WEIGHTS = {
    "likelihood": 1.5,
    "agreement": 1.5,
    "contradiction": -1.2,
    "entailment": -1.0,
    "fairness": 4.0,
}
CONTRADICTS_FROM, MAY_CONTRADICT_FROM = 0.9, 0.45
REPEATS_FROM = 0.95
LEAST_AGREEMENT, LEAST_LIKELIHOOD, LEAST_FAIRNESS = 0.55, -1.0, 0.4


class StoredScores(Entry):
    model: str = LOCAL
    scores: list[Scores]

    def fits(self, candidates: Sequence[Candidate]) -> bool:
        needed = {"agreement", "contradiction", "entailment"}
        return len(self.scores) == len(candidates) and all(needed <= {*s} for s in self.scores)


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
        vectors = embedder.embed(texts)
        agreements = vectors @ vectors.T @ counts / sum(counts)
        # Vectors put a sentence beside its own negation, so a second model looks for those.
        relations = entailment.relations([(post, text) for text in texts])
        return [
            {"agreement": float(agreement), **relation}
            for agreement, relation in zip(agreements, relations, strict=True)
        ]

    async def measure(self, case: Case) -> list[Scores]:
        return await on_model_thread(self.scores, case)


async def measure_nothing(case: Case) -> list[Scores]:
    raise Paused("dry run")


def total(scores: Scores) -> float:
    return sum(weight * scores.get(name, 0) for name, weight in WEIGHTS.items())


def verdict(scores: dict[str, Scores]) -> Verdict:
    """From the scores of each candidate's text."""
    contradicting = frozenset(t for t in scores if scores[t]["contradiction"] >= CONTRADICTS_FROM)
    ranking = sorted(scores, key=lambda text: (text in contradicting, -total(scores[text])))
    best = scores[ranking[0]]
    parts = ", ".join(f"{name} {best[name]:.2f}" for name in WEIGHTS if name in best)
    rival = f" against the runner-up's {total(scores[ranking[1]]):.2f}" if ranking[1:] else ""
    judgement = Judgement(model=LOCAL, rationale=f"Scored {total(best):.2f}{rival}: {parts}.")
    opposed = fmean(each["contradiction"] for each in scores.values())
    signs = {
        CONTRADICTS: max(best["contradiction"], opposed) >= MAY_CONTRADICT_FROM,
        REPEATS: best["entailment"] >= REPEATS_FROM,
        DISAGREE: best["agreement"] < LEAST_AGREEMENT
        or best.get("likelihood", 0) < LEAST_LIKELIHOOD,
        MISREADS: best.get("fairness", 1) < LEAST_FAIRNESS,
    }
    doubts = tuple(doubt for doubt, is_seen in signs.items() if is_seen)
    return Verdict(tuple(ranking), judgement, contradicting, doubts)


class LocalJudge:
    name = LOCAL
    description = "local (scores each candidate against the others and the tweet)"
    identity: object = [EMBEDDER, NLI, WEIGHTS]

    def __init__(self, cache: Cache, measure: Measure, writers: Mapping[str, Model]) -> None:
        """`writers` are the run's models, of which one may be able to check its own sentences."""
        self._cache, self._measure, self._writers = cache, measure, writers
        self._scoring: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def rank(
        self, argument: Argument, candidates: tuple[Candidate, ...]
    ) -> Attempt[Verdict | None]:
        texts = {each.text: each.count for each in candidates}
        asked = digest(EMBEDDER, NLI, argument.text, list(texts.items()))
        key = f"scores:{asked}"
        async with self._scoring.setdefault(key, asyncio.Lock()):  # a repost waits for the post
            stored = self._cache.get(key, StoredScores)
            if not (stored and stored.fits(candidates)):
                try:
                    stored = StoredScores(scores=await self._measure((argument.text, candidates)))
                except (Failure, Paused) as failure:
                    return Attempt(self.name, None, failure=failure)
                await self._cache.put_together({key: stored})
        scores = {
            each.text: own if each.likelihood is None else own | {"likelihood": each.likelihood}
            for each, own in zip(candidates, stored.scores, strict=True)
        }
        requests = frozenset({asked})
        writer = self._writers.get(candidates[0].model)
        if writer and writer.host.weights and writer.host.weights.checker:
            try:
                chances, keys = await check(writer, argument.text, list(texts))
            except (Failure, Paused) as failure:
                return Attempt(self.name, None, requests, failure)
            scores = {t: scores[t] | {"fairness": c} for t, c in zip(texts, chances, strict=True)}
            requests |= keys
        return Attempt(self.name, verdict(scores), requests)
