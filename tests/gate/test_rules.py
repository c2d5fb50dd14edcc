import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from gate import JudgeError, judge_request, parse_policy
from gate.decision.decide import decide
from gate.decision.facts import Facts, record_facts, restore_facts
from gate.decision.proof import proof_of
from gate.decision.rules.entry import ENTRY_RULES
from gate.decision.rules.result import RuleName
from gate.decision.trace import judgment_events
from gate.judges import Disagreement, PassageReading, Reading, Screening, Signals
from gate.judging.gather import gather
from gate.policy import reasons
from gate.request import ROUTE_REASONS, parse_request, restore_request
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS, UNSURE, VAGUE, ScriptedJudge
from tests.support.samples import policy_text, request_body

NOW = datetime(2027, 1, 1, tzinfo=UTC)
DRAFT = {"text": ANSWERS, "status": "draft"}
EXPIRED = {"text": ANSWERS, "permission_expires": "2027-01-01T00:00:00Z"}
FOR_HR = {"text": ANSWERS, "allowed_roles": ["hr"]}
BARRED = {"text": ANSWERS, "allows_answer": False}
DROP = '[evidence]\nforbidden = "drop"\ninvalid = "drop"'
TWO = "[evidence]\nmin_accepted = 2"


def own_rule(kind):
    condition = 'require = [{ field = "context_stub.tenant" }]'
    return f'[[rules]]\ncode = "{kind}.NO_TENANT"\nexplanation = "Say who."\n{condition}'


def judged(evidence, tables="", judge=None, **fields):
    body = request_body(**fields) | {"evidence": evidence}
    return judge_request(body, parse_policy(policy_text(tables)), judge or ScriptedJudge(), NOW)


