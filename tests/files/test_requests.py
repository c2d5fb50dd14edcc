"""Passages, permission fields, ids and bad rows."""

import json

import pytest

from gate.errors import InvalidInput


def texts(request):
    return [passage["text"] for passage in request["evidence"]]


@pytest.mark.parametrize(
    "content",
    [
        'id,user_query,evidence\n1,Why?,"[""One."", ""Two.""]"\n',
        "id,question,contexts\n1,Why?,\"['One.', 'Two.']\"\n",
        "id,user_input,retrieved_contexts\n1,Why?,\"['One.'\n 'Two.']\"\n",
        "id,input,retrieval_context,context\n1,Why?,One.|Two.,The ideal context.\n",
        "id,question,evidence\n1,Why?,\"[{'page_content': 'One.'}, {'text': 'Two.'}]\"\n",
        "id,question,Passage 10,Passage 2,Passage 3\n1,Why?,Two.,One.,\n",
        "id,question,evidence.0.text,evidence.1.text\n1,Why?,One.,Two.\n",
        "id,question,text\n1,Why?,One.\n1,Why?,Two.\n",
        "id,question,text\n1,Why?,One.\n1,,Two.\n",
        '{"id": 1, "user_input": "Why?", "retrieved_contexts": ["One.", "Two."], "response": "So."}',
    ],
)
def test_passages_come_as_a_list_numbered_columns_or_repeated_rows(read, content):
    (request,) = read(content)
    assert (request["request_id"], request["user_query"], texts(request)) == ("1", "Why?", ["One.", "Two."])


@pytest.mark.parametrize(
    "text", ["[1] Leave is 90 days.", '"Leave" means paid time off.', "| a | b |", "{x} y"]
)
def test_text_that_only_resembles_a_list_stays_text(read, text):
    assert texts(read(f"question\tretrieval_context\nWhy?\t{text}\n")[0]) == [text]


def test_rows_of_one_id_may_lie_far_apart_and_keep_the_order_of_first_sight(read):
    found = read("id,question,text\nz,Why?,One.\na,How?,Other.\nz,Why?,Two.\n")
    assert [(row["request_id"], texts(row)) for row in found] == [("z", ["One.", "Two."]), ("a", ["Other."])]


def test_fields_beside_a_passage_reach_that_passage(read):
    (request,) = read(
        "question,evidence_1,source_1,evidence_2,evidence_2_allows_answer,allowed roles,metadata.Tenant\n"
        "Why?,One.,a.pdf,Two.,no,hr; legal,acme\n"
    )
    shared = {"allowed_roles": ["hr", "legal"], "metadata": {"Tenant": "acme"}}
    assert request["evidence"] == [
        {"evidence_id": "E1", "text": "One.", "source": "a.pdf", **shared},
        {"evidence_id": "E2", "text": "Two.", "allows_answer": False, **shared},
    ]


def test_a_list_of_scores_gives_one_to_each_passage(read):
    (request,) = read("question;contexts;scores\nWhy?;['One.', 'Two.'];[0.9, 0.25]\n")
    assert [passage["confidence"] for passage in request["evidence"]] == [0.9, 0.25]


def test_a_restriction_on_a_row_without_text_is_kept(read):
    (request,) = read("id,question,text,allows_answer\n1,Why?,One.,yes\n1,Why?,,no\n1,Why?,,yes\n")
    assert [passage["allows_answer"] for passage in request["evidence"]] == [True, False]


def test_requester_and_context_come_from_flat_columns(read):
    (request,) = read(
        "question,requester.role,Requester ID,context_stub.tenant,route reason\n"
        "Why?,hr,7,acme,Boundary Risk\n"
    )
    assert request["requester"] == {"id": "7", "role": "hr"}
    assert (request["context_stub"], request["route_reason"]) == ({"tenant": "acme"}, "boundary_risk")


def test_permit_fills_in_only_where_a_row_is_silent(read):
    found = read("question,permission_to_answer\nWhy?,\nHow?,no\n", permit=True)
    assert [row["permission_to_answer"] for row in found] == [True, False]


