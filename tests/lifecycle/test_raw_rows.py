import pytest
from django.db import IntegrityError, transaction
from django.forms import model_to_dict

from reviews import clock
from reviews.db.rows import find_row, insert_rows, insert_values, update_rows
from reviews.models import ApiKey, Case, EventText
from tests.support.fixtures import Api
from tests.support.judge import UNSURE


def test_a_lookup_gives_what_the_orm_gives(submit, application, operator, django_assert_num_queries):
    for case in (submit(), submit(UNSURE)):
        found = find_row(Case, request_id=case.request_id, application_id=application.pk)
        assert model_to_dict(found) == model_to_dict(Case.objects.get(pk=case.pk))
    assert find_row(Case, application_id=application.pk, request_id="none") is None

    Api(operator)
    digest = ApiKey.objects.get().digest
    with django_assert_num_queries(1):
        key = find_row(ApiKey, "person", "application", digest=digest)
        assert (key.application, key.person.date_joined) == (None, operator.date_joined)
        assert key.person.is_active is True


def insert_as_instances(model, rows):
    insert_rows(model(**row) for row in rows)


@pytest.mark.parametrize("insert", [insert_as_instances, insert_values])
@pytest.mark.parametrize("texts", [["alone"], ["tab\t, line\n", "\\N", "%s ' \\. é😀", ""], ["many"] * 600])
def test_inserted_text_comes_back_unchanged_and_constraints_hold(submit, texts, insert):
    case = submit()
    rows = [{"case_id": case.pk, "seq": 100 + n, "salt": "", "words": text} for n, text in enumerate(texts)]
    insert(EventText, rows)
    assert (
        list(EventText.objects.filter(seq__gte=100).order_by("seq").values_list("words", flat=True)) == texts
    )
    with pytest.raises(IntegrityError), transaction.atomic():
        insert(EventText, rows)


@pytest.mark.parametrize("count", [1, 3])
def test_an_update_stores_every_kind_of_column_unless_the_row_has_moved_on(submit, operator, count):
    cases = [submit(UNSURE) for _ in range(count)]
    changed = {"intent_hint": 'é "%s" \\', "legal_hold": True, "judge_ms": 0.1, "retry_at": clock.now()}
    changed |= {"due_at": None, "claimed_by_id": operator.pk}
    for case in cases:
        vars(case).update(changed)
    assert update_rows([(case, case.event_count - 1) for case in cases], changed, guard="event_count") == 0
    assert update_rows([(case, case.event_count) for case in cases], changed, guard="event_count") == count
    assert list(Case.objects.values(*changed)) == [changed] * count
