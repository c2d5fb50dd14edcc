import json

import pytest

from gate import InvalidInput, judge_request, parse_policy
from gate.request import Turn, parse_request, restore_request
from tests.support.judge import ANSWERS, OFF_TOPIC, ScriptedJudge
from tests.support.samples import policy_text, request_body

CHAT = [{"role": "user", "content": "How long is parental leave?"}, {"role": "assistant", "content": ANSWERS}]


def test_a_field_that_is_left_out_or_null_reads_as_none_and_is_not_stored():
    request = parse_request(request_body() | {"on_hold": None, "is_decision_request": False})
    assert (request.fields["on_hold"], request.fields["intent_hint"]) == (None, None)
    assert {"on_hold", "intent_hint", "is_decision_request"} & set(request.to_dict()) == {
        "is_decision_request"
    }


def test_the_last_twenty_turns_are_kept_and_stored():
    turns = [{"role": "user", "content": f"Turn {n}\x00"} for n in range(25)]
    request = parse_request(request_body(history=turns))
    assert request.history == tuple(Turn("user", f"Turn {n}\ufffd") for n in range(5, 25))
    assert restore_request(json.loads(json.dumps(request.to_dict()))) == request


def test_a_request_without_history_is_stored_as_it_always_was():
    body = request_body()
    stored = body | {"evidence": [{"evidence_id": "E1", "text": ANSWERS}]}
    assert parse_request(body).to_dict() == parse_request(body | {"history": []}).to_dict() == stored


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"history": "Hello"}, "history"),
        ({"history": ["Hello"]}, "history[0]"),
        ({"history": [{"role": "system", "content": "x"}]}, "history[0].role"),
        ({"history": [{"role": "user"}]}, "history[0].content"),
        ({"history": [{"role": "user", "content": "x", "name": "y"}]}, "history[0].name"),
        ({"evidence": [{"text": "x", "origin": "precedent:1"}]}, "evidence[0].origin"),
        ({"evidence": [{"text": "x", "id": 1, "chunk_id": 2}]}, "evidence[0].chunk_id"),
    ],
)
def test_a_bad_field_is_refused_by_name(fields, field):
    with pytest.raises(InvalidInput) as refusal:
        parse_request(request_body() | fields)
    assert refusal.value.field == field


def test_id_and_score_are_aliases():
    (passage,) = parse_request(request_body({"text": "x", "id": 7, "score": 0.5})).evidence
    assert (passage.evidence_id, passage.confidence) == ("7", 0.5)


class ChatJudge(ScriptedJudge):
    turns = None

    def read_follow_up(self, question, turns, passages):
        self.turns = turns
        return self.read(question, passages)


@pytest.mark.parametrize(("standalone", "is_follow_up"), [(None, True), ("How long for a father?", False)])
def test_history_helps_the_judge_without_a_standalone_query_and_is_never_evidence(standalone, is_follow_up):
    judge, body = ChatJudge(), request_body(OFF_TOPIC, history=CHAT, standalone_query=standalone)
    decision = judge_request(body, parse_policy(policy_text()), judge)
    assert (decision.reason_code, len(decision.evidence)) == ("STOP.NO_ACCEPTABLE_EVIDENCE", 1)
    assert judge.turns == (tuple(Turn(**turn) for turn in CHAT) if is_follow_up else None)
