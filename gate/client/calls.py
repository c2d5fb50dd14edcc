"""Each API call, written once for both clients.

A flow yields what it needs done, a `Send` or seconds to sleep, and gets back the response or failure.
"""

import random
import time
import uuid
from collections.abc import Generator, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar
from urllib.parse import quote

import httpx

from gate.client.connection import Connection
from gate.client.errors import GateError, GateRefused, GateUnavailable
from gate.client.payloads import answer_body
from gate.client.records import Action, Case, Outcome
from gate.client.spans import JudgmentSpan
from gate.request import PASSAGE_FIELDS, parse_passages

T = TypeVar("T")

Send = dict[str, Any]
"""Keyword arguments for httpx's `request`."""
Flow = Generator[Send | float, httpx.Response | httpx.RequestError | None, T]

_LONGEST_POLL_SECONDS = 30
_SHORTEST_POLL_SECONDS = 0.5
_LONGEST_PAUSE_SECONDS = 30
_CONNECT_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Calls:
    connection: Connection

    def submit(self, body: dict[str, Any]) -> Flow[Case]:
        return self._traced("submit", self._submit(body))

    def observe(self, request_id: str, body: Mapping[str, Any]) -> Flow[Case]:
        return self._traced("observe", self.change(request_id, "/observations", body))

    def _submit(self, body: dict[str, Any]) -> Flow[Case]:
        try:
            return Case.from_reply((yield from self._call("POST", "/requests", body["request_id"], body)))
        except GateRefused as refusal:
            if refusal.status != 409 or not refusal.problem.get("case"):
                raise
            return Case.from_reply(refusal.problem["case"])

    def preview(self, body: dict[str, Any]) -> Flow[dict[str, Any]]:
        return (yield from self._call("POST", "/previews", body["request_id"], body))

    def get(self, request_id: str, wait: float = 0) -> Flow[Case]:
        deadline = time.monotonic() + wait
        while True:
            started = time.monotonic()
            poll = int(max(0, min(deadline - started, _LONGEST_POLL_SECONDS)))
            case = Case.from_reply((yield from self._call("GET", _path(request_id), request_id, poll=poll)))
            now = time.monotonic()
            if case.state != "HELD" or now >= deadline:
                return case
            # A busy server may answer a poll at once.
            yield max(0.0, min(deadline, started + _SHORTEST_POLL_SECONDS) - now)

    def trace(self, request_id: str) -> Flow[list[dict[str, Any]]]:
        reply = yield from self._call("GET", _path(request_id, "/trace"), request_id)
        return list(reply["events"])

    def change(self, request_id: str, route: str, body: Mapping[str, Any]) -> Flow[Case]:
        """A call that the gate takes once. Its refusal after a lost reply means "look at the case"."""
        try:
            return Case.from_reply(
                (yield from self._call("POST", _path(request_id, route), request_id, body))
            )
        except _RefusedOnRetry:
            return (yield from self.get(request_id))

    def authorize(self, case: Case | str, wait: float, action: Action, key: str | None) -> Flow[Outcome[Any]]:
        if isinstance(case, str):
            case = yield from self._traced("resume", self.get(case, wait), after_cycle=1)
        elif case.state == "HELD":
            case = yield from self._traced("resume", self.get(case.request_id, wait), after_cycle=case.cycle)
        # With the caller's own key, a spent ALLOW may be one whose reply that caller lost.
        if case.state != "ALLOWED" and not (key and case.judgment == "ALLOW"):
            return Outcome(case)
        path = _path(case.request_id, "/consume")
        try:
            reply = yield from self._call(
                "POST", path, case.request_id, {"action": action}, key=key or str(uuid.uuid4())
            )
        except GateRefused as refusal:
            if refusal.status != 409:
                raise
            return Outcome((yield from self.get(case.request_id)))
        return _granted(reply, action)

    def finish(self, outcome: Outcome[Any], output: T) -> Flow[Outcome[T]]:
        if not outcome.needs_generation:
            raise ValueError("This outcome does not authorise generating an answer")
        if not outcome.needs_checking:
            return replace(outcome, answer=output)
        posting = self.change(outcome.case.request_id, "/answer", answer_body(output))
        case = yield from self._traced("check_answer", posting)
        if case.answer is None:
            return Outcome(case)
        return replace(outcome, case=case, answer=case.answer)

    def report_failure(self, outcome: Outcome[Any], error: Exception) -> Flow[None]:
        """Close a case that waits for an answer which will not come. If this fails, its deadline will."""
        if outcome.needs_checking:
            reason = "TIMEOUT" if "timeout" in type(error).__name__.lower() else "TRANSPORT_ERROR"
            try:
                yield from self.change(outcome.case.request_id, "/answer", {"fail_reason": reason})
            except GateError as unreported:
                error.add_note(f"The gate could not be told of this failure: {unreported}")

    def _traced(self, operation: str, flow: Flow[Case], after_cycle: int = 0) -> Flow[Case]:
        """Record a span for the flow's judgment, unless its cycle was already reported."""
        span = JudgmentSpan(operation, self.connection.url)
        try:
            case = yield from flow
        except GateError as error:
            span.record_failure(error)
            raise
        if case.cycle > after_cycle:
            span.record(case)
        return case

    def _call(
        self,
        method: str,
        path: str,
        request_id: str,
        body: object = None,
        *,
        key: str | None = None,
        poll: int = 0,
    ) -> Flow[dict[str, Any]]:
        seconds = self.connection.timeout
        send = {
            "method": method,
            "url": path,
            "json": body,
            "params": {"wait": poll} if poll else None,
            "headers": {"Idempotency-Key": key} if key else None,
            "timeout": httpx.Timeout(seconds + poll, connect=min(seconds, _CONNECT_SECONDS)),
        }
        maybe_taken = False
        for attempt in range(self.connection.retries + 1):
            reply = yield send
            if isinstance(reply, httpx.Response) and reply.status_code < 500 and reply.status_code != 429:
                return _read(reply, maybe_taken)
            maybe_taken = maybe_taken or not _surely_not_taken(reply)
            if attempt < self.connection.retries:
                yield _pause(reply, attempt)
        cause = f"HTTP {reply.status_code}" if isinstance(reply, httpx.Response) else repr(reply)
        raise GateUnavailable(f"The gate at {self.connection.url} is unavailable: {cause}", request_id, key)