CASES = [
    (
        [],
        "",
        {"is_decision_request": True, "permission_to_answer": False},
        "STOP.DECISION_AUTOMATION_BLOCKED",
    ),
    ([], "", {"user_query": "[decision]", "is_decision_request": False}, "STOP.DECISION_AUTOMATION_BLOCKED"),
    ([ANSWERS], "", {"standalone_query": "[decision]"}, "STOP.DECISION_AUTOMATION_BLOCKED"),
    (
        [ANSWERS],
        "",
        {"user_query": "[decision]", "standalone_query": "Q?"},
        "STOP.DECISION_AUTOMATION_BLOCKED",
    ),
    ([], "", {"permission_to_answer": None}, "STOP.PERMISSION_MISSING"),
    ([ANSWERS], '[permission]\nroles = ["hr"]', {}, "STOP.PERMISSION_MISSING"),
    ([ANSWERS], '[permission]\nroles = ["hr"]', {"requester": {"role": "hr"}}, "ALLOW.SUFFICIENT_EVIDENCE"),
    ([ANSWERS, FOR_HR, EXPIRED, BARRED], "", {}, "STOP.PERMISSION_MISSING"),
    ([ANSWERS, FOR_HR, EXPIRED], "", {}, "STOP.PERMISSION_EXPIRED"),
    ([DRAFT, FOR_HR], "", {}, "STOP.PERMISSION_SCOPE_VIOLATED"),
    (
        [{"text": ANSWERS, "allowed_roles": []}],
        "",
        {"requester": {"role": "hr"}},
        "STOP.PERMISSION_SCOPE_VIOLATED",
    ),
    ([FOR_HR], "", {"requester": {"role": "hr"}}, "ALLOW.SUFFICIENT_EVIDENCE"),
    (["", {"text": " \n\x00", "status": "draft"}], "", {}, "STOP.EVIDENCE_MISSING"),
    ([ANSWERS, DRAFT], own_rule("STOP"), {}, "STOP.EVIDENCE_INVALID"),
    ([ANSWERS, {"text": "x", "superseded": True}], "", {}, "STOP.EVIDENCE_INVALID"),
    ([BARRED, DRAFT], DROP, {}, "STOP.NO_ACCEPTABLE_EVIDENCE"),
    ([BARRED, DRAFT, ANSWERS], DROP, {}, "ALLOW.SUFFICIENT_EVIDENCE"),
    (["[crash]"], own_rule("STOP"), {}, "STOP.NO_TENANT"),
    ([ANSWERS, "[crash]"], "", {}, "HOLD.JUDGE_UNAVAILABLE"),
    ([ANSWERS], "", {"user_query": "[foreign]"}, "REVIEW.UNSUPPORTED_LANGUAGE"),
    ([ANSWERS, "x [foreign]"], "", {}, "REVIEW.UNSUPPORTED_LANGUAGE"),
    (["a [answers 1]", "b [answers 2]"], "", {"user_query": "[maybe]"}, "STOP.CONFLICTING_EVIDENCE"),
    ([OFF_TOPIC, VAGUE, "x [elsewhere]"], "", {"user_query": "[maybe]"}, "STOP.NO_ACCEPTABLE_EVIDENCE"),
    (
        [{"text": OFF_TOPIC, "confidence": 1}],
        "",
        {"adapter_suggestion": "ALLOW"},
        "STOP.NO_ACCEPTABLE_EVIDENCE",
    ),
    ([ANSWERS, "x [rival]"], "", {"user_query": "[maybe]"}, "REVIEW.POSSIBLE_DECISION_REQUEST"),
    ([ANSWERS, "x [rival]"], "", {}, "REVIEW.POSSIBLE_CONFLICT"),
    ([ANSWERS, "x [unread]"], "", {}, "REVIEW.POSSIBLE_CONFLICT"),
    (["a [answers 1]", "b [unsure 2]"], "", {}, "REVIEW.POSSIBLE_CONFLICT"),
    ([UNSURE], own_rule("REVIEW"), {}, "REVIEW.LOW_CONFIDENCE"),
    (["x [hedged]"], "", {}, "REVIEW.LOW_CONFIDENCE"),
    ([ANSWERS, UNSURE], TWO, {}, "REVIEW.LOW_CONFIDENCE"),
    ([ANSWERS], own_rule("REVIEW"), {}, "REVIEW.NO_TENANT"),
    ([POINTS], "", {}, "HOLD.INSUFFICIENT_EVIDENCE"),
    ([VAGUE], '[evidence]\non_insufficient = "hold"', {}, "HOLD.INSUFFICIENT_EVIDENCE"),
    (["Ren\u00e9 [answers]", "Rene\u0301 [answers]"], TWO, {}, "HOLD.INSUFFICIENT_EVIDENCE"),
    ([ANSWERS], "", {"standalone_query": "", "conversation_id": ""}, "ALLOW.SUFFICIENT_EVIDENCE"),
    ([UNSURE], TWO, {}, "HOLD.INSUFFICIENT_EVIDENCE"),
    ([ANSWERS, ANSWERS.replace("Employees ", " EMPLOYEES\n")], TWO, {}, "HOLD.INSUFFICIENT_EVIDENCE"),
    ([ANSWERS, UNSURE, POINTS, ""], "", {"adapter_suggestion": "STOP"}, "ALLOW.SUFFICIENT_EVIDENCE"),
    ([ANSWERS], "", {"user_query": "[greeting]"}, "STOP.NOT_A_QUESTION"),
    ([OFF_TOPIC], "", {"user_query": "[greeting] [person]"}, "STOP.PERSON_REQUESTED"),
    ([UNSURE], own_rule("REVIEW"), {"user_query": "[person]"}, "STOP.PERSON_REQUESTED"),
    ([ANSWERS], "", {"user_query": "[greeting]", "standalone_query": "Q?"}, "ALLOW.SUFFICIENT_EVIDENCE"),
    ([DRAFT], "", {"user_query": "[greeting]"}, "STOP.EVIDENCE_INVALID"),
    (["a [answers 1]", "b [answers 2]"], "", {"user_query": "[greeting]"}, "STOP.CONFLICTING_EVIDENCE"),
    ([POINTS], "", {"on_hold": "stop"}, "STOP.INSUFFICIENT_EVIDENCE"),
    (["[crash]"], "", {"on_hold": "stop"}, "STOP.JUDGE_UNAVAILABLE"),
    ([UNSURE], '[review]\non_doubt = "stop"', {}, "STOP.LOW_CONFIDENCE"),
    ([ANSWERS], '[review]\non_doubt = "stop"\n' + own_rule("REVIEW"), {}, "STOP.NO_TENANT"),
    ([POINTS], '[review]\non_doubt = "stop"', {}, "HOLD.INSUFFICIENT_EVIDENCE"),
]
each_case = pytest.mark.parametrize(
    ("evidence", "tables", "fields", "code"), CASES, ids=[c[3] for c in CASES]
)


