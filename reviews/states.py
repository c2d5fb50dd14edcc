"""A case's states, and the only moves between them."""

from enum import StrEnum


class State(StrEnum):
    HELD = "HELD"  # waits for evidence or a person, until its deadline
    ALLOWED = "ALLOWED"  # can be consumed once, until its deadline
    ANSWERING = "ANSWERING"  # was consumed, and its answer is yet to be checked
    STOPPED = "STOPPED"  # the gate said STOP, a reviewer declined it, or its answer failed
    HOLD_EXPIRED = "HOLD_EXPIRED"  # its deadline passed while it was held
    CLOSED = "CLOSED"  # was used, withdrawn or closed by hand, or its ALLOW expired


class TerminalReason(StrEnum):
    STOPPED = "stopped"
    TIMEOUT = "timeout"
    MANUAL_CLOSE = "manual_close"
    DOWNSTREAM_ACTION = "downstream_action"


NEW = ""  # the state column of a case that is not yet stored

OPEN_STATES = (State.HELD, State.ALLOWED, State.ANSWERING)
CLOSED_STATES = (State.STOPPED, State.HOLD_EXPIRED, State.CLOSED)
TERMINAL_REASONS = tuple(TerminalReason)
STATE_OF_JUDGMENT = {"STOP": State.STOPPED, "HOLD": State.HELD, "ALLOW": State.ALLOWED}

# (from, to, terminal reason)
TRANSITIONS = frozenset[tuple[str, str, str]](
    {
        *((start, end, "") for start in (NEW, State.HELD) for end in (State.HELD, State.ALLOWED)),
        *((start, State.STOPPED, TerminalReason.STOPPED) for start in (NEW, State.HELD, State.ANSWERING)),
        (State.HELD, State.HOLD_EXPIRED, TerminalReason.TIMEOUT),
        (State.HELD, State.STOPPED, TerminalReason.MANUAL_CLOSE),
        (State.ALLOWED, State.ANSWERING, ""),
        *(
            (start, State.CLOSED, why)
            for start in (State.ALLOWED, State.ANSWERING)
            for why in (TerminalReason.DOWNSTREAM_ACTION, TerminalReason.TIMEOUT)
        ),
        *((start, State.CLOSED, TerminalReason.MANUAL_CLOSE) for start in OPEN_STATES),
    }
)
