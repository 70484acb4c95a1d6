"""Render the templates into requests. Running and fine-tuning both come through here."""

import re
import traceback
from itertools import product
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, TemplateSyntaxError
from jinja2.sandbox import SandboxedEnvironment

from judgeflow.config import Config
from judgeflow.errors import UserError
from judgeflow.files import read_text, shipped
from judgeflow.llm.protocol import Request
from judgeflow.reconstruct.schemes import load_schemes
from judgeflow.records import ROLES, Role
from judgeflow.storage import digest

TEMPLATES = ("system.j2", "choose_scheme.j2", "generate.j2", "judge.j2")
VERDICT_SCHEMA = {
    "type": "object",
    "properties": {
        "rationale": {"type": "string"},
        "ranking": {"type": "array", "items": {"type": "integer"}},
    },
    "required": ["rationale", "ranking"],
}


def inert(text: str) -> str:
    """Text that can neither close its fence nor spell a chat model's special tokens."""
    return re.sub(r"<(?=\s*/|[|｜A-Za-z]|\s+(?i:tweet))", "‹", text)


def fence(text: str) -> str:
    return f"<tweet>\n{inert(text.strip())}\n</tweet>"


class Prompts:
    def __init__(self, config: Config) -> None:
        self.schemes = load_schemes(config.schemes)
        self._generator, self._judge = config.generator, config.judge
        self._paths = {
            name: own if (own := config.prompts / name).exists() else shipped("prompts") / name
            for name in TEMPLATES
        }
        self._sources = {name: read_text(path) for name, path in self._paths.items()}
        self._jinja = SandboxedEnvironment(
            loader=FunctionLoader(self._load),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._jinja.filters.update(fence=fence, inert=inert)
        self._system = self._render("system.j2")
        self._try_every_branch()

    def identity(self) -> str:
        return digest(self._sources, {k: scheme.model_dump() for k, scheme in self.schemes.items()})

    def choose_scheme(self, tweet: str) -> Request:
        user = self._render("choose_scheme.j2", tweet=tweet, schemes=self.schemes)
        limit = self._generator.max_tokens
        return Request(self._system, user, 0.0, limit, choices=tuple(self.schemes))

    def generate(
        self, tweet: str, role: Role | None, scheme: str | None, temperature: float = 0.0
    ) -> Request:
        user = self._render(
            "generate.j2",
            tweet=tweet,
            role=role,
            scheme=self.schemes[scheme] if scheme else None,
            min_words=self._generator.min_words,
            max_words=self._generator.max_words,
        )
        return Request(self._system, user, temperature, self._generator.max_tokens)

    def judge(
        self, tweet: str, role: Role | None, scheme: str | None, texts: list[str], again: bool
    ) -> Request:
        user = self._render(
            "judge.j2",
            tweet=tweet,
            role=role,
            scheme=self.schemes[scheme] if scheme else None,
            candidates=texts,
            again=again,
        )
        return Request(self._system, user, 0.0, self._judge.max_tokens, schema=VERDICT_SCHEMA)

    def _load(self, name: str) -> tuple[str, str, None] | None:
        return (self._sources[name], str(self._paths[name]), None) if name in self._paths else None

    def _render(self, name: str, **values: Any) -> str:
        try:
            return self._jinja.get_template(name).render(values).strip()
        except TemplateSyntaxError as error:
            raise UserError(f"{error.filename}, line {error.lineno}: {error.message}") from None
        except Exception as error:  # a user's template can raise anything
            path = str(self._paths[name])
            frames = traceback.extract_tb(error.__traceback__)
            line = next((frame.lineno for frame in frames[::-1] if frame.filename == path), 1)
            raise UserError(f"{path}, line {line}: {error}") from None

    def _try_every_branch(self) -> None:
        """So that a broken template stops the run before anything is spent."""
        tweet = "A trial tweet."
        requests = [("choose_scheme.j2", self.choose_scheme(tweet))]
        schemes = [None, next(iter(self.schemes))]
        for role, scheme, again in product([None, *ROLES.values()], schemes, [False, True]):
            requests.append(("generate.j2", self.generate(tweet, role, scheme)))
            requests.append(("judge.j2", self.judge(tweet, role, scheme, ["A.", "B."], again)))
        for name, request in requests:
            if tweet not in request.user:
                raise UserError(
                    f"{self._paths[name]} leaves out the tweet: {{{{ tweet | fence }}}}"
                )