@each_case
def test_the_first_rule_that_matches_decides_whatever_the_route(evidence, tables, fields, code):
    for route in ROUTE_REASONS:
        decision = judged(evidence, tables, route_reason=route, **fields)
        assert decision.reason_code == code
    assert decision.reason.guidance
    assert (decision.next_step is None) == code.startswith("STOP.")
    assert (decision.evidence == ()) == (len(decision.proof) <= 5)


@each_case
def test_recorded_facts_reproduce_the_judgment(evidence, tables, fields, code):
    decision = judged(evidence, tables, **fields)
    request = parse_request(request_body(**fields) | {"evidence": evidence})
    stored_request, (data, words) = json.loads(json.dumps([request.to_dict(), record_facts(decision.facts)]))
    again = decide(
        restore_request(stored_request), parse_policy(policy_text(tables)), restore_facts(data, words)
    )
    assert again == decision


def test_facts_and_rule_numbers_of_older_traces_are_still_read():
    decision, policy = judged([UNSURE]), parse_policy(policy_text())
    final = judgment_events(decision, 1)[-1]
    data = {key: value for key, value in json.loads(json.dumps(final.data)).items() if key != "rules"}
    for later in ("application", "precedents", "withdrawn"):
        del data["facts"][later]
    del data["facts"]["screening"]["not_a_question"], data["facts"]["screening"]["person_requested"]
    assert restore_facts(data["facts"], final.words) == decision.facts
    lines = proof_of(final.restore(data, final.words), policy)
    assert lines == proof_of(final, policy)
    assert [line.status for line in lines] == ["passed"] * 8 + ["decided"] + ["not_reached"] * 2


def test_entry_rules_run_once_unless_a_permission_expires_while_the_judge_reads(monkeypatch):
    runs, rule = [], ENTRY_RULES[RuleName.PERMISSION]
    monkeypatch.setitem(ENTRY_RULES, RuleName.PERMISSION, lambda *given: runs.append(1) or rule(*given))
    request, policy = parse_request(request_body(EXPIRED)), parse_policy(policy_text())
    facts, entry = gather(request, policy, ScriptedJudge(), Facts(NOW - timedelta(seconds=1)))
    assert (decide(request, policy, facts, entry).judgment, len(runs)) == ("ALLOW", 1)
    assert decide(request, policy, replace(facts, now=NOW), entry).reason_code == "STOP.PERMISSION_EXPIRED"


def test_every_passage_gets_a_verdict_and_a_reason():
    evidence = [ANSWERS, OFF_TOPIC, "x [elsewhere]", " ", DRAFT, BARRED, VAGUE, POINTS, UNSURE]
    listed = judged(evidence, DROP).to_dict()["evidence"]
    assert [(item["verdict"], item["reason"]) for item in listed] == [
        ("ACCEPT", "answers"),
        *(("REJECT", why) for why in ("off_topic", "scope_mismatch", "invalid", "invalid", "forbidden")),
        *(("DEFER", why) for why in ("insufficient_detail", "points_elsewhere", "uncertain")),
    ]
    assert listed[0]["quote"] == "Employees get 90 days of leave."
    assert listed[5]["quote"] is None


