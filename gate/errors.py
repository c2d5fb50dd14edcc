"""The ways the gate refuses input or fails."""

from typing import Literal

FailClass = Literal["infra_fail", "parse_fail"]

FAIL_CLASSES: dict[str, FailClass] = {
    "TIMEOUT": "infra_fail",
    "TRANSPORT_ERROR": "infra_fail",
    "JUDGE_ERROR": "infra_fail",
    "UNSUPPORTED_LANGUAGE": "infra_fail",
    "SCHEMA_ERROR": "parse_fail",
    "VALIDATION_FAIL": "parse_fail",
    "LOW_EVIDENCE_UTILIZATION": "parse_fail",
}


class InvalidInput(ValueError):
    """Input that breaks the contract. `field` is a path such as `evidence[2].text`."""

    def __init__(self, field: str, problem: str) -> None:
        super().__init__(f"{field}: {problem}" if field else problem)
        self.field = field
        self.problem = problem


class JudgeError(Exception):
    """A judge or model failed. The message is recorded and logged, so it must quote no user text."""

    def __init__(self, message: str, fail_reason: str = "JUDGE_ERROR") -> None:
        super().__init__(message)
        self.fail_reason = fail_reason
        self.fail_class = FAIL_CLASSES[fail_reason]


class JudgeBusy(Exception):
    """Too many requests wait for the models. Nothing was judged; the caller should retry."""

    retry_after_seconds = 2
