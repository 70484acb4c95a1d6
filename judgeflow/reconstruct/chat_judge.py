"""The judge that asks a chat model to rank the candidates."""

import random
from collections.abc import Iterator, Sequence

from judgeflow.concurrency import settle
from judgeflow.llm.chain import Attempt
from judgeflow.llm.model import Model
from judgeflow.llm.protocol import Declined, Failure, Paused, Request, Sample
from judgeflow.reconstruct.doubts import DISAGREE, differ_in_wording
from judgeflow.reconstruct.judge import UNOPPOSED, Verdict
from judgeflow.reconstruct.prompts import Prompts
from judgeflow.reconstruct.refusals import is_refusal
from judgeflow.reconstruct.verdicts import Reply, parse_verdict
from judgeflow.records import Argument, Candidate, Judgement


def shuffled(candidates: Sequence[Candidate], tweet: str) -> list[str]:
    """An order that depends on the tweet, and says nothing of where a candidate came from."""
    order = sorted(candidate.text for candidate in candidates)
    random.Random(tweet).shuffle(order)
    return order


def merge(rankings: Sequence[Sequence[str]]) -> list[str]:
    """By the sum of places. A tie goes to the first ranking."""
    return sorted(rankings[0], key=lambda text: sum(each.index(text) for each in rankings))


class ChatJudge:
    def __init__(self, model: Model, prompts: Prompts, orders: int, as_given: bool) -> None:
        """`as_given` shows the candidates once, in the order in which they come."""
        self.name = self.description = model.name
        self.identity = model.host.identity
        self._model, self._prompts, self._orders = model, prompts, 1 if as_given else orders
        self._as_given = as_given

    async def rank(
        self, argument: Argument, candidates: tuple[Candidate, ...]
    ) -> Attempt[Verdict | None]:
        shown = (
            [c.text for c in candidates] if self._as_given else shuffled(candidates, argument.text)
        )
        if len(shown) == 1:
            return Attempt(self.name, Verdict(tuple(shown), UNOPPOSED))
        orders = [shown, shown[::-1]][: self._orders]
        attempts = await settle(self._ask(argument, order) for order in orders)
        requests = frozenset(key for attempt in attempts for key in attempt.requests)
        if failure := next((each.failure for each in attempts if each.failure), None):
            return Attempt(self.name, None, requests, failure)
        replies = [(order, a.value) for order, a in zip(orders, attempts, strict=True) if a.value]
        return Attempt(self.name, self._verdict(replies, candidates), requests)

    def _verdict(
        self, replies: list[tuple[list[str], Reply]], candidates: Sequence[Candidate]
    ) -> Verdict:
        rankings = [[order[number - 1] for number in reply.ranking] for order, reply in replies]
        contradicting = frozenset(
            text
            for order, reply in replies
            for number, text in enumerate(order, 1)
            if number in reply.contradicts
        )
        merged = sorted(merge(rankings), key=lambda text: text in contradicting)
        keenest = min(range(len(replies)), key=lambda index: rankings[index].index(merged[0]))
        reply = replies[keenest][1]
        doubts = reply.short_doubts() if rankings[keenest][0] == merged[0] else ()
        if differ_in_wording(merged[0], candidates):
            doubts += (DISAGREE,)
        disagreement = rankings[0][0] != rankings[1][0] if len(rankings) > 1 else None
        judgement = Judgement(model=self.name, rationale=reply.rationale, disagreement=disagreement)
        return Verdict(tuple(merged), judgement, contradicting, doubts)

    def _requests(self, argument: Argument, texts: list[str]) -> Iterator[Request]:
        """The first and then the re-ask, unless the cache shows that the first was in vain."""
        first = self._prompts.judge(argument, texts, again=False)
        if is_stored := self._model.has(first):
            yield first
        again = self._prompts.judge(argument, texts, again=True)
        if not (is_stored or self._model.has(again)):
            yield first
        yield again

    async def _ask(self, argument: Argument, texts: list[str]) -> Attempt[Reply | None]:
        parsed: dict[str, Reply | None] = {}

        def verdict_in(sample: Sample) -> Reply | None:
            if sample.finish == "stop" and sample.text not in parsed:
                parsed[sample.text] = parse_verdict(sample.text, len(texts), judged)
            return parsed.get(sample.text)

        def keep(sample: Sample) -> bool:
            return bool(verdict_in(sample)) or _is_refused(sample)

        judged = " ".join([argument.text, argument.context or "", *texts])
        asked: frozenset[str] = frozenset()
        try:
            for request in self._requests(argument, texts):
                asked |= {self._model.key(request)}
                (sample,) = await self._model.sample(request, [0], keep)
                if verdict := verdict_in(sample):
                    return Attempt(self.name, verdict, asked)
                if _is_refused(sample):
                    blocked = sample.finish == "blocked"
                    raise Declined(f"blocked ({sample.text})" if blocked else "refused")
                if sample.finish == "length":
                    raise Declined("cut short; raise judge.max_tokens")
            raise Declined("invalid verdict, also when asked again")
        except (Failure, Paused) as failure:
            return Attempt(self.name, None, asked, failure)


def _is_refused(sample: Sample) -> bool:
    return sample.finish == "blocked" or ("{" not in sample.text and is_refusal(sample.text))
