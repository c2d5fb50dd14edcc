import io
import json
from datetime import timedelta
from pathlib import Path

import pytest
from django.apps import apps
from django.db import connection

from gate.decision import events
from gate.request import parse_request
from gate.text import caches
from gate.text.terms import stem
from reviews import clock
from reviews.compliance.retention import apply_retention, set_retention
from reviews.errors import Conflict, Forbidden
from reviews.imports.uploads import receive_upload, start_import
from reviews.imports.worker import work_on_uploads
from reviews.ledger.seal import seal_pending
from reviews.lifecycle.close import decline_case
from reviews.lifecycle.comment import add_comment
from reviews.lifecycle.commit import Change, commit, locked
from reviews.lifecycle.erase import erase_case, forget_if_erased_since, lift_legal_hold, place_legal_hold
from reviews.lifecycle.observe import review_case
from reviews.lifecycle.preview import record_preview
from reviews.models import Case, Event
from reviews.models.policies import Preview
from reviews.search import search_cases
from tests.support.fixtures import ACTOR, make_application, make_person, signed_in
from tests.support.judge import OFF_TOPIC, UNSURE
from tests.support.samples import request_body

MARK = "zyzzyva"
PERSONAL = {
    "request_id": "personal",
    "user_query": f"How much leave does {MARK} get?",
    "standalone_query": f"How many days of leave does {MARK} get?",
    "conversation_id": MARK,
    "intent_hint": MARK,
    "requester": {"id": MARK, "role": "staff"},
    "context_stub": {"tenant": MARK},
}
PASSAGES = [
    {"text": f"{MARK} may get 90 days. [unsure]", "source": f"{MARK}.pdf", "metadata": {"owner": MARK}},
    {"text": f"{MARK} parks here.", "source": f"{MARK}-parking.pdf"},
]


def tables_with_the_mark():
    def has_it(value):
        return MARK in str(bytes(value) if isinstance(value, memoryview) else value)

    models = apps.get_models()
    return {m.__name__ for m in models if any(has_it(v) for row in m.objects.values_list() for v in row)}


def upload(admin, application, *bodies):
    file = io.BytesIO("\n".join(map(json.dumps, bodies)).encode())
    received = receive_upload(person=admin, application=application, name="rows.jsonl", file=file)
    work_on_uploads()
    received.refresh_from_db()
    return received


@pytest.fixture
def personal(submit, admin, application):
    """A closed case with the mark in every place that words can go."""
    case = submit(*PASSAGES, **PERSONAL)
    record_preview(application=application, request=parse_request(request_body(*PASSAGES, **PERSONAL)))
    add_comment(case=case, person=admin, note=f"Ask {MARK}.")
    asked = {
        "cycle": 1,
        "request_evidence": f"The contract of {MARK}",
        "note": MARK,
        "evidence": [f"{MARK} too."],
    }
    review_case(case=case, person=admin, data=asked)
    decline_case(case=case, person=admin, note=f"{MARK} left.")
    place_legal_hold(case=case, person=admin, note=f"{MARK} v. us")
    lift_legal_hold(case=case, person=admin)
    return case


def test_erasure_leaves_the_words_nowhere_and_the_chain_verifies(
    transactional_db, request, admin, application, api, submit, problems
):
    # An upload keeps a row's text only if the row is not yet a case.
    upload(admin, application, request_body(*PASSAGES, **PERSONAL))
    personal = request.getfixturevalue("personal")
    kept = submit(request_id="kept")
    seal_pending()
    assert tables_with_the_mark() >= {
        "Case",
        "CaseText",
        "EventText",
        "CasePassage",
        "Preview",
        "UploadRow",
    }
    stem(MARK)  # as a local judge would
    assert stem.cache_info().currsize

    erase_case(case=personal, person=admin)

    assert tables_with_the_mark() == set()
    assert stem.cache_info().currsize == 0
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        assert not [f for f in database.parent.glob(f"{database.name}*") if MARK.encode() in f.read_bytes()]
    assert list(search_cases(Case.objects.all(), "leave")) == [kept]
    assert api.get("/requests/personal").json()["rationale"] == "[erased]"
    last = api.get("/requests/personal/trace").json()["events"][-1]
    assert (last["event"], last["data"]["why"]) == ("ERASE", "by_hand")
    assert problems() == []
    seal_pending()
    assert problems() == []


