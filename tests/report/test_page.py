import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from judgeflow.report import page as report
from tests.helpers import annotated, enthymemes, write_csv
from tests.host import error

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!-- {{ 7*7 }}"


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def visit(browser):
    page, problems = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("pageerror", lambda problem: problems.append(problem))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda r: r.url.startswith("file:") or problems.append(r.url))

    def go(name="runs/tweets/report.html", fragment=""):
        page.goto(Path(name).resolve().as_uri() + fragment)
        return page

    yield go
    page.close()
    assert problems == []


def test_markup_stays_text_and_fits_a_phone(run, lab, visit):
    reply = f"Everyone knows that {MARKUP} holds."
    lab.script = lambda call: call.kind == "generate" and call.reply([reply] * 4)
    write_csv("tweets.csv", [{"id": "<b>", "text": MARKUP + "x" * 300, "label": "premise"}])
    run()
    page = visit()
    expect(page.locator(".tweet")).to_contain_text(MARKUP)
    expect(page.locator(".sentence")).to_have_text(reply)
    assert page.locator("img, article b").count() == 0
    assert page.locator("html").bounding_box()["width"] == 360
    assert page.locator("article").bounding_box()["width"] < 360


def test_search_filters_keyboard_and_links(run, lab, visit):
    lab.script = lambda c: c.model == "judge" and "number 7 " in c.tweet and error(413, "Large")
    enthymemes(120, scheme="sign")
    run(judge=["lab:judge", "lab:backup"])
    page = visit()
    entries = page.locator("article")
    expect(entries).to_have_count(100)
    page.select_option("#status", "fallback")
    expect(entries).to_have_count(1)
    page.locator("summary").focus()
    page.keyboard.press("Enter")
    expect(page.get_by_text("What else could it indicate?")).to_be_visible()
    expect(page.get_by_text("Rationale of lab:backup")).to_be_visible()
    page.select_option("#status", "")
    page.fill("#search", "NUMBER 119 ")
    expect(entries.first).to_be_visible()
    assert entries.count() < 5
    expect(visit(fragment="#tweet-115").locator("#tweet-115 details")).to_have_attribute("open", "")


def test_past_its_size_the_page_says_so(run, visit, monkeypatch):
    monkeypatch.setattr(report, "MOST_ROWS", 2)
    enthymemes(3)
    run()
    expect(visit().locator("#count")).to_contain_text("only the first 2 of 3")


def test_the_evaluation_page(run, cli, visit, bertweet):
    run(file=annotated(6))
    cli("evaluate", "runs/labelled", "labelled.csv", "--embedder", bertweet, "--report", "e.html")
    page = visit("e.html")
    for text in (
        "Confusion",
        "Calibration",
        "Copying the tweet",
        "people should follow the new rule",
    ):
        expect(page.get_by_text(text).first).to_be_visible()


def test_doubts_context_and_only_a_web_link_are_shown_and_other_columns_stay_private(
    run, lab, visit
):
    links = ["https://example.org/1", "javascript:alert(1)"]
    cells = {"text": "RT @a: So th…", "label": "premise", "context": MARKUP, "notes": "desk-only"}
    write_csv("tweets.csv", [cells | {"URL": link} for link in links])
    run()
    page = visit()
    expect(page.locator(".context").first).to_contain_text(MARKUP)
    expect(page.locator(".doubts").first).to_contain_text("only the start of the post")
    expect(page.locator("a.source")).to_have_attribute("href", links[0])
    page.select_option("#status", "undoubted")
    expect(page.locator("article")).to_have_count(0)
    assert "desk-only" not in Path("runs/tweets/report.html").read_text()
