"""The upload page, and the worker behind it."""

from datetime import timedelta

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from reviews import clock
from reviews.imports import uploads, worker
from reviews.ledger.record import load_record
from reviews.models import Case
from reviews.models.imports import Upload, UploadContent, UploadRow
from tests.support.browser import accessibility_violations
from tests.support.fixtures import make_application, make_person, signed_in, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS
from tests.support.programs import wait_until
from tests.support.samples import QUESTION

FILE = (
    "id,question,passage,permission_expires,remarks\n"
    f"a,{QUESTION},{ANSWERS},,\n"
    f"b,<script>alert(1)</script>,{OFF_TOPIC},,\n"
    f"c,{QUESTION},{POINTS},,\n"
    f"d,{QUESTION},{ANSWERS},03/04/2099,\n"
)


def drain():
    while worker.work_on_uploads():
        pass


@pytest.fixture
def web(operator):
    return signed_in(operator)


@pytest.fixture
def send(web, application):
    def send(content=FILE, by=web, encoding="utf-8"):
        return by.post(
            "/imports/",
            {"application": application.pk, "file": SimpleUploadedFile("q.csv", content.encode(encoding))},
        )

    return send


@pytest.fixture
def previewed(send):
    url = send().url
    drain()
    return url


def test_the_preview_shows_what_was_read_and_makes_no_case(web, previewed):
    page = web.get(previewed).text
    for shown in ("3 requests can be imported", QUESTION, "remarks", "Row 5, column permission_expires"):
        assert shown in page
    assert "&lt;script&gt;" in page and "<script>alert" not in page
    assert not Case.objects.exists()
    assert b"row 5, column permission_expires" in b"".join(web.get(f"{previewed}bad-rows.csv"))


def test_the_worker_imports_and_then_keeps_no_copy_of_the_text(web, previewed):
    web.post(previewed, {"action": "start", "permit": "on"})
    assert not Case.objects.exists()
    drain()
    assert dict(Case.objects.values_list("request_id", "state")) == {
        "a": "ALLOWED",
        "b": "STOPPED",
        "c": "HELD",
    }
    assert Upload.objects.get().state == "done"
    assert not UploadContent.objects.exists() and not UploadRow.objects.exclude(request="").exists()


def test_permission_is_stated_only_when_asked_for(web, previewed):
    web.post(previewed, {"action": "start"})
    drain()
    assert set(Case.objects.values_list("reason_code", flat=True)) == {"STOP.PERMISSION_MISSING"}


def test_choosing_the_date_order_brings_the_row_in(web, previewed):
    for action in ("dmy", "start"):
        web.post(previewed, {"action": action})
        drain()
    assert load_record(Case.objects.get(request_id="d")).request.evidence[0].permission_expires.month == 4


def test_the_same_file_again_makes_no_duplicates(web, send):
    for _ in range(2):
        url = send().url
        drain()
        web.post(url, {"action": "start"})
        drain()
    assert web.get(url).context["report"].counts["already_imported"] == Case.objects.count() == 3


def test_a_double_click_on_import_lands_on_the_import(web, previewed):
    assert [web.post(previewed, {"action": "start"}).url for _ in range(2)] == [previewed] * 2
    assert web.post(previewed, {"action": "start", "permit": "on"}).status_code == 409


def test_the_preview_names_the_rows_that_are_in_and_the_box_that_they_came_with(web, previewed, send):
    web.post(previewed, {"action": "start"})
    drain()
    url = send(FILE.replace(POINTS, ANSWERS) + f"e,{QUESTION},{ANSWERS},,\n").url
    drain()
    page = web.get(url).text
    assert "1 request can be imported" in page and "row 2, row 3." in page
    assert "2 came in without the box “State permission to answer” ticked" in page
    assert "Row 4, column id: c is already the id of a different request" in page


def test_the_preview_names_the_encoding_and_takes_another(web, send):
    url = send("question\nIle dni przysługuje?\n", encoding="cp1250").url
    drain()
    assert "Read as Windows-1252" in web.get(url).text
    web.post(url, {"action": "encoding", "encoding": "cp1250"})
    drain()
    assert "przysługuje" in web.get(url).text


