import pytest

from gate.judges import PassageReading
from gate.judges.conflicts import compare_quotes
from gate.request import Passage
from tests.judges.asking import READER, ask

CONFLICTS = {"STOP.CONFLICTING_EVIDENCE", "REVIEW.POSSIBLE_CONFLICT"}


@pytest.mark.parametrize(
    ("question", "template", "first", "second"),
    [
        ("How much is the late fee?", "The late fee is {}.", "$25", "$40"),
        ("How long is the notice period?", "The notice period is {}.", "two weeks", "30 days"),
        ("When does the lease end?", "The lease ends on {}.", "31 March 2027", "2027-04-30"),
        ("Can guests use the gym?", "Guests {} use the gym.", "can", "cannot"),
    ],
)
def test_a_plain_conflict_stops(either_policy, question, template, first, second):
    decision = ask(either_policy, question, template.format(first), template.format(second))
    assert decision.reason_code == "STOP.CONFLICTING_EVIDENCE"


@pytest.mark.models
def test_one_shared_value_hides_no_conflict():
    template = "The late fee is $25 for the first month and {} for each later month."
    passages = (template.format("$40"), template.format("$90"))
    assert ask(READER, "How much is the late fee for a later month?", *passages).reason_code in CONFLICTS


def test_the_rationale_counts_the_sides(either_policy):
    passages = ("The late fee is $25.", "The late fee is $40.", "We charge a late fee of 25 dollars.")
    assert (
        "E1 and E3 give $25; E2 gives $40"
        in ask(either_policy, "How much is the late fee?", *passages).rationale
    )


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        (
            "How long is the notice period?",
            "The notice period is two weeks.",
            "The notice period is 14 days.",
        ),
        ("How much is the late fee?", "The late fee is $25.", "The late fee is $25, due within 10 days."),
        (
            "What is the storage limit?",
            "The Team plan has a storage limit of 500 GB.",
            "The Solo plan has a storage limit of 5 GB.",
        ),
        ("Is MFA required?", "MFA is not required.", "MFA is optional."),
        ("Is there a fee to cancel?", "There is no fee to cancel.", "You can cancel free of charge."),
        ("How much does shipping cost?", "Standard shipping costs $5.", "Express shipping costs $12."),
        (
            "Who approves refunds?",
            "The store manager approves refunds.",
            "Refunds are approved by a manager.",
        ),
    ],
)
def test_agreement_and_different_subjects_are_no_conflict(either_policy, question, first, second):
    decision = ask(either_policy, question, first, second)
    assert decision.facts.failure is None
    assert decision.reason_code not in CONFLICTS


@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        (
            "What is the support email?",
            "The support email is help@a.test.",
            "The support email is care@b.test.",
        ),
        ("What is the phone number?", "The phone number is 555-0100.", "The phone number is 555-0199."),
        ("Is MFA required?", "MFA is required for all accounts.", "MFA is optional."),
        ("Is parking free?", "Parking is free for all staff.", "Parking costs $5 a day."),
        ("Is there a cancellation fee?", "There is no fee to cancel.", "The cancellation fee is $25."),
    ],
)
@pytest.mark.models
def test_opposites_and_other_contacts_are_found(question, first, second):
    assert ask(READER, question, first, second).reason_code in CONFLICTS


@pytest.mark.models
def test_another_amount_in_a_doubtful_passage_holds_the_case():
    passages = ("Files may be up to 25 MB.", "The maximum upload size is 100 MB.")
    assert ask(READER, "What is the max upload size?", *passages).reason_code == "REVIEW.POSSIBLE_CONFLICT"


def test_when_a_fee_is_charged_is_no_rival_to_its_amount(either_policy):
    passages = ("The late fee is $25.", "The late fee is charged 10 days after the due date.")
    assert ask(either_policy, "What is the late fee?", *passages).judgment == "ALLOW"


