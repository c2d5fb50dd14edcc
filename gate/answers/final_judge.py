"""The final judge: checks a generated answer, and has the narrator render only what passed."""

import re
from collections.abc import Sequence

from gate.answers.checker import UNREADABLE, Checker
from gate.answers.contract import Contract, Prose, ReportedFailure, parse_submission
from gate.answers.entailment import Entails
from gate.answers.narrator import narrate, narrate_fallback
from gate.answers.result import AnswerResult, Check, failure
from gate.errors import InvalidInput, JudgeBusy, JudgeError
from gate.policy import AnswerSettings
from gate.policy.judge_settings import JudgeSettings
from gate.request import Passage

_PROBLEMS = {
    "number": "a number that its passages do not give",
    "date": "a date that its passages do not give",
    "name": "a name that its passages do not give",
    "negation": "the opposite of what its passages say",
    "wording": "a word that changes what its passages say",
    "not_entailed": "something that does not follow from its passages",
}


def judge_answer(
    body: object,
    passages: Sequence[Passage],
    settings: AnswerSettings | None = None,
    *,
    judge: JudgeSettings | None = None,
    entails: Entails | None = None,
) -> AnswerResult:
    """Judge decoded JSON against the accepted `passages`. Every failure is a result, except `JudgeBusy`.

    Where `judge.kind` is "llm", its model settles the claims that are doubtful or in another language.
    """
    try:
        submission = parse_submission(body)
        if isinstance(submission, ReportedFailure):
            reason = submission.fail_reason
            return failure(reason, f"The application reported that its generation failed with {reason}.")
        checks = check_claims(submission, passages, judge=judge, entails=entails)
    except InvalidInput as error:
        # An unknown key is the generator's own text, and can hold a whole sentence.
        fault = error if re.fullmatch(r"[\w.\[\]]{0,40}", error.field) else f"a key {error.problem}"
        return failure("SCHEMA_ERROR", f"The answer breaks the schema: {fault}.")
    except JudgeBusy:
        raise
    except JudgeError as error:
        return failure(error.fail_reason, f"The final judge could not check the answer: {error}")
    except Exception as error:  # fail closed; the message could quote the answer, so it is left out
        return failure("JUDGE_ERROR", f"The final judge crashed with {type(error).__name__}.")
    return _conclude(checks, passages, settings or AnswerSettings())


def check_claims(
    answer: Contract | Prose,
    passages: Sequence[Passage],
    *,
    judge: JudgeSettings | None = None,
    entails: Entails | None = None,
) -> tuple[Check, ...]:
    checker = Checker(passages, entails, judge if judge and judge.kind == "llm" else None)
    return checker.check_prose(answer) if isinstance(answer, Prose) else checker.check_contract(answer)


def is_supported(checks: Sequence[Check]) -> bool:
    """There is a claim, and nothing that was asserted is unsupported or unchecked."""
    has_claim = any(check.part == "claim" and check.status == "supported" for check in checks)
    return has_claim and all(check.problem is None for check in checks)


def _conclude(
    checks: tuple[Check, ...], passages: Sequence[Passage], settings: AnswerSettings
) -> AnswerResult:
    claims = [check for check in checks if check.part == "claim" and check.status != "no_assertion"]
    supported = [claim for claim in claims if claim.status == "supported"]
    cited = {p.evidence_id for p in passages} & {cite for claim in claims for cite in claim.evidence_ids}
    ratio = len(supported) / len(claims) if claims else None
    utilization = len(cited) / len(passages) if passages else 0.0

    def rejected(reason: str, rationale: str) -> AnswerResult:
        return AnswerResult("failed", rationale, None, reason, checks, ratio, utilization)

    if unknown := next((check for check in checks if check.problem == "unknown_id"), None):
        return rejected("VALIDATION_FAIL", _unknown_id_rationale(unknown, passages))
    if any(check.status == "unchecked" and check.part != "uncertainty" for check in checks):
        return AnswerResult("failed", UNREADABLE, None, "UNSUPPORTED_LANGUAGE", checks)
    if ratio is None:
        return rejected("VALIDATION_FAIL", "The answer makes no claim that could be checked.")
    # An unsupported uncertainty is only withheld: it is a remark on the answer, not a part of it.
    is_whole = is_supported([check for check in checks if check.part != "uncertainty"])
    summary = f"{len(supported)} of {len(claims)} claims {'is' if len(supported) == 1 else 'are'} supported."
    if not is_whole and not (settings.tagged_fallback and supported and ratio >= settings.min_support):
        return rejected("VALIDATION_FAIL", f"{summary} {_first_fault(claims, checks)}")
    if utilization < settings.min_utilization:
        least = f"the policy asks for {settings.min_utilization:.0%}"
        rationale = f"The answer cites {len(cited)} of {len(passages)} accepted passages; {least}."
        return rejected("LOW_EVIDENCE_UTILIZATION", rationale)
    if is_whole:
        return AnswerResult("passed", summary, narrate(checks, passages), None, checks, ratio, utilization)
    rationale = f"{summary} {_first_fault(claims, checks)} Only supported claims were rendered."
    return AnswerResult(
        "fallback", rationale, narrate_fallback(checks, passages), None, checks, ratio, utilization
    )


def _first_fault(claims: Sequence[Check], checks: Sequence[Check]) -> str:
    for number, claim in enumerate(claims, 1):
        if claim.problem:
            return f"Claim {number} states {_PROBLEMS[claim.problem]}."
    problem = next(check.problem for check in checks if check.part == "summary" and check.problem)
    return f"The summary states {_PROBLEMS[problem]}."


def _unknown_id_rationale(check: Check, passages: Sequence[Passage]) -> str:
    accepted = {passage.evidence_id for passage in passages}
    unknown = next(cite for cite in check.evidence_ids if cite not in accepted)
    name = unknown if re.fullmatch(r"[\w.:#-]{1,40}", unknown) else "an id"  # an id can hold a whole sentence
    return f"The answer cites {name}, which is not an accepted passage."
