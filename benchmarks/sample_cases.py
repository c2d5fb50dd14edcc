"""A few hundred varied cases, judged by the lexical gate and then reviewed, consumed or left to expire."""

import json
import random
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

from gate.request import parse_request
from reviews import clock
from reviews.access import COMMAND_LINE
from reviews.accounts.keys import ensure_application
from reviews.errors import Refused
from reviews.lifecycle.close import decline_case
from reviews.lifecycle.consume import consume_allow
from reviews.lifecycle.expire import sweep_deadlines
from reviews.lifecycle.observe import review_case
from reviews.lifecycle.submit import submit_request
from reviews.models import Application, Case, Person, Role
from reviews.policies.versions import activate_version, store_version
from reviews.states import State

POLICY = '[judge]\nkind = "lexical"\n[hold]\ntimeout = "72h"\n[evidence]\non_insufficient = "hold"\n'
HOLD_TIMEOUT = timedelta(hours=72)
APPLICATIONS = ("helpdesk", "sales-assistant", "legal-search")
_ROUTES = ("uncertainty_high", "uncertainty_high", "boundary_risk", "policy_overlap", "operator_force")


@cache
def _rows() -> list[dict[str, Any]]:
    return [
        json.loads(line)
        for line in (Path(__file__).parent / "judge/data/workplace.jsonl").read_text().splitlines()
    ]


def sample_request(request_id: str, chance: random.Random) -> dict[str, Any]:
    """A workplace question with three passages. About one in eight breaks one of the first four rules."""
    row, *others = chance.sample(_rows(), 3)
    passages = [
        {"text": each["evidence"][0]["text"], "source": f"handbook-{chance.randrange(40)}.pdf"}
        for each in (row, *others)
    ]
    body = {
        "request_id": request_id,
        "route_reason": chance.choice(_ROUTES),
        "permission_to_answer": True,
        "user_query": row["user_query"],
        "evidence": passages,
        "requester": {"id": f"u{chance.randrange(200)}", "role": "employee"},
        "intent_hint": chance.choice(("benefits", "travel", "security", "payroll")),
    }
    faults: list[dict[str, Any]] = [
        {"permission_to_answer": False},
        {"is_decision_request": True},
        {"evidence": []},
        {"evidence": [passages[0] | {"status": "draft"}]},
    ]
    return body | (chance.choice(faults) if chance.random() < 0.12 else {})


def set_up_accounts() -> list[Application]:
    """The lexical policy, three applications, and a person named after each role."""
    activate_version(version=store_version(text=POLICY, actor=COMMAND_LINE), actor=COMMAND_LINE)
    for role in Role.values:
        Person.objects.get_or_create(username=role, defaults={"role": role})
    return [ensure_application(name=name, actor=COMMAND_LINE) for name in APPLICATIONS]


def _work_on(case: Case, chance: random.Random) -> None:
    """What is left open here expires."""
    operator, later = Person.objects.get(username="operator"), case.created_at
    if case.state == State.HELD and (fate := chance.random()) < 0.85:
        later += timedelta(minutes=chance.uniform(1, 600))
        with clock.fixed_at(later), suppress(Refused):
            if fate < 0.15:
                decline_case(case=case, person=operator, note="Outside what we answer.")
            else:
                verdicts = {"E1": "ACCEPT" if fate < 0.55 else "REJECT", "E2": "REJECT", "E3": "REJECT"}
                case = review_case(case=case, person=operator, data={"cycle": 1, "verdicts": verdicts}).case
    if case.state == State.ALLOWED and chance.random() < 0.95:
        with clock.fixed_at(later + timedelta(seconds=2)):
            consume_allow(case=case, application=case.application, data={"action": "generate_answer"})


def make_sample_cases(count: int, now: datetime) -> list[Case]:
    """The last tenth arrive now, and their holds stay open. The rest arrived 30 days ago, and are closed."""
    chance, applications = random.Random(1), set_up_accounts()
    for number in range(count):
        is_recent = number >= 0.9 * count
        with clock.fixed_at(now - timedelta(days=0 if is_recent else 30, seconds=count - number + 5)):
            request = parse_request(sample_request(f"sample-{number}", chance))
            case = submit_request(
                application=chance.choices(applications, (6, 3, 1))[0], request=request
            ).case
        if not is_recent or case.state != State.HELD:
            _work_on(case, chance)
    sweep_deadlines()
    return list(Case.objects.order_by("pk"))
