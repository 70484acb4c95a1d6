"""The judge that needs no network: it ranks by scores, and its rationale states them."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from judgeflow.concurrency import Batcher
from judgeflow.llm.host import Host
from judgeflow.llm.protocol import Reply, Request, Sample
from judgeflow.reconstruct.cleaning import repetition
from judgeflow.reconstruct.judge import Case, Verdict

if TYPE_CHECKING:
    from judgeflow.local.encoder import Encoder, Floats

EMBEDDER = "sentence-transformers/all-mpnet-base-v2"
REVISION = "e8c3b32edf5434bc2275fc9bab85f82640a19130"
# Chosen on 100 held-out tweets by scripts/measure_generator.py; likelihood added nothing.
WEIGHTS = {"agreement": 1.0, "closeness to the tweet": 1.0, "repetition of the tweet": -0.3}
CASES_A_BATCH = 32


def local_judge() -> Host:
    return Host(LocalJudge, [EMBEDDER, REVISION, WEIGHTS])


def measure(case: Case, tweet: "Floats", candidates: "Floats") -> dict[str, list[float]]:
    """Each candidate's scores, from the vectors of the tweet and of the candidates."""
    return {
        "agreement": (candidates @ candidates.T @ case.counts / sum(case.counts)).tolist(),
        "closeness to the tweet": (candidates @ tweet).tolist(),
        "repetition of the tweet": [repetition(text, case.tweet) for text in case.candidates],
    }


def verdict(scores: dict[str, list[float]]) -> Verdict:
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
        self._batcher = Batcher(self._judge, CASES_A_BATCH)

    @cached_property
    def _encoder(self) -> "Encoder":
        from judgeflow.local.encoder import Encoder

        return Encoder(EMBEDDER, revision=REVISION)

    def _judge(self, cases: list[Case]) -> list[Verdict]:
        texts = list({text: None for case in cases for text in (case.tweet, *case.candidates)})
        vectors = self._encoder.embed(texts)
        return [
            verdict(
                measure(
                    case,
                    vectors[texts.index(case.tweet)],
                    vectors[[texts.index(text) for text in case.candidates]],
                )
            )
            for case in cases
        ]

    async def complete(self, model: str, request: Request, indices: Sequence[int]) -> Reply:
        answer = await self._batcher.submit(Case.model_validate_json(request.user))
        return Reply([Sample(answer.model_dump_json())], f"scores on {EMBEDDER}")

    async def close(self) -> None:
        """There is no connection to close."""
