"""What must be true after any fault."""

from collections import Counter

from benchmarks.drills.traffic import Observed
from reviews.models import Application, Case, Event
from reviews.states import State


def _events_by_request(name: str) -> Counter[str]:
    return Counter(Event.objects.filter(name=name).values_list("case__request_id", flat=True))


def broken_promises(observed: Observed) -> list[str]:
    """Every hold in a drill is left to expire, so call this once they have had the time to."""
    cases = {case.request_id: case for case in Case.objects.all()}
    stored = {name: (str(case.trace_id), case.first_reason_code) for name, case in cases.items()}
    holds = {name: case for name, case in cases.items() if case.first_judgment == "HOLD"}
    consumed, expired = _events_by_request("CONSUME"), _events_by_request("EXPIRE")
    # The crowd drill's lone caller has no webhook.
    listening = set(Application.objects.exclude(name="lone").values_list("pk", flat=True))
    faulty = {
        "acknowledged, but not stored": [
            n for n, reply in observed.acknowledged.items() if stored.get(n) != reply
        ],
        "spent twice": [name for name, times in (Counter(observed.spent) | consumed).items() if times > 1],
        "spent, but not recorded": [name for name in observed.spent if not consumed[name]],
        "not expired exactly once": [
            name for name, case in holds.items() if expired[name] != 1 or case.state != State.HOLD_EXPIRED
        ],
        "no webhook": [
            name
            for name, case in holds.items()
            if case.application_id in listening and not observed.webhooks[name]
        ],
        "unexpected status": [
            str(r.status) for r in observed.replies if r.status not in (0, 200, 201, 409, 503)
        ],
    }
    return [f"{what}: {len(names)}, such as {names[0]}" for what, names in faulty.items() if names]
