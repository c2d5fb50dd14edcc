import csv
import json
from datetime import timedelta

import pytest
from django.apps import apps

from reviews import clock
from reviews.lifecycle.close import close_case
from reviews.lifecycle.erase import erase_case
from reviews.lifecycle.findings import record_findings
from reviews.models.policies import SpotCheck
from reviews.models.precedents import Precedent
from reviews.precedents.listing import most_used
from reviews.quality.spot_checks import visible_checks
from tests.support.fixtures import Api, make_application, make_person, signed_in
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE
from tests.support.precedents import accept, reuse_policy, used_by
from tests.support.queue import fresh
from tests.support.samples import QUESTION

PRIVATE = '[[queues]]\nname = "people"\nprivate = true\nwhen = [{ field = "intent_hint", equals = "hr" }]'


def listed(person, query=""):
    return [row.pk for row in signed_in(person).get(f"/precedents/?{query}").context["rows"]]


def download(person, name):
    return b"".join(signed_in(person).get(f"/precedents/{name}").streaming_content).decode("utf-8-sig")


def test_the_api_lists_pages_and_retires(submit, operator, analyst):
    made = [accept(submit(UNSURE, user_query=f"Question {n}?"), operator).pk for n in range(3)]
    user, api = submit(UNSURE, user_query="question 2"), Api(operator)
    first = Api(analyst).get("/precedents?limit=2").json()
    assert [(p["id"], p["user_query"], p["uses"]) for p in first["precedents"]] == [
        (made[2], "Question 2?", 1),
        (made[1], "Question 1?", 0),
    ]
    last = api.client.get(first["next"]).json()
    assert ([p["id"] for p in last["precedents"]], last["next"]) == ([made[0]], None)
    path = f"/precedents/{made[2]}/retire"
    assert api.post(path).json()["field"] == "note"
    assert api.post(path, {"note": "Wrong", "close_allows": True}).status_code == 403
    retired = api.post(path, {"note": "Wrong"}).json()
    assert (retired["ending"], retired["open_allows"]) == ("retired", [user.request_id])
    assert api.post(path, {"note": "Wrong"}).status_code == 409
    assert [p["id"] for p in api.get("/precedents?status=ended").json()["precedents"]] == [made[2]]
    assert used_by(user) == [made[2]]


@pytest.mark.parametrize(
    "query", ["limit=0", "limit=x", "limit=²", "before=" + "9" * 30, "status=old", "pages=2"]
)
def test_a_bad_parameter_is_named(application, operator, query):
    reply = Api(operator).get(f"/precedents?{query}")
    assert (reply.status_code, reply.json()["field"]) == (422, query.partition("=")[0])


@pytest.mark.parametrize("name", ["0", "x", "9" * 19, "9" * 40, "²"])
def test_an_unknown_precedent_is_not_found(application, operator, name):
    assert Api(operator).post(f"/precedents/{name}/retire", {"note": "x"}).status_code == 404
    assert signed_in(operator).get(f"/precedents/{name}/").status_code == 404


def test_the_page_searches_orders_and_warns_of_much_used_ones_that_expire(submit, operator, admin):
    used = accept(submit({"text": UNSURE, "source": "Handbuch"}), operator).pk
    idle = accept(submit(UNSURE, user_query="Wie lange ist die ÄNDERUNG?"), admin).pk
    for _ in range(3):
        submit(UNSURE)
    assert [listed(admin), listed(admin, "order=newest")] == [[used, idle], [idle, used]]
    assert [listed(admin, q) for q in ("q=änderung", "q=operator", "source=Handbuch")] == [
        [idle],
        [used],
        [used],
    ]
    assert "about to expire" not in signed_in(operator).get("/precedents/").text
    with clock.fixed_at(clock.now() + timedelta(days=85)):
        client = signed_in(operator)
        assert [row.pk for row in client.get("/precedents/").context["expiring"]] == [used]
        assert "is renewed" in client.post(f"/precedents/{used}/renew/", follow=True).text
        assert listed(operator, "status=expiring") == [idle]


def test_retiring_offers_to_close_the_open_allows_that_rest_on_it(submit, operator, admin):
    reviewed = submit(UNSURE)
    path, user, client = f"/precedents/{accept(reviewed, operator).pk}/", submit(UNSURE), signed_in(admin)
    assert "Also close the 1 open ALLOW" in client.get(path).text
    assert client.post(f"{path}retire/", {"note": " "}).status_code == 422
    client.post(f"{path}retire/", {"note": "Out of date", "close_allows": "on"})
    assert [fresh(user).state, fresh(reviewed).state] == ["CLOSED", "ALLOWED"]


