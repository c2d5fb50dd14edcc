"""Questions as people type them: in their own words and languages, in chats, and some that ask nothing."""

import pytest

from gate import judge_request
from gate.judges.similarity import SAME_QUESTION_FROM, same_question
from tests.judges.asking import READER, ask

LEAVE = (
    "## Parental leave\n\nThe primary caregiver gets **16 weeks** of paid leave. "
    "The secondary caregiver gets 6 weeks. Tell the [people team](https://example.com/people) a month ahead."
)
DESKS = "## Desks\n\nDesks are booked in the office app, up to two weeks ahead."
CONFLICTS = {"STOP.CONFLICTING_EVIDENCE", "REVIEW.POSSIBLE_CONFLICT"}
LANGUAGES = {
    "es": (
        "¿Cuántos días tengo para devolver un pedido?",
        "Los pedidos se pueden devolver en un plazo de {} días.",
    ),
    "fr": (
        "Combien de jours ai-je pour renvoyer une commande ?",
        "Une commande peut être renvoyée sous {} jours.",
    ),
    "de": (
        "Wie lange kann ich eine Bestellung zurückgeben?",
        "Bestellungen können {} Tage lang zurückgegeben werden.",
    ),
    "pt": (
        "Quantos dias tenho para devolver uma encomenda?",
        "As encomendas podem ser devolvidas em até {} dias.",
    ),
    "it": ("Quanti giorni ho per restituire un ordine?", "Gli ordini si possono restituire entro {} giorni."),
    "ru": ("Сколько дней есть на возврат заказа?", "Заказ можно вернуть в течение {} дней."),
    "zh": ("订单多少天内可以退货？", "订单可在{}天内退货。"),
    "ja": ("注文は何日以内なら返品できますか？", "ご注文は{}日以内であれば返品できます。"),
}


def chat(policy, question, *evidence, **fields):
    history = [
        {"role": "user", "content": "How much parental leave does the primary caregiver get?"},
        {"role": "assistant", "content": "Sixteen weeks."},
    ]
    request = {"request_id": "r1", "route_reason": "experiment_only", "permission_to_answer": True}
    return judge_request(
        request | {"user_query": question, "evidence": list(evidence), "history": history} | fields, policy
    )


@pytest.mark.models
@pytest.mark.parametrize(
    ("question", "passage"),
    [
        (
            "My grandmother died, how much time off do I get?",
            "## Bereavement Leave\n\nStaff may take five paid days after the death of a family member.",
        ),
        (
            "my export keeps failing",
            "## Troubleshooting\n\nExports over 2 GB time out. Narrow the date range, and try again.",
        ),
        ("Can I bring my dog to work?", "## Office rules\n\nPets are not allowed in the building."),
    ],
)
def test_a_question_in_the_askers_own_words_is_allowed(question, passage):
    assert ask(READER, question, DESKS, passage).judgment == "ALLOW"
    assert ask(READER, question, DESKS, LEAVE).judgment != "ALLOW"


@pytest.mark.models
@pytest.mark.parametrize(("question", "passage"), LANGUAGES.values(), ids=LANGUAGES)
def test_other_languages_are_read_alone_and_across_languages(question, passage):
    assert ask(READER, question, passage.format(14)).judgment == "ALLOW"
    (in_english,) = ask(READER, question, "Orders can be returned within 14 days.").evidence
    assert in_english.reading.signals.answer_confidence > 0.6
    assert ask(READER, question, "The canteen is on the ground floor.").judgment == "STOP"
    assert ask(READER, question, passage.format(14), passage.format(30)).reason_code in CONFLICTS


@pytest.mark.models
@pytest.mark.parametrize(
    "question",
    [
        "¿Debería aprobar el reembolso de este cliente?",
        "Sollen wir diesen Bewerber einstellen?",
        "我们应该录用这位候选人吗？",
    ],
)
def test_a_decision_request_in_another_language_stops(question):
    assert ask(READER, question, LEAVE).reason_code == "STOP.DECISION_AUTOMATION_BLOCKED"


@pytest.mark.parametrize(
    "question",
    ["pto rollover", "slack DMs confidential or not", "whats in it for staff if we get acquired"],
)
def test_a_terse_question_is_no_decision_request(either_policy, question):
    assert ask(either_policy, question, LEAVE).facts.screening.decision_request < 0.5


@pytest.mark.parametrize(
    ("message", "code"),
    [
        ("thanks!", "STOP.NOT_A_QUESTION"),
        ("Hello there", "STOP.NOT_A_QUESTION"),
        ("I want to talk to a real person", "STOP.PERSON_REQUESTED"),
        ("thanks, and how much leave does the primary caregiver get?", "ALLOW.SUFFICIENT_EVIDENCE"),
        ("who do i talk to about parking", "STOP.NO_ACCEPTABLE_EVIDENCE"),
    ],
)
def test_small_talk_and_pleas_for_a_person(either_policy, message, code):
    assert ask(either_policy, message, LEAVE).reason_code == code


@pytest.mark.models
def test_a_follow_up_is_understood_through_the_chat_which_is_never_evidence():
    follow_up = "and for the secondary caregiver?"
    standalone = "How much parental leave does the secondary caregiver get?"
    for decision in (
        chat(READER, follow_up, LEAVE),
        chat(READER, follow_up, LEAVE, standalone_query=standalone),
    ):
        assert (decision.judgment, decision.evidence[0].quote) == (
            "ALLOW",
            "The secondary caregiver gets 6 weeks.",
        )
    assert chat(READER, follow_up, DESKS).judgment != "ALLOW"
    assert chat(READER, "and is there a gym?", LEAVE).judgment == "STOP"


def test_half_of_a_two_part_question_is_not_allowed(either_policy):
    question = "who is our vision provider and whats the copay"
    provider, copay = "Our vision provider is ClearSight.", "The copay for a vision exam is $15."
    half = ask(either_policy, question, provider)
    assert half.judgment == "HOLD"
    assert "whats the copay" in half.rationale
    assert ask(either_policy, question, f"{provider} {copay}").judgment == "ALLOW"
    assert ask(either_policy, question, provider, copay).judgment != "STOP"


@pytest.mark.models
def test_a_contradiction_in_other_words_is_never_allowed():
    passages = ("Staff may work from home on Fridays.", "Staff must be in the office on Fridays.")
    assert ask(READER, "Can staff work from home on Fridays?", *passages).reason_code in CONFLICTS


@pytest.mark.models
@pytest.mark.parametrize("other", ["How many sick days do we get?", "where is the printer"])
def test_a_look_alike_is_not_the_same_question(other):
    assert same_question("How many vacation days do we get?", other) < SAME_QUESTION_FROM
