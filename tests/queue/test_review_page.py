import json
from dataclasses import astuple
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from reviews import clock
from reviews.lifecycle.close import close_case, decline_case
from reviews.lifecycle.observe import add_evidence
from reviews.queue.cards import fold_around
from reviews.queue.claims import claim_case
from tests.support.fixtures import Api, signed_in, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS, UNSURE, VAGUE, ScriptedJudge
from tests.support.queue import act, events, form_data, fresh, page_of, preview, review

ACCEPT = {"E1": "ACCEPT"}
NOTE = "Checked against the printed handbook"


@pytest.fixture
def readings(monkeypatch):
    """Each time that the judge read passages."""
    calls, read = [], ScriptedJudge.read
    monkeypatch.setattr(ScriptedJudge, "read", lambda *args: calls.append(args) or read(*args))
    return calls


@given(st.text("ab 語\n", max_size=30), st.integers(1, 60), st.data())
def test_folding_loses_no_text_and_never_hides_the_quote(piece, times, data):
    text = piece * times + "x"
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start + 1, min(len(text), start + 700)))
    folded = fold_around(text, (start, end))
    assert "".join(astuple(folded)) == text
    assert folded.quote == text[start:end]
    assert len(folded.before) + len(folded.after) <= 420


def test_the_page_marks_quotes_and_sets_conflicting_values_side_by_side(submit, operator):
    case = submit("Returns take 14 days. [unsure 14 days]", "Returns take 30 days. [unsure 30 days]")
    page = signed_in(operator).get(page_of(case))
    assert "<mark>Returns take 14 days.</mark>" in page.text
    assert [side[0].answering_words for side in page.context["sides"]] == ["14 days", "30 days"]
    assert all(label in page.text for label in ("Relevance", "Answer", "Scope", "Ambiguity"))
    assert fresh(case).event_count == case.event_count


@pytest.mark.parametrize("verdicts", [ACCEPT, {"E1": "REJECT"}, {"E2": "ACCEPT"}, {"E2": "REJECT"}])
def test_the_preview_is_what_the_gate_then_says_and_needs_no_judge(submit, operator, readings, verdicts):
    case = submit(UNSURE, OFF_TOPIC)
    outcome = preview(operator, case, verdicts).json()["parts"]["outcome"]
    assert fresh(case).event_count == case.event_count
    act(operator, case, "submit", verdicts, leave_held="yes")
    assert fresh(case).cycle == 2
    rationale = events(case, "FINAL_DECISION")[-1].words["rationale"]
    assert ("Accept or reject E1." if fresh(case).state == "HELD" else rationale) in outcome
    assert len(readings) == 1


def test_submit_answers_with_the_next_case_of_the_same_selection(submit, operator):
    case, _, following = submit(UNSURE), submit(POINTS), submit(UNSURE)
    reply = act(operator, case, "submit", ACCEPT, query="?lane=REVIEW")
    assert reply["HX-Replace-Url"] == f"{page_of(following)}?lane=REVIEW"
    assert "Last: ALLOW" in reply.text
    assert fresh(following).claimed_by == operator


def test_a_case_that_stays_held_does_not_come_straight_back(submit, operator):
    case = submit(POINTS)
    reply = act(operator, case, "ask", wanted="The leave policy", query="?lane=HOLD")
    assert reply["HX-Redirect"] == "/queue/?lane=HOLD"
    assert fresh(case).reason_code == "HOLD.EVIDENCE_REQUESTED"


@pytest.mark.parametrize(("path", "fields"), [("submit/", {}), ("", {"action": "submit"})])
def test_the_form_works_without_scripts_and_at_the_pages_own_address(submit, operator, path, fields):
    case, following = submit(UNSURE), submit(UNSURE)
    reply = signed_in(operator).post(page_of(case) + path, form_data(case, ACCEPT, **fields))
    assert (reply.url, fresh(case).state) == (page_of(following), "ALLOWED")


def test_an_added_passage_is_judged_at_once_and_read_only_once(submit, operator, readings):
    case = submit(POINTS)
    added = act(operator, case, "add", text=ANSWERS, source="policy.pdf", note=NOTE)
    assert added.context["result"].decision.judgment == "ALLOW"
    assert NOTE in added.text
    assert fresh(case).event_count == case.event_count
    draft = added.context["added"]
    assert act(operator, case, "remove:2", added=draft).context["added"] == "[]"
    preview(operator, case, {"E1": "REJECT"}, added=draft)
    act(operator, case, "submit", added=draft)
    assert events(case, "OBSERVATION")[0].words["evidence"][0]["source"] == "policy.pdf"
    assert (fresh(case).state, len(readings)) == ("ALLOWED", 2)


