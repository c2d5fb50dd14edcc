"""A request is read whole or not at all."""

import io

import openpyxl
import pytest

from gate.errors import InvalidInput
from gate.files import workbook as workbook_module


def merged(rows, *ranges):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    for cells in ranges:
        book.active.merge_cells(cells)
    book.save(saved)
    return saved.getvalue()


def passages(requests):
    return [[passage["text"] for passage in request["evidence"]] for request in requests]


@pytest.mark.parametrize("id_heading", ["id", "remark"])
def test_merged_cells_cover_all_their_rows(read, id_heading):
    rows = [
        ["March questions"],
        [id_heading, "question", "passage", "allows_answer"],
        ["a", "Why?", "One.", False],
        [None, None, "Two."],
        ["b", "Why?", "Three.", True],
    ]
    found = read(merged(rows, "A1:D1", "A3:A4", "B3:B4", "D3:D4"))
    assert passages(found) == [["One.", "Two."], ["Three."]]
    assert [passage["allows_answer"] for passage in found[0]["evidence"]] == [False, False]


def test_a_heading_merged_over_two_columns_drops_neither(read):
    with pytest.raises(InvalidInput, match="both give evidence"):
        read(merged([["question", "passage"], ["Why?", "One.", "Two."]], "B1:C1"))


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("id,question,passage", "a,Why?,One.\n,,Two."),
        ("id,question,passage", "a,Why?,One.\n,Why?,Two."),
        ("id,question,passage", "a,Why?,One\nand the rest, of it."),
        ("id,question,passage", "a,Why?,One.\n,,Two, three."),
        ("question,passage", "Why?,One.\n,Two."),
        ("question,passage,id", "Why?,One.,a\nWhy?,Two, too.,a"),
        ("question,passage,id", 'Why?,One.,a\nWhy?,"Two, too.,a'),
    ],
)
def test_a_bad_row_refuses_every_request_that_it_may_belong_to(read, header, rows):
    other = ",".join({"id": "z", "question": "How?", "passage": "Other."}[name] for name in header.split(","))
    *refused, kept = read(f"{header}\n{rows}\n{other}\n")
    assert refused and all(isinstance(message, str) for message in refused)
    assert kept["user_query"] == "How?"


def test_short_rows_and_a_footnote_refuse_nothing_else(read):
    *found, footnote = read("id,question,passage,note\nz,Why?,One.\na,How?,Other.\nz,,Two.\n\nSaved in May\n")
    assert passages(found) == [["One.", "Two."], ["Other."]]
    assert footnote.startswith("row 6")


def test_a_workbook_past_the_row_limit_is_refused_without_being_loaded(read, workbook, monkeypatch):
    content = workbook(Cases=[["question"], *[["Why?"]] * 100])
    monkeypatch.delattr(workbook_module, "load_workbook")
    with pytest.raises(InvalidInput, match="limit of 50 rows"):
        read(content, max_rows=50)


def test_only_the_sheet_that_is_read_counts_against_the_row_limit(read, workbook):
    content = workbook(Log=[["entry"]] * 100, Cases=[["question"], ["Why?"]])
    assert len(read(content, max_rows=50)) == 1
