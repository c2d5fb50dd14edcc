"""Builds the sample workspace once, and remembers its sign-ins."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import timedelta
from pathlib import Path

from django.conf import settings

from gate.policy import parse_policy
from reviews import clock
from reviews.accounts.keys import create_key, ensure_application
from reviews.accounts.people import add_person, generate_password
from reviews.db import write_transaction
from reviews.errors import Conflict
from reviews.ledger.seal import seal_pending
from reviews.lifecycle.expire import sweep_deadlines
from reviews.lifecycle.preview import record_preview
from reviews.lifecycle.submit import submit_request
from reviews.management.console import progress
from reviews.models import Application, Case, Person, Role, Workspace
from reviews.models.policies import SpotCheck
from reviews.policies.rollout import start_shadow, work_on_rollout
from reviews.policies.thresholds import with_thresholds
from reviews.policies.versions import activate_version, store_version
from reviews.quality.spot_checks import label_check
from reviews.queue.members import set_queues
from stopfirst_site.sample.history import play
from stopfirst_site.sample.script import APPLICATIONS, Arrival, arrivals, sample_text

_ACTOR = "system:demo"
# Answers were checked in the first week only, so the history has both kinds of case and two policy versions.
_ANSWERS_CHECKED_UNTIL = timedelta(days=6)
_SPOT_CHECKS_LEFT_FOR = timedelta(days=3)


@dataclass(frozen=True)
class Credentials:
    passwords: dict[str, str]
    api_key: str
    format_version: int = 1


def _credentials_file() -> Path:
    return Path(settings.HOME) / "sign-ins.json"


def saved_credentials() -> Credentials | None:
    """They are saved last, so without them the workspace is not complete."""
    try:
        saved = Credentials(**json.loads(_credentials_file().read_text()))
    except (OSError, ValueError, TypeError):
        return None
    return saved if Case.objects.exists() else None


def sample_policy(judge: str) -> str:
    return sample_text("policy.toml").replace('kind = "reader"', f'kind = "{judge}"')


def _activate(text: str, note: str) -> None:
    activate_version(version=store_version(text=text, actor=_ACTOR, note=note), actor=_ACTOR)


def _start_shadow(policy: str) -> None:
    note = "Sample: would a higher bar for ACCEPT be worth the extra reviews?"
    stricter = store_version(text=with_thresholds(policy, accept=0.97), actor=_ACTOR, note=note)
    start_shadow(version=stricter, actor=_ACTOR, window=timedelta(days=2), min_samples=10)


def _preview_some(script: list[Arrival]) -> None:
    for arrival in script[::12]:
        with clock.fixed_at(arrival.at), suppress(Conflict):
            application = Application.objects.get(name=arrival.question.application)
            request = arrival.question.as_request(f"preview-{arrival.request_id}")
            record_preview(application=application, request=request)


def _do_older_spot_checks(script: list[Arrival]) -> None:
    questions = {arrival.request_id: arrival.question for arrival in script}
    operator = Person.objects.get(username="operator")
    for check in SpotCheck.objects.filter(created_at__lt=clock.now() - _SPOT_CHECKS_LEFT_FOR):
        question = questions[check.subject.request_id.removeprefix("preview-")]
        is_answered = question.answer or (question.found and check.case and check.case.judgment == "ALLOW")
        label = question.label or ("answerable" if is_answered else "unanswerable")
        label_check(check=check, person=operator, label=label)


def _add_people_and_applications() -> Credentials:
    passwords = {role: generate_password() for role in Role.values}
    for role, password in passwords.items():
        if person := Person.objects.filter(username=role).first():
            person.set_password(password)
            person.save()
        else:
            add_person(name=role, role=role, password=password, actor=_ACTOR)
    applications = [ensure_application(name=name, actor=_ACTOR) for name in APPLICATIONS]
    return Credentials(passwords, create_key(name="demo", holder=applications[0], actor=_ACTOR))


def build_workspace(judge: str) -> Credentials:
    now, policy = clock.now(), sample_policy(judge)
    script = arrivals(now)
    first_recent = next(arrival for arrival in script if now - arrival.at < _ANSWERS_CHECKED_UNTIL)
    with clock.fixed_at(script[0].at), write_transaction():
        Workspace.objects.update(is_sample=True)
        credentials = _add_people_and_applications()
        _activate(policy.replace("= false", "= true"), "Sample: answers are checked before they are shown.")
        queues = [queue.name for queue in parse_policy(policy).queues]
        set_queues(person=Person.objects.get(username="operator"), queues=queues, actor=_ACTOR)
    with progress("Judging sample requests") as report:
        for done, arrival in enumerate(script, 1):
            if arrival is first_recent:
                with clock.fixed_at(arrival.at):
                    _activate(policy, "Sample: applications generate their answers unchecked.")
                    _start_shadow(policy)
            play(arrival)
            report(done, len(script))
    _preview_some(script)
    _do_older_spot_checks(script)
    while work_on_rollout():
        pass
    sweep_deadlines()
    seal_pending()
    _credentials_file().touch(mode=0o600)
    _credentials_file().write_text(json.dumps(asdict(credentials)))
    return credentials


def hold_one_briefly() -> Case:
    """The sample policy gives this route a minute, so that a visitor can watch it expire."""
    now = clock.now()
    pointing = next(arrival.question for arrival in arrivals(now) if arrival.question.reply)
    request = replace(pointing, route="policy_overlap").as_request(f"watch-it-expire-{now:%m%d-%H%M%S%f}")
    return submit_request(
        application=Application.objects.get(name=pointing.application), request=request
    ).case
