import gzip
import json
import sqlite3
from contextlib import closing
from dataclasses import fields
from pathlib import Path

import pytest

from gate.decision import events
from gate.decision.events import EventName, restore_payload
from reviews.models import Event

RELEASED = Path(__file__).parents[1] / "release" / "workspace" / "stopfirst.sqlite3.gz"
ADDED_BY_THE_LEDGER = ("case", "policy_digest")


@pytest.fixture(scope="module")
def released_events(tmp_path_factory):
    """Each event that the first release wrote, as its name, data and words. Erased words are None."""
    path = tmp_path_factory.mktemp("release") / "stopfirst.sqlite3"
    path.write_bytes(gzip.decompress(RELEASED.read_bytes()))
    with closing(sqlite3.connect(path)) as database:
        rows = database.execute(
            "SELECT name, data, CASE words_digest WHEN '' THEN '{}' ELSE coalesce(words, 'null') END "
            "FROM reviews_event LEFT JOIN reviews_eventtext USING (case_id, seq)"
        )
        return [(name, json.loads(data), json.loads(words)) for name, data, words in rows]


def test_a_released_event_is_read_whole_and_would_be_written_the_same(released_events):
    for name, data, words in released_events:
        payload = restore_payload(name, data, words or {})
        assert payload.name == name
        own = {key: value for key, value in data.items() if key not in ADDED_BY_THE_LEDGER}
        assert json.loads(json.dumps(payload.data)) == own
        assert words is None or json.loads(json.dumps(payload.words)) == words


def test_erased_words_read_as_empty(released_events):
    for name, data, _ in released_events:
        assert not any(restore_payload(name, data, {}).words.values())
    erased = {name: restore_payload(name, data, {}) for name, data, words in released_events if words is None}
    judgment = erased["FINAL_DECISION"]
    assert (judgment.rationale, judgment.next_step, judgment.proof, judgment.scope_notes) == (
        "",
        None,
        (),
        {},
    )
    assert erased["RUN_START"].request == {}


def test_a_judgment_is_read_as_the_kind_that_was_written(released_events):
    judgments = [restore_payload(n, data, {}) for n, data, _ in released_events if n == "FINAL_DECISION"]
    later = {judgment.reason_code for judgment in judgments if isinstance(judgment, events.LaterStop)}
    assert later == {"STOP.REVIEWER_DECLINED", "STOP.ANSWER_REJECTED"}
    assert {type(judgment) for judgment in judgments} == {events.FinalDecision, events.LaterStop}


def test_every_name_has_a_payload_and_no_field_has_a_reserved_name():
    kinds = [kind for kind in events.Payload.__subclasses__() if kind.__module__ == events.__name__]
    assert sorted(kind.name for kind in kinds if "name" in vars(kind)) == sorted(EventName)
    reserved = {"name", "data", "words", "restore", "actor", *ADDED_BY_THE_LEDGER}
    assert [f.name for kind in kinds for f in fields(kind) if f.name in reserved] == []


def test_every_name_fits_its_column():
    assert max(map(len, EventName)) <= Event._meta.get_field("name").max_length


def test_withheld_and_unknown_events_have_stand_ins():
    assert isinstance(restore_payload("FINDINGS", {"withheld": True}, {}), events.Withheld)
    assert isinstance(restore_payload("OF_A_LATER_RELEASE", {"size": 1}, {}), events.Unknown)


def test_missing_data_is_an_error_that_names_the_field():
    with pytest.raises(TypeError, match="'queue'"):
        restore_payload("ESCALATE", {}, {})
