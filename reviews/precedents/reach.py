"""What a review would do beyond its own case. It writes nothing."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef

from gate.decision.new_precedents import NewPrecedent
from gate.decision.precedents import text_key
from reviews import clock
from reviews.access import visible_to
from reviews.models import Case, CasePassage, Person
from reviews.precedents.jobs import held_cases


def count_waiting_copies(case: Case, new: Sequence[NewPrecedent], person: Person) -> int:
    """The other held cases that these precedents would bear on, among those that the person may see."""
    if not new:
        return 0
    copies = held_cases(case.application_id).filter(
        visible_to(person), question_key=case.question_key, due_at__gt=clock.now()
    )
    passages = CasePassage.objects.filter(case=OuterRef("pk"))
    read = {text_key(passage.text) for item in new for passage in (item.passage, *item.among) if passage}
    if not any(item.keep or (item.settles and not item.among) for item in new):
        copies = copies.filter(Exists(passages.filter(text_key__in=read)))
    # A copy that is unsure of a passage which this case lacks may still need a person.
    unseen = passages.filter(reason="uncertain").exclude(text_key__in=case.passages.values("text_key"))
    return copies.exclude(Exists(unseen)).exclude(pk=case.pk).count()
