"""A file as people really save it gives the same requests as a clean one."""

import io
import json
import zipfile
from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gate.errors import InvalidInput
from gate.files import RequestRow, RowError, UserFile, limits, read_requests

HEADER = "request_id,user_query,evidence,confidence,permission_to_answer,permission_expires\n"
FIRST = 'a,Is the café open?,"It opens at 9, daily – even Sunday.",0.87,true,2031-03-25\n'
SECOND = "b,What does lunch cost?,Lunch costs €5.,0.5,false,\n"
CLEAN = HEADER + FIRST + SECOND
EXPECTED = [
    {
        "request_id": "a",
        "user_query": "Is the café open?",
        "route_reason": "experiment_only",
        "permission_to_answer": True,
        "evidence": [
            {
                "evidence_id": "E1",
                "text": "It opens at 9, daily – even Sunday.",
                "confidence": 0.87,
                "permission_expires": "2031-03-25T00:00:00.000000Z",
            }
        ],
    },
    {
        "request_id": "b",
        "user_query": "What does lunch cost?",
        "route_reason": "experiment_only",
        "permission_to_answer": False,
        "evidence": [{"evidence_id": "E1", "text": "Lunch costs €5.", "confidence": 0.5}],
    },
]
JSONL = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in EXPECTED)
GERMAN = (
    HEADER.replace(",", ";")
    + "a;Is the café open?;It opens at 9, daily – even Sunday.;0,87;WAHR;25.03.2031\n"
    + "b;What does lunch cost?;Lunch costs €5.;0,5;FALSCH;\n"
)
TABBED = CLEAN.replace(",", "\t").replace("9\t", "9,")

