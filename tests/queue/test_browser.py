"""The workbench in Chromium."""

import re

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from reviews.lifecycle.expire import sweep_deadlines
from reviews.models import Case
from reviews.queue.claims import hand_over
from tests.support.browser import accessibility_violations
from tests.support.fixtures import PASSWORD, make_person, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, POINTS, UNSURE, VAGUE
from tests.support.programs import wait_until
from tests.support.queue import QUEUES, REUSE, events, fresh, page_of, review

pytestmark = pytest.mark.browser

RIVAL = "Leave is a quarter of a year. [rival]"
FILLER = "Benefits are reviewed every year, and changes take effect in January. "
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"
PHONE = {"width": 375, "height": 740}
SMALL_CONTROLS = """() =>
  [...document.querySelectorAll("main :is(a, button, select, input, textarea, summary)")]
  .filter((control) => control.checkVisibility({ visibilityProperty: true }))
  .map((control) => control.closest("label") ?? control)
  .filter((control) => Math.min(control.offsetWidth, control.offsetHeight) < 44)
  .map((control) => control.outerHTML.slice(0, 90))"""


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def showing(page, case):
    """Wait until the case is on screen and takes keys."""
    expect(page.locator(f'#desk[data-case="{case.trace_id}"]:not([aria-busy]) .current')).to_be_visible()


def write_and_confirm(page, key, *texts):
    press(page, key)
    for number, text in enumerate(texts):
        if number:
            press(page, "Tab")
        page.keyboard.type(text)
    press(page, "Control+Enter")


def open_holding_submits(open_page, person, case):
    """The page, and its submits that wait to be let through. Interception is certain only after a load."""
    page, held = open_page(person, "/healthz"), []
    page.route(
        f"**{page_of(case)}submit/",
        lambda route: held.append(route) if route.request.method == "POST" else route.continue_(),
    )
    page.goto(page_of(case))
    showing(page, case)
    return page, held


def await_submit(page, held):
    wait_until(lambda: page.wait_for_timeout(20) or held, "the submit")
    (only,) = held
    held.clear()
    return only


def will_say(page, word):
    expect(page.locator("#outcome .badge")).to_have_text(word)


def test_ten_cases_are_cleared_by_keyboard_alone(open_page, submit, operator):
    def add_a_passage():
        write_and_confirm(page, "p", ANSWERS, "policy.pdf")
        will_say(page, "ALLOW")
        expect(page.locator("#passage-2.current")).to_be_visible()
        press(page, "Enter")

    def move_the_quote():
        press(page, "q")
        expect(page.locator(".current mark")).to_contain_text("It is 90 days.")
        press(page, "a", "Enter")

    work = [
        (submit(UNSURE), lambda: press(page, "a", "Enter"), "ALLOWED"),
        (submit(UNSURE), lambda: press(page, "r", "Enter"), "STOPPED"),
        (submit(OFF_TOPIC, UNSURE, f"So: {UNSURE}"), lambda: press(page, "r", "a", "Enter"), "ALLOWED"),
        (submit(ANSWERS, RIVAL), lambda: press(page, "j", "r", "Enter"), "ALLOWED"),
        (submit(ANSWERS, user_query="Is leave due? [maybe]"), lambda: press(page, "s", "Enter"), "ALLOWED"),
        (submit("Neunzig Tage. [foreign]"), lambda: press(page, "a", "s", "s", "Enter"), "ALLOWED"),
        (submit(POINTS), add_a_passage, "ALLOWED"),
        (submit(POINTS), lambda: write_and_confirm(page, "d", "a draft, do not use"), "STOPPED"),
        (submit(f"{UNSURE} It is 90 days."), move_the_quote, "ALLOWED"),
        (
            submit(UNSURE, VAGUE),
            lambda: (press(page, "2", "a"), write_and_confirm(page, "n", "dear x")),
            "ALLOWED",
        ),
    ]
    page = open_page(operator, "/queue/")
    press(page, "n")
    for case, keys, _ in work:
        showing(page, case)
        keys()
    expect(page.locator(".empty")).to_contain_text("The queue is empty")
    assert [fresh(case).state for case, _, _ in work] == [state for _, _, state in work]
    assert events(work[2][0], "ANSWER_CANDIDATES")[-1].data["accepted"] == ["E3"]
    last = events(work[-1][0], "OBSERVATION")[0]
    assert (last.words["note"], last.data["findings"]["verdicts"]) == ("dear x", {"E2": "ACCEPT"})
    assert page.evaluate("Object.keys(localStorage).filter(key => key.includes('draft'))") == []