def test_the_preview_says_how_soon_held_cases_expire(web, send):
    use_policy('[[queues]]\nname = "quick"\ntimeout = "3m"')
    url = send().url
    drain()
    assert web.get(url).context["upload"].shortest_hold == timedelta(minutes=3)
    assert "expires after as little as" in web.get(url).text


def test_progress_shows_between_turns_and_cancelling_keeps_what_was_made(web, previewed, monkeypatch):
    monkeypatch.setattr(worker, "TURN_SECONDS", 0)
    web.post(previewed, {"action": "start"})
    worker.work_on_uploads()
    fragment = web.get(previewed, headers={"HX-Request": "true"}).text
    assert "2 of 4" in fragment and "<html" not in fragment
    web.post(previewed, {"action": "cancel"})
    drain()
    assert Case.objects.count() == 1 and not UploadRow.objects.exclude(request="").exists()


def test_another_worker_takes_over_from_one_that_died(web, previewed, monkeypatch):
    def die_after(**arguments):
        real(**arguments)
        raise SystemExit

    real = worker.import_request
    web.post(previewed, {"action": "start"})
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(worker, "import_request", die_after)
        worker.work_on_uploads()
    assert not worker.work_on_uploads()
    with clock.fixed_at(clock.now() + worker.LEASE):
        drain()
    assert (Case.objects.count(), Upload.objects.get().state) == (3, "done")


def test_a_file_that_keeps_killing_workers_is_given_up(send, monkeypatch):
    send()
    monkeypatch.setattr(worker, "read_requests", lambda file: 1 / 0)
    for turn in range(worker.MAX_FAILED_TURNS):
        with clock.fixed_at(clock.now() + turn * worker.LEASE), pytest.raises(ZeroDivisionError):
            worker.work_on_uploads()
    with clock.fixed_at(clock.now() + timedelta(hours=1)):
        drain()
    assert Upload.objects.get().state == "failed"


def test_an_import_stops_when_its_uploader_loses_access(web, previewed, operator):
    web.post(previewed, {"action": "start"})
    operator.is_limited = True
    operator.save()
    drain()
    assert (Upload.objects.get().state, Case.objects.count()) == ("failed", 0)


def test_files_past_the_limits_are_refused(web, send, monkeypatch):
    monkeypatch.setattr(worker, "MAX_UPLOAD_ROWS", 3)
    url = send().url
    drain()
    assert "more than the limit of 3 rows" in web.get(url).text
    monkeypatch.setattr(uploads, "MAX_UPLOAD_BYTES", 10)
    response = send()
    assert response.status_code == 422 and "larger than the limit" in response.text
    assert not UploadContent.objects.exists()


def test_an_upload_is_for_its_owner_and_admins(previewed, send, analyst, admin):
    colleague = signed_in(make_person("colleague", "operator"))
    outsider = signed_in(make_person("outsider", "admin", [make_application("other")]))
    for url in (previewed, f"{previewed}bad-rows.csv"):
        people = (signed_in(admin), colleague, outsider, signed_in(analyst))
        assert [person.get(url).status_code for person in people] == [200, 404, 404, 403]
    assert colleague.post(previewed, {"action": "start"}).status_code == 404
    assert send(by=outsider).status_code == 422


def test_old_uploads_are_forgotten(web, previewed, send):
    web.post(send().url, {"action": "cancel"})
    for days, left in [(0, 2), (2, 1), (8, 0)]:
        with clock.fixed_at(clock.now() + timedelta(days=days)):
            worker.forget_old_uploads()
        assert Upload.objects.count() == left


@pytest.mark.browser
def test_from_choosing_a_file_to_its_cases(open_page):
    use_policy()
    make_application("hr")
    page = open_page(make_person("olive", "operator"), "/imports/")
    assert accessibility_violations(page) == []
    page.locator("input[type=file]").set_input_files(
        {"name": "q.csv", "mimeType": "text/csv", "buffer": FILE.encode()}
    )
    page.get_by_role("button", name="Preview").click()
    wait_until(worker.work_on_uploads, "the upload")
    page.get_by_label("State permission").check()
    assert accessibility_violations(page) == []
    page.get_by_role("button", name="Import 3 requests").click()
    wait_until(worker.work_on_uploads, "the import")
    drain()
    expect(page.get_by_role("link", name="Review the held cases")).to_be_visible()
