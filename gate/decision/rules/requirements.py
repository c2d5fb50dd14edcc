"""What each rule requires under a given policy, in words, for the proof that a trace lays out."""

from gate.policy import Policy
from gate.text.phrases import count_of, join_names


def requirements(policy: Policy) -> tuple[tuple[str, str], ...]:
    """The name and the requirement of rules 1 to 11."""
    limits, evidence = policy.thresholds, policy.evidence
    roles = f", and the requester's role is among {join_names(policy.roles)}" if policy.roles else ""
    forbidden = (
        "Forbidden passages are dropped." if evidence.forbidden == "drop" else "No passage is forbidden."
    )
    own_codes = [rule.reason.code for rule in policy.rules if rule.reason.code.startswith("STOP.")]
    lead = "is on topic" if evidence.on_insufficient == "hold" else "names a document that has the answer"
    return (
        ("No decision request", f"None is declared, and the detector scores below {limits.decision_stop:g}."),
        ("Permission", f"permission_to_answer is true{roles}. {forbidden}"),
        ("Evidence is present", "At least one passage has text."),
        (
            "Evidence is current",
            "Drafts and superseded passages are dropped."
            if evidence.invalid == "drop"
            else "No passage is a draft or superseded.",
        ),
        (
            "The policy's STOP rules",
            f"None is broken: {join_names(own_codes)}." if own_codes else "None is broken.",
        ),
        ("The judge could read", "The judge worked and knows the language, or a person stood in for it."),
        (
            "No plain conflict",
            f"No accepted passages disagree with a strength of {limits.conflict_stop:g} or more.",
        ),
        ("Something to go on", f"A passage is accepted, is uncertain or {lead}."),
        (
            "No open doubt",
            f"The decision score is below {limits.decision_review:g} and conflicts are below "
            f"{limits.conflict_review:g}, with no relevant passage unread, no reliance on uncertain passages "
            "and no REVIEW rule broken; or a person settled the doubt.",
        ),
        (
            "Enough evidence",
            f"At least {count_of(evidence.min_accepted, 'distinct passage')} accepted: by a person, or with "
            f"answer confidence from {limits.accept:g}, scope from {limits.min_scope:g} and ambiguity up to "
            f"{limits.max_ambiguity:g}.",
        ),
        ("Allow", "Every rule above is passed."),
    )