@pytest.mark.models
@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        (
            "How long is parental leave?",
            "Parental leave lasts 16 weeks.",
            "Give 8 weeks' notice of parental leave.",
        ),
        ("How long are backups kept?", "Backups are kept for 35 days.", "Backups are taken every 6 hours."),
        (
            "How long is the warranty?",
            "The warranty lasts two years.",
            "Warranty claims are processed within 10 days.",
        ),
        ("Can guests use the gym?", "Guests can use the gym.", "Guests can use the gym, but not the sauna."),
        ("What is the phone number?", "The phone number is (212) 555-0100.", "Our phone number is 555 0100."),
    ],
)
def test_an_answer_beside_something_close_by_is_not_stopped(question, first, second):
    assert ask(READER, question, first, second).judgment != "STOP"


@pytest.mark.models
@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        (
            "When is the application deadline?",
            "Applications close on 15 March 2031.",
            "The deadline for applications is 1 April 2031.",
        ),
        (
            "What is the return window?",
            "The return window is 30 days.",
            "Items must be returned within 14 days of delivery.",
        ),
    ],
)
def test_rival_amounts_in_other_words_are_never_allowed(question, first, second):
    assert ask(READER, question, first, second).judgment != "ALLOW"


@pytest.mark.models
def test_a_paragraph_on_another_subject_is_no_rival():
    passages = (
        "Tuition. Undergraduate tuition is $8,400 per semester and is due by 20 August.",
        "Scholarships. The merit scholarship is worth $3,000 a year and requires a grade average of 3.5. "
        "Applications close on 1 March. Awards are decided by the Financial Aid Committee.",
    )
    decision = ask(READER, "How much is tuition?", *passages)
    assert decision.judgment == "ALLOW"


def test_values_for_different_years_go_to_review(either_policy):
    passages = ("In 2024 the late fee was $20.", "In 2025 the late fee was $25.")
    assert (
        ask(either_policy, "How much was the late fee?", *passages).reason_code == "REVIEW.POSSIBLE_CONFLICT"
    )


@pytest.mark.parametrize(
    ("question", "template", "first", "second"),
    [
        ("Who approves overtime?", "Overtime is approved by {}.", "the finance director", "your team lead"),
        (
            "Who collects large items?",
            "Large items are collected by {}.",
            "our own delivery team",
            "a freight partner",
        ),
    ],
)
def test_rival_answers_in_words_are_found(either_policy, question, template, first, second):
    assert (
        ask(either_policy, question, template.format(first), template.format(second)).reason_code in CONFLICTS
    )


@pytest.mark.models
@pytest.mark.parametrize(
    ("question", "first", "second"),
    [
        ("Who is the fire warden?", "The fire warden is Amy Chen.", "Follow Luis Ortega, the fire warden."),
        ("Where is the head office?", "The head office is in Leeds.", "Bristol is home to our head office."),
        ("Where is the factory?", "The factory is in Austria.", "We built our factory in Australia."),
        ("Which database does billing use?", "Billing uses PostgreSQL.", "The billing database is MySQL."),
    ],
)
def test_rival_names_in_other_words_are_never_allowed(question, first, second):
    assert ask(READER, question, first, second).reason_code in CONFLICTS


@pytest.mark.models
def test_initials_and_an_added_answer_are_no_plain_conflict():
    hosts = "The app is hosted by Amazon Web Services.", "Our host for the app is AWS."
    assert ask(READER, "Who hosts the app?", *hosts).reason_code not in CONFLICTS
    plays = "Leo Faraday plays the cello.", "Leo Faraday also plays the trumpet."
    assert ask(READER, "What instruments does Leo Faraday play?", *plays).judgment != "STOP"


@pytest.mark.models
def test_two_ways_to_do_something_are_no_conflict():
    passages = (
        "You can pay an invoice by card in the portal.",
        "Invoices can also be paid by bank transfer.",
    )
    assert ask(READER, "How can I pay an invoice?", *passages).reason_code not in CONFLICTS


def test_quotes_that_people_picked_are_compared_without_marked_values():
    passages = [
        Passage("E1", "Returns: 14 days."),
        Passage("E2", "Two weeks."),
        Passage("E3", "You have 30 days."),
    ]
    readings = [PassageReading(p.evidence_id, quote=(0, len(p.text))) for p in passages]
    found = compare_quotes("How long do I have to return it?", passages, readings)
    assert [(pair.first, pair.second) for pair in found if pair.strength >= 0.85] == [
        ("E1", "E3"),
        ("E2", "E3"),
    ]
