import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.decision.precedents import plain_wording, question_key, text_key
from gate.request import parse_request

QUESTION = "How many vacation days do we get?"


def key(user_query, **fields):
    request = {"request_id": "r", "route_reason": "uncertainty_high", "user_query": user_query}
    return question_key(parse_request(request | fields))


@pytest.mark.parametrize(
    "wording",
    [
        "how many vacation days do we get",
        "  HOW many\tvacation\u00a0days\ndo we get ??!",
        "Hi, how many vacation days do we get?",
        "hi how many vacation days do we get please",
        "Hello there! Quick question: how many vacation days do we get? Thanks in advance!",
        "Good morning team - how many vacation days do we get, please?",
        "Please, how many vacation days do we get? Thank you.",
        "hey please how many vacation days do we get thanks",
    ],
)
def test_case_spacing_end_punctuation_and_courtesies_are_ignored(wording):
    assert key(wording) == key(QUESTION)


def test_please_inside_a_polite_request_is_ignored():
    assert key("Could you please tell me the VPN address?") == key("Could you tell me the VPN address")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Is the limit 1.5 days?", "Is the limit 15 days?"),
        ("Is the limit 1,000?", "Is the limit 1.000?"),
        ("Does it work at -5 degrees?", "Does it work at 5 degrees?"),
        ("-5 degrees: is that safe?", "5 degrees: is that safe?"),
        ("Hi - 5 degrees, is that safe?", "5 degrees, is that safe?"),
        (".5 mg: is that safe?", "5 mg: is that safe?"),
        ("Hi .5 mg is safe?", "5 mg is safe?"),
        ("Is the fee 5%?", "Is the fee 5?"),
        ("Is it free for ages 65+?", "Is it free for ages 65?"),
        ("Is the fee $5?", "Is the fee €5?"),
        ("What is 10²?", "What is 102?"),
        ("Do we support C#?", "Do we support C?"),
        ("Can I carry days over?", "Can't I carry days over?"),
        ("Can I move from Berlin to Paris?", "Can I move from Paris to Berlin?"),
        ("HI sales tax rate?", "Sales tax rate?"),
        ("Hi-vis vests: who pays?", "Vis vests: who pays?"),
        ("Hello Fresh discount?", "Fresh discount?"),
        ("How do I say thank you?", "How do I say please?"),
        ("What is the French for thanks?", "What is the French for please?"),
        ("Thanks in French?", "Please in French?"),
        ("Hi", "Thanks"),
        ("?", "!"),
    ],
)
def test_what_changes_the_question_is_never_ignored(first, second):
    assert key(first) != key(second)


@given(st.text(st.sampled_from("0123456789+-%$ .,?hi"), min_size=1))
def test_every_digit_and_sign_is_kept_in_order(text):
    def figures(words):
        return [character for character in words if character in "0123456789+%$"]

    assert figures(plain_wording(text)) == figures(text)


def test_a_follow_up_needs_the_same_history_unless_it_has_a_standalone_form():
    leave, sickness = ([{"role": "user", "content": topic}] for topic in ("Parental leave?", "Sick leave?"))
    assert key("How long?", history=leave) == key("how long", history=leave)
    assert len({key("How long?", history=leave), key("How long?", history=sickness), key("How long?")}) == 3
    assert key("How long?", history=leave, standalone_query=QUESTION) == key(QUESTION)


def test_a_passage_is_the_same_only_if_nothing_but_its_spacing_differs():
    assert text_key("Staff get 25 days.") == text_key(" Staff  get\n25 days. ")
    assert text_key("Staff get 25 days.") not in (
        text_key("staff get 25 days."),
        text_key("Staff get 25 days"),
    )
