"""The manual's pages, shown inside the product. Their relative links work unchanged."""

import re
from functools import cache
from pathlib import Path

from django.conf import settings
from django.http import HttpResponse
from django.shortcuts import render
from django.urls import path
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt

from reviews.access import EVERYONE
from reviews.errors import NotFound
from reviews.web.pages import PageRequest, page

_markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
_FILE_TYPES = {".png": "image/png", ".py": "text/plain; charset=utf-8", ".csv": "text/plain; charset=utf-8"}


@cache
def _files() -> dict[str, Path]:
    """`docs` lies beside `static`, in a checkout and in the wheel."""
    folder = Path(str(settings.STATICFILES_DIRS[0])).parent / "docs"
    served = (file for file in folder.rglob("*") if file.suffix in (".md", *_FILE_TYPES))
    return {file.relative_to(folder).as_posix(): file for file in served}


def _title_and_html(text: str) -> tuple[str, SafeString]:
    tokens = _markdown.parse(text)
    headings = [(tag, tokens[i + 1].content) for i, tag in enumerate(tokens) if tag.type == "heading_open"]
    for tag, words in headings:
        tag.attrSet("id", re.sub(r"[^\w -]", "", words.lower()).replace(" ", "-"))  # as GitHub names anchors
    return headings[0][1], SafeString(_markdown.renderer.render(tokens, _markdown.options, {}))


@page(EVERYONE)
def manual(request: PageRequest, name: str) -> HttpResponse:
    if not (file := _files().get(name)):
        raise NotFound
    if file.suffix in _FILE_TYPES:
        return HttpResponse(file.read_bytes(), content_type=_FILE_TYPES[file.suffix])
    title, html = _title_and_html(file.read_text(encoding="utf-8"))
    return render(request, "manual.html", {"title": title, "html": html})


urlpatterns = [path("manual/<path:name>", manual, name="manual")]
