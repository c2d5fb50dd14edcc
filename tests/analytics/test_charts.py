"""Each chart against a count made from the scripted fates, with no help from the product."""

import csv
import io
from collections import Counter, defaultdict
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from gate.request import parse_request
from reviews import clock
from reviews.analytics.packing import pack_everything
from reviews.lifecycle.preview import record_preview
from reviews.wording import ROUTE_REASONS
from tests.analytics.history import NOW, WIFI, make_history
from tests.analytics.reading import charts, listed, selected, viewer
from tests.support.fixtures import make_application, make_person, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE
from tests.support.samples import request_body

ZONES = ("Asia/Shanghai", "Asia/Kolkata", "America/New_York")


@pytest.fixture
def history(db, small_blocks):
    fates = make_history()
    with clock.fixed_at(NOW):
        yield fates


def day_of(moment, zone):
    local = moment.astimezone(zone)
    return f"{local:%a} {local.day} {local:%b}"


def words(name):
    return name.replace("_", " ").capitalize()


def span_of(length):
    limits = {5: "Under 5 min", 30: "5 to 30 min", 120: "30 min to 2 h", 480: "2 to 8 h", 1440: "8 to 24 h"}
    return next(
        (label for minutes, label in limits.items() if length < timedelta(minutes=minutes)), "1 to 3 days"
    )


def expected_cells(fates, zone):
    """For each chart of the last seven days, the request ids in each cell."""
    today = NOW.astimezone(zone).replace(hour=0, minute=0, second=0)
    start, week = today - timedelta(days=6), timedelta(days=7)
    cells = defaultdict(lambda: defaultdict(set))
    for fate in fates:
        case, day = fate.case, day_of(fate.arrived, zone)
        days = (start + timedelta(days=n) for n in range(7))
        places = [("backlog", day_of(d, zone)) for d in days if fate.was_held_at(d + timedelta(days=1))]
        places += [("ages", span_of(NOW - fate.arrived))] * (fate.hold == "Still waiting")
        if start - week <= fate.arrived <= NOW.astimezone(zone) - week:
            places.append(("reasons-change", (fate.reason, "Previous period")))
        if fate.arrived >= start:
            resolved = fate.hold not in ("", "Expired", "Still waiting")
            places += [
                ("judgments", (day, fate.judgment)),
                ("reasons", fate.reason),
                ("reasons-change", (fate.reason, "This period")),
                ("reasons-by-route", (fate.reason, ROUTE_REASONS[case.route_reason])),
                ("reasons-by-application", (fate.reason, case.application.name)),
                ("endings", (f"{ROUTE_REASONS[case.route_reason]} → {fate.first}", fate.ending)),
                ("holds", fate.hold and (day, fate.hold)),
                ("time-to-resolve", resolved and span_of(fate.held_for)),
                ("reversals", fate.review and (day, fate.review)),
                (
                    "effort",
                    (
                        day,
                        "Needed a person"
                        if fate.review or fate.judgment == "HOLD"
                        else "Settled by the gate",
                    ),
                ),
                ("infra-fail" if fate.fail_reason == "TIMEOUT" else "parse-fail", fate.fail_reason),
                ("support", fate.support),
                ("utilization", fate.utilization),
            ]
            case.refresh_from_db(fields=["confidence_level"])
            places.append(("reasons-by-confidence", (fate.reason, words(case.confidence_level))))
        for chart, cell in places:
            if cell:
                cells[chart][cell].add(case.request_id)
    return cells


def sizes(cells):
    return {cell: len(ids) for cell, ids in cells.items()}


@pytest.mark.parametrize("zone", ZONES)
def test_every_cell_counts_and_links_exactly_its_cases(history, analyst, zone):
    shown, expected = charts(viewer(analyst, zone), "range=7d"), expected_cells(history, ZoneInfo(zone))
    assert shown.keys() == {*expected, "reasons-over-time", "precedents"}
    for key, cells in expected.items():
        assert shown[key].cells == sizes(cells), key
        assert {cell: selected(link, analyst) for cell, link in shown[key].links.items()} == cells, key

    over_time = shown["reasons-over-time"]
    own_series = {column for _, column in over_time.cells}
    by_series = defaultdict(set)
    for fate in history:
        day = day_of(fate.arrived, ZoneInfo(zone))
        if day in over_time.rows and fate.judgment != "ALLOW":
            series = next((s for s in (fate.judgment, fate.reason) if s in own_series), "Other reasons")
            by_series[day, series].add(fate.case.request_id)
    assert {"Judge outage", "Other reasons"} < own_series
    assert over_time.cells == sizes(by_series)
    assert {cell: selected(link, analyst) for cell, link in over_time.links.items()} == by_series