class _RefusedOnRetry(GateRefused):
    """A 409 after an attempt that may have gone through."""


def _path(request_id: str, route: str = "") -> str:
    return f"/requests/{quote(request_id, safe='')}{route}"


def _surely_not_taken(reply: object) -> bool:
    if isinstance(reply, httpx.Response):
        return reply.status_code == 429 or "Retry-After" in reply.headers
    return isinstance(reply, httpx.ConnectError | httpx.ConnectTimeout)


def _pause(reply: object, attempt: int) -> float:
    asked = reply.headers.get("Retry-After", "") if isinstance(reply, httpx.Response) else ""
    backoff = 0.25 * 2.0 ** min(attempt, 8) * random.uniform(0.75, 1.25)
    return min(_LONGEST_PAUSE_SECONDS, max(backoff, int(asked) if asked.isdecimal() else 0))


def _read(response: httpx.Response, maybe_taken: bool) -> dict[str, Any]:
    try:
        body = response.json()
    except ValueError:
        body = None
    if response.status_code in (200, 201) and isinstance(body, dict):
        return body
    if response.status_code < 400:
        raise GateError(
            f"{response.url} gave HTTP {response.status_code} and no result; check the gate's address"
        )
    problem = body if isinstance(body, dict) else {"title": response.reason_phrase}
    refusal = _RefusedOnRetry if maybe_taken and response.status_code == 409 else GateRefused
    raise refusal(response.status_code, problem)


def _granted(reply: dict[str, Any], action: Action) -> Outcome[Any]:
    case = Case.from_reply(reply.get("case"))
    # The gate may have rejected an answer of its own, and a repeated consume may find the case closed since.
    if case.state != "ANSWERING" and case.terminal_reason != "downstream_action":
        return Outcome(case)
    try:
        known = [{key: item[key] for key in PASSAGE_FIELDS if key in item} for item in reply["evidence"]]
        return Outcome(case, True, parse_passages(known), reply.get("proof_packet"), case.answer, action)
    except (KeyError, TypeError, ValueError):
        raise GateError("The reply to consume has no readable evidence") from None
