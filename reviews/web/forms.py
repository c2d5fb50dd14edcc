"""What the dashboard's forms share."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from gate.errors import InvalidInput
from reviews.web.pages import PageRequest


@contextmanager
def errors_on(form: forms.Form) -> Iterator[None]:
    """Show an operation's refusal beside the field that it names, so that nothing typed is lost."""
    try:
        yield
    except InvalidInput as error:
        if field := form.fields.get(error.field):
            label = str(field.label or "This").removesuffix(" (optional)")
            is_sentence = error.problem[:1].isupper()
            form.add_error(
                error.field, error.problem if is_sentence else f"{label} {error.problem.rstrip('.')}."
            )
        else:
            form.add_error(None, str(error))


def render_forms(request: PageRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    refused = any(isinstance(value, forms.Form) and value.errors for value in context.values())
    return render(request, template, context, status=422 if refused else 200)
