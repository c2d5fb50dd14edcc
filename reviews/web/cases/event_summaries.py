"""One sentence for each event whose fields would mean little to a reader."""

from gate.decision import events
from gate.policy import reasons
from gate.text.phrases import join_names
from reviews import wording
from reviews.states import State
from reviews.web.tags import actor_name

_EXPIRED_WHILE = {
    State.HELD: "It was still waiting.",
    State.ALLOWED: "The ALLOW had not been used.",
    State.ANSWERING: "The application had not sent its answer for checking.",
}


def _precedent(applied: events.PrecedentApplied) -> str:
    who = join_names([actor_name(name) for name in applied.staff["made_by"]] or ["A reviewer"])
    passages = join_names(applied.evidence_ids) if applied.evidence_ids else "a passage"
    if applied.kept:
        finding = f"added and kept {passages}"
    elif applied.settles:
        finding = f"settled the doubt “{reasons.label_of(applied.settles)}”"
    else:
        finding = f"{wording.in_plain_words(applied.verdict or '').lower()} {passages}"
    question = "the same question" if applied.match == "same" else "a similar question"
    return f"In an earlier case with {question}, {who} {finding}."


def _observation(observed: events.Observed) -> str:
    if observed.withdrawn:
        return f"An admin withdrew {join_names(observed.withdrawn)}, so the case is judged again."
    if observed.precedents:
        return "A new precedent bears on this case, so it is judged again."
    if observed.judge_of_policy:
        return f"Its own judge was unavailable, so the judge of policy {observed.judge_of_policy} read it."
    return ""


def event_summary(event: events.Payload) -> str:
    match event:
        case events.PrecedentApplied():
            return _precedent(event)
        case events.Observed():
            return _observation(event)
        case events.LaterFindings():
            waits = " They count once a second person agrees." if event.pending else ""
            return f"These findings apply to later requests, and change nothing in this case.{waits}"
        case events.Move():
            return f"From the queue {event.was} to {event.queue}. Its deadline stays."
        case events.Escalate():
            return f"It waited longer than the queue {event.queue} allows."
        case events.Expire():
            return _EXPIRED_WHILE[State(event.was)]
        case events.ManualClose():
            return wording.CLOSED_BECAUSE.get(event.why, "")
    return ""
