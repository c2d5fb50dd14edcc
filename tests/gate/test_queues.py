from datetime import UTC, datetime, timedelta

import pytest

from gate import parse_policy
from gate.request import parse_request
from tests.support.samples import request_body

POLICY = parse_policy("""
[hold]
timeout = "8h"
calendar = "office"
by_route = { boundary_risk = "1h", operator_force = "manual" }
[calendars.office]
hours = { mon = "09:00-17:00", tue = "09:00-17:00" }
[calendars.night]
hours = { sun = "22:00-06:00" }
[[queues]]
name = "people"
when = [{ field = "source", contains = "hr/", any = true }]
timeout = "4h"
escalate_after = "2h"
[[queues]]
name = "reports"
when = [{ field = "user_query", contains = ["bullying", "sexual harassment"] }]
timeout = "manual"
[[queues]]
name = "it"
when = [{ field = "source", contains = "it/" }, { field = "application", not_equals = "billing" }]
calendar = "night"
[[queues]]
name = "legal"
when = [{ field = "metadata.tags", equals = "legal" }]
""")
SUNDAY_NOON = datetime(2026, 12, 20, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    ("passages", "fields", "application", "queue"),
    [
        ([{"source": "it/vpn"}, {"source": "HR/leave"}], {}, "desk", "people"),
        ([{"source": "hr/pay", "allows_answer": False}], {"user_query": "Bullying?"}, "desk", "people"),
        ([], {"user_query": "Reporting Sexual\u00a0 harassment"}, "desk", "reports"),
        ([], {"user_query": "And how?", "standalone_query": "How is bullying reported?"}, "desk", "reports"),
        ([{"source": "it/vpn"}, {"source": "it/wifi"}], {}, "desk", "it"),
        ([{"source": "it/vpn"}], {}, "billing", "general"),
        ([{"source": "it/vpn"}], {}, None, "general"),
        ([{"source": "it/vpn"}, {}], {}, "desk", "general"),
        ([{"metadata": {"tags": ["tax", "legal"]}}], {}, "desk", "legal"),
        ([{"metadata": {"tags": {"legal": True}}}], {}, "desk", "general"),
        ([], {}, "desk", "general"),
    ],
)
def test_the_first_queue_that_matches_takes_the_case(passages, fields, application, queue):
    body = request_body() | fields | {"evidence": [{"text": "Text."} | passage for passage in passages]}
    assert POLICY.queue_for(parse_request(body), application).name == queue


@pytest.mark.parametrize(
    ("queue", "route", "hours_later"),
    [
        ("general", "policy_overlap", 29),
        ("general", "operator_force", None),
        ("people", "policy_overlap", 25),
        ("people", "boundary_risk", 22),
        ("people", "operator_force", 25),
        ("reports", "policy_overlap", None),
        ("reports", "boundary_risk", 22),
        ("it", "policy_overlap", 18),
    ],
)
def test_the_deadline_counts_the_queues_open_hours(queue, route, hours_later):
    deadline = POLICY.hold_deadline(POLICY.queue_named(queue), route, SUNDAY_NOON)
    assert deadline == (hours_later and SUNDAY_NOON + timedelta(hours=hours_later))


def test_escalation_counts_open_hours():
    assert POLICY.queue_named("people").escalation_time(SUNDAY_NOON) == SUNDAY_NOON + timedelta(hours=23)
    assert POLICY.queue_named("it").escalation_time(SUNDAY_NOON) is None


def test_without_a_calendar_the_timeout_counts_the_clock():
    policy = parse_policy('[hold]\ntimeout = "3650d"')
    [general] = policy.queues
    assert policy.hold_deadline(general, "policy_overlap", SUNDAY_NOON) == SUNDAY_NOON + timedelta(days=3650)
