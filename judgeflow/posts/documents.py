"""JSON and JSON Lines, and any other nested records. A record's shape chooses its reader."""

import json
import re
from collections.abc import Iterator
from typing import Any

from judgeflow.errors import UserError
from judgeflow.posts.platforms import bluesky, label_studio, mastodon, telegram, x
from judgeflow.posts.record import DEEPEST, Record, cell, dig, listed
from judgeflow.posts.source import Source
from judgeflow.posts.write import column_titles

PLATFORMS = (label_studio.read, x.read, mastodon.read, bluesky.read, telegram.read)
DOCUMENTS = (".json", ".jsonl", ".ndjson", ".js")
WRAPPERS = ("data", "tweet", "tweets", "statuses", "posts", "feed", "records", "thread", "results")
ASSIGNMENT = re.compile(r"\A\s*window\.[\w.]+\s*=")  # how the files of X's archive begin
# Numbers stay text, so that no id passes through a float.
DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: "")
SPACE = re.compile(r"\s*")


def read_json(source: Source, text_column: str) -> Iterator[Record]:
    notes = x.long_posts(next(read_documents(source.notes), [])) if source.notes else {}
    for document in read_documents(source):
        for record in records(document, text_column, source.name):
            yield x.with_whole_text(record, notes) if notes else record


def read_documents(source: Source) -> Iterator[Any]:
    """Line by line if the first line is whole, so that only such a file is never all in memory."""
    number, is_by_line = 0, False
    try:
        for number, line in enumerate(source.lines()):  # noqa: B007
            if line.strip():
                document = DECODER.decode(line)
                is_by_line = True
                yield document
    except (json.JSONDecodeError, RecursionError):
        if is_by_line:
            raise UserError(f"{source.name}, line {number + 1}: not valid JSON") from None
        yield from _one_after_another(ASSIGNMENT.sub("", source.text()), source.name)


def _one_after_another(text: str, name: str) -> Iterator[Any]:
    at, text = 0, text.rstrip("; \r\n")
    while at < len(text):
        try:
            document, at = DECODER.raw_decode(text, SPACE.match(text, at).end())  # type: ignore[union-attr]
        except json.JSONDecodeError as error:
            raise UserError(f"{name}, line {error.lineno}: not valid JSON") from None
        except RecursionError:
            raise _too_deep(name) from None
        yield document


def records(item: Any, text_column: str, name: str, depth: int = 0) -> Iterator[Record]:
    if depth > DEEPEST:
        raise _too_deep(name)
    if isinstance(item, list):
        for each in item:
            yield from records(each, text_column, name, depth + 1)
        return
    if not isinstance(item, dict):
        yield Record({text_column: cell(item)})
        return
    try:
        found = next((each for read in PLATFORMS if (each := read(item)) is not None), None)
        if found is None and not (inner := _unwrapped(item)):
            found = [_plain(item)]
    except RecursionError:
        raise _too_deep(name) from None
    yield from records(inner[0], text_column, name, depth + 1) if found is None else found


def _unwrapped(item: dict[str, Any]) -> list[Any]:
    """What a page or an envelope holds, if this is one."""
    if any(isinstance(item.get(name), str) for name in ("text", "tweet_text", "full_text")):
        return []
    for name in WRAPPERS:
        if isinstance(inner := item.get(name), list):
            return [inner]
        if isinstance(inner, dict):
            plain = {field: value for field, value in item.items() if isinstance(value, str)}
            return [inner if "source_platform" in item else plain | inner]  # Zeeschuimer's
    return []


def _plain(item: dict[str, Any]) -> Record:
    if not (isinstance(item.get("probabilities"), dict) and "status" in item):
        cells = {cell(name): cell(value) for name, value in item.items()}
        return x.from_table(cells) or Record(cells)
    # A line of an earlier results.jsonl.
    theirs = item["columns"] if isinstance(item.get("columns"), dict) else {}
    theirs = {title: theirs[name] for name, title in column_titles(theirs).items()}
    ours = {name: value for name, value in item.items() if isinstance(value, str | None)}
    ours |= {f"prob_{name}": share for name, share in item["probabilities"].items()}
    candidates = [each for each in item.get("candidates") or () if isinstance(each, dict)]
    ours["candidates"] = "\n".join(cell(each.get("text")) for each in candidates)
    ours.pop("judge", None)
    ours["doubts"] = "; ".join(map(cell, listed(item.get("doubts"))))
    ours["corrected"] = "yes" if item.get("corrected") else ""
    ours |= {f"model_{name}": dig(item, "original", name) for name in ("label", "proposition")}
    return Record({name: cell(value) for name, value in (theirs | ours).items()})


def _too_deep(name: str) -> UserError:
    return UserError(f"{name} is nested too deeply to be a file of posts")
