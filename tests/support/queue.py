"""Acting on held cases as a reviewer does, through the pages' form or the operations."""

import json

from reviews.ledger.record import load_record
from reviews.lifecycle.observe import review_case
from reviews.models import Case
from reviews.queue.members import set_queues
from tests.support.fixtures import ACTOR, make_person, signed_in

REUSE = '[precedents]\nreuse = "same"\n'
QUEUES = """
[[queues]]
name = "people"
when = [{ field = "intent_hint", equals = "people" }]
private = true
[[queues]]
name = "it"
when = [{ field = "intent_hint", equals = "it" }]
escalate_after = "2h"
"""


def make_member(name, role, *queues):
    person = make_person(name, role)
    set_queues(person=person, queues=queues, actor=ACTOR)
    return person


def listed(person, query=""):
    return [row["question"] for row in signed_in(person).get(f"/queue/?{query}").context["rows"]]


def fresh(case):
    return Case.objects.get(pk=case.pk)


def events(case, *names):
    return [entry for entry in load_record(fresh(case)).entries if entry.name in names]


def review(case, person, **findings):
    """Gives the case as it then stands."""
    case = fresh(case)
    return review_case(case=case, person=person, data={"cycle": case.cycle, **findings}).case


def page_of(case):
    return f"/queue/{case.trace_id}/"


def form_data(case, verdicts=None, **fields):
    chosen = {f"verdict-{n}": json.dumps(pair) for n, pair in enumerate((verdicts or {}).items(), 1)}
    return {"cycle": case.cycle, **chosen, **fields}


def act(person, case, action, verdicts=None, query="", **fields):
    """Press one of the review page's buttons, on a page that shows `case` as given."""
    path = f"{page_of(case)}{action.replace(':', '/')}/{query}"
    return signed_in(person).post(path, form_data(case, verdicts, **fields), headers={"HX-Request": "true"})


def preview(person, case, verdicts=None, **fields):
    return signed_in(person).post(f"{page_of(case)}preview/", form_data(case, verdicts, **fields))