def test_two_operators_race_on_one_case(open_page, submit, operator):
    case, rival = submit(UNSURE), make_person("rival", "operator")
    slow = open_page(operator, page_of(case))
    wait_until(lambda: fresh(case).claimed_by == operator, "the claim")
    press(slow, "r", "n")
    slow.keyboard.type("Out of date")
    quick = open_page(rival, page_of(case))
    expect(quick.locator("#problem")).to_contain_text("operator is working on this case")
    expect(quick.get_by_role("radio")).to_have_count(0)

    # The first operator's laptop sleeps, and the lease lapses.
    slow.context.set_offline(True)
    Case.objects.update(claim_expires_at=case.created_at)
    quick.reload()
    showing(quick, case)
    press(quick, "a", "Enter")
    expect(quick.locator(".empty")).to_be_visible()
    slow.context.set_offline(False)
    press(slow, "Control+Enter")
    expect(slow.locator("#problem")).to_contain_text("rival settled this case: ALLOW")
    expect(slow.get_by_label("What you typed, not sent")).to_have_value("Out of date")
    slow.reload()
    expect(slow.get_by_label("What you typed, not sent")).to_have_value("Out of date")
    assert [entry.actor for entry in events(case, "OBSERVATION")] == ["person:rival"]


def test_an_open_page_renews_its_lease_and_hears_of_a_reassignment(open_page, submit, operator, admin):
    case, page = submit(UNSURE), open_page(operator, "/queue/")
    page.clock.install()
    press(page, "n")
    showing(page, case)
    first = fresh(case).claim_expires_at
    with page.expect_response("**/lease/"):
        page.clock.fast_forward(16_000)
    assert fresh(case).claim_expires_at > first
    hand_over(case=case, person=admin, to="admin")
    page.clock.fast_forward(16_000)
    expect(page.locator("#moved-on")).to_contain_text("admin is working on this case")
    assert len(events(case, "CLAIM")) == 1


def test_keys_follow_azerty_and_rest_while_loading(open_page, submit, operator):
    case, following = submit(UNSURE, VAGUE), submit(UNSURE)
    page, held = open_holding_submits(open_page, operator, case)
    keyboard = page.context.new_cdp_session(page)

    def strike(key, code, **more):
        for kind in ("keyDown", "keyUp"):
            keyboard.send("Input.dispatchKeyEvent", {"type": kind, "key": key, "code": code, **more})

    strike("é", "Digit2")
    strike("a", "KeyQ")
    expect(page.locator("#passage-2").get_by_label("Accept")).to_be_checked()
    strike("z", "KeyW")
    expect(page.locator("#passage-2").get_by_label("No change")).to_be_checked()
    strike("?", "KeyM", modifiers=8)
    expect(page.locator("#keys")).to_be_visible()
    press(page, "a", "Escape")
    expect(page.locator("#passage-2").get_by_label("No change")).to_be_checked()

    press(page, "a", "Enter", "r", "Enter", "d")
    expect(page.locator("#passage-2").get_by_label("Accept")).to_be_checked()
    expect(page.locator("#decline")).to_be_hidden()
    await_submit(page, held).continue_()
    showing(page, following)
    strike("a", "KeyQ", autoRepeat=True)
    expect(page.locator("#passage-1").get_by_label("No change")).to_be_checked()


