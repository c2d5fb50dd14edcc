"""No precedent gets past rules 1 to 5 or 7, crosses an application, outlives its end or fits other text."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from django.db import transaction
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from reviews import clock
from reviews.ledger.record import load_record
from reviews.lifecycle.erase import erase_case
from reviews.lifecycle.rejudge import rejudge_held_cases
from reviews.models import Case
from tests.support.fixtures import Api, make_application, use_policy
from tests.support.judge import OFF_TOPIC, UNSURE
from tests.support.samples import request_body

START, LIFETIME = datetime(2027, 1, 1, tzinfo=UTC), timedelta(days=3)
POLICY = """
[precedents]
reuse = "same"
lifetime = "3d"
[[rules]]
code = "STOP.SECRET"
explanation = "No secrets."
when = [{ field = "context_stub.secret", equals = true, optional = true }]
"""
QUESTIONS = ["How long is leave?", "How long is leave in 2024?"]
RIVALS = ["a [unsure 1]", "b [unsure 2]"]
# The judge accepts none of these, so every ALLOW rests on a person.
TEXTS = [UNSURE, UNSURE.replace(" ", "\n ", 1), UNSURE.replace("90", "91"), OFF_TOPIC, *RIVALS]
FLAWS = [{"permission_to_answer": False}, {"is_decision_request": True}, {"context_stub": {"secret": True}}]
PASSAGE_FLAWS = [{"allows_answer": False}, {"status": "draft"}]

passages = st.builds(
    lambda text, flaw: {"text": text} | flaw,
    st.sampled_from([UNSURE] * 4 + TEXTS),
    st.sampled_from([{}] * 12 + PASSAGE_FLAWS),
)
asks = st.tuples(
    st.just("ask"),
    st.sampled_from(["helpdesk"] * 3 + ["sales"]),
    st.sampled_from(QUESTIONS[:1] * 3 + QUESTIONS),
    st.lists(passages, min_size=1, max_size=2),
    st.sampled_from([{}] * 9 + FLAWS),
)
findings = st.fixed_dictionaries(
    {"verdicts": st.fixed_dictionaries({"E1": st.sampled_from(["ACCEPT"] * 3 + ["REJECT"])})}
) | st.builds(
    lambda text: {
        "evidence": [{"text": text, "evidence_id": "added"}],
        "verdicts": {"added": "ACCEPT"},
        "keep_evidence": True,
    },
    st.sampled_from(TEXTS),
)
reviews = st.tuples(st.just("review"), findings)
endings = st.tuples(st.sampled_from(["retire", "withdraw", "erase", "wait", "wait"]))


def plain(text):
    return " ".join(text.split())


@dataclass
class Finding:
    case: int
    subject: tuple  # application, question and text
    at: datetime


class Run:
    """Drives the API, and keeps its own account of what people have accepted and what has ended."""

    def __init__(self, callers, admin):
        self.callers, self.admin, self.staff = callers, admin, Api(admin)
        self.now, self.accepted, self.withdrawn, self.retired = START, [], set(), set()
        self.asked, self.checked, self.last = {}, {}, None

    def ask(self, application, question, evidence, flaw):
        body = request_body(*evidence, user_query=question, **flaw)
        assert self.callers[application].post("/requests", body).status_code == 201
        self.last = Case.objects.get(request_id=body["request_id"])
        self.asked[self.last.pk] = (application, question, flaw, evidence)

    def review(self, data):
        case = Case.objects.get(pk=self.last.pk)
        route, cycle = ("observations", {"cycle": case.cycle}) if case.state == "HELD" else ("findings", {})
        status = self.staff.post(f"/queue/{case.trace_id}/{route}", data | cycle).status_code
        assert status in (200, 409, 422)
        application, question, _, evidence = self.asked[case.pk]
        if status == 200 and "ACCEPT" in data["verdicts"].values():
            text = plain(data.get("evidence", evidence)[0]["text"])
            self.accepted.append(Finding(case.pk, (application, question, text), self.now))

    def retire(self):
        for precedent in self.staff.get("/precedents").json()["precedents"]:
            self.staff.post(f"/precedents/{precedent['id']}/retire", {"note": "Wrong."})
            self.retired.add(precedent["id"])

    def withdraw(self):
        target = {"trace_id": str(self.last.trace_id), "evidence_id": "E1", "note": "Wrong."}
        if self.staff.post("/passages/withdraw", target).status_code == 200:
            application, _, _, evidence = self.asked[self.last.pk]
            self.withdrawn.add((application, plain(evidence[0]["text"])))

    def erase(self):
        case = Case.objects.get(pk=self.last.pk)
        if not case.is_open and not case.erased_at:
            erase_case(case=case, person=self.admin)
            self.accepted = [finding for finding in self.accepted if finding.case != case.pk]

    def wait(self):
        self.now += timedelta(days=2)

    def check_allow(self, case):
        application, question, flaw, evidence = self.asked[case.pk]
        assert not flaw and all(passage.keys() == {"text"} for passage in evidence)
        record = load_record(case)
        texts = {passage.evidence_id: plain(passage.text) for passage in record.request.evidence}
        accepted = [item for item in record.verdicts if item.verdict == "ACCEPT"]
        assert accepted and not set(RIVALS) <= {texts[item.evidence_id] for item in accepted}
        live = {finding.subject for finding in self.accepted if self.now < finding.at + LIFETIME}
        for item in accepted:
            text = texts[item.evidence_id]
            assert (application, text) not in self.withdrawn
            assert item.by_person or (application, question, text) in live
            assert not self.retired & set(item.precedents)

    def step(self, name, *arguments):
        with clock.fixed_at(self.now):
            getattr(self, name)(*arguments)
        with clock.fixed_at(self.now):
            rejudge_held_cases(list(self.asked))
            assert rejudge_held_cases(list(self.asked)) == 0
        for case in Case.objects.filter(erased_at=None):
            if case.judgment == "ALLOW" and self.checked.get(case.pk) != case.cycle:
                self.check_allow(case)
            self.checked[case.pk] = case.cycle


def run_script(api, admin, script):
    use_policy(POLICY, hold="30d")
    run = Run({"helpdesk": api, "sales": Api(make_application("sales"))}, admin)
    for step in script:
        run.step(*step)
    return [case.judgment for case in Case.objects.order_by("pk")]


ASK = ("ask", "helpdesk", QUESTIONS[0], [{"text": UNSURE}], {})
ACCEPT = ("review", {"verdicts": {"E1": "ACCEPT"}})


def test_the_model_reaches_the_precedents(api, admin):
    script = [ASK, ASK, ACCEPT, ASK, ("retire",), ASK]
    assert run_script(api, admin, script) == ["ALLOW", "ALLOW", "ALLOW", "HOLD"]


@settings(max_examples=30, deadline=None, suppress_health_check=list(HealthCheck))
@given(
    first=asks,
    review=reviews,
    script=st.lists(st.one_of(asks, asks, reviews, endings), min_size=3, max_size=10),
)
@example(ASK, ACCEPT, [("wait",), ASK, ("wait",), ASK])
@example(ASK, ACCEPT, [("withdraw",), ASK, ACCEPT, ASK])
@example(
    ASK, ACCEPT, [("ask", "sales", *ASK[2:]), (*ASK[:3], [{"text": TEXTS[2]}], {}), (*ASK[:4], FLAWS[2])]
)
def test_no_sequence_stretches_a_precedent(api, admin, first, review, script):
    with transaction.atomic():
        run_script(api, admin, [first, review, *script])
        transaction.set_rollback(True)
