"""One sentence for each event whose fields would mean little to a reader."""

from collections.abc import Callable, Mapping
from typing import Any

from gate.decision.events import EventName
from gate.policy import reasons
from gate.text.phrases import join_names
from reviews import wording
from reviews.ledger.record import Entry
from reviews.states import State
from reviews.web.tags import actor_name

Data = Mapping[str, Any]

_EXPIRED_WHILE = {
    State.HELD: "It was still waiting.",
    State.ALLOWED: "The ALLOW had not been used.",
    State.ANSWERING: "The application had not sent its answer for checking.",
}


def _precedent(data: Data) -> str:
    who = join_names([actor_name(name) for name in data["staff"].get("made_by", ())] or ["A reviewer"])
    passages = join_names(data["evidence_ids"]) if data["evidence_ids"] else "a passage"
    if data["kept"]:
        finding = f"added and kept {passages}"
    elif data["settles"]:
        finding = f"settled the doubt “{reasons.label_of(data['settles'])}”"
    else:
        finding = f"{wording.in_plain_words(data['verdict']).lower()} {passages}"
    question = "the same question" if data["match"] == "same" else "a similar question"
    return f"In an earlier case with {question}, {who} {finding}."


def _observation(data: Data) -> str:
    if data.get("withdrawn"):
        return f"An admin withdrew {join_names(data['withdrawn'])}, so the case is judged again."
    if data.get("precedents"):
        return "A new precedent bears on this case, so it is judged again."
    if data.get("judge_of_policy"):
        return f"Its own judge was unavailable, so the judge of policy {data['judge_of_policy']} read it."
    return ""


def _later_findings(data: Data) -> str:
    waits = " They count once a second person agrees." if data["pending"] else ""
    return f"These findings apply to later requests, and change nothing in this case.{waits}"


_SUMMARIES: dict[str, Callable[[Data], str]] = {
    EventName.PRECEDENT_APPLIED: _precedent,
    EventName.OBSERVATION: _observation,
    EventName.FINDINGS: _later_findings,
    EventName.MOVE: lambda data: f"From the queue {data['was']} to {data['queue']}. Its deadline stays.",
    EventName.ESCALATE: lambda data: f"It waited longer than the queue {data['queue']} allows.",
    EventName.EXPIRE: lambda data: _EXPIRED_WHILE[data["was"]],
    EventName.MANUAL_CLOSE: lambda data: wording.CLOSED_BECAUSE.get(data.get("why", ""), ""),
}


def event_summary(entry: Entry) -> str:
    summarise = _SUMMARIES.get(entry.name)
    return summarise(entry.data) if summarise and not entry.data.get("withheld") else ""
