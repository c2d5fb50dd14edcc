"""Score the whole gate on labelled rows: wrong ALLOW, wrong STOP, held and answerable allowed."""

import argparse
from pathlib import Path

from gate import InvalidInput, JudgeError, Policy, judge_request
from gate.evaluation.labels import Label, read_label
from gate.evaluation.plot import plot_as_html, plot_as_text
from gate.evaluation.report import EvalReport, build_report
from gate.evaluation.scoring import SUFFICIENCY_FIGURES, Figures, Scored, reason_counts
from gate.files import RowError, read_requests
from gate.judges import load_judge, warm_up
from gate.policy import starter_policy
from gate.request import Request
from gate.text.phrases import excerpt
from reviews.management import console

_TITLES = {
    "wrong_allow": "wrong ALLOW",
    "wrong_stop": "wrong STOP",
    "conflicts_stopped": "  stopped",
    "false_conflicts_stopped": "  stopped",
    "false_conflicts_reviewed": "  reviewed",
    "decision_requests_stopped": "decisions stopped",
    "questions_stopped_as_decisions": "others stopped",
    "questions_reviewed_as_decisions": "others reviewed",
}

_SUFFICIENCY_TITLES = ("wrong ALLOW", "wrong STOP", "held", "answerable allowed")

Labelled = dict[str, list[tuple[Request, Label]]]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", help="rows as for check, each with a label")
    parser.add_argument("--policy", metavar="FILE", help="a policy in TOML (default: the starter policy)")
    parser.add_argument(
        "--permit", action="store_true", help="always on: rows that state no permission get it"
    )
    parser.add_argument(
        "--misses", metavar="N", type=int, default=10, help="how many misses to list (default: 10)"
    )
    parser.add_argument("--plot", metavar="FILE", type=Path, help="also write the plot as an HTML page")
    parser.add_argument("--json", action="store_true", help="print the report as one JSON object")
    console.add_file_options(parser)
    parser.epilog = (
        "A label is answerable, unanswerable, conflicting, consistent, decision_request or informational, "
        "or a list of the judgments or reason codes that would be right. "
        "Exits 1 if the judge failed on any row, and 2 if any row could not be read."
    )


def run(args: argparse.Namespace) -> int:
    if args.misses < 0:
        raise InvalidInput("--misses", "must be 0 or more")
    if args.plot and (args.plot.suffix.lower() not in (".html", ".htm") or not args.plot.parent.is_dir()):
        raise InvalidInput("--plot", "must name an .html file in a folder that exists")
    policy = console.open_policy(args.policy) if args.policy else starter_policy()
    labelled, refused = _read_files(args, policy)
    try:
        warm_up(load_judge(policy.judge, policy.thresholds))
    except JudgeError as error:
        console.note(f"The judge is unavailable, so there is nothing to score. {error}")
        return 1
    report = build_report(_judge(labelled, policy), policy, args.misses)
    if args.json:
        console.print_json(report.to_dict())
    else:
        _print_figures(report)
        _print_hints(report)
        _print_details(report)
    if args.plot:
        _write_plot(report, args.plot)
    if failed := sum(row.decision.facts.failure is not None for row in report.rows):
        console.note(f"The judge failed on {failed:,} of the rows, which count as held.")
    return 2 if refused else int(failed > 0)


def _read_files(args: argparse.Namespace, policy: Policy) -> tuple[Labelled, int]:
    """All of them first, so that a bad file shows before the long wait."""
    labelled: Labelled = {}
    refused = 0
    paths = list(dict.fromkeys(args.files))
    for path in paths:
        rows = []
        with console.open_file(path, args) as file:
            for row in read_requests(file, permit=True):
                if not isinstance(row, RowError):
                    try:
                        policy.check_context(row.request)
                        rows.append((row.request, read_label(row.record.items("label"))))
                        continue
                    except InvalidInput as error:
                        row = row.record.refusal(error.field, error.problem).error
                console.note(f"{file.name}: {row}")
                refused += 1
        if not rows:
            raise InvalidInput(path, "has no labelled row to score")
        name = Path(path).name
        labelled[name if [Path(other).name for other in paths].count(name) == 1 else path] = rows
    return labelled, refused


def _judge(labelled: Labelled, policy: Policy) -> dict[str, list[Scored]]:
    sets: dict[str, list[Scored]] = {name: [] for name in labelled}
    work = [(name, request, label) for name, rows in labelled.items() for request, label in rows]
    with console.progress("Judging") as report:
        for done, (name, request, label) in enumerate(work, 1):
            sets[name].append(Scored(request, label, judge_request(request, policy)))
            report(done, len(work))
    return sets


def _print_figures(report: EvalReport) -> None:
    groups = dict(report.figures)
    if len(report.mean_of) > 1:
        groups[f"mean of {len(report.mean_of)} sets"] = report.mean
    rows = [
        (
            "" if place else name,
            _TITLES.get(figure, figure.replace("_", " ")),
            f"{rate.share:.1%}",
            f"{rate.low * 100:.1f}-{rate.high:.1%}",
            f"{rate.count}/{rate.total}",
        )
        for name, figures in groups.items()
        for place, (figure, rate) in enumerate(figures.items())
    ]
    title = f"The {report.policy.judge.kind} judge, policy {report.policy.version}"
    console.print_table(("File", "Figure", "Share", "95% interval", "Rows"), rows, title=title)


def _shares(figures: Figures) -> list[str]:
    return [f"{figures[name].share:.1%}" if name in figures else "" for name in SUFFICIENCY_FIGURES]


def _print_hints(report: EvalReport) -> None:
    hints = {hint: figures for hint, figures in report.by_hint.items() if "held" in figures}
    if hints:
        print()
        rows = [(hint, figures["held"].total, *_shares(figures)) for hint, figures in hints.items()]
        console.print_table(("Hint", "Rows", *_SUFFICIENCY_TITLES), rows, title="By intent_hint")


def _print_details(report: EvalReport) -> None:
    counts = reason_counts(report.rows)
    labels = sorted({label for counted in counts.values() for label in counted})
    print()
    table = [(code, *(counted[label] for label in labels)) for code, counted in counts.items()]
    console.print_table(("Reason code", *labels), table, title="Reason codes by label")
    if report.misses:
        print("\nWorst misses")
    for row in report.misses:
        print(
            console.printable(
                f"{row.request.request_id}: {row.decision.reason_code}, labelled {', '.join(row.label)}"
            )
        )
        print(console.printable(f"    {excerpt(row.request.user_query)}\n    {row.decision.rationale}"))
    if report.points:
        print("", *plot_as_text(report.points), "", sep="\n")
        points = [
            (
                f"{point.uncertain:g}",
                f"{point.accept:g}",
                *_shares(point.figures),
                "this policy" if point.is_current else "",
            )
            for point in report.points
        ]
        headings = ("uncertain", "accept", *_SUFFICIENCY_TITLES, "")
        console.print_table(headings, points, title="With other [thresholds]")


def _write_plot(report: EvalReport, path: Path) -> None:
    if not report.points:
        raise InvalidInput("--plot", "needs rows labelled answerable or unanswerable")
    try:
        path.write_text(plot_as_html(report.points), encoding="utf-8")
    except OSError as error:
        raise InvalidInput("--plot", f"could not be written: {error.strerror}") from None
    console.note(f"Wrote {path}")
