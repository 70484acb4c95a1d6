"""`--detector llm`: a chat model labels each tweet."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterable, Sequence
from contextlib import aclosing

from judgeflow.concurrency import in_order
from judgeflow.config import Config
from judgeflow.detect.labelling import detection, without_text
from judgeflow.examples import Examples
from judgeflow.llm.chain import Attempt, in_turn
from judgeflow.llm.markup import final_text
from judgeflow.llm.model import Model
from judgeflow.llm.pacing import PRIORITY
from judgeflow.llm.protocol import Declined, Failure, Paused, Request, Sample
from judgeflow.records import Detection, DetectorInfo, Probabilities, Tweet
from judgeflow.templates import TRIAL, Templates, before_tweet

CHOICES = ("premise", "conclusion", "none")
CHOICE = re.compile(rf"(?<![a-z])({'|'.join(CHOICES)})\b")
VOTES = 5  # where a host gives no logprobs
PRIOR = 0.1  # votes for each label, since five that agree are not certainty
THRESHOLD = 0.5
AT_ONCE = 256


def choice_in(sample: Sample) -> str | None:
    """The label that a reply begins with, or else the only one that it names."""
    text = final_text(sample.text).lower()[:2000] if sample.finish == "stop" else ""
    named = CHOICE.findall(text)
    begins = re.match(rf"\W*(?:label\W+)?(?:implicit[ _])?({'|'.join(CHOICES)})(?! of)\b", text)
    return begins[1] if begins else named[0] if len(set(named)) == 1 else None


class ChatLabeller:
    def __init__(self, models: Sequence[Model], config: Config, examples: Examples | None) -> None:
        self._models, self._max_tokens = models, config.generator.max_tokens
        self._examples, self._seed = examples, config.seed
        self._templates = Templates(["system.j2", "detect.j2"], config.prompts)
        self._system = self._templates.render("system.j2")
        trial = self._request(TRIAL)
        self.identity: object = [model.key(trial) for model in models]
        names = ", then ".join(model.name for model in models)
        threshold = THRESHOLD if config.threshold is None else config.threshold
        self.about = DetectorInfo(name="llm", description=names, threshold=threshold)

    async def label(self, tweets: Iterable[Tweet]) -> AsyncGenerator[Detection, None]:
        async def numbered() -> AsyncIterator[tuple[int, Tweet]]:
            for each in enumerate(tweets):
                yield each

        async with aclosing(in_order(self._label, numbered(), AT_ONCE)) as rows:
            async for row in rows:
                yield row

    def _request(self, text: str) -> Request:
        user = self._templates.render("detect.j2", tweet=text)
        if self._examples:
            user = before_tweet(user, self._examples.text_for(text, "label"))
        return Request(
            self._system,
            user,
            1.0,
            self._max_tokens,
            choices=CHOICES,
            logprobs=True,
            seed=self._seed,
        )

    async def _label(self, numbered: tuple[int, Tweet]) -> Detection:
        place, tweet = numbered
        PRIORITY.set(place)
        if not tweet.text.strip():
            return without_text(tweet)
        request = self._request(tweet.text)
        *failed, last = await in_turn(self._models, lambda model: self._ask(model, request))
        if last.value:
            row = detection(tweet, last.value, self.about.threshold)
            keys = sorted(model.key(request) for model in self._models[: len(failed) + 1])
            return row.model_copy(
                update={"status": "fallback" if failed else "ok", "requests": keys}
            )
        doubt = f"not labelled, as {last.model} did not answer: {last.failure}"
        unknown = detection(tweet, Probabilities.of(0.5, 0.25, 0.25), 1.0)
        return unknown.model_copy(update={"status": "unfinished", "doubts": [*tweet.doubts, doubt]})

    async def _ask(self, model: Model, request: Request) -> Attempt[Probabilities | None]:
        def keep(sample: Sample) -> bool:
            return bool(choice_in(sample)) or sample.finish == "blocked"

        try:
            (first,) = await model.sample(request, [0], keep)
            if first.finish == "blocked":
                raise Declined(f"blocked ({first.text})")
            if first.probabilities and first.probabilities.get(choice_in(first) or ""):
                weights = {choice: first.probabilities[choice] + 1e-4 for choice in CHOICES}
            else:
                samples = [first, *await model.sample(request, range(1, VOTES), keep)]
                if not any(votes := [choice_in(sample) for sample in samples]):
                    raise Declined("it named no label")
                weights = {choice: votes.count(choice) + PRIOR for choice in CHOICES}
        except (Failure, Paused) as failure:
            return Attempt(model.name, None, failure=failure)
        shares = {name: round(each / sum(weights.values()), 6) for name, each in weights.items()}
        return Attempt(model.name, Probabilities.of(**shares))