def test_a_quote_is_picked_by_selection_or_sentence_by_sentence(submit, operator):
    case = submit("Leave is paid. [unsure] It is long. It lasts 90 days.")
    quotes, picked = "{}", []
    for _ in range(3):
        quotes = act(operator, case, "quote:1", quotes=quotes).context["quotes"]
        picked.append(json.loads(quotes)["E1"])
    assert picked == ["[unsure] It is long.", "It lasts 90 days.", "Leave is paid."]
    assert "<mark>90 days</mark>" in act(operator, case, "quote:1", selected="90  days ").text
    assert act(operator, case, "unquote:1", quotes=quotes).context["quotes"] == "{}"


@pytest.mark.parametrize(
    ("action", "fields", "said"),
    [
        ("submit", {}, "changes nothing yet"),
        ("decline", {}, "Reason must not be blank"),
        ("ask", {}, "What to look for must not be blank"),
        ("add", {"text": "A long passage"}, "Source must not be blank"),
        ("add", {"text": "A", "source": "B", "metadata": "{"}, "Metadata is not valid JSON"),
        ("quote:7", {}, "names no passage"),
        ("quote:1", {"selected": "elsewhere"}, "is not in the text"),
        ("hand", {"to": "nobody"}, "must name a reviewer"),
        ("submit", {"quotes": '{"E1": 5}'}, "must be text"),
        ("submit", {"added": '[{"text": 5}]'}, "must be text"),
    ],
)
def test_a_mistake_is_named_and_the_note_kept(submit, operator, admin, action, fields, said):
    case = submit(UNSURE)
    reply = act(operator, case, action, note=NOTE, **fields)
    assert reply.status_code == 422
    assert said in reply.text
    assert NOTE in reply.text
    assert fresh(case).event_count == case.event_count


@pytest.mark.parametrize("fields", [{"cycle": "x"}, {"added": "{"}, {"quotes": "[]"}, {"verdict-1": "[1]"}])
def test_a_damaged_form_is_refused(submit, operator, fields):
    assert act(operator, submit(UNSURE), "submit", **fields).status_code == 422


@pytest.mark.parametrize(
    ("action", "fields", "event"),
    [
        ("submit", {"note": NOTE}, "OBSERVATION"),
        ("ask", {"wanted": "More"}, "OBSERVATION"),
        ("decline", {"decline_note": NOTE}, "DECLINE"),
        ("close", {"close_note": NOTE}, "MANUAL_CLOSE"),
        ("comment", {"comment": NOTE}, "COMMENT"),
    ],
)
def test_a_double_submit_records_once(submit, admin, action, fields, event):
    case = submit(UNSURE)
    assert [act(admin, case, action, ACCEPT, **fields).status_code for _ in range(2)] == [200, 200]
    assert len(events(case, event)) == 1


def test_a_different_second_submit_is_not_passed_off_as_recorded(submit, operator):
    case = submit(UNSURE)
    act(operator, case, "submit", ACCEPT)
    reply = act(operator, case, "submit", {"E1": "REJECT"})
    assert reply.status_code == 409
    assert "You settled this case: ALLOW" in reply.text


def _application_adds(case, _):
    add_evidence(case=case, application=case.application, data={"cycle": 1, "evidence": [VAGUE]})


@pytest.mark.parametrize(
    ("meanwhile", "said"),
    [
        (lambda case, admin: review(case, admin, verdicts=ACCEPT), "admin settled this case: ALLOW"),
        (lambda case, admin: decline_case(case=case, person=admin, note="No"), "admin declined this case"),
        (lambda case, admin: claim_case(case=case, person=admin), "admin is working on this case"),
        (_application_adds, "helpdesk added E2, and the gate judged it again"),
    ],
)
def test_a_submit_that_lost_a_race_says_what_happened(submit, operator, admin, meanwhile, said):
    case = submit(UNSURE)
    meanwhile(case, admin)
    before = fresh(case).event_count
    reply = act(operator, case, "submit", ACCEPT, note=NOTE)
    assert (reply.status_code, fresh(case).event_count) == (409, before)
    assert said in reply.text
    assert f"{NOTE}</textarea>" in reply.text


@pytest.mark.parametrize(("action", "field"), [("submit", "note"), ("decline", "decline_note")])
def test_a_submit_after_the_deadline_says_so_and_keeps_the_note(submit, operator, action, field):
    case = submit(UNSURE)
    with clock.fixed_at(case.expires_at):
        reply = act(operator, case, action, ACCEPT, **{field: NOTE})
    assert reply.status_code == 409
    assert "This case expired" in reply.text
    assert f"{NOTE}</textarea>" in reply.text


