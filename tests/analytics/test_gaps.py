import csv
import io
from datetime import timedelta

import numpy as np
import pytest

from gate.errors import JudgeError
from reviews import clock
from reviews.analytics import embeddings, gaps, grouping
from reviews.lifecycle.erase import erase_case
from reviews.lifecycle.expire import sweep_deadlines
from reviews.models.analytics import OutOfScope, QuestionEmbedding
from tests.analytics.reading import listed
from tests.support.fixtures import make_application, make_person, signed_in, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS

WIFI, WIRELESS, MILEAGE = (
    "What is the wifi password?",
    "How do I join the wireless?",
    "What is the mileage rate?",
)
REUSE = '[precedents]\nreuse = "same"\n'

pytestmark = pytest.mark.usefixtures("embedded")


def gaps_of(person, query=""):
    found = signed_in(person).get(f"/gaps/?{query}").context["found"]
    return [(gap.times_asked, [question.text for question in gap.questions]) for gap in found.groups]


def act(person, case, *ticked, query="", **posted):
    posted["question"] = [each.question_key for each in ticked or [case]]
    return signed_in(person).post(f"/gaps/{case.trace_id}/?{query}", posted, follow=True)


def accept_first(person, case, *ticked):
    key = signed_in(person).get(f"/gaps/{case.trace_id}/").context["candidates"][0].key
    return act(person, case, *ticked, accept=key)


def test_every_unanswered_question_is_grouped_by_meaning_and_ranked(submit, analyst, embedded):
    for question in (MILEAGE, WIRELESS, WIFI, WIFI.lower()):
        submit(OFF_TOPIC, user_query=question)
    submit(evidence=[], user_query="And the other one?", standalone_query=WIFI)
    submit(user_query="Is this one answered?")
    assert gaps_of(analyst) == gaps_of(analyst) == [(4, [WIFI, WIRELESS]), (1, [MILEAGE])]
    assert sorted(embedded) == sorted([WIFI, WIRELESS, MILEAGE])
    content = signed_in(analyst).get("/gaps/export.csv").content.decode("utf-8-sig")
    assert [row[:5] for row in csv.reader(io.StringIO(content))][1:] == [
        ["1", "4", "helpdesk", WIFI, "3"],
        ["1", "4", "helpdesk", WIRELESS, "1"],
        ["2", "1", "helpdesk", MILEAGE, "1"],
    ]


def test_a_wording_links_to_the_cases_that_it_counts(submit, analyst):
    submit(user_query=WIFI)
    case = submit(OFF_TOPIC, user_query=WIFI)
    submit(OFF_TOPIC, user_query=WIFI, app=make_application("sales"))
    client = signed_in(analyst)
    ((_, query, _),) = client.get(f"/gaps/{case.trace_id}/").context["wordings"]
    assert listed(client, f"/cases/?{query}") == [case.request_id]


def test_the_lexical_judge_groups_by_words_and_loads_no_model(submit, analyst, embedded):
    annual, parental = (f"How many days of {kind} leave do employees get?" for kind in ("annual", "parental"))
    longer = annual.replace("annual", "paid annual")
    for question in (annual, annual, longer, parental):
        submit(evidence=[], user_query=question)
    use_policy(judge="lexical")
    assert gaps_of(analyst) == [(3, [annual, longer]), (1, [parental])]
    assert embedded == []


def test_other_languages_are_not_given_to_the_english_model(submit, analyst, embedded):
    for question in ("退货期限是多少天？", "无线网络的密码是什么？"):
        submit(evidence=[], user_query=question)
    assert len(gaps_of(analyst)) == 2
    assert embedded == []


def test_the_page_says_when_it_is_still_grouping_or_has_no_model(submit, analyst, monkeypatch):
    for question in (WIFI, WIRELESS):
        submit(evidence=[], user_query=question)
    monkeypatch.setattr(gaps, "_EMBEDDING_SECONDS", -1)
    assert "1 question to go" in signed_in(analyst).get("/gaps/").text

    def fail(text):
        raise JudgeError("The download failed.")

    monkeypatch.setattr(embeddings, "embed_question", fail)
    assert "The download failed." in signed_in(analyst).get("/gaps/").text
    assert len(gaps_of(analyst)) == 2


def test_grouping_is_the_same_across_batches(monkeypatch):
    vectors = np.eye(3, dtype=np.float32)[[0, 1, 0, 2, 1, 2, 0]]
    monkeypatch.setattr(grouping, "_BATCH", 2)
    assert grouping.leaders_by_meaning(vectors) == [0, 1, 0, 3, 1, 3, 0]


