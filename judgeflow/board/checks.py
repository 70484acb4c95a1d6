"""Read fact-checks: a desk's table, ClaimReview JSON, or a reply of Google's search for them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from judgeflow.errors import UserError
from judgeflow.posts.documents import DOCUMENTS, read_documents
from judgeflow.posts.record import cell, dig, key, listed
from judgeflow.posts.rows import MAX_TEXT, Columns, plain_rows
from judgeflow.posts.source import sources

FIELDS = ("id", "claim", "title", "url", "rating", "date")
HOLDERS = ("dataFeedElement", "item", "@graph", "claims", "checks", "data")
QUOTES = re.compile("[\"'‘’“”]")

Fields = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Check:
    id: str
    claim: str
    title: str | None
    url: str | None
    rating: str | None
    date: str | None

    @property
    def text(self) -> str:
        return f"{self.claim} {self.title or ''}".strip()[:MAX_TEXT]


def read_checks(paths: Sequence[Path]) -> list[Check]:
    """One without an id gets its place in its file. Of rows that say the same, the first stands."""
    checks: dict[tuple[str, ...], Check] = {}
    for path in paths:
        found = 0
        for number, fields in enumerate(_records(path), 1):
            id, claim, *rest = (cell(fields.get(name)).strip() for name in FIELDS)
            if claim:
                check = Check(id or str(number), claim[:MAX_TEXT], *(each or None for each in rest))
                said = tuple(QUOTES.sub("", each) for each in (claim, *rest))
                checks.setdefault(said, check)
                found += 1
        if not found:
            raise UserError(
                f"{path} holds no fact-checks: it needs a `claim` column, or ClaimReview"
            )
    return list(checks.values())


def _records(path: Path) -> Iterator[Fields]:
    source = sources(path)[0]
    if source.suffix in (*DOCUMENTS, ".jsonld"):
        try:
            yield from (fields for each in read_documents(source) for fields in _reviews(each))
        except RecursionError:
            raise UserError(f"{path} is nested too deeply to be a file of fact-checks") from None
        return
    for row in plain_rows(path, Columns(text="claim")):
        if row.get("claim") is None:
            raise row.missing("claim", ("claim",))
        yield row.cells


def _reviews(item: Any) -> Iterator[Fields]:
    if isinstance(item, list):
        yield from (fields for each in item for fields in _reviews(each))
    elif not isinstance(item, dict):
        return
    elif "claimReviewed" in item:
        rating = dig(listed(item.get("reviewRating")), 0)
        yield {
            "id": item.get("id"),
            "claim": dig(listed(item["claimReviewed"]), 0),
            "title": item.get("name") or item.get("headline"),
            "url": item.get("url"),
            "rating": dig(rating, "alternateName") or dig(rating, "name") or _on_a_scale(rating),
            "date": item.get("datePublished"),
        }
    elif "claimReview" in item:
        for review in listed(item["claimReview"]) or [{}]:
            names = {
                "title": "title",
                "url": "url",
                "rating": "textualRating",
                "date": "reviewDate",
            }
            yield {"claim": item.get("text")} | {ours: dig(review, n) for ours, n in names.items()}
    elif "claim" in map(key, item):
        yield {key(name): value for name, value in item.items()}
    else:
        yield from _reviews([item.get(name) for name in HOLDERS])


def _on_a_scale(rating: Any) -> str | None:
    value, best = dig(rating, "ratingValue"), dig(rating, "bestRating")
    return f"{value} of {best}" if value and best else None