def test_an_import_under_way_loses_only_the_erased_row(personal, admin, application):
    started = upload(
        admin, application, request_body(*PASSAGES, **PERSONAL), request_body(request_id="other")
    )
    start_import(upload=started, permit=True)
    erase_case(case=personal, person=admin)
    assert tables_with_the_mark() == set()
    work_on_uploads()
    started.refresh_from_db()
    assert started.state == "done" and Case.objects.filter(request_id="other").exists()


def test_an_erased_case_takes_no_more_words_and_text_put_back_is_found(submit, admin, sql, problems):
    case = submit(OFF_TOPIC)
    erase_case(case=case, person=admin)
    with pytest.raises(Conflict, match="erased"), locked(case) as case:
        commit(Change(case, ACTOR, clock.now(), [events.Comment(note="Late.")]))
    sql(f"INSERT INTO reviews_eventtext (case_id, seq, salt, words) VALUES ({case.pk}, 1, '', '{{}}')")
    [problem] = problems()
    assert "though the case was erased" in problem


def test_erasure_is_refused_for_open_and_held_cases_and_to_others(submit, admin, operator):
    with pytest.raises(Conflict, match="still open"):
        erase_case(case=submit(UNSURE), person=admin)
    case = submit(OFF_TOPIC)
    with pytest.raises(Forbidden):
        erase_case(case=case, person=operator)
    place_legal_hold(case=case, person=admin, note="Dispute.")
    with pytest.raises(Conflict, match="legal hold"):
        erase_case(case=case, person=admin)
    assert not Event.objects.filter(name="ERASE").exists()


def test_retention_spares_recent_open_and_legally_held_cases(personal, submit, admin, application, problems):
    held = submit(OFF_TOPIC, request_id="held")
    record_preview(application=application, request=parse_request(request_body(request_id="held")))
    record_preview(application=application, request=parse_request(request_body(user_query=f"{MARK}?")))
    place_legal_hold(case=held, person=admin, note="Dispute.")
    submit(UNSURE, request_id="open")
    with clock.fixed_at(clock.now() + timedelta(days=2)):
        submit(OFF_TOPIC, request_id="recent")
    with clock.fixed_at(clock.now() + timedelta(days=31)):
        assert apply_retention() == 0
        set_retention(days=30, actor=ACTOR)
        assert apply_retention() == 2  # a case, and a preview that has none
        assert list(Case.objects.exclude(erased_at=None)) == [personal]
        assert Preview.objects.get(erased_at=None).request_id == "held"
        assert tables_with_the_mark() == set()
        lift_legal_hold(case=held, person=admin)
        assert (apply_retention(), apply_retention()) == (1, 0)
    assert set(Event.objects.filter(name="ERASE").values_list("actor", flat=True)) == {"system:beat"}
    assert problems() == []


def test_another_process_empties_its_caches_once_for_each_erasure(submit, admin, monkeypatch):
    seen = forget_if_erased_since(None)
    erase_case(case=submit(OFF_TOPIC), person=admin)
    cleared = []
    monkeypatch.setattr(caches, "_clearers", [lambda: cleared.append(True)])
    forget_if_erased_since(forget_if_erased_since(seen))
    assert cleared == [True]


def test_the_case_page_holds_lifts_and_erases(personal, admin, operator):
    path, client = f"/cases/{personal.trace_id}/", signed_in(admin)
    outsider = signed_in(make_person("limited", "admin", [make_application("other")]))
    for other, status in ((signed_in(operator), 403), (outsider, 404)):
        assert other.post(f"{path}erase/").status_code == status
        assert other.post(f"{path}legal-hold/", {"note": "x"}).status_code == status
        assert other.get(f"{path}bundle.json").status_code == status
    assert client.post(f"{path}legal-hold/", {"note": " "}).status_code == 422
    assert "Lift the legal hold" in client.post(f"{path}legal-hold/", {"note": "Dispute."}, follow=True).text
    assert "personal" in client.get("/admin/compliance/retention/").text
    assert client.post(f"{path}erase/").status_code == 409
    assert MARK in client.post(f"{path}legal-hold/", {"action": "lift"}, follow=True).text
    erased = client.post(f"{path}erase/", follow=True)
    assert "text was erased on" in erased.text and MARK not in erased.text
