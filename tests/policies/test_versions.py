import pytest
from django.core.management import call_command

from gate.policy import parse_policy, starter_policy
from reviews.ledger.record import load_record
from reviews.lifecycle.observe import add_evidence
from reviews.models import PolicyVersion
from reviews.policies.diff import diff_hunks
from reviews.policies.rollout import set_canary, start_shadow
from reviews.policies.thresholds import with_thresholds
from reviews.policies.versions import active_version
from tests.policies.drafts import draft
from tests.support.fixtures import ACTOR, make_person, signed_in, use_policy
from tests.support.judge import ANSWERS, KIND, POINTS, ScriptedJudge
from tests.support.samples import policy_text

HOLD = '[hold]\ntimeout = "1h"\n'


def test_a_faulty_draft_is_refused_at_its_line_and_its_text_is_kept(application, admin):
    text = HOLD + "[review]\nreviewer = 2 # </textarea>"
    page = signed_in(admin).post(f"/policy/{active_version().label}/edit/", {"text": text, "note": "Mine"})
    assert (page.status_code, page.context["error"].line) == (422, 4)
    assert "reviewer = 2 # &lt;/textarea&gt;" in page.text
    assert 'value="Mine"' in page.text
    assert PolicyVersion.objects.count() == 1


def test_saving_records_the_author_and_note_and_activates_nothing(application, admin):
    active = active_version()
    signed_in(admin).post(
        f"/policy/{active.label}/edit/", {"text": HOLD.replace("\n", "\r\n"), "note": "Why"}
    )
    saved = PolicyVersion.objects.last()
    assert (saved.text, saved.author, saved.note) == (HOLD, "person:admin", "Why")
    assert active_version() == active


def test_a_case_keeps_its_version_and_deadline(submit, application):
    case = submit(POINTS)
    use_policy("[evidence]\nmin_accepted = 3", hold="2s")
    still_held = add_evidence(
        case=case, application=application, data={"cycle": 1, "evidence": [POINTS]}
    ).case
    assert still_held.expires_at == case.expires_at
    record = add_evidence(case=still_held, application=application, data={"cycle": 2, "evidence": [ANSWERS]})
    assert (record.case.judgment, load_record(record.case).policy.version) == (
        "ALLOW",
        case.policy_version.label,
    )


def test_only_an_admin_of_the_whole_workspace_opens_the_policy(application, operator, analyst):
    label = active_version().label
    for person in (operator, analyst, make_person("limited", "admin", [application])):
        client = signed_in(person)
        for path in (
            "",
            f"{label}/",
            f"{label}/edit/",
            f"{label}/settings/",
            "rollout/",
            "calibration/",
            "replays/1/",
        ):
            assert client.get(f"/policy/{path}").status_code == 403
        for action in ("edit", "settings", "try-judge", "activate", "replay", "shadow", "calibrate"):
            assert client.post(f"/policy/{label}/{action}/", {"text": policy_text()}).status_code == 403


@pytest.mark.parametrize(
    ("path", "status"),
    [
        (f"v{10**30}/", 404),
        ("replays/999/", 404),
        ("calibration/?risk=nan&confidence=95", 422),
        ("calibration/?risk=2&confidence=100", 422),
        ("calibration/?risk=2&confidence=95", 200),
    ],
)
def test_odd_addresses_get_a_clear_answer(application, admin, path, status):
    assert signed_in(admin).get(f"/policy/{path}").status_code == status


def test_a_diff_numbers_removed_lines_by_the_old_text_and_the_rest_by_the_new():
    (hunk,) = diff_hunks("a\nb\nc\n", "new\na\nc\n")
    assert [(line.change, line.number) for line in hunk] == [
        ("added", 1), ("same", 2), ("removed", 2), ("same", 3),
    ]  # fmt: skip
    assert diff_hunks("a\n", "a") == []


