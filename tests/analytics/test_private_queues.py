"""A private queue's cases are in no list, search, count, chart or export of someone who is no member."""

import pytest

from gate.request import parse_request
from reviews.analytics.packing import pack_everything
from reviews.lifecycle.move import move_case
from reviews.lifecycle.observe import review_case
from reviews.lifecycle.preview import record_preview
from reviews.queue.members import set_queues
from tests.analytics.reading import charts, listed
from tests.support.fixtures import ACTOR, make_person, signed_in, use_policy
from tests.support.judge import OFF_TOPIC, UNSURE
from tests.support.samples import request_body

POLICY = """
[precedents]
reuse = "same"
[[queues]]
name = "people"
private = true
when = [{ field = "intent_hint", contains = "hr" }]
"""
PRIVATE = {"intent_hint": "hr", "user_query": "Who hears a grievance?"}
PAGES = (
    *("/cases/", "/cases/?q=hears", "/cases/?queue=people", "/cases/?traffic=previews", "/analytics/"),
    *(
        "/analytics/precedents.csv",
        "/cases/export/csv/",
        "/cases/export/trace/",
        "/gaps/",
        "/gaps/export.csv",
    ),
    *("/sources/", "/sources/export.csv", "/sources/one/?application=helpdesk&name=grievances.md"),
)


def content_of(response):
    return b"".join(response).decode()


@pytest.mark.parametrize("packed", [False, True])
def test_only_members_see_a_private_queue(submit, application, analyst, admin, embedded, packed):
    use_policy(POLICY)
    member = make_person("member", "analyst")
    set_queues(person=member, queues=["people"], actor=ACTOR)
    submit()
    review_case(case=submit(UNSURE, **PRIVATE), person=admin, data={"cycle": 1, "verdicts": {"E1": "ACCEPT"}})
    submit(UNSURE, **PRIVATE)
    gap = submit({"text": OFF_TOPIC, "source": "grievances.md"}, intent_hint="hr", user_query="A grievance?")
    record_preview(application=application, request=parse_request(request_body(**PRIVATE)))
    if packed:
        pack_everything()
    outside, inside = signed_in(analyst), signed_in(member)
    for path in (*PAGES, f"/gaps/{gap.trace_id}/"):
        assert "grievance" in content_of(inside.get(path)), path
        assert "grievance" not in content_of(outside.get(path)), path
    for client, cases, previews in ((outside, 1, 0), (inside, 4, 1)):
        assert client.get("/cases/count/").text == str(cases)
        assert charts(client)["judgments"].cells.total() == cases
        assert bool(charts(client, "traffic=previews")) == previews


def test_a_case_that_moves_into_a_private_queue_leaves_the_charts_at_once(submit, analyst, admin):
    use_policy(POLICY)
    case = submit(UNSURE)
    pack_everything()
    client = signed_in(analyst)
    assert charts(client)["backlog"].cells.total() == 1
    move_case(case=case, person=admin, queue="people", note="This is for HR.")
    assert (charts(client), listed(client, "/cases/")) == ({}, [])
    assert "From the queue general to people." in signed_in(admin).get(f"/cases/{case.trace_id}/").text
