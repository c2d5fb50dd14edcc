"""What a judge is asked."""

from collections.abc import Sequence
from typing import Protocol

from gate.decision.readings import Reading, Screening
from gate.request import Passage


class Judge(Protocol):
    """Methods may raise `JudgeError` or `JudgeBusy`, and are called from many threads at once."""

    @property
    def name(self) -> str: ...

    @property
    def revision(self) -> str:
        """Changes whenever the same input could give other signals."""

    def screen(self, question: str) -> Screening: ...

    def read(self, question: str, passages: Sequence[Passage]) -> Reading:
        """One reading for each passage, in order."""
