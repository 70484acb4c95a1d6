import io
import pickle
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from tests.helpers import enthymemes, results


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def tamper(statement, *values):
    with closing(sqlite3.connect("cache/cache.db")) as database, database:
        database.execute(statement, values)


@pytest.mark.parametrize(
    ("mode", "value"),
    [(1, "{not json"), (1, '{"text": 3}'), (1, b"\xff"), (4, pickle.dumps(Trap()))],
)
def test_a_damaged_or_pickled_entry_is_a_miss(run, lab, mode, value):
    enthymemes(1)
    run()
    before = results()
    tamper("UPDATE Cache SET mode = ?, value = ?", mode, value)
    assert run().status == 0
    assert (len(lab.calls), results()) == (8, before)
    assert not Path("unpickled").exists()


def test_a_pickled_key_is_never_unpickled(run, cli):
    enthymemes(1)
    run()
    tamper("UPDATE Cache SET raw = 0, key = ? WHERE rowid = 2", pickle.dumps(Trap()))
    assert cli("cache", "stats").status == 0
    assert not Path("unpickled").exists()


def test_a_damaged_database_is_named(run):
    enthymemes(1)
    Path("cache").mkdir()
    Path("cache/cache.db").write_text("rubbish " * 500)
    done = run()
    assert done.status == 2
    assert "cache.db is damaged" in done.err


def test_stats_and_clear_by_model(run, cli, lab, monkeypatch):
    enthymemes(2)
    run()
    lines = {line.split()[0]: line.split()[1] for line in cli("cache", "stats").out.splitlines()}
    assert (lines["lab:writer"], lines["gem:judge"]) == ("18", "2")

    monkeypatch.setattr("sys.stdin", io.StringIO("n\n"))
    assert cli("cache", "clear").status == 1
    assert cli("cache", "clear", "nobody", "--yes").status == 2
    assert cli("cache", "clear", "gem:judge", "--yes").status == 0
    lab.calls.clear()
    run()
    assert [call.kind for call in lab.calls] == ["judge"] * 2


@pytest.mark.parametrize("damage", ["header", "index", "end"])
def test_a_damaged_database_keeps_the_replies_that_can_be_read(run, lab, damage):
    enthymemes(40)
    run()
    before, database = results(), Path("cache/cache.db")
    with closing(sqlite3.connect(database)) as connection:
        query = "SELECT rootpage FROM sqlite_master WHERE name = 'Cache_key_raw'"
        index = 4096 * (connection.execute(query).fetchone()[0] - 1)
    data = database.read_bytes()
    at = {"header": 0, "index": index}.get(damage)
    database.write_bytes(data[:-20_000] if at is None else data[:at] + b"?" * 99 + data[at + 99 :])
    lab.calls.clear()
    done = run()
    assert (done.status, results()) == (0, before)
    assert "is damaged" in done.err
    assert len(lab.calls) <= (30 if damage == "end" else 0)
    assert Path("cache/cache.earlier.db").exists()


def test_a_read_only_cache_is_used_and_nothing_is_bought(run, lab, monkeypatch):
    enthymemes(2)
    run()
    connect, ours = sqlite3.connect, Path("cache/cache.db").resolve()

    def read_only(path, **options):  # permissions do not bind root
        address = f"file:{path}?mode=ro" if Path(path) == ours else f"file:{path}"
        return connect(address, uri=True, **options)

    monkeypatch.setattr(sqlite3, "connect", read_only)
    lab.calls.clear()
    enthymemes(3)
    done = run()
    assert (done.status, lab.calls, "is read-only" in done.err) == (1, [], True)
    assert [row["status"] for row in results()] == ["ok", "ok", "unfinished"]


def test_an_unchanged_run_is_taken_over_until_its_posts_or_its_replies_change(
    run, lab, cli, monkeypatch
):
    enthymemes(2, context="One thing.")
    run()
    before, asked = results(), len(lab.calls)
    with monkeypatch.context() as patched:
        patched.delattr("judgeflow.running.pipeline.reconstruct")
        assert (run().status, results()) == (0, before)
    cli("cache", "clear", "gem:judge", "--yes")
    run()
    assert len(lab.calls) == asked + 2
    enthymemes(2, context="Another thing.")
    run()
    assert "Another thing." in lab.calls[-1].prompt
