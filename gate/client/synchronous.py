"""The blocking client. One instance can be shared between threads."""

import ssl
import time
from collections.abc import Callable
from typing import Any, Self, TypeVar, Unpack

import httpx

from gate.client.asynchronous import AsyncClient
from gate.client.calls import Calls, Flow
from gate.client.connection import Connection
from gate.client.payloads import evidence_body, jsonable, request_body
from gate.client.records import Action, Case, Evidence, Outcome, Rating
from gate.client.tap import PreviewTap
from gate.request import Passage, RequestFields

T = TypeVar("T")


class Client:
    """`url` and `key` default to STOPFIRST_URL and STOPFIRST_API_KEY. `timeout` is seconds per attempt."""

    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 60,
        retries: int = 3,
        tls: ssl.SSLContext | None = None,
        proxy: str | None = None,
    ) -> None:
        self._calls = Calls(Connection.resolve(url, key, timeout, retries, tls, proxy))
        self._http = httpx.Client(**self._calls.connection.httpx_options())
        self.tap = PreviewTap(lambda body: self._run(self._calls.preview(body)))

    def guard(
        self,
        question: str,
        evidence: Evidence,
        generate: Callable[[tuple[Passage, ...]], T],
        *,
        wait: float = 0,
        idempotency_key: str | None = None,
        **fields: Unpack[RequestFields],
    ) -> Outcome[T]:
        """Submit, wait up to `wait` seconds on a hold, consume, and only then call `generate`.

        `generate` gets the accepted passages. STOP and HOLD are returned; an unreachable gate raises.
        """
        case = self.submit(question, evidence, **fields)
        return self.resume(case, generate, wait=wait, idempotency_key=idempotency_key)

    def resume(
        self,
        case: Case | str,
        generate: Callable[[tuple[Passage, ...]], T],
        *,
        wait: float = 0,
        idempotency_key: str | None = None,
    ) -> Outcome[T]:
        """`guard` for a case, or a request id, that was submitted earlier."""
        outcome = self.authorize(case, wait=wait, idempotency_key=idempotency_key)
        return self.generate(outcome, generate)

    def submit(self, question: str, evidence: Evidence, **fields: Unpack[RequestFields]) -> Case:
        """Have a request judged. Repeating the same request gives its case as it now stands."""
        return self._run(self._calls.submit(request_body(question, evidence, fields)))

    def authorize(
        self,
        case: Case | str,
        *,
        wait: float = 0,
        action: Action = "generate_answer",
        idempotency_key: str | None = None,
    ) -> Outcome[Any]:
        """Wait up to `wait` seconds on a hold, and consume the ALLOW if there is one."""
        return self._run(self._calls.authorize(case, wait, action, idempotency_key))

    def generate(self, outcome: Outcome[Any], generate: Callable[[tuple[Passage, ...]], T]) -> Outcome[T]:
        """Call `generate` if `authorize` allowed it, and have its answer checked if the policy asks."""
        if not outcome.needs_generation:
            return outcome
        try:
            output = generate(outcome.passages)
        except Exception as error:
            self._run(self._calls.report_failure(outcome, error))
            raise
        return self._run(self._calls.finish(outcome, output))

    def get(self, request_id: str, *, wait: float = 0) -> Case:
        return self._run(self._calls.get(request_id, wait))

    def trace(self, request_id: str) -> list[dict[str, Any]]:
        return self._run(self._calls.trace(request_id))

    def observe(self, case: Case, evidence: Evidence) -> Case:
        """Add passages to a held case, which the gate then judges again."""
        body = {"cycle": case.cycle, "evidence": evidence_body(evidence)}
        return self._run(self._calls.observe(case.request_id, body))

    def receipt(self, request_id: str, text: str, model: str) -> Case:
        """Record what the application said. It is marked unverified."""
        return self._run(self._calls.change(request_id, "/receipt", jsonable({"text": text, "model": model})))

    def feedback(self, request_id: str, rating: Rating, comment: str = "") -> Case:
        """Pass on the asker's rating, in any state. A bad one puts the case first among the spot checks."""
        body = jsonable({"rating": rating, "comment": comment or ""})
        return self._run(self._calls.change(request_id, "/feedback", body))

    def withdraw(self, request_id: str) -> Case:
        return self._run(self._calls.change(request_id, "/withdraw", {}))

    def preview(self, question: str, evidence: Evidence, **fields: Unpack[RequestFields]) -> dict[str, Any]:
        """What the gate would say, as `would_reason_code`. It authorises nothing."""
        return self._run(self._calls.preview(request_body(question, evidence, fields)))

    def preview_later(self, question: str, evidence: Evidence, **fields: Unpack[RequestFields]) -> None:
        """Record a preview in the background. Never blocks and never raises."""
        self.tap.offer(lambda: request_body(question, evidence, fields))

    def to_async(self) -> AsyncClient:
        """A new asynchronous client with the same settings."""
        to = self._calls.connection
        return AsyncClient(to.url, to.key, timeout=to.timeout, retries=to.retries, tls=to.tls, proxy=to.proxy)

    def close(self) -> None:
        self.tap.flush()
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _run(self, flow: Flow[T]) -> T:
        reply: httpx.Response | httpx.RequestError | None = None
        while True:
            try:
                step = flow.send(reply)
            except StopIteration as finished:
                return finished.value  # type: ignore[no-any-return]
            if not isinstance(step, dict):
                time.sleep(step)
                continue
            try:
                reply = self._http.request(**step)
            except httpx.RequestError as error:
                reply = error
