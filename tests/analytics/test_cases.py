"""The case list and the trace page."""

import re
from datetime import UTC, datetime

import pytest

from gate.decision.events import Payload
from reviews import clock, search
from reviews.analytics.selection import read_selection
from reviews.compliance.retention import retention_days, set_retention
from reviews.lifecycle.commit import Change, commit, locked
from reviews.lifecycle.erase import erase_case
from reviews.lifecycle.observe import add_evidence, review_case
from reviews.web.cases import listing
from tests.analytics.reading import listed, text_of, trace_of, viewer
from tests.support.fixtures import ACTOR, make_application, make_person, signed_in, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS, UNSURE


def test_pages_cover_the_list_once_even_where_cases_share_a_moment(submit, analyst, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 3)
    monkeypatch.setattr(listing, "_COUNTED_AT_ONCE", 5)
    with clock.fixed_at(clock.now()):
        newest_first = [submit().request_id for _ in range(8)][::-1]
    client = signed_in(analyst)
    assert listed(client, "/cases/") == newest_first
    first = client.get("/cases/")
    assert "More than 5 cases" in text_of(first.text)
    assert client.get("/cases/count/").text == "8"
    second = client.get(f"/cases/?{first.context['older']}")
    back = client.get(f"/cases/?{second.context['newer']}")
    assert (back.context["rows"], back.context["newer"]) == (first.context["rows"], False)
    for cursor in ("x", "1-2-3", "9" * 30 + "-1"):
        assert client.get(f"/cases/?before={cursor}").status_code == 422


@pytest.mark.parametrize("latest", [2, 8, 50])
def test_a_search_lists_the_same_however_few_arrivals_it_tries_first(submit, analyst, monkeypatch, latest):
    monkeypatch.setattr(listing, "PAGE_SIZE", 2)
    monkeypatch.setattr(search, "_LATEST", latest)
    cases = [submit(user_query=f"Is 5{sign} of the Bonus paid?") for sign in "%%0%%0%%0%"]
    submit(user_query="Is 5% of the bonus paid?", app=make_application("other"))
    matching = [case.request_id for case in reversed(cases) if "%" in case.text.user_query]
    assert listed(signed_in(analyst), "/cases/?q=BONUS+5%25&application=helpdesk") == matching


def test_search_finds_words_ids_and_hints(submit, operator):
    chinese, german = (
        submit(user_query="退货期限是多少天？"),
        submit(user_query="Wo ist die STRASSE?", intent_hint="map"),
    )
    client = signed_in(operator)
    for query, case in (
        ("q=期限", chinese),
        ("q=straße wo", german),
        (f"q={german.trace_id}", german),
        ("intent_hint=map", german),
    ):
        assert listed(client, f"/cases/?{query}") == [case.request_id]
    assert "No case matches" in client.get("/cases/?q=%25").text


def test_the_proof_lists_each_rule_under_the_policy_then_in_force(submit, analyst):
    use_policy("[evidence]\nmin_accepted = 2 # the old rule")
    case = submit(ANSWERS, "Parents have 90 days off. [answers]")
    use_policy("[evidence]\nmin_accepted = 7")
    page = trace_of(case, analyst)
    assert re.findall(r'<tr class="(\w+)">', page) == ["passed"] * 10 + ["decided"]
    assert "At least 2 distinct passages accepted" in page
    assert "min_accepted = 2 # the old rule" in page
    assert "min_accepted = 7" not in page


def test_an_early_stop_shows_the_rules_not_reached_and_no_verdict(submit, analyst):
    page = trace_of(submit(permission_to_answer=False), analyst)
    assert re.findall(r'<tr class="(\w+)">', page) == ["passed", "decided"] + ["not_reached"] * 9
    assert "Not read: the case was stopped first." in page


