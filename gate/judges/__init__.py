"""Judges read a question and its passages, and report signals. Importing this loads no models."""

from gate.decision.readings import Disagreement, PassageReading, Reading, Screening, Signals
from gate.judges.loading import load_judge, warm_up
from gate.judges.protocol import Judge

__all__ = [
    "Disagreement",
    "Judge",
    "PassageReading",
    "Reading",
    "Screening",
    "Signals",
    "load_judge",
    "warm_up",
]
