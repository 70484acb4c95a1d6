"""What any judge is given, and what it gives back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from judgeflow.config import UNJUDGED
from judgeflow.llm.chain import Attempt, in_turn
from judgeflow.reconstruct.candidates import Draft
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
    """The candidate that was written most often wins, whatever it says."""

    name = description = UNJUDGED
    identity: object = None

    async def rank(
        self, argument: Argument, candidates: tuple[Candidate, ...]
    ) -> Attempt[Verdict | None]:
        ranking = tuple(each.text for each in sorted(candidates, key=lambda each: -each.count))
        commonest = Judgement(model=None, rationale="The commonest candidate; no judge was asked.")
        return Attempt(self.name, Verdict(ranking, commonest if ranking[1:] else UNOPPOSED))


async def judge(
    judges: Sequence[Judge], argument: Argument, draft: Draft
) -> list[Attempt[Verdict | None]]:
    """Down the chain."""
    argument = replace(argument, scheme=draft.scheme)
    return await in_turn(judges, lambda each: each.rank(argument, draft.candidates))
