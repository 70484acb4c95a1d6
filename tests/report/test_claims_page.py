import pytest
from playwright.sync_api import expect

import judgeflow
from judgeflow.board.publishing import Board, publish
from judgeflow.board.sources import Post
from judgeflow.progress import SILENT
from tests.helpers import write_csv

HARM, NO_HARM = "Vaccines cause harm.", "Vaccines cause no harm."
MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture
def claims(board_models):
    rows = [
        {"text": f"{MARKUP} {day}", "proposition": said, "date": f"2026-12-0{day}", "likes": 5}
        for day, said in enumerate([HARM, HARM, HARM, NO_HARM], 1)
    ]
    check = {"claim": HARM, "rating": "False", "url": "https://example.org/check"}
    files = write_csv("posts.csv", rows), write_csv("checks.csv", [check])
    return judgeflow.claims(files[0], checks=files[1], output="board")


def test_the_board_by_keyboard_on_a_phone(claims, visit):
    page = visit("board/claims.html")
    expect(page.locator(".sentence")).to_have_text([HARM, NO_HARM])
    expect(page.locator("#claim-c1 .reason")).to_contain_text(["3 posts", "reach 15", "checkable"])
    expect(page.locator("#claim-c1 .timeline rect")).to_have_count(3)
    expect(page.locator("#claim-c1 .checks")).to_contain_text("That claim was rated: False")
    expect(page.locator("#claim-c2 .checks")).to_contain_text("of the opposite claim")
    expect(page.locator(".tweet").first).to_contain_text(MARKUP)
    page.select_option("#status", "recurring")
    page.get_by_role("link", name=NO_HARM).press("Enter")
    expect(page.locator("#claim-c2")).to_be_focused()
    page.go_back()
    expect(page.locator("article")).to_have_count(1)
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_ten_thousand_claims(claims, visit, tmp_path):
    many = [
        claims[1].model_copy(update={"id": f"c{i}", "claim": f"Claim {i}.", "opposes": []})
        for i in range(1, 10_001)
    ]
    publish(Board(many, [Post("4", "A post.", NO_HARM)], [], False, True), tmp_path, SILENT)
    page = visit("claims.html", "#claim-c9950")
    expect(page.locator("#claim-c9950")).to_be_in_viewport()
    page.fill("#search", "7777.")
    expect(page.locator(".sentence")).to_have_text(["Claim 7777."])
