import csv
import io
from datetime import UTC, datetime

import pytest

from gate.errors import InvalidInput
from gate.evaluation.labels import read_label
from gate.files import csv_lines
from gate.files.cells import to_flag, to_number
from gate.files.dates import to_time


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-25",
        "20270325",
        "2027/3/25",
        "2027年3月25日",
        "25/03/2027",
        "3/25/27",
        "25.03.2027",
        "46471",
        "25 Mar 2027",
        "25-Mar-27",
        "March 25th, 2027",
        "Thursday, 25 March 2027",
        "1805932800",
        "1805932800000",
    ],
)
def test_spellings_of_one_day(text):
    assert to_time(text) == datetime(2027, 3, 25, tzinfo=UTC)


@pytest.mark.parametrize(
    "text",
    [
        "2027-03-25T17:30:00Z",
        "2027-03-25 17:30 UTC",
        "3/25/2027 5:30 PM",
        "25/03/2027 23:00 +0530",
        "Thu, 25 Mar 2027 17:30:00 GMT",
        "2027-03-25 12:30:00-05:00",
    ],
)
def test_spellings_of_one_moment(text):
    assert to_time(text) == datetime(2027, 3, 25, 17, 30, tzinfo=UTC)


def test_the_date_order_settles_an_ambiguous_date():
    assert (to_time("03/04/2027", "dmy").month, to_time("03/04/2027", "mdy").month) == (4, 3)
    with pytest.raises(InvalidInput, match="could be 3 April or 4 March"):
        to_time("03/04/2027")


@pytest.mark.parametrize(
    "text", ["31/02/2027", "soon", "2027", "March 2027", "2027-03-25 17:30 EST", "1/25/99"]
)
def test_what_is_not_one_clear_date_is_refused(text):
    with pytest.raises(InvalidInput):
        to_time(text)


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("0,875", 0.875),
        ("87%", 0.87),
        ("−1.5", -1.5),
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("NaN", None),
    ],
)
def test_spellings_of_numbers(text, number):
    assert to_number(text) == number


def test_a_comma_before_three_digits_is_ambiguous_unless_the_file_settles_it():
    assert to_number("1,234", decimal_comma=True) == 1.234
    with pytest.raises(InvalidInput, match=r"1\.234 or 1234"):
        to_number("1,234")


def written(*cells, separator=","):
    content = b"".join(csv_lines(["heading"], [cells]))
    assert content.startswith(b"\xef\xbb\xbf")
    return list(csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), delimiter=separator))[1]


@pytest.mark.parametrize("text", ["=1+1", "+1", "-A1", "@SUM(A1)", "  =1", "\t=1", "\r=1", "＝1"])
def test_no_written_cell_runs_as_a_formula(text):
    (cell,) = written(text)
    assert cell.startswith("'") and cell.replace("'", "") == text


def test_no_formula_appears_where_a_spreadsheet_splits_on_semicolons():
    assert written("a;=1+1", separator=";") == ["a", "'=1+1"]
    assert written("a;-cmd|x!A1;+SUM(A1)", separator=";") == ["a", "'-cmd|x!A1", "'+SUM(A1)"]


def test_written_text_and_numbers_are_intact():
    texts = ['a, "b"\nc', "育児休暇 إجازة 🎉", "Steps:\n- one\n-hotel\n- two; -5 degrees"]
    assert written(*texts, -0.5, None, True, {"é": 1}) == [*texts, "-0.5", "", "true", '{"é": 1}']


def test_a_flag_may_have_a_number_format():
    assert [to_flag(text) for text in ("1.00", "1,0", "1E+00", "0.00", "0.00E+00")] == [True] * 3 + [
        False
    ] * 2
    for text in ("1,000", "1E+01", "0.5", "10"):
        with pytest.raises(InvalidInput, match="neither true nor false"):
            to_flag(text)


@pytest.mark.parametrize("text", ["Decision request.", "decision-request", "ｄｅｃｉｓｉｏｎ\u00a0request"])
def test_a_label_is_read_as_other_choices_are(text):
    assert read_label([text]) == ("decision_request",)
