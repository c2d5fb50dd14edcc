"""A judge that takes its turn on the models as the reader does, and needs none."""

import time
from collections.abc import Sequence

from gate.inference.turns import model_turn
from gate.judges import Reading
from gate.judges.lexical import LexicalJudge
from gate.request import Passage

KIND = "benchmarks.drills.slow_judge:SlowJudge"


class SlowJudge(LexicalJudge):
    def read(self, question: str, passages: Sequence[Passage]) -> Reading:
        with model_turn():
            time.sleep(0.2)
        return super().read(question, passages)
