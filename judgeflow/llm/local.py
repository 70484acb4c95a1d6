"""A language model on this machine, as a provider. torch loads with the first request."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from judgeflow.concurrency import Batcher
from judgeflow.llm.protocol import Declined, Reply, Request, Sample
from judgeflow.llm.weights import Weights

if TYPE_CHECKING:
    from judgeflow.local.language_model import LanguageModel

Job = tuple[Request, Sequence[int]]

REQUESTS_A_BATCH = 16


class LocalProvider:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._batcher = Batcher(self._answer, REQUESTS_A_BATCH)

    @cached_property
    def _model(self) -> "LanguageModel":
        from judgeflow.local.language_model import LanguageModel

        return LanguageModel.for_inference(self._weights)

    def _answer(self, jobs: list[Job]) -> list[list[Sample]]:
        return self._model.answer(jobs)

    async def complete(self, model: str, request: Request, indices: Sequence[int]) -> Reply:
        samples = await self._batcher.submit((request, indices), like=request.user)
        if not samples:
            raise Declined("the text is too long for the local model")
        return Reply(samples, self._weights.describe())

    async def close(self) -> None:
        """There is no connection to close."""
