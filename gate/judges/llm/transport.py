"""HTTP to the model server: its key, certificate authority and proxy, `Retry-After`, and its errors."""

import json
import os
import re
import ssl
import time
from email.utils import parsedate_to_datetime
from functools import lru_cache
from typing import Any

import httpx

from gate.errors import JudgeError

_LARGEST_REPLY = 1024 * 1024
_LONGEST_REASON = 300
_QUOTATION_CHARS = 24
_LONGEST_PAUSE_SECONDS = 10
_ATTEMPTS = 3
_STATUS_ADVICE = {
    401: " Check STOPFIRST_LLM_API_KEY.",
    403: " Check STOPFIRST_LLM_API_KEY.",
    404: " Check judge.url and judge.model.",
    407: " Check STOPFIRST_LLM_PROXY.",
}


class ServerRefused(JudgeError):
    def __init__(self, status: int, reason: str) -> None:
        said = f": {reason.rstrip('.')}" if reason else ""
        advice = _STATUS_ADVICE.get(status, "")
        super().__init__(f"The model server replied with HTTP {status}{said}.{advice}", "TRANSPORT_ERROR")
        self.status, self.reason = status, reason


def post(url: str, body: dict[str, Any], give_up: float) -> bytes:
    """The body of a 200. `give_up` is on the monotonic clock."""
    key = _setting("API_KEY")
    if not re.fullmatch(r"[!-~]*", key):
        raise JudgeError("STOPFIRST_LLM_API_KEY holds characters that no key has.")
    headers = {"Authorization": f"Bearer {key}"} if key else {}
    if key and "api-version=" in url:
        headers["api-key"] = key  # Azure's dated API takes a key only in this header
    attempts = 0
    while True:
        response, received = _send(url, body, headers, give_up)
        attempts += 1
        if response.status_code == 200:
            return received
        pause = _retry_after(response)
        if pause is None or attempts == _ATTEMPTS or time.monotonic() + pause >= give_up:
            raise ServerRefused(response.status_code, _reason(received, key, body["messages"][-1]["content"]))
        time.sleep(pause)


def _setting(name: str) -> str:
    return os.environ.get(f"STOPFIRST_LLM_{name}", "").strip()


@lru_cache(maxsize=2)
def _client(ca_file: str, proxy: str) -> httpx.Client:
    tls = httpx.create_ssl_context(trust_env=False)
    try:
        if ca_file:
            tls.load_verify_locations(ca_file)
    except OSError:
        raise JudgeError("STOPFIRST_LLM_CA_FILE must name a readable file of PEM certificates.") from None
    try:
        via = httpx.Proxy(proxy, ssl_context=tls if proxy.startswith("https:") else None) if proxy else None
        return httpx.Client(verify=tls, proxy=via, trust_env=False)
    except (ValueError, ImportError, httpx.InvalidURL):
        raise JudgeError("STOPFIRST_LLM_PROXY must be an address such as http://proxy:3128.") from None


def _send(
    url: str, body: dict[str, Any], headers: dict[str, str], give_up: float
) -> tuple[httpx.Response, bytes]:
    client = _client(_setting("CA_FILE"), _setting("PROXY"))
    seconds = max(give_up - time.monotonic(), 0.001)
    received = bytearray()
    try:
        with client.stream("POST", url, json=body, headers=headers, timeout=seconds) as response:
            for chunk in response.iter_bytes():
                received += chunk
                if time.monotonic() > give_up:
                    raise httpx.ReadTimeout("The reply only trickled in.")
                if len(received) > _LARGEST_REPLY:
                    raise JudgeError("The model's reply is larger than 1 MB.", "SCHEMA_ERROR")
    except httpx.TimeoutException as error:
        raise JudgeError("The model server did not answer within judge.timeout.", "TIMEOUT") from error
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise JudgeError(_unreachable(error), "TRANSPORT_ERROR") from error
    return response, bytes(received)


def _unreachable(error: BaseException) -> str:
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        return (
            f"The model server's certificate was refused ({cause.verify_message}). See STOPFIRST_LLM_CA_FILE."
        )
    settings = "judge.url and STOPFIRST_LLM_PROXY" if _setting("PROXY") else "judge.url"
    return f"Could not reach the model server ({type(error).__name__}). Check {settings}."


def _retry_after(response: httpx.Response) -> float | None:
    """Seconds to wait, if the server is busy and asks for a short pause."""
    if response.status_code != 429 and response.status_code < 500:
        return None
    asked = response.headers.get("Retry-After", "")
    try:
        is_number = re.fullmatch(r"[\d.]+", asked)
        seconds = float(asked) if is_number else parsedate_to_datetime(asked).timestamp() - time.time()
    except ValueError:
        return None
    return max(seconds, 0) if seconds <= _LONGEST_PAUSE_SECONDS else None


def _reason(received: bytes, key: str, prompt: str) -> str:
    """The server's own message. It is logged and stored, so it ends where it starts to quote the prompt."""
    try:
        problem = json.loads(received)
    except (ValueError, RecursionError):
        return ""
    while isinstance(problem, dict | list) and problem:
        if isinstance(problem, list):
            problem = problem[0]
        else:
            problem = problem.get("error") or problem.get("message") or problem.get("detail")
    if not isinstance(problem, str):
        return ""
    reason = " ".join((problem.replace(key, "[key]") if key else problem).split())[:_LONGEST_REASON]
    starts = range(len(reason) - _QUOTATION_CHARS + 1)
    return reason[: next((at for at in starts if reason[at : at + _QUOTATION_CHARS] in prompt), None)].strip()
