"""Give each judge cases with a known best answer, in both orders."""

import csv
from collections import Counter
from contextlib import closing
from dataclasses import dataclass, field

from judgeflow.concurrency import block_on, settle
from judgeflow.config import Config
from judgeflow.files import PACKAGE, read_text
from judgeflow.llm.roster import Mode, Roster
from judgeflow.progress import Progress
from judgeflow.reconstruct.judge import Judge
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import Argument, Candidate, Role
from judgeflow.running import stages
from judgeflow.store.cache import Cache

CASES = PACKAGE / "bundled" / "judge_cases.csv"
KINDS = ("best", "reversal", "restatement", "invention")


@dataclass
class Outcome:
    judge: str
    picks: Counter[str] = field(default_factory=Counter)
    """By kind of candidate, over both orders."""
    places: Counter[int] = field(default_factory=Counter)
    changed: int = 0
    """Cases in which the two orders had different winners."""
    failures: list[str] = field(default_factory=list)


def cases() -> list[dict[str, str]]:
    return list(csv.DictReader(read_text(CASES).splitlines()))


def try_judges(config: Config, progress: Progress, mode: Mode) -> tuple[list[Outcome], Roster]:
    async def work() -> tuple[list[Outcome], Roster]:
        with closing(Cache(config.cache, progress)) as cache:
            roster = Roster(config, cache, progress, mode)
            judges = stages.judges(config, Prompts(config), roster, as_given=True)
            try:
                return [await _try(judge) for judge in judges], roster
            finally:
                await roster.close()

    return block_on(work())


async def _try(judge: Judge) -> Outcome:
    outcome = Outcome(judge.name)

    async def ask(case: dict[str, str], order: tuple[str, ...]) -> str | None:
        role: Role = "premise" if case["role"] == "premise" else "conclusion"
        texts = [case[kind] for kind in order]
        shown = tuple(Candidate(text=t, prompt="plain", temperature=0, model="") for t in texts)
        attempt = await judge.rank(Argument(case["post"], role), shown)
        if not attempt.value:
            outcome.failures.append(str(attempt.failure))
            return None
        place = texts.index(attempt.value.ranking[0])
        outcome.picks[order[place]] += 1
        outcome.places[place] += 1
        return order[place]

    async def both_ways(number: int, case: dict[str, str]) -> None:
        turn = number % len(KINDS)  # so that the best is in each place equally often
        order = KINDS[turn:] + KINDS[:turn]
        first, second = await settle([ask(case, order), ask(case, order[::-1])])
        outcome.changed += bool(first and second and first != second)

    await settle(both_ways(*each) for each in enumerate(cases()))
    return outcome
