"""Log lines that hold no users' words and no secrets.

An exception's message may quote anything, so a line gives an exception's type and frames, and never its text.
"""

import json
import logging
import re
import sys
import threading
import traceback
from datetime import UTC, datetime
from typing import Any

from gate.errors import JudgeError
from gate.fields import format_time

LOG_FORMAT = 1

_OURS = ("gate.", "reviews.", "stopfirst_site.")
_SECRETS = re.compile(r"(?<=://)[^/\s]*(?=@)|(?<=Bearer )\S+|\bsf_[\w-]{20,}|\bwhsec_\S+|(?<=\S\?)\S+")


def _named(error: BaseException) -> str:
    """With the code that says what went wrong, where the system or the database gives one."""
    if isinstance(error, JudgeError):  # written to be logged
        return str(error)
    origin = error.__cause__ or error
    codes = (getattr(origin, name, None) for name in ("sqlstate", "sqlite_errorname", "strerror"))
    code = next(filter(None, codes), None)
    return f"{type(error).__name__} ({code})" if code else type(error).__name__


def _chain(error: BaseException | None) -> list[dict[str, Any]]:
    chain: list[dict[str, Any]] = []
    while error and len(chain) < 8:
        frames = traceback.walk_tb(error.__traceback__)
        places = [f"{f.f_globals.get('__name__')}:{line} in {f.f_code.co_name}" for f, line in frames]
        chain.append({"type": _named(error), "frames": places})
        error = error.__cause__ or error.__context__
    return chain


def _message(record: logging.LogRecord) -> str:
    def safe(value: object) -> object:
        return _named(value) if isinstance(value, BaseException) else value

    message = str(safe(record.msg))
    if isinstance(record.args, tuple) and record.args:
        message %= tuple(map(safe, record.args))
    elif isinstance(record.args, dict):
        # Celery describes a failed task this way, with the exception already turned into text.
        message %= {k: v if k in ("name", "id", "description") else "…" for k, v in record.args.items()}
    if not record.name.startswith(_OURS):
        message = message.partition("\n")[0]  # some libraries paste a traceback below
    return _SECRETS.sub("…", message)


class JsonFormatter(logging.Formatter):
    """A call's `extra={"facts": {...}}` become fields of the line."""

    def fields(self, record: logging.LogRecord) -> dict[str, Any]:
        line = {
            "time": format_time(datetime.fromtimestamp(record.created, UTC)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record),
            **getattr(record, "facts", {}),
            "pid": record.process,
            "format_version": LOG_FORMAT,
        }
        return line | ({"errors": _chain(record.exc_info[1])} if record.exc_info else {})

    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(self.fields(record), default=str)


class TextFormatter(JsonFormatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = self.fields(record)
        lines = ["{time} {level} {logger}: {message}".format_map(fields)]
        for error in fields.get("errors", ()):
            lines += [f"  {error['type']}", *(f"    {frame}" for frame in error["frames"])]
        return "\n".join(lines)


class CrashesOnly(logging.Filter):
    """Django reports every 5xx reply, though whoever sent it on purpose has already said why."""

    def filter(self, record: logging.LogRecord) -> bool:
        return bool(record.exc_info)


def log_uncaught_errors() -> None:
    """For servers: Python's own report of a crash would print the exception's text."""
    logger = logging.getLogger(__name__)
    logging.raiseExceptions = False
    logging.captureWarnings(True)
    sys.excepthook = lambda _, error, __: logger.critical("The process failed", exc_info=error)
    threading.excepthook = lambda crash: logger.critical("A thread failed", exc_info=crash.exc_value)
