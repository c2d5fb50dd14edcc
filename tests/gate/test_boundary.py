import subprocess
import sys
from pathlib import Path

import pytest

from gate import boundary_gate


@pytest.mark.parametrize(
    ("docs", "permission", "decision_request", "adapter", "result"),
    [
        (True, False, False, None, "STOP.PERMISSION_MISSING"),
        (False, True, False, None, "STOP.EVIDENCE_MISSING"),
        (True, True, True, None, "STOP.DECISION_AUTOMATION_BLOCKED"),
        (True, False, False, "ALLOW", "STOP.PERMISSION_MISSING"),
        (True, True, False, "STOP", "ALLOW"),
        (True, "no", False, None, "STOP.PERMISSION_MISSING"),
    ],
)
def test_boundary_scenarios(docs, permission, decision_request, adapter, result):
    outcome = boundary_gate(docs, permission, decision_request, adapter_suggestion=adapter)
    assert (outcome.decision, outcome.reason) == (result.partition(".")[0], result)
    assert outcome.explanation
    assert outcome.next_actions


def test_the_module_runs_with_nothing_installed():
    without_site_packages = [sys.executable, "-S", "-m", "gate"]
    shown = subprocess.run(
        without_site_packages, cwd=Path(__file__).parents[2], capture_output=True, text=True
    )
    assert shown.returncode == 0, shown.stderr
    assert shown.stdout.index("=> STOP") < shown.stdout.index("=> ALLOW")
    assert shown.stdout.count("FINAL_DECISION") == 2
