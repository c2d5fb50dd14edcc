"""The asyncio client. Its methods are those of `Client`, awaited."""

import asyncio
import inspect
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any, Self, TypeVar, Unpack

import httpx

from gate.client.calls import Calls, Flow
from gate.client.connection import Connection
from gate.client.payloads import evidence_body, jsonable, request_body
from gate.client.records import Action, Case, Evidence, Outcome, Rating
from gate.request import Passage, RequestFields

T = TypeVar("T")
Generate = Callable[[tuple[Passage, ...]], Awaitable[T] | T]


class AsyncClient:
    """Use one instance within one event loop. `generate` may be a plain or an async function."""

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
        self._http = httpx.AsyncClient(**self._calls.connection.httpx_options())

    async def guard(
        self,
        question: str,
        evidence: Evidence,
        generate: Generate[T],
        *,
        wait: float = 0,
        idempotency_key: str | None = None,
        **fields: Unpack[RequestFields],
    ) -> Outcome[T]:
        case = await self.submit(question, evidence, **fields)
        return await self.resume(case, generate, wait=wait, idempotency_key=idempotency_key)

    async def resume(
        self, case: Case | str, generate: Generate[T], *, wait: float = 0, idempotency_key: str | None = None
    ) -> Outcome[T]:
        outcome = await self.authorize(case, wait=wait, idempotency_key=idempotency_key)
        return await self.generate(outcome, generate)

    async def submit(self, question: str, evidence: Evidence, **fields: Unpack[RequestFields]) -> Case:
        return await self._run(self._calls.submit(request_body(question, evidence, fields)))

    async def authorize(
        self,
        case: Case | str,
        *,
        wait: float = 0,
        action: Action = "generate_answer",
        idempotency_key: str | None = None,
    ) -> Outcome[Any]:
        return await self._run(self._calls.authorize(case, wait, action, idempotency_key))

    async def generate(self, outcome: Outcome[Any], generate: Generate[T]) -> Outcome[T]:
        if not outcome.needs_generation:
            return outcome
        try:
            started = generate(outcome.passages)
            output: Any = await started if inspect.isawaitable(started) else started
            if outcome.needs_checking and isinstance(output, AsyncIterator):
                output = "".join([piece async for piece in output])
        except Exception as error:
            await self._run(self._calls.report_failure(outcome, error))
            raise
        return await self._run(self._calls.finish(outcome, output))

    async def get(self, request_id: str, *, wait: float = 0) -> Case:
        return await self._run(self._calls.get(request_id, wait))

    async def trace(self, request_id: str) -> list[dict[str, Any]]:
        return await self._run(self._calls.trace(request_id))

    async def observe(self, case: Case, evidence: Evidence) -> Case:
        body = {"cycle": case.cycle, "evidence": evidence_body(evidence)}
        return await self._run(self._calls.observe(case.request_id, body))

    async def receipt(self, request_id: str, text: str, model: str) -> Case:
        body = jsonable({"text": text, "model": model})
        return await self._run(self._calls.change(request_id, "/receipt", body))

    async def feedback(self, request_id: str, rating: Rating, comment: str = "") -> Case:
        body = jsonable({"rating": rating, "comment": comment or ""})
        return await self._run(self._calls.change(request_id, "/feedback", body))

    async def withdraw(self, request_id: str) -> Case:
        return await self._run(self._calls.change(request_id, "/withdraw", {}))

    async def preview(
        self, question: str, evidence: Evidence, **fields: Unpack[RequestFields]
    ) -> dict[str, Any]:
        return await self._run(self._calls.preview(request_body(question, evidence, fields)))

    async def close(self) -> None:
        await self._http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _run(self, flow: Flow[T]) -> T:
        reply: httpx.Response | httpx.RequestError | None = None
        while True:
            try:
                step = flow.send(reply)
            except StopIteration as finished:
                return finished.value  # type: ignore[no-any-return]
            if not isinstance(step, dict):
                await asyncio.sleep(step)
                continue
            try:
                reply = await self._http.request(**step)
            except httpx.RequestError as error:
                reply = error
