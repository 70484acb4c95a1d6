"""Each format's reader, on posts made for the purpose."""

import csv
import gzip
import json
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from timing import timed

Posts = list[dict[str, str]]

# As a run does: one pass to check the file, and one to work.
READ = (
    "import sys, pathlib; from judgeflow.posts.collection import Posts;"
    " assert sum(1 for _ in Posts([pathlib.Path(sys.argv[1])])) == int(sys.argv[2])"
)


def table(path: Path, posts: Posts) -> None:
    with (gzip.open if path.suffix == ".gz" else open)(path, "wt", newline="") as file:
        writer = csv.DictWriter(file, posts[0], delimiter="\t" if path.suffix == ".tsv" else ",")
        writer.writeheader()
        writer.writerows(posts)


def workbook(path: Path, posts: Posts) -> None:
    from openpyxl import Workbook

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [posts[0].keys(), *(post.values() for post in posts)]:
        sheet.append(list(row))
    book.save(path)


def parquet(path: Path, posts: Posts) -> None:
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(posts), path)


def archive(path: Path, posts: Posts) -> None:
    tweets = [{"tweet": {"id_str": post["id"], "full_text": post["text"]}} for post in posts]
    with ZipFile(path, "w", ZIP_DEFLATED) as file:
        file.writestr("data/tweets.js", f"window.YTD.tweets.part0 = {json.dumps(tweets, indent=2)}")


def lines(documents: Callable[[Posts], Iterable[object]]) -> Callable[[Path, Posts], object]:
    return lambda path, posts: path.write_text("\n".join(map(json.dumps, documents(posts))))


FORMATS = {
    "table.csv": table,
    "table.tsv": table,
    "table.csv.gz": table,
    "table.xlsx": workbook,
    "table.parquet": parquet,
    "x-v1.jsonl": lines(lambda ps: ({"id_str": p["id"], "full_text": p["text"]} for p in ps)),
    "x-v2.jsonl": lines(
        lambda ps: ({"data": ps[at : at + 100], "meta": {}} for at in range(0, len(ps), 100))
    ),
    "zeeschuimer.ndjson": lines(
        lambda ps: ({"data": {"rest_id": p["id"], "legacy": {"full_text": p["text"]}}} for p in ps)
    ),
    "mastodon.jsonl": lines(
        lambda ps: ({"id": p["id"], "account": {}, "content": f"<p>{p['text']}</p>"} for p in ps)
    ),
    "bluesky.jsonl": lines(lambda ps: ({"uri": p["id"], "record": p} for p in ps)),
    "x-archive.zip": archive,
    "telegram.json": lines(lambda ps: [{"messages": [p | {"type": "message"} for p in ps]}]),
    "label-studio.json": lines(lambda ps: [[{"data": p, "annotations": []} for p in ps]]),
}


def make(path: Path, texts: list[str], count: int) -> None:
    printable = ["".join(filter(str.isprintable, text)) for text in texts]
    posts = [
        {"id": str(i), "text": f"{printable[i % len(texts)]} {i}", "author": f"user{i % 99}"}
        for i in range(count)
    ]
    FORMATS[path.name](path, posts)


def readers(texts: list[str], work: Path) -> None:
    """Reading 1,000 and 100,000 posts twice, whole process"""
    with ProcessPoolExecutor(1) as apart:  # or the reader would inherit the writer's peak memory
        for name in FORMATS:
            timings = []
            for count in (1000, 100_000):
                apart.submit(make, work / name, texts, count).result()
                timings.append(timed([sys.executable, "-c", READ, name, str(count)], work))
            print(f"  {name}: {timings[0]}; {timings[1]}")
