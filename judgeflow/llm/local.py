"""A language model on this machine, as a provider. torch loads with the first request."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from judgeflow.concurrency import Batcher
from judgeflow.errors import OutOfMemory, UserError
from judgeflow.llm.pacing import PRIORITY
from judgeflow.llm.protocol import Declined, NotLoaded, Reply, Request, Sample, Unusable
from judgeflow.local.weights import Weights

if TYPE_CHECKING:
    from judgeflow.local.language_model import LanguageModel

Job = tuple[Request, Sequence[int]]


class LocalProvider:
    def __init__(self, weights: Weights) -> None:
        self._weights = weights
        self._batcher = Batcher(self._answer)

    @cached_property
    def _model(self) -> "LanguageModel | Unusable":
        from judgeflow.local import hub
        from judgeflow.local.language_model import LanguageModel

        try:
            self._weights.check()
            return LanguageModel.for_inference(self._weights)
        except (UserError, RuntimeError, MemoryError) as error:
            if hub.is_out_of_memory(error):
                return Unusable(f"there is not enough memory to load {self._weights.base}")
            if isinstance(error, UserError):
                return NotLoaded(str(error))
            raise

    def _answer(self, jobs: list[Job]) -> list[list[Sample]]:
        from judgeflow.local.sampling import answer

        if isinstance(model := self._model, Unusable):
            raise model.with_traceback(None)
        if max(len(model.prompt_tokens(ask.messages)) for ask, _ in jobs) > model.longest_prompt:
            raise Declined("the text is too long for the local model")
        if jobs[0][0].is_check:
            return self._check(model, [request for request, _ in jobs])
        wanted = [(request, request.seed_of(i) - 1) for request, indices in jobs for i in indices]
        try:
            samples = (
                Sample(a.text, "length" if a.cut_short else "stop", a.probabilities, a.likelihood)
                for a in answer(model, wanted)
            )
        except OutOfMemory as error:
            raise Declined(str(error)) from None
        return [[next(samples) for _ in indices] for _, indices in jobs]

    def _check(self, model: "LanguageModel", requests: list[Request]) -> list[list[Sample]]:
        from safetensors.torch import load_file

        from judgeflow.local.checking import scores

        chances = scores(
            model, load_file(str(self._weights.checker)), [r.messages for r in requests]
        )
        return [[Sample(f"{each:.3f}", probabilities={"fair": round(each, 3)})] for each in chances]

    async def complete(self, model: str, request: Request, indices: Sequence[int]) -> Reply:
        # Rounding depends on what shares a batch, so only related requests ever share one.
        batch, place = request.batch or request.user, (request.temperature, indices[0])
        samples = await self._batcher.submit((request, indices), batch, (PRIORITY.get(), *place))
        return Reply(samples, self._weights.describe())

    async def close(self) -> None:
        """There is no connection to close."""
