"""Every refusal and failure as an RFC 9457 problem document."""

import logging
from http import HTTPStatus
from typing import Any

from django.http import HttpRequest, JsonResponse
from ninja.errors import AuthenticationError

from gate.errors import InvalidInput, JudgeBusy
from reviews.accounts.throttles import Throttled
from reviews.db import DATABASE_DOWN
from reviews.errors import Refused
from reviews.ledger.views import case_reply
from reviews.lifecycle.submit import DuplicateRequest

logger = logging.getLogger(__name__)


class UnreadableBody(InvalidInput):
    """The body as a whole can't be taken: it is too large, or it is not JSON."""

    def __init__(self, status: int, field: str, problem: str) -> None:
        super().__init__(field, problem)
        self.status = status


def problem(status: int, code: str, detail: str, *, retry_after: int = 0, **extra: Any) -> JsonResponse:
    body = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    response = JsonResponse(
        body | {"code": code, "detail": detail, **extra},
        status=status,
        content_type="application/problem+json",
    )
    if retry_after:
        response["Retry-After"] = retry_after
    if status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def problem_for(request: HttpRequest, error: Exception) -> JsonResponse:
    match error:
        case AuthenticationError():
            return problem(401, "unauthenticated", "Send a valid key as `Authorization: Bearer KEY`.")
        case InvalidInput():
            status = error.status if isinstance(error, UnreadableBody) else 422
            return problem(status, "invalid_input", str(error), field=error.field)
        case DuplicateRequest():
            same: dict[str, Any] = {"case": case_reply(error.same)} if error.same else {}
            return problem(409, error.code, str(error), field="request_id", **same)
        case Throttled():
            return problem(429, error.code, str(error), retry_after=error.retry_after)
        case Refused():
            named: dict[str, Any] = {"field": "cycle"} if error.code == "stale_cycle" else {}
            return problem(error.status, error.code, str(error), **named)
        case JudgeBusy():
            return problem(
                503, "busy", "The judge is busy. Nothing was stored.", retry_after=error.retry_after_seconds
            )
        case _ if isinstance(error, DATABASE_DOWN):
            logger.error("The database is unavailable: %s", error)
            return problem(503, "database_unavailable", "The database is unavailable.", retry_after=2)
    logger.error("Unexpected failure in %s", request.path, exc_info=error)
    return problem(500, "internal_error", "The gate failed, and allowed nothing.")
