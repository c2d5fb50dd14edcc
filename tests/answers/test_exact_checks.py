"""What fails with no help from the model: here it calls everything entailed."""

from types import SimpleNamespace

import pytest

from gate.answers.contract import Prose
from gate.answers.final_judge import check_claims, is_supported
from gate.request import parse_passages

LEAVE = "Employees get 90 days of paid parental leave."
PLANS = "The Basic plan costs $25 per month. The Pro plan costs $40 per month."
OFFICER = "Maria Lopez joined Norvane on 3 March 2021. She succeeded Daniel Okafor."
REFUNDS = "Shipping fees are not refundable. Sale items can be exchanged but not refunded."
TABLE = "| Grade | Annual leave |\n|---|---|\n| Junior | 20 days |\n| Senior | 25 days |"
WARRANTY = "The warranty covers defects. It does not cover:\n- water damage\n- cracked screens"
DELIVERY = "Standard delivery is free for orders over €50. Express delivery costs €9."
BRIDGE = "The bridge was closed for repairs in 2003 and reopened in 2005."


def check(text, *passages):
    def gullible(premise, hypothesis):
        return SimpleNamespace(entailment=0.99, contradiction=0.0)

    return check_claims(Prose(text), parse_passages(passages), entails=gullible)


@pytest.mark.parametrize(
    ("passage", "claim", "problem"),
    [
        (LEAVE, "Employees get 60 days of paid parental leave.", "number"),
        (LEAVE, "Employees get sixty days of paid parental leave.", "number"),
        (LEAVE, "Employees get ６０ days of paid parental leave.", "number"),
        (LEAVE, "Employees get 9\u200b90 days of paid parental leave.", "number"),
        (LEAVE, "Employees get 90 weeks of paid parental leave.", "number"),
        (LEAVE, "Employees get 90 business days of paid parental leave.", "number"),
        (LEAVE, "Employees get 90-120 days of paid parental leave.", "number"),
        (LEAVE, "Employees get more than 90 days of paid parental leave.", "number"),
        (LEAVE, "Employees get 90 days of paid parental leave per year.", "number"),
        (PLANS, "The Basic plan costs $40 per month.", "number"),
        (PLANS, "The Basic plan costs €25 per month.", "number"),
        (PLANS, "The Basic plan costs $25 per year.", "number"),
        (TABLE, "The Junior grade has 25 days of annual leave.", "number"),
        ("Use at least 12 characters.", "Use at most 12 characters.", "number"),
        ("Version 3.2.1 fixes it.", "Version 3.2.2 fixes it.", "number"),
        (OFFICER, "Maria Lopez joined Norvane on 3 May 2021.", "date"),
        (OFFICER, "Maria Lopez joined Norvane on 13 March 2021.", "date"),
        (OFFICER, "Maria Lopez joined Norvane in 2022.", "date"),
        (BRIDGE, "The bridge was closed for repairs in 2005 and reopened in 2003.", "date"),
        ("We open on Monday at 9am.", "We open on Sunday at 9am.", "date"),
        ("We open on Monday at 9am.", "We open on Monday at 9pm.", "date"),
        (OFFICER, "Maria Lopes joined Norvane.", "name"),
        (OFFICER, "Maria Okafor joined Norvane.", "name"),
        (OFFICER, "Daniel Okafor joined Norvane on 3 March 2021.", "name"),
        (OFFICER, "Daniel Okafor succeeded Maria Lopez.", "name"),
        ("Write to help@example.com.", "Write to help@example.org.", "name"),
        (LEAVE, "Employees get [90 days](https://example.net) of paid parental leave.", "name"),
        (LEAVE, "Employees get 90 days of paid parental leave пароль.", "name"),
        ("Set `retry_at` to a time.", "Set retry_after to a time.", "name"),
        ("Edit `conf.py` first.", "Edit `setup` first.", "name"),
        ("Ask in Slack.", "Ask in Slack or by Teams.", "name"),
        (LEAVE, "Employees do not get 90 days of paid parental leave.", "negation"),
        (LEAVE, "Employees don’t get paid parental leave.", "negation"),
        (LEAVE, "Employees get 90 days of unpaid parental leave.", "negation"),
        (REFUNDS, "Shipping fees are refundable.", "negation"),
        (REFUNDS, "Sale items can be refunded.", "negation"),
        (WARRANTY, "The warranty covers water damage.", "negation"),
        (WARRANTY, "The warranty covers:\n- cracked screens", "negation"),
        (LEAVE, "Employees get <90 days of paid parental leave.", "wording"),
        (LEAVE, "Employees get 90 days of ~~paid~~ parental leave.", "wording"),
        (LEAVE, "Employees get 90 days of paid parental leave ❌", "wording"),
        ("Get approval before you buy.", "Get approval after you buy.", "wording"),
        ("Employees may work remotely.", "Employees must work remotely.", "wording"),
        (DELIVERY, "Express delivery is free for orders over €50.", "wording"),
        ("Managers approve trips. Interns get a free lunch.", "Managers get a free lunch.", "wording"),
    ],
)
def test_a_changed_fact_fails_however_sure_the_model_is(passage, claim, problem):
    (result,) = check(claim, passage)
    assert (result.status, result.problem, result.verified_text) == ("unsupported", problem, "")
    assert result.explanation


