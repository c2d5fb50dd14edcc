import re
from contextlib import suppress
from urllib.parse import unquote

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from reviews.lifecycle.observe import review_case
from tests.support.browser import accessibility_violations
from tests.support.judge import OFF_TOPIC, UNSURE

pytestmark = pytest.mark.browser


def click_mark(page, chart, selector):
    """Plotly listens on a layer above its marks, so the pointer goes to the mark's place."""
    expect(page.locator("[data-chart]:not([data-drawn])")).to_have_count(0)
    mark = page.locator(f"#chart-{chart} {selector}").last
    mark.evaluate("mark => mark.scrollIntoView({block: 'center'})")
    # Plotly drops pointer events while a flow is still sliding into place, so a miss is tried again.
    for _ in range(10):
        box = mark.bounding_box()
        page.mouse.move(0, 0)
        page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=3)
        with suppress(PlaywrightTimeout):
            page.locator(f"#chart-{chart} .on-link").wait_for(timeout=2000)
            with page.expect_request("**/cases/?*", timeout=3000):
                page.mouse.down()
                page.mouse.up()
            break
    page.wait_for_url("**/cases/?*")


def test_from_a_bar_to_its_cases_to_a_trace(open_page, submit, analyst):
    submit()
    for _ in range(2):
        submit(OFF_TOPIC, user_query="Is <b>this</b> & that allowed?")
    page = open_page(analyst, "/analytics/", timezone_id="Asia/Kolkata")
    expect(page.locator("[data-chart]:not([data-drawn])")).to_have_count(0)
    assert accessibility_violations(page) == []

    click_mark(page, "judgments", ".bars .point path")
    expect(page.locator("#total")).to_have_text("2")
    expect(page.get_by_label("Judgment", exact=True)).to_have_value("STOP")
    assert accessibility_violations(page) == []

    page.locator(".case-list a").first.click()
    expect(page.locator(".proof .decided")).to_contain_text("8. Something to go on")
    page.get_by_label("JSON of event 1", exact=True).click()
    expect(page.locator("#raw-1")).to_contain_text('"event": "RUN_START"')
    assert accessibility_violations(page) == []


def test_flows_and_cells_link_and_the_filter_lives_in_the_url(open_page, submit, analyst):
    submit(route_reason="boundary_risk")
    submit(evidence=[])
    page = open_page(analyst, "/analytics/")
    page.get_by_label("Sent because", exact=True).select_option("boundary_risk")
    expect(page).to_have_url(re.compile(r"/analytics/\?range=30d&tz=UTC&route_reason=boundary_risk$"))
    for chart, mark, in_url in (
        ("endings", ".sankey-link", "first_judgment=ALLOW&terminal_reason=open"),
        ("endings", ".node-rect", "terminal_reason=open"),
        ("reasons-by-application", ".heatmap-label text", "application=helpdesk"),
    ):
        click_mark(page, chart, mark)
        assert in_url in page.url
        expect(page.locator("#total")).to_have_text("1")
        page.go_back()


def test_filtering_keeps_an_hour_that_the_clocks_repeat(open_page, analyst):
    hour = "from=2026-11-01T01:00-04:00&to=2026-11-01T01:00-05:00"
    page = open_page(analyst, f"/cases/?{hour}", timezone_id="America/New_York")
    page.get_by_label("Judgment", exact=True).select_option("STOP")
    page.wait_for_url("**judgment=STOP")
    assert hour in unquote(page.url)


def test_a_printed_trace_opens_every_proof_and_leaves_out_the_policy(open_page, submit, operator, admin):
    case = submit(UNSURE)
    review_case(case=case, person=operator, data={"cycle": 1, "verdicts": {"E1": "ACCEPT"}})
    page = open_page(admin, f"/cases/{case.trace_id}/", viewport={"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator(".proof:visible")).to_have_count(1)
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    page.emulate_media(media="print")
    expect(page.locator(".proof:visible")).to_have_count(2)
    expect(page.locator("#policy")).to_be_hidden()
    page.emulate_media(media="screen")
    page.get_by_label("Note").fill("No longer wanted.")
    page.get_by_role("button", name="Close the case").click()
    expect(page.locator(".timeline")).to_contain_text("No longer wanted.")


def test_the_address_names_its_zone_and_a_person_can_choose_another(open_page, submit, analyst):
    submit()
    page = open_page(analyst, "/cases/?range=7d", timezone_id="Asia/Tokyo")
    expect(page).to_have_url(re.compile("tz=Asia%2FTokyo"))
    page.get_by_text("Times: Asia/Tokyo").click()
    page.get_by_label("Zone for every page").fill("europe/lisbon")
    page.get_by_role("button", name="Use this zone").click()
    expect(page.locator("main")).to_contain_text("Times are in Europe/Lisbon")


def test_the_first_case_arrives_and_its_markdown_has_raw_text_a_key_away(open_page, submit, admin):
    page = open_page(admin, "/cases/")
    expect(page.get_by_text("Waiting for the first case")).to_be_visible()
    assert accessibility_violations(page) == []
    submit("| Leave | Days |\n|---|---|\n| Parental | 90 [answers] |")
    page.get_by_role("link", name="Open the case").click()
    expect(page.get_by_role("cell", name="Parental", exact=True)).to_be_visible()
    page.wait_for_load_state()
    page.keyboard.press("v")
    expect(page.locator(".raw-text")).to_be_visible()
    expect(page.locator(".formatted")).to_be_hidden()


SMALL_CONTROLS = """[...document.querySelectorAll(
    ".button, .tabs a, .tap, .check, select, summary, input:not([type=checkbox]), .table a, .step-meta a"
)].filter((e) => e.offsetHeight > 1 && e.offsetHeight < 44).map((e) => e.outerHTML.slice(0, 80))"""


def test_pages_fit_a_phone_with_44_pixel_targets(open_page, submit, admin, embedded):
    case = submit({"text": OFF_TOPIC, "source": "parking.md"})
    page = open_page(admin, "/cases/", viewport={"width": 390, "height": 800})
    source = "/sources/one/?application=helpdesk&name=parking.md"
    for path in (
        "/cases/",
        f"/cases/{case.trace_id}/",
        "/gaps/",
        f"/gaps/{case.trace_id}/",
        "/sources/",
        source,
    ):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
        assert page.evaluate(SMALL_CONTROLS) == [], path
        if "cases" not in path:
            assert accessibility_violations(page) == [], path
