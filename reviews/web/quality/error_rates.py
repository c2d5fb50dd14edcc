"""The estimated error rates, and the export of every label."""

from datetime import timedelta

from django import forms
from django.db.models import Q
from django.http import HttpResponseBase, QueryDict, StreamingHttpResponse

from reviews import clock
from reviews.access import ANALYSTS, visible_applications
from reviews.models import Person, PolicyVersion
from reviews.policies.versions import active_version
from reviews.quality.error_rates import count_disputes, error_rates
from reviews.quality.labels import label_lines
from reviews.quality.spot_checks import REUSED, visible_checks
from reviews.web.forms import render_forms
from reviews.web.pages import PageRequest, page


class _Filter(forms.Form):
    days = forms.TypedChoiceField(
        label="Period",
        choices=[("", "All time"), *((days, f"Last {days} days") for days in (7, 30, 90))],
        coerce=int,
        required=False,
    )
    traffic = forms.ChoiceField(choices=[("", "Real cases"), ("previews", "Previews")], required=False)

    def __init__(self, data: QueryDict, person: Person) -> None:
        super().__init__(data)
        applications = [(name, name) for name in visible_applications(person).values_list("name", flat=True)]
        versions = [(v.pk, v.label) for v in PolicyVersion.objects.defer("text").order_by("-pk")]
        self.fields["application"] = forms.ChoiceField(choices=[("", "Any"), *applications], required=False)
        self.fields["version"] = forms.ChoiceField(
            label="Policy version", choices=[("", "Any"), *versions], required=False
        )

    def condition(self) -> Q:
        chosen, condition = self.cleaned_data, Q()
        if chosen["days"]:
            condition &= Q(created_at__gte=clock.now() - timedelta(days=chosen["days"]))
        if chosen["application"]:
            condition &= Q(application__name=chosen["application"])
        if version := chosen["version"]:
            condition &= Q(case__policy_version=version) | Q(preview__policy_version=version)
        return condition


@page(ANALYSTS)
def rates(request: PageRequest) -> HttpResponseBase:
    form = _Filter(request.GET, request.user)
    found, disputes = [], {}
    if form.is_valid():
        checks = visible_checks(request.user).filter(form.condition())
        found = error_rates(checks, of_previews=bool(form.cleaned_data["traffic"]))
        disputes = {} if form.cleaned_data["traffic"] else count_disputes(checks)
    policy = active_version().policy
    if policy.precedents.reuse == "off":
        found = [rate for rate in found if rate.kind not in REUSED or rate.stands_for]
    context = {"form": form, "rates": found, "disputes": disputes, "share": policy.review.spot_check_share}
    return render_forms(request, "quality/error_rates.html", context)


@page(ANALYSTS)
def labels(request: PageRequest) -> HttpResponseBase:
    return StreamingHttpResponse(
        label_lines(request.user),
        content_type="application/x-ndjson",
        headers={"Content-Disposition": 'attachment; filename="stopfirst-labels.jsonl"'},
    )
