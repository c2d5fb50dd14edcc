import json
import re
from datetime import timedelta

import pytest

from gate.evaluation.labels import read_label
from gate.files import UserFile, read_requests
from reviews import clock
from reviews.errors import Conflict
from reviews.lifecycle.close import decline_case
from reviews.lifecycle.erase import erase_case
from reviews.lifecycle.observe import add_evidence, review_case
from reviews.models import Case, Event, PolicyVersion
from reviews.models.policies import SpotCheck
from reviews.policies.versions import active_version
from reviews.quality import sampling
from reviews.quality.calibration import calibrate_version
from reviews.quality.error_rates import error_rates
from reviews.quality.spot_checks import LEASE, label_check, take_next_check
from tests.policies.drafts import LOOSER
from tests.support.fixtures import make_application, make_person, signed_in, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS, UNSURE
from tests.support.samples import request_body


def check_share(share, more=""):
    return use_policy(f"[review]\nspot_check_share = {share}\n{more}")


@pytest.fixture(autouse=True)
def _check_everything(application):
    check_share(1)


def label(case, person, found):
    label_check(check=SpotCheck.objects.get(case=case), person=person, label=found)


def test_only_the_gates_own_allows_and_stops_are_drawn(submit, application, operator):
    submit(ANSWERS), submit(OFF_TOPIC), submit(UNSURE, on_hold="stop"), submit(user_query="Do it? [decision]")
    add_evidence(case=submit(POINTS), application=application, data={"cycle": 1, "evidence": [ANSWERS]})
    review_case(case=submit(UNSURE), person=operator, data={"cycle": 1, "verdicts": {"E1": "ACCEPT"}})
    submit(permission_to_answer=False), submit(is_decision_request=True), submit(UNSURE)
    check_share(1, "max_open = 0")
    submit(UNSURE)
    kinds = SpotCheck.objects.order_by("case").values_list("kind", flat=True)
    assert list(kinds) == ["allow", "evidence", "evidence", "decision", "allow", "capacity"]


@pytest.mark.parametrize(("share", "drawn"), [(0, 0), (0.25, 1), (0.5, 2)])
def test_the_policy_sets_the_share(submit, monkeypatch, share, drawn):
    monkeypatch.setattr(sampling, "_draw", iter([0.1, 0.3, 0.6, 0.9]).__next__)
    check_share(share)
    for _ in range(4):
        submit()
    assert SpotCheck.objects.count() == drawn


def test_the_page_is_the_same_whatever_the_gate_said(submit, operator):
    allowed = submit(UNSURE.replace("unsure", "answers"))
    stopped = submit(UNSURE, on_hold="stop")
    pages = []
    for case in (allowed, stopped):
        check = SpotCheck.objects.get(case=case)
        text = signed_in(operator).get(f"/spot-checks/{check.pk}/").text.replace(str(check.pk), "")
        pages.append(re.sub(r'value="\w{64}"|\[answers\]|\[unsure\]', "", text))
    assert pages[0] == pages[1]


def test_a_check_never_alters_its_case(submit, operator):
    submit()
    before, client = (Case.objects.values().get(), Event.objects.count()), signed_in(operator)
    path = client.post("/spot-checks/").url
    assert client.post(path, {"label": "maybe"}).status_code == 422
    assert client.post(path, {"label": "unanswerable"}).url == "/spot-checks/"
    assert SpotCheck.objects.get().label == "unanswerable"
    assert (Case.objects.values().get(), Event.objects.count()) == before


def test_two_people_get_different_checks_until_a_lease_runs_out(submit, operator, admin):
    submit()
    check = take_next_check(operator)
    assert (take_next_check(operator), take_next_check(admin)) == (check, None)
    with clock.fixed_at(clock.now() + LEASE + timedelta(seconds=1)):
        assert take_next_check(admin) == check
    label_check(check=check, person=admin, label="answerable")
    label_check(check=check, person=admin, label="conflicting")
    with pytest.raises(Conflict):
        label_check(check=check, person=operator, label="answerable")
    assert SpotCheck.objects.get().label == "conflicting"


def test_a_limited_person_sees_no_other_applications_checks_or_labels(submit, operator):
    label(submit(), operator, "unanswerable")
    waiting = SpotCheck.objects.get(case=submit())
    client = signed_in(make_person("outsider", "admin", [make_application("other")]))
    assert client.get("/spot-checks/").context["waiting"] == 0
    assert client.get(f"/spot-checks/{waiting.pk}/").status_code == 404
    assert client.get("/error-rates/").context["rates"][0].rate is None
    assert b"".join(client.get("/error-rates/labels.jsonl").streaming_content) == b""


