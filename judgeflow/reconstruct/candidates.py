"""Ask one generator for a tweet's scheme and its candidate sentences."""

from typing import Literal

from judgeflow.concurrency import settle
from judgeflow.config import GeneratorConfig
from judgeflow.llm.model import Model
from judgeflow.llm.protocol import Declined, Request, Sample
from judgeflow.reconstruct.cleaning import fault, unwrap, words
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.reconstruct.schemes import named_in
from judgeflow.records import Candidate, Rejection, Result, Role

Kind = Literal["scheme", "plain"]


class Generation:
    """One model's attempt at one row, which it fills in as far as it gets."""

    def __init__(
        self,
        model: Model,
        row: Result,
        role: Role | None,
        prompts: Prompts,
        config: GeneratorConfig,
    ) -> None:
        self._model, self._row, self._role = model, row, role
        self._prompts, self._config = prompts, config
        self.scheme = row.scheme
        self._drawn: dict[Kind, tuple[Request, range, list[Sample]]] = {}
        self.candidates: list[Candidate] = []

    async def run(self) -> None:
        """Raises a `Failure` unless all samples arrived and at least one is a candidate."""
        for turn in range(2):
            self._drawn = {}
            try:
                await settle([self._conditioned(turn), self._plain(turn)])
            finally:
                self._sift()
            if self.candidates:
                return
            self._give_up_if_stopped()
        reasons = dict.fromkeys(rejection.reason for rejection in self._row.rejected)
        raise Declined(f"no usable candidate ({', '.join(reasons)})")

    async def _plain(self, turn: int) -> None:
        config = self._config
        await self._draw("plain", None, config.plain_samples, config.plain_temperature, turn)

    async def _conditioned(self, turn: int) -> None:
        config = self._config
        if config.scheme_samples and not self.scheme and not turn:
            request = self._prompts.choose_scheme(self._row.text)
            (reply,) = await self._model.sample(request, [0], self._row.requests)
            if reply.finish == "blocked":
                raise Declined(f"blocked ({reply.text})")
            self.scheme = named_in(reply.text, self._prompts.schemes)
        count, temperature = config.scheme_samples, config.scheme_temperature
        await self._draw("scheme", self.scheme, count, temperature, turn)

    async def _draw(
        self, kind: Kind, scheme: str | None, count: int, temperature: float, turn: int
    ) -> None:
        if count:
            request = self._prompts.generate(self._row.text, self._role, scheme, temperature)
            indices = range(turn * count, (turn + 1) * count)
            samples = await self._model.sample(request, indices, self._row.requests)
            self._drawn[kind] = request, indices, samples

    def _sift(self) -> None:
        """Clean the samples and merge duplicates, in an order that arrival does not change."""
        limits = self._config.min_words, self._config.max_words
        distinct: dict[tuple[str, ...], Candidate] = {}
        for kind, (request, _, samples) in sorted(self._drawn.items(), reverse=True):
            for sample in samples:
                text = unwrap(sample.text)
                stopped = {"length": "cut short", "blocked": "blocked"}.get(sample.finish)
                if reason := stopped or fault(text, self._row.text, *limits):
                    self._row.rejected.append(Rejection(text=sample.text, reason=reason))
                elif twin := distinct.get(words(text)):
                    twin.count += 1
                else:
                    distinct[words(text)] = Candidate(
                        text=text,
                        prompt=kind if self.scheme else "plain",
                        temperature=request.temperature,
                        model=self._model.name,
                    )
        self.candidates = list(distinct.values())

    def _give_up_if_stopped(self) -> None:
        """More samples will not help if the host let none of them finish."""
        every = [sample for _, _, samples in self._drawn.values() for sample in samples]
        if any(sample.finish == "stop" for sample in every):
            return
        if blocked := [sample for sample in every if sample.finish == "blocked"]:
            raise Declined(f"blocked ({blocked[0].text})")
        if self._model.sender.host.config:  # a host may do better next time; a local model won't
            for request, indices, _ in self._drawn.values():
                self._model.forget(request, indices)
        raise Declined("cut short; raise generator.max_tokens")
