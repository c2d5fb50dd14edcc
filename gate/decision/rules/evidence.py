"""Rules 6 to 11, which weigh the passages' verdicts."""

from collections.abc import Callable, Iterator

from gate.decision.admission import admitted
from gate.decision.rules.result import RuleName, RuleResult
from gate.decision.rules.weighing import Side, Weighing, count_distinct, names
from gate.decision.verdicts import PassageVerdict
from gate.policy import reasons
from gate.text.phrases import clause, count_of, excerpt, join_names

# What a person must state in place of a judge that could not read.
STATEMENTS = frozenset({reasons.POSSIBLE_DECISION_REQUEST, reasons.POSSIBLE_CONFLICT})

_SCREENING_THRESHOLD = 0.5
_WAIT = "Wait for an operator to review the case."
_SHORTFALLS = {
    "insufficient_detail": ("is on topic but gives no answer", "are on topic but give no answer"),
    "off_topic": ("is off topic", "are off topic"),
    "invalid": ("is blank, a draft, superseded or withdrawn", "are blank, drafts, superseded or withdrawn"),
    "forbidden": ("is forbidden", "are forbidden"),
}


def reading_gap(weighing: Weighing) -> RuleResult | None:
    """Why the judge could not do its work, whether or not a person has since stood in for it."""
    facts = weighing.facts
    if facts.failure or not facts.screening:
        cause = facts.failure.message.rstrip(".") if facts.failure else "it gave no result"
        step = "Wait: the gate tries again by itself, and an operator can read the case meanwhile."
        return RuleResult(f"The judge failed: {cause}.", reasons.JUDGE_UNAVAILABLE, "low", step)
    if not weighing.judge_could_read:
        subject = join_names(names(weighing.unreadable)) if facts.screening.readable else "the question"
        found = f"The judge can't read the language of {subject}."
        return RuleResult(found, reasons.UNSUPPORTED_LANGUAGE, "low", _WAIT)
    return None


def judge_could_read(weighing: Weighing) -> RuleResult:
    gap = reading_gap(weighing)
    if not gap:
        return RuleResult(f"The {weighing.facts.judge} judge read the question and the passages.")
    if weighing.settled >= STATEMENTS:
        return RuleResult(
            f"{gap.found} A person stated that it asks for no decision and that the passages agree."
        )
    if not weighing.having("answers", "uncertain") and any(item.is_reviewed for item in weighing.verdicts):
        return RuleResult(f"{gap.found} A person read the passages and accepted none.")
    return gap


def _describe_sides(sides: tuple[Side, ...]) -> str:
    return "; ".join(
        f"{clause(names(side), 'gives', 'give')} {excerpt(side[0].answering_words, 80).rstrip('.')}"
        for side in sides[:6]
    )


def no_plain_conflict(weighing: Weighing) -> RuleResult:
    if sides := weighing.plain_conflict():
        return RuleResult(f"The passages disagree: {_describe_sides(sides)}.", reasons.CONFLICTING_EVIDENCE)
    return RuleResult(
        f"No plain conflict among {count_of(len(weighing.having('answers')), 'accepted passage')}."
    )


def asks_a_question(weighing: Weighing) -> RuleResult | None:
    """It is in the proof only when it stops. A message that a person found an answer to is a question."""
    screening = weighing.facts.screening
    if not screening or any(
        item.by_person or item.precedents for item in weighing.having("answers", "uncertain")
    ):
        return None
    if screening.person_requested >= _SCREENING_THRESHOLD:
        score, code = screening.person_requested, reasons.PERSON_REQUESTED
        found = "The asker wants to speak to a person."
    elif screening.not_a_question >= _SCREENING_THRESHOLD:
        score, code = screening.not_a_question, reasons.NOT_A_QUESTION
        found = "The message is a greeting or thanks, and asks nothing."
    else:
        return None
    return RuleResult(found, code, "high" if score >= 0.9 else "medium")


def _shortfalls(weighing: Weighing) -> str:
    parts = [
        f"{item.evidence_id} {excerpt(item.reading.scope_note).rstrip('.') or 'is about something else'}"
        for item in weighing.having("scope_mismatch")[:3]
    ]
    for reason, wording in _SHORTFALLS.items():
        if found := weighing.having(reason):
            parts.append(clause(names(found), *wording))
    return "; ".join(parts)


def something_to_go_on(weighing: Weighing) -> RuleResult:
    promising = ["answers", "uncertain", "points_elsewhere"]
    if weighing.policy.evidence.on_insufficient == "hold":
        promising.append("insufficient_detail")
    if found := weighing.having(*promising):
        return RuleResult(f"{clause(names(found), 'is', 'are')} accepted, uncertain or a lead to follow.")
    sure = all(item.is_reviewed or item.verdict == "REJECT" for item in weighing.verdicts)
    rationale = f"No passage answers the question: {_shortfalls(weighing)}."
    return RuleResult(rationale, reasons.NO_ACCEPTABLE_EVIDENCE, "high" if sure else "medium")


