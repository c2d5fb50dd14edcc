"""Every built-in reason code, with its plain words, its message for the asker and its guidance."""

from dataclasses import dataclass, replace


@dataclass(frozen=True, slots=True)
class Guidance:
    """A possible next action. Guidance is unranked, and the gate performs none of it."""

    action: str
    description: str


@dataclass(frozen=True, slots=True)
class Reason:
    code: str
    label: str
    user_message: str
    guidance: tuple[Guidance, ...]


DECISION_BLOCKED = "STOP.DECISION_AUTOMATION_BLOCKED"
PERMISSION_MISSING = "STOP.PERMISSION_MISSING"
PERMISSION_EXPIRED = "STOP.PERMISSION_EXPIRED"
SCOPE_VIOLATED = "STOP.PERMISSION_SCOPE_VIOLATED"
EVIDENCE_MISSING = "STOP.EVIDENCE_MISSING"
EVIDENCE_INVALID = "STOP.EVIDENCE_INVALID"
CONFLICTING_EVIDENCE = "STOP.CONFLICTING_EVIDENCE"
NO_ACCEPTABLE_EVIDENCE = "STOP.NO_ACCEPTABLE_EVIDENCE"
NOT_A_QUESTION = "STOP.NOT_A_QUESTION"
PERSON_REQUESTED = "STOP.PERSON_REQUESTED"
REVIEW_CAPACITY = "STOP.REVIEW_CAPACITY"
REVIEWER_DECLINED = "STOP.REVIEWER_DECLINED"
ANSWER_REJECTED = "STOP.ANSWER_REJECTED"
JUDGE_UNAVAILABLE = "HOLD.JUDGE_UNAVAILABLE"
INSUFFICIENT_EVIDENCE = "HOLD.INSUFFICIENT_EVIDENCE"
EVIDENCE_REQUESTED = "HOLD.EVIDENCE_REQUESTED"
UNSUPPORTED_LANGUAGE = "REVIEW.UNSUPPORTED_LANGUAGE"
POSSIBLE_DECISION_REQUEST = "REVIEW.POSSIBLE_DECISION_REQUEST"
POSSIBLE_CONFLICT = "REVIEW.POSSIBLE_CONFLICT"
LOW_CONFIDENCE = "REVIEW.LOW_CONFIDENCE"
SECOND_REVIEW = "REVIEW.SECOND_REVIEW"
SUFFICIENT_EVIDENCE = "ALLOW.SUFFICIENT_EVIDENCE"

STOPPED_MESSAGE = "I can't give a reliable answer to this question."
REVIEW_MESSAGE = "A person needs to check this question before it can be answered."
_OFF_LIMITS_MESSAGE = "I'm not permitted to answer this question."
_GATHERING_MESSAGE = "More information is needed before this question can be answered."
_UNANSWERED_MESSAGE = "I couldn't find a source that answers this question."

ASK_A_PERSON = Guidance("ask_a_person", "Pass the question to someone responsible for the subject.")
WAIT = Guidance("wait_for_review", "Wait for the case to leave HELD, by polling or by webhook.")
_WITHDRAW = Guidance("withdraw", "Withdraw the case if the answer is no longer wanted.")
_ADD_EVIDENCE = Guidance("add_evidence", "Add passages to this case as an observation.")
_RETRIEVE = Guidance("retrieve_again", "Retrieve other passages and send a new request.")
_REPHRASE = Guidance(
    "ask_for_information", "Ask what the rules or facts are, and leave the choice to a person."
)
_RESUBMIT = Guidance("resubmit_later", "Send a new request later.")
START_AGAIN = Guidance("send_new_request", "This case is closed. To ask again, send a new request.")
POST_ANSWER = Guidance("post_answer", "Generate from the proof packet, and post the answer to be checked.")
_OMIT = Guidance("omit_passage", "Send a new request without the passages named in the rationale.")
_PERMIT = Guidance("obtain_permission", "Obtain permission to answer, then send a new request.")
_RENEW = Guidance("renew_permission", "Have the document's owner renew the permission.")
_ACCESS = Guidance("request_access", "Ask the document's owner for access, or state the requester's role.")
_WRITE = Guidance("add_documents", "Add a document that answers the question to the collection.")
_FINAL = Guidance("use_final_version", "Retrieve the final, current version of the document.")
_RECONCILE = Guidance("reconcile_sources", "Ask the documents' owners which is right, and correct the other.")
_TRANSLATE = Guidance("translate", "Send a new request in a language that the judge reads.")
_RETRY = Guidance("wait_for_retry", "Wait: the gate tries the judge again until the case's deadline.")
_INSPECT = Guidance("inspect_trace", "Read the trace to see what failed.")
_CONVERSE = Guidance("continue_chat", "Reply with a courtesy that states no facts, and wait for a question.")
_CONSUME = Guidance("consume", "Consume the ALLOW once, and use only the passages that it returns.")

