"""Compare the outputs of an ungated system with those of a gated one."""

import argparse
from dataclasses import asdict
from pathlib import Path

from gate.errors import InvalidInput
from gate.evaluation.compare import Comparison, Metrics, Output, compare, read_outputs
from reviews.management import console

_FIGURES = (
    "total",
    "answer_rate",
    "precision_at_answer",
    "hallucination_rate",
    "wrong_but_answered",
    "stop_rate",
    "ungraded",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--traditional", metavar="FILE", required=True, help="the ungated system's outputs")
    parser.add_argument("--judgment", metavar="FILE", required=True, help="the gated system's outputs")
    parser.add_argument("--out", metavar="FILE", type=Path, help="write a CSV with one row for each pair")
    parser.add_argument("--json", action="store_true", help="print the figures as one JSON object")
    console.add_encoding_option(parser)
    parser.epilog = (
        "Rows have query and answered, and may have answer, correct (1/0), hallucination (1/0) and "
        "stop_reason. Files may be JSON, JSONL, CSV, TSV or xlsx."
    )


def run(args: argparse.Namespace) -> int:
    if args.traditional == args.judgment == "-":
        raise InvalidInput("--judgment", "cannot be standard input as well as --traditional")
    comparison = compare(_read("traditional", args), _read("judgment", args))
    if args.out:
        _write_report(comparison, args.out, [Path(args.traditional), Path(args.judgment)])
    unpaired = {"traditional": comparison.only_traditional, "judgment": comparison.only_judgment}
    if args.json:
        sides = {"traditional": asdict(comparison.traditional), "judgment": asdict(comparison.judgment)}
        console.print_json({"format_version": 1, **sides, "unpaired": unpaired})
        return 0
    _print_figures({"traditional": comparison.traditional, "judgment": comparison.judgment})
    for side, queries in unpaired.items():
        if queries:
            print(
                f"\nOnly in the {side} file, with no partner, and left out of the figures: {len(queries):,}"
            )
            print("\n".join(f"  {_one_line(query)}" for query in queries))
    return 0


def _read(side: str, args: argparse.Namespace) -> list[Output]:
    with console.open_file(getattr(args, side), args) as file:
        return read_outputs(file, side)


def _write_report(comparison: Comparison, path: Path, inputs: list[Path]) -> None:
    try:
        if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            raise InvalidInput("--out", f"{path} is one of the two input files")
        path.write_bytes(b"".join(comparison.report()))
    except OSError as error:
        raise InvalidInput("--out", f"{path} cannot be written: {error.strerror}") from None
    console.note(f"Wrote {len(comparison.pairs):,} pairs to {path}.")


def _print_figures(sides: dict[str, Metrics]) -> None:
    def shown(metrics: Metrics, name: str) -> object:
        value = None if name == "wrong_but_answered" and metrics.lacks_grades else getattr(metrics, name)
        return value if value is not None else "not graded" if metrics.answered else "n/a"

    console.print_table(
        ["", *sides], [[name, *(shown(m, name) for m in sides.values())] for name in _FIGURES]
    )
    print("\nstop_reasons")
    for side, metrics in sides.items():
        reasons = ", ".join(
            f"{_one_line(reason)}: {count:,}" for reason, count in metrics.stop_reasons.items()
        )
        print(f"  {side}: {reasons or 'none'}")
    if any(metrics.ungraded for metrics in sides.values()):
        print("\nAn ungraded answer counts as answered, and as neither correct nor wrong.")


def _one_line(text: str) -> str:
    return console.printable(" ".join(text.split()))
