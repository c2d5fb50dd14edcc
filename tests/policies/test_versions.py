import pytest

from gate.errors import InvalidInput
from gate.policy import parse_policy, starter_policy
from reviews.ledger.record import load_record
from reviews.lifecycle.observe import add_evidence
from reviews.models import PolicyVersion
from reviews.policies.diff import diff_hunks
from reviews.policies.thresholds import with_thresholds
from reviews.policies.versions import active_version
from tests.support.fixtures import make_person, signed_in, use_policy
from tests.support.judge import ANSWERS, POINTS
from tests.support.samples import policy_text

HOLD = '[hold]\ntimeout = "1h"\n'


def test_a_faulty_draft_is_refused_at_its_line_and_its_text_is_kept(application, admin):
    text = HOLD + "[review]\nreviewer = 2 # </textarea>"
    page = signed_in(admin).post(f"/policy/{active_version().label}/edit/", {"text": text, "note": "Mine"})
    assert (page.status_code, page.context["error"].line) == (422, 4)
    assert "reviewer = 2 # &lt;/textarea&gt;" in page.text
    assert 'value="Mine"' in page.text
    assert PolicyVersion.objects.count() == 1


def test_saving_records_the_author_and_note_and_activates_nothing(application, admin):
    active = active_version()
    signed_in(admin).post(
        f"/policy/{active.label}/edit/", {"text": HOLD.replace("\n", "\r\n"), "note": "Why"}
    )
    saved = PolicyVersion.objects.last()
    assert (saved.text, saved.author, saved.note) == (HOLD, "person:admin", "Why")
    assert active_version() == active


def test_a_case_keeps_its_version_and_deadline(submit, application):
    case = submit(POINTS)
    use_policy("[evidence]\nmin_accepted = 3", hold="2s")
    still_held = add_evidence(
        case=case, application=application, data={"cycle": 1, "evidence": [POINTS]}
    ).case
    assert still_held.expires_at == case.expires_at
    record = add_evidence(case=still_held, application=application, data={"cycle": 2, "evidence": [ANSWERS]})
    assert (record.case.judgment, load_record(record.case).policy.version) == (
        "ALLOW",
        case.policy_version.label,
    )


def test_only_an_admin_of_the_whole_workspace_opens_the_policy(application, operator, analyst):
    label = active_version().label
    for person in (operator, analyst, make_person("limited", "admin", [application])):
        client = signed_in(person)
        for path in ("", f"{label}/", f"{label}/edit/", "rollout/", "calibration/", "replays/1/"):
            assert client.get(f"/policy/{path}").status_code == 403
        for action in ("edit", "activate", "replay", "shadow", "calibrate"):
            assert client.post(f"/policy/{label}/{action}/", {"text": policy_text()}).status_code == 403


@pytest.mark.parametrize(
    ("path", "status"),
    [
        (f"v{10**30}/", 404),
        ("replays/999/", 404),
        ("calibration/?risk=nan&confidence=95", 422),
        ("calibration/?risk=2&confidence=100", 422),
        ("calibration/?risk=2&confidence=95", 200),
    ],
)
def test_odd_addresses_get_a_clear_answer(application, admin, path, status):
    assert signed_in(admin).get(f"/policy/{path}").status_code == status


def test_a_diff_numbers_removed_lines_by_the_old_text_and_the_rest_by_the_new():
    (hunk,) = diff_hunks("a\nb\nc\n", "new\na\nc\n")
    assert [(line.change, line.number) for line in hunk] == [
        ("added", 1), ("same", 2), ("removed", 2), ("same", 3),
    ]  # fmt: skip
    assert diff_hunks("a\n", "a") == []


@pytest.mark.parametrize(
    "text",
    [
        HOLD,
        HOLD + "[thresholds]",
        "[thresholds] # ours\nuncertain = 0.3\n" + HOLD,
        "[thresholds]\n  accept=0.8 # measured\n" + HOLD,
        starter_policy().text,
    ],
)
def test_a_threshold_is_written_into_the_text_as_it_stands(text):
    edited = with_thresholds(text, accept=0.93)
    assert parse_policy(edited).thresholds.accept == 0.93
    assert edited.count("#") == text.count("#")


def test_an_inline_table_of_thresholds_gets_advice():
    with pytest.raises(InvalidInput, match=r"set accept = 0\.9 by hand"):
        with_thresholds("thresholds = {accept = 0.8}\n" + HOLD, accept=0.9)
