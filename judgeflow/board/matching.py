"""Find the fact-checks that may cover a post: by its words, by its meaning, then pair by pair."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from judgeflow.board.checks import Check
from judgeflow.board.linkage import CELLS
from judgeflow.board.models import Floats, Models
from judgeflow.board.records import Lead
from judgeflow.board.sources import Post
from judgeflow.detect.fusion import sigmoid
from judgeflow.text import own_words, spelt_out, without_links

SHORTLIST, KEPT = 10, 5
WORDS_AT_FIRST = 0.25  # beside a cosine, in choosing the shortlist
# The reranker is slow, so it reads only the checks that are close, and not far behind the closest.
CLOSE, NOT_FAR_BEHIND, UNREAD = 0.5, 0.3, -11.0
# These were fitted on CheckThat's training tweets; see scripts/measure_claims.py.
WEIGHTS = {"meaning": 11.5, "words": 2.55, "relevance": 0.15, "behind": -13.47}
BIAS = -9.86
LIKELY_FROM = 0.5
WORTH_ASKING, OPPOSITE_FROM = 0.1, 0.8


@dataclass(frozen=True)
class Query:
    statement: str
    wordings: list[str]

    @classmethod
    def of(cls, posts: Sequence[Post]) -> "Query":
        """A check may cover what any of them says, or what it leaves unsaid."""
        texts = (t for p in posts for t in (spelt_out(without_links(p.text)), p.proposition))
        return cls(
            posts[0].proposition or own_words(posts[0].text), [t for t in texts if t.strip()]
        )


def find_leads(
    queries: Sequence[Query], checks: Sequence[Check], models: Models
) -> list[list[Lead]]:
    """For each query its best few, best first."""
    wordings = list({text: None for query in queries for text in query.wordings})
    if not (checks and wordings):
        return [[] for _ in queries]
    places, signs = shortlists(wordings, checks, models)
    chances = sigmoid(signs @ np.array([*WEIGHTS.values()]) + BIAS)
    found = dict(zip(wordings, zip(places, chances.tolist(), strict=True), strict=True))

    def best(query: Query) -> list[tuple[int, float]]:
        scored = [each for text in query.wordings for each in zip(*found[text], strict=True)]
        highest = dict(sorted(scored, key=lambda each: each[1]))
        return sorted(highest.items(), key=lambda each: (-each[1], each[0]))[:KEPT]

    ranked = [(query.statement, best(query)) for query in queries]
    asked = [(s, checks[at].claim) for s, top in ranked for at, p in top if p >= WORTH_ASKING]
    opposed = dict(zip(asked, models.contradiction(asked) >= OPPOSITE_FROM, strict=True))
    return [
        [
            _lead(checks[at], chance, opposed.get((said, checks[at].claim), False))
            for at, chance in top
        ]
        for said, top in ranked
    ]


def shortlists(
    texts: Sequence[str], checks: Sequence[Check], models: Models
) -> tuple[list[list[int]], Floats]:
    """For each text the places of some checks, and for each of those the signs in `WEIGHTS`."""
    from judgeflow.search import WordIndex

    documents = [check.text for check in checks]
    index, vectors = WordIndex(documents), models.embed(documents, "Indexing fact-checks")
    queries, count = models.embed(texts, "Reading posts"), min(SHORTLIST, len(checks))
    places, signs = [], np.zeros((len(texts), count, len(WEIGHTS)), np.float32)
    for start in range(0, len(texts), size := max(1, CELLS // len(checks))):
        for at, meaning in enumerate(queries[start : start + size] @ vectors.T, start):
            shared = index.shares(texts[at])
            both = meaning + WORDS_AT_FIRST * shared
            top = np.sort(np.argpartition(-both, count - 1)[:count])
            places.append(top.tolist())
            signs[at, :, 0], signs[at, :, 1] = meaning[top], shared[top]
    closeness = signs[:, :, 0] + WORDS_AT_FIRST * signs[:, :, 1]
    signs[:, :, 2], signs[:, :, 3] = UNREAD, closeness.max(axis=1, keepdims=True) - closeness
    read = (closeness >= CLOSE) & (signs[:, :, 3] <= NOT_FAR_BEHIND)
    pairs = [(texts[row], documents[places[row][at]]) for row, at in np.argwhere(read)]
    signs[:, :, 2][read] = models.relevance(pairs)
    return places, signs


def _lead(check: Check, chance: float, is_opposite: bool) -> Lead:
    about = {
        name: getattr(check, name) for name in ("id", "claim", "url", "rating", "title", "date")
    }
    return Lead(
        **about, score=round(chance, 3), likely=chance >= LIKELY_FROM, opposite=bool(is_opposite)
    )
