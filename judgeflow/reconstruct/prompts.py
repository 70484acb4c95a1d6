"""Task 2's requests. Running and fine-tuning both come through here."""

from collections.abc import Mapping, Sequence
from itertools import product

from judgeflow.config import Config
from judgeflow.examples import Examples
from judgeflow.llm.protocol import Extras, Request
from judgeflow.reconstruct.schemes import load_schemes
from judgeflow.records import ROLES, Argument
from judgeflow.store.files import digest
from judgeflow.templates import TRIAL, Templates, before_tweet

TEMPLATES = ("system.j2", "choose_scheme.j2", "generate.j2", "judge.j2", "doubts.j2", "context.j2")
NUMBERS = {"type": "array", "items": {"type": "integer"}}
VERDICT_SCHEMA = {
    "type": "object",
    "properties": {"rationale": {"type": "string"}, "ranking": NUMBERS},
    "required": ["rationale", "ranking"],
}
DOUBT_FIELDS = {"contradicts": NUMBERS, "doubts": {"type": "array", "items": {"type": "string"}}}


class Prompts:
    def __init__(
        self,
        config: Config,
        tuned_on: Mapping[str, str] | None = None,
        examples: Examples | None = None,
    ) -> None:
        """`tuned_on` holds an adapter's own templates."""
        self.schemes = load_schemes(config.schemes)
        self._schemes = {name: scheme.model_dump() for name, scheme in self.schemes.items()}
        self.examples, self._seed = examples, config.seed
        self.templates = Templates(TEMPLATES, config.prompts, tuned_on)
        self.generator, self._judge = config.generator, config.judge
        self._system = self.templates.render("system.j2")
        self._doubts = Extras(self.templates.render("doubts.j2"), DOUBT_FIELDS)
        self._try_every_branch()

    def identity(self) -> str:
        return digest(self.templates.sources, self._schemes)

    def choose_scheme(self, tweet: str) -> Request:
        user = self.templates.render("choose_scheme.j2", tweet=tweet, schemes=self._schemes)
        limit = self.generator.max_tokens
        return Request(self._system, user, 0.0, limit, choices=tuple(self.schemes))

    def generate(self, argument: Argument, temperature: float = 0.0) -> Request:
        limits = {"min_words": self.generator.min_words, "max_words": self.generator.max_words}
        user = self._render("generate.j2", argument, **limits)
        if self.examples:
            user = before_tweet(user, self.examples.text_for(argument.text, "write"))
        batch, limit = (
            f"{argument.role} {argument.context} {argument.text}",
            self.generator.max_tokens,
        )
        return Request(self._system, user, temperature, limit, batch=batch, seed=self._seed)

    def judge(self, argument: Argument, texts: Sequence[str], again: bool) -> Request:
        user = self._render("judge.j2", argument, candidates=texts, again=again)
        limit = self._judge.max_tokens
        return Request(self._system, user, 0.0, limit, VERDICT_SCHEMA, extras=self._doubts)

    def _render(self, name: str, argument: Argument, **values: object) -> str:
        scheme = self._schemes[argument.scheme] if argument.scheme else None
        text = self.templates.render(
            name, tweet=argument.text, role=argument.role, scheme=scheme, **values
        )
        if not argument.context:
            return text
        return before_tweet(text, self.templates.render("context.j2", context=argument.context))

    def _try_every_branch(self) -> None:
        self.choose_scheme(TRIAL)
        schemes = [None, next(iter(self.schemes))]
        for role, scheme, again in product([None, *ROLES.values()], schemes, [False, True]):
            self.generate(Argument(TRIAL, role, scheme, TRIAL))
            self.judge(Argument(TRIAL, role, scheme), ["A.", "B."], again)
