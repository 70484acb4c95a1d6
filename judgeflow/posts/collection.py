"""The posts of one run, from all its files."""

import hashlib
import re
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

from judgeflow.errors import UserError
from judgeflow.posts.formats import Input
from judgeflow.posts.read import labelling
from judgeflow.posts.rows import USUAL, Columns, Row, read_rows
from judgeflow.records import Tweet

MOST_COLUMNS = 1000
CUT_OFF = re.compile(r"\ART @\w+: .*…\Z", re.DOTALL)
ONLY_THE_START = "the file holds only the start of the post"


class Posts:
    """Reads everything once, so that a bad row costs nothing, and then streams on each use."""

    def __init__(
        self,
        inputs: Sequence[Input],
        schemes: Collection[str] = (),
        given: bool = False,
        columns: Columns = USUAL,
        limit: int | None = None,
    ) -> None:
        """With `given`, each row must carry its label, and may carry its scheme."""
        self._inputs, self._schemes, self._given = inputs, schemes, given
        self._columns, self._limit = columns, limit
        self._parents: dict[tuple[int, str], str] = {}
        self.count = self.with_scheme = 0
        self.column_names: dict[str, None] = {}
        """Of the other columns, in their order."""
        wanted, content = set(), hashlib.sha256()
        for place, row in islice(self._rows(), limit):
            tweet = self._tweet(place, row)
            self.count += 1
            content.update(repr((tweet, row.record.parent)).encode())
            self.with_scheme += bool(tweet.scheme)
            self.column_names |= dict.fromkeys(tweet.columns)
            if len(self.column_names) > MOST_COLUMNS:
                raise row.error(f"more than {MOST_COLUMNS:,} columns, which is the limit")
            if row.record.parent and not tweet.context:
                wanted.add((place, row.record.parent))
        self.digest = content.hexdigest()[:32]
        if wanted:
            rows = islice(self._rows(), limit)
            self._parents = {(at, r.id): r.text() for at, r in rows if (at, r.id) in wanted}

    def __iter__(self) -> Iterator[Tweet]:
        taken: set[str] = set()
        for place, row in islice(self._rows(), self._limit):
            if len(self._inputs) > 1:
                while row.id in taken:  # by a post of an earlier file
                    row.id = f"{Path(row.source).name}:{row.id}"
                taken.add(row.id)
            yield self._tweet(place, row)

    def _rows(self) -> Iterator[tuple[int, Row]]:
        if not self._inputs:
            raise UserError("There are no files to read")
        for place, each in enumerate(self._inputs):
            yield from ((place, row) for row in read_rows(each, self._columns))

    def _tweet(self, place: int, row: Row) -> Tweet:
        text, label, shares = row.text(), None, None
        if self._given and text.strip():
            label, shares, _ = labelling(row.as_predicted())
        columns = row.other_columns(labels_used=self._given)
        if len(self._inputs) > 1:
            columns.setdefault("source_file", Path(row.source).name)
        context = (row.get("context") or "").strip() or self._parents.get(
            (place, row.record.parent)
        )
        is_cut = CUT_OFF.match(text) or (row.get("truncated") == "true" and "…" in text[-30:])
        doubts = (ONLY_THE_START,) if is_cut else ()
        scheme = row.scheme(self._schemes) if self._given else None
        return Tweet(row.id, text, scheme, label, shares, context or None, columns, doubts)
