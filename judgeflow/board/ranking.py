"""What to check first."""

import math
from collections.abc import Sequence
from typing import Literal

from judgeflow.board.sources import Post

Trend = Literal["new", "rising", "steady", "falling"]

TRENDS: dict[Trend | None, float] = {
    "new": 1.5,
    "rising": 1.25,
    "steady": 1,
    "falling": 0.75,
    None: 1,
}
CHANGE, AT_LEAST = 1.5, 2  # times as many posts, and more posts, to be rising or falling
DOUBTED = 0.5


def reach(posts: Sequence[Post]) -> int:
    """Likes and reposts. A repost carries its original's figures, which count once."""
    liked = {(post.text, post.reposts) for post in posts if post.likes}
    counted = {}
    for post in posts:
        is_repost = post.text and not post.likes  # as X gives one
        if not (is_repost and (post.text, post.reposts) in liked):
            original = (post.text, post.reposts) if is_repost else (post.link or post.id, post.text)
            counted[original] = post.likes + post.reposts
    return sum(counted.values())


def trend(count: int, before: int, periods: int) -> Trend | None:
    """Against the mean of the earlier sources."""
    if not periods:
        return None
    if not (usual := before / periods):
        return "new"
    if abs(count - usual) < AT_LEAST or 1 / CHANGE < count / usual < CHANGE:
        return "steady"
    return "rising" if count > usual else "falling"


def factors(
    count: int, reach: int, checkable: float, trend: Trend | None, is_doubted: bool
) -> dict[str, float]:
    """A claim's score is their product."""
    return {
        "count": 1 + math.log2(count),
        "reach": 1 + math.log10(1 + reach) / 2,
        "checkable": 0.1 + 0.9 * checkable,
        "trend": TRENDS[trend],
        "doubts": DOUBTED if is_doubted else 1,
    }
