"""What one rule found."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Outcome:
    """With a `code` the rule matched, and `found` is the rationale. Without one, the case passed it."""

    found: str
    code: str | None = None
    confidence: str = "high"
    next_step: str | None = None
