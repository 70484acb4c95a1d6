"""What any judge is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from judgeflow.config import UNJUDGED
from judgeflow.llm.chain import Attempt, in_turn
from judgeflow.reconstruct.candidates import Draft
from judgeflow.reconstruct.doubts import stems
from judgeflow.records import Argument, Candidate, Judgement


@dataclass(frozen=True)
class Verdict:
    ranking: tuple[str, ...]
    """The candidates' texts, best first."""
    judgement: Judgement
    contradicting: frozenset[str] = frozenset()
    """Those that say the opposite of the tweet. They come last."""
    doubts: tuple[str, ...] = ()
    """About the first."""

    @property
    def pick(self) -> str | None:
        return None if self.ranking[0] in self.contradicting else self.ranking[0]


class Judge(Protocol):
    name: str
    description: str
    identity: object
    """Whatever about it shapes a verdict."""

    async def rank(
        self, argument: Argument, candidates: tuple[Candidate, ...]
    ) -> Attempt[Verdict | None]: ...


UNOPPOSED = Judgement(model=None, rationale="The only candidate; no judge was asked.")


class NoJudge:
    """The consensus: the candidate written most often, and then the one most like the others."""

    name = description = UNJUDGED
    identity: object = None

    async def rank(
        self, argument: Argument, candidates: tuple[Candidate, ...]
    ) -> Attempt[Verdict | None]:
        def support(one: Candidate) -> tuple[int, float]:
            ours = stems(one.text)
            others = ((stems(other.text), other.count) for other in candidates)
            return one.count, sum(n * len(ours & s) / (len(ours | s) or 1) for s, n in others)

        ranking = tuple(each.text for each in sorted(candidates, key=support, reverse=True))
        consensus = Judgement(
            model=None, rationale="The consensus of the samples; no judge was asked."
        )
        return Attempt(self.name, Verdict(ranking, consensus if ranking[1:] else UNOPPOSED))


async def judge(
    judges: Sequence[Judge], argument: Argument, draft: Draft
) -> list[Attempt[Verdict | None]]:
    """Down the chain."""
    argument = replace(argument, scheme=draft.scheme)
    return await in_turn(judges, lambda each: each.rank(argument, draft.candidates))