@pytest.mark.parametrize(
    ("passage", "claim"),
    [
        (LEAVE, "Employees get ninety days of paid parental leave."),
        ("Refunds take 14 days.", "Refunds take two weeks. 😊"),
        ("Revenue was $4.2 million.", "Revenue was 4,200,000 dollars."),
        (OFFICER, "Maria Lopez joined Norvane on 2021-03-03."),
        (OFFICER, "Lopez joined Norvane in March 2021."),
        ("She is our chief financial officer.", "She is our CFO."),
        (PLANS, "Basic costs $25 a month and Pro costs $40 a month."),
        (TABLE, "The Senior grade has 25 days of annual leave."),
        (REFUNDS, "Shipping fees are non-refundable."),
        (REFUNDS, "Sale items can be exchanged."),
        (WARRANTY, "Water damage is not covered."),
        ("Requires CUDA 13+ and cuDNN 9+.", "It needs CUDA 13+ and cuDNN 9+."),
        ("Pay by card or by cheque.", "You can pay in two ways, by card or by cheque."),
        ("The office is closed on holidays.", "The office is not open on holidays."),
        ("Never rub the lens with a towel.", "Avoid rubbing the lens with a towel."),
        ("You may or may not need a visa.", "You may need a visa."),
        ("We will not, however, redact other details.", "Other details are not redacted."),
        ("In Task Manager, click Disable.", "Open Task Manager and click Disable."),
        ("Take no more than 4 tablets.", "Take at most 4 tablets."),
    ],
)
def test_another_spelling_of_the_same_fact_passes(passage, claim):
    assert is_supported(check(claim, passage))


def test_a_pronoun_keeps_its_subject():
    checks = check(
        "The Basic plan is popular. It costs $40 per month.", f"The Basic plan is popular. {PLANS}"
    )
    assert [c.problem for c in checks] == [None, "number"]


def test_the_reason_names_both_values_and_quotes_the_passage():
    (result,) = check("Employees get 60 days of leave.", "The car park closes at dusk.", LEAVE)
    assert "“60 days”" in result.explanation
    assert "“90 days”" in result.explanation
    assert [(quote.evidence_id, quote.text) for quote in result.quotes] == [("E2", LEAVE)]


def test_one_sentence_is_found_in_very_long_passages():
    filler = " ".join(f"Room {n} has {n % 9 + 1} desks." for n in range(1500))
    assert is_supported(check("Employees get 90 days of leave.", filler, f"{filler} {LEAVE}"))


def test_a_sentence_longer_than_the_model_reads_fails():
    assert not is_supported(check("Employees get leave, " * 100 + "and a car.", LEAVE))
