from dataclasses import replace
from datetime import timedelta

import pytest

from gate import judge_request, parse_policy
from gate.policy import PolicyError, read_policy_file, starter_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, ScriptedJudge
from tests.support.samples import policy_text, request_body

MINIMAL = '[hold]\ntimeout = "24h"\n'
RULE = '[[rules]]\ncode = "{}"\nexplanation = "Why."\n{}\n'
HAS_TENANT = 'require = [{ field = "context_stub.tenant" }]'


def test_the_starter_policy_states_the_defaults():
    assert replace(starter_policy(), text="", version="") == replace(
        parse_policy(MINIMAL), text="", version=""
    )


def test_timeouts_by_route():
    hold = parse_policy(MINIMAL + '[hold.by_route]\nboundary_risk = "4h"\noperator_force = "manual"').hold
    routes = ("boundary_risk", "operator_force", "policy_overlap")
    assert [hold.timeout_for(route) for route in routes] == [timedelta(hours=4), None, timedelta(days=1)]


@pytest.mark.parametrize(
    ("text", "field", "line"),
    [
        ("", "hold.timeout", None),
        ("[hold\n", "policy", 1),
        ("[hold]\ntimeout = 24", "hold.timeout", 2),
        ('[hold]\ntimeout = "0s"', "hold.timeout", 2),
        ("format_version = 2\n" + MINIMAL, "format_version", 1),
        (MINIMAL + '[allow]\n\ntimeout = "manual"', "allow.timeout", 5),
        (MINIMAL + '[hold.by_route]\nrisky = "1h"', "hold.by_route.risky", 4),
        (MINIMAL + "[evidence]\nmin_accepted = 0", "evidence.min_accepted", 4),
        (MINIMAL + "[evidence]\n# min_acepted = 1\nmin_acepted = 1", "evidence.min_acepted", 5),
        (MINIMAL + '[review]\non_doubt = "allow"', "review.on_doubt", 4),
        (MINIMAL + "[answer]\ngenerate = true", "answer.generate", 4),
        (MINIMAL + "[reviews]", "reviews", 3),
        (MINIMAL + "[thresholds]\naccept = 0", "thresholds.accept", 4),
        (MINIMAL + '[messages]\n"STOP.UNKNOWN" = "No."', "messages.STOP.UNKNOWN", 4),
        (MINIMAL + RULE.format("ALLOW.ANYWAY", HAS_TENANT), "rules[0].code", 4),
        (MINIMAL + RULE.format("REVIEW.EVIDENCE_MISSING", HAS_TENANT), "rules[0].code", 4),
        (MINIMAL + RULE.format("STOP.A", HAS_TENANT) * 2, "rules[1].code", 8),
        (MINIMAL + RULE.format("STOP.A", ""), "rules[0]", 3),
        (
            MINIMAL + RULE.format("STOP.A", 'require = [{ field = "user_query" }]'),
            "rules[0].require[0].field",
            6,
        ),
    ],
)
def test_a_fault_names_its_key_and_line(text, field, line):
    with pytest.raises(PolicyError) as refused:
        parse_policy(text)
    assert (refused.value.field, refused.value.line) == (field, line)


@pytest.mark.parametrize("key", ['"STOP.NO_ACCEPTABLE_EVIDENCE"', "STOP.NO_ACCEPTABLE_EVIDENCE"])
def test_the_policy_rewords_a_user_message(key):
    policy = parse_policy(policy_text(f'[messages]\n{key} = "Ask HR."'))
    assert judge_request(request_body(OFF_TOPIC), policy, ScriptedJudge()).reason.user_message == "Ask HR."


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_policy_file_as_editors_save_it(tmp_path, encoding):
    text = MINIMAL + '[permission]\nroles = ["employé"]\n'
    (tmp_path / "policy.toml").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert read_policy_file(tmp_path / "policy.toml").text == text


SAME_TENANT = 'require = [{ field = "metadata.tenant", equals_field = "context_stub.tenant" }]'
NOT_SECRET = 'require = [{ field = "metadata.level", none_of = ["secret"], optional = true }]'
IN_PUBLIC = 'when = [{ field = "context_stub.channel", equals = "public" }]\n' + NOT_SECRET


@pytest.mark.parametrize(
    ("conditions", "metadata", "context", "trips"),
    [
        (SAME_TENANT, {"tenant": "a"}, {"tenant": "a"}, False),
        (SAME_TENANT, {"tenant": "A"}, {"tenant": "a"}, True),
        (SAME_TENANT, {"tenant": 1}, {"tenant": True}, True),
        (SAME_TENANT, {}, {"tenant": "a"}, True),
        (SAME_TENANT, {"tenant": "a"}, {}, True),
        (SAME_TENANT, {}, {}, True),
        (SAME_TENANT, {"tenant": " "}, {"tenant": " "}, True),
        (HAS_TENANT, {}, {"tenant": ""}, True),
        (HAS_TENANT, {}, {"tenant": 0}, False),
        (NOT_SECRET, {}, {}, False),
        (NOT_SECRET, {"level": "Secret "}, {}, True),
        (NOT_SECRET, {"level": ["open", "secret"]}, {}, True),
        (NOT_SECRET, {"level": {"name": "secret"}}, {}, True),
        (IN_PUBLIC, {"level": "secret"}, {"channel": "staff"}, False),
        (IN_PUBLIC, {"level": "secret"}, {"channel": "public"}, True),
        (IN_PUBLIC, {"level": "secret"}, {"channel": ["staff", "public"]}, True),
        (IN_PUBLIC, {"level": "secret"}, {}, True),
        ('when = [{ field = "metadata.flag", equals = true }]', {"flag": "TRUE"}, {}, True),
        ('when = [{ field = "metadata.flag", equals = true, optional = true }]', {}, {}, False),
        ('require = [{ field = "metadata.doc.year", at_least = 2025 }]', {"doc": {"year": 2026}}, {}, False),
        ('require = [{ field = "metadata.year", at_least = 2025 }]', {"year": "recent"}, {}, True),
        ('when = [{ field = "metadata.risk", at_least = 3 }]', {"risk": "nan"}, {}, True),
        (
            'require = [{ field = "context_stub.c", in_field = "metadata.c" }]',
            {"c": ["DE"]},
            {"c": "DE"},
            False,
        ),
        ('require = [{ field = "context_stub.c", in_field = "metadata.c" }]', {"c": "DE"}, {"c": "D"}, True),
        ('require = [{ field = "requester.role", one_of = ["hr"] }]', {}, {}, True),
    ],
)
def test_the_policys_own_rules(conditions, metadata, context, trips):
    policy = parse_policy(policy_text(RULE.format("STOP.OWN", conditions)))
    body = request_body({"text": ANSWERS, "metadata": metadata}, context_stub=context)
    assert judge_request(body, policy, ScriptedJudge()).reason_code == (
        "STOP.OWN" if trips else "ALLOW.SUFFICIENT_EVIDENCE"
    )
