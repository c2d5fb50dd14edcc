"""Rules 6 to 11, which weigh the passages' verdicts."""

from collections.abc import Iterator

from gate.decision.admission import admitted
from gate.decision.rules.outcome import Outcome
from gate.decision.rules.weighing import Side, Weighing, count_distinct, names
from gate.decision.verdicts import PassageVerdict
from gate.policy import reasons
from gate.text.phrases import clause, count_of, excerpt, join_names

# What a person must state in place of a judge that could not read.
STATEMENTS = frozenset({reasons.POSSIBLE_DECISION_REQUEST, reasons.POSSIBLE_CONFLICT})

_WAIT = "Wait for an operator to review the case."
_SHORTFALLS = {
    "insufficient_detail": ("is on topic but gives no answer", "are on topic but give no answer"),
    "off_topic": ("is off topic", "are off topic"),
    "invalid": ("is blank, a draft or superseded", "are blank, drafts or superseded"),
    "forbidden": ("is forbidden", "are forbidden"),
}


def reading_gap(weighing: Weighing) -> Outcome | None:
    """Why the judge could not do its work, whether or not a person has since stood in for it."""
    facts = weighing.facts
    if facts.failure or not facts.screening:
        cause = facts.failure.message.rstrip(".") if facts.failure else "it gave no result"
        step = "Wait: the gate tries again by itself, and an operator can read the case meanwhile."
        return Outcome(f"The judge failed: {cause}.", reasons.JUDGE_UNAVAILABLE, "low", step)
    unreadable = [
        item for item in weighing.verdicts if not item.reading.readable and item.verdict != "REJECT"
    ]
    if not facts.screening.readable or unreadable:
        subject = join_names(names(unreadable)) if facts.screening.readable else "the question"
        found = f"The judge can't read the language of {subject}."
        return Outcome(found, reasons.UNSUPPORTED_LANGUAGE, "low", _WAIT)
    return None


def judge_could_read(weighing: Weighing) -> Outcome:
    gap = reading_gap(weighing)
    if not gap:
        return Outcome(f"The {weighing.facts.judge} judge read the question and the passages.")
    if weighing.facts.findings.settled >= STATEMENTS:
        return Outcome(
            f"{gap.found} A person stated that it asks for no decision and that the passages agree."
        )
    if not weighing.having("answers", "uncertain") and any(item.by_person for item in weighing.verdicts):
        return Outcome(f"{gap.found} A person read the passages and accepted none.")
    return gap


def _tally(sides: tuple[Side, ...]) -> str:
    return "; ".join(
        f"{clause(names(side), 'gives', 'give')} {excerpt(side[0].answering_words, 80).rstrip('.')}"
        for side in sides[:6]
    )


def no_plain_conflict(weighing: Weighing) -> Outcome:
    if sides := weighing.plain_conflict():
        return Outcome(f"The passages disagree: {_tally(sides)}.", reasons.CONFLICTING_EVIDENCE)
    return Outcome(
        f"No plain conflict among {count_of(len(weighing.having('answers')), 'accepted passage')}."
    )


def _shortfalls(weighing: Weighing) -> str:
    parts = [
        f"{item.evidence_id} {excerpt(item.reading.scope_note).rstrip('.') or 'is about something else'}"
        for item in weighing.having("scope_mismatch")[:3]
    ]
    for reason, wording in _SHORTFALLS.items():
        if found := weighing.having(reason):
            parts.append(clause(names(found), *wording))
    return "; ".join(parts)


def something_to_go_on(weighing: Weighing) -> Outcome:
    hopeful = ["answers", "uncertain", "points_elsewhere"]
    if weighing.policy.evidence.on_insufficient == "hold":
        hopeful.append("insufficient_detail")
    if found := weighing.having(*hopeful):
        return Outcome(f"{clause(names(found), 'is', 'are')} accepted, uncertain or a lead to follow.")
    sure = all(item.by_person or item.verdict == "REJECT" for item in weighing.verdicts)
    rationale = f"No passage answers the question: {_shortfalls(weighing)}."
    return Outcome(rationale, reasons.NO_ACCEPTABLE_EVIDENCE, "high" if sure else "medium")


