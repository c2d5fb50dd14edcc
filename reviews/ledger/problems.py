from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """What verification found. `subject` is a case's request_id, a policy version, or a number."""

    kind: str  # "case", "policy", "admin log entry" or "checkpoint"
    subject: str
    fault: str
    application: str = ""
    trace_id: str = ""

    def __str__(self) -> str:
        owner = f" of {self.application}" if self.application else ""
        return f"{self.kind} {self.subject}{owner}: {self.fault}"
