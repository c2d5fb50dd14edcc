"""What the policy pages share."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar

from django import forms
from django.db.models import Model, QuerySet
from django.http import HttpResponseBase

from gate.errors import InvalidInput
from reviews.access import ADMINS, require_whole_workspace
from reviews.errors import NotFound
from reviews.models import PolicyVersion
from reviews.web.pages import PageRequest, View, page

Row = TypeVar("Row", bound=Model)


def policy_page(*methods: str) -> Callable[[View], View]:
    """The policy governs every application, so an admin who is limited to some can't open these."""

    def guard(view: View) -> View:
        @wraps(view)
        def guarded(request: PageRequest, **kwargs: Any) -> HttpResponseBase:
            require_whole_workspace(request.user)
            return view(request, **kwargs)

        return page(ADMINS, *methods)(guarded)

    return guard


def find(rows: QuerySet[Row], pk: object, what: str) -> Row:
    text = str(pk)
    row = (
        rows.filter(pk=int(text)).first() if text.isascii() and text.isdecimal() and len(text) < 18 else None
    )
    if not row:
        raise NotFound(what)
    return row


def find_version(pk: object) -> PolicyVersion:
    return find(PolicyVersion.objects.all(), pk, "policy version")


def cleaned(form: forms.Form) -> dict[str, Any]:
    """For forms so small that the browser has already checked them, and nothing typed is lost."""
    if not form.is_valid():
        name, problems = next(iter(form.errors.items()))
        raise InvalidInput(name, str(problems[0]))
    return form.cleaned_data
