"""The admin log as sentences, with links to what each entry is about."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from django.core.paginator import Paginator
from django.db.models import Q, QuerySet
from django.http import HttpResponseBase
from django.shortcuts import render
from django.urls import reverse

from gate.fields import clean_text
from reviews.access import ADMINS, require_whole_workspace
from reviews.models import AdminAction, Person
from reviews.web.pages import PageRequest, page

_PAGE_SIZE = 50
_TRACE_ID = re.compile(r"^([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})[,:; ]*")

# What was done. The entry's subject follows these words.
ACTIONS = {
    "application.add": "Added the application",
    "application.remove": "Removed the application",
    "application.rename": "Renamed an application to",
    "case.bundle": "Downloaded the signed bundle of case",
    "case.close": "Closed case",
    "case.erase": "Erased the text of case",
    "case.legal_hold": "Put a legal hold on case",
    "case.lift_legal_hold": "Lifted the legal hold on case",
    "case.reassign": "Handed a colleague's case to someone else:",
    "case.release": "Put back a colleague's case",
    "key.create": "Created a key for",
    "key.limit": "Set the rate limit of a key of",
    "key.revoke": "Revoked a key of",
    "ledger.verify": "Started a verification of",
    "passage.restore": "Restored a withdrawn passage of",
    "passage.withdraw": "Withdrew a passage of",
    "person.add": "Added the person",
    "person.change": "Changed the role or access of",
    "person.email": "Changed the email address of",
    "person.password": "Set a new password for",
    "person.queues": "Changed the queues of",
    "person.role": "Changed the role of",
    "person.shut_out": "Ended the sessions and keys of",
    "policy.activate": "Activated policy",
    "policy.canary": "Gave a share of live requests to policy",
    "policy.end_rollout": "Ended the rollout of policy",
    "policy.promote": "Promoted policy",
    "policy.shadow": "Started a shadow run of policy",
    "precedent.renew": "Renewed precedent",
    "precedent.retire": "Retired precedent",
    "reminder.add": "Added a deadline reminder for",
    "reminder.chat": "Set the chat address for the notices of",
    "reminder.remove": "Removed a deadline reminder for",
    "retention.set": "Set the retention period:",
    "triggers.restore": "Reinstalled the append-only guards of",
    "webhook.add": "Added a webhook endpoint for",
    "webhook.move": "Changed the webhook address of",
    "webhook.pause": "Paused a webhook endpoint of",
    "webhook.remove": "Removed a webhook endpoint of",
    "webhook.resend": "Resent webhooks to",
    "webhook.resume": "Resumed a webhook endpoint of",
    "webhook.rotate": "Made a new webhook secret for",
    "webhook.test": "Sent a test webhook to",
}
# The filter's choices, and the first part of the actions that each covers.
_TOPICS = {
    "people": ("People", ("person",)),
    "keys": ("Applications and keys", ("application", "key")),
    "policy": ("Policy", ("policy",)),
    "cases": ("Cases", ("case",)),
    "precedents": ("Precedents and passages", ("precedent", "passage")),
    "webhooks": ("Webhooks and reminders", ("webhook", "reminder")),
    "compliance": ("Compliance", ("ledger", "retention", "triggers")),
}
_PAGES = {
    "application": "applications",
    "key": "applications",
    "webhook": "webhooks",
    "reminder": "reminders",
    "retention": "retention",
    "ledger": "compliance",
    "triggers": "compliance",
}
_SYSTEM_ACTORS = {
    "system:beat": "The scheduler",
    "system:command-line": "The command line",
    "system:gate": "Stop-First",
    "system:oidc": "Single sign-on",
}


@dataclass(frozen=True)
class LogRow:
    entry: AdminAction
    who: str
    did: str
    link: str
    detail: str


def _actor_name(actor: str) -> str:
    return _SYSTEM_ACTORS.get(actor) or actor.partition(":")[2] or actor


def _link(entry: AdminAction, people: dict[str, int]) -> str:
    area = entry.action.partition(".")[0]
    if area == "case" and (trace_id := _TRACE_ID.match(entry.detail)):
        return reverse("case", args=[trace_id[1]])
    if area == "policy" and re.fullmatch(r"v[0-9]+", entry.subject):
        return reverse("policy-version", args=[entry.subject[1:]])
    if area == "precedent" and entry.subject.isdecimal():
        return reverse("precedent", args=[entry.subject])
    if (area in ("person", "key") or entry.action == "reminder.chat") and entry.subject in people:
        return reverse("person", args=[people[entry.subject]])
    return reverse(_PAGES[area]) if area in _PAGES else ""


def _rows(entries: Sequence[AdminAction]) -> list[LogRow]:
    named = Person.objects.filter(username__in={entry.subject for entry in entries})
    people = dict(named.values_list("username", "pk"))
    return [
        LogRow(
            entry,
            _actor_name(entry.actor),
            ACTIONS.get(entry.action, entry.action),
            _link(entry, people),
            _TRACE_ID.sub("", entry.detail),
        )
        for entry in entries
    ]


def _matching(topic: str, actor: str, words: str) -> QuerySet[AdminAction]:
    entries = AdminAction.objects.order_by("-id")
    if topic in _TOPICS:
        in_topic = Q()
        for area in _TOPICS[topic][1]:
            in_topic |= Q(action__startswith=f"{area}.")
        entries = entries.filter(in_topic)
    if actor:
        entries = entries.filter(actor=actor)
    for word in words.split()[:8]:
        worded_so = [action for action, did in ACTIONS.items() if word.lower() in f"{action} {did.lower()}"]
        entries = entries.filter(
            Q(subject__icontains=word) | Q(detail__icontains=word) | Q(action__in=worded_so)
        )
    return entries


@page(ADMINS)
def admin_log(request: PageRequest) -> HttpResponseBase:
    require_whole_workspace(request.user)
    chosen = {name: clean_text(request.GET.get(name, ""))[:300] for name in ("topic", "who", "q")}
    entries = _matching(chosen["topic"], chosen["who"], chosen["q"])
    listing = Paginator(entries, _PAGE_SIZE).get_page(request.GET.get("page"))
    actors = AdminAction.objects.order_by("actor").values_list("actor", flat=True).distinct()
    context = {
        "listing": listing,
        "rows": _rows(list(listing)),
        "chosen": chosen,
        "is_filtered": any(chosen.values()),
        "topics": {name: label for name, (label, _) in _TOPICS.items()},
        "actors": {actor: _actor_name(actor) for actor in actors},
    }
    return render(request, "admin/log.html", context)
