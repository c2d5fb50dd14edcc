"""Uploading a file of requests: choose it, look at the preview, import it."""

import uuid
from typing import Any

from django import forms
from django.http import HttpResponseBase, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import path

from gate.errors import InvalidInput
from gate.fields import read_choice
from gate.files import csv_lines
from reviews.access import REVIEWERS, visible_applications
from reviews.imports import uploads
from reviews.imports.report import all_problems, report_on
from reviews.models import Application, Person
from reviews.web.pages import PageRequest, page, wants_fragment

ENCODINGS = (
    ("", "Detect it"),
    ("utf-8", "Unicode (UTF-8)"),
    ("utf-16", "Unicode (UTF-16)"),
    ("cp1252", "Western (Windows-1252)"),
    ("utf-8+cp1252", "A mix of UTF-8 and Windows-1252"),
    ("mac_roman", "Western (Mac)"),
    ("cp850", "Western (DOS)"),
    ("cp1250", "Central European (Windows-1250)"),
    ("cp1257", "Baltic (Windows-1257)"),
    ("cp1251", "Cyrillic (Windows-1251)"),
    ("koi8-r", "Cyrillic (KOI8-R)"),
    ("cp1253", "Greek (Windows-1253)"),
    ("cp1254", "Turkish (Windows-1254)"),
    ("cp1255", "Hebrew (Windows-1255)"),
    ("cp1256", "Arabic (Windows-1256)"),
    ("cp874", "Thai (Windows-874)"),
    ("cp1258", "Vietnamese (Windows-1258)"),
    ("gb18030", "Chinese, simplified (GBK)"),
    ("big5hkscs", "Chinese, traditional (Big5)"),
    ("cp932", "Japanese (Shift JIS)"),
    ("euc-jp", "Japanese (EUC-JP)"),
    ("cp949", "Korean (EUC-KR)"),
)


class UploadForm(forms.Form):
    application = forms.ModelChoiceField(Application.objects.none(), empty_label=None)
    file = forms.FileField(
        widget=forms.FileInput(attrs={"accept": ".csv,.tsv,.txt,.xlsx,.json,.jsonl,.ndjson"}),
    )
    encoding = forms.ChoiceField(choices=ENCODINGS, required=False)

    def __init__(self, person: Person, *args: Any) -> None:
        super().__init__(*args)
        self.applications = visible_applications(person)
        self.fields["application"].queryset = self.applications  # type: ignore[attr-defined]


@page(REVIEWERS, "GET", "POST")
def choose_file(request: PageRequest) -> HttpResponseBase:
    form = UploadForm(request.user, *((request.POST, request.FILES) if request.method == "POST" else ()))
    if form.is_valid():
        application, file = form.cleaned_data["application"], form.cleaned_data["file"]
        try:
            upload = uploads.receive_upload(
                person=request.user,
                application=application,
                name=file.name,
                file=file,
                encoding=form.cleaned_data["encoding"],
            )
        except InvalidInput as error:
            form.add_error("file", f"This file {error.problem}.")
        else:
            return redirect("upload", upload.pk)
    context = {
        "form": form,
        "uploads": uploads.visible_uploads(request.user).order_by("-created_at")[:30],
        "max_bytes": uploads.MAX_UPLOAD_BYTES,
        "max_rows": uploads.MAX_UPLOAD_ROWS,
    }
    return render(request, "imports/choose.html", context, status=422 if form.errors else 200)


@page(REVIEWERS, "GET", "POST")
def show_upload(request: PageRequest, upload_id: uuid.UUID) -> HttpResponseBase:
    upload = uploads.upload_for_person(request.user, upload_id)
    if request.method != "POST":
        template = "imports/upload.html" + ("#standing" if wants_fragment(request) else "")
        return render(
            request, template, {"upload": upload, "report": report_on(upload), "encodings": ENCODINGS}
        )
    action = read_choice(request.POST.get("action"), "action", ("start", "cancel", "encoding", "dmy", "mdy"))
    if action == "start":
        uploads.start_import(upload=upload, permit="permit" in request.POST)
    elif action == "cancel":
        uploads.cancel_upload(upload=upload)
    elif action == "encoding":
        uploads.read_again(
            upload=upload, date_order=upload.date_order, encoding=request.POST.get("encoding", "")
        )
    else:
        uploads.read_again(upload=upload, date_order=action, encoding=upload.encoding)
    return redirect("upload", upload.pk)


@page(REVIEWERS)
def download_problems(request: PageRequest, upload_id: uuid.UUID) -> HttpResponseBase:
    lines = csv_lines(["problem"], all_problems(uploads.upload_for_person(request.user, upload_id)))
    headers = {"Content-Disposition": 'attachment; filename="bad-rows.csv"'}
    return StreamingHttpResponse(lines, content_type="text/csv; charset=utf-8", headers=headers)


urlpatterns = [
    path("imports/", choose_file, name="imports"),
    path("imports/<uuid:upload_id>/", show_upload, name="upload"),
    path("imports/<uuid:upload_id>/bad-rows.csv", download_problems, name="upload-problems"),
]
