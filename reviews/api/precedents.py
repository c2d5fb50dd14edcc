"""People's routes for precedents and for withdrawing passages."""

from typing import Any

from django.http import HttpRequest, JsonResponse
from ninja import Router

from gate.errors import InvalidInput
from gate.fields import read_choice, read_count, read_flag, read_mapping, read_text
from gate.request import MAX_NAME_CHARS, PASSAGE_FIELDS
from reviews.access import ADMINS, REVIEWERS, case_for_person, require_role, visible_applications
from reviews.api import schemas
from reviews.api.calls import calling_person, json_body
from reviews.api.schemas import FLAG, TEXT, TIME, documented, list_of, or_null
from reviews.errors import NotFound
from reviews.lifecycle.retire import retire_precedent
from reviews.lifecycle.withdraw_passages import Withdrawn, withdraw_passage, withdraw_source
from reviews.models import Person
from reviews.precedents import listing
from reviews.precedents.export import describe

router = Router(tags=["precedents"])

_PAGE_SIZE, _LARGEST_PAGE = 100, 1000
_COUNT = {"type": "integer"}
_PRECEDENT = {
    "id": _COUNT,
    "application": TEXT,
    "user_query": TEXT,
    **dict.fromkeys(("verdict", "settles", "source", "quote", "ending"), or_null(TEXT)),
    "kept": FLAG,
    "made_by": list_of(TEXT),
    "trace_id": TEXT,
    "created_at": TIME,
    "expires_at": TIME,
    "uses": _COUNT,
    **dict.fromkeys(("last_used_at", "ended_at"), or_null(TIME)),
}
_PARAMETERS = {
    "status": schemas.one_of(*listing.STATUSES) | {"default": "live"},
    "limit": _COUNT | {"minimum": 1, "maximum": _LARGEST_PAGE, "default": _PAGE_SIZE},
    "before": _COUNT | {"minimum": 1, "description": "Only lower ids. `next` has it filled in."},
}
_list_docs = documented(
    schemas.reply(
        {
            "precedents": list_of(schemas.reply(_PRECEDENT)),
            "next": or_null(TEXT) | {"description": "The address of the next page."},
        }
    )
)
_list_docs["openapi_extra"]["parameters"] = [
    {"in": "query", "name": name, "schema": schema} for name, schema in _PARAMETERS.items()
]
_REQUEST_IDS = list_of(TEXT)
_RETIRE = {"note": schemas.NOTE, "close_allows": FLAG | {"description": "Close its open ALLOWs. For admins."}}
_WITHDRAW = {
    **dict.fromkeys(("application", "source", "trace_id", "evidence_id"), TEXT),
    "note": schemas.NOTE,
}


def _number(query: dict[str, Any], name: str, default: int, highest: int) -> int:
    text = query.get(name, str(default))
    is_number = text.isascii() and text.isdecimal() and len(text) < 20
    return read_count(int(text) if is_number else text, name, 1, highest)


@router.get("/precedents", **_list_docs)
def list_precedents(request: HttpRequest) -> JsonResponse:
    """The precedents of the cases that the caller may see, newest first."""
    person, query = calling_person(request), read_mapping(request.GET.dict(), "", _PARAMETERS)
    status = read_choice(query.get("status", "live"), "status", listing.STATUSES)
    limit = _number(query, "limit", _PAGE_SIZE, _LARGEST_PAGE)
    before = _number(query, "before", listing.LARGEST_ID, listing.LARGEST_ID)
    found = listing.with_status(listing.visible_precedents(person), status).filter(pk__lt=before)
    rows = list(listing.with_uses(found, person).order_by("-pk")[: limit + 1])
    following = None
    if len(rows) > limit:
        following = f"{request.path}?status={status}&limit={limit}&before={rows[limit - 1].pk}"
    return JsonResponse({"precedents": [describe(row) for row in rows[:limit]], "next": following})


@router.post(
    "/precedents/{precedent_id}/retire",
    **documented(
        schemas.reply(_PRECEDENT | {"closed": _REQUEST_IDS, "open_allows": _REQUEST_IDS}),
        body=schemas.strict(_RETIRE, "note"),
    ),
)
def retire(request: HttpRequest, precedent_id: str) -> JsonResponse:
    """End a precedent. `open_allows` lists the ALLOWs that used it and can still be consumed."""
    person = calling_person(request)
    require_role(person, REVIEWERS)
    precedent = listing.precedent_for_person(person, precedent_id)
    given = read_mapping(json_body(request, optional=True), "", _RETIRE)
    close_allows = read_flag(given.get("close_allows", False), "close_allows")
    closed = retire_precedent(
        precedent=precedent, person=person, note=given.get("note"), close_allows=close_allows
    )
    still_open = listing.open_allows(listing.cases_using(precedent, person)).order_by("pk")
    return JsonResponse(
        describe(listing.precedent_for_person(person, precedent_id))
        | {"closed": closed, "open_allows": list(still_open.values_list("request_id", flat=True))}
    )


def _withdraw(given: dict[str, Any], person: Person) -> Withdrawn:
    def name(field: str) -> str:
        return read_text(given.get(field), field, MAX_NAME_CHARS, blank=False)

    application = None
    is_one_passage = "trace_id" in given or "evidence_id" in given
    if "application" in given or not is_one_passage:
        application = visible_applications(person).filter(name=name("application")).first()
        if not application:
            raise NotFound("application")
    if application and not is_one_passage:
        source = PASSAGE_FIELDS["source"].read(given.get("source"), "source")
        return withdraw_source(application=application, source=source, person=person, note=given.get("note"))
    if "source" in given:
        raise InvalidInput("source", "can't be given with trace_id and evidence_id, which name one passage")
    case = case_for_person(person, name("trace_id"))
    if application and application != case.application:
        raise InvalidInput("application", "is not the application of that case")
    return withdraw_passage(case=case, evidence_id=name("evidence_id"), person=person, note=given.get("note"))


@router.post(
    "/passages/withdraw",
    **documented(
        schemas.reply({"answered": _REQUEST_IDS, "closed": _REQUEST_IDS}),
        body=schemas.strict(_WITHDRAW, "note"),
    ),
)
def withdraw_passages(request: HttpRequest) -> JsonResponse:
    """Withdraw a source, by `application` and `source`, or one passage, by `trace_id` and `evidence_id`."""
    person = calling_person(request)
    require_role(person, ADMINS)
    result = _withdraw(read_mapping(json_body(request), "", _WITHDRAW), person)
    return JsonResponse({"answered": result.answered, "closed": result.closed})