@pytest.mark.parametrize("message", ["Hello!", "thanks a lot", "I want to talk to a human"])
def test_greetings_and_pleas_are_no_gaps(submit, analyst, message):
    assert submit(evidence=[], user_query=message).reason_code == "STOP.EVIDENCE_MISSING"
    assert gaps_of(analyst) == []


def test_a_hold_is_a_gap_only_once_it_has_waited_in_vain(submit, analyst):
    case = submit(POINTS, user_query=WIFI)
    assert gaps_of(analyst) == []
    with clock.fixed_at(case.expires_at + timedelta(seconds=1)):
        sweep_deadlines()
    assert gaps_of(analyst) == [(1, [WIFI])]


def test_a_gap_closes_when_the_documents_answer_it_and_reopens_when_they_stop(submit, analyst):
    submit(OFF_TOPIC, user_query=WIFI)
    submit(ANSWERS, user_query=WIFI)
    assert gaps_of(analyst) == []
    submit(OFF_TOPIC, user_query=WIFI)
    assert gaps_of(analyst) == [(2, [WIFI])]


def test_a_written_passage_answers_the_ticked_questions_only(submit, operator):
    use_policy(REUSE)
    wifi, _ = (submit(evidence=[], user_query=question) for question in (WIFI, WIRELESS))
    page = act(operator, wifi, action="write", text="It is on the fridge.", source="IT desk")
    assert "this passage covers 1 question" in page.text
    assert gaps_of(operator) == [(1, [WIRELESS])]
    assert [submit(evidence=[], user_query=q).judgment for q in (WIFI, WIRELESS)] == ["ALLOW", "STOP"]
    wifi.refresh_from_db()
    assert wifi.state == "STOPPED"


def test_an_accepted_passage_is_shared_within_a_context_and_not_beyond(submit, operator):
    use_policy(REUSE)
    asks = [
        {"user_query": WIFI, "evidence": [OFF_TOPIC]},
        {"user_query": WIRELESS, "evidence": []},
        {"user_query": "Is there wifi?", "evidence": [], "context_stub": {"tenant": "other"}},
    ]
    cases = [submit(**fields) for fields in asks]
    page = accept_first(operator, cases[0], *cases)
    assert "covers 2 questions" in page.text
    assert "not copied to 1 question" in page.text
    assert [submit(**fields).judgment for fields in asks] == ["ALLOW", "ALLOW", "STOP"]


def test_with_two_reviewers_the_second_accepts_what_the_first_wrote(submit, operator, admin):
    use_policy(f"{REUSE}[review]\nreviewers = 2")
    case = submit(evidence=[], user_query=WIFI)
    assert "a second reviewer" in act(operator, case, action="write", text="On the fridge.", source="IT").text
    assert gaps_of(operator) == [(1, [WIFI])]
    accept_first(admin, case)
    assert submit(evidence=[], user_query=WIFI).judgment == "ALLOW"


def test_with_precedents_off_the_gap_is_said_to_stay_open(submit, operator):
    case = submit(OFF_TOPIC, user_query=WIFI)
    assert "the gap stays open: the policy has precedents switched off" in accept_first(operator, case).text


def test_out_of_scope_lasts_until_it_is_undone(submit, operator, analyst):
    case, _ = (submit(evidence=[], user_query=question) for question in (WIFI, WIRELESS))
    assert act(analyst, case, action="mark_all").status_code == 403
    act(operator, case, action="mark_all")
    submit(evidence=[], user_query=WIFI)
    assert (gaps_of(analyst), gaps_of(analyst, "show=out-of-scope")) == ([], [(3, [WIFI, WIRELESS])])
    act(operator, case, query="show=out-of-scope", action="restore")
    assert gaps_of(analyst) == [(2, [WIFI])]


def test_what_was_typed_survives_a_refusal(submit, operator):
    case = submit(evidence=[], user_query=WIFI)
    blank = act(operator, case, action="write", text="On the fridge.", source="")
    act(make_person("colleague", "operator"), case, action="mark")
    late = act(operator, case, action="write", text="On the fridge.", source="IT")
    for response in (blank, late):
        assert response.status_code == 422
        assert "On the fridge." in response.text


def test_erasure_takes_the_question_its_embedding_and_its_mark(submit, admin):
    marked, plain = (submit(evidence=[], user_query=question) for question in (WIFI, MILEAGE))
    act(admin, marked, action="mark")
    assert (QuestionEmbedding.objects.count(), OutOfScope.objects.count()) == (2, 1)
    for case in (marked, plain):
        erase_case(case=case, person=admin)
    assert gaps_of(admin) == gaps_of(admin, "show=out-of-scope") == []
    assert (QuestionEmbedding.objects.count(), OutOfScope.objects.count()) == (0, 0)