def test_an_erased_case_is_not_handed_out(submit, admin):
    erase_case(case=submit(OFF_TOPIC), person=admin)
    assert take_next_check(admin) is None


def test_rates_are_weighted_for_sampling_and_previews_stay_apart(api, submit, operator, analyst, monkeypatch):
    monkeypatch.setattr(sampling, "_draw", lambda: 0)
    for found in ("answerable", "answerable", "answerable", "unsure"):
        label(submit(), operator, found)
    check_share(0.25)
    label(submit(), operator, "unanswerable")
    submit()  # drawn at a quarter and never checked, so the last label stands for eight
    api.post("/previews", request_body(ANSWERS))
    label_check(check=SpotCheck.objects.get(case=None), person=operator, label="answerable")
    allows = error_rates(SpotCheck.objects.all(), of_previews=False)[0]
    assert (allows.rate.count, allows.rate.total, allows.waiting, allows.unsure) == (1, 4, 1, 1)
    assert (allows.rate.share, allows.stands_for) == (pytest.approx(8 / 12), 12)
    assert allows.effective_size == pytest.approx(144 / (16 / 3 + 64))
    assert allows.rate.low < allows.rate.share < allows.rate.high
    assert "66.7%" in signed_in(analyst).get("/error-rates/").text
    assert "0 in 1 checked" in signed_in(analyst).get("/error-rates/?traffic=previews").text


def test_the_export_holds_every_label_and_eval_reads_it(submit, application, operator, analyst, tmp_path):
    def review(case, cycle=1, **verdicts):
        review_case(
            case=Case.objects.get(pk=case.pk), person=operator, data={"cycle": cycle, "verdicts": verdicts}
        )
        return case

    checked, helped = submit(), submit(UNSURE)
    label(checked, operator, "conflicting")
    add_evidence(case=helped, application=application, data={"cycle": 1, "evidence": [UNSURE + " More."]})
    expected = {
        checked: "conflicting",
        review(submit(UNSURE), E1="ACCEPT"): "answerable",
        review(submit(UNSURE), E1="REJECT"): "unanswerable",
        review(helped, cycle=2, E1="REJECT", E2="ACCEPT"): "unanswerable",
        decline_case(case=submit(UNSURE), person=operator, note="No.").case: "STOP",
    }
    path = tmp_path / "labels.jsonl"
    path.write_bytes(b"".join(signed_in(analyst).get("/error-rates/labels.jsonl").streaming_content))
    with UserFile(str(path)) as file:
        found = {row.request.request_id: read_label(row.record.items("label")) for row in read_requests(file)}
    assert found == {str(case.trace_id): (name,) for case, name in expected.items()}
    assert {len(json.loads(line)["evidence"]) for line in path.read_text().splitlines()} == {1}


def test_calibration_asks_for_labels_then_proposes_a_draft_and_activates_nothing(submit, operator, admin):
    active = check_share(1, LOOSER)
    client, asked = signed_in(admin), {"risk": 20, "confidence": 90}
    for _ in range(5):
        label(submit(), operator, "answerable")
    assert "<strong>6 more labels" in client.get("/policy/calibration/", asked).text
    assert client.post(f"/policy/{active.label}/calibrate/", asked).status_code == 409
    for _ in range(6):
        label(submit(), operator, "answerable")
    for found in ("answerable", "unanswerable", "unsure"):
        label(submit(UNSURE), operator, found)
    page = client.get("/policy/calibration/", asked)
    assert [trace["name"] for trace in page.context["figure"]["data"]][-2:] == ["Now", "Proposed"]
    assert "stricter than now. Of 14 past requests, it would have allowed 3 fewer" in page.text
    client.post(f"/policy/{active.label}/calibrate/", asked)
    assert PolicyVersion.objects.last().policy.thresholds.accept == 0.55  # just above the unsure passages
    assert active_version() == active


@pytest.mark.parametrize(("verdict", "accept"), [("ACCEPT", 0.5), ("REJECT", 0.75)])
def test_operators_verdicts_decide_whether_the_threshold_can_fall(submit, operator, verdict, accept):
    for _ in range(11):
        label(submit(), operator, "answerable")
    for _ in range(3):
        review_case(case=submit(UNSURE), person=operator, data={"cycle": 1, "verdicts": {"E1": verdict}})
    result = calibrate_version(active_version(), risk=0.2, confidence=0.9)
    assert (result.labels, result.chosen.accept) == (14, accept)
