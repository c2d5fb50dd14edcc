"""A user's own judge, named in the policy by its import path."""

import inspect
import pkgutil
import threading
from collections.abc import Sequence
from datetime import timedelta
from typing import cast

from gate.decision.readings import Reading, Screening
from gate.errors import JudgeError
from gate.judges.deadline import Deadline
from gate.judges.protocol import Judge
from gate.request import Passage


class PluginJudge:
    def __init__(self, path: str, timeout: timedelta) -> None:
        self._path = path
        self._deadline = Deadline(f"The judge {path}", timeout.total_seconds())
        self._loading = threading.Lock()
        self._judge: Judge | None = None

    @property
    def name(self) -> str:
        return self._path

    @property
    def revision(self) -> str:
        return self._deadline.call(lambda: str(getattr(self._load(), "revision", "unstated")))

    def warm_up(self) -> None:
        if prepare := getattr(self._deadline.call(self._load), "warm_up", None):
            prepare()

    def screen(self, question: str) -> Screening:
        return self._deadline.call(lambda: self._load().screen(question))

    def read(self, question: str, passages: Sequence[Passage]) -> Reading:
        return self._deadline.call(lambda: self._load().read(question, passages))

    def _load(self) -> Judge:
        with self._loading:
            if self._judge is None:
                self._judge = _import_judge(self._path)
            return self._judge


def _import_judge(path: str) -> Judge:
    try:
        target = pkgutil.resolve_name(path)
    except Exception as error:
        raise JudgeError(
            f"Could not import the judge {path} ({type(error).__name__}: {error}). "
            "Install its package beside Stop-First, or put its folder on PYTHONPATH."
        ) from error
    # Checked before anything is called: a policy must not be a way to run any function by name.
    if inspect.ismodule(target) or not all(callable(getattr(target, m, None)) for m in ("screen", "read")):
        raise JudgeError(f"{path} is no judge: it must be a class or an object with screen() and read().")
    try:
        return cast(Judge, target() if inspect.isclass(target) else target)
    except Exception as error:
        raise JudgeError(f"The judge {path} could not start ({type(error).__name__}: {error}).") from error
