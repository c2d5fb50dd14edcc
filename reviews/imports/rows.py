"""One row becomes one case, however often it is offered."""

import time
from collections.abc import Sequence
from dataclasses import dataclass

from gate.errors import InvalidInput, JudgeBusy
from gate.request import Request
from reviews.lifecycle.submit import DuplicateRequest, request_digest, submit_request
from reviews.models import Application, Case, CaseText, Person


@dataclass(frozen=True)
class EarlierImport:
    """A row's case, which exists already. `permit` is None if the row states its own permission."""

    is_same_request: bool
    permit: bool | None = None


def with_permit(request: Request, permit: bool) -> Request:
    unstated = request.fields["permission_to_answer"] is None
    return request.with_fields(permission_to_answer=True) if permit and unstated else request


def earlier_imports(application: Application, requests: Sequence[Request]) -> list[EarlierImport | None]:
    """For each row as its file has it, before any permission is added: the case that has its id, if any."""
    found = Case.objects.filter(application=application, request_id__in=[r.request_id for r in requests])
    cases = {case.request_id: case for case in found}
    digests = dict(CaseText.objects.filter(case__in=cases.values()).values_list("case_id", "request_digest"))

    def compare(request: Request, case: Case) -> EarlierImport:
        for permit in (False, True) if request.fields["permission_to_answer"] is None else (None,):
            if request_digest(case, with_permit(request, bool(permit))) == digests.get(case.pk):
                return EarlierImport(is_same_request=True, permit=permit)
        return EarlierImport(is_same_request=False)

    return [compare(r, cases[r.request_id]) if r.request_id in cases else None for r in requests]


def id_is_taken(request: Request) -> InvalidInput:
    problem = f"{request.request_id} is already the id of a different request; give this row another"
    return InvalidInput("request_id", problem)


def import_request(
    *, application: Application, request: Request, permit: bool, permit_name: str, by: Person | None = None
) -> tuple[Case, bool]:
    """The case, and whether it is new. Raises `InvalidInput` for a row that can't become one.

    `permit` states permission if the row does not, and `permit_name` is what the user knows it as.
    """
    while True:
        try:
            record = submit_request(application=application, request=with_permit(request, permit), by=by)
            return record.case, True
        except DuplicateRequest as duplicate:
            if duplicate.same:
                return duplicate.same.case, False
            [earlier] = earlier_imports(application, [request])
            if not earlier or not earlier.is_same_request:
                raise id_is_taken(request) from None
            how = f"{'with' if earlier.permit else 'without'} {permit_name}"
            raise InvalidInput(
                "", f"was already imported {how}, and its case stays as it was judged"
            ) from None
        except JudgeBusy:  # live traffic goes first
            time.sleep(JudgeBusy.retry_after_seconds)
