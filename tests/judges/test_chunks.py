"""Chunks as retrievers really send them: Markdown, HTML, records and text from PDFs."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gate.text.layout import read_lines
from gate.text.markup import clean
from tests.judges.asking import ask

ALLOWANCE = "How much is the relocation allowance?"
PLAIN = "The relocation allowance is $4,000 for permanent staff."
DAMAGED = [
    "The **relocation allowance** is [$4,000](https://example.com/pay_(2027)) for _permanent_ `staff`.",
    '<p>The <a href="/pay">relocation&nbsp;allowance</a> is &#36;4,000 for <em>permanent</em> staff.</p>',
    "The relo- cation allow- ance is $4,000 for permanent staﬀ.",
    "The relo-\r\ncation allow\u00adance is $4,000 for permanent staff.",
    "The relocation \nallowance is \n$4,000 for permanent\nstaff.",
    PLAIN.replace(" ", "\n"),
    PLAIN.replace(" ", "\n \n"),
    f"<!-- reviewed in May -->\n> {PLAIN}",
]


@pytest.mark.parametrize("chunk", DAMAGED)
def test_markup_and_damage_give_the_plain_line(chunk):
    assert [line.text for line in read_lines(chunk)] == [PLAIN]


@pytest.mark.parametrize("chunk", DAMAGED)
def test_they_give_the_plain_lines_signals_and_a_quote_from_the_original(either_policy, chunk):
    plain, marked = (ask(either_policy, ALLOWANCE, text) for text in (PLAIN, chunk))
    assert marked.judgment == "ALLOW"
    assert marked.evidence[0].reading.signals == plain.evidence[0].reading.signals
    assert marked.evidence[0].quote in chunk
    assert "4,000" in marked.evidence[0].quote


@pytest.mark.parametrize("chunk", DAMAGED)
def test_they_hide_no_conflict(either_policy, chunk):
    decision = ask(either_policy, ALLOWANCE, PLAIN, chunk.replace("4,000", "2,500"))
    assert decision.reason_code == "STOP.CONFLICTING_EVIDENCE"


@pytest.mark.parametrize(
    "text", ["Use pre- and post-tax figures.", "Set max_open_cases to 2 * 3.", "Send <your-token> if a < b."]
)
def test_what_only_looks_like_markup_stays(text):
    assert clean(text).text == text


@pytest.mark.parametrize("between", ["", "\n"])
def test_html_tables_that_differ_in_the_asked_cell_conflict(either_policy, between):
    def table(lisbon, oslo="$210"):
        rows = [("th", "City", "Hotel limit"), ("td", "Oslo", oslo), ("td", "Lisbon", lisbon)]
        cells = (
            f"<tr><{tag}>{city}</{tag}>{between}<{tag}>{limit}</{tag}></tr>" for tag, city, limit in rows
        )
        return f"<table>{between.join(cells)}</table>"

    question = "What is the hotel limit in Lisbon?"
    assert (
        ask(either_policy, question, table("$140"), table("$190")).reason_code == "STOP.CONFLICTING_EVIDENCE"
    )
    assert ask(either_policy, question, table("$140"), table("$140", oslo="$300")).judgment == "ALLOW"


@pytest.mark.parametrize(
    ("hotel", "meal", "judgment"),
    [("$190", "$45", "STOP"), ("$140", "$45", "ALLOW"), ("$140", "$60", "ALLOW")],
)
def test_only_the_asked_column_of_a_row_can_conflict(either_policy, hotel, meal, judgment):
    table = "| City | Hotel limit | Meal limit |\n|---|---|---|\n| Oslo | $210 | $70 |\n| Lisbon | {} | {} |"
    tables = (table.format("$140", "$45"), table.format(hotel, meal))
    assert ask(either_policy, "What is the hotel limit in Lisbon?", *tables).judgment == judgment


def test_of_one_record_a_chunk_only_the_asked_one_answers(either_policy):
    records = [
        f"City: {city}\nHotel limit: ${hotel}\nMeal limit: ${meal}"
        for city, hotel, meal in (("Oslo", 210, 70), ("Lisbon", 140, 45), ("Prague", 120, 40))
    ]
    decision = ask(either_policy, "What is the hotel limit in Lisbon?", *records)
    assert decision.judgment == "ALLOW"
    assert [item.evidence_id for item in decision.accepted] == ["E2"]


_MARKS = [
    "<td>",
    "</td>",
    "<tr>",
    "<p>",
    "[",
    "](",
    ")",
    "**",
    "_",
    "&amp;",
    "ﬁ",
    "\n",
    "\r\n",
    "- ",
    "|",
    "ab",
    " ",
]


@given(st.lists(st.sampled_from(_MARKS), max_size=30).map("".join))
def test_every_line_points_into_the_original(text):
    assert all(0 <= start < end <= len(text) for start, end in (line.span for line in read_lines(text)))


def test_pages_with_other_headings_and_lists_still_conflict(either_policy):
    rates = "## Rates\n\n- The daily meal allowance is $25.\n- Hotels are covered up to $180 a night."
    tips = "<h1>Travel tips</h1><p>Take the train when you can. The daily meal allowance is $40.</p>"
    decision = ask(either_policy, "What is the daily meal allowance?", rates, tips)
    assert decision.reason_code in ("STOP.CONFLICTING_EVIDENCE", "REVIEW.POSSIBLE_CONFLICT")
    if either_policy.judge.kind == "lexical":
        assert decision.judgment == "STOP"
