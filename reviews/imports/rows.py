"""One row becomes one case, however often it is offered."""

import time

from gate.errors import InvalidInput, JudgeBusy
from gate.request import Request
from reviews.lifecycle.submit import DuplicateRequest, submit_request
from reviews.models import Application, Case, Person


def import_request(
    *, application: Application, request: Request, by: Person | None = None
) -> tuple[Case, bool]:
    """The case, and whether it is new. Raises `InvalidInput` for a row that can't become one."""
    while True:
        try:
            return submit_request(application=application, request=request, by=by).case, True
        except DuplicateRequest as duplicate:
            if duplicate.same:
                return duplicate.same.case, False
            problem = f"{request.request_id} is already the id of a different request; give this row another"
            raise InvalidInput("request_id", problem) from None
        except JudgeBusy:  # live traffic goes first
            time.sleep(JudgeBusy.retry_after_seconds)
