"""`--examples`: the labelled posts that are nearest to a post, for its prompts."""

import json
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from judgeflow.config import Config
from judgeflow.posts.read import read_training
from judgeflow.progress import Progress
from judgeflow.records import ROLES, Annotation
from judgeflow.store.files import digest
from judgeflow.templates import TRIAL, Templates
from judgeflow.text import own_words

TEMPLATE = "examples.j2"
NEAR_COPY = 0.7  # of the shorter post's words


def is_near_copy(one: str, other: str) -> bool:
    """Also a repost, a post that was cut short, and one that is quoted with a comment."""

    def words(text: str) -> set[str]:
        return set(re.findall(r"\w+", re.sub(r"^RT\b|@\w+|['’]", "", own_words(text)).casefold()))

    shorter, longer = sorted((words(one), words(other)), key=len)
    return len(shorter & longer) >= NEAR_COPY * len(shorter)


class Examples:
    """Nearness is by words, so that no model loads and every machine builds the same prompt."""

    def __init__(self, rows: Sequence[Annotation], config: Config) -> None:
        from judgeflow.search import WordIndex

        self._rows, self._count = rows, config.example_count
        self._index = WordIndex([row.text for row in rows] or [""])
        self.templates = Templates([TEMPLATE], config.prompts)
        self.text_for = lru_cache(maxsize=4096)(self._text_for)
        for task in ("label", "write"):
            self.text_for(TRIAL, task)

    def identity(self) -> str:
        return digest(self.as_json_lines(), self._count, self.templates.sources)

    def as_json_lines(self) -> str:
        fields = (
            {"tweet_text": row.text, "label": row.label, "proposition": _sentence(row)}
            for row in self._rows
        )
        return "".join(json.dumps(each) + "\n" for each in fields)

    def _text_for(self, post: str, task: str) -> str:
        """To `label` a post any example helps, and to `write` only one with a sentence."""
        nearest: list[Annotation] = []
        for place in (-self._index.scores(post).round(3)).argsort(stable=True)[: len(self._rows)]:
            row = self._rows[place]
            if task == "write" and not _sentence(row):
                continue
            if not any(is_near_copy(row.text, text) for text in (post, *(r.text for r in nearest))):
                nearest.append(row)
            if len(nearest) == self._count:
                break
        shown = [
            {"tweet": row.text, "label": ROLES.get(row.label, "none"), "unsaid": _sentence(row)}
            for row in nearest
        ]
        return self.templates.render(TEMPLATE, examples=shown, task=task) if shown else ""


def _sentence(row: Annotation) -> str:
    fitting = (each.text for each in row.references if each.role == ROLES.get(row.label, ""))
    return next(fitting, "")


def load_examples(config: Config, progress: Progress) -> Examples | None:
    if not config.examples:
        return None
    rows = read_training(Path(config.examples), progress=progress)
    return Examples([row for row in rows if row.text.strip()], config)
