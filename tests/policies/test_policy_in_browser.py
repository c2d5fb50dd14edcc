import pytest
from playwright.sync_api import expect

from reviews.models import AdminAction
from reviews.models.policies import SpotCheck
from reviews.policies.rollout import work_on_rollout
from reviews.tasks.policies import run_replays
from tests.policies.drafts import draft
from tests.support.browser import accessibility_violations
from tests.support.fixtures import use_policy
from tests.support.judge import ANSWERS, UNSURE
from tests.support.samples import policy_text

pytestmark = pytest.mark.browser


def test_from_an_edit_through_replay_to_activation_and_back(open_page, admin, submit):
    held = submit(UNSURE, user_query="How long is <b>leave</b>?")
    submit(ANSWERS)
    page = open_page(admin, "/policy/")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Edit the policy").click()
    editor = page.get_by_label("Policy, in TOML")
    editor.fill(policy_text("[thresholds]\nacept = 0.4"))
    expect(page.locator("#policy-error")).to_contain_text("thresholds.acept")
    expect(page.locator(".gutter .faulty")).to_have_text("6")
    editor.fill(policy_text("[thresholds]\naccept = 0.4"))
    expect(page.locator("ins").last).to_have_text("+ accept = 0.4")
    assert accessibility_violations(page) == []
    page.get_by_label("Note").fill("Hold less")
    page.get_by_role("button", name="Save as a draft").click()

    page.get_by_role("button", name="Replay").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    run_replays.apply().get()
    expect(page.get_by_text("1 of 2")).to_be_visible()
    changed = page.get_by_role("link", name="How long is <b>leave</b>?")
    expect(changed).to_have_attribute("href", f"/cases/{held.trace_id}/")
    assert accessibility_violations(page) == []

    page.get_by_role("button", name="directly").click()
    expect(page.get_by_role("row", name="Hold less")).to_contain_text("Active")
    assert submit(UNSURE).judgment == "ALLOW"
    page.get_by_role("button", name=f"Go back to {held.policy_version.label}").click()
    expect(page.get_by_role("row", name="Hold less")).to_contain_text("Was active")
    assert submit(UNSURE).judgment == "HOLD"
    assert AdminAction.objects.filter(actor="person:admin", detail="direct activation").count() == 2


def test_a_private_queue_is_added_without_writing_toml(open_page, admin, submit):
    submit(UNSURE)
    page = open_page(admin, "/policy/")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name="Change the settings").click()
    page.get_by_text("Add a queue").click()
    queue = page.locator("details[open]")
    queue.get_by_label("Name").fill("people")
    expect(page.locator("#review")).to_contain_text("Say what to look for")
    queue.get_by_label("Any of").fill("harassment, bullying")
    queue.get_by_label("Private").check()
    expect(page.locator("#review")).to_contain_text("+ private = true")
    assert accessibility_violations(page) == []
    page.get_by_role("button", name="Save as a draft").click()
    page.get_by_role("button", name="directly").click()
    expect(page.get_by_text("people (private), general")).to_be_visible()
    assert submit(UNSURE, user_query="How do I report bullying?").queue == "people"


def test_a_draft_goes_to_shadow_and_canary_and_waits_for_its_runs(open_page, admin, submit):
    version = draft("[thresholds]\naccept = 0.4")
    page = open_page(admin, f"/policy/{version.label}/")
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Start shadow").click()
    expect(page.locator("[aria-current=step]")).to_have_text("Shadow")
    submit(UNSURE)
    work_on_rollout()
    page.get_by_role("button", name="Start canary").click()
    expect(page.get_by_role("button", name="Promote to active")).to_be_disabled()
    expect(page.get_by_role("row", name="infra_fail_rate")).to_contain_text("Not enough data")
    expect(page.get_by_role("heading", name="Latest disagreements")).to_be_visible()
    expect(page.get_by_text("1 of 1 HOLDs would become ALLOW")).to_be_visible()
    assert accessibility_violations(page) == []


def test_spot_checks_are_done_by_keyboard_and_feed_error_rates_and_calibration(open_page, admin, submit):
    use_policy("[review]\nspot_check_share = 1")
    submit(), submit()
    page = open_page(admin, "/spot-checks/")
    page.get_by_role("button", name="Start checking").click()
    for waiting, key in ((1, "1"), (0, "2")):
        expect(page.get_by_text(f"{waiting} more waiting")).to_be_visible()
        page.wait_for_load_state()
        page.keyboard.press(key)
    expect(page.get_by_text("No spot checks are waiting")).to_be_visible()
    assert sorted(SpotCheck.objects.values_list("label", flat=True)) == ["answerable", "unanswerable"]
    page.get_by_role("link", name="Error rates").click()
    expect(page.get_by_text("1 in 2 checked")).to_be_visible()
    assert accessibility_violations(page) == []
    page.get_by_role("link", name="Calibrate").click()
    page.get_by_role("button", name="Calibrate").click()
    expect(page.get_by_role("heading", name="2 labels can't promise")).to_be_visible()
    expect(page.locator("[data-drawn]")).to_contain_text("Your limit", timeout=60_000)
