"""Measure each path beside its peers. See docs/benchmarks.md."""

import argparse
import compileall
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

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
    hosted.run_scale,
    readers.readers,
]
LOCAL = [models.detect, models.train, models.generate, models.starter, models.detect_scale]
NAMES = [benchmark.__name__ for benchmark in HOSTED + LOCAL]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("tweets", type=Path, help="tropes_data.csv")
parser.add_argument("--detector", type=Path, default="models/detector", help="a fine-tuned one")
parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
options = parser.parse_args()

compileall.compile_dir(PACKAGE, quiet=1)  # as an installed copy is, and as the peers are
texts = [tweet.text for tweet in Posts([options.tweets])]
for benchmark in HOSTED + LOCAL:
    if benchmark.__name__ in options.only:
        print(f"{benchmark.__name__}: {benchmark.__doc__}", flush=True)
        inputs = (
            [texts]
            if benchmark in HOSTED
            else [options.tweets.resolve(), options.detector.resolve()]
        )
        # Each in its own process, since a child's peak memory starts from its parent's.
        with TemporaryDirectory() as work, ProcessPoolExecutor(1, get_context("fork")) as apart:
            apart.submit(benchmark, *inputs, Path(work)).result()
