import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

OURS = "file:", "blob:", "http://127.0.0.1:"


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser):
    page, problems = browser.new_page(viewport={"width": 360, "height": 700}), []
    page.on("pageerror", lambda problem: problems.append(problem))
    page.on("console", lambda message: problems.append(message.text))
    page.on("request", lambda r: r.url.startswith(OURS) or problems.append(r.url))

    def go(name="runs/tweets/report.html", fragment=""):
        page.goto((name if name.startswith(OURS) else Path(name).resolve().as_uri()) + fragment)
        return page

    yield go
    page.close()
    assert problems == []
