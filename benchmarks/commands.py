"""Every command and Python function, at several sizes."""

import random
import sys
from pathlib import Path

from hosted import host
from models import model_labels, stock
from timing import JUDGEFLOW, timed, tweet_file

from judgeflow.posts.collection import Posts
from judgeflow.reconstruct.local_judge import EMBEDDER

SIZES = [10, 1000, 100_000]
SLOW_FROM = 10_000  # rows; a model then takes so long that the way in makes no difference
PROBE = 'dev_share = 0\n[[members]]\nname = "p"\nprobe_layers = [1]\nencoder = "{}"'
CHAINS = '[generator]\nmodels = "lab:writer"\n[judge]\nmodels = "lab:judge"\n'
SYSTEMS = [f"system-{number}.csv" for number in range(5)]

# In order: a command, its Python function, and whether a model or a host does the work.
JOBS = [
    ("run posts.csv --detector given -o r", "run('posts.csv', detector='given')", True),
    ("run posts.csv --detector given -o r", "run('posts.csv', detector='given')", "cached"),
    ("detect posts.csv --detector ../probe", "classify('posts.csv', detector='../probe')", True),
    ("show --run r --json", None, False),
    ("evaluate r posts.csv", "score('r', 'posts.csv')", False),
    (
        f"compare {' '.join(SYSTEMS)} --gold posts.csv",
        f"compare({SYSTEMS}, gold='posts.csv')",
        False,
    ),
    ("cache export r -o out.jsonl", "cache_export('r', 'out.jsonl')", False),
    ("cache import out.jsonl", "cache_import('out.jsonl')", "empty"),
    (None, "review('r').close()", False),
    ("claims said.csv --offline", "claims('said.csv', offline=True)", True),
    ("match said.csv --checks ../checks.csv", "match('said.csv', '../checks.csv')", True),
]


def sayings(texts: list[str], count: int) -> list[str]:
    """Different sentences of twelve words, each joined from two of the tweets."""
    rng, rows = random.Random(count), [text.split() for text in texts]
    pieces = [" ".join(row[at : at + 6]) for row in rows for at in range(0, len(row) - 6, 6)]
    pieces = [each for each in pieces if each.isascii() and not set("@#/") & set(each)]
    return [" ".join(rng.sample(pieces, 2)) for _ in range(count)]


def table(path: Path, column: str, cells: list[str]) -> Path:
    return model_labels.write(path, [{"id": i, column: cell} for i, cell in enumerate(cells)])


def claims(tweets: Path, work: Path) -> None:
    """`claims` beside BERTopic on the same embedder, at the largest size; whole process"""
    said = sayings([row.text for row in Posts([tweets])], max(SIZES))
    command = [*JUDGEFLOW, "claims", table(work / "said.csv", "proposition", said), "--offline"]
    print(f"  judgeflow: {timed(command, work)}; again: {timed(command, work)}", flush=True)
    print(f"  BERTopic: {stock('topics', EMBEDDER[0], said, work)[0]}")


def commands(tweets: Path, work: Path) -> None:
    """An instant host, a one-layer probe as the detector, and 1,000 fact-checks; whole process"""
    texts, rng = [row.text for row in Posts([tweets])], random.Random(0)
    labels = model_labels.write(work / "labels.csv", model_labels.labelled(tweets)[::10])
    (work / "recipe.toml").write_text(PROBE.format("sentence-transformers/all-MiniLM-L6-v2"))
    timed([*JUDGEFLOW, "train", labels, "--recipe", "recipe.toml", "-o", "probe"], work)
    table(work / "checks.csv", "claim", sayings(texts, 1001)[:1000])
    with host("instant", work):
        for rows in SIZES:
            (folder := work / str(rows)).mkdir()
            tweet_file(folder / "posts.csv", texts, rows)
            table(folder / "said.csv", "proposition", sayings(texts, rows))
            for name in SYSTEMS:
                table(folder / name, "label", rng.choices(["none", "premise"], k=rows))
            for job in JOBS:
                _time(*job, rows, folder, (work / "lab.toml").read_text() + CHAINS)


def _time(line: str, call: str, needs: object, rows: int, folder: Path, config: str) -> None:
    is_slow = needs in (True, "cached") and rows >= SLOW_FROM
    if is_slow and line.startswith(("claims", "match")):  # `--only claims` times the first
        return
    ways = {
        "command": line and [*JUDGEFLOW, *line.split()],
        "Python": call
        and not is_slow
        and [sys.executable, "-c", f"import judgeflow as j; j.{call}"],
    }
    for way, command in ways.items():
        if command:
            cache = f"{way} imported" if needs == "empty" else way
            (folder / "judgeflow.toml").write_text(f'cache = "{cache}"\n{config}')
            name = (line or call).partition(" posts")[0][:14] + " again" * (needs == "cached")
            print(f"  {rows:,} rows, {name}, {way}: {timed(command, folder)}", flush=True)
