"""Limits how many API calls are at work at once, so that a burst leaves room for everything else.

The calls past the limit sleep, with no database connection, and their keys are served in rotation.
"""

from django.http import HttpRequest, HttpResponse

from gate.errors import JudgeBusy
from gate.inference.fair_line import FairLine
from gate.inference.turns import current_caller
from reviews.api.problems import problem_for
from reviews.web.transport import Handler

admission_line = FairLine(places=48, longest_wait=15)
# These call no judge, and an ALLOW must not expire while its consume waits behind new requests.
_NEVER_WAIT = ("/consume", "/withdraw", "/feedback")


def _has_to_wait(request: HttpRequest) -> bool:
    path = request.path_info
    return request.method == "POST" and path.startswith("/api/") and not path.endswith(_NEVER_WAIT)


def admit_in_turn(get_response: Handler) -> Handler:
    def handle(request: HttpRequest) -> HttpResponse:
        try:
            if not _has_to_wait(request):
                return get_response(request)
            with admission_line.place_for(request.META.get("HTTP_AUTHORIZATION", "")):
                return get_response(request)
        except JudgeBusy as busy:
            return problem_for(request, busy)
        finally:
            current_caller.set("")  # authentication named the caller, and this thread will serve others

    return handle
