"""Bulk actions: a page that asks first, then a result for each case."""

from dataclasses import replace

from django.http import HttpResponse
from django.shortcuts import render

from gate.errors import InvalidInput
from gate.fields import read_choice
from reviews.access import REVIEWERS, require_role
from reviews.policies.versions import active_version
from reviews.queue.bulk import BULK_ACTIONS, apply_in_bulk, chosen_cases, with_copies
from reviews.queue.selection import Selection
from reviews.web.pages import PageRequest, page
from reviews.web.queue.remarks import remarks_on


@page(REVIEWERS, "POST")
def bulk(request: PageRequest) -> HttpResponse:
    person, posted, selection = request.user, request.POST, Selection.parse(request.GET)
    name = read_choice(posted.get("action"), "action", BULK_ACTIONS)
    action, note, reply = BULK_ACTIONS[name], posted.get("note", ""), posted.get("reply", "")
    require_role(person, action.roles)
    items, left_out = chosen_cases(person, posted.getlist("case")), 0
    if posted.get("with_copies"):
        items, left_out = with_copies(items, person, selection)
    context = {
        "name": name,
        "action": action,
        "note": note,
        "reply": reply,
        "saved_replies": list(active_version().policy.replies.items()),
        "query": selection.query(),
        "results": items,
        "left_out": left_out,
        "with_colleagues": sum(bool(item.colleague) for item in items),
    }
    if "confirmed" not in posted:
        return render(request, "queue/bulk.html", context)
    try:
        results = apply_in_bulk(action=action, items=items, person=person, note=note, reply=reply)
    except InvalidInput as error:
        remarks = replace(remarks_on(error, "decline"), field=error.field)
        return render(request, "queue/bulk.html", context | {"remarks": remarks}, status=422)
    done = {"results": results, "is_done": True, "succeeded": sum(not r.refusal for r in results)}
    return render(request, "queue/bulk.html", context | done)