def test_a_passage_whose_permission_expired_is_neither_shown_nor_accepted(submit, operator):
    use_policy('[evidence]\nforbidden = "drop"')
    ends = clock.now() + timedelta(hours=1)
    case = submit(
        {"text": "Secret figure. [unsure 5]", "permission_expires": ends.isoformat()}, "B. [unsure 6]"
    )
    with clock.fixed_at(ends):
        reply = act(operator, case, "submit", ACCEPT, note=NOTE)
    assert (reply.status_code, fresh(case).state) == (422, "HELD")
    assert "Secret figure" not in reply.text
    assert NOTE in reply.text


def test_accepting_one_side_of_a_conflict_says_what_is_still_needed(submit, operator):
    case = submit(ANSWERS, "Leave is a quarter. [rival]")
    reply = act(operator, case, "submit", ACCEPT)
    assert (reply.status_code, fresh(case).cycle) == (422, 1)
    assert "Reject E2, or tick “I checked: the passages agree”" in reply.text
    act(operator, case, "submit", ACCEPT, leave_held="yes")
    assert (fresh(case).state, fresh(case).cycle) == ("HELD", 2)


@pytest.mark.parametrize("action", ["submit", "redraw", "decline"])
def test_all_that_was_typed_is_there_to_copy_once_the_case_has_ended(submit, operator, admin, action):
    case = submit(POINTS)
    added = act(operator, case, "add", text="First passage", source="first.pdf").context["added"]
    decline_case(case=case, person=admin, note="No")
    typed = {"note": NOTE, "text": "Second passage", "source": "second.pdf", "decline_note": "Too old"}
    unsent = act(operator, case, action, added=added, **typed).context["form"].texts["unsent"]
    assert set(unsent.split("\n\n")) == {"First passage", "first.pdf", *typed.values()}


@pytest.mark.parametrize("is_claimed", [True, False])
@pytest.mark.parametrize(("action", "fields"), [("release", {}), ("hand", {"to": "admin"})])
def test_a_typed_note_goes_to_the_colleague(submit, operator, admin, action, fields, is_claimed):
    case = submit(UNSURE)
    if is_claimed:
        claim_case(case=case, person=operator)
    act(operator, case, action, note=NOTE, **fields)
    assert [item.note for item in signed_in(admin).get(page_of(case)).context["activity"]] == [NOTE]


def _allow_then_close(case, admin):
    close_case(case=review(case, admin, verdicts=ACCEPT), person=admin, note="Wrong")


@pytest.mark.parametrize(
    ("end", "said"),
    [
        (lambda case, admin: None, "Expired while held"),
        (lambda case, admin: decline_case(case=case, person=admin, note="No"), "Declined by admin"),
        (lambda case, admin: review(case, admin, verdicts={"E1": "REJECT"}), "after review by admin"),
        (_allow_then_close, "Closed by admin"),
    ],
)
def test_the_headline_says_how_a_case_ended_and_who_decided(submit, operator, admin, end, said):
    case = submit(UNSURE)
    end(case, admin)
    with clock.fixed_at(case.expires_at):
        page = signed_in(operator).get(page_of(case))
    headline = page.text.partition('class="held-because"')[2].partition("</p>")[0]
    assert said in headline
    assert "ALLOW" not in headline
    assert "HOLD" not in headline


def test_an_overlong_second_passage_is_named_by_its_label(submit, operator):
    case = submit(POINTS)
    added = act(operator, case, "add", text="First", source="a.pdf").context["added"]
    reply = act(operator, case, "add", added=added, text="x" * 50_001, source="b.pdf")
    assert 'id="text-error" role="alert">Text ' in reply.text
    assert "evidence[" not in reply.text


def test_markup_is_readable_and_a_quote_can_be_picked_from_it(submit, operator):
    case = submit("| Leave | Days |\n|---|---|\n| Parental | **90** |\n\n[unsure]")
    reply = act(operator, case, "quote:1", selected="Parental\t90")
    assert json.loads(reply.context["quotes"]) == {"E1": "Parental | **90"}
    assert "<td><mark>Parental</mark></td>" in reply.text
    assert 'class="show-raw"' in reply.text


def test_the_chat_so_far_is_shown_and_handed_out(submit, operator):
    history = [{"role": "user", "content": "Is <b>leave</b> paid?"}, {"role": "assistant", "content": "Yes."}]
    case = submit(UNSURE, user_query="For how long?", history=history)
    assert "Is &lt;b&gt;leave&lt;/b&gt; paid?" in signed_in(operator).get(page_of(case)).text
    assert Api(operator).post("/queue/next").json()["history"] == history


def test_an_operator_cannot_close(submit, operator):
    assert act(operator, submit(UNSURE), "close", close_note=NOTE).status_code == 403


def test_a_case_that_was_never_held_opens_as_its_trace(submit, operator):
    case = submit(ANSWERS, permission_to_answer=False)
    assert signed_in(operator).get(page_of(case)).url == f"/cases/{case.trace_id}/"
