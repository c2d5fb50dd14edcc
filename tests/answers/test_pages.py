"""The comparison page, and a checked answer on the trace page."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.template.loader import render_to_string
from playwright.sync_api import expect

from gate.decision.events import AnswerCheck, Receipt
from reviews.lifecycle.answer import submit_answer
from reviews.lifecycle.consume import consume_allow
from reviews.lifecycle.receipt import record_receipt
from tests.support.browser import accessibility_violations
from tests.support.fixtures import signed_in, use_policy

UNGATED = b"query,answered,correct\na,1,1\nb,1,0\n<i>alone</i>,1,\n"
GATED = b"query,answered,correct,stop_reason\na,1,1,\nb,0,,<b>no evidence</b>\n"


def upload(person, **files):
    return signed_in(person).post(
        "/compare/", {k: SimpleUploadedFile(f"{k}.csv", v) for k, v in files.items()}
    )


def test_the_trace_shows_each_claim_beside_its_words_or_its_fault(submit, application):
    use_policy("[answer]\nproof_packet = true")
    case = submit()
    case = consume_allow(case=case, application=application, data={"action": "generate_answer"}).record.case
    text = "Employees get 90 days of leave. Employees get <b>60 days</b> of leave."
    submit_answer(case=case, application=application, data={"text": text})
    record = record_receipt(case=case, application=application, data={"text": "<i>Ask HR.</i>"})
    check, receipt = (
        render_to_string("answers/event.html", {"entry": entry}) for entry in record.of(AnswerCheck, Receipt)
    )
    assert "<mark>Employees get 90 days of leave.</mark>" in check
    assert "“60 days” is not in the cited passages" in check
    assert "parse_fail" in check
    assert "Unverified" in receipt
    assert "<b>" not in check
    assert "&lt;i&gt;Ask HR." in receipt


def test_comparing_is_for_analysts(operator):
    assert upload(operator, traditional=UNGATED, judgment=GATED).status_code == 403


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"traditional": UNGATED}, "Choose the gated system"),
        ({"traditional": UNGATED, "judgment": b""}, "judgment.csv: is empty"),
        ({"traditional": UNGATED, "judgment": b"query,answered\na,maybe\n"}, "row 2, column answered"),
        ({"traditional": UNGATED, "judgment": b"query,answered\nz,1\n"}, "no query in common"),
    ],
)
def test_a_bad_upload_names_its_fault(analyst, files, message):
    response = upload(analyst, **files)
    assert response.status_code == 422
    assert message in response.text


@pytest.mark.browser
def test_an_analyst_sees_the_comparison_as_a_chart(open_page, analyst):
    page = open_page(analyst, "/compare/")
    for name, content in {"traditional": UNGATED, "judgment": GATED}.items():
        page.set_input_files(
            f"[name={name}]", {"name": f"{name}.csv", "mimeType": "text/csv", "buffer": content}
        )
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("[data-chart][data-drawn]")).to_have_count(2, timeout=60_000)
    expect(page.get_by_role("row", name="Precision at answer")).to_contain_text("50.0%100.0%")
    expect(page.get_by_text("<i>alone</i>")).to_be_visible()
    expect(page.get_by_text("<b>no evidence</b>")).to_be_visible()
    assert accessibility_violations(page) == []
    with page.expect_download() as download:
        page.get_by_role("link", name="Download CSV").click()
    assert download.value.path().read_text("utf-8-sig").splitlines()[1] == "a,1,1,,1,1,"
