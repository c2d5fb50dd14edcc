"""Run the compliance checklist, and describe the set-up. Exits 1 if a check fails."""

import argparse
from dataclasses import asdict

from reviews.compliance.checks import ComplianceCheck, run_checks
from reviews.compliance.setup import describe_setup
from reviews.compliance.verifications import latest_report
from reviews.management.base import WorkspaceCommand
from reviews.management.console import print_json, printable

_MARKS = {"pass": "ok", "fail": "FAIL", "warning": "warn", "waiting": "wait"}


def _print(checks: list[ComplianceCheck], setup: dict[str, str]) -> None:
    lines = ["Compliance"]
    for check in checks:
        lines.append(f"  {_MARKS[check.status]:<5} {check.title}. {check.found}")
        if check.mend:
            lines.append(f"        -> {check.mend}")
    lines += ["", "Set-up", *(f"  {label:<18} {value}" for label, value in setup.items())]
    print(printable("\n".join(lines)))


class Command(WorkspaceCommand):
    help = __doc__

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument("--json", action="store_true", help="print one JSON object")

    def run(self, args: argparse.Namespace) -> int:
        checks, setup = run_checks(latest_report()), describe_setup()
        is_compliant = all(check.status != "fail" for check in checks)
        if args.json:
            described = {label.lower().replace(" ", "_"): value for label, value in setup.items()}
            listed = [asdict(check) for check in checks]
            print_json({"format_version": 1, "compliant": is_compliant, "checks": listed, "setup": described})
        else:
            _print(checks, setup)
        return 0 if is_compliant else 1
