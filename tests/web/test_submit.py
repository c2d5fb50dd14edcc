import pytest
from playwright.sync_api import expect

from reviews.ledger.record import load_record
from reviews.models import Case
from tests.support.browser import accessibility_violations
from tests.support.fixtures import PASSWORD, make_application, make_person, signed_in
from tests.support.judge import OFF_TOPIC, UNSURE

FORM = {
    "user_query": "How long is leave?",
    "application": "helpdesk",
    "route_reason": "operator_force",
    "request_id": "typed-1",
    "permission_to_answer": "on",
    "text": [UNSURE, ""],
    "source": ["handbook.pdf", ""],
}


def test_a_double_submit_makes_one_case(application, operator):
    pages = signed_in(operator)
    assert pages.post("/submit/", FORM).url == pages.post("/submit/", FORM).url
    record = load_record(Case.objects.get())
    assert [passage.source for passage in record.request.evidence] == ["handbook.pdf"]
    assert record.entries[0].actor == "person:operator"


def test_a_refused_form_names_the_field_and_keeps_what_was_typed(application, operator):
    response = signed_in(operator).post("/submit/", FORM | {"request_id": "has spaces"})
    assert response.status_code == 422
    assert "must be letters, digits" in response.content.decode()
    assert UNSURE in response.content.decode()
    assert not Case.objects.exists()


def test_a_limited_person_submits_only_for_their_applications(application):
    pages = signed_in(make_person("limited", "operator", [make_application("shop")]))
    assert "helpdesk" not in pages.get("/submit/").content.decode()
    assert pages.post("/submit/", FORM).status_code == 422


@pytest.mark.browser
def test_from_a_typed_query_through_the_queue_to_its_trace(open_page, application, operator):
    page = open_page(None, "/submit/")
    page.get_by_label("Username").fill("operator")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()

    page.get_by_label("Question").fill("How long is <b>leave</b>?")
    page.get_by_label("Passage 1", exact=True).fill(UNSURE)
    page.get_by_role("button", name="Add a passage").click()
    page.get_by_label("Passage 3", exact=True).fill(OFF_TOPIC)
    assert accessibility_violations(page) == []
    page.get_by_role("button", name="Submit to the gate").click()
    expect(page.get_by_text("The gate said HOLD")).to_be_visible()

    page.get_by_role("link", name="Queue", exact=True).click()
    page.get_by_role("link", name="How long is <b>leave</b>?").click()
    page.locator("label", has_text="Accept").first.click()
    page.get_by_role("button", name="Submit and next").click()
    page.wait_for_url("**/queue/")

    page.goto(f"/cases/{Case.objects.get().trace_id}/")
    expect(page.locator("main")).to_contain_text("REVIEW.LOW_CONFIDENCE")
    expect(page.locator("main")).to_contain_text("ALLOW.SUFFICIENT_EVIDENCE")


def test_an_overlong_passage_is_named_as_the_form_numbers_it(application, operator):
    typed = {"text": ["", UNSURE, "long " * 10_001], "source": ["", "", ""]}
    page = signed_in(operator).post("/submit/", FORM | typed).text
    assert 'id="problem-3">Passage 3 ' in page
    assert "evidence[" not in page
