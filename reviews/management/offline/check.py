"""Judge the requests in a file, with no server and no database."""

import argparse
from collections import Counter

from gate import InvalidInput, JudgeError, Policy, judge_request
from gate.files import RequestRow, RowError, read_requests
from gate.judges import load_judge, warm_up
from gate.judges.protocol import Judge
from gate.policy import starter_policy
from reviews.management import console

_COLUMNS = {"request_id": "Request", "reason_code": "Judgment", "rationale": "Why"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    console.add_request_file_arguments(parser)
    parser.add_argument("--policy", metavar="FILE", help="a policy in TOML (default: the starter policy)")
    parser.add_argument("--json", action="store_true", help="print JSON lines on a terminal too")
    parser.epilog = "Exits 0 if every row is ALLOW, 1 if any is STOP or HOLD, and 2 if any could not be read."


def run(args: argparse.Namespace) -> int:
    policy = console.open_policy(args.policy) if args.policy else starter_policy()
    if not args.policy:
        console.note("No --policy given, so the starter policy applies.")
    judge = load_judge(policy.judge, policy.thresholds)
    counts: Counter[str] = Counter()
    unstated = 0
    with (
        console.open_file(args.file, args) as file,
        console.results(_COLUMNS, as_json=args.json) as emit,
        console.progress("Judging") as report,
    ):
        for done, row in enumerate(read_requests(file, permit=args.permit), 1):
            if done == 1:  # only now, so that a bad file is refused without a wait for the models
                _prepare(judge)
            result = row if isinstance(row, RowError) else _judged(row, policy, judge)
            if isinstance(result, RowError):
                console.note(f"{file.name}: {result}")
                counts["not read"] += 1
            else:
                emit(result)
                counts[str(result["judgment"])] += 1
            unstated += isinstance(row, RequestRow) and row.request.fields["permission_to_answer"] is None
            report(done, file.total)
    console.note(", ".join(f"{count:,} {name}" for name, count in sorted(counts.items())))
    if unstated:
        console.note(f"Rows that state no permission_to_answer: {unstated:,}. --permit states it for them.")
    return 2 if counts["not read"] else int(counts["ALLOW"] != counts.total())


def _prepare(judge: Judge) -> None:
    try:
        warm_up(judge)
    except JudgeError as error:
        console.note(f"The judge is unavailable, so no row can be allowed. {error}")


def _judged(row: RequestRow, policy: Policy, judge: Judge) -> dict[str, object] | RowError:
    try:
        policy.check_context(row.request)
    except InvalidInput as error:
        return row.record.refusal(error.field, error.problem).error
    return {"request_id": row.request.request_id, **judge_request(row.request, policy, judge).to_dict()}
