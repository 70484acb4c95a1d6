"""What a post's other columns say of it: link, author, date and reach."""

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import lru_cache

from judgeflow.posts.record import key

NAMES = {
    "link": "url link tweeturl posturl permalink",
    "author": "author username screenname author.username from",
    "date": "date createdat timestamp published publishedat datetime time",
    "likes": """likes likecount likescount favoritecount favorites favourites favouritescount
        publicmetrics.likecount""",
    "reposts": """reposts repostcount retweets retweetcount retweetscount reblogscount shares
        sharecount forwards publicmetrics.retweetcount""",
}
FIELDS = {name: field for field, names in NAMES.items() for name in names.split()}
GROUPED = re.compile(r"\d{1,3}(?:[,. '’\u00a0\u202f]\d{3})+")
ROUNDED = re.compile(r"(\d{1,15}(?:[.,]\d+)?)\s*([kmb]?)")
SCALES = {"": 1, "k": 10**3, "m": 10**6, "b": 10**9}


def about(columns: Mapping[str, str]) -> dict[str, str]:
    """The first filled cell for each of `NAMES`."""
    found: dict[str, str] = {}
    for name, cell in columns.items():
        if cell.strip() and (field := FIELDS.get(key(name))):
            found.setdefault(field, cell.strip())
    return found


def amount(cell: str) -> int:
    """From "1200", "1,200", "1.200", "1200.0" or "1.2K". Anything else is none."""
    if GROUPED.fullmatch(cell) and len(cell) < 20:
        return int(re.sub(r"\D", "", cell))
    number = ROUNDED.fullmatch(cell.lower())
    return round(float(number[1].replace(",", ".")) * SCALES[number[2]]) if number else 0


@lru_cache(maxsize=4096)
def day(cell: str) -> date | None:
    """None unless there is just one reading: 03/04/2026 has two."""
    with suppress(ValueError):
        return date.fromisoformat(cell[:10]) if cell[4:5] == "-" else _day_otherwise(cell[:100])
    return None


def _day_otherwise(cell: str) -> date | None:
    from dateutil import parser

    if re.fullmatch(r"\d{10}(?:\d{3})?(?:\.\d+)?", cell):
        return datetime.fromtimestamp(int(cell[:10]), UTC).date()
    with suppress(OverflowError):
        day_first = not cell[:4].isdigit()
        trials = (False, datetime(2000, 1, 1)), (day_first, datetime(2004, 3, 3))
        one, other = (
            parser.parse(cell, default=d, dayfirst=first, ignoretz=True) for first, d in trials
        )
        return one.date() if one.date() == other.date() else None
    return None
