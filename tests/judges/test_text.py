import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.text.language import is_english
from gate.text.layout import read_lines
from gate.text.negation import is_negated
from gate.text.sentences import split_sentences
from gate.text.terms import stem
from gate.text.values import find_values, find_whole, same_value
from tests.judges.asking import LEXICAL, ask


@pytest.mark.parametrize(
    ("first", "second", "agree"),
    [
        ("two weeks", "14 days", True),
        ("fourteen (14) days", "a fortnight", True),
        ("48 hours", "2 days", True),
        ("12 months", "one year", True),
        ("90 days", "three months", True),
        ("five to seven working days", "6 business days", True),
        ("one hundred and twenty", "120", True),
        ("1.2 million", "1,234,567", True),
        ("$1,500", "1500 dollars", True),
        ("67 cents", "$0.67", True),
        ("USD 5k", "$5,000.00", True),
        ("1 TB", "1024 GB", True),
        ("31 March 2027", "2027-03-31", True),
        ("March 31st, 2027", "31/03/2027", True),
        ("March 2027", "31 March 2027", True),
        ("5 pm", "17:00", True),
        ("15%", "fifteen percent", True),
        ("14 days", "30 days", False),
        ("30 days", "31 days", False),
        ("$25", "$40", False),
        ("2 million", "3 million", False),
        ("31 March 2027", "30 March 2027", False),
        ("9 am", "9 pm", False),
        ("$25", "€25", None),
        ("14 days", "$14", None),
    ],
)
def test_values_compare_by_meaning(first, second, agree):
    (a,), (b,) = find_values(first), find_values(second)
    assert same_value(a, b) is agree


@pytest.mark.parametrize(
    ("text", "sentences"),
    [
        ("Dr. Lee paid $2.50. She left.", ["Dr. Lee paid $2.50.", "She left."]),
        ("See sec. 4, e.g. the table. Done?", ["See sec. 4, e.g. the table.", "Done?"]),
        ("Steps:\n1. Open it\n2. Save it", ["Steps:", "1. Open it", "2. Save it"]),
        ("The war-\nranty lasts.", ["The war-\nranty lasts."]),
    ],
)
def test_sentences(text, sentences):
    assert [text[start:end] for start, end in split_sentences(text)] == sentences


@pytest.mark.parametrize("forms", ["approve approves approved approval", "pay pays paid", "policy policies"])
def test_forms_of_a_word_share_a_stem(forms):
    assert len({stem(word) for word in forms.split()}) == 1


@pytest.mark.parametrize(
    ("text", "negated"),
    [
        ("Guests may not park here.", True),
        ("Parking is prohibited.", True),
        ("Parking is not prohibited.", False),
        ("Apply no later than Friday.", False),
    ],
)
def test_negation(text, negated):
    assert is_negated(text) is negated


@pytest.mark.parametrize(
    "table",
    [
        "| City | Cap |\n|---|---|\n| Oslo | 90 EUR |",
        "City\tCap\nOslo\t90 EUR",
        "City,Cap\nOslo,90 EUR\nRome,80 EUR",
    ],
)
def test_a_row_is_read_with_its_column_names(table):
    assert read_lines(table)[0].text == "City: Oslo; Cap: 90 EUR."


@pytest.mark.parametrize(
    "text",
    [
        "expense report deadline",
        "vpn",
        "tour de france winner",
        "rio de janeiro per diem",
        "café opening hours",
        "Who is José Ángel Gutiérrez de la Peña?",
        "Zürich München Düsseldorf hotel rates",
        "What is the hotel rate in 東京?",
        "Is Дмитрий Иванов on the approver list?",
        "| SKU | 4410 | 12.50 |",
    ],
)
def test_keywords_and_foreign_names_are_english(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "退货期限是多少天?",
        "VPNの設定方法を教えてください",
        "반품 기간은 며칠입니까?",
        "Сколько дней отпуска?",
        "ما هي مدة الإرجاع؟",
        "Wie lange ist die Rückgabefrist?",
        "Die Rückgabefrist beträgt 14 Tage ab Lieferung.",
        "Quel est le délai de retour ?",
        "¿Cuántos días de vacaciones tengo?",
        "Qual é o prazo de devolução?",
        "Hoeveel vakantiedagen heb ik?",
        "Ile dni urlopu mi przysługuje?",
    ],
)
def test_other_languages_are_not(text):
    assert not is_english(text)


_PIECES = [
    "|",
    "\n",
    "\t",
    ",",
    ". ",
    "? ",
    ":",
    "# ",
    "- ",
    " ",
    "1",
    "2026",
    "May",
    "$",
    "days",
    "see the policy",
]
_PIECES += [
    "How many",
    "Can",
    "Team plan",
    "İ",
    "ſix",
    "one",
    "not",
    "IV",
    "season",
    "\ufffd",
    "é",
    "of",
    "-",
]
_TEXT = st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=25).map("".join)


@settings(max_examples=150, deadline=None)
@given(_TEXT, _TEXT, _TEXT)
def test_no_text_makes_the_analysis_fail(question, first, second):
    assert (
        ask(LEXICAL, f"{question} days", f"{question} {first}", f"{question} {second}").facts.failure is None
    )


@pytest.mark.parametrize(("part", "place"), [("25", 18), ("2025", 3), ("202", 3), ("fee", 8), ("30", -1)])
def test_answering_words_are_not_found_inside_another_number(part, place):
    assert find_whole("In 2025 fees were 25 euros.", part) == place
