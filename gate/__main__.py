"""`python -m gate`: a traced STOP and a traced ALLOW on sample data, with nothing installed."""

from gate.decision.trace import judgment_events, opening_events
from gate.judging import judge_request
from gate.policy import parse_policy
from gate.request import parse_request

_POLICY = '[hold]\ntimeout = "24h"\n[judge]\nkind = "lexical"\n'
_QUESTION = "How many days of parental leave do employees get?"
_OFF_TOPIC = "The car park closes at ten on weekdays."
_SAMPLES = ([_OFF_TOPIC], [_OFF_TOPIC, "Employees get 90 days of paid parental leave."])
_SHOWN = ("user_query", "count", "evidence_id", "verdict", "reason", "quote", "accepted", "reason_code")


def main() -> None:
    policy = parse_policy(_POLICY)
    for number, evidence in enumerate(_SAMPLES, 1):
        request = parse_request(
            {
                "request_id": f"sample-{number}",
                "route_reason": "experiment_only",
                "permission_to_answer": True,
                "user_query": _QUESTION,
                "evidence": evidence,
            }
        )
        decision = judge_request(request, policy)
        print(f"Sample {number}")
        for event in opening_events(request, decision) + judgment_events(decision, cycle=1):
            fields = event.data | event.words
            print(
                f"  {event.name:<18}", "  ".join(f"{key}={fields[key]!r}" for key in _SHOWN if key in fields)
            )
        print(f"  => {decision.judgment}: {decision.rationale}\n")


if __name__ == "__main__":
    main()
