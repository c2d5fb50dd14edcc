"""A replay's progress and its results."""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.core.paginator import Paginator
from django.db.models import F
from django.http import HttpResponseBase
from django.shortcuts import redirect, render
from django_htmx.http import HttpResponseClientRefresh

from gate.policy import Policy
from reviews import clock
from reviews.access import actor_of
from reviews.models import PolicyVersion
from reviews.models.policies import Replay, ReplayFinding, ShadowJudgment
from reviews.policies import history
from reviews.policies.history import REFUSED, SOURCES, decide_again, load_past, replay_judgment
from reviews.policies.replay import caveats, without_precedents
from reviews.policies.replay_jobs import cancel_replay, sample_table, start_replay, start_sample
from reviews.policies.tally import ReplayTally, describe_moves
from reviews.policies.versions import active_version, store_version
from reviews.web.pages import PageRequest, wants_fragment
from reviews.web.policy.forms import ReplayForm, SampleForm
from reviews.web.policy.shared import cleaned, find, find_version, policy_page
from reviews.web.policy.versions import version_statuses

_CODE = re.compile(r"[A-Z0-9_.]{1,64}")
_GAPS = {
    history.ANOTHER_JUDGE: "read by another judge",
    history.NEVER_READ: "stopped before their passages were read",
    history.SKIPPED_PASSAGE: "with a passage that was skipped and now counts as relevant",
}


def _find_replay(pk: int) -> Replay:
    return find(Replay.objects.select_related("version"), pk, "replay")


def changed_rows(changes: Sequence[ReplayFinding | ShadowJudgment], policy: Policy) -> list[dict[str, Any]]:
    """Questions and rationales are read afresh, so that no copy outlives an erasure."""
    rows = []
    for change, past in zip(changes, load_past([change.subject for change in changes]), strict=True):
        then = past.at(getattr(change, "cycle", 1))
        row: dict[str, Any] = {"change": change, "question": then and then.request.user_query}
        if change.after == REFUSED:
            row["why"] = "Its context_stub has a key that this version does not allow."
        elif then and replay_judgment(then, past.policy, policy)[0]:
            row["why"] = decide_again(then, policy).rationale
        rows.append(row)
    return rows


@policy_page("POST")
def start(request: PageRequest, pk: int) -> HttpResponseBase:
    days = cleaned(ReplayForm(request.POST))["days"]
    since = clock.now() - timedelta(days=days) if days else None
    started = start_replay(version=find_version(pk), actor=actor_of(request.user), since=since)
    return redirect("policy-replay", started.pk)


@policy_page("POST")
def start_without_precedents(request: PageRequest) -> HttpResponseBase:
    """A replay needs a version, so this saves the active one as a draft with precedents off."""
    active, actor = active_version(), actor_of(request.user)
    text = without_precedents(active.text)
    version = PolicyVersion.objects.filter(text=text).last() or store_version(
        text=text, actor=actor, note=f"{active.label} with precedents switched off"
    )
    return redirect("policy-replay", start_replay(version=version, actor=actor).pk)


def _results(request: PageRequest, shown: Replay) -> dict[str, Any]:
    tallies = {source: ReplayTally.restore(shown.progress, source) for source in SOURCES}
    usual = "previews" if tallies["previews"].total and not tallies["cases"].total else "cases"
    source = request.GET["traffic"] if request.GET.get("traffic") in SOURCES else usual
    findings = shown.findings.filter(case__isnull=source == "previews")
    changed = findings.exclude(after="").exclude(after=F("before")).select_related("case", "preview")
    before, after = request.GET.get("from", ""), request.GET.get("to", "")
    if is_filtered := bool(_CODE.fullmatch(before) and _CODE.fullmatch(after)):
        changed = changed.filter(before=before, after=after)
    listing = Paginator(changed.order_by("-pk"), 25).get_page(request.GET.get("page"))
    return {
        "tallies": tallies,
        "source": source,
        "tally": tallies[source],
        "moves": describe_moves(tallies[source].table),
        "gaps": [(count, _GAPS[gap]) for gap, count in tallies[source].gaps.items()],
        "sample": sample_table(findings),
        "sample_form": SampleForm(),
        "is_filtered": is_filtered,
        "listing": listing,
        "rows": changed_rows(list(listing), shown.version.policy),
    }


@policy_page()
def replay(request: PageRequest, pk: int) -> HttpResponseBase:
    shown = _find_replay(pk)
    if wants_fragment(request):
        if not shown.is_running:
            return HttpResponseClientRefresh()
        return render(request, "policy/replay.html#progress", {"replay": shown})
    context: dict[str, Any] = version_statuses() | {"replay": shown, "version": shown.version}
    if not shown.is_running:
        context |= _results(request, shown)
        context["caveats"] = caveats(shown.version.policy, context["active"].policy)
    return render(request, "policy/replay.html", context)


@policy_page("POST")
def cancel(request: PageRequest, pk: int) -> HttpResponseBase:
    cancel_replay(_find_replay(pk))
    return redirect("policy-replay", pk)


@policy_page("POST")
def sample(request: PageRequest, pk: int) -> HttpResponseBase:
    start_sample(replay=_find_replay(pk), size=cleaned(SampleForm(request.POST))["size"])
    return redirect("policy-replay", pk)
