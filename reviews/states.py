"""A case's states, and the only moves between them."""

HELD = "HELD"
ALLOWED = "ALLOWED"
ANSWERING = "ANSWERING"
STOPPED = "STOPPED"
HOLD_EXPIRED = "HOLD_EXPIRED"
CLOSED = "CLOSED"
NEW = ""

OPEN_STATES = (HELD, ALLOWED, ANSWERING)
CLOSED_STATES = (STOPPED, HOLD_EXPIRED, CLOSED)
TERMINAL_REASONS = ("stopped", "timeout", "manual_close", "downstream_action")
STATE_OF_JUDGMENT = {"STOP": STOPPED, "HOLD": HELD, "ALLOW": ALLOWED}

# (from, to, terminal reason)
TRANSITIONS = frozenset(
    {
        *((start, STOPPED, "stopped") for start in (NEW, HELD, ANSWERING)),
        *((start, end, "") for start in (NEW, HELD) for end in (HELD, ALLOWED)),
        (HELD, HOLD_EXPIRED, "timeout"),
        (HELD, STOPPED, "manual_close"),
        (ALLOWED, ANSWERING, ""),
        *((start, CLOSED, why) for start in (ALLOWED, ANSWERING) for why in ("downstream_action", "timeout")),
        *((start, CLOSED, "manual_close") for start in OPEN_STATES),
    }
)
