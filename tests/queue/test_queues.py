"""Named queues: members, privacy, moving, escalation, replies and the team view."""

from datetime import UTC, datetime, timedelta

import pytest

from reviews import clock
from reviews.access import hidden_queues, people_who_see
from reviews.lifecycle.expire import sweep_deadlines
from reviews.models import AdminAction, Workspace
from reviews.policies.versions import store_version
from reviews.queue.members import set_queues
from tests.support.fixtures import ACTOR, Api, signed_in, use_policy
from tests.support.judge import UNSURE
from tests.support.queue import QUEUES, act, events, fresh, listed, make_member, page_of, review
from tests.support.samples import policy_text

OFFICE = """calendar = "office"
[calendars.office]
hours = { mon = "09:00-17:00", fri = "09:00-17:00" }
"""
FRIDAY = datetime(2027, 1, 8, tzinfo=UTC)


@pytest.fixture
def cases(submit):
    use_policy(QUEUES)
    return {name: submit(UNSURE, user_query=name, intent_hint=name) for name in ("people", "it", "general")}


def claim_all(person, **body):
    api, queues = Api(person), []
    while (reply := api.post("/queue/next", body)).status_code == 200:
        queues.append(reply.json()["queue"])
    return queues


@pytest.mark.parametrize(
    ("role", "queues", "body", "served"),
    [
        ("operator", [], {}, ["it", "general"]),
        ("operator", ["people"], {}, ["people"]),
        ("operator", ["it", "general"], {}, ["it", "general"]),
        ("operator", ["removed"], {}, ["it", "general"]),
        ("operator", [], {"queue": "general"}, ["general"]),
        ("operator", ["people"], {"queue": "it"}, ["it"]),
        ("admin", [], {}, ["people", "it", "general"]),
        ("admin", ["it"], {}, ["it"]),
    ],
)
def test_next_serves_the_callers_queues(cases, role, queues, body, served):
    assert claim_all(make_member("someone", role, *queues), **body) == served


@pytest.mark.parametrize("queue", ["people", "misspelt", "", "*", 7, ["it"]])
def test_next_refuses_a_queue_that_the_caller_does_not_see(cases, operator, queue):
    reply = Api(operator).post("/queue/next", {"queue": queue})
    assert (reply.status_code, reply.json()["field"]) == (422, "queue")


def test_the_list_opens_on_a_members_own_queues(cases, operator):
    member = make_member("member", "operator", "people")
    assert listed(member) == ["people"]
    assert listed(member, "queue=*") == ["people", "it", "general"]
    assert listed(operator) == listed(operator, "queue=*") == ["it", "general"]
    assert listed(operator, "queue=people") == listed(operator, "q=people") == []
    page = signed_in(operator).get("/queue/")
    tabs = [(tab.label, tab.count) for tab in page.context["queues"]]
    assert tabs == [("All queues", 2), ("it", 1), ("general", 1)]
    assert (page.context["pace"].arrived, page.context["pace"].will_expire) == (2, 2)


def test_a_private_queue_stays_private_until_the_active_policy_says_otherwise(cases, operator):
    use_policy()
    assert hidden_queues(operator) == {"people"}
    assert claim_all(make_member("member", "operator", "people"), queue="people") == ["people"]
    use_policy(QUEUES.replace("private = true", ""))
    assert hidden_queues(operator) == set()
    Workspace.objects.update(canary=store_version(text=policy_text(QUEUES), actor=ACTOR))
    assert hidden_queues(operator) == {"people"}


def test_a_private_case_is_handed_only_to_members_and_admins(cases, operator, admin):
    member, other = (make_member(name, "operator", "people") for name in ("member", "other"))
    assert set(people_who_see(cases["people"])) == {member, other, admin}
    assert act(member, cases["people"], "hand", to="operator").status_code == 422
    act(member, cases["people"], "hand", to="other")
    assert fresh(cases["people"]).claimed_by == other


def test_memberships_are_logged_and_unknown_names_reported(cases, operator):
    for _ in range(2):
        assert set_queues(person=operator, queues=["it", "later"], actor=ACTOR) == ["later"]
    assert [entry.detail for entry in AdminAction.objects.filter(action="person.queues")] == ["it, later"]