def open_doubts(weighing: Weighing) -> Iterator[RuleResult]:
    """Every doubt of rule 9 that nobody has settled, in order."""
    policy, facts = weighing.policy, weighing.facts
    uncertain, accepted = weighing.having("uncertain"), weighing.having("answers")
    doubts: dict[str, str | None] = {}
    if weighing.may_be_decision_request:
        doubts[reasons.POSSIBLE_DECISION_REQUEST] = (
            "The question may be asking for a decision in a particular case."
        )
    if sides := weighing.suspected_conflict():
        doubts[reasons.POSSIBLE_CONFLICT] = f"The passages may disagree: {_describe_sides(sides)}."
    elif unread := [item for item in uncertain if item.unread]:
        doubts[reasons.POSSIBLE_CONFLICT] = (
            f"{clause(names(unread), 'was', 'were')} left unread, and may disagree."
        )
    if disputed := [item for item in uncertain if item.precedents_disagree]:
        doubts[reasons.LOW_CONFIDENCE] = f"Earlier reviews of {join_names(names(disputed))} disagree."
    elif count_distinct(accepted) < policy.evidence.min_accepted <= count_distinct(accepted + uncertain):
        notes = [
            f": {i.evidence_id} {excerpt(i.reading.scope_note)}" for i in uncertain if i.reading.scope_note
        ]
        unsure = f"{join_names(names(uncertain))} may answer the question, but the judge is not sure"
        doubts[reasons.LOW_CONFIDENCE] = f"{unsure}{notes[0].rstrip('.') if notes else ''}."
    for rule in policy.rules:
        if rule.reason.code.startswith("REVIEW."):
            passages = admitted(weighing.request, facts.now, facts.withdrawn)
            doubts[rule.reason.code] = rule.breach(weighing.request, passages, facts.application)
    settled = weighing.settled
    for code, found in doubts.items():
        # Only verdicts settle low confidence.
        if found and (code not in settled or code == reasons.LOW_CONFIDENCE):
            yield RuleResult(found, code, "low", _WAIT)


def no_open_doubt(weighing: Weighing) -> RuleResult:
    settled = sorted(weighing.settled)
    found = f"No doubt is open. A person settled {join_names(settled)}." if settled else "No doubt is open."
    return next(open_doubts(weighing), RuleResult(found))


def enough_accepted(weighing: Weighing) -> RuleResult:
    have, need = count_distinct(weighing.having("answers")), weighing.policy.evidence.min_accepted
    found = f"The policy needs {count_of(need, 'accepted passage')}, and the case has {have}."
    if have >= need:
        return RuleResult(found)
    step = f"Add {count_of(need - have, 'more passage')}, unlike those already sent, with the answer."
    if pointers := weighing.having("points_elsewhere"):
        documents = join_names(list(dict.fromkeys(excerpt(p.words(p.reading.pointer), 80) for p in pointers)))
        found = f"{clause(names(pointers), 'points', 'point')} to {documents} for the answer. {found}"
        step = f"Retrieve {documents}, and add the passage that answers."
    elif not have and (shortfalls := _shortfalls(weighing)):
        found = f"{shortfalls}. {found}"
    return RuleResult(found, reasons.INSUFFICIENT_EVIDENCE, "medium", step)


def _certainty(item: PassageVerdict) -> float:
    return 1.0 if item.is_reviewed else item.reading.signals.answer_confidence or 0.0


def sufficient(weighing: Weighing) -> RuleResult:
    accepted = weighing.having("answers")
    best = max(accepted, key=_certainty)
    found = f"{clause(names(accepted), 'answers', 'answer')} the question: “{excerpt(best.quote or '')}”"
    step = "Consume this ALLOW before it expires, and generate from the accepted passages only."
    return RuleResult(
        found, reasons.SUFFICIENT_EVIDENCE, "high" if _certainty(best) >= 0.9 else "medium", step
    )


def waiting_on_people(weighing: Weighing) -> RuleResult | None:
    """The holds that an operator's action causes. They outrank every other hold, and rule 8."""
    if wanted := weighing.facts.evidence_request:
        return RuleResult(
            "An operator asked for more evidence.", reasons.EVIDENCE_REQUESTED, "medium", wanted
        )
    if weighing.facts.awaiting_second_review:
        found = "The policy needs two people to agree on this case, and they have not yet."
        return RuleResult(found, reasons.SECOND_REVIEW, "low", "Wait for another person to review the case.")
    return None


EVIDENCE_RULES: dict[RuleName, Callable[[Weighing], RuleResult | None]] = {
    RuleName.JUDGE_COULD_READ: judge_could_read,
    RuleName.NO_PLAIN_CONFLICT: no_plain_conflict,
    RuleName.ASKS_A_QUESTION: asks_a_question,
    RuleName.SOMETHING_TO_GO_ON: something_to_go_on,
    RuleName.NO_OPEN_DOUBT: no_open_doubt,
    RuleName.ENOUGH_ACCEPTED: enough_accepted,
    RuleName.SUFFICIENT: sufficient,
}
