"""Precedents as inputs to the pure core."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate import parse_policy
from gate.decision.decide import decide
from gate.decision.facts import Facts, Findings, PrecedentMatch, record_facts, restore_facts
from gate.decision.reuse import kept_passage
from gate.judging.gather import gather
from gate.judging.quotes import with_findings
from gate.policy import reasons
from gate.request import Passage, parse_request
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE, VAGUE, ScriptedJudge
from tests.support.samples import policy_text, request_body

NOW = datetime(2027, 1, 1, tzinfo=UTC)
LATER = NOW + timedelta(days=1)
ALLOW, NO_ANSWER = reasons.SUFFICIENT_EVIDENCE, reasons.NO_ACCEPTABLE_EVIDENCE
UNSURE_HOLD, CONFLICT, DECISION = (
    reasons.LOW_CONFIDENCE,
    reasons.POSSIBLE_CONFLICT,
    reasons.POSSIBLE_DECISION_REQUEST,
)
RIVALS = [ANSWERS, "x [rival]"]
OWN_RULE = '[[rules]]\ncode = "REVIEW.OWN"\nexplanation = "Say who."\nrequire = [{ field = "requester.id" }]'


def found(verdict="ACCEPT", on="E1", number=1, **fields):
    return PrecedentMatch(
        **{"id": number, "expires_at": LATER, "evidence_id": on, "verdict": verdict} | fields
    )


def settled(code, *among, number=9):
    return PrecedentMatch(number, LATER, settles=code, among=frozenset(among))


def judged(evidence, *precedents, reuse="same", tables="", kept=(), facts=None, **fields):
    policy = parse_policy(policy_text(f'[precedents]\nreuse = "{reuse}"\n{tables}'))
    request = parse_request(request_body(**fields) | {"evidence": evidence})
    request = replace(request, evidence=request.evidence + tuple(kept_passage(1, p, request) for p in kept))
    read, entry = gather(request, policy, ScriptedJudge(), Facts(NOW, precedents=precedents, **facts or {}))
    decision = decide(request, policy, with_findings(request, policy, read, read.findings), entry)
    recorded = json.loads(json.dumps(record_facts(decision.facts)))
    assert decide(request, policy, restore_facts(*recorded)) == decision
    return decision


@pytest.mark.parametrize(
    ("evidence", "precedents", "options", "code", "used"),
    [
        ([UNSURE], [found()], {}, ALLOW, [1]),
        ([OFF_TOPIC], [found()], {}, ALLOW, [1]),
        ([UNSURE], [found("REJECT")], {}, NO_ANSWER, [1]),
        ([ANSWERS], [found("REJECT"), found("DEFER", number=2)], {}, NO_ANSWER, [1, 2]),
        ([UNSURE], [found()], {"reuse": "off"}, UNSURE_HOLD, []),
        ([UNSURE], [found(expires_at=NOW)], {}, UNSURE_HOLD, []),
        ([UNSURE], [found()], {"tables": "[review]\nreviewers = 2"}, UNSURE_HOLD, []),
        ([UNSURE], [found(reviewers=2)], {"tables": "[review]\nreviewers = 2"}, ALLOW, [1]),
        ([UNSURE], [found()], {"facts": {"findings": Findings({"E1": "REJECT"})}}, NO_ANSWER, []),
        ([UNSURE], [found()], {"facts": {"withdrawn": frozenset({"E1"})}}, NO_ANSWER, []),
        ([ANSWERS, ANSWERS], [found(), found("REJECT", number=2)], {}, UNSURE_HOLD, [1, 2]),
        ([UNSURE], [found(similar=True)], {}, UNSURE_HOLD, []),
        ([UNSURE], [found(similar=True)], {"reuse": "similar"}, ALLOW, [1]),
        ([VAGUE], [found(similar=True)], {"reuse": "similar"}, NO_ANSWER, []),
        (["x [unread]"], [found(similar=True)], {"reuse": "similar"}, CONFLICT, []),
        ([UNSURE], [found("REJECT", similar=True)], {"reuse": "similar"}, UNSURE_HOLD, []),
        (["a [answers 1]", "b [unsure 2]"], [found(on="E2")], {}, reasons.CONFLICTING_EVIDENCE, [1]),
        (RIVALS, [settled(CONFLICT, "E1", "E2")], {}, ALLOW, [9]),
        ([*RIVALS, "y [answers]"], [settled(CONFLICT, "E1", "E2")], {}, CONFLICT, []),
        ([ANSWERS], [settled(DECISION)], {"user_query": "[maybe]"}, ALLOW, [9]),
        ([ANSWERS], [settled(DECISION)], {}, ALLOW, []),
        ([ANSWERS], [settled("REVIEW.OWN")], {"tables": OWN_RULE}, "REVIEW.OWN", []),
        ([UNSURE], [found()], {"user_query": "[foreign]"}, reasons.UNSUPPORTED_LANGUAGE, [1]),
        (
            [UNSURE],
            [found(), settled(DECISION, number=2), settled(CONFLICT, "E1")],
            {"user_query": "[foreign]"},
            ALLOW,
            [1, 2, 9],
        ),
        (
            ["[crash]"],
            [found(), settled(DECISION), settled(CONFLICT, "E1")],
            {},
            reasons.JUDGE_UNAVAILABLE,
            [],
        ),
        ([UNSURE], [found()], {"user_query": "[greeting]"}, ALLOW, [1]),
    ],
)
def test_what_a_precedent_does(evidence, precedents, options, code, used):
    decision = judged(evidence, *precedents, **options)
    assert (decision.reason_code, decision.precedent_ids) == (code, used)


def test_a_kept_passage_counts_only_while_its_precedent_does():
    kept = [Passage("E7", UNSURE)]
    allowed = judged([], found(on="P1"), kept=kept)
    assert [(item.evidence_id, item.passage.origin) for item in allowed.accepted] == [("P1", "precedent:1")]
    assert judged([], kept=[Passage("E7", ANSWERS)]).reason_code == NO_ANSWER
    assert judged([], found(on="P1"), kept=kept, reuse="off").reason_code == reasons.EVIDENCE_MISSING
    for_board = [Passage("E7", UNSURE, allowed_roles=("board",))]
    assert judged([], found(on="P1"), kept=for_board).reason_code == reasons.SCOPE_VIOLATED


def test_a_withdrawn_passage_is_dropped_whatever_the_policy_says_of_drafts():
    decision = judged([{"text": ANSWERS, "status": "draft"}, ANSWERS], facts={"withdrawn": frozenset({"E1"})})
    assert [item.reason for item in decision.evidence] == ["invalid", "answers"]
    assert decision.reason_code == ALLOW


def test_recorded_facts_name_nobody():
    decision = judged([UNSURE], found(made_by=("person:ines",), made_in="another-case"))
    assert not {"ines", "another-case"} & set(
        json.dumps(record_facts(decision.facts)).replace(":", '"').split('"')
    )


ids = st.sampled_from(["E1", "E2", "E3"])
passages = st.builds(
    lambda text, flaw: {"text": text} | flaw,
    st.sampled_from([ANSWERS, UNSURE, OFF_TOPIC, " ", "x [crash]", "a [answers 1]", "b [unsure 2]"]),
    st.sampled_from([{}] * 8 + [{"allows_answer": False}, {"status": "draft"}, {"allowed_roles": []}]),
)
precedents = st.builds(
    PrecedentMatch,
    id=st.integers(1, 5),
    expires_at=st.sampled_from([LATER, LATER, NOW]),
    evidence_id=ids,
    verdict=st.sampled_from(["ACCEPT", "ACCEPT", "REJECT", None]),
    settles=st.sampled_from([None, CONFLICT, DECISION]),
    among=st.frozensets(ids),
    similar=st.booleans(),
)


@settings(max_examples=300, deadline=None)
@given(
    evidence=st.lists(passages, max_size=3),
    matches=st.lists(precedents, max_size=5),
    flaw=st.sampled_from([{}] * 4 + [{"permission_to_answer": False}, {"user_query": "[decision]"}]),
    mode=st.sampled_from(["stop", "drop"]),
    withdrawn=st.frozensets(ids, max_size=1),
)
def test_no_precedent_gets_past_rules_one_to_seven_or_outlives_its_end(
    evidence, matches, flaw, mode, withdrawn
):
    options = flaw | {"reuse": "similar", "facts": {"withdrawn": withdrawn}}
    options["tables"] = f'[evidence]\nforbidden = "{mode}"\ninvalid = "{mode}"'
    without, decision = judged(evidence, **options), judged(evidence, *matches, **options)
    if without.rules[-1].number <= 6:
        assert (decision.reason_code, decision.precedents) == (without.reason_code, ())
    excluded = {item.evidence_id for item in without.evidence if item.reason in ("invalid", "forbidden")}
    assert not (excluded | withdrawn) & {item.evidence_id for item in decision.accepted}
    if {"a [answers 1]", "b [unsure 2]"} <= {item.passage.text for item in decision.accepted}:
        assert decision.reason_code == reasons.CONFLICTING_EVIDENCE
    assert decision == judged(evidence, *(match for match in matches if match.expires_at > NOW), **options)