def test_moving_keeps_the_deadline_and_can_hide_the_case_from_its_mover(cases, operator, admin):
    case = cases["general"]
    blank = act(operator, case, "move", to_queue="people")
    assert (blank.status_code, blank.context["remarks"].field) == (422, "move_note")
    moved = act(operator, case, "move", to_queue="people", move_note="A grievance")
    assert "Moved to people" in moved.text
    assert (fresh(case).queue, fresh(case).expires_at) == ("people", case.expires_at)
    assert signed_in(operator).get(page_of(case)).status_code == 404
    assert "moved it from general to people" in signed_in(admin).get(page_of(case)).text
    back = Api(admin).post(f"/queue/{case.trace_id}/move", {"queue": "it", "note": "No, a laptop"})
    assert back.json()["queue"] == "it"


def test_the_move_dialog_names_a_private_queue_only_to_those_who_see_it(cases, operator, admin):
    case, member = cases["general"], make_member("member", "operator", "people")
    for person in (member, admin):
        page = signed_in(person).get(page_of(case)).text
        assert "people (private)" in page
        assert "to_private" not in page
    page = signed_in(operator).get(page_of(case)).text
    assert "people" not in page
    assert 'name="to_private"' in page
    misspelt = act(operator, case, "move", to_queue="it", to_private="peple", move_note="A grievance")
    assert (misspelt.status_code, fresh(case).queue) == (422, "general")
    assert "people" not in misspelt.text
    act(operator, case, "move", to_queue="it", to_private=" people ", move_note="A grievance")
    assert fresh(case).queue == "people"


def test_an_escalated_case_is_marked_and_has_a_view(cases, operator):
    with clock.fixed_at(clock.now() + timedelta(hours=3)):
        sweep_deadlines()
        assert listed(operator, "view=escalated") == ["it"]
        assert [row["is_escalated"] for row in signed_in(operator).get("/queue/").context["rows"]] == [
            True,
            False,
        ]
        assert "escalated it" in signed_in(operator).get(page_of(cases["it"])).text


def test_a_reply_reaches_the_application_from_the_page_the_api_and_in_bulk(submit, api, operator):
    use_policy('[replies]\n"Ask HR" = "Please write to <hr>."')
    cases = [submit(UNSURE) for _ in range(3)]
    assert 'value="Please write to &lt;hr&gt;.">Ask HR' in signed_in(operator).get(page_of(cases[0])).text
    act(operator, cases[0], "decline", decline_note="Private", reply="First")
    Api(operator).post(f"/queue/{cases[1].trace_id}/decline", {"note": "Private", "reply": "Second"})
    bulk = {"action": "decline", "case": cases[2].trace_id, "note": "Private", "confirmed": "yes"}
    signed_in(operator).post("/queue/bulk/", bulk | {"reply": "Third"})
    replies = [api.get(f"/requests/{case.request_id}").json()["reviewer_reply"] for case in cases]
    assert replies == ["First", "Second", "Third"]
    assert len(events(cases[0], "DECLINE")) == 1


def test_the_team_view_gives_each_visible_queues_figures(submit, analyst, operator, admin):
    use_policy(QUEUES, hold="4h")
    make_member("member", "operator", "it")
    start = clock.now()
    with clock.fixed_at(start - timedelta(hours=5)):
        submit(UNSURE, intent_hint="it")
        for _ in range(3):
            review(submit(UNSURE, intent_hint="it"), operator, verdicts={"E1": "ACCEPT"})
    with clock.fixed_at(start - timedelta(hours=3)):
        oldest = submit(UNSURE, intent_hint="it")
    submit(UNSURE, intent_hint="it")
    submit(UNSURE, intent_hint="people")
    sweep_deadlines()
    it, general = signed_in(analyst).get("/team/").context["queues"]
    assert (it.backlog, it.oldest_arrival, it.share_in_time) == (2, oldest.created_at, 0.75)
    assert (it.escalated, it.will_expire, it.members) == (1, 2, ["member"])
    assert (general.backlog, general.share_in_time) == (0, None)
    assert [queue.backlog for queue in signed_in(admin).get("/team/").context["queues"]] == [1, 2, 0]


def test_will_expire_unread_counts_open_hours(submit, operator):
    """Two cleared in Friday's eight open hours are one in four open hours, however long the weekend is."""
    use_policy(OFFICE, hold="8h")
    with clock.fixed_at(FRIDAY + timedelta(hours=9)):
        for _ in range(2):
            review(submit(UNSURE), operator, verdicts={"E1": "ACCEPT"})
    with clock.fixed_at(FRIDAY + timedelta(hours=22)):
        waiting = [submit(UNSURE) for _ in range(5)]
        page = signed_in(operator).get("/queue/")
    assert waiting[0].expires_at == FRIDAY + timedelta(days=3, hours=17)
    assert "3 will expire unread" in page.text
    assert "in the last 7 days" in page.text