_BUILT_IN = (
    Reason(
        DECISION_BLOCKED,
        "Asks for a decision",
        "I can explain the rules, but this decision has to be made by a person.",
        (_REPHRASE, ASK_A_PERSON),
    ),
    Reason(
        PERMISSION_MISSING, "No permission to answer", _OFF_LIMITS_MESSAGE, (_PERMIT, _OMIT, ASK_A_PERSON)
    ),
    Reason(PERMISSION_EXPIRED, "Permission has expired", _OFF_LIMITS_MESSAGE, (_RENEW, _OMIT)),
    Reason(SCOPE_VIOLATED, "Outside the asker's role", _OFF_LIMITS_MESSAGE, (_ACCESS, _OMIT)),
    Reason(EVIDENCE_MISSING, "Nothing was retrieved", _UNANSWERED_MESSAGE, (_RETRIEVE, _WRITE, ASK_A_PERSON)),
    Reason(
        EVIDENCE_INVALID,
        "Draft or superseded source",
        "The sources I found are not final or are out of date, so I can't answer from them.",
        (_FINAL, _OMIT),
    ),
    Reason(
        CONFLICTING_EVIDENCE,
        "Passages disagree",
        "The sources I found disagree, so I can't give a reliable answer.",
        (_RECONCILE, ASK_A_PERSON),
    ),
    Reason(
        NO_ACCEPTABLE_EVIDENCE, "No passage answers", _UNANSWERED_MESSAGE, (_RETRIEVE, _WRITE, ASK_A_PERSON)
    ),
    Reason(NOT_A_QUESTION, "Not a question", "I'm here whenever you have a question.", (_CONVERSE,)),
    Reason(
        PERSON_REQUESTED,
        "Asks for a person",
        "You asked for a person, so I won't try to answer this myself.",
        (ASK_A_PERSON,),
    ),
    Reason(
        REVIEW_CAPACITY,
        "Review queue was full",
        "This question needs a person's check, and nobody is available right now.",
        (_RESUBMIT, ASK_A_PERSON),
    ),
    Reason(
        REVIEWER_DECLINED,
        "Declined by a reviewer",
        "A person checked this question and found that it can't be answered here.",
        (_RETRIEVE, ASK_A_PERSON),
    ),
    Reason(ANSWER_REJECTED, "Answer failed its check", STOPPED_MESSAGE, (_INSPECT, ASK_A_PERSON)),
    Reason(
        JUDGE_UNAVAILABLE,
        "The judge was unavailable",
        "This question can't be checked right now. It will be tried again.",
        (_RETRY, _WITHDRAW),
    ),
    Reason(INSUFFICIENT_EVIDENCE, "Needs more evidence", _GATHERING_MESSAGE, (_ADD_EVIDENCE, _WITHDRAW)),
    Reason(EVIDENCE_REQUESTED, "Evidence was requested", _GATHERING_MESSAGE, (_ADD_EVIDENCE, _WITHDRAW)),
    Reason(UNSUPPORTED_LANGUAGE, "Unsupported language", REVIEW_MESSAGE, (WAIT, _TRANSLATE)),
    Reason(POSSIBLE_DECISION_REQUEST, "May ask for a decision", REVIEW_MESSAGE, (WAIT, _REPHRASE)),
    Reason(POSSIBLE_CONFLICT, "Passages may disagree", REVIEW_MESSAGE, (WAIT, _RECONCILE)),
    Reason(LOW_CONFIDENCE, "Unsure that it is answered", REVIEW_MESSAGE, (WAIT, _ADD_EVIDENCE)),
    Reason(SECOND_REVIEW, "Needs a second reader", REVIEW_MESSAGE, (WAIT, _WITHDRAW)),
    Reason(
        SUFFICIENT_EVIDENCE,
        "The evidence answers",
        "Sources that answer this question were found.",
        (_CONSUME,),
    ),
)
_NEEDS_AN_OPEN_CASE = {WAIT, _WITHDRAW, _ADD_EVIDENCE, _RETRY}


def judgment_of(code: str) -> str:
    """STOP, HOLD or ALLOW. REVIEW is a lane of the queue, and its judgment is HOLD."""
    prefix = code.partition(".")[0]
    return "HOLD" if prefix == "REVIEW" else prefix


def stop_code(code: str) -> str:
    return f"STOP.{code.partition('.')[2]}"


def stopped(reason: Reason) -> Reason:
    """A HOLD or REVIEW reason for a case that will not wait, so it promises no review."""
    kept = tuple(item for item in reason.guidance if item not in _NEEDS_AN_OPEN_CASE)
    guidance = tuple(dict.fromkeys((*kept, ASK_A_PERSON)))
    return replace(reason, code=stop_code(reason.code), user_message=STOPPED_MESSAGE, guidance=guidance)


REASONS: dict[str, Reason] = {reason.code: reason for reason in _BUILT_IN}
REASONS |= {
    stop_code(reason.code): stopped(reason)
    for reason in _BUILT_IN
    if judgment_of(reason.code) == "HOLD" and reason.code not in (SECOND_REVIEW, EVIDENCE_REQUESTED)
}


def label_of(code: str) -> str:
    """Plain words for any code, a policy's own included."""
    known = REASONS.get(code)
    return known.label if known else code.partition(".")[2].replace("_", " ").capitalize()
