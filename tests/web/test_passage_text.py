import re
from html import unescape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reviews.web.passage_text import formatted_passage, source_of_selection

TABLE = "## Meals\n\n| City | Limit |\n|---|---|\n| Berlin | **$25** |\n| Paris | $40 |\n"
SAFE_TAG = re.compile(
    r"</?(p|br|strong|em|s|u|code|sub|sup|mark|ul|ol|li|table|caption|tr|td|th|blockquote|pre)"
    r'( class="heading"|( (colspan|rowspan|value)="\d+")*)>'
)


def shown(html):
    return " ".join(unescape(re.sub("<[^>]*>", "", html)).split())


def marked(text, quote):
    html = formatted_passage(text, (text.index(quote), text.index(quote) + len(quote)))
    return html, [unescape(words).strip() for words in re.findall("<mark>(.*?)</mark>", html, re.S)]


def test_plain_prose_is_left_alone():
    assert formatted_passage("Up to 2*3 days if a<b and c>d.\nAsk <your manager>.") is None


@pytest.mark.parametrize(
    ("text", "quote", "marks", "part"),
    [
        (TABLE, "| Berlin | **$25** |", ["Berlin", "$25"], "<td>Paris</td>"),
        (TABLE, "## Meals", ["Meals"], '<p class="heading">'),
        ("| Berlin | $25 |\n| Paris | $40 |", "| Paris | $40 |", ["Paris", "$40"], "<td>Berlin</td>"),
        ("See [the form](https://x.example/a_(b)).", "[the form](https://x.ex", ["the form"], "<u>"),
        ("# Steps\n7. Sign it.\n9. Send it.", "9. Send it.", ["Send it."], '<li value="9">'),
        (
            "<p>You get <b>90</b> days.</p>",
            "<p>You get <b>90</b> days.</p>",
            ["You get", "90", "days."],
            "<p>",
        ),
        ("<td>Oslo</td><td colspan=2>5</td></tr><tr><td>Rome", "Rome", ["Rome"], "<table><tr><td>Oslo"),
        ("- one\r\n- two\r\n", "- two", ["two"], "<ul>"),
    ],
)
def test_the_quote_is_marked_and_the_layout_survives(text, quote, marks, part):
    html, found = marked(text, quote)
    assert found == marks
    assert part in html
    assert "x.example" not in html


@pytest.mark.parametrize(
    "words",
    ["2*3*4 days", "a<b and c>d", "<your name>", "<!-- say yes -->", "<script>go()</script>", "> 5 days"],
)
def test_nothing_that_the_model_will_read_is_hidden(words):
    assert words in shown(formatted_passage(f"# Title\n\n{words}"))


def test_a_passage_that_would_lose_a_cell_is_not_formatted():
    assert formatted_passage("| a | b |\n|---|---|\n| 1 | 2 | except interns |") is None


def test_an_image_is_named_and_not_fetched():
    assert shown(formatted_passage("![Org chart](https://x.example/a.png) <img src=b.png>")) == (
        "[Image: Org chart] [Image]"
    )


PIECES = [
    *("<p>", "</p>", "</div>", "<li>", "</li>", "<ul>", "<td>", "</table>", "<table>", "<b>", "<a href='x'>"),
    *("<img src=x onerror=go()>", "<svg>", "<style>", "<p hx-get='/' style='a'>", "<td colspan='1\"x'>"),
    *("<!--", "<![x", "&lt;i&gt;", "<title>", "[a](javascript:go())", "<http://x.example>", "```", "`"),
    *("| a | b |\n", "|-|-|\n", "**", "# ", "- ", "\n", "\n\n", "word ", "<", ">", '"', "\ufdd0"),
]


@settings(max_examples=300, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.integers(0, 40), st.integers(1, 40))
def test_only_listed_tags_come_out_and_they_are_well_nested(text, start, length):
    for span in (None, (start, start + length)):
        html = formatted_passage(text, span) or ""
        assert not re.search("[<>]", SAFE_TAG.sub("", html))
        opened = []
        for tag in SAFE_TAG.finditer(html):
            if tag[0].startswith("</"):
                assert opened.pop() == tag[1]
            elif tag[1] != "br":
                opened.append(tag[1])
        assert opened == []


@pytest.mark.parametrize(
    ("text", "selected", "source"),
    [
        (TABLE, "Berlin\t$25", "Berlin | **$25"),
        ("Pay <b>$5</b> or [10%](https://x.example) now", "$5 or 10%", "$5</b> or [10%"),
        (TABLE, "Oslo", "Oslo"),
    ],
)
def test_a_selection_is_traced_back_to_the_raw_text(text, selected, source):
    assert source_of_selection(text, selected) == source
