"""No sequence of API calls, observations and clock moves gets round the gate."""

from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from django.db import transaction
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from reviews import clock
from reviews.lifecycle.expire import sweep_deadlines
from reviews.lifecycle.retry import retry_failed_judgments
from tests.support.fixtures import Api, make_person, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS, UNSURE
from tests.support.samples import request_body

START = datetime(2027, 1, 1, tzinfo=UTC)
LAPSES = START + timedelta(minutes=30)
RULE = """
[[rules]]
code = "STOP.SECRET"
explanation = "No secrets."
when = [{ field = "metadata.secret", equals = true, optional = true }]
"""
FLAWS = [
    {"allows_answer": False},
    {"allowed_roles": ["board"]},
    {"permission_expires": LAPSES.isoformat()},
    {"status": "draft"},
    {"superseded": True},
    {"metadata": {"secret": True}},
]
DOUBTS = ["REVIEW.POSSIBLE_DECISION_REQUEST", "REVIEW.POSSIBLE_CONFLICT"]

passages = st.builds(
    lambda text, flaw: {"text": text} | flaw,
    st.sampled_from([ANSWERS, UNSURE, UNSURE, POINTS, OFF_TOPIC, " ", "x [crash]", "x [rival]"]),
    st.sampled_from([{}] * 14 + FLAWS),
)
request_flaws = st.sampled_from(
    [{}] * 8
    + [{"permission_to_answer": False}, {"is_decision_request": True}, {"user_query": "[decision]"}]
    + [{"user_query": "[maybe]"}, {"user_query": "[foreign]"}, {"adapter_suggestion": "ALLOW"}]
)
people = st.sampled_from(["first", "second", "admin"])
findings = st.fixed_dictionaries(
    {
        "verdicts": st.dictionaries(
            st.sampled_from(["E1", "E1", "E2"]), st.sampled_from(["ACCEPT"] * 3 + ["REJECT"])
        )
    },
    optional={"settle": st.just(DOUBTS), "evidence": st.lists(passages, min_size=1, max_size=1)},
)
steps = st.one_of(
    st.tuples(st.just("review"), people, findings),
    st.tuples(st.just("observe"), st.lists(passages, min_size=1, max_size=2)),
    st.tuples(st.just("consume"), st.sampled_from(["", "key-1", "key-2"])),
    st.tuples(st.just("wait"), st.sampled_from([1, 20, 35, 70])),
    st.tuples(st.sampled_from(["beat", "beat", "resubmit", "withdraw", "decline", "close"])),
)


class Run:
    """Drives one case through the API, and keeps its own account of what the case was given."""

    def __init__(self, api, staff, body, drops):
        self.api, self.staff, self.body, self.drops = api, staff, body, drops
        self.now, self.given, self.spent = START, list(body["evidence"]), Counter()
        with clock.fixed_at(self.now):
            self.case = api.post("/requests", body).json()
        self.check_allow()

    def is_barred(self, passage):
        lapsed = "permission_expires" in passage and self.now >= LAPSES
        return lapsed or bool({"allows_answer", "allowed_roles", "status", "superseded"} & passage.keys())

    def check_allow(self):
        if self.case["state"] != "ALLOWED":
            return
        assert self.body["permission_to_answer"]
        assert not self.body.get("is_decision_request")
        assert self.body["user_query"] != "[decision]"
        accepted = [
            p for p, v in zip(self.given, self.case["evidence"], strict=True) if v["verdict"] == "ACCEPT"
        ]
        assert accepted
        assert all(passage["text"].strip() and not self.is_barred(passage) for passage in accepted)
        assert self.drops or not any(map(self.is_barred, self.given))
        assert not any("metadata" in passage and passage["text"].strip() for passage in self.given)

    def observe(self, caller, path, body):
        response = caller.post(path, {"cycle": self.case["cycle"], **body})
        if response.status_code == 200:
            self.given += body.get("evidence", [])
        return response

    def consume(self, key):
        response = self.api.post("/requests/r/consume", {"action": "other"}, **{"Idempotency-Key": key})
        if response.status_code == 200:
            if not self.spent:
                assert self.case["state"] == "ALLOWED"
                assert self.now < datetime.fromisoformat(self.case["expires_at"])
                self.check_allow()
            self.spent[key] += 1
            assert len(self.spent) == 1
            assert self.spent.get("", 0) <= 1
        return response

    def call(self, name, *arguments):
        queue = f"/queue/{self.case['trace_id']}"
        match name:
            case "review":
                return self.observe(self.staff[arguments[0]], f"{queue}/observations", arguments[1])
            case "observe":
                return self.observe(self.api, "/requests/r/observations", {"evidence": arguments[0]})
            case "consume":
                return self.consume(*arguments)
            case "resubmit":
                assert self.api.post("/requests", request_body(request_id="r")).status_code == 409
            case "withdraw":
                return self.api.post("/requests/r/withdraw")
            case "decline" | "close":
                return self.staff["admin"].post(f"{queue}/{name}", {"note": "Why."})
            case "beat":
                retry_failed_judgments()
                sweep_deadlines()
        return None

    def step(self, name, *arguments):
        if name == "wait":
            self.now += timedelta(minutes=arguments[0])
        before = self.case
        with clock.fixed_at(self.now):
            response = self.call(name, *arguments)
            self.case = self.api.get("/requests/r").json()
        assert response is None or response.status_code in (200, 403, 409, 422)
        if before["closed_at"] or (response and response.status_code != 200):
            assert self.case == before
        if self.case["cycle"] != before["cycle"]:
            assert (before["state"], self.case["cycle"]) == ("HELD", before["cycle"] + 1)
            assert self.now < datetime.fromisoformat(before["expires_at"])
            self.check_allow()
        else:
            assert self.case["judgment"] == before["judgment"]
        if self.case["state"] == "HELD":
            assert self.case["expires_at"] == before["expires_at"]


@pytest.fixture
def staff(db):
    return {
        name: Api(make_person(name, role))
        for name, role in (("first", "operator"), ("second", "operator"), ("admin", "admin"))
    }


ACCEPT_FIRST = ("review", "first", {"verdicts": {"E1": "ACCEPT"}})


@settings(max_examples=120, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    evidence=st.lists(passages, min_size=1, max_size=3),
    flaw=request_flaws,
    drops=st.booleans(),
    reviewers=st.sampled_from([1, 1, 2]),
    script=st.lists(steps, min_size=3, max_size=10),
)
@example([{"text": UNSURE}], {}, False, 1, [ACCEPT_FIRST, ("consume", ""), ("consume", ""), ACCEPT_FIRST])
@example([{"text": UNSURE} | FLAWS[2]], {}, True, 1, [ACCEPT_FIRST, ("wait", 35), ("consume", "")])
def test_no_sequence_gets_round_the_gate(api, staff, evidence, flaw, drops, reviewers, script):
    with transaction.atomic():
        mode = "drop" if drops else "stop"
        tables = f'[evidence]\nforbidden = "{mode}"\ninvalid = "{mode}"\n[review]\nreviewers = {reviewers}'
        use_policy(f'[allow]\ntimeout = "1h"\n{tables}\n{RULE}', hold="1h")
        run = Run(api, staff, request_body(*evidence, request_id="r", **flaw), drops)
        for step in script:
            run.step(*step)
        transaction.set_rollback(True)
