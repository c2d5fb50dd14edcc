"""The headline of a trace: where the case stands or how it ended, and who decided."""

from dataclasses import dataclass

from gate.decision import events
from gate.text.phrases import join_names
from reviews import wording
from reviews.ledger.record import Record
from reviews.states import State, TerminalReason
from reviews.web.tags import actor_name, status_label


@dataclass(frozen=True)
class Headline:
    """`judgment_stands` is false once a case has expired, or was closed or withdrawn."""

    title: str
    judgment_stands: bool = True
    explanation: str = ""
    note: str = ""


def _reviewers(record: Record) -> list[str]:
    """Those whose findings count. A reading that still waits for a second person does not."""
    last = record.judgments[-1].seq
    reviews = [e for e in record.of(events.Observed) if e.is_by_person and e.seq < last]
    agreed_at = max((e.seq for e in reviews if e.payload.agreed), default=0)
    firsts = [e for e in record.of(events.FindingsPending) if e.seq < agreed_at]
    counted = [e for e in reviews if e.payload.findings or e.payload.added or e.payload.agreed]
    return list(dict.fromkeys(actor_name(entry.actor) for entry in (*firsts, *counted)))


def _decided(record: Record, verb: str) -> str:
    if reviewers := _reviewers(record):
        return f"{verb} after review by {join_names(reviewers)}"
    if record.case.by_precedent:
        used = record.payloads(events.PrecedentApplied)
        authors = dict.fromkeys(actor_name(name) for e in used for name in e.staff["made_by"])
        return f"{verb} by the gate, on a precedent" + (
            f" from {join_names(list(authors))}" if authors else ""
        )
    return f"{verb} by the gate"


def _ended_by_hand(record: Record) -> Headline:
    last = record.of(events.Decline, events.ManualClose, events.Withdraw)[-1]
    who = actor_name(last.actor)
    match last.payload:
        case events.Decline(note=note):
            return Headline(f"Declined by {who}", note=note)
        case events.ManualClose(why=why, note=note):
            return Headline(f"Closed by {who}", False, wording.CLOSED_BECAUSE.get(why, ""), note)
    return Headline(f"Withdrawn by {who}", False)


def _expired(record: Record) -> Headline:
    if record.case.state == State.HOLD_EXPIRED:
        return Headline("Expired while held", False, "Nobody settled it before its deadline.")
    title = "Expired before its answer was sent for checking" if record.case.consumed_at else "Expired unused"
    return Headline(title, False, f"{_decided(record, 'Allowed')}, but its deadline passed.")


def headline(record: Record) -> Headline:
    case = record.case
    if case.terminal_reason == TerminalReason.MANUAL_CLOSE:
        return _ended_by_hand(record)
    if case.terminal_reason == TerminalReason.TIMEOUT:
        return _expired(record)
    if case.state == State.HELD:
        return Headline(f"Waiting: {status_label(case).lower()}")
    if case.state == State.STOPPED:
        return Headline(
            "Stopped: its answer failed the check" if case.consumed_at else _decided(record, "Stopped")
        )
    use = f"used by {case.application.name}" if case.consumed_at else "not yet used"
    return Headline(f"{_decided(record, 'Allowed')}, and {use}")
