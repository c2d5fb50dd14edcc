"""A person's findings on a case that is not held."""

from django.http import HttpRequest, JsonResponse
from ninja import Router

from reviews.access import REVIEWERS, case_for_person, require_role
from reviews.api import schemas
from reviews.api.calls import calling_person, json_body
from reviews.lifecycle.findings import record_findings

router = Router(tags=["queue"])

_MADE = schemas.reply({"precedents": schemas.list_of({"type": "integer"})})


@router.post("/queue/{trace_id}/findings", **schemas.documented(_MADE, body=schemas.strict(schemas.FINDINGS)))
def findings(request: HttpRequest, trace_id: str) -> JsonResponse:
    """Make precedents for next time. This case's judgment and state stay as they are."""
    person = calling_person(request)
    require_role(person, REVIEWERS)
    case = case_for_person(person, trace_id)
    return JsonResponse({"precedents": record_findings(case=case, person=person, data=json_body(request))})
