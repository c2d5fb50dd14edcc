import pytest

from reviews.lifecycle.consume import consume_allow
from reviews.lifecycle.feedback import record_feedback
from reviews.lifecycle.observe import review_case
from tests.analytics.reading import listed
from tests.support.fixtures import make_application, make_person, signed_in, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE

HANDBOOK = {"text": ANSWERS, "source": "handbook.pdf"}
PARKING = {"text": OFF_TOPIC, "source": "parking.md"}
WITHDRAW = "/sources/withdraw/?application=helpdesk&source=handbook.pdf"


def use(case):
    consume_allow(case=case, application=case.application, data={"action": "other"})
    return case


def worth(amount, source):
    return {"text": f"It is ${amount}. [answers {amount}]", "source": source}


def test_each_count_links_to_its_cases_and_an_unused_passage_is_no_problem(submit, operator, analyst):
    use_policy('[precedents]\nreuse = "same"')
    liked, disliked, unused = use(submit(HANDBOOK, PARKING)), use(submit(HANDBOOK, PARKING)), submit(HANDBOOK)
    record_feedback(case=disliked, application=disliked.application, data={"rating": "bad"})
    conflict = submit(worth(25, "old.pdf"), worth(25, "faq.md"), worth(40, "new.pdf"))
    reversed_case = submit(
        UNSURE, {"text": "Bikes go in the shed.", "source": "bikes.md"}, user_query="Bikes?"
    )
    review_case(case=reversed_case, person=operator, data={"cycle": 1, "verdicts": {"E2": "ACCEPT"}})

    client = signed_in(analyst)
    rows = {row["source"].name: row for row in client.get("/sources/").context["rows"]}
    assert list(rows)[-1] == "parking.md"
    expected = {
        "handbook.pdf": [[unused, disliked, liked], [disliked, liked], [], [], [disliked]],
        "parking.md": [[disliked, liked], [], [], [], []],
        "old.pdf": [[conflict], [], [conflict], [], []],
        "bikes.md": [[reversed_case], [], [], [reversed_case], []],
    }
    for name, columns in expected.items():
        for (_, count, link), cases in zip(rows[name]["cells"], columns, strict=True):
            assert (count, listed(client, link)) == (len(cases), [case.request_id for case in cases]), link
    assert rows["old.pdf"]["source"].conflicts_with == [("new.pdf", 1)]
    assert sorted(rows["new.pdf"]["source"].conflicts_with) == [("faq.md", 1), ("old.pdf", 1)]
    assert rows["bikes.md"]["source"].precedents == 1
    assert "Bikes go in the shed." in client.get(rows["bikes.md"]["link"]).text
    assert "helpdesk,old.pdf,1,0,1,0,0,0,new.pdf (1)" in client.get("/sources/export.csv").text
    found = client.get("/sources/?name=PDF&sort=retrieved").context["rows"]
    assert [row["source"].name for row in found] == ["handbook.pdf", "new.pdf", "old.pdf"]


@pytest.mark.parametrize("whole_source", [True, False])
def test_an_admin_withdraws_sees_who_was_answered_and_undoes_it(submit, admin, whole_source):
    answered, still_open = use(submit(HANDBOOK, requester={"id": "dana-7"})), submit(HANDBOOK)
    address = WITHDRAW if whole_source else f"/sources/withdraw/?case={answered.trace_id}&passage=E1"
    client = signed_in(admin)
    asked = client.get(address).context
    assert (asked["answered"], asked["open_allows"]) == (1, 1)
    assert client.post(address, {"note": " "}).status_code == 422

    done = client.post(address, {"note": "Out of date."}, follow=True)
    here = done.request["PATH_INFO"]
    assert "closed 1 open ALLOW" in done.text
    assert "dana-7" in done.text
    assert f"{answered.request_id}," in client.get(f"{here}answered.csv").text
    assert "A passage that it rested on was withdrawn." in client.get(f"/cases/{still_open.trace_id}/").text
    assert here in client.get("/sources/one/?application=helpdesk&name=handbook.pdf").text
    assert submit(HANDBOOK).judgment == "STOP"

    client.post(f"{here}undo/")
    assert "Undone" in client.get("/sources/withdrawals/").text
    assert submit(HANDBOOK).judgment == "ALLOW"


def test_only_an_admin_of_that_application_withdraws(submit, operator):
    submit(HANDBOOK)
    outsider = signed_in(make_person("limited", "admin", [make_application("sales")]))
    assert signed_in(operator).post(WITHDRAW, {"note": "Wrong."}).status_code == 403
    assert outsider.post(WITHDRAW, {"note": "Wrong."}).status_code == 404
    assert outsider.get("/sources/one/?application=helpdesk&name=handbook.pdf").status_code == 404
