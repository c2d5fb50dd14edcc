"""An OpenTelemetry span for each judgment, where the application has OpenTelemetry installed.

Spans hold codes and a link to the case. They hold no question, passage, rationale or `request_id`.
"""

import time
from importlib.util import find_spec

import httpx

from gate.client.records import Case
from gate.version import __version__

# Other distributions share the `opentelemetry` namespace, so the API's own module is looked for too.
_INSTALLED = bool(find_spec("opentelemetry") and find_spec("opentelemetry.trace"))
if _INSTALLED:
    from opentelemetry import trace

_CASE_FIELDS = (
    "judgment",
    "reason_code",
    "state",
    "cycle",
    "trace_id",
    "policy_version",
    "queue",
    "fail_reason",
)


class JudgmentSpan:
    """Starts when it is made, and is exported only if it is recorded."""

    def __init__(self, operation: str, gate_url: str) -> None:
        self._operation, self._gate_url = operation, gate_url
        self._started = time.time_ns()

    def record(self, case: Case) -> None:
        """A STOP is a correct result, so no judgment marks the span as an error."""
        if _INSTALLED:
            site = httpx.URL(self._gate_url).copy_with(userinfo=b"")
            stated = {name: value for name in _CASE_FIELDS if (value := getattr(case, name)) is not None}
            stated["case_url"] = f"{site}/cases/{case.trace_id}/"
            self._start({f"stopfirst.{name}": value for name, value in stated.items()}).end()

    def record_failure(self, error: Exception) -> None:
        """Only the error's type is kept, because its message may quote the request."""
        if _INSTALLED:
            span = self._start({"error.type": type(error).__name__})
            span.set_status(trace.StatusCode.ERROR)
            span.end()

    def _start(self, attributes: dict[str, str | int]) -> "trace.Span":
        return trace.get_tracer("stopfirst", __version__).start_span(
            f"stopfirst.{self._operation}",
            kind=trace.SpanKind.CLIENT,
            attributes={"openinference.span.kind": "GUARDRAIL", **attributes},
            start_time=self._started,
        )
