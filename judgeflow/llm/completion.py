"""A chat completion as hosts really send it. The SDK's own types are not validated."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel

from judgeflow.llm.markup import final_text
from judgeflow.llm.protocol import Bill, Sample
from judgeflow.llm.wire import amount, choice_probabilities


class Part(BaseModel, extra="allow"):
    type: str = "text"
    text: str | None = None


class Message(BaseModel):
    content: str | list[Part | str] | None = None
    refusal: str | None = None
    reasoning: Any = None
    reasoning_content: Any = None

    def text(self) -> str:
        if not isinstance(self.content, list):
            return self.content or ""
        parts = [Part(text=part) if isinstance(part, str) else part for part in self.content]
        return "".join(part.text or "" for part in parts if part.type in ("text", "output_text"))

    def characters(self) -> int:
        return len(str(self.content or "")) + len(
            str(self.reasoning or self.reasoning_content or "")
        )


class Choice(BaseModel):
    message: Message | None = None
    finish_reason: str | None = None
    error: Any = None
    logprobs: Any = None

    def sample(self, choices: Sequence[str]) -> Sample | None:
        message = self.message or Message()
        if self.error or self.finish_reason == "error":
            return None
        if message.refusal or self.finish_reason in ("content_filter", "refusal"):
            return Sample("refused" if message.refusal else "content filter", "blocked")
        if self.finish_reason in ("length", "model_length", "max_tokens"):
            return Sample(final_text(message.text()), "length")
        return Sample(final_text(message.text()), "stop", self._probabilities(choices))

    def _probabilities(self, choices: Sequence[str]) -> dict[str, float] | None:
        if not (choices and self.logprobs):
            return None
        with suppress(LookupError, TypeError, AttributeError, ValueError):  # samples will do
            if "content" in self.logprobs:
                places = [
                    (each["token"], [(r["token"], r["logprob"]) for r in each["top_logprobs"]])
                    for each in self.logprobs["content"]
                ]
            else:  # Together
                rivals = (list(each.items()) for each in self.logprobs["top_logprobs"])
                places = list(zip(self.logprobs["tokens"], rivals, strict=True))
            return choice_probabilities(choices, places)
        return None


class Completion(BaseModel):
    choices: list[Choice] | None = None
    error: Any = None
    model: str | None = None
    usage: Any = None

    def samples(self, choices: Sequence[str]) -> list[Sample]:
        return [sample for each in self.choices or () if (sample := each.sample(choices))]

    def cause(self) -> Any:
        """The error that a host has put inside a 200."""
        return self.error or next((each.error for each in self.choices or () if each.error), None)

    def bill(self) -> Bill:
        usage, choices = self.usage, self.choices or []
        prompt = amount(usage, "prompt_tokens", "input_tokens", "promptTokens", "inputTokens")
        output = amount(
            usage, "completion_tokens", "output_tokens", "completionTokens", "outputTokens"
        )
        # Some hosts count thinking in the total alone.
        output = max(output, amount(usage, "total_tokens", "totalTokens") - prompt)
        return Bill(
            int(prompt),
            int(output),
            amount(usage, "cost", "estimated_cost"),
            sum(each.message.characters() for each in choices if each.message),
            any(each.finish_reason == "length" for each in choices),
        )
