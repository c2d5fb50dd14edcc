from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe

from reviews.accounts.keys import authenticate_key
from reviews.api.problems import problem
from reviews.models import Person
from reviews.monitoring.exposition import render_metrics


def _refusal(request: HttpRequest) -> HttpResponse | None:
    """The figures cover every application, so they are for the scraper, and for people who may see all."""
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    token = token.strip() if scheme.lower() == "bearer" else ""
    if token and constant_time_compare(token, settings.METRICS_TOKEN):
        return None
    key = authenticate_key(token) if token else None
    if not key and not request.user.is_authenticated:
        needed = "STOPFIRST_METRICS_TOKEN, or an analyst's or admin's key"
        return problem(401, "unauthenticated", f"Send {needed}, as `Authorization: Bearer TOKEN`.")
    person = key.person if key else request.user
    if isinstance(person, Person) and person.can_analyse and not person.is_limited:
        return None
    return problem(403, "wrong_role", "Metrics are for analysts and admins who may see every application.")


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    return _refusal(request) or HttpResponse(
        render_metrics(), content_type="text/plain; version=0.0.4; charset=utf-8"
    )


urlpatterns = [path("metrics", metrics, name="metrics")]
