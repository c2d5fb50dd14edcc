"""Put a question and passages through the whole gate."""

from gate import judge_request
from gate.policy import parse_policy


def policy_with(judge):
    return parse_policy(f'[hold]\ntimeout = "1h"\n[judge]\n{judge}')


LEXICAL = policy_with('kind = "lexical"')
READER = policy_with('kind = "reader"')


def ask(policy, question, *evidence, judge=None):
    request = {
        "request_id": "r1",
        "route_reason": "experiment_only",
        "permission_to_answer": True,
        "user_query": question,
        "evidence": list(evidence),
    }
    return judge_request(request, policy, judge)
