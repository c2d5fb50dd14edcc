"""Stop-First's judgment as a library. Importing it needs only the standard library."""

from gate.decision.boundary import BoundaryResult, boundary_gate
from gate.decision.decide import Decision
from gate.errors import InvalidInput, JudgeBusy, JudgeError
from gate.judging import judge_request
from gate.policy import Policy, parse_policy
from gate.version import __version__

__all__ = [
    "BoundaryResult",
    "Decision",
    "InvalidInput",
    "JudgeBusy",
    "JudgeError",
    "Policy",
    "__version__",
    "boundary_gate",
    "judge_request",
    "parse_policy",
]
