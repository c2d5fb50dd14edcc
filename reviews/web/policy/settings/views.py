"""The settings page. Saving it gives a draft, as the text editor does."""

from collections import Counter
from typing import Any

from django.http import HttpResponseBase
from django.shortcuts import render

from gate.policy import Policy
from reviews.policies.thresholds import recent_judgments
from reviews.web.pages import PageRequest
from reviews.web.policy.forms import DraftForm
from reviews.web.policy.settings.form import SettingsForm
from reviews.web.policy.shared import find_version, policy_page
from reviews.web.policy.versions import changes_from_active, editor_page, save_draft


def _strictness(form: SettingsForm, policy: Policy) -> dict[str, Any]:
    source, counts = recent_judgments(policy, form.general.levels)
    now: Counter[str] = counts[policy.thresholds.accept]
    choices = []
    for radio in form.general["accept"].subwidgets:
        judged = counts[radio.data["value"]]
        more = judged["ALLOW"] - now["ALLOW"]
        is_current = radio.data["value"] == policy.thresholds.accept
        choices.append(
            {
                "radio": radio,
                "judged": judged,
                "more": more,
                "difference": abs(more),
                "is_current": is_current,
            }
        )
    return {"source": source, "total": now.total(), "choices": choices}


@policy_page("GET", "POST")
def settings(request: PageRequest, pk: int) -> HttpResponseBase:
    base, data = find_version(pk), request.POST if request.method == "POST" else None
    form, note_form = SettingsForm(base.policy, data), DraftForm(data)
    text = base.text if data is None else form.edited_text()
    context = {"base": base, "form": form, "note_form": note_form, "is_refused": text is None}
    if data is not None and text is not None and not request.htmx:
        if "as_text" in data:
            return editor_page(request, base, text, DraftForm(initial={"note": data.get("note")}))
        if note_form.is_valid():
            return save_draft(request, text, note_form.cleaned_data["note"])
    context |= changes_from_active(text or base.text)
    if request.htmx and data is not None:
        return render(request, "policy/settings.html#review", context)
    context["strictness"] = _strictness(form, base.policy)
    return render(request, "policy/settings.html", context, status=200 if data is None else 422)