def test_figures_and_files_agree_with_tables_before_and_after_packing(history, analyst):
    client = viewer(analyst, "Asia/Kolkata")
    shown = charts(client, "range=7d")
    for key, chart in shown.items():
        marks = dict(chart.marks())
        if key == "endings":
            assert {link: len(selected(link, analyst)) for link in marks} == marks
            assert sum(marks.values()) == 2 * chart.cells.total()
        elif key == "effort":
            days = Counter(day for day, _ in chart.cells.elements())
            needed = {cell: n for cell, n in chart.cells.items() if cell[1] == "Needed a person"}
            assert marks == {chart.links[cell]: n / days[cell[0]] for cell, n in needed.items()}
        else:
            assert marks == {chart.links[cell]: count for cell, count in chart.cells.items()}, key
    pack_everything()
    assert {k: c.cells for k, c in charts(client, "range=7d").items()} == {
        k: c.cells for k, c in shown.items()
    }

    for key in ("reasons-by-route", "judgments"):
        content = client.get(f"/analytics/{key}.csv?range=7d").content.decode("utf-8-sig")
        _, *rows = csv.reader(io.StringIO(content))
        assert [int(n) for row in rows for n in row[1:] if n != "0"] == list(shown[key].cells.values())
    assert rows[0][0] == "2026-10-28T00:00+05:30"
    assert client.get("/analytics/nothing.csv").status_code == 404


def test_the_repeated_hour_in_new_york_is_two_buckets(history, analyst):
    client = viewer(analyst, "America/New_York")
    chart = charts(client, "from=2026-11-01&to=2026-11-01")["judgments"]
    assert len(chart.rows) == 25
    for label, hour in (("Sun 1 Nov 01:00 EDT", 5), ("Sun 1 Nov 01:00 EST", 6)):
        start = datetime(2026, 11, 1, hour, tzinfo=UTC)
        expected = [f.case.request_id for f in history if start <= f.arrived < start + timedelta(hours=1)]
        links = [link for (row, _), link in chart.links.items() if row == label]
        # A link means the same to a colleague in another zone.
        found = [name for link in links for name in listed(viewer(analyst, "Asia/Shanghai"), link)]
        assert len(expected) >= 2
        assert sorted(found) == sorted(expected)


def test_filters_apply_to_every_chart_and_stay_in_its_links(history, analyst):
    client = viewer(analyst)
    for query, keep in (
        (
            "application=sales&route_reason=boundary_risk",
            lambda f: f.case.application.name == "sales" and f.case.route_reason == "boundary_risk",
        ),
        ("judgment=OUTAGE&judgment=HOLD", lambda f: f.judgment in ("Judge outage", "HOLD")),
        ("conflict_source=old.pdf", lambda f: f.conflicting),
        ("q=wifi", lambda f: f.question == WIFI),
    ):
        shown = charts(client, f"range=7d&{query}")
        for key, cells in expected_cells(filter(keep, history), ZoneInfo("UTC")).items():
            assert shown[key].cells == sizes(cells), (query, key)
            cell, link = next(iter(shown[key].links.items()))
            assert selected(link, analyst) == cells[cell], (query, key)


def test_counting_by_first_judgment_and_the_headline_figures(history, analyst):
    client = viewer(analyst)
    chart = charts(client, "range=all&basis=first")["reasons"]
    assert chart.cells == Counter(fate.first_reason for fate in history)
    assert all(len(selected(link, analyst)) == chart.cells[code] for code, link in chart.links.items())

    sections = client.get("/analytics/?range=all").context["sections"]
    stats = {stat.label: stat for section in sections for stat in section.stats}
    holds, reviews = (
        Counter(f.hold for f in history if f.hold),
        Counter(f.review for f in history if f.review),
    )
    assert (
        stats["Expired"].note == f"{holds['Expired']} of {holds.total() - holds['Still waiting']} ended holds"
    )
    assert stats["Judge reversed"].value == f"{reviews['Judge reversed'] / reviews.total():.1%}"
    assert stats["Waiting now"].value == str(holds["Still waiting"])
    assert stats["Median time to resolve"].value == "45 min"
    assert stats["Claims supported, on average"].value == "80%"
    assert stats["Passages cited, on average"].value == "60%"


