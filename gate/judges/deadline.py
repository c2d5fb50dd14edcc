"""Stop waiting for work that can't be interrupted."""

import contextvars
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from gate.errors import JudgeError

_Result = TypeVar("_Result")
_MOST_RUNNING = 64


class Deadline:
    """Each call gets a thread. A hung one can't be killed, so their number is capped."""

    def __init__(self, subject: str, seconds: float) -> None:
        self._subject = subject
        self._seconds = seconds
        self._slots = threading.BoundedSemaphore(_MOST_RUNNING)

    def call(self, work: Callable[[], _Result]) -> _Result:
        if not self._slots.acquire(blocking=False):
            raise JudgeError(f"{self._subject} has {_MOST_RUNNING} calls that have not returned.", "TIMEOUT")
        outcome: Future[_Result] = Future()
        # The context says which application is calling, so that the work waits in its line for the models.
        run = contextvars.copy_context().run
        thread = threading.Thread(target=run, args=(self._run, work, outcome), name="judge-call", daemon=True)
        thread.start()
        thread.join(self._seconds)
        if not outcome.done():
            raise JudgeError(f"{self._subject} did not answer within {self._seconds:g} seconds.", "TIMEOUT")
        return outcome.result()

    def _run(self, work: Callable[[], _Result], outcome: Future[_Result]) -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)
        except BaseException as error:  # a plug-in that calls sys.exit() must not end the server
            outcome.set_exception(JudgeError(f"{self._subject} raised {type(error).__name__}."))
        finally:
            self._slots.release()