def test_verdicts_stand_beside_their_text_and_changes_are_listed(submit, application, operator):
    case = submit(POINTS, OFF_TOPIC)
    case = add_evidence(case=case, application=application, data={"cycle": 1, "evidence": [UNSURE]}).case
    review_case(
        case=case, person=operator, data={"cycle": 2, "verdicts": {"E3": "ACCEPT"}, "note": "Checked."}
    )
    page = trace_of(case, operator)
    text = text_of(page)
    assert f"E2 {OFF_TOPIC} Rejected Off topic Relevance 0.00" in text
    assert "<mark>Leave may last about 90 days.</mark>" in page
    assert "E3 is new: Undecided (not sure)" in text
    assert "Reason: HOLD · Unsure that it is answered → ALLOW · The evidence answers" in text
    assert "E3: Undecided (not sure) → Accepted (answers), set by a person" in text
    assert (text.count("Proof: rule"), text.count("Checked.")) == (3, 1)
    case.refresh_from_db()
    assert page.count('<li class="step') == case.event_count


def test_users_text_stays_text(submit, analyst):
    markup = "<img src=x>"
    case = submit(
        {"text": markup, "source": markup, "evidence_id": markup}, user_query=markup, intent_hint=markup
    )
    client = signed_in(analyst)
    fragment = client.get(f"/cases/{case.trace_id}/events/1/", headers={"HX-Request": "true"})
    for page in (
        trace_of(case, analyst),
        fragment.text,
        client.get("/cases/").text,
        client.get("/sources/").text,
    ):
        assert "&lt;img src=x&gt;" in page
        assert markup not in page


def test_pending_findings_are_shown_only_to_their_author(submit, operator, admin):
    use_policy("[review]\nreviewers = 2")
    case = submit(UNSURE)
    review_case(
        case=case, person=operator, data={"cycle": 1, "verdicts": {"E1": "ACCEPT"}, "note": "My hunch"}
    )
    assert "My hunch" in trace_of(case, operator)
    for seen in (trace_of(case, admin), signed_in(admin).get(f"/cases/{case.trace_id}/events/").text):
        assert "My hunch" not in seen
        assert not re.search(r'badge-accept|"ACCEPT"', seen.partition('class="timeline"')[2] or seen)


def test_an_event_of_an_unknown_name_can_be_read(submit, analyst):
    class SentAway(Payload):
        name = "SENT_AWAY"
        to_team: list
        staff: str

    with locked(submit(UNSURE)) as case:
        commit(Change(case, ACTOR, clock.now(), [SentAway(to_team=["legal", 7], staff="x")]))
    assert re.search("Sent away .* To team legal, 7", text_of(trace_of(case, analyst)))
    client = signed_in(analyst)
    assert client.get(f"/cases/{case.trace_id}/events/{case.event_count}/").json()["event"] == "SENT_AWAY"
    assert client.get(f"/cases/{case.trace_id}/events/99/").status_code == 404


def test_an_erased_case_keeps_its_judgments_and_loses_its_words(submit, admin):
    case = submit(OFF_TOPIC)
    erase_case(case=case, person=admin)
    page = trace_of(case, admin) + signed_in(admin).get("/cases/").text
    assert "car park" not in page
    assert "days of leave" not in page
    assert "Proof: rule 8 decided" in page


def test_only_an_admin_closes_by_hand_and_only_with_a_note(submit, operator, analyst, admin):
    case = submit(UNSURE)
    close, review = f"/cases/{case.trace_id}/close/", f"/queue/{case.trace_id}/"
    assert [
        (close in page, review in page) for page in (trace_of(case, p) for p in (analyst, operator, admin))
    ] == [
        (False, False),
        (False, True),
        (True, True),
    ]
    assert signed_in(operator).post(close, {"note": "Done."}).status_code == 403
    assert signed_in(admin).post(close, {"note": " "}).status_code == 422
    assert (
        "No longer needed." in signed_in(admin).post(close, {"note": "No longer needed."}, follow=True).text
    )
    case.refresh_from_db()
    assert (case.state, case.terminal_reason) == ("CLOSED", "manual_close")
    assert signed_in(admin).post(close, {"note": "Again."}).status_code == 409