def test_a_draft_survives_a_reload_and_an_expired_sign_in(open_page, submit, operator):
    case = submit(ANSWERS, RIVAL, user_query="Is leave due? [maybe]")
    page = open_page(operator, page_of(case))
    showing(page, case)
    write_and_confirm(page, "p", VAGUE, "wiki")
    expect(page.locator("#passage-3.current")).to_be_visible()
    press(page, "2", "r", "s", "n")
    page.keyboard.type("Half a thought")

    def has_the_draft():
        expect(page.locator("#passage-3")).to_contain_text("Leave is a benefit")
        expect(page.locator("#passage-2").get_by_label("Reject")).to_be_checked()
        expect(page.locator("[name=note]")).to_have_value("Half a thought")
        will_say(page, "ALLOW")

    will_say(page, "ALLOW")
    page.reload()
    has_the_draft()
    Session.objects.all().delete()
    press(page, "Enter")
    page.locator("[name=username]").fill("operator")
    page.locator("[name=password]").fill(PASSWORD)
    press(page, "Enter")
    has_the_draft()
    assert fresh(case).state == "HELD"
    press(page, "Enter")
    expect(page.locator(".empty")).to_be_visible()
    assert fresh(case).state == "ALLOWED"


def test_a_submit_that_cannot_reach_the_server_can_be_sent_again(open_page, submit, operator):
    case = submit(UNSURE)
    page, held = open_holding_submits(open_page, operator, case)
    press(page, "a", "Enter")
    await_submit(page, held).abort()
    expect(page.locator("#toasts")).to_contain_text("Not sent")
    showing(page, case)
    press(page, "Enter")
    await_submit(page, held).continue_()
    expect(page.locator(".empty")).to_be_visible()


def test_a_refresh_keeps_selection_focus_and_scroll_and_admits_failure(open_page, submit, operator, admin):
    use_policy('[hold.by_route]\nboundary_risk = "1h"')
    cases = [submit(UNSURE, user_query=f"Question {n}?") for n in range(30)]
    page = open_page(operator, "/queue/", viewport={"width": 1440, "height": 500})
    page.clock.install()
    page.reload()
    press(page, *"j" * 20, "x", "j")
    focused = page.get_by_role("link", name="Question 20?")
    place = focused.bounding_box()["y"]
    review(cases[0], admin, verdicts={"E1": "ACCEPT"})
    for _ in range(3):
        submit(UNSURE, user_query="Urgent?", route_reason="boundary_risk")
    page.clock.fast_forward(5000)
    expect(page.locator("#rows tr")).to_have_count(32)
    expect(focused).to_be_focused()
    expect(page.get_by_role("checkbox", name="Question 19?")).to_be_checked()
    assert focused.bounding_box()["y"] == pytest.approx(place, abs=1)

    press(page, "/")
    page.keyboard.type("zebra")
    expect(page).to_have_url(re.compile(r"\?q=zebra$"))
    expect(page.locator(".empty")).to_be_visible()
    page.route("**/queue/?*", lambda route: route.fulfill(status=503))
    page.clock.fast_forward(5000)
    expect(page.locator("#refresh-failed")).to_contain_text("the server answered 503")
    expect(page.locator(".empty")).to_be_hidden()


def test_a_bulk_decline_by_keyboard(open_page, submit, operator):
    cases = [submit(UNSURE) for _ in range(3)]
    page = open_page(operator, "/queue/")
    press(page, "a", "j", "x", "d")
    expect(page.get_by_role("textbox", name="Reason")).to_be_focused()
    page.wait_for_load_state()
    assert accessibility_violations(page) == []
    page.keyboard.type("Test traffic")
    press(page, "Control+Enter")
    expect(page.locator("h1")).to_have_text("Declined 2 of 2 cases")
    assert [fresh(case).state for case in cases] == ["HELD", "STOPPED", "STOPPED"]


