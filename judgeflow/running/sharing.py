"""Hand a run's cached answers to someone else, and take in theirs."""

import json
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ValidationError

from judgeflow.config import Config
from judgeflow.detect.labelling import StoredDetection, detection_key
from judgeflow.errors import UserError
from judgeflow.llm.replies import StoredPrompt, StoredReply, replies_under
from judgeflow.posts.source import MB, sources
from judgeflow.progress import Progress
from judgeflow.reconstruct.local_judge import StoredScores
from judgeflow.store.cache import Cache, Entry
from judgeflow.store.files import replacing
from judgeflow.store.runs import WRITTEN, cache_of, check_not_input, read_info, read_results

KINDS: dict[str, type[Entry]] = {
    "detection": StoredDetection,
    "prompt": StoredPrompt,
    "reply": StoredReply,
    "scores": StoredScores,
}
KEY = re.compile(r"(detection|prompt|scores):[0-9a-f]{32}|(reply):[0-9a-f]{32}:\d{1,6}")
LONGEST_LINE = 32 * MB
AT_ONCE = 2000  # entries


class Header(BaseModel):
    judgeflow: Literal["cache export"]
    format: int = 1


class Line(BaseModel):
    key: str
    value: dict[str, Any]


def export_run(run: Path, output: Path, config: Config, progress: Progress) -> int:
    """Returns the number of entries."""
    for name in WRITTEN:
        if (run / name).exists():
            check_not_input(run / name, output)
    if output.is_dir():
        raise UserError(f"{output} is a folder; -o takes a file, such as replies.jsonl")
    output.parent.mkdir(parents=True, exist_ok=True)
    written, cache = 0, Cache(cache_of(read_info(run), config.cache), progress)
    with closing(cache), replacing(output, keep_other=progress) as file:
        file.write(Header(judgeflow="cache export").model_dump_json() + "\n")
        for key, entry in _entries_of(run, cache, progress):
            value = entry.model_dump(mode="json", exclude_none=True)
            if isinstance(entry, StoredDetection):  # its name is a path on this machine
                value["model"] = "detector:imported"
            file.write(json.dumps({"key": key, "value": value}) + "\n")
            written += 1
    return written


def _entries_of(run: Path, cache: Cache, progress: Progress) -> Iterator[tuple[str, Entry]]:
    info, lacking = read_info(run), 0
    seen: set[str] = set()
    for row in read_results(run):
        wanted = {f"{kind}:{key}" for key in row.requests for kind in ("prompt", "scores")}
        wanted.add(detection_key(str(info.settings.get("detector")), row.text))
        found = {key: cache.get(key, KINDS[key.partition(":")[0]]) for key in sorted(wanted - seen)}
        lacking += bool(row.candidates and not wanted & seen and not any(found.values()))
        seen |= wanted
        for key, entry in found.items():
            if entry:
                yield key, entry
            if isinstance(entry, StoredPrompt):
                yield from replies_under(cache, key.removeprefix("prompt:")).items()
    if lacking:
        progress.warn(f"The cache in {cache.folder} no longer has the replies of {lacking:,} rows")


def import_file(path: Path, config: Config, progress: Progress) -> tuple[int, int]:
    """Returns how many entries were added, and how many were left out as the cache has its own."""
    total = sum(1 for _ in _read(path))  # so that a bad line adds nothing
    added, entries = 0, _read(path)
    with closing(Cache(config.cache, progress)) as cache:
        if cache.read_only:
            raise UserError(f"The cache in {cache.folder} is read-only")
        while part := dict(islice(entries, AT_ONCE)):
            added += cache.add(part)
    return added, total - added


def _read(path: Path) -> Iterator[tuple[str, Entry]]:
    lines = (line for source in sources(path) for line in source.lines(LONGEST_LINE))
    try:
        header = Header.model_validate_json(next(lines, ""))
    except ValidationError:
        raise UserError(f"{path} was not written by `judgeflow cache export`") from None
    if header.format != 1:
        raise UserError(f"{path} was written by a newer judgeflow; upgrade it")
    for number, text in enumerate(lines, 2):
        if text.strip():
            try:
                yield _entry(Line.model_validate_json(text))
            except ValueError:
                raise UserError(f"{path}, line {number}: not a cached answer") from None


def _entry(line: Line) -> tuple[str, Entry]:
    if not (kind := KEY.fullmatch(line.key)):
        raise ValueError(line.key)
    return line.key, KINDS[kind[1] or kind[2]].model_validate(line.value | {"cost": 0})
