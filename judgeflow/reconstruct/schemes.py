"""Walton's argumentation schemes: one TOML file each, named after its id."""

import re
from collections.abc import Collection
from pathlib import Path

from pydantic import Field

from judgeflow.files import Strict, read_toml, shipped


class Example(Strict):
    tweet: str
    unsaid: str


class Scheme(Strict):
    name: str
    summary: str
    premises: list[str] = Field(min_length=1)
    conclusion: str
    critical_questions: list[str]
    example: Example


def scheme_files(folder: Path) -> dict[str, Path]:
    """The shipped schemes, with the user's files added or in their place."""
    sources = shipped("walton_schemes"), folder
    paths = {path.stem: path for source in sources for path in source.glob("[!.]*.toml")}
    return dict(sorted(paths.items()))


def load_schemes(folder: Path) -> dict[str, Scheme]:
    return {name: read_toml(path, Scheme) for name, path in scheme_files(folder).items()}


def named_in(reply: str, ids: Collection[str]) -> str | None:
    """The scheme that a reply names: the first that it mentions, and the longest if two tie."""

    def spaced(text: str) -> str:
        return f" {' '.join(re.findall(r'[a-z0-9]+', text.lower()))} "

    text = spaced(reply).replace(" for example ", " ")
    places = [(text.find(spaced(name)), -len(name), name) for name in ids if spaced(name) in text]
    return min(places)[2] if places else None