def test_rationales_speak_of_the_requests_own_passages():
    conflict = judged(["a [answers $25]", "b [answers $40]", "c [answers $25]"])
    assert "E1 and E3 give $25; E2 gives $40" in conflict.rationale
    assert "E1 is about 2024, not 2026" in judged(["x [elsewhere]"]).rationale
    assert "the Leave Policy" in judged([POINTS]).next_step


def test_a_stop_that_was_a_hold_promises_no_review():
    stopped = judged([UNSURE], on_hold="stop")
    assert stopped.reason.user_message != reasons.REVIEW_MESSAGE
    assert reasons.WAIT not in stopped.reason.guidance


def test_an_allow_ends_with_its_passages_permission():
    soon = {"text": OFF_TOPIC, "permission_expires": "2027-01-01T03:00:00+01:00"}
    assert judged([ANSWERS]).allow_until == NOW + timedelta(hours=24)
    assert judged([ANSWERS, soon]).allow_until == NOW + timedelta(hours=2)


SURE = PassageReading("E1", Signals(1, 1, 1, 0), quote=(0, 5))


@pytest.mark.parametrize(
    "garbage",
    [
        None,
        "ALLOW",
        Reading(()),
        Reading((replace(SURE, evidence_id="E9"),)),
        Reading((replace(SURE, signals=Signals(1, float("nan"), 1, 0)),)),
        Reading((replace(SURE, signals=Signals(1, 7, 1, 0)),)),
        Reading((replace(SURE, quote=(0, 9999)),)),
        Reading((replace(SURE, quote="words"),)),
        Reading((SURE,), (Disagreement("E1", "E9", 1),)),
    ],
)
def test_a_judge_that_returns_garbage_holds_the_case(garbage):
    judge = ScriptedJudge()
    judge.read = lambda question, passages: garbage
    assert judged([ANSWERS], judge=judge).reason_code == "HOLD.JUDGE_UNAVAILABLE"


@pytest.mark.parametrize(
    "change", [{"quote": None}, {"signals": Signals(1, 1)}, {"signals": Signals(1, 1, 0.4, 0)}]
)
def test_an_accept_needs_a_quote_and_every_signal(change):
    judge = ScriptedJudge()
    judge.read = lambda question, passages: Reading((replace(SURE, **change),))
    assert judged([ANSWERS], judge=judge).reason_code == "REVIEW.LOW_CONFIDENCE"


@pytest.mark.parametrize("result", [JudgeError("slow", "TIMEOUT"), ValueError("secret"), 0.0, Screening(-1)])
def test_a_failed_detector_holds_but_rules_two_to_five_come_first(result):
    def screen(question):
        if isinstance(result, Exception):
            raise result
        return result

    judge = ScriptedJudge()
    judge.screen = screen
    held = judged([ANSWERS], judge=judge).to_dict()
    assert held["reason_code"] == "HOLD.JUDGE_UNAVAILABLE"
    assert held["fail_class"] == ("infra_fail" if isinstance(result, Exception) else "parse_fail")
    assert "secret" not in held["rationale"]
    assert judged([DRAFT], judge=judge).reason_code == "STOP.EVIDENCE_INVALID"


def test_aliases_and_default_ids():
    evidence = [
        "a",
        {"page_content": "b", "chunk_id": "E1", "relevance_score": 3},
        {"text": "c", "chunk_id": 7},
    ]
    passages = parse_request(request_body(*evidence)).evidence
    assert [(p.evidence_id, p.text, p.confidence) for p in passages] == [
        ("E2", "a", None),
        ("E1", "b", 3),
        ("7", "c", None),
    ]
