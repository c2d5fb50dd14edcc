from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponseBase
from django.shortcuts import redirect

from gate.errors import InvalidInput
from gate.fields import clean_text
from reviews.access import ADMINS, actor_of, visible_applications
from reviews.models import Person
from reviews.models.webhooks import Delivery, Endpoint
from reviews.web.forms import errors_on, render_forms
from reviews.web.pages import PageRequest, page
from reviews.web.stale_forms import STALE, fingerprint, is_stale
from reviews.webhooks import endpoints
from reviews.webhooks.addresses import MAX_URL_CHARS

_PER_PAGE = 50
_MOST_PAGES = 100


class AddressForm(forms.Form):
    url = forms.CharField(
        label="Address",
        max_length=MAX_URL_CHARS,
        widget=forms.URLInput({"placeholder": "https://app.example.com/hooks/stopfirst"}),
    )


class EndpointForm(AddressForm):
    def __init__(self, person: Person, *args: Any) -> None:
        super().__init__(*args)
        self.fields["application"] = forms.ModelChoiceField(visible_applications(person), empty_label=None)


def _deliveries(request: PageRequest, shown: list[Endpoint]) -> dict[str, Any]:
    deliveries = Delivery.objects.filter(endpoint__in=shown).select_related("endpoint__application", "case")
    state, request_id = request.GET.get("state", ""), clean_text(request.GET.get("request_id", "")).strip()
    if state in Delivery.State.values:
        deliveries = deliveries.filter(state=state)
    if request_id:
        owners = {endpoint.application_id for endpoint in shown}
        deliveries = deliveries.filter(case__application__in=owners, case__request_id=request_id)
    newest = deliveries.order_by("-pk")[: _PER_PAGE * _MOST_PAGES]
    listing = Paginator(newest, _PER_PAGE).get_page(request.GET.get("page"))
    # While a first try is on its way, the page asks for its result.
    is_awaited = any(
        each.state == Delivery.State.PENDING
        and not (each.failing_since or each.endpoint.is_paused or each.endpoint.is_waiting)
        for each in listing
    )
    return {
        "listing": listing,
        "is_awaited": is_awaited,
        "state": state,
        "request_id": request_id,
        "states": Delivery.State.choices,
    }


@page(ADMINS, "GET", "POST")
def overview(request: PageRequest) -> HttpResponseBase:
    form = EndpointForm(request.user, request.POST or None)
    if form.is_valid():
        with errors_on(form):
            added = endpoints.add_endpoint(actor=actor_of(request.user), **form.cleaned_data)
            messages.success(request, "The endpoint is added. Give its receiver the signing secret below.")
            return redirect("endpoint", added.pk)
    shown = list(endpoints.visible_endpoints(request.user))
    context = {
        "form": form,
        "endpoints": shown,
        "has_applications": visible_applications(request.user).exists(),
    }
    return render_forms(request, "webhooks/overview.html", context | _deliveries(request, shown))


@page(ADMINS, "GET", "POST")
def detail(request: PageRequest, pk: int) -> HttpResponseBase:
    endpoint = endpoints.endpoint_for_person(request.user, pk)
    form = AddressForm(request.POST or None, initial={"url": endpoint.url})
    if form.is_bound and is_stale(request, fingerprint(endpoint.url)):
        messages.warning(request, STALE)
        return redirect("endpoint", pk)
    if form.is_valid():
        with errors_on(form):
            endpoints.move_endpoint(
                endpoint=endpoint, url=form.cleaned_data["url"], actor=actor_of(request.user)
            )
            messages.success(request, "The address is saved.")
            return redirect("endpoint", pk)
    context = {
        "form": form,
        "endpoint": endpoint,
        "address_shown": fingerprint(endpoint.url),
        "secret_shown": fingerprint(endpoint.secret),
        **_deliveries(request, [endpoint]),
    }
    return render_forms(request, "webhooks/endpoint.html", context)


@page(ADMINS, "POST")
def act(request: PageRequest, pk: int) -> HttpResponseBase:
    endpoint, actor = endpoints.endpoint_for_person(request.user, pk), actor_of(request.user)
    match action := request.POST.get("action"):
        case "test":
            endpoints.send_test(endpoint=endpoint, actor=actor)
            done = (
                "The test will be sent when you resume the endpoint."
                if endpoint.is_paused
                else "A test is on its way. Its result appears under Deliveries."
            )
        case "pause" | "resume":
            endpoints.pause_endpoint(endpoint=endpoint, paused=action == "pause", actor=actor)
            done = (
                "The endpoint is paused. Its deliveries will wait."
                if endpoint.is_paused
                else "Sending resumes."
            )
        case "rotate" if is_stale(request, fingerprint(endpoint.secret)):
            # A second rotation would drop the secret that the receiver still has.
            messages.warning(request, STALE)
            return redirect("endpoint", pk)
        case "rotate":
            endpoints.rotate_secret(endpoint=endpoint, actor=actor)
            done = "There is a new secret. The old one also signs for a day."
        case "resend":
            done = f"Deliveries queued again: {endpoints.resend(endpoint=endpoint, actor=actor):,}."
        case "remove":
            endpoints.remove_endpoint(endpoint=endpoint, actor=actor)
            messages.success(request, "The endpoint is removed.")
            return redirect("webhooks")
        case _:
            raise InvalidInput("action", "is not one that an endpoint has")
    messages.success(request, done)
    return redirect("endpoint", pk)


@page(ADMINS, "POST")
def resend(request: PageRequest, pk: int, delivery_id: int) -> HttpResponseBase:
    endpoint = endpoints.endpoint_for_person(request.user, pk)
    endpoints.resend(endpoint=endpoint, delivery_id=delivery_id, actor=actor_of(request.user))
    messages.success(request, "The delivery is queued again.")
    return redirect("webhooks") if request.POST.get("back") == "all" else redirect("endpoint", pk)
