"""The paths through a host."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median_low
from urllib.request import urlopen

from timing import HERE, JUDGEFLOW, peer, timed, tweet_file

CHAINS = ["--generator", "lab:writer", "--judge", "lab:judge"]


@contextmanager
def host(kind: str, work: Path) -> Iterator[str]:
    with subprocess.Popen(
        [sys.executable, HERE / "host.py", kind], stdout=subprocess.PIPE
    ) as server:
        url = f"http://127.0.0.1:{int(server.stdout.readline())}/v1"
        config = f'[providers.lab]\nbase_url = "{url}"\nconcurrency = 64\nmax_n = 4\n'
        (work / "lab.toml").write_text(config)
        try:
            yield url
        finally:
            server.kill()


def log_of(url: str) -> list:
    with urlopen(url) as reply:
        return json.load(reply)


def ours(work: Path, tweets: Path, detector: str = "given") -> list:
    return [*JUDGEFLOW, "run", tweets, "-c", work / "lab.toml", "--detector", detector, *CHAINS]


def race(kind: str, count: int, peers: list[str], texts: list[str], work: Path) -> None:
    """Cold and then cached, with the contenders taking turns: the median of three runs."""
    tweets = tweet_file(work / "tweets.csv", texts, count)
    with host(kind, work) as url:
        commands = {"judgeflow": ours(work, tweets)} | {p: [*peer(p), url, tweets] for p in peers}
        timings = {}
        for turn in range(3):
            for name, command in commands.items():
                for state in ("cold", "cached"):
                    timing = timed(command, work / f"{name}-{turn}")
                    timings.setdefault((state, name), []).append((timing, len(log_of(url))))
    for (state, name), each in sorted(timings.items(), reverse=True):
        print("  {} {}: {}, {} requests".format(state, name, *median_low(each)))


def steady(texts: list[str], work: Path) -> None:
    """300 enthymemes, replies in 200 ms, 64 in flight; the floor is 3.0 s"""
    race("steady", 300, ["curator", "dspy"], texts, work)


def instant(texts: list[str], work: Path) -> None:
    """3,000 enthymemes, replies at once"""
    race("instant", 3000, ["curator"], texts, work)


def flaky(texts: list[str], work: Path) -> None:
    """300 enthymemes, long-tailed latency, 5% of replies 429 or 503"""
    race("flaky", 300, ["curator"], texts, work)


def limited(texts: list[str], work: Path) -> None:
    """300 enthymemes against a limit of 20 requests a second"""
    tweets = tweet_file(work / "tweets.csv", texts, 300)
    for kind in ("bucket", "window"):
        with host(kind, work) as url:
            timed(ours(work, tweets), work / kind)
            log = log_of(url)
        good = sum(status == 200 for _, status in log)
        rate = good / (log[-1][0] - log[0][0])
        print(f"  {kind}: {rate:.1f} a second, {1 - good / len(log):.1%} refused")


def startup(texts: list[str], work: Path) -> None:
    """Commands that must not wait for torch, on 300 tweets"""
    with host("instant", work):
        rerun = ours(work, tweet_file(work / "tweets.csv", texts, 300), "starter")
        timed(rerun, work)
        commands = {
            "cached rerun": rerun,
            "--help": [*JUDGEFLOW, "--help"],
            "show": [*JUDGEFLOW, "show", "7"],
        }
        for name, command in commands.items():
            print(f"  {name}: {median_low(timed(command, work) for _ in range(3))}")
