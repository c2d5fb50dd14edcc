"""The demo's sample workspace shows what the product does."""

from datetime import timedelta

from reviews import clock
from reviews.models import Case
from reviews.models.policies import SpotCheck
from stopfirst_site.sample.script import arrivals
from stopfirst_site.sample.workspace import build_workspace, hold_one_briefly


def test_each_quote_is_in_its_passage():
    for question in (arrival.question for arrival in arrivals(clock.now())):
        if name := question.answer or question.found:
            assert question.quote and question.quote in question.passage(name)["text"], question.ask


def test_reviews_fall_as_precedents_build_up(db, settings, tmp_path):
    settings.HOME = tmp_path
    build_workspace("lexical")
    now, cases = clock.now(), list(Case.objects.order_by("created_at"))
    needed_a_person = [case.cycle > 1 or case.judgment == "HOLD" for case in cases]
    third = len(cases) // 3
    assert sum(needed_a_person[:third]) > 1.5 * sum(needed_a_person[third : 2 * third])
    assert sum(case.review_saved for case in cases) > 20
    assert {case.queue for case in cases if case.state == "HELD"} == {"people", "customers", "it", "general"}
    assert {case.rating for case in cases} == {"", "good", "bad"}
    assert {case.answer_outcome for case in cases} == {"", "passed", "fallback", "failed"}
    assert SpotCheck.objects.filter(kind=SpotCheck.Kind.DISPUTED, label="").exists()
    watched = hold_one_briefly()
    assert watched.state == "HELD" and watched.expires_at < now + timedelta(minutes=5)
