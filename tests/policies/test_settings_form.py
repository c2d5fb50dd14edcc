"""The form edits the policy's own text, and changes only what the person changed."""

import tomllib

import pytest

from gate.policy import parse_policy, starter_policy
from reviews.models import PolicyVersion
from reviews.policies.versions import active_version
from reviews.web.policy.settings.form import SettingsForm
from tests.support.fixtures import signed_in, use_policy
from tests.support.judge import ANSWERS, OFF_TOPIC, UNSURE

DESK = """# Our desk
[hold]
timeout = "480m"  # a working day
calendar = "office"

[calendars.office]
zone = "Europe/Berlin"
hours = { mon = "09:00-17:00", fri = ["09:00-12:00", "13:00-15:00"] }
holidays = [2026-12-25]

# For HR
[[queues]]
name = "people"
when = [{ field = "source", contains = "hr/", any = true }]
private = true  # agreed with the works council

# For IT
[[queues]]
name = "it"
when = [{ field = "metadata.team", equals = "it" }]

# Wording
[messages]
REVIEW.LOW_CONFIDENCE = "Ask {contact}."

[replies]
"Ask HR" = "Please ask HR."

[thresholds]
accept = 0.81
"""
INLINE = """hold.timeout = "manual"
queues = [{ name = "it", when = { field = "application", equals = "it" } }]
calendars = { office = { hours = { mon = "09:00-17:00" } } }
"""
SCATTERED = """[[queues]]
name = "a"
[hold.by_route]
boundary_risk = "1h"
[calendars.office.hours]
mon = "09:00-17:00"
[hold]
timeout = "2h"
[[queues]]
name = "b"
"""
LAYOUTS = [starter_policy().text, DESK, INLINE, SCATTERED]


def posted(policy, changes):
    """What a browser sends after these changes to the form as it was shown."""
    shown = {field.html_name: field.value() for section in SettingsForm(policy).sections for field in section}
    assert changes.keys() <= shown.keys()
    values = (shown | changes).items()
    return {name: "" if value is None else str(value) for name, value in values if value is not False}


def submit_form(text, changes):
    policy = parse_policy(text)
    form = SettingsForm(policy, posted(policy, changes))
    return form, form.edited_text()


def edited(text, changes):
    form, new_text = submit_form(text, changes)
    assert new_text, (form.error, [section.errors for section in form.sections])
    return new_text


@pytest.mark.parametrize("text", LAYOUTS[:3])  # tomlkit gathers scattered [[queues]] in one place
def test_an_untouched_form_changes_nothing(text):
    assert edited(text, {}) == text


def test_a_change_touches_its_own_line_and_keeps_the_comment():
    changes = {"hold_timeout": "4 Hours", "queue0-private": False, "message-review": "Ask {contact}."}
    assert edited(DESK, changes) == DESK.replace('"480m"', '"4h"').replace(
        "private = true", "private = false"
    )


@pytest.mark.parametrize("text", LAYOUTS)
def test_every_section_is_written_into_any_layout(text):
    form = SettingsForm(parse_policy(text))
    calendar, queue, reply = (sections[-1].prefix for sections in (form.calendars, form.queues, form.replies))
    new_text = edited(
        text,
        {
            "hold_timeout": "8 hours",
            "calendar": "+",
            "accept": "0.67",
            "spot_checks": "7",
            "reuse": "similar",
            "contact": 'the "desk"\\',
            "message-review": "By {deadline}.\r\nOr ask {contact}.",
            f"{calendar}-name": "night shift",
            f"{calendar}-zone": "Asia/Tokyo",
            f"{calendar}-sat": "22:00-06:00",
            f"{calendar}-holidays": "2027-01-01, 2027-01-02",
            f"{queue}-name": "reports",
            f"{queue}-values": "bullying, harassment",
            f"{queue}-private": True,
            f"{queue}-escalate_after": "2 hours",
            **({f"{queue}-first": True} if len(form.queues) > 1 else {}),
            f"{reply}-name": "Not ours",
            f"{reply}-text": "Ask {contact}.",
        },
    )
    policy = parse_policy(new_text)
    first = policy.queues[0]
    assert (first.name, first.private, first.when[0].operand) == ("reports", True, ["bullying", "harassment"])
    assert (str(first.calendar.zone), len(first.calendar.holidays)) == ("Asia/Tokyo", 2)
    assert (policy.thresholds.accept, policy.review.spot_check_share) == (0.67, 0.07)
    assert policy.precedents.reuse == "similar"
    assert policy.reasons["REVIEW.POSSIBLE_CONFLICT"].user_message == 'By {deadline}.\nOr ask the "desk"\\.'
    assert policy.replies["Not ours"] == 'Ask the "desk"\\.'
    assert new_text.count("#") == text.count("#")
    assert edited(new_text, {}) == new_text


