"""Find the verdict in a judge's reply."""

import re
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, ValidationError, field_validator

from judgeflow.llm.markup import final_text
from judgeflow.reconstruct.cleaning import words

LONGEST_REPLY = 20_000  # characters
RANKING = re.compile(r"""(?<!\\)(?<!\w)["'“]?ranking["'”]?\s*:\s*\[([^\]]{0,400})\]""", re.I)
MOST_DOUBTS, LONGEST_DOUBT = 3, 100


class Reply(BaseModel):
    rationale: str
    ranking: list[int]
    contradicts: list[int] = []
    doubts: list[str] = []

    @field_validator("ranking", mode="before")
    @classmethod
    def _no_booleans(cls, ranking: Any) -> Any:
        return None if isinstance(ranking, list) and bool in map(type, ranking) else ranking

    @field_validator("contradicts", "doubts", mode="wrap")
    @classmethod
    def _optional(cls, value: Any, validate: Any) -> Any:
        """A fault in these does not void the ranking."""
        try:
            return validate(value if isinstance(value, list) else [value])
        except ValidationError:
            return []

    def short_doubts(self) -> tuple[str, ...]:
        told = (" ".join(doubt.split())[:LONGEST_DOUBT] for doubt in self.doubts)
        return tuple(doubt for doubt in told if doubt.lower() not in ("", "none"))[:MOST_DOUBTS]


def parse_verdict(reply: str, count: int, judged: str = "") -> Reply | None:
    """None unless there is just one, it ranks `count` candidates, and `judged` does not hold it."""
    text = final_text(reply)
    rankings = {tuple(re.findall(r"\w+", inside)) for inside in RANKING.findall(text)}
    if len(rankings) != 1 or "{" not in text or len(text) > LONGEST_REPLY:
        return None
    if not (verdict := _read(text)) or not verdict.rationale.strip():
        return None
    if sorted(verdict.ranking) != list(range(1, count + 1)):
        return None
    return None if _is_quoted(verdict, text, judged) else verdict


def _read(text: str) -> Reply | None:
    try:
        return Reply.model_validate_json(text)
    except ValidationError:
        import json_repair

    try:
        found = json_repair.loads(text[text.index("{") :])
    except (RecursionError, ValueError):
        return None
    for each in found if isinstance(found, list) else [found]:
        with suppress(ValidationError):
            if isinstance(each, dict):
                return Reply.model_validate({name.lower(): value for name, value in each.items()})
    return None


def _is_quoted(verdict: Reply, text: str, judged: str) -> bool:
    """A judge's own ranking may match a planted one by chance, but not with the same reason."""
    if "[" not in judged:
        return False
    planted = [re.findall(r"\w+", inside) for inside in RANKING.findall(judged)]
    if [str(number) for number in verdict.ranking] not in planted:
        return False
    has_prose = not text.strip().removeprefix("```json").strip("`\n ").startswith("{")
    return has_prose or " ".join(words(verdict.rationale)) in " ".join(words(judged))