def test_precedents_replies_and_raw_text_by_keyboard(open_page, submit, operator, admin):
    use_policy(f'{REUSE}{QUEUES}[replies]\n"Ask HR" = "Please write to HR."')
    review(submit(UNSURE), admin, verdicts={"E1": "ACCEPT"})
    reworded = submit(UNSURE, user_query="How long is leave?")
    declined = submit("Leave is **long**. [unsure]", user_query="Is leave long?")
    page = open_page(operator, page_of(reworded))
    showing(page, reworded)
    press(page, "y")
    expect(page.locator("#outcome")).to_contain_text("Also settles this question for 90 days")
    press(page, "o")
    expect(page.locator("#outcome")).to_contain_text("Counts for this case only")
    press(page, "o", "Enter")
    showing(page, declined)
    expect(page.locator(".formatted strong")).to_have_text("long")
    press(page, "v")
    expect(page.locator(".raw-text")).to_contain_text("**long**", use_inner_text=True)
    press(page, "d")
    page.keyboard.type("Not ours")
    page.get_by_label("Saved replies").select_option(label="Ask HR")
    press(page, "Control+Enter")
    expect(page.locator(".empty")).to_be_visible()
    assert events(declined, "DECLINE")[0].words["reply"] == "Please write to HR."
    assert submit(UNSURE, user_query="How long is leave?").state == "ALLOWED"


def test_every_control_is_44_pixels_on_a_phone(open_page, submit, admin):
    use_policy(REUSE + QUEUES)
    case, _ = submit(UNSURE, f"# Leave\n\n{VAGUE} {FILLER * 9}"), submit(UNSURE)
    page = open_page(admin, "/queue/", viewport=PHONE, has_touch=True, is_mobile=True)
    for path in ("/queue/", "/team/", page_of(case)):
        page.goto(path)
        assert page.evaluate(SMALL_CONTROLS) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path


def test_five_short_passages_and_their_conflict_fit_one_screen(open_page, submit, operator):
    sweep_deadlines()
    case = submit(*(f"{text} {FILLER * 2}" for text in (ANSWERS, RIVAL, UNSURE, VAGUE, OFF_TOPIC)))
    page = open_page(operator, page_of(case))
    expect(page.locator(".side")).to_have_count(2)
    last = page.locator("#passage-5").bounding_box()
    assert page.evaluate("scrollY") == 0
    assert last["y"] + last["height"] <= page.locator(".desk-foot").bounding_box()["y"] <= 900


@pytest.mark.parametrize(("scheme", "screen"), [("light", {}), ("dark", {}), ("light", {"viewport": PHONE})])
def test_any_text_shows_as_text_with_no_accessibility_violation(open_page, submit, admin, scheme, screen):
    passages = (
        f"{MARKUP} [answers]",
        f"従業員は90日間。 [rival] {FILLER * 9}",
        f"{'x' * 300} [unsure]",
        OFF_TOPIC,
    )
    question = f"كم عدد أيام الإجازة؟ {MARKUP}"
    case = submit(*({"text": text, "source": MARKUP} for text in passages), user_query=question)
    page = open_page(admin, "/queue/", color_scheme=scheme, **screen)

    def is_sound():
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert accessibility_violations(page) == []

    press(page, "j", "x")
    is_sound()
    press(page, "Enter")
    showing(page, case)
    expect(page.locator("h1")).to_have_text(question)
    expect(page.locator("h1")).to_have_css("direction", "rtl")
    expect(page.locator("#passage-2 .passage-text .folded")).to_be_hidden()
    press(page, "a", "2", "r", "f")
    expect(page.locator("#passage-2 .passage-text .folded")).to_be_visible()
    will_say(page, "ALLOW")
    page.evaluate("scrollTo(0, 0)")
    is_sound()
    press(page, "p")
    is_sound()
