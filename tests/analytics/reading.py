"""Reads charts and lists back from the pages, as a person's browser would get them."""

import html
import json
import re
from collections import Counter

from django.http import QueryDict

from reviews.analytics.selection import read_selection
from tests.support.fixtures import signed_in

_ROW = re.compile(r'<tr><th scope="row"(?: title="(.*?)")?><bdi>(.*?)</bdi></th>(.*?)</tr>', re.S)
_CELL = re.compile(r'<td class="number">(?:<a href="([^"]+)">)?([\d,]+)')


def viewer(person, zone="UTC"):
    client = signed_in(person)
    client.cookies["stopfirst_tz"] = zone
    return client


class ShownChart:
    def __init__(self, markup):
        self.markup = markup
        columns = [
            code or label
            for code, label in re.findall(
                r'<th scope="col" class="number"(?: title="(.*?)")?><bdi>(.*?)</bdi>', markup
            )
        ]
        rows = [(code or label, cells) for code, label, cells in _ROW.findall(markup)]
        is_grid = len(columns) > 1 or "figure-heatmap" in markup
        self.rows = [html.unescape(row) for row, _ in rows]
        self.cells, self.links = Counter(), {}
        for row, cells in rows:
            for column, (link, count) in zip(columns, _CELL.findall(cells), strict=True):
                if link:
                    key = (html.unescape(row), html.unescape(column)) if is_grid else html.unescape(row)
                    self.cells[key], self.links[key] = int(count.replace(",", "")), html.unescape(link)

    def marks(self):
        """The link and the number of every mark in the figure."""
        script = re.search(r'type="application/json">(.*?)</script>', self.markup, re.S)
        for trace in json.loads(script[1])["data"] if script else ():
            if trace["type"] == "sankey":
                pairs = zip(trace["link"]["links"], trace["link"]["value"], strict=True)
            elif trace["type"] == "heatmap":
                pairs = (
                    p for row in zip(trace["links"], trace["z"], strict=True) for p in zip(*row, strict=True)
                )
            else:
                pairs = zip(
                    trace.get("links", ()), trace["x" if "orientation" in trace else "y"], strict=False
                )
            yield from ((link, count) for link, count in pairs if count)


def charts(client, query=""):
    response = client.get(f"/analytics/?{query}")
    assert response.status_code == 200, response.text
    found = re.findall(r'<article [^>]*id="chart-([\w-]+)">(.*?)</article>', response.text, re.S)
    return {key: ShownChart(markup) for key, markup in found}


def selected(link, person):
    """The request ids behind a link, without the cost of drawing the list."""
    selection = read_selection(dict(QueryDict(link.partition("?")[2]).lists()), person)
    return set(selection.rows().values_list("request_id", flat=True))


def listed(client, link):
    """The request ids on every page of a list, in order."""
    found = []
    while link:
        page = client.get(link).text
        found += re.findall(r'<span class="mono muted truncate">(.*?)</span>', page)
        older = re.search(r'href="([^"]+)" rel="next"', page)
        link = older and f"/cases/{html.unescape(older[1])}"
    return found


def trace_of(case, person):
    response = signed_in(person).get(f"/cases/{case.trace_id}/")
    assert response.status_code == 200
    return response.text


def text_of(markup):
    return " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())
