"""Check answers in a file against their evidence, with no server and no database."""

import argparse
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from gate.answers.checker import UNREADABLE
from gate.answers.contract import Contract, Prose, ReportedFailure, parse_submission
from gate.answers.final_judge import check_claims, is_supported
from gate.answers.result import Check
from gate.errors import InvalidInput, JudgeError
from gate.files import Record, RowError, evidence_columns, read_passages
from gate.policy.judge_settings import JudgeSettings
from gate.request import Passage
from reviews.management import console

_FILE_COLUMNS = evidence_columns(
    {"answer": ("claim", "response", "actual_output"), "user_query": ("query", "question"), "label": ()},
    required=["answer"],
)
_TABLE_COLUMNS = {"request_id": "Row", "supported": "Supported", "rationale": "Why"}


@dataclass(frozen=True, slots=True)
class _AnswerRow:
    record: Record
    name: str
    answer: Contract | Prose
    passages: tuple[Passage, ...]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="JSON, JSONL, CSV, TSV or xlsx; - for standard input")
    parser.add_argument("--policy", metavar="FILE", help="a policy whose llm judge settles doubtful claims")
    parser.add_argument("--json", action="store_true", help="print JSON lines on a terminal too")
    console.add_file_options(parser)
    parser.epilog = (
        "Rows have evidence, and an answer (or claim) that is prose or a contract. "
        "Exits 0 if every row is supported, 1 if any is not, and 2 if any could not be read."
    )


def run(args: argparse.Namespace) -> int:
    judge = console.open_policy(args.policy).judge if args.policy else None
    counts: Counter[str] = Counter()
    with (
        console.open_file(args.file, args) as file,
        console.results(_TABLE_COLUMNS, as_json=args.json) as emit,
        console.progress("Checking") as report,
    ):
        for done, row in enumerate(file.read(_FILE_COLUMNS, _read_row), 1):
            result = row if isinstance(row, RowError) else _checked(row, judge)
            if isinstance(result, RowError):
                console.note(f"{file.name}: {result}")
                counts["not read"] += 1
            else:
                emit(result)
                counts[_verdict(result)] += 1
            report(done, file.total)
    console.note(", ".join(f"{count:,} {name}" for name, count in sorted(counts.items())))
    return 2 if counts["not read"] else int(counts["supported"] != counts.total())


def _verdict(result: Mapping[str, Any]) -> str:
    if result["supported"]:
        return "supported"
    return "not checked" if result["fail_class"] == "infra_fail" else "unsupported"


def _read_row(record: Record) -> _AnswerRow:
    if "answer" not in record.values:
        raise InvalidInput("answer", "is required (or claim)")
    is_object = isinstance(cell := record.values["answer"], dict) or str(cell).lstrip().startswith("{")
    given = record.structure("answer") if is_object else record.text("answer")
    try:
        answer = parse_submission(given if isinstance(given, dict) else {"text": given})
    except InvalidInput as error:
        raise InvalidInput("answer", str(error) if isinstance(given, dict) else error.problem) from None
    if isinstance(answer, ReportedFailure):
        raise InvalidInput("answer", "must be prose or a contract")
    return _AnswerRow(record, record.text("request_id") or f"row-{record.row}", answer, read_passages(record))


def _checked(row: _AnswerRow, judge: JudgeSettings | None) -> dict[str, Any] | RowError:
    result: dict[str, Any] = {"request_id": row.name, "id": row.name, "supported": False}
    try:
        checks = check_claims(row.answer, row.passages, judge=judge)
    except InvalidInput as error:
        return row.record.refusal("answer", error.problem).error
    except JudgeError as error:
        failed = {"fail_class": "infra_fail", "fail_reason": error.fail_reason}
        return result | failed | {"rationale": f"Not checked: {error}", "claims": []}
    result["claims"] = [check.to_dict() for check in checks]
    if any(check.status == "unchecked" for check in checks):
        failed = {"fail_class": "infra_fail", "fail_reason": "UNSUPPORTED_LANGUAGE"}
        return result | failed | {"rationale": UNREADABLE}
    supported = is_supported(checks)
    return result | {
        "supported": supported,
        "fail_class": None if supported else "parse_fail",
        "fail_reason": None if supported else "VALIDATION_FAIL",
        "rationale": "Every claim is supported." if supported else _first_failure(checks),
    }


def _first_failure(checks: tuple[Check, ...]) -> str:
    failed = (f"“{check.text}” {check.explanation}" for check in checks if check.status == "unsupported")
    return next(failed, "The answer makes no claim that could be checked.")
