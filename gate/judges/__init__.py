"""Judges read a question and its passages, and report signals. Importing this loads no models."""

from gate.judges.loading import load_judge, warm_up
from gate.judges.protocol import Disagreement, Judge, PassageReading, Reading, Screening, Signals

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