def test_rows_without_ids_are_named_for_their_content(read):
    why, how, again = (row["request_id"] for row in read("question\nWhy?\nHow?\nWhy?\n"))
    assert len({why, how, again}) == 3
    assert [row["request_id"] for row in read('{"input": "How?"}\n{"input": "Why?"}\n')] == [how, why]


def test_other_columns_are_listed_once(read, notes):
    row = {"question": "Why?", "answer": "So.", "ground_truth": "Thus.", "label": "answerable", "state": "NY"}
    assert len(read(f"{json.dumps(row)}\n" * 3)) == 3
    assert notes == ['file: ignored columns: "answer", "ground_truth", "state"']


@pytest.mark.parametrize(
    "heading",
    [
        "allow_answer",
        "Alows Answer",
        "permision_to_answer",
        "permission",
        "allowed_role",
        "permission_expiry",
        "superceded",
        "is_decison_request",
        "evidence_2_alows_answer",
        "evidence_1_permission_to_answer",
    ],
)
def test_a_misspelt_permission_field_is_refused_not_ignored(read, heading):
    with pytest.raises(InvalidInput, match=f'"{heading}" is not a known field'):
        read(f"question,evidence,{heading}\nWhy?,One.,false\n")
    assert read(json.dumps({"question": "Why?", heading: False}))[0].startswith(f'line 1: "{heading}"')


HEADER = "id,question,evidence,Allows Answer,Permission Expires\n"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            "x,Why?,One.,,03/04/2027",
            'row 3, column Permission Expires: "03/04/2027" is ambiguous: it could be 3',
        ),
        ("x,Why?,One.,maybe,", 'row 3, column Allows Answer: "maybe" is neither true nor false'),
        ("x,,One.,,", "row 3, column question: is required"),
        ("x y,Why?,One.,,", "row 3, column id: must be letters"),
        ("x,Why?,#REF!,,", "row 3, column evidence: holds the spreadsheet error #REF!"),
        ("x,Why?,\"['One.', 'Tw\",,", "row 3, column evidence: starts like a list"),
        ("x,Why?,One, two, three, four,,", "row 3: has 6 cells under a header of 5"),
        ('x,Why?,"One,,', "row 3: has a stray or unclosed quote"),
        ("x,Why?,One.,,\nx,How?,Two.,,", "row 4, column question: differs from row 3"),
        ("x,Why?,One.,yes,\nx,Why?,Two.,nope,", "row 4, column Allows Answer"),
        ("x,Why?,\"[{'text': 'One.', 'alows_answer': False}]\",,", "row 3, column evidence[0].alows_answer"),
    ],
)
def test_a_bad_row_is_named_and_its_neighbours_are_kept(read, row, message):
    before, bad, after = read(f'{HEADER}a,Why?,One.,,\n{row}\nb,How?,"Two, too.",,\n')
    assert bad.startswith(message)
    assert (before["request_id"], texts(after)) == ("a", ["Two, too."])


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"question": "Why?"', "line 1: is not valid JSON"),
        ("not JSON", "line 1: is not valid JSON"),
        ("[1, 2]", "line 1: must be an object"),
        ('{"question": 5}', "line 1, field question: must be text"),
        ('{"question": "Why?", "permission_to_answer": "no"}', "line 1, field permission_to_answer: must be"),
        ('{"question": "Why?", "question": "How?"}', "line 1, field question: is given twice"),
        (json.dumps({"question": "Why?", "contexts": ["x" * 50_000] * 43}), "line 1: is 2,15"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_json_line_is_named_and_the_next_is_kept(read, line, message):
    bad, good = read(f'{line}\n{{"question": "How?"}}\n')
    assert bad.startswith(message)
    assert good["user_query"] == "How?"


@pytest.mark.parametrize("tail", [', {"question": "Ho', ""])
def test_an_array_that_is_cut_off_keeps_its_whole_items(read, tail):
    good, bad = read('[{"question": "Why?"}' + tail)
    assert good["user_query"] == "Why?"
    assert bad.startswith("item 2: ") and bad.endswith("the rest was not read")