def test_removing_keeps_the_comments_of_what_follows():
    removals = ("queue1-remove", "calendar0-remove", "reply0-remove")
    text = edited(DESK, dict.fromkeys(removals, True) | {"calendar": "", "message-review": ""})
    document = tomllib.loads(text)
    assert [queue["name"] for queue in document["queues"]] == ["people"]
    assert not any(document.get(table) for table in ("calendars", "replies"))
    assert parse_policy(text).reasons == starter_policy().reasons
    assert "# For HR" in text and "# Wording" in text


@pytest.mark.parametrize("text", [DESK, INLINE, SCATTERED])
def test_existing_hours_and_queues_can_be_changed_and_removed(text):
    before = parse_policy(text)
    changes = {"calendar0-mon": "", "calendar0-tue": "08:00-10:00", "queue0-remove": True}
    after = parse_policy(edited(text, changes))
    assert [bool(day) for day in after.calendars["office"].hours[:2]] == [False, True]
    assert [queue.name for queue in after.queues] == [queue.name for queue in before.queues[1:]]


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"hold_timeout": "soon"}, "hold_timeout"),
        ({"hold_timeout": "0 hours"}, "hold_timeout"),
        ({"allow_timeout": "no limit"}, "allow_timeout"),
        ({"calendar": "+"}, "calendar"),
        ({"calendar0-remove": True}, "calendar"),
        ({"calendar0-tue": "9 to 5"}, "calendar0-tue"),
        ({"calendar0-mon": "", "calendar0-fri": ""}, "calendar0-mon"),
        ({"calendar0-holidays": "Christmas"}, "calendar0-holidays"),
        ({"calendar1-name": "office"}, "calendar1-name"),
        ({"queue2-values": "vpn"}, "queue2-name"),
        ({"queue2-name": "vpn"}, "queue2-values"),
        ({"queue2-name": "<b>", "queue2-values": "vpn", "queue0-remove": True}, "queue2-name"),
        ({"reply1-name": "Empty"}, "reply1-text"),
    ],
)
def test_a_mistake_is_shown_beside_its_field(changes, field):
    form, text = submit_form(DESK, changes)
    assert text is None
    assert [each.html_name for section in form.sections for each in section if each.errors] == [field]


def test_saving_gives_a_draft_and_a_mistake_keeps_what_was_typed(application, admin):
    active, client = active_version(), signed_in(admin)
    url = f"/policy/{active.label}/settings/"
    refused = client.post(url, posted(active.policy, {"hold_timeout": "soon", "contact": "<hr>"}))
    assert refused.status_code == 422 and 'value="&lt;hr&gt;"' in refused.text
    data = posted(active.policy, {"hold_timeout": "2 days"})
    assert "timeout = &quot;2d&quot;" in client.post(url, data | {"as_text": ""}).text
    assert PolicyVersion.objects.count() == 1
    saved = client.post(url, data | {"note": "Longer"})
    draft = PolicyVersion.objects.last()
    assert (saved.url, draft.note, draft.policy.hold.timeout.days) == (f"/policy/{draft.label}/", "Longer", 2)
    assert active_version() == active


def test_each_strictness_shows_its_effect_on_recent_cases(submit, admin):
    version = use_policy("[thresholds]\naccept = 0.4")
    for passage in (ANSWERS, UNSURE, UNSURE, OFF_TOPIC):
        submit(passage)
    page = signed_in(admin).get(f"/policy/{version.label}/settings/").text
    assert page.count("3 allowed, 0 held, 1 stopped") == 1
    assert page.count("1 allowed, 2 held, 1 stopped") == page.count("2 fewer allowed") == 3
