"""Precedents on the review screen, and findings on cases that are no longer held."""

import pytest

from reviews.models.policies import SpotCheck
from reviews.models.precedents import Precedent
from reviews.queue.next_case import claim_next
from tests.support.fixtures import Api, signed_in, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS, UNSURE, VAGUE
from tests.support.queue import QUEUES, REUSE, act, form_data, fresh, page_of, preview, review

ACCEPT = {"E1": "ACCEPT"}


@pytest.fixture(autouse=True)
def _reuse(application):
    use_policy(REUSE)


def carried(reply):
    """The hidden fields of the page that came back."""
    return {name: reply.context[name] for name in ("added", "quotes", "same_as")}


def post_findings(person, check, action, verdicts=None, **fields):
    path = f"/spot-checks/{check.pk}/findings/{action}/"
    return signed_in(person).post(path, form_data(check.case, verdicts, **fields), follow=True)


def test_the_screen_says_what_a_submit_does_beyond_the_case(submit, operator):
    case, *_ = (submit(UNSURE) for _ in range(8))
    submit(UNSURE, user_query="Another question?")
    outcome = preview(operator, case, ACCEPT).json()["parts"]["outcome"]
    assert "Also settles 7 waiting cases, and this question for 90 days." in outcome
    alone = preview(operator, case, ACCEPT, this_case_only="yes").json()["parts"]["outcome"]
    assert "Counts for this case only." in alone
    act(operator, case, "submit", ACCEPT, this_case_only="yes")
    assert (fresh(case).state, submit(UNSURE).state) == ("ALLOWED", "HELD")


def test_copies_that_a_review_is_about_to_settle_are_not_handed_out(submit, operator):
    case, _, other = submit(UNSURE), submit(UNSURE), submit(UNSURE, user_query="Another question?")
    review(case, operator, verdicts=ACCEPT)
    assert claim_next(person=operator) == other


def test_same_question_applies_an_earlier_review_and_adds_the_wording(submit, operator):
    verdicts = ACCEPT | {"E2": "REJECT"}
    review(submit(UNSURE, VAGUE), operator, verdicts=verdicts, quotes={"E1": "90 days"})
    case = submit(UNSURE, VAGUE, user_query="How long is leave?")
    page = signed_in(operator).get(page_of(case))
    assert "How many days of leave do employees get?" in page.text
    (earlier,) = page.context["passages"][0]["earlier"]
    applied = act(operator, case, "same:1", precedent=earlier.pk)
    assert applied.context["form"].verdicts == verdicts
    assert "<mark>90 days</mark>" in applied.text
    act(operator, case, "submit", verdicts, **carried(applied))
    assert (Precedent.objects.count(), earlier.wordings.count()) == (2, 2)
    assert submit(UNSURE, user_query="How long is leave?").state == "ALLOWED"


def test_an_earlier_finding_from_a_private_queue_is_neither_shown_nor_applied(submit, operator, admin):
    use_policy(REUSE + QUEUES)
    review(submit(UNSURE, user_query="A private question?", intent_hint="people"), admin, verdicts=ACCEPT)
    case = submit(UNSURE)
    assert "A private question" in signed_in(admin).get(page_of(case)).text
    refused = act(operator, case, "same:1", precedent=Precedent.objects.get().pk)
    assert refused.status_code == 422
    assert "A private question" not in refused.text


@pytest.mark.parametrize(("keep", "next_state"), [("yes", "ALLOWED"), ("", "HELD")])
def test_an_added_passage_is_kept_only_when_ticked(submit, operator, keep, next_state):
    case = submit(POINTS)
    added = act(operator, case, "add", text=ANSWERS, source="policy.pdf")
    assert "Keep the added passage" in added.text
    act(operator, case, "submit", keep_evidence=keep, **carried(added))
    assert submit(POINTS).state == next_state


@pytest.mark.parametrize(
    ("options", "next_state"),
    [({"keep_evidence": True}, "ALLOWED"), ({"keep_evidence": True, "remember": False}, "HELD")],
)
def test_the_api_takes_remember_and_keep_evidence(submit, operator, options, next_state):
    body = {"cycle": 1, "evidence": [ANSWERS], **options}
    assert (
        Api(operator).post(f"/queue/{submit(POINTS).trace_id}/observations", body).json()["state"]
        == "ALLOWED"
    )
    assert submit(POINTS).state == next_state


@pytest.fixture
def dispute(submit, api):
    case = submit(VAGUE, OFF_TOPIC)
    api.post(f"/requests/{case.request_id}/feedback", {"rating": "bad", "comment": "It is <in> there"})
    return SpotCheck.objects.get(kind="disputed")


def test_a_dispute_is_read_on_the_review_screen_and_answers_the_next_asker(dispute, submit, operator):
    assert "It is &lt;in&gt; there" in post_findings(operator, dispute, "redraw").text
    assert "Accept the one that does" in post_findings(operator, dispute, "submit", label="answerable").text
    saved = post_findings(operator, dispute, "submit", ACCEPT)
    assert "Saved: “The passages answer it”. 1 precedent will apply" in saved.text
    assert (fresh(dispute.case).state, submit(VAGUE).state) == ("STOPPED", "ALLOWED")


def test_the_missing_passage_is_added_and_kept_from_a_dispute(dispute, submit, operator):
    added = post_findings(operator, dispute, "add", text=UNSURE, source="hr.pdf")
    form = added.context["form"]
    assert (form.verdicts, form.keep_evidence) == ({"E3": "ACCEPT"}, True)
    assert "would be lost" in post_findings(operator, dispute, "submit", form.verdicts, **carried(added)).text
    post_findings(operator, dispute, "submit", form.verdicts, keep_evidence="yes", **carried(added))
    assert SpotCheck.objects.get(pk=dispute.pk).label == "unanswerable"
    assert submit(OFF_TOPIC).state == "ALLOWED"


def test_a_random_check_shows_nothing_of_the_judgment(submit, operator):
    use_policy(f"{REUSE}[review]\nspot_check_share = 1")
    case = submit(ANSWERS, OFF_TOPIC)
    check = SpotCheck.objects.get()
    page = post_findings(operator, check, "redraw")
    assert "Employees get 90 days" in page.text
    for telling in (
        str(case.trace_id),
        f"/ {case.request_id}",
        "<mark>",
        "badge",
        "ALLOW",
        "0.99",
        "reason-answers",
    ):
        assert telling not in page.text
    for verdicts, label in (({"E2": "REJECT"}, ""), (ACCEPT, "unanswerable")):
        assert post_findings(operator, check, "submit", verdicts, label=label).status_code == 422
    assert "Saved: “They disagree”." in post_findings(operator, check, "submit", label="conflicting").text


def test_findings_can_be_given_on_any_finished_case(submit, operator):
    held, stopped, client = submit(POINTS), submit(VAGUE), signed_in(operator)
    assert client.get(f"{page_of(held)}findings/").url == page_of(held)
    assert "The gate said" in client.get(f"{page_of(stopped)}findings/").text
    assert client.post(f"{page_of(stopped)}findings/submit/", form_data(stopped)).status_code == 422
    saved = client.post(f"{page_of(stopped)}findings/submit/", form_data(stopped, ACCEPT))
    assert (saved.url, submit(VAGUE).state) == (f"/cases/{stopped.trace_id}/", "ALLOWED")
