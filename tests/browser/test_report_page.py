"""The report in a real, headless Chromium. `make test-browser` runs this."""

import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support import BOIL, read_jsonl, reported, write_jsonl

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@pytest.fixture
def open_report(seav, sim):
    """Fails the test on any console message, or any request but the one for the file."""
    names = os.environ.get("CHROMIUM", ""), "chromium", "chromium-browser", "google-chrome"
    executable = next(filter(None, map(shutil.which, names)), None)
    assert executable, "Install Chromium, or set CHROMIUM to its path."
    reported.grade(seav, sim)
    complaints, requests, url = [], [], Path("report.html").resolve().as_uri()

    def opened(*arguments):
        assert seav("report", *arguments).code == 0
        page = playwright.chromium.launch(executable_path=executable, args=OFFLINE).new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url)
        return page

    with sync_playwright() as playwright:
        yield opened
    assert (complaints, requests) == ([], [url])


def ids(page):
    return page.locator("#list .row button")


def test_filtering_and_opening_a_row(open_report):
    page = open_report("run", "--by", "model")
    expect(ids(page)).to_have_text(["misordered", "failed", "sound", "refusal", f"markup{reported.MARKUP}"])
    page.select_option("#kind", "methods disagree")
    expect(ids(page)).to_have_text(["misordered"])
    page.select_option("#kind", "all rows")
    page.select_option("#column-0", "teapot")
    expect(ids(page)).to_have_text(["failed", "refusal"])
    page.select_option("#column-0", "")
    page.select_option("#method", label="m3")
    expect(ids(page).first).to_have_text("sound")
    page.fill("#search", "ORDERED")
    expect(ids(page)).to_have_text(["misordered"])

    ids(page).press("Enter")
    expect(page.locator(".opened td .verified:not(g)")).to_have_count(4)
    expect(page.locator(".graph circle")).to_have_count(4)
    expect(page.locator(".graph g.broken")).to_have_count(3)
    expect(page.locator(".opened")).not_to_contain_text(BOIL)
    ids(page).click()
    expect(page.locator(".opened")).to_have_count(0)


def test_graded_text_is_shown_and_never_obeyed(open_report):
    page = open_report("run", "--show-text", "--by", "model")
    for button in ids(page).all():
        button.click()
    expect(page.locator(".opened")).to_have_count(len(reported.ROWS))
    for shown in (BOIL, f"Stir {reported.MARKUP}", "PRIVATE title javascript:PRIVATE", "PRIVATE question"):
        expect(page.locator("#list")).to_contain_text(shown)
    expect(page.locator("img, #planted, main a")).to_have_count(0)


def test_ten_thousand_rows_come_a_page_at_a_time(open_report):
    results = [result for result in read_jsonl("run/results.jsonl") if result["method"] == "seav"]
    many = [results[n % len(results)] | {"id": f"row-{n}"} for n in range(10_000)]
    page = open_report(write_jsonl("many.jsonl", many))
    expect(page.locator("#count")).to_have_text("Rows 1 to 50 of 10000.")
    assert page.locator("*").count() < 2000
    page.click("#next")
    expect(page.locator("#count")).to_have_text("Rows 51 to 100 of 10000.")
    page.fill("#search", "row-9996")
    ids(page).click()
    expect(page.locator(".graph g.broken")).to_have_count(3)


def test_the_filters_on_findings_and_an_opened_quick_row(open_report):
    page = open_report(write_jsonl("findings.jsonl", reported.FINDINGS))
    expect(page.locator(".card .rate strong")).to_have_text(["83.3%", "33.3%", "16.7%"])
    page.select_option("#kind", "issue: detail")
    expect(ids(page)).to_have_text(["vague"])
    page.select_option("#kind", "fails by an evident slip")
    expect(ids(page)).to_have_text(["slip"])
    ids(page).press("Enter")
    expect(page.locator(".opened")).to_contain_text("As written: fails. Only by an evident slip: yes.")
    expect(page.locator(".opened")).to_contain_text("It doubted 1 unit, listed below")
