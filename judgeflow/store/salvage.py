"""Read what is left of a cache that SQLite cannot open."""

import json
import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

# In diskcache's rows two timestamps lie between the key and the value. As doubles, both begin
# with the byte "A".
ROW = re.compile(rb'(v1:[a-z]+:[0-9a-f]{32}(?::\d+)?)(?:A.{7}){2}(?=\{"model":)', re.DOTALL)
PAGE = 4096  # a longer value goes on in another page, and is lost


def readable_entries(path: Path) -> Iterator[tuple[str, str]]:
    """Keys and values, found in the file's bytes, so that no damage hides what lies behind it."""
    if not path.exists() or not path.stat().st_size:
        return
    decoder = json.JSONDecoder()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        at = 0
        while row := ROW.search(data, at):
            at = row.end()
            text = data[at : at + PAGE].decode(errors="surrogateescape")
            with suppress(ValueError):
                value = text[: decoder.raw_decode(text)[1]]
                yield row[1].decode(), value.encode().decode()
