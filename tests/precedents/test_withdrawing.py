import pytest

from reviews.errors import Conflict
from reviews.lifecycle.findings import record_findings
from reviews.lifecycle.withdraw_passages import undo_withdrawal
from reviews.models import AdminAction
from reviews.models.precedents import Precedent, Withdrawal
from tests.support.fixtures import Api, make_application, make_person, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE
from tests.support.precedents import accept
from tests.support.queue import fresh

WRONG, DOUBTFUL = ({"text": text, "source": "old.pdf"} for text in (ANSWERS, UNSURE))
RECALL = {"application": "helpdesk", "source": "old.pdf", "note": "Replaced in May"}


def withdraw(person, body=RECALL):
    return Api(person).post("/passages/withdraw", body)


def test_it_lists_who_was_answered_closes_allows_and_judges_holds_again(api, submit, operator, admin):
    answered, unused = api.submit(WRONG)["request_id"], submit(ANSWERS)
    api.post(f"/requests/{answered}/consume", {"action": "generate_answer"})
    precedent = accept(submit(DOUBTFUL, request_id="reviewed"), operator)
    held = submit(DOUBTFUL, user_query="How long is leave?")
    untouched = [
        submit(WRONG, app=make_application("sales")),
        submit(DOUBTFUL, f"Now: {ANSWERS}", user_query="Days?"),
    ]
    assert withdraw(admin).json() == {"answered": [answered], "closed": [unused.request_id, "reviewed"]}
    assert [fresh(case).state for case in (unused, held, *untouched)] == [
        "CLOSED",
        "STOPPED",
        "ALLOWED",
        "ALLOWED",
    ]
    assert Precedent.objects.get(pk=precedent.pk).ending == "withdrawn"


def test_later_requests_drop_the_text_and_are_judged_on_the_rest_until_it_is_undone(api, admin):
    use_policy()  # withdrawing needs no precedents
    api.submit(WRONG)
    withdraw(admin), withdraw(admin)
    revised = {"text": f"Now: {ANSWERS}", "source": "old.pdf"}
    case = api.submit(ANSWERS.replace(" ", "  "), revised)
    assert (case["judgment"], [p["reason"] for p in case["evidence"]]) == ("ALLOW", ["invalid", "answers"])
    assert api.submit(WRONG)["judgment"] == "STOP"
    undo_withdrawal(withdrawal=Withdrawal.objects.get(), person=admin)
    assert api.submit(WRONG)["judgment"] == "ALLOW"
    with pytest.raises(Conflict):
        undo_withdrawal(withdrawal=Withdrawal.objects.get(), person=admin)
    logged = AdminAction.objects.filter(action__startswith="passage.").order_by("pk")
    assert [entry.action for entry in logged] == ["passage.withdraw", "passage.restore"]


def test_one_passage_can_be_withdrawn_alone(submit, admin):
    case = submit(WRONG, DOUBTFUL)
    one = {"trace_id": str(case.trace_id), "evidence_id": "E1", "note": "Wrong figure"}
    assert withdraw(admin, one).json()["closed"] == [case.request_id]
    assert [submit(WRONG).judgment, submit(DOUBTFUL).judgment] == ["STOP", "HOLD"]


def test_a_kept_passage_goes_with_its_source_before_anyone_has_used_it(submit, operator, admin):
    record_findings(
        case=submit(OFF_TOPIC), person=operator, data={"evidence": [WRONG], "keep_evidence": True}
    )
    assert withdraw(admin).status_code == 200
    assert submit(OFF_TOPIC).judgment == "STOP"


@pytest.mark.parametrize(
    ("change", "status", "field"),
    [
        ({"source": "olde.pdf"}, 422, "source"),
        ({"source": ""}, 422, "source"),
        ({"source": None}, 422, "source"),
        ({"note": " "}, 422, "note"),
        ({"application": None}, 422, "application"),
        ({"application": "nobody\0"}, 404, None),
        ({"evidence_id": "E1"}, 422, "source"),
        ({"source": None, "evidence_id": "E1"}, 422, "trace_id"),
        ({"source": None, "evidence_id": "E1", "trace_id": "x"}, 404, None),
    ],
)
def test_bad_input_is_named_and_withdraws_nothing(submit, admin, change, status, field):
    submit(WRONG, OFF_TOPIC)
    reply = withdraw(admin, RECALL | change)
    assert (reply.status_code, reply.json().get("field")) == (status, field)
    assert not Withdrawal.objects.exists()


def test_only_an_admin_of_the_application_may_withdraw(application, submit, operator):
    submit(WRONG)
    outsider = make_person("outsider", "admin", [make_application("sales")])
    assert [withdraw(who).status_code for who in (application, operator, outsider)] == [403, 403, 404]
