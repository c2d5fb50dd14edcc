"""Callers that submit sample requests as fast as a server on loopback takes them."""

import json
import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from itertools import count

from benchmarks.harness import Timings
from benchmarks.sample_cases import sample_request

_numbers = count()


def request_bodies() -> Iterator[bytes]:
    """No passage is sent twice, so no cache of readings can help."""
    chance = random.Random(next(_numbers))
    for number in _numbers:
        body = sample_request(f"load-{number}", chance)
        for passage in body["evidence"]:
            passage["text"] += f" This is part {number} of the handbook."
        yield json.dumps(body).encode()


def submit_until(is_over: Callable[[], bool], *, port: int, key: str, callers: int) -> tuple[float, Timings]:
    """Requests a second, and their latency. It uses http.client, which takes little of the server's CPU."""
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}

    def call(_: int) -> list[float]:
        samples, bodies = [], request_bodies()
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            while not is_over():
                body, sent = next(bodies), time.perf_counter()
                connection.request("POST", "/api/v1/requests", body, headers)
                response = connection.getresponse()
                reply = response.read()
                if response.status != 201:
                    raise RuntimeError(f"The server replied {response.status}: {reply!r}")
                samples.append((time.perf_counter() - sent) * 1000)
        return samples

    started = time.monotonic()
    with ThreadPoolExecutor(callers) as pool:
        samples = [sample for each in pool.map(call, range(callers)) for sample in each]
    return len(samples) / (time.monotonic() - started), Timings(samples)


def submit_for(seconds: float, *, port: int, key: str, callers: int) -> tuple[float, Timings]:
    end = time.monotonic() + seconds
    return submit_until(lambda: time.monotonic() > end, port=port, key=key, callers=callers)


def call_once(port: int, path: str, key: str = "", body: bytes | None = None) -> tuple[str, float]:
    """The reply's status, with its code if it is a refusal, and the seconds that it took."""
    headers = {"Authorization": f"Bearer {key}", "Content-Type": "application/json"}
    sent = time.monotonic()
    with closing(HTTPConnection("127.0.0.1", port, timeout=120)) as connection:
        connection.request("POST" if body else "GET", path, body, headers)
        response = connection.getresponse()
        code = json.loads(response.read()).get("code", "") if response.status >= 400 else ""
    return f"{response.status} {code}".strip(), time.monotonic() - sent


def crowd_out(*, port: int, crowd_key: str, lone_key: str, callers: int, tries: int = 21) -> tuple[int, int]:
    """How many of a lone caller's tries are refused while `callers` share another key, and the tries."""
    is_over = threading.Event()

    def crowd() -> None:
        bodies = request_bodies()
        while not is_over.is_set():
            if call_once(port, "/api/v1/requests", crowd_key, next(bodies))[0] != "201":
                is_over.wait(0.5)

    with ThreadPoolExecutor(callers) as pool:
        running, bodies = [pool.submit(crowd) for _ in range(callers)], request_bodies()
        try:
            time.sleep(1)
            replies = [call_once(port, "/api/v1/requests", lone_key, next(bodies))[0] for _ in range(tries)]
        finally:
            is_over.set()
    for each in running:
        each.result()
    return tries - replies.count("201"), tries
