import csv
import io
import json
import uuid

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from reviews import clock
from reviews.ledger import export
from reviews.lifecycle.close import decline_case
from reviews.lifecycle.erase import erase_case
from reviews.lifecycle.observe import review_case
from reviews.models import Case, Event
from tests.support.fixtures import signed_in, use_policy
from tests.support.judge import KIND, UNSURE
from tests.support.samples import request_body

FIELDS = (
    "log_id,request_id,route_reason,judgment,confidence_level,rationale_summary,created_at,closed_at,"
    "terminal_reason,reason_code,user_query,trace_id,application,requester,context_stub,policy_version"
)


def download(person, name, query=""):
    response = signed_in(person).get(f"/cases/export/{name}/?{query}")
    assert response["Stopfirst-Format-Version"] == "1"
    return b"".join(response.streaming_content).decode()


def rows_of(person, name, query=""):
    return [json.loads(line) for line in download(person, name, query).splitlines()]


def test_each_judgment_is_a_row_with_a_stable_id(submit, operator, analyst):
    case = submit(UNSURE, requester={"id": "u1"}, context_stub={"tenant": "acme"}, conversation_id="chat-9")
    decline_case(case=case, person=operator, note="Not ours.")
    held, declined = rows = rows_of(analyst, "jsonl")
    assert ",".join(held) == FIELDS
    assert [row["reason_code"] for row in rows] == ["REVIEW.LOW_CONFIDENCE", "STOP.REVIEWER_DECLINED"]
    assert (held["requester"], held["context_stub"]) == ({"id": "u1"}, {"tenant": "acme"})
    assert (declined["terminal_reason"], declined["closed_at"]) == ("manual_close", declined["created_at"])
    assert held["log_id"] != declined["log_id"]

    first, second = rows_of(analyst, "ajt")
    assert first == {
        "timestamp": held["created_at"],
        "run_id": str(uuid.UUID(held["log_id"])),
        "model": f"{KIND}@1",
        "decision": "HOLD",
        "risk_level": "medium",
        "human_in_loop": False,
        "policy_version": case.policy_version.label,
        "app_version": export.__version__,
        "session_id": "chat-9",
    }
    assert (second["decision"], second["human_in_loop"]) == ("STOP", True)

    events = rows_of(analyst, "trace")
    assert [event["event"] for event in events] == list(
        Event.objects.order_by("seq").values_list("name", flat=True)
    )
    assert events[0].keys() == {"trace_id", "event", "timestamp", "data"}


def test_csv_keeps_every_script_and_runs_no_formula(submit, analyst):
    questions = ["退货期限？", "ما هي المدة؟", 'Leave 🎉, "quoted"\nand\u2028more?', "=1+1", "@SUM(A1)"]
    for question in questions:
        submit(f"{'Long. ' * 100}[answers]", user_query=question)
    content = download(analyst, "csv")
    assert content.startswith(f"\ufeff{FIELDS}\r\n")
    rows = list(csv.DictReader(io.StringIO(content[1:], newline="")))
    assert [row["user_query"] for row in rows] == [*questions[:3], "'=1+1", "'@SUM(A1)"]
    assert [row["user_query"] for row in rows_of(analyst, "jsonl")] == questions


def test_a_long_rationale_is_cut_to_256_characters(submit, analyst):
    submit(*({"text": f"It is {n}. [answers {n}]", "evidence_id": f"passage-{n}-" * 9} for n in range(6)))
    (row,) = rows_of(analyst, "jsonl")
    assert len(row["rationale_summary"]) == 256


def test_the_current_filter_applies(submit, analyst, operator):
    submit()
    stopped = submit(evidence=[])
    assert [row["request_id"] for row in rows_of(analyst, "jsonl", "range=7d&judgment=STOP")] == [
        stopped.request_id
    ]
    assert download(analyst, "csv", "to=2020-01-01") == f"\ufeff{FIELDS}\r\n"
    assert (
        "/cases/export/ajt/?judgment=STOP&amp;tz=UTC&amp;range=30d"
        in signed_in(analyst).get("/analytics/?judgment=STOP").text
    )
    assert signed_in(analyst).get("/cases/export/xml/").status_code == 404
    assert signed_in(operator).get("/cases/export/csv/").status_code == 403