def test_another_applications_case_is_not_found(submit):
    case, client = submit(UNSURE), signed_in(make_person("limited", "admin", [make_application("sales")]))
    for path in ("", "events/", "events/1/"):
        assert client.get(f"/cases/{case.trace_id}/{path}").status_code == 404
    assert client.post(f"/cases/{case.trace_id}/close/", {"note": "Mine?"}).status_code == 404
    assert listed(client, f"/cases/?q={case.trace_id}") == []
    assert client.get("/cases/count/").text == "0"
    assert b"".join(client.get("/cases/export/trace/").streaming_content) == b""


def test_an_applications_cases_are_listed_from_the_index_of_arrivals(submit):
    submit()
    plan = (
        read_selection({"application": ["helpdesk"]}, None).cases().order_by("-created_at", "-pk").explain()
    )
    assert "TEMP B-TREE" not in plan  # how SQLite says that it sorts


def test_an_unknown_filter_is_named_on_a_page_and_refused_in_a_download(submit, analyst):
    submit()
    client = signed_in(analyst)
    page = text_of(client.get("/cases/?judgement=STOP").text)
    assert "There is no filter named judgement , so it was not applied . Did you mean judgment ?" in page
    assert client.get("/cases/export/csv/?judgement=STOP").status_code == 422


def test_a_link_with_a_range_selects_the_same_cases_in_every_zone(submit, analyst):
    with clock.fixed_at(datetime(2026, 10, 27, 20, tzinfo=UTC)):
        case = submit()
    with clock.fixed_at(datetime(2026, 11, 3, 12, tzinfo=UTC)):
        tokyo, london = viewer(analyst, "Asia/Tokyo"), viewer(analyst, "Europe/London")
        assert [listed(client, "/cases/?range=7d") for client in (tokyo, london)] == [[case.request_id], []]
        link = f"/cases/?{tokyo.get('/cases/?range=7d').context['bar']['query']}"
        assert listed(london, link) == [case.request_id]
        assert "28 Oct 2026, 05:00" in london.get(link).text
        assert "27 Oct 2026, 20:00" in london.get("/cases/").text


def test_an_empty_workspace_sees_its_first_case_arrive(submit, operator):
    client = signed_in(operator)
    assert client.get("/cases/first/").status_code == 204
    case = submit()
    assert f"/cases/{case.trace_id}/" in client.get("/cases/first/").text


def test_legal_holds_are_listed_with_reason_person_and_date(submit, admin):
    case, client = submit(), signed_in(admin)
    blank = client.post(f"/cases/{case.trace_id}/legal-hold/", {"note": " "})
    assert (blank.status_code, "Reason for a legal hold " in blank.context["hold_problem"]) == (422, True)
    for posted in ({"note": "First matter"}, {"action": "lift"}, {"note": "Second matter"}):
        client.post(f"/cases/{case.trace_id}/legal-hold/", posted)
    listing = text_of(client.get("/admin/compliance/retention/").text)
    assert re.search(rf"{case.request_id} helpdesk Second matter admin \d+ \w+ \d{{4}}", listing)


def test_compliance_fails_while_the_judge_cannot_be_loaded(application, admin):
    def status():
        checks = signed_in(admin).get("/admin/compliance/").context["checks"]
        return next(check.status for check in checks if check.name == "judge")

    assert status() == "pass"
    use_policy(judge="no_such_module:Judge")
    assert status() == "fail"


def test_a_retention_form_that_was_opened_before_a_change_saves_nothing(application, admin):
    set_retention(days=30, actor=ACTOR)
    page = signed_in(admin).post("/admin/compliance/retention/", {"days": "", "opened_as": ""}, follow=True)
    assert ("Nothing was saved" in page.text, retention_days()) == (True, 30)
