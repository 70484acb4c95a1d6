"""Ask one generator for a tweet's scheme and its candidate sentences."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from judgeflow.concurrency import settle
from judgeflow.llm.chain import Attempt, in_turn
from judgeflow.llm.model import Model
from judgeflow.llm.protocol import Declined, Failure, Paused, Request, Sample
from judgeflow.reconstruct.cleaning import fault, unwrap, words
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.reconstruct.schemes import named_in
from judgeflow.records import Argument, Candidate, Rejection

Kind = Literal["scheme", "plain"]

ROUNDS = 2  # of samples, before a generator gives up
SURE_OF_SCHEME = 0.5
LONGEST_REJECTION = 2000  # characters that a row keeps; the cache has the rest


class AllRejected(Declined):
    """Samples came, and none was a candidate."""


@dataclass(frozen=True)
class Draft:
    scheme: str | None = None
    candidates: tuple[Candidate, ...] = ()
    rejected: tuple[Rejection, ...] = ()
    next_round: int = 0
    is_new: bool = False
    """Some of its samples were not in the cache."""


class Generator:
    def __init__(self, model: Model, prompts: Prompts) -> None:
        self.name, self.model, self.prompts = model.name, model, prompts
        self._config = prompts.generator

    async def write(self, argument: Argument, first_round: int = 0) -> Attempt[Draft]:
        """It fails unless all of a round's samples arrive, and at least one is a candidate."""
        attempt = await self._choose_scheme(argument)
        for number in range(first_round, first_round + ROUNDS):
            if attempt.failure or attempt.value.candidates:
                return attempt
            attempt = await self._draw(argument, attempt, number)
        if attempt.failure or attempt.value.candidates:
            return attempt
        reasons = dict.fromkeys(rejection.reason for rejection in attempt.value.rejected)
        return replace(attempt, failure=AllRejected(f"no usable candidate ({', '.join(reasons)})"))

    async def _choose_scheme(self, argument: Argument) -> Attempt[Draft]:
        if argument.scheme or not self._config.scheme_samples:
            return Attempt(self.name, Draft(argument.scheme))
        request = self.prompts.choose_scheme(argument.text)
        samples, failure = await self._sample(request, range(1))
        scheme = None
        for reply in samples:
            if reply.finish == "blocked":
                failure = Declined(f"blocked ({reply.text})")
            elif max((reply.probabilities or {"": 1}).values()) >= SURE_OF_SCHEME:
                scheme = named_in(reply.text, self.prompts.schemes)
        return Attempt(self.name, Draft(scheme), frozenset({self.model.key(request)}), failure)

    async def _draw(
        self, argument: Argument, so_far: Attempt[Draft], number: int
    ) -> Attempt[Draft]:
        config, before = self._config, so_far.value
        plans: list[tuple[Kind, str | None, int, float]] = [
            ("scheme", before.scheme, config.scheme_samples, config.scheme_temperature),
            ("plain", None, config.plain_samples, config.plain_temperature),
        ]
        orders = [
            (
                kind if scheme else "plain",
                self.prompts.generate(replace(argument, scheme=scheme), temperature),
                range(number * count, (number + 1) * count),
            )
            for kind, scheme, count, temperature in plans
            if count
        ]
        # Only a round that follows a fruitless one is ever asked its age.
        is_new = bool(before.rejected) and not self.model.has(orders[0][1], orders[0][2][0])
        replies = await settle(self._sample(request, indices) for _, request, indices in orders)
        drawn = [
            (kind, ask.temperature, sample)
            for (kind, ask, _), (samples, _) in zip(orders, replies, strict=True)
            for sample in samples
        ]
        candidates, rejected = self._sift(drawn, argument.text)
        failure = next((failure for _, failure in replies if failure), None)
        if all(sample.finish == "length" for *_, sample in drawn) and not failure:
            for _, request, indices in orders:  # a host may do better next time
                self.model.forget(request, indices)
        return Attempt(
            self.name,
            Draft(before.scheme, candidates, before.rejected + rejected, number + 1, is_new),
            so_far.requests | {self.model.key(request) for _, request, _ in orders},
            failure or _stopped([sample for *_, sample in drawn]),
        )

    async def _sample(
        self, request: Request, indices: range
    ) -> tuple[list[Sample], Failure | Paused | None]:
        try:
            return await self.model.sample(request, indices), None
        except (Failure, Paused) as failure:
            return [], failure

    def _sift(
        self, drawn: Sequence[tuple[Kind, float, Sample]], tweet: str
    ) -> tuple[tuple[Candidate, ...], tuple[Rejection, ...]]:
        """Clean the samples, and merge duplicates."""
        limits = self._config.min_words, self._config.max_words
        distinct: dict[tuple[str, ...], Candidate] = {}
        rejected = []
        for kind, temperature, sample in drawn:
            text = unwrap(sample.text)
            stopped = {"length": "cut short", "blocked": "blocked"}.get(sample.finish)
            if reason := stopped or fault(text, tweet, *limits):
                rejected.append(Rejection(text=sample.text[:LONGEST_REJECTION], reason=reason))
            elif twin := distinct.get(words(text)):
                distinct[words(text)] = twin.model_copy(update={"count": twin.count + 1})
            else:
                distinct[words(text)] = Candidate(
                    text=text,
                    prompt=kind,
                    temperature=temperature,
                    model=self.name,
                    likelihood=sample.likelihood,
                )
        return tuple(distinct.values()), tuple(rejected)


def _stopped(samples: Sequence[Sample]) -> Failure | None:
    """More samples will not help if the host let none of them finish."""
    if any(sample.finish == "stop" for sample in samples):
        return None
    if blocked := [sample for sample in samples if sample.finish == "blocked"]:
        return Declined(f"blocked ({blocked[0].text})")
    return Declined("cut short; raise generator.max_tokens")


async def generate(
    generators: Sequence[Generator], argument: Argument, rounds_used: Mapping[str, int]
) -> list[Attempt[Draft]]:
    """Down the chain. If all that it comes to is old samples, all rejected, it draws new ones."""
    start = dict(rounds_used)
    asked = generators
    attempts: list[Attempt[Draft]] = []

    async def write(generator: Generator) -> Attempt[Draft]:
        return await generator.write(argument, start.get(generator.name, 0))

    while asked:
        latest = await in_turn(asked, write)
        attempts = [old for old in attempts if all(old.model != a.model for a in latest)] + latest
        if not isinstance(latest[-1].failure, Failure):
            break
        stuck = [a for a in latest if isinstance(a.failure, AllRejected) and not a.value.is_new]
        start |= {attempt.model: attempt.value.next_round for attempt in stuck}
        asked = [each for each in generators if any(each.name == a.model for a in stuck)]
    return attempts
