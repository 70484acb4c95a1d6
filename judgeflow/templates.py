"""The prompts' Jinja templates: the user's, an adapter's or the shipped ones, in a sandbox."""

import re
import traceback
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, TemplateSyntaxError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from judgeflow.errors import UserError
from judgeflow.files import read_text, shipped
from judgeflow.text import own_words

TRIAL = "A trial tweet."


def inert(text: str) -> str:
    """Text that can neither close its fence nor spell a chat model's special tokens."""
    return re.sub(r"<(?=\s*/|[|｜A-Za-z]|\s+(?i:tweet))", "‹", text)


def fence(text: str) -> str:
    return f"<tweet>\n{inert(text.strip())}\n</tweet>"


def before_tweet(prompt: str, *blocks: str) -> str:
    """Put in from outside, so that the blocks reach a user's own template too."""
    at = max(prompt.rfind("<tweet>"), 0)
    return prompt[:at] + "".join(f"{block}\n\n" for block in blocks if block) + prompt[at:]


class Templates:
    def __init__(
        self, names: Iterable[str], folder: Path, tuned_on: Mapping[str, str] | None = None
    ) -> None:
        """A template that the user has edited in `folder` wins, then one in `tuned_on`."""
        self.sources: dict[str, str] = {}
        self.changed: dict[str, str] = {}
        """The sources that are not the shipped ones."""
        self._places: dict[str, str] = {}
        for name in names:
            original = read_text(shipped("prompts") / name)
            path = folder / name if (folder / name).exists() else shipped("prompts") / name
            source, place = read_text(path), str(path)
            if source == original and tuned_on and name in tuned_on:
                source, place = tuned_on[name], f"the adapter's {name}"
            self.sources[name], self._places[name] = source, place
            if source != original:
                self.changed[name] = source
        self._jinja = ImmutableSandboxedEnvironment(
            loader=FunctionLoader(self._load),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
        )
        self._jinja.filters.update(fence=fence, inert=inert, own_words=own_words)

    def render(self, name: str, **values: Any) -> str:
        """Render `TRIAL` first, so that a broken template stops a run before anything is spent.

        Pass plain data alone: the sandbox would let a template call an object's methods.
        """
        place = self._places[name]
        try:
            text = self._jinja.get_template(name).render(values).strip()
        except TemplateSyntaxError as error:
            raise UserError(f"{error.filename}, line {error.lineno}: {error.message}") from None
        except Exception as error:  # a user's template can raise anything
            frames = traceback.extract_tb(error.__traceback__)
            line = next((frame.lineno for frame in frames[::-1] if frame.filename == place), 1)
            raise UserError(f"{place}, line {line}: {error}") from None
        if values.get("tweet") is TRIAL and TRIAL not in text:
            raise UserError(f"{place} leaves out the tweet: {{{{ tweet | fence }}}}")
        return text

    def _load(self, name: str) -> tuple[str, str, None] | None:
        return (self.sources[name], self._places[name], None) if name in self.sources else None
