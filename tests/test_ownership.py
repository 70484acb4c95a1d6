"""judgeflow replaces only what it wrote, unchanged since, from the same posts."""

from pathlib import Path

import pytest

from tests.helpers import configure, enthymemes, results, write_csv
from tests.host import error


def snapshot(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def next_weeks_export():
    write_csv("tweets.csv", [{"id": 1, "text": "Another week, so more.", "label": "premise"}])


def edit(name):
    return lambda: Path("runs/tweets", name).write_text("my edits")


CHANGES = [
    next_weeks_export,
    lambda: enthymemes(1),
    *map(edit, ["predictions.csv", "results.jsonl", "report.html", "run.json"]),
]


@pytest.mark.parametrize("change", CHANGES)
def test_by_default_a_new_folder_is_taken(run, change):
    enthymemes(2)
    run()
    change()
    before = snapshot("runs/tweets")
    for _ in range(2):
        assert "runs/tweets-2" in run().err
    assert snapshot("runs/tweets") == before
    assert len(list(Path("runs").iterdir())) == 2


@pytest.mark.parametrize("change", CHANGES)
def test_in_a_named_folder_the_old_file_is_moved_aside(run, change):
    enthymemes(2)
    run()
    written = snapshot("runs/tweets")
    change()
    before = snapshot("runs/tweets")
    assert "aside, to runs/tweets/" in run("-o", "runs/tweets").err
    after = snapshot("runs/tweets")
    precious = {b"my edits"} if before != written else set(before.values())
    assert precious <= set(after.values())
    assert "aside" not in run("-o", "runs/tweets").err
    assert snapshot("runs/tweets").keys() == after.keys()


def test_a_users_own_files_and_edits_made_during_the_run_survive(run, lab):
    Path("mine").mkdir()
    enthymemes(1)
    for number, name in enumerate(["predictions.earlier.csv", "predictions.earlier-2.csv"], 2):
        lab.script = lambda call, name=name: Path("mine/predictions.csv").write_text(name) and None
        enthymemes(number)
        run("-o", "mine")
        assert Path("mine", name).read_text() == name


def test_an_evaluations_page_replaces_only_itself(run, cli):
    write_csv("tweets.csv", [{"id": 1, "text": "So.", "label": "none"}])
    Path("notes.html").write_text("my notes")
    command = ["evaluate", "tweets.csv", "tweets.csv", "--report", "notes.html"]
    assert ["aside" in cli(*command).err for _ in range(2)] == [True, False]
    assert Path("notes.earlier.html").read_text() == "my notes"
    next_weeks_export()
    assert "aside" in cli(*command).err


@pytest.mark.parametrize("edited", [False, True])
def test_a_rerun_leaves_no_row_worse_than_it_was(run, lab, edited):
    configure('prices."lab:first" = { input = 100, output = 100 }')
    lab.script = lambda call: call.model == "first" and error(402, "No credit")
    enthymemes(20)
    chain = ["lab:first", "gem:second"]
    assert run(generator=chain).status == 0
    if edited:
        edit("predictions.csv")()
    lab.script = lambda call: None
    assert run("--max-cost", "1.5", generator=chain).status == 0
    rows = results("runs/tweets-2" if edited else "runs/tweets")
    assert all(row["proposition"] for row in rows)
    assert {row["status"] for row in rows} == {"ok", "fallback"}
