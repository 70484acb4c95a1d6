"""The judge that needs no network: it ranks by scores, and its rationale states them."""

from collections.abc import Sequence
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING

from judgeflow.concurrency import Batcher
from judgeflow.llm.host import Host
from judgeflow.llm.protocol import Reply, Request, Sample
from judgeflow.reconstruct.cleaning import repetition
from judgeflow.reconstruct.judge import Case, Verdict

if TYPE_CHECKING:
    from judgeflow.local.encoder import Encoder
    from judgeflow.local.entailment import Entailment

Scores = dict[str, list[float]]
"""By name, a score for each candidate."""

EMBEDDER = "sentence-transformers/all-mpnet-base-v2"
REVISION = "e8c3b32edf5434bc2275fc9bab85f82640a19130"
NLI = "cross-encoder/nli-MiniLM2-L6-H768"
NLI_REVISION = "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d"
# Chosen on 100 held-out tweets by scripts/measure_generator.py; likelihood added little.
WEIGHTS = {
    "agreement": 1.0,
    "closeness to the tweet": 1.0,
    "repetition of the tweet": -0.3,
    "conflict": -0.3,
}
WITNESSES = 8  # the most texts that a candidate is checked against
CASES_A_BATCH = 32


def local_judge() -> Host:
    return Host(LocalJudge, [EMBEDDER, REVISION, NLI, NLI_REVISION, WEIGHTS])


def witnesses(case: Case, candidate: str) -> list[str]:
    """The tweet, and the other candidates that were sampled most often."""
    by_count = sorted(zip(case.counts, case.candidates, strict=True), reverse=True)
    return [case.tweet, *(text for _, text in by_count if text != candidate)][:WITNESSES]


def verdict(scores: Scores) -> Verdict:
    totals = [
        sum(weight * scores[name][index] for name, weight in WEIGHTS.items())
        for index in range(len(scores["agreement"]))
    ]
    order = sorted(range(len(totals)), key=lambda index: -totals[index])
    parts = ", ".join(f"{name} {scores[name][order[0]]:.2f}" for name in WEIGHTS)
    return Verdict(
        rationale=f"Scored {totals[order[0]]:.3f} against the runner-up's"
        f" {totals[order[1]]:.3f}: {parts}.",
        ranking=[index + 1 for index in order],
    )


class LocalJudge:
    def __init__(self) -> None:
        self._batcher = Batcher(self.measure, CASES_A_BATCH)

    @cached_property
    def _encoder(self) -> "Encoder":
        from judgeflow.local.encoder import Encoder

        return Encoder(EMBEDDER, revision=REVISION)

    @cached_property
    def _entailment(self) -> "Entailment":
        from judgeflow.local.entailment import Entailment

        return Entailment(NLI, revision=NLI_REVISION)

    def measure(self, cases: list[Case]) -> list[Scores]:
        texts = list({text: None for case in cases for text in (case.tweet, *case.candidates)})
        vectors = self._encoder.embed(texts)
        # Vectors put a sentence beside its own negation, so a second model looks for those.
        pairs = [(w, c) for case in cases for c in case.candidates for w in witnesses(case, c)]
        chances = self._entailment.probabilities(pairs)[:, self._entailment.contradiction]
        contradicts = dict(zip(pairs, chances.tolist(), strict=True))

        def scores(case: Case) -> Scores:
            tweet = vectors[texts.index(case.tweet)]
            own = vectors[[texts.index(text) for text in case.candidates]]
            return {
                "agreement": (own @ own.T @ case.counts / sum(case.counts)).tolist(),
                "closeness to the tweet": (own @ tweet).tolist(),
                "repetition of the tweet": [repetition(c, case.tweet) for c in case.candidates],
                "conflict": [
                    fmean(contradicts[w, c] for w in witnesses(case, c)) for c in case.candidates
                ],
            }

        return [scores(case) for case in cases]

    async def complete(self, model: str, request: Request, indices: Sequence[int]) -> Reply:
        scores = await self._batcher.submit(Case.model_validate_json(request.user))
        return Reply([Sample(verdict(scores).model_dump_json())], f"scores on {EMBEDDER} and {NLI}")

    async def close(self) -> None:
        """There is no connection to close."""
