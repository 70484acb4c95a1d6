"""Ask one judge to rank a row's candidates."""

import random
import re
from collections.abc import Sequence

from pydantic import BaseModel, StrictInt, ValidationError

from judgeflow.concurrency import settle
from judgeflow.config import LOCAL
from judgeflow.llm.model import Model
from judgeflow.llm.protocol import Declined, Request, Sample
from judgeflow.reconstruct.cleaning import is_refusal
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.records import Candidate, Judgement, Result, Role

CODE_FENCE = re.compile(r"\A```(?:json)?|```\Z", re.IGNORECASE)


class Verdict(BaseModel):
    rationale: str
    ranking: list[StrictInt]


class Case(BaseModel):
    """What the local judge gets in place of a prompt."""

    tweet: str
    candidates: list[str]
    counts: list[int]


def parse_verdict(reply: str, count: int) -> Verdict | None:
    """The whole reply must be the verdict, so that one quoted from a tweet is never taken."""
    text = CODE_FENCE.sub("", reply.strip())
    try:
        verdict = Verdict.model_validate_json(text)
    except ValidationError:
        return None
    conflicting = len(re.findall(r'(?<!\\)"ranking"\s*:', text)) > 1
    complete = sorted(verdict.ranking) == list(range(1, count + 1))
    return verdict if complete and verdict.rationale.strip() and not conflicting else None


def shuffled(candidates: Sequence[Candidate], tweet: str) -> list[Candidate]:
    """An order that depends on the tweet, and says nothing of where a candidate came from."""
    order = sorted(candidates, key=lambda candidate: candidate.text)
    random.Random(tweet).shuffle(order)
    return order


def merge(rankings: Sequence[Sequence[str]]) -> list[str]:
    """By the sum of places. A tie goes to the first ranking."""
    return sorted(rankings[0], key=lambda text: sum(each.index(text) for each in rankings))


async def judge(
    model: Model, row: Result, role: Role | None, prompts: Prompts, orders: int
) -> Judgement:
    """Put the row's candidates in rank order, and return why."""
    shown = shuffled(row.candidates, row.text)
    both = orders == 2 and model.name != LOCAL  # the local judge's scores ignore the order
    answers = await settle(
        _ask(model, row, role, prompts, order) for order in [shown, shown[::-1]][: 1 + both]
    )
    merged = merge([ranking for ranking, _ in answers])
    row.candidates.sort(key=lambda candidate: merged.index(candidate.text))
    _, rationale = min(answers, key=lambda answer: answer[0].index(merged[0]))
    disagreement = answers[0][0][0] != answers[1][0][0] if both else None
    return Judgement(model=model.name, rationale=rationale, disagreement=disagreement)


async def _ask(
    model: Model, row: Result, role: Role | None, prompts: Prompts, shown: list[Candidate]
) -> tuple[list[str], str]:
    texts = [candidate.text for candidate in shown]
    if model.name == LOCAL:
        case = Case(tweet=row.text, candidates=texts, counts=[each.count for each in shown])
        requests = [Request("", case.model_dump_json(), 0.0, 0)]
    else:
        requests = [
            prompts.judge(row.text, role, row.scheme, texts, again) for again in (False, True)
        ]
        if model.has(requests[1]):  # the first reply was invalid, and so was not stored
            del requests[0]

    def verdict_in(sample: Sample) -> Verdict | None:
        return parse_verdict(sample.text, len(texts)) if sample.finish == "stop" else None

    def refused(sample: Sample) -> bool:
        return sample.finish == "blocked" or ("{" not in sample.text and is_refusal(sample.text))

    for request in requests:
        (reply,) = await model.sample(
            request, [0], row.requests, keep=lambda each: bool(verdict_in(each)) or refused(each)
        )
        if verdict := verdict_in(reply):
            return [texts[number - 1] for number in verdict.ranking], verdict.rationale
        if refused(reply):
            raise Declined(f"blocked ({reply.text})" if reply.finish == "blocked" else "refused")
        if reply.finish == "length":
            raise Declined("cut short; raise judge.max_tokens")
    raise Declined("invalid verdict, also when asked again")
