import json
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

import judgeflow
from tests.helpers import enthymemes, read_csv, results, write_csv

NO_ARGUMENT = {"id": "1", "label": "none"}


@pytest.fixture
def server(run):
    enthymemes(3)
    run()
    with judgeflow.review() as serving:
        yield serving


def post(server, path, body=None, query=None, **headers):
    url = urlsplit(server.url)
    connection = HTTPConnection(url.netloc)
    connection.request("POST", f"{path}?{query or url.query}", json.dumps(body), headers)
    return connection.getresponse().status


def saved():
    return [(row["id"], row["label"], row["proposition"]) for row in read_csv("corrections.csv")]


def test_each_key_is_on_disk_at_once_and_can_be_undone(server, visit, run):
    rows, page = results(), visit(server.url)

    def press(keys, post, text):
        for key in keys:
            page.keyboard.press(key)
        expect(page.locator(f"#tweet-{post}")).to_contain_text(text)

    press("a", 1, "Accepted by a person")
    press("j2", 2, "Corrected by a person")
    press("jn", 3, "The model said implicit premise")
    assert saved() == [
        ("1", "implicit_premise", rows[0]["proposition"]),
        ("2", "implicit_premise", rows[1]["candidates"][1]["text"]),
        ("3", "none", ""),
    ]
    press("u", 3, "Missing premise")
    assert len(saved()) == 2
    page.keyboard.press("e")
    page.locator("textarea").fill("=Buses <b>are</b> never on time.")
    press(["Enter"], 3, "written by a person")
    assert saved()[2][2] == "'=Buses <b>are</b> never on time."
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    run()
    assert results()[2]["proposition"] == "=Buses <b>are</b> never on time."


def test_edits_made_meanwhile_in_a_spreadsheet_survive(server):
    post(server, "/correct", NO_ARGUMENT)
    (row,) = read_csv("corrections.csv")
    row |= {"label": "conclusion", "note": "Ask the desk.", "Checked by": "desk 2"}
    write_csv("corrections.csv", [row, row | {"tweet_text": "From another file."}])
    assert post(server, "/undo") == 409
    assert post(server, "/correct", NO_ARGUMENT | {"id": "2"}) == 200
    kept = [(r["label"], r["note"], r["Checked by"]) for r in read_csv("corrections.csv")]
    assert kept == [("implicit_conclusion", "Ask the desk.", "desk 2")] * 2 + [("none", "", "")]


def test_a_file_that_cannot_be_read_is_left_as_it_is(server):
    Path("corrections.csv").write_text(broken := "tweet_text,label\nA post.,premiss\n")
    assert post(server, "/correct", NO_ARGUMENT) == 409
    assert Path("corrections.csv").read_text() == broken


@pytest.mark.parametrize(
    "forged",
    [
        {"query": "token=guess"},
        {"query": "other=1"},
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Host": "example.org"},
    ],
)
def test_no_other_page_can_write(server, forged):
    assert post(server, "/correct", NO_ARGUMENT, **forged) == 403
    assert not Path("corrections.csv").exists()


@pytest.mark.parametrize(("change", "status"), [({"label": "maybe"}, 400), ({"id": "9"}, 409)])
def test_a_bad_change_is_refused(server, change, status):
    assert post(server, "/correct", NO_ARGUMENT | change) == status
