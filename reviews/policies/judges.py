"""Checks on a policy's judge before it is put to use."""

from django.conf import settings

from gate.errors import JudgeBusy, JudgeError
from gate.judges import load_judge, warm_up
from gate.judging.gather import gather_facts
from gate.policy import Policy, PolicyError, parse_policy
from gate.policy.errors import find_line
from gate.policy.judge_settings import KINDS
from gate.request import parse_request
from reviews import clock
from reviews.db import release_connection
from reviews.errors import Conflict
from reviews.models import PolicyVersion
from reviews.policies.history import same_judge
from reviews.policies.versions import active_version

_TRIAL_REQUEST = {
    "request_id": "trial",
    "route_reason": "experiment_only",
    "permission_to_answer": True,
    "user_query": "When does the library open?",
    "evidence": ["The library opens at 9 am."],
}


def parse_from_browser(text: str) -> Policy:
    """Loading a plug-in runs its module, so only whoever runs the server may bring in a new one."""
    policy = parse_policy(text)
    kind = policy.judge.kind
    if kind in KINDS or kind in settings.JUDGE_PLUGINS:
        return policy
    if any(
        version.policy.judge.kind == kind for version in PolicyVersion.objects.filter(text__contains=kind)
    ):
        return policy
    problem = (
        "names a plug-in that this server does not allow from the browser. Whoever runs the server can "
        "add it to STOPFIRST_JUDGE_PLUGINS, or activate this policy from the command line"
    )
    raise PolicyError("judge.kind", problem, find_line(text, "judge.kind"))


def loading_failure(policy: Policy) -> str | None:
    """Why the policy's judge can't be loaded in this process, or None if it can."""
    try:
        warm_up(load_judge(policy.judge, policy.thresholds))
    except JudgeError as error:
        return str(error)
    return None


def trial_failure(policy: Policy) -> str | None:
    """Load the policy's judge and give it one fixed request. Why that failed, or None."""
    release_connection()
    if failure := loading_failure(policy):
        return failure
    # The policy's own rules could stop the trial request before the judge reads it.
    without_rules = parse_policy('[hold]\ntimeout = "1h"')
    judge = load_judge(policy.judge, policy.thresholds)
    try:
        facts = gather_facts(parse_request(_TRIAL_REQUEST), without_rules, judge, clock.now())
    except JudgeBusy:
        return None  # it is loaded, and at work on real requests
    return facts.failure.message if facts.failure else None


def require_working_judge(version: PolicyVersion) -> None:
    """A version that keeps the active judge is let through, so that an outage blocks no other change."""
    if same_judge(version.policy.judge, active_version().policy.judge):
        return
    if failure := trial_failure(version.policy):
        raise Conflict(
            "judge_failed",
            f"Nothing was changed, because the judge of {version.label} failed a trial: {failure}",
        )
