"""Each fault breaks something, lets the callers run into it, and mends it. Some say what callers saw."""

import os
import signal
import subprocess
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from django.db import connection

from benchmarks.drills import slow_judge
from benchmarks.drills.rig import SET_UPS, Rig
from benchmarks.drills.traffic import Reply
from benchmarks.load import crowd_out
from reviews.access import COMMAND_LINE
from reviews.accounts.keys import create_key, ensure_application
from reviews.policies.versions import activate_version, active_version, store_version
from tests.support.programs import family_of
from tests.support.samples import policy_text

_QUICK_SECONDS = 3


class DrillFailed(Exception):
    pass


def _all_judged(replies: list[Reply]) -> str:
    if refused := {reply.status for reply in replies} - {200, 201, 409}:
        raise DrillFailed(f"callers should have been served, and got {sorted(refused)}")
    return f"{len(replies)} served"


def _all_refused_quickly(replies: list[Reply], *also: int) -> str:
    if others := {reply.status for reply in replies} - {503, *also}:
        raise DrillFailed(f"callers should have got 503, and got {sorted(others)}")
    if (slowest := max(reply.seconds for reply in replies)) > _QUICK_SECONDS:
        raise DrillFailed(f"a 503 took {slowest:.1f} s")
    return f"{len(replies)} refused, slowest in {slowest * 1000:.0f} ms"


def _kill(command: str, rig: Rig) -> str:
    for pid in family_of(rig.running[command].pid):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGKILL)
    rig.running[command].wait()
    replies = rig.wait_out_outage()
    rig.start(command)
    return "no reply" if command == "serve" else _all_judged(replies)


def _stop_redis(rig: Rig) -> str:
    rig.redis.stop()
    replies = rig.wait_out_outage()
    rig.redis.start()
    return _all_judged(replies)


def _freeze_redis(rig: Rig) -> str:
    rig.redis.process.send_signal(signal.SIGSTOP)
    replies = rig.wait_out_outage()
    rig.redis.process.send_signal(signal.SIGCONT)
    return _all_judged(replies)


def _flush_redis(rig: Rig) -> str:
    rig.redis.flush()
    return _all_judged(rig.wait_out_outage())


def _restart_postgres(rig: Rig) -> str:
    connection.close()
    rig.postgres.stop("immediate")
    replies = rig.wait_out_outage()
    rig.postgres.start()
    return _all_refused_quickly(replies)


def _two_beats(rig: Rig) -> str:
    """The second of each stays, so that the drills after this one run with both."""
    started = rig.site.log().count("Beat is running")
    for command in ("beat", "worker"):
        rig.running[f"second {command}"] = rig.site.start(command)
    while rig.site.log().count("Beat is running") == started and rig.running["second beat"].poll() is None:
        rig.wait_out_outage()
    if rig.running["second beat"].poll() is not None:
        raise DrillFailed("the second beat did not start")
    return _all_judged(rig.wait_out_outage())


def _limit_file_size(families: dict[int, str | None], size: str) -> None:
    """`families` gives each process's owner, where that is not us. A process may end meanwhile."""
    for head, owner in families.items():
        for pid in family_of(head):
            subprocess.run(["prlimit", f"--pid={pid}", f"--fsize={size}:"], user=owner, capture_output=True)


def _fill_disk(rig: Rig) -> str:
    """A file-size limit of nothing fails every write of these processes, and leaves the real disk alone."""
    connection.close()
    has_postgres = connection.vendor == "postgresql"
    families: dict[int, str | None] = {process.pid: None for process in rig.running.values()}
    if has_postgres:
        families[rig.postgres.pid()] = rig.postgres.user
    _limit_file_size(families, "0")
    replies = rig.wait_out_outage()
    _limit_file_size(families, "unlimited")
    if has_postgres:  # it shuts down when it can't write its log of changes
        rig.postgres.stop("immediate")
        rig.postgres.start()
    return _all_refused_quickly(replies, 409)  # refusing a second consume needs no write


def _stop_receiver(rig: Rig) -> str:
    rig.receiver.stop()
    replies = rig.wait_out_outage() + rig.wait_out_outage()
    rig.receiver.start()
    return _all_judged(replies)


def _crowd(rig: Rig) -> str:
    """Forty callers on one application's key ask for more than the judge can do."""
    lone = ensure_application(name="lone", actor=COMMAND_LINE)
    lone_key = create_key(name="drill", holder=lone, actor=COMMAND_LINE)
    usual = active_version()
    slow = store_version(text=policy_text(hold="2s", judge=slow_judge.KIND), actor=COMMAND_LINE)
    activate_version(version=slow, actor=COMMAND_LINE)
    refused, sent = crowd_out(port=rig.site.port, crowd_key=rig.callers.key, lone_key=lone_key, callers=40)
    activate_version(version=usual, actor=COMMAND_LINE)
    if refused >= sent / 20:
        raise DrillFailed(f"the lone caller was refused {refused} times in {sent}")
    return f"the lone caller was refused {refused} times in {sent}"


@dataclass(frozen=True)
class Fault:
    run: Callable[[Rig], str]
    set_ups: tuple[str, ...] = ("scaled",)


FAULTS = {
    "kill-web": Fault(partial(_kill, "serve"), SET_UPS),
    "kill-worker": Fault(partial(_kill, "worker")),
    "kill-beat": Fault(partial(_kill, "beat")),
    "stop-receiver": Fault(_stop_receiver, SET_UPS),
    "stop-redis": Fault(_stop_redis),
    "freeze-redis": Fault(_freeze_redis),
    "flush-redis": Fault(_flush_redis),
    "crowd": Fault(_crowd, SET_UPS),
    "two-beats": Fault(_two_beats),
    "restart-postgres": Fault(_restart_postgres),
    "fill-disk": Fault(_fill_disk, SET_UPS),
}