@pytest.mark.parametrize(
    "text",
    [
        HOLD,
        HOLD + "[thresholds]",
        "[thresholds] # ours\nuncertain = 0.3\n" + HOLD,
        "[thresholds]\n  accept=0.8 # measured\n" + HOLD,
        "thresholds = {accept = 0.8}\n" + HOLD,
        "thresholds.uncertain = 0.3\n" + HOLD,
        starter_policy().text,
    ],
)
def test_a_threshold_is_written_into_the_text_as_it_stands(text):
    edited = with_thresholds(text, accept=0.93)
    assert parse_policy(edited).thresholds.accept == 0.93
    assert edited.count("#") == text.count("#")


def test_going_back_warns_of_the_canary_and_never_offers_the_abandoned_version(application, admin):
    client, first = signed_in(admin), active_version()
    second, third = use_policy(hold="2h"), use_policy(hold="3h")
    canary = draft()
    set_canary(rollout=start_shadow(version=canary, actor=ACTOR), share=0.1, actor=ACTOR)
    page = client.get("/policy/").text
    assert f"Go back from {third.label} to {second.label}?" in page
    assert f"This also ends the canary of {canary.label}" in page
    page = client.post(f"/policy/{second.label}/activate/", follow=True).text
    assert f"The canary of {canary.label} has ended." in page
    assert f"Go back to {first.label}" in page and f"Go back to {third.label}" not in page
    assert f"Activate {third.label} again" in client.get(f"/policy/{third.label}/").text


def test_a_page_from_before_a_rollout_began_cannot_end_it(application, admin):
    client, first = signed_in(admin), active_version()
    second = use_policy(hold="2h")
    shown = {"opened_as": client.get("/policy/").context["opened_as"]}
    rollout = start_shadow(version=draft(), actor=ACTOR)
    assert "Nothing was changed" in client.post(f"/policy/{first.label}/activate/", shown, follow=True).text
    assert client.post(f"/policy/rollout/{rollout.pk}/canary/", shown | {"percent": 5}).status_code == 409
    assert active_version() == second


def test_the_browser_can_name_only_plugins_that_the_server_lists_or_has_stored(application, admin, settings):
    def save(judge):
        text = policy_text(judge=judge)
        return signed_in(admin).post(f"/policy/{active_version().label}/edit/", {"text": text})

    refused = save("unlisted_plugin:Judge")
    assert refused.status_code == 422 and "STOPFIRST_JUDGE_PLUGINS" in refused.text
    assert (refused.context["error"].line, PolicyVersion.objects.count()) == (2, 1)
    assert save(KIND.removesuffix("Judge")).status_code == 422
    assert [save(judge).status_code for judge in (KIND, "lexical")] == [302, 302]
    settings.JUDGE_PLUGINS = ["unlisted_plugin:Judge"]
    assert save("unlisted_plugin:Judge").status_code == 302


class FailsToRead(ScriptedJudge):
    is_down = True


@pytest.mark.parametrize("judge", ["tests.support.judge:Missing", f"{__name__}:FailsToRead"])
def test_a_judge_that_fails_its_trial_is_not_put_to_use(application, admin, judge):
    client, active = signed_in(admin), active_version()
    broken = draft('[permission]\nroles = ["hr"]', judge=judge)
    for action in ("try-judge", "activate"):
        assert "failed a trial" in client.post(f"/policy/{broken.label}/{action}/", follow=True).text
    rollout = start_shadow(version=broken, actor=ACTOR)
    assert client.post(f"/policy/rollout/{rollout.pk}/canary/", {"percent": 10}).status_code == 409
    assert active_version() == active
    working = draft(judge="lexical")
    client.post(f"/policy/{working.label}/activate/")
    assert active_version() == working


def test_the_command_line_warns_of_a_judge_that_it_cannot_load(application, tmp_path, capsys):
    (tmp_path / "policy.toml").write_text(policy_text(judge="tests.support.judge:Missing"))
    call_command("policy", "activate", str(tmp_path / "policy.toml"))
    assert "its judge can't be loaded here" in capsys.readouterr().err
    assert active_version().policy.judge.kind == "tests.support.judge:Missing"
