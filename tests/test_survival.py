"""Interruptions, in real processes."""

import json
import random
import resource
import signal
import sqlite3
import subprocess
import sys
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest

from tests.helpers import enthymemes, for_providers, results
from tests.host import DROP, error, sentence

COMMAND = [sys.executable, "-m", "judgeflow", "run", "tweets.csv", "--detector", "given"]
COMMAND += ["--generator", "lab:writer", "--judge", "gem:judge"]


def start(*arguments, **options):
    return subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True, **options)


def wait_for(condition, process):
    deadline = time.monotonic() + 120
    while not condition():
        assert process.poll() is None, process.stderr.read()
        assert time.monotonic() < deadline
        time.sleep(0.005)


def stored_replies():
    """(prompt, seed) of each reply in the cache."""
    with closing(sqlite3.connect("cache/cache.db")) as database:
        entries = dict(database.execute("SELECT key, value FROM Cache"))
    replies = [key.split(":") for key in entries if key.startswith("v1:reply:")]
    return {(json.loads(entries[f"v1:prompt:{k}"])["user"], int(i) + 1) for _, _, k, i in replies}


def test_500_rows_through_mixed_failures_and_three_kills(lab):
    chance = random.Random(7)
    faults = [
        error(429, "Slow down (RPM); PerMinute", {"retry-after": "0.02"}),
        error(500, "Oops"),
        error(503, "Overloaded"),
        (200, {"error": {"code": 502, "message": "Upstream failed"}}),
        (200, "<html>Bad gateway</html>"),
        (200, ""),
        DROP,
    ]

    def script(call):
        if chance.random() < 0.3:
            invalid = [call.reply(["I like the first."])] if call.kind == "judge" else []
            return chance.choice(faults + invalid)
        return None

    lab.script = script
    enthymemes(500)
    checkpoints = []
    for kill_at in (500, 1200, 2000):
        with start() as process:
            wait_for(lambda: len(lab.calls) >= kill_at, process)  # noqa: B023
            process.kill()
        time.sleep(0.2)  # for requests that had already left
        checkpoints.append((len(lab.calls), stored_replies()))
    for _ in range(4):  # a rare row draws too many faults in a row, and the next run finishes it
        if (status := subprocess.run(COMMAND, capture_output=True).returncode) != 1:
            break
        checkpoints.append((len(lab.calls), stored_replies()))

    assert status == 0
    rows = results()
    assert [row["id"] for row in rows] == [str(i) for i in range(1, 501)]
    assert all(row["proposition"] == sentence(row["text"]) for row in rows)
    assert all(row["status"] == "ok" and len(row["candidates"]) == 8 for row in rows)
    for seen, stored in checkpoints:
        assert len(stored) > 300
        assert not stored & {(call.prompt, call.seed) for call in lab.calls[seen:]}
    assert len(list(Path("runs/tweets").iterdir())) == 5


def test_a_request_keeps_its_place_in_flight_until_its_reply_is_stored(run, lab):
    for_providers("concurrency = 1\nmax_n = 1")
    stored = []
    lab.script = lambda call: stored.append(len(stored_replies()))
    enthymemes(3)
    run(judge=["lab:judge"])
    assert stored == list(range(3 * 10))


def test_ctrl_c_keeps_the_candidates_and_show_has_them(lab, cli):
    release = threading.Event()
    lab.script = lambda call: call.kind == "judge" and release.wait(30) and None
    enthymemes(2)
    # A process started in the background inherits an ignored SIGINT.
    with start(preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_for(lambda: len(lab.of("judge")) == 2, process)
        process.send_signal(signal.SIGINT)
        assert process.wait(20) == 130
        assert "Traceback" not in process.stderr.read()
    shown = cli("show", "2")
    assert sentence("Tweet number 2 makes a case.") in shown.out
    assert "unfinished" in shown.out

    release.set()
    lab.calls.clear()
    assert subprocess.run(COMMAND, capture_output=True).returncode == 0
    assert [call.kind for call in lab.calls] == ["judge"] * 2


def test_a_full_disk_stops_the_spending_and_spares_the_last_results(lab):
    enthymemes(2)
    subprocess.run(COMMAND, capture_output=True, check=True)
    before = results()
    enthymemes(200)
    with start(
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (400_000,) * 2)
    ) as process:
        message = process.stderr.read()
    assert process.returncode == 1
    assert "same command continues" in message
    assert "Traceback" not in message
    assert len(lab.calls) < 200
    assert results() == before
    assert subprocess.run(COMMAND, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("options", "folders"),
    [([], ["runs/tweets", "runs/tweets-2"]), (["-o", "out"], ["out", "out"])],
)
def test_two_runs_at_once_pay_once_and_spare_each_other(lab, options, folders):
    both_started = threading.Event()
    lab.script = lambda call: both_started.wait(60) and None
    enthymemes(40)
    with start(*options) as one, start(*options) as other:
        for process in (one, other):
            assert "Detector" in process.stderr.readline()
        wait_for(lambda: lab.calls, one)
        time.sleep(0.5)
        both_started.set()
        assert "Moved" not in one.stderr.read() + other.stderr.read()
    assert (one.returncode, other.returncode, len(lab.calls)) == (0, 0, 160)
    assert results(folders[0]) == results(folders[1])


def test_ctrl_c_while_the_program_loads_prints_no_traceback():
    Path("pydantic.py").write_text("raise KeyboardInterrupt")
    done = subprocess.run(COMMAND, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "")
