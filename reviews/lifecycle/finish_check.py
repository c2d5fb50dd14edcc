"""A spot check's label and its findings, stored together."""

from collections.abc import Mapping
from typing import Any

from reviews.errors import Conflict
from reviews.lifecycle.commit import locked
from reviews.lifecycle.findings import record_findings
from reviews.models import Person
from reviews.models.policies import SpotCheck
from reviews.quality.spot_checks import label_check


def finish_check(*, check: SpotCheck, person: Person, data: Mapping[str, Any], label: object) -> list[int]:
    """`data` is what `record_findings` takes, and may state no finding. Returns the precedents' ids."""
    if not check.case:
        raise Conflict("preview", "A preview is not a case, so its spot check takes only a label.")
    with locked(check.case) as case:
        # The label comes first, because it may retire precedents and must not retire the new ones.
        label_check(check=check, person=person, label=label)
        if not (data.get("verdicts") or (data.get("evidence") and data.get("keep_evidence"))):
            return []
        return record_findings(case=case, person=person, data=data)
