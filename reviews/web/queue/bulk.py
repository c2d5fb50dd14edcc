"""Bulk actions: a page that asks first, then a result for each case."""

from django.http import HttpResponse
from django.shortcuts import render

from gate.errors import InvalidInput
from gate.fields import read_choice
from reviews.access import REVIEWERS, require_role
from reviews.queue.bulk import BULK_ACTIONS, apply_in_bulk, chosen_cases
from reviews.queue.listing import Selection
from reviews.web.pages import PageRequest, page


@page(REVIEWERS, "POST")
def bulk(request: PageRequest) -> HttpResponse:
    name, note = read_choice(request.POST.get("action"), "action", BULK_ACTIONS), request.POST.get("note", "")
    action = BULK_ACTIONS[name]
    require_role(request.user, action.roles)
    items = chosen_cases(request.user, request.POST.getlist("case"))
    query = Selection.parse(request.GET).query()
    asking = {"name": name, "action": action, "note": note, "query": query, "results": items}
    if "confirmed" not in request.POST:
        return render(request, "queue/bulk.html", asking)
    try:
        results = apply_in_bulk(action=action, items=items, person=request.user, note=note)
    except InvalidInput as error:
        return render(request, "queue/bulk.html", asking | {"problem": str(error)}, status=422)
    done = {"results": results, "is_done": True, "succeeded": sum(not r.refusal for r in results)}
    return render(request, "queue/bulk.html", asking | done)
