"""Requests and policies for tests. Nothing here needs Django."""

from itertools import count

from tests.support.judge import ANSWERS, KIND

QUESTION = "How many days of leave do employees get?"
_numbers = count(1)


def request_body(*evidence, **fields):
    return {
        "request_id": f"r-{next(_numbers)}",
        "route_reason": "uncertainty_high",
        "permission_to_answer": True,
        "user_query": QUESTION,
        "evidence": list(evidence or [ANSWERS]),
    } | fields


def policy_text(tables="", *, hold="24h", judge=KIND):
    return f'[judge]\nkind = "{judge}"\n[hold]\ntimeout = "{hold}"\n{tables}\n'