DAMAGE = st.binary(max_size=3) | st.sampled_from([b'"', b",", b"\n", b"[", b"{", b"}", b"]", b"\\", b"null"])
SPELLINGS = {
    "clean": CLEAN,
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": TABBED.encode("utf-16"),
    "utf-16-le without a mark": CLEAN.encode("utf-16-le"),
    "utf-16-be without a mark": CLEAN.encode("utf-16-be"),
    "windows-1252": CLEAN.encode("cp1252"),
    "accents as separate characters": CLEAN.replace("é", "e\u0301"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "tabs": TABBED,
    "semicolons and decimal commas": GERMAN,
    "sep line": "sep=;\n" + GERMAN,
    "title": "Questions, March 2027\nQuestion\n\n" + CLEAN,
    "blank rows": HEADER + "\n" + FIRST + ",,,,,\n  \n" + SECOND + "\n\n",
    "header repeated": HEADER + FIRST + HEADER + SECOND,
    "header words": HEADER.replace("_", " ").title().replace(",", " , ") + FIRST + SECOND,
    "yes and no": CLEAN.replace("true", "Yes").replace("false", "NO"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "space around quotes": CLEAN.replace(',"', ', "').replace('",', '" ,'),
    "total row": CLEAN + "Total,,,1.37,,\n",
    "fenced": f"```csv\n{CLEAN}```\n",
    "jsonl": JSONL,
    "fenced jsonl with a comment": f"```jsonl\n// sample\n{JSONL}```\n",
    "fenced array": f"```json\n{json.dumps(EXPECTED, indent=2)}\n```\n",
    "scores and dates as text": JSONL.replace("0.87", '"0,87"').replace(
        "2031-03-25T00:00:00.000000Z", "25 Mar 2031"
    ),
    "jsonl in utf-16 with crlf": JSONL.replace("\n", "\r\n\r\n").encode("utf-16"),
    "jsonl in windows-1252": JSONL.encode("cp1252"),
    "json array": json.dumps(EXPECTED),
    "indented json array": "\n" + json.dumps(EXPECTED, indent=2),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in EXPECTED),
    "wrapped json": json.dumps({"version": 2, "data": EXPECTED}, indent=1),
    "json by columns": json.dumps({key: [row[key] for row in EXPECTED] for key in EXPECTED[0]}),
}


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_gives_the_same_requests(read, spelling, piped):
    assert read(SPELLINGS[spelling], piped=piped) == EXPECTED


def test_a_workbook_gives_the_same_requests_from_the_sheet_that_has_them(read, workbook):
    rows = [
        ["March questions"],
        [],
        [None, *HEADER.strip().upper().split(",")],
        [
            None,
            "a",
            "Is the café open?",
            "It opens at 9, daily – even Sunday.",
            0.87,
            True,
            date(2031, 3, 25),
        ],
        [],
        [None, "b", "What does lunch cost?", "Lunch costs €5.", "0,5", "no"],
    ]
    content = workbook(Notes=[["Read me"]], Cases=rows)
    assert read(content) == read(content, piped=True) == EXPECTED


def test_a_sheet_that_is_passed_over_is_named(read, workbook, notes):
    read(workbook(May=[["question"], ["Why?"]], June=[["question"], ["How?"]]))
    assert notes == ['file: read the sheet "May", and not "June"']


def test_a_formula_without_a_result_is_not_taken_for_an_empty_cell(read, workbook):
    rows = [["question", "allows_answer", "length"], ["Why?", "=1>2", "=1"], ["How?", None, "=2"]]
    bad, good = read(workbook(Cases=rows))
    assert bad.startswith("row 2, column allows_answer: is a formula that was never calculated")
    assert good["user_query"] == "How?"


def test_a_file_of_unpaired_quotes_is_given_up_on(read):
    with pytest.raises(InvalidInput, match="unpaired quotes"):
        read("question,a,b\n" + 'a",b,"c\n' * 3_000)


@given(st.sampled_from(sorted(SPELLINGS)), st.lists(st.tuples(st.integers(0, 700), DAMAGE), max_size=4))
@settings(deadline=None, max_examples=200)
def test_a_damaged_file_is_read_or_refused_and_never_crashes_the_reader(spelling, damage):
    content = SPELLINGS[spelling]
    content = content.encode() if isinstance(content, str) else content
    for place, inserted in damage:
        content = content[:place] + inserted + content[place + 1 :]
    with suppress(InvalidInput):
        assert all(
            isinstance(row, RequestRow | RowError) for row in read_requests(UserFile(io.BytesIO(content)))
        )


def test_a_guessed_encoding_is_noted_once(read, notes):
    read(CLEAN.encode("cp1252"))
    assert len(notes) == 1 and "Windows-1252" in notes[0]


def test_an_array_longer_than_a_chunk_is_read_whole(read):
    rows = [{"id": n, "question": "Why?", "contexts": ["é" * 40_000]} for n in range(12)]
    found = read(json.dumps(rows, ensure_ascii=False))
    assert [(row["request_id"], row["evidence"][0]["text"]) for row in found] == [
        (str(n), "é" * 40_000) for n in range(12)
    ]


def test_a_piped_line_is_yielded_before_the_next_is_read():
    lines = iter(JSONL.encode().splitlines(keepends=True))

    class Slow(io.RawIOBase):
        def read(self, size):
            return next(lines, b"")

    with UserFile(Slow()) as file:
        assert next(read_requests(file)).request.request_id == "a"
    assert len(list(lines)) == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\n \n", "is empty"),
        (HEADER, "has no rows"),
        ("[]", "has no rows"),
        ("name,age\nAda,36\n", 'no header row with user_query .* starts with "name", "age"'),
        ("question,Question\nA,B\n", "both give user_query"),
        (b"%PDF-1.7 and more", "is a PDF"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", r"old \.xls"),
        (b"PK\x03\x04 cut short", "damaged workbook"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InvalidInput, match=message):
        read(content)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InvalidInput, match=r"gone\.csv: cannot be read"):
        UserFile(tmp_path / "gone.csv")


@pytest.mark.parametrize("content", [CLEAN, JSONL, json.dumps(EXPECTED)])
def test_too_many_rows_are_refused_before_the_first_is_given(content):
    with (
        UserFile(io.BytesIO(content.encode()), max_rows=1) as file,
        pytest.raises(InvalidInput, match="1 rows"),
    ):
        next(read_requests(file))


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "big.csv").open("wb") as sparse:
        sparse.truncate(limits.MAX_FILE_BYTES + 1)
    with UserFile(tmp_path / "big.csv") as file, pytest.raises(InvalidInput, match="limit of 500 MB"):
        next(read_requests(file))


def test_a_workbook_that_unpacks_to_far_more_than_its_size_is_refused(read, workbook):
    padded = io.BytesIO(workbook(Cases=[["question"], ["Why?"]]))
    with zipfile.ZipFile(padded, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet2.xml", b" " * 30 * limits.MEGABYTE)
    with pytest.raises(InvalidInput, match=r"unpacks from 0\.0 MB to 30 MB"):
        read(padded.getvalue())
