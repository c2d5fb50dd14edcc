"""The earlier home of `gate.decision.observation` and `gate.judging.quotes`."""

from gate.decision.observation import Observation, parse_observation
from gate.judging.quotes import with_findings
from gate.request import MAX_NOTE_CHARS

__all__ = ["MAX_NOTE_CHARS", "Observation", "parse_observation", "with_findings"]
