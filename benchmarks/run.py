"""Measure each path beside its peers. See docs/benchmarks.md."""

import argparse
import compileall
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import commands
import hosted
import models
import readers

from judgeflow.files import PACKAGE
from judgeflow.posts.collection import Posts

HOSTED = [
    hosted.steady,
    hosted.instant,
    hosted.flaky,
    hosted.limited,
    hosted.startup,
    readers.readers,
]
LOCAL = [
    models.detect,
    models.sentences,
    models.train,
    models.generate,
    models.starter,
    commands.claims,
    commands.commands,
]
NAMES = [benchmark.__name__ for benchmark in HOSTED + LOCAL]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("tweets", type=Path, help="tropes_data.csv")
parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
parser.add_argument("--rows", nargs="+", type=int, help="other sizes, for `claims` and `commands`")
options = parser.parse_args()
commands.SIZES = options.rows or commands.SIZES

compileall.compile_dir(PACKAGE, quiet=1)  # as an installed copy is, and as the peers are
texts = [tweet.text for tweet in Posts([options.tweets])]
for benchmark in HOSTED + LOCAL:
    if benchmark.__name__ in options.only:
        print(f"{benchmark.__name__}: {benchmark.__doc__}", flush=True)
        given = texts if benchmark in HOSTED else options.tweets.resolve()
        # Each in its own process, since a child's peak memory starts from its parent's.
        with TemporaryDirectory() as work, ProcessPoolExecutor(1, get_context("fork")) as apart:
            apart.submit(benchmark, given, Path(work)).result()
