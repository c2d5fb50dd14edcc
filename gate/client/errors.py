"""What the client raises. STOP and HOLD are not among these: they are results."""

from collections.abc import Mapping
from typing import Any


class GateError(Exception):
    """The gate gave no usable reply. Nothing may be generated."""


class GateUnavailable(GateError):
    """The gate could not be reached, or kept failing. It may still have recorded the call.

    Repeat the call with `request_id`, and with `idempotency_key` if it has one, to go on safely.
    """

    def __init__(self, message: str, request_id: str = "", idempotency_key: str | None = None) -> None:
        super().__init__(message)
        self.request_id = request_id
        self.idempotency_key = idempotency_key


class GateRefused(GateError):
    """The gate refused the call itself, as for a wrong key or a bad field. `problem` is its reply."""

    def __init__(self, status: int, problem: Mapping[str, Any]) -> None:
        super().__init__(status, problem)
        self.status = status
        self.problem = problem
        self.code: str | None = problem.get("code")
        self.field: str | None = problem.get("field")

    def __str__(self) -> str:
        text = f"{self.status}: {self.problem.get('detail') or self.problem.get('title')}"
        if self.status == 413 or ".metadata" in (self.field or ""):
            return f"{text.rstrip('.')}. With an adapter, list the metadata to send in metadata_keys=[...]."
        return text


class InvalidWebhook(GateError):
    """A delivery that is not signed with the secret, is too old, or is not the gate's."""
