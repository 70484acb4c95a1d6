from pathlib import Path

from playwright.sync_api import expect

from judgeflow.report import page as report
from tests.helpers import annotated, enthymemes, read_csv, write_csv
from tests.host import error

MARKUP = "</script><img src=x onerror=\"document.title='run'\"><!-- {{ 7*7 }}"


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
        "Ranges are 95% intervals",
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


def test_filters_live_in_the_address_and_the_surest_enthymemes_come_first(run, visit):
    def row(text, label, none):
        shares = {"prob_none": none, "prob_premise": round(1 - none, 2), "prob_conclusion": 0}
        return {"text": text, "label": label} | shares

    rows = [row("Plain.", "none", 0.99), row("=Café’s shut", "premise", 0.4)]
    write_csv("tweets.csv", [*rows, row("Surest.", "premise", 0.05)])
    run()
    page = visit()
    expect(page.locator("#models")).to_have_text(
        "Reconstructions written by lab:writer. Judged by gem:judge."
    )
    expect(page.locator(".caption").first).to_contain_text("written by a model")
    page.select_option("#order", "Most confident")
    expect(page.locator(".tweet")).to_have_text(["Surest.", "=Café’s shut", "Plain."])
    page.fill("#search", "cafe's")
    page.reload()
    expect(page.locator(".tweet")).to_have_text(["=Café’s shut"])
    with page.expect_download() as saved:
        page.click("#download")
    assert [row["tweet_text"] for row in read_csv(saved.value.path())] == ["'=Café’s shut"]
    page.go_back()
    expect(page.locator(".tweet")).to_have_text(["Surest.", "=Café’s shut", "Plain."])


def test_copying_and_a_deep_link_among_ten_thousand_rows_in_the_dark(run, visit):
    labels = ["none"] * 9_000 + ["premise"] + ["none"] * 999
    write_csv("tweets.csv", [{"text": f"Post {i}.", "label": x} for i, x in enumerate(labels, 1)])
    run()
    page = visit(fragment="#tweet-9001")
    expect(page.locator("#tweet-9001")).to_be_in_viewport()
    page.evaluate("navigator.clipboard.writeText = async (text) => (window.copied = text); 0")
    page.get_by_role("button", name="Copy").press("Enter")
    assert page.evaluate("copied").endswith("\nPost: Post 9001.")
    page.locator("#earlier").press("Enter")
    expect(page.locator("#tweet-9000")).to_be_focused()
    ink = "getComputedStyle(document.body).color"
    light = page.evaluate(ink)
    page.emulate_media(color_scheme="dark")
    assert page.evaluate(ink) != light
