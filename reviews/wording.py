"""The words that screens use for the API's codes. The manual's glossary explains them."""

from gate.policy import reasons
from reviews.states import State

LANES = {"REVIEW": "Needs a reading", "HOLD": "Needs evidence"}
VERDICTS = {"ACCEPT": "Accepted", "REJECT": "Rejected", "DEFER": "Undecided"}
VERDICT_REASONS = {
    "answers": "Answers",
    "off_topic": "Off topic",
    "scope_mismatch": "About something else",
    "invalid": "Blank, draft, superseded or withdrawn",
    "forbidden": "Forbidden",
    "insufficient_detail": "On topic, no answer",
    "points_elsewhere": "Points elsewhere",
    "uncertain": "Not sure",
}
# Each signal's label, and its line in a legend.
SIGNALS = {
    "relevance": ("Relevance", "The passage is about the question’s subject."),
    "answer_confidence": ("Answer", "The passage states the answer."),
    "scope": ("Scope", "It is about the same thing, group and time as the question."),
    "ambiguity": ("Ambiguity", "It hedges, or offers rival answers. Low is good."),
}
STATES: dict[str, str] = {
    State.HELD: "Waiting",
    State.ALLOWED: "Allowed, not yet used",
    State.ANSWERING: "Being answered",
    State.STOPPED: "Stopped",
    State.HOLD_EXPIRED: "Expired",
    State.CLOSED: "Closed",
}
ROUTE_REASONS = {
    "boundary_risk": "Sensitive subject",
    "uncertainty_high": "Application was unsure",
    "policy_overlap": "Several policies apply",
    "operator_force": "A person asked for a check",
    "experiment_only": "Experiment",
}
FAILURES = {
    "infra_fail": "A service failed",
    "parse_fail": "The answer was faulty",
    "TIMEOUT": "Timed out",
    "TRANSPORT_ERROR": "Connection failed",
    "JUDGE_ERROR": "The judge failed",
    "UNSUPPORTED_LANGUAGE": "Language not read",
    "SCHEMA_ERROR": "Wrong format",
    "VALIDATION_FAIL": "Unsupported claim or unknown citation",
    "LOW_EVIDENCE_UTILIZATION": "Too few passages cited",
}
CLOSED_BECAUSE = {
    "passage_withdrawn": "A passage that it rested on was withdrawn.",
    "precedent_retired": "A precedent that it rested on was retired.",
}
_FIELDS = {
    "confidence": "Retriever’s score",
    "reply": "Reply to the asker",
    "route_reason": "Sent because",
    "intent_hint": "Topic",
    "context_stub": "Context",
    "requester": "Asker",
    "user_query": "Question",
    "standalone_query": "Judged as",
    "adapter_suggestion": "Application’s suggestion",
    "is_decision_request": "Asks for a decision",
    "request_evidence": "Asked the application for",
}
_WORDS = {
    **VERDICTS,
    **VERDICT_REASONS,
    **{name: label for name, (label, _) in SIGNALS.items()},
    **STATES,
    **ROUTE_REASONS,
    **FAILURES,
    **_FIELDS,
}


def in_plain_words(code: str) -> str:
    """The glossary's words for a code. Any other, such as `generate_answer`, becomes "Generate answer"."""
    return _WORDS.get(code) or code.replace("_", " ").capitalize()


def judgment_and_reason(code: str) -> str:
    """A reason code as "HOLD · Passages may disagree"."""
    return f"{reasons.judgment_of(code)} · {reasons.label_of(code)}"