def open_doubts(weighing: Weighing) -> Iterator[Outcome]:
    """Every doubt of rule 9 that nobody has settled, in order."""
    policy, facts = weighing.policy, weighing.facts
    uncertain, accepted = weighing.having("uncertain"), weighing.having("answers")
    doubts: dict[str, str | None] = {}
    if facts.screening and facts.screening.decision_request >= policy.thresholds.decision_review:
        doubts[reasons.POSSIBLE_DECISION_REQUEST] = (
            "The question may be asking for a decision in a particular case."
        )
    if sides := weighing.suspected_conflict():
        doubts[reasons.POSSIBLE_CONFLICT] = f"The passages may disagree: {_tally(sides)}."
    elif unread := [item for item in uncertain if item.unread]:
        doubts[reasons.POSSIBLE_CONFLICT] = (
            f"{clause(names(unread), 'was', 'were')} left unread, and may disagree."
        )
    if count_distinct(accepted) < policy.evidence.min_accepted <= count_distinct(accepted + uncertain):
        notes = [
            f": {i.evidence_id} {excerpt(i.reading.scope_note)}" for i in uncertain if i.reading.scope_note
        ]
        unsure = f"{join_names(names(uncertain))} may answer the question, but the judge is not sure"
        doubts[reasons.LOW_CONFIDENCE] = f"{unsure}{notes[0].rstrip('.') if notes else ''}."
    for rule in policy.rules:
        if rule.reason.code.startswith("REVIEW."):
            doubts[rule.reason.code] = rule.breach(weighing.request, admitted(weighing.request, facts.now))
    for code, found in doubts.items():
        # Only verdicts settle low confidence.
        if found and (code not in facts.findings.settled or code == reasons.LOW_CONFIDENCE):
            yield Outcome(found, code, "low", _WAIT)


def no_open_doubt(weighing: Weighing) -> Outcome:
    settled = sorted(weighing.facts.findings.settled)
    found = f"No doubt is open. A person settled {join_names(settled)}." if settled else "No doubt is open."
    return next(open_doubts(weighing), Outcome(found))


def enough_accepted(weighing: Weighing) -> Outcome:
    have, need = count_distinct(weighing.having("answers")), weighing.policy.evidence.min_accepted
    found = f"The policy needs {count_of(need, 'accepted passage')}, and the case has {have}."
    if have >= need:
        return Outcome(found)
    step = f"Add {count_of(need - have, 'more passage')}, unlike those already sent, with the answer."
    if pointers := weighing.having("points_elsewhere"):
        documents = join_names(list(dict.fromkeys(excerpt(p.words(p.reading.pointer), 80) for p in pointers)))
        found = f"{clause(names(pointers), 'points', 'point')} to {documents} for the answer. {found}"
        step = f"Retrieve {documents}, and add the passage that answers."
    elif not have and (shortfalls := _shortfalls(weighing)):
        found = f"{shortfalls}. {found}"
    return Outcome(found, reasons.INSUFFICIENT_EVIDENCE, "medium", step)


def _certainty(item: PassageVerdict) -> float:
    return 1.0 if item.by_person else item.reading.signals.answer_confidence or 0.0


def sufficient(weighing: Weighing) -> Outcome:
    accepted = weighing.having("answers")
    best = max(accepted, key=_certainty)
    found = f"{clause(names(accepted), 'answers', 'answer')} the question: “{excerpt(best.quote or '')}”"
    step = "Consume this ALLOW before it expires, and generate from the accepted passages only."
    return Outcome(found, reasons.SUFFICIENT_EVIDENCE, "high" if _certainty(best) >= 0.9 else "medium", step)


def waiting_on_people(weighing: Weighing) -> Outcome | None:
    """The holds that an operator's action causes. They outrank every other hold, and rule 8."""
    if wanted := weighing.facts.evidence_request:
        return Outcome("An operator asked for more evidence.", reasons.EVIDENCE_REQUESTED, "medium", wanted)
    if weighing.facts.awaiting_second_review:
        found = "The policy needs two people to agree on this case, and they have not yet."
        return Outcome(found, reasons.SECOND_REVIEW, "low", "Wait for another person to review the case.")
    return None


EVIDENCE_RULES = (
    judge_could_read,
    no_plain_conflict,
    something_to_go_on,
    no_open_doubt,
    enough_accepted,
    sufficient,
)
