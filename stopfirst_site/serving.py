"""What both web servers do as they start."""

import argparse
import ipaddress
import logging
import socket
import sys
import time
from contextlib import suppress
from importlib import import_module

from django.conf import settings
from django.db import Error, close_old_connections

from gate.errors import InvalidInput, JudgeBusy, JudgeError
from gate.inference import catalog
from gate.judges import load_judge
from gate.policy import Policy
from reviews.lifecycle.erase import watch_for_erasures
from reviews.management.console import note
from reviews.monitoring.traffic import keep_storing_traffic
from reviews.policies.versions import active_version
from reviews.web.transport import is_loopback
from stopfirst_site.threads import thread

if sys.platform != "win32":
    import resource

logger = logging.getLogger(__name__)

THREADS = 64
CONNECTIONS = 2000


def add_bind_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--bind", default="127.0.0.1:8000", metavar="HOST:PORT", help="default: %(default)s")


def parse_bind(bind: str) -> tuple[str, int]:
    host, _, port = bind.rpartition(":")
    if not (port.isascii() and port.isdigit() and int(port) < 65536):
        raise InvalidInput("--bind", "must be HOST:PORT, such as 127.0.0.1:8000")
    return host or "127.0.0.1", int(port)


def _allow_host(host: str) -> None:
    """Binding to every interface says nothing of the site's name, so any will do unless some are listed."""
    try:
        everywhere = ipaddress.ip_address(host.strip("[]")).is_unspecified
    except ValueError:
        everywhere = False
    settings.ALLOWED_HOSTS.append("*" if everywhere and not settings.NAMED_HOSTS else host)
    if not is_loopback(host) and not settings.PUBLIC_ORIGIN:
        settings.SERVES_PLAIN_HTTP = True
        note("Warning: this serves plain HTTP to the network. Behind a TLS proxy, set STOPFIRST_PUBLIC_URL.")


def _allow_enough_open_files() -> None:
    if sys.platform != "win32":
        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 5 * CONNECTIONS if hard == resource.RLIM_INFINITY else min(5 * CONNECTIONS, hard)
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def listen(bind: str) -> tuple[socket.socket, str]:
    """The open port, and the site's address."""
    host, port = parse_bind(bind)
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host.strip("[]"), port), family=family, backlog=CONNECTIONS)
    except (OSError, ValueError, TypeError) as error:
        raise InvalidInput("--bind", f"can't listen on {bind}: {getattr(error, 'strerror', error)}") from None
    _allow_host(host)
    _allow_enough_open_files()
    return listener, f"http://{host}:{listener.getsockname()[1]}{settings.SUB_PATH}/"


def load_models(policy: Policy) -> None:
    """Waits for as long as another thread is loading them. Raises `JudgeError` if they can't be loaded."""
    judge = load_judge(policy.judge, policy.thresholds)
    while True:
        with suppress(JudgeBusy):
            if hasattr(judge, "warm_up"):
                judge.warm_up()
            if policy.answer.proof_packet or policy.answer.generate:
                import_module("gate.inference.sessions").load(catalog.ENTAILMENT)  # needs ONNX Runtime
            return
        time.sleep(JudgeBusy.retry_after_seconds)


def load_active_models() -> None:
    try:
        policy = active_version().policy
        close_old_connections()
        load_models(policy)
    except (JudgeError, Error) as error:
        logger.error("The judge could not be loaded, so requests may be held: %s", error)


def start_side_work() -> None:
    """In each process that answers requests."""
    thread("judge warm-up", load_active_models).start()
    thread("metrics", keep_storing_traffic).start()
    watch_for_erasures()