def test_a_limited_analyst_counts_and_sees_only_their_applications(history):
    limited = make_person("limited", "analyst", [make_application("sales")])
    client, own = viewer(limited), [f for f in history if f.case.application.name == "sales"]
    shown = charts(client, "range=7d")
    for key, cells in expected_cells(own, ZoneInfo("UTC")).items():
        assert sorted(shown[key].cells.values()) == sorted(sizes(cells).values()), key
        linked = (selected(link, limited) for link in shown[key].links.values())
        assert sorted(map(sorted, linked)) == sorted(map(sorted, cells.values())), key
    assert "helpdesk" not in client.get("/analytics/").text + client.get("/cases/").text
    assert charts(client, "application=helpdesk") == {}
    assert charts(viewer(make_person("nobody", "analyst", []))) == {}


def test_an_outage_behind_a_full_queue_is_still_an_outage(submit, analyst):
    use_policy("[review]\nmax_open = 1")
    codes = [submit(passage).reason_code for passage in (UNSURE, UNSURE, "[crash]")]
    assert codes[1:] == ["STOP.REVIEW_CAPACITY"] * 2
    for basis in ("latest", "first"):
        cells = charts(viewer(analyst), f"basis={basis}")["judgments"].cells
        assert {judgment: n for (_, judgment), n in cells.items()} == {
            "HOLD": 1,
            "STOP": 1,
            "Judge outage": 1,
        }


def test_previews_are_counted_apart_with_their_review_load(submit, application, analyst):
    submit(evidence=[])
    for days_ago, passage in ((3, UNSURE), (2, UNSURE), (2, ANSWERS), (1, UNSURE), (1, OFF_TOPIC)):
        with clock.fixed_at(clock.now().replace(hour=0, minute=0, second=0) - timedelta(days=days_ago)):
            record_preview(application=application, request=parse_request(request_body(passage)))
        if passage == ANSWERS:
            pack_everything()
    client = viewer(analyst)
    assert charts(client)["reasons"].cells == {"STOP.EVIDENCE_MISSING": 1}
    previews = charts(client, "traffic=previews")["reasons"]
    assert previews.cells == {
        "REVIEW.LOW_CONFIDENCE": 3,
        "ALLOW.SUFFICIENT_EVIDENCE": 1,
        "STOP.NO_ACCEPTABLE_EVIDENCE": 1,
    }
    assert len(listed(client, previews.links["REVIEW.LOW_CONFIDENCE"])) == 3
    load = client.get("/analytics/?traffic=previews").context["sections"][0].stats[-1]
    assert (load.value, load.note) == ("1.5", "to expect, from 3 holds in 2.0 days")
    assert client.get("/cases/export/csv/?traffic=previews").status_code == 422


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("range=fortnight", "range"),
        ("from=yesterday", "from"),
        ("from=0001-01-01", "from"),
        ("from=2026-11-02&to=2026-11-01T10:00", "to"),
        ("to=2026-11-01T10:00:30", "to"),
        ("judgment=MAYBE", "judgment"),
        ("from=2026-11-02T00:00&to=2026-11-02T00:00", "to"),
        ("tz=Mars/Olympus", "tz"),
        ("precedent=x", "precedent"),
        ("held_at=soon", "held_at"),
        ("traffic=previews&state=HELD", "state"),
    ],
)
def test_a_bad_filter_is_refused_by_name(analyst, query, named):
    for path in ("/analytics/", "/cases/"):
        response = viewer(analyst).get(f"{path}?{query}")
        assert response.status_code == 422
        assert list(response.context["bar"]["problems"]) == [named]
        assert f'id="problem-{named}"' in response.text


def test_odd_but_valid_filters_give_a_page(submit, analyst):
    submit(UNSURE)
    for query in (
        "from=1971-01-01&to=2199-12-31",
        "from=2199-01-01",
        "to=1971-01-01T00:00",
        "q=%00",
        "reason_code=%00x",
    ):
        for path in ("/analytics/", "/cases/"):
            assert viewer(analyst, "Pacific/Kiritimati").get(f"{path}?{query}").status_code == 200, query


def test_an_empty_workspace_says_what_to_do(analyst):
    for query in ("", "range=all", "traffic=previews"):
        for path in ("/analytics/", "/cases/"):
            page = viewer(analyst).get(f"{path}?{query}").text
            assert (
                "/api/v1/previews" in page
                if "previews" in query
                else "http://testserver/api/v1/requests" in page
            )
            assert "plotly" not in page