def test_an_admin_can_close_them_after_an_operator_retired_it(submit, operator, admin):
    path, user = f"/precedents/{accept(submit(UNSURE), operator).pk}/", submit(UNSURE)
    assert (
        "An admin can close it"
        in signed_in(operator).post(f"{path}retire/", {"note": "Old"}, follow=True).text
    )
    assert "Closed 1 open ALLOW" in signed_in(admin).post(f"{path}close-allows/", follow=True).text
    assert fresh(user).state == "CLOSED"


def test_the_exports_hold_the_precedents_and_the_kept_passages(submit, operator, analyst):
    accept(submit(UNSURE, user_query="=1+1"), operator)
    written = {"text": f"{ANSWERS}\nGrüße", "source": "People team"}
    stopped = submit(OFF_TOPIC, requester={"role": "staff"})
    record_findings(case=stopped, person=operator, data={"evidence": [written], "keep_evidence": True})
    rows = csv.DictReader(download(analyst, "export.csv").splitlines())
    assert [(row["user_query"], row["made_by"]) for row in rows] == [
        ("'=1+1", "operator"),
        (QUESTION, "operator"),
    ]
    kept = json.loads(download(analyst, "kept-passages.jsonl"))
    assert kept.items() >= (written | {"user_query": QUESTION, "requester_role": "staff"}).items()


def test_a_person_sees_only_the_precedents_of_cases_that_they_may_see(submit, operator, admin):
    reuse_policy(f"[review]\nspot_check_share = 1\n{PRIVATE}")
    secret = accept(submit(UNSURE, user_query="Secret one?", intent_hint="hr"), admin)
    public = accept(submit(UNSURE), admin)
    accept(submit(UNSURE, user_query="Secret two?", intent_hint="hr"), admin, same_as=[public.pk])
    submit(UNSURE, user_query="Secret one?", intent_hint="hr"), submit(UNSURE, intent_hint="hr")
    client, outsider = signed_in(operator), make_person("outsider", "admin", [make_application("sales")])
    assert [listed(admin), listed(operator), listed(outsider)] == [[public.pk, secret.pk], [public.pk], []]
    assert [(p["id"], p["uses"]) for p in Api(operator).get("/precedents").json()["precedents"]] == [
        (public.pk, 0)
    ]
    assert "Secret" not in client.get(f"/precedents/{public.pk}/").text + download(operator, "export.csv")
    assert client.get(f"/precedents/{secret.pk}/").status_code == 404
    assert Api(operator).post(f"/precedents/{secret.pk}/retire", {"note": "x"}).status_code == 404
    assert (most_used(operator), visible_checks(operator).count(), SpotCheck.objects.count()) == ([], 0, 2)
    accept(submit(UNSURE, user_query="Third?"), operator, same_as=[secret.pk])
    assert secret.wordings.count() == 1


def test_erasing_a_case_ends_its_precedents_and_leaves_none_of_its_words(submit, operator, admin):
    other = accept(submit(UNSURE), operator)
    case = submit(
        UNSURE, {"text": "Xyzzy one.", "source": "xyzzy"}, user_query="Xyzzy?", context_stub={"a": "xyzzy"}
    )
    findings = {
        "verdicts": {"E1": "ACCEPT", "E2": "REJECT", "E3": "ACCEPT"},
        "evidence": ["Xyzzy two."],
        "quotes": {"E3": "Xyzzy"},
        "keep_evidence": True,
        "same_as": [other.pk],
    }
    close_case(case=case, person=admin, note="Done")
    record_findings(case=fresh(case), person=operator, data=findings)
    Api(admin).post(
        "/passages/withdraw", {"trace_id": str(case.trace_id), "evidence_id": "E2", "note": "Wrong"}
    )
    erase_case(case=case, person=admin)
    stored = [list(model.objects.values()) for model in apps.get_app_config("reviews").get_models()]
    assert "xyzzy" not in str(stored).lower()
    assert list(Precedent.objects.live()) == [other]
    assert "[erased]" in signed_in(admin).get("/precedents/?status=ended").text
    assert submit(UNSURE, user_query="Xyzzy?", context_stub={"a": "xyzzy"}).judgment == "HOLD"
