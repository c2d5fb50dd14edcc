from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from gate import judge_request, parse_policy
from gate.files import read_policy_file
from gate.policy import PolicyError, starter_policy
from gate.request import parse_request
from tests.support.judge import ANSWERS, OFF_TOPIC, ScriptedJudge
from tests.support.samples import policy_text, request_body

MINIMAL = '[hold]\ntimeout = "24h"\n'
RULE = '[[rules]]\ncode = "{}"\nexplanation = "Why."\n{}\n'
OFFICE = '[calendars.office]\nhours = { mon = "09:00-17:00" }\n'
HAS_TENANT = 'require = [{ field = "context_stub.tenant" }]'


def test_the_starter_policy_states_the_defaults_and_turns_precedents_on():
    plain = parse_policy(MINIMAL + '[precedents]\nreuse = "same"')
    assert replace(starter_policy(), text="", version="") == replace(plain, text="", version="")
    assert parse_policy(MINIMAL).precedents == replace(plain.precedents, reuse="off")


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
        (MINIMAL + '[precedents]\nreuse = "always"', "precedents.reuse", 4),
        (MINIMAL + 'calendar = "office"', "hold.calendar", 3),
        (MINIMAL + '[calendars.office]\nzone = "UTC"', "calendars.office.hours", 3),
        (MINIMAL + "[calendars.office]\nhours = { mon = [] }", "calendars.office.hours", 4),
        (MINIMAL + '[calendars.office]\nhours = { mon = "9-5" }', "calendars.office.hours.mon", 4),
        (MINIMAL + '[calendars.office]\nhours = { mon = "09:00-09:00" }', "calendars.office.hours.mon", 4),
        (MINIMAL + OFFICE + 'zone = "Europe"', "calendars.office.zone", 5),
        (MINIMAL + OFFICE + 'holidays = ["Christmas"]', "calendars.office.holidays[0]", 5),
        ('[hold]\ntimeout = "900d"\ncalendar = "office"\n' + OFFICE, "hold.calendar", 3),
        (MINIMAL + '[[queues]]\nname = "it"\n[[queues]]\nname = "IT"', "queues[1].name", 6),
        (MINIMAL + '[[queues]]\nname = "it"\ncalendar = "night"', "queues[0].calendar", 5),
        (MINIMAL + '[[queues]]\nname = "it"\nprivat = true', "queues[0].privat", 5),
        (MINIMAL + "[[queues]]\nprivate = true", "queues[0].name", 3),
        (
            MINIMAL + RULE.format("STOP.A", 'when = { field = "source", contains = " " }'),
            "rules[0].when[0].contains",
            6,
        ),
        (MINIMAL + '[replies]\nThanks = ""', "replies.Thanks", 4),
        (MINIMAL + "[reviews]", "reviews", 3),
        (MINIMAL + "[thresholds]\naccept = 0", "thresholds.accept", 4),
        (MINIMAL + '[messages]\n"STOP.UNKNOWN" = "No."', "messages.STOP.UNKNOWN", 4),
        (MINIMAL + RULE.format("ALLOW.ANYWAY", HAS_TENANT), "rules[0].code", 4),
        (MINIMAL + RULE.format("REVIEW.EVIDENCE_MISSING", HAS_TENANT), "rules[0].code", 4),
        (MINIMAL + RULE.format("STOP.A", HAS_TENANT) * 2, "rules[1].code", 8),
        (MINIMAL + RULE.format("STOP.A", ""), "rules[0]", 3),
        (
            MINIMAL + RULE.format("STOP.A", 'require = [{ field = "text" }]'),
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


def test_messages_follow_the_ending_and_state_the_deadline_and_contact():
    policy = parse_policy(
        f"""{MINIMAL}calendar = "office"
        contact = "it@example.com"
        {OFFICE}zone = "Europe/Berlin"
        [messages]
        REVIEW.LOW_CONFIDENCE = "By {{deadline}}, or ask {{contact}}. {{other}}"
        expired = "Too late. Ask {{contact}}."
        [replies]
        "Ask IT" = "Write to {{contact}}."
        """
    )
    code, deadline = "REVIEW.LOW_CONFIDENCE", datetime(2027, 1, 4, 16, tzinfo=UTC)
    assert (
        policy.user_message(code, deadline=deadline)
        == "By 2027-01-04 17:00 CET, or ask it@example.com. {other}"
    )
    assert policy.user_message(code, ending="expired") == "Too late. Ask it@example.com."
    assert "withdrawn" in policy.user_message(code, ending="withdrawn")
    assert policy.replies == {"Ask IT": "Write to it@example.com."}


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


SOME_TAGGED = '{ field = "metadata.tags", contains = "approved", any = true%s }'


@pytest.mark.parametrize(
    ("conditions", "tags", "trips"),
    [
        (f"require = {SOME_TAGGED % ''}", [["draft"], ["hr", "Approved"]], False),
        (f"require = {SOME_TAGGED % ''}", [["unapproved"], None], True),
        (f"require = {SOME_TAGGED % ', optional = true'}", [["draft"], None], True),
        (f"require = {SOME_TAGGED % ', optional = true'}", [None, None], False),
        ('require = { field = "metadata.tags", contains = "approved" }', [["draft"], ["approved"]], True),
        ('require = { field = "metadata.tags", contains = "approved" }', [["hr", "approved"]], False),
        (f"when = {SOME_TAGGED % ''}", [["draft"], ["approved"]], True),
        (f"when = {SOME_TAGGED % ''}", [["draft"], None], True),
        (f"when = {SOME_TAGGED % ', optional = true'}", [["draft"], None], False),
        ('when = { field = "user_query", contains = ["salary", "LEAVE"] }', [None], True),
        ('when = { field = "user_query", contains = "salary" }', [None], False),
        ('require = { field = "application", equals = "helpdesk" }', [None], False),
        ('require = { field = "application", equals = "billing" }', [None], True),
    ],
)
def test_contains_any_and_the_fields_of_the_request(conditions, tags, trips):
    [rule] = parse_policy(MINIMAL + RULE.format("STOP.OWN", conditions)).rules
    passages = [{"text": ANSWERS, "metadata": {"tags": each}} for each in tags]
    request = parse_request(request_body(*passages, user_query="How much leave do I get?"))
    assert bool(rule.breach(request, request.evidence, "helpdesk")) == trips