@pytest.mark.parametrize("name", export.FORMATS)
def test_no_format_holds_pending_findings_or_erased_words(submit, operator, admin, name):
    use_policy("[review]\nreviewers = 2")
    pending, declined, erased = submit(UNSURE), submit(UNSURE), submit(evidence=[], user_query="A secret?")
    for case in (pending, declined):
        review_case(
            case=case, person=operator, data={"cycle": 1, "verdicts": {"E1": "ACCEPT"}, "note": "Hunch"}
        )
    decline_case(case=declined, person=admin, note="No.")
    erase_case(case=erased, person=admin)
    content = download(admin, name)
    assert str(erased.trace_id) in content
    assert not [word for word in ("Hunch", '"ACCEPT"', "secret") if word in content]


def test_an_export_reads_a_batch_at_a_time_and_ends_while_cases_arrive(
    submit, monkeypatch, django_assert_max_num_queries
):
    monkeypatch.setattr(export, "_BATCH", 2)
    with clock.fixed_at(clock.now()):
        expected = [submit().request_id for _ in range(7)]
    lines = export.export_lines(Case.objects.all(), "jsonl")
    with django_assert_max_num_queries(5):
        first = next(lines)
    submit()
    assert [json.loads(line)["request_id"] for line in (first, *lines)] == expected


@pytest.mark.server
def test_the_command_writes_what_its_filters_select(site):
    site.use_policy()
    bodies = [request_body(user_query="退货期限？", evidence=[]), request_body()]
    site.run("import", "-", "--app", "helpdesk", stdin="\n".join(map(json.dumps, bodies)))
    filters = (
        "--app",
        "helpdesk",
        "--judgment",
        "STOP",
        "--from",
        "2020-01-01",
        "--time-zone",
        "Asia/Kolkata",
    )
    (line,) = site.run("export", "--format", "jsonl", *filters).stdout.splitlines()
    assert json.loads(line)["user_query"] == "退货期限？"
    refused = site.run("export", "--format", "csv", "--app", "nobody", expect=2)
    assert (refused.stdout, "no application named nobody" in refused.stderr) == ("", True)


def test_a_list_can_be_exported_with_one_row_for_each_case(submit, operator, analyst):
    submit()
    review_case(case=submit(UNSURE), person=operator, data={"cycle": 1, "verdicts": {"E1": "ACCEPT"}})
    for query, judgments in (("", ["ALLOW", "HOLD", "ALLOW"]), ("&rows=latest", ["ALLOW", "ALLOW"])):
        assert [row["judgment"] for row in rows_of(analyst, "jsonl", f"judgment=ALLOW{query}")] == judgments


def compared(person, traditional, judgment):
    sides = {"traditional": traditional, "judgment": judgment}
    files = {side: SimpleUploadedFile(f"{side}.txt", text.encode()) for side, text in sides.items()}
    return signed_in(person).post("/compare/", files)


@pytest.mark.parametrize("name", ["csv", "jsonl"])
def test_compare_reads_an_export_and_its_own_report_and_invents_no_grades(submit, operator, analyst, name):
    review_case(
        case=submit(UNSURE, user_query="=A?"),
        person=operator,
        data={"cycle": 1, "verdicts": {"E1": "ACCEPT"}},
    )
    submit(evidence=[], user_query="B?")
    page = compared(analyst, "query,answered,correct\n=A?,1,1\nB?,1,0\n", download(analyst, name))
    comparison = page.context["comparison"]
    gated = comparison.judgment
    assert (gated.total, gated.answered, gated.stop_reasons) == (2, 1, {"STOP.EVIDENCE_MISSING": 1})
    assert (gated.precision_at_answer, gated.hallucination_rate) == (None, None)
    assert "With the gate: 1 answer, not graded. Without it: 1 wrong answer and 1 correct." in page.text
    report = b"".join(comparison.report()).decode()
    again = compared(analyst, report, report).context["comparison"]
    assert (again.traditional, again.judgment) == (comparison.traditional, gated)
