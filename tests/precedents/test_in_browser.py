from datetime import timedelta

import pytest
from playwright.sync_api import expect

from reviews import clock
from reviews.lifecycle.feedback import record_feedback
from reviews.lifecycle.findings import record_findings
from reviews.models.precedents import Precedent
from tests.support.browser import accessibility_violations
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE, VAGUE
from tests.support.precedents import accept, reuse_policy
from tests.support.queue import fresh

pytestmark = pytest.mark.browser


def test_from_a_dispute_to_a_precedent_and_its_retirement(open_page, admin, operator, application, submit):
    reuse_policy("[review]\nspot_check_share = 1")
    accept(
        submit({"text": UNSURE, "source": "handbook.pdf"}, user_query="How long is <b>leave</b>?"), operator
    )
    users = [submit(UNSURE, user_query="How long is <b>leave</b>?") for _ in range(3)]
    Precedent.objects.update(expires_at=clock.now() + timedelta(days=3))
    uncovered = submit(OFF_TOPIC, user_query="Is there a gym?", context_stub={"tenant": "acme"})
    record_findings(case=uncovered, person=operator, data={"evidence": [ANSWERS], "keep_evidence": True})
    record_feedback(
        case=submit(VAGUE), application=application, data={"rating": "bad", "comment": "It says so"}
    )

    page = open_page(admin, "/spot-checks/")
    assert accessibility_violations(page) == []
    page.get_by_role("button", name="Start checking").click()
    expect(page.get_by_text("It says so")).to_be_visible()
    page.wait_for_load_state()
    page.keyboard.press("a")
    page.keyboard.press("1")
    expect(page.get_by_text("1 precedent will apply")).to_be_visible()
    assert submit(VAGUE).judgment == "ALLOW"

    page.get_by_role("link", name="Precedents").click()
    expect(page.get_by_role("heading", name="Much used, and about to expire")).to_be_visible()
    assert accessibility_violations(page) == []
    page.get_by_role("table").get_by_role("link", name="How long is <b>leave</b>?").click()
    page.get_by_label("Why it no longer holds").fill("The handbook changed")
    page.get_by_label("Also close the 3 open ALLOWs").check()
    assert accessibility_violations(page) == []
    page.get_by_role("button", name="Retire").click()
    expect(page.get_by_text("Closed 3 open ALLOWs.")).to_be_visible()
    assert {fresh(case).state for case in users} == {"CLOSED"}

    page.set_viewport_size({"width": 390, "height": 800})
    for path in ("/precedents/", f"/precedents/{Precedent.objects.get(is_kept=True).pk}/"):
        page.goto(path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
