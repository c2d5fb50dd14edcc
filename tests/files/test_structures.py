"""A cell that is plainly a structure is parsed or refused by name, and never judged as prose."""

import csv
import io
import json

import pytest

TABLE = "| City | Limit |\n| --- | --- |\n| Oslo | $210 |"
TIGHT_TABLE = "|City|Limit|\n|---|---|\n|Oslo|$210|\n|Lisbon|$140|"
OPEN_TABLE = "City | Limit\n--- | ---\nOslo | $210"
CHAT = [
    {"role": "user", "content": "Hello"},
    {"role": "assistant", "content": "Hi"},
]


def one_row(**cells):
    text = io.StringIO()
    csv.writer(text).writerows([cells, cells.values()])
    return text.getvalue()


def texts(request):
    return [passage["text"] for passage in request["evidence"]]


@pytest.mark.parametrize(
    "cell",
    [
        "[Document(metadata={'source': 'a.pdf'}, page_content='One.'), Document(page_content='Two.')]",
        "[np.str_('One.'), np.str_('Two.')]",
        "array(['One.', 'Two.'], dtype=object)",
        "('One.', 'Two.')",
        '{"One.","Two."}',
        'c("One.", "Two.")',
        "[u'One.', u'Two.']",
        json.dumps(json.dumps(["One.", "Two."])),
        json.dumps(json.dumps(json.dumps(["One.", "Two."]))),
        json.dumps([json.dumps(["One.", "Two."])]),
        json.dumps([json.dumps({"text": "One."}), json.dumps({"text": "Two."})]),
        "[{'text': 'One.', 'score': np.float32(0.5), 'metadata': {'page': nan}}, 'Two.']",
    ],
)
def test_printed_and_encoded_lists_give_their_passages(read, cell):
    for content in (
        one_row(question="Why?", contexts=cell),
        json.dumps({"question": "Why?", "contexts": cell}),
    ):
        assert texts(read(content)[0]) == ["One.", "Two."]


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ("[Document(page_content='One.'), Docum", "is not a whole one"),
        ("['One.' 'Two.' ... 'Nine.']", "is not a whole one"),
        ("page_content='One.' metadata={}", "is not a whole one"),
        ("[<chunks.Chunk object at 0x7f>]", "is not a whole one"),
        ("[NodeWithScore(node=TextNode(text='One.'), score=0.5)]", "a printed NodeWithScore"),
        ("[open('secrets.txt')]", "a printed open"),
        ("[{'text': 'One.', 'allows_answer': False, 'allows_answer': True}]", "gives a key twice"),
        ("[['One.'], ['Two.']]", "must be text or an object"),
        ("[One., Two.]", "have no quotes"),
    ],
)
def test_other_structures_are_refused_with_the_cause(read, cell, cause):
    [message] = read(one_row(question="Why?", contexts=cell))
    assert cause in message


@pytest.mark.parametrize(
    "text", ["[[Leave]] is paid.", "[Note(s)] Leave is paid.", 'print("a") prints a.', '"[1] says so"']
)
def test_prose_with_brackets_stays_prose(read, text):
    assert texts(read(one_row(question="Why?", contexts=text))[0]) == [text]


def test_a_chunk_of_a_json_document_stays_one_passage(read):
    chunk = '{"city": "Lisbon", "limit": 140}'
    assert texts(read(json.dumps({"question": "Why?", "contexts": [chunk]}))[0]) == [chunk]


@pytest.mark.parametrize("heading", ["retrieval_context", "context"])
@pytest.mark.parametrize(
    "chunks",
    [
        ["One.", "Two."],
        ["One.\n", "Two."],
        ["One. ", " Two."],
        ["- One -", "- Two"],
        ["One.", TABLE, "Two."],
        [TABLE + "\n", "Two."],
        [TABLE, TIGHT_TABLE],
        [TIGHT_TABLE],
        ["One.", OPEN_TABLE, "Two."],
        [f"Limits:\n\n{TABLE}\n\nAsk first.", "Two."],
    ],
)
def test_deepevals_bars_are_told_from_a_tables(read, heading, chunks):
    [request] = read(one_row(input="Why?", **{heading: "|".join(chunks)}))
    assert texts(request) == [chunk.strip() for chunk in chunks]


@pytest.mark.parametrize(
    "document",
    [
        {"id": None, "metadata": {"page": float("nan")}, "page_content": "One.", "type": "Document"},
        {"lc": 1, "type": "constructor", "id": ["langchain"], "kwargs": {"page_content": "One."}},
        {"node": {"id_": "n1", "text": "One.", "embedding": None, "relationships": {}}, "score": 0.8},
        {"id": "h1", "content": "One.", "meta": {"page": 2}, "score": float("nan"), "blob": None},
    ],
)
def test_documents_as_frameworks_dump_them(read, document):
    assert texts(read(json.dumps({"question": "Why?", "documents": [document]}))[0]) == ["One."]


@pytest.mark.parametrize(
    ("question", "history"),
    [
        ({"question": "Why?"}, None),
        ({"input": "Why?", "chat_history": []}, None),
        (["Why?"], None),
        ([{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Why?"}], None),
        ({"messages": [*CHAT, {"type": "human", "content": [{"type": "text", "text": "Why?"}]}]}, CHAT),
    ],
)
def test_the_question_is_taken_out_of_an_object_or_a_chat(read, question, history):
    for content in (one_row(input=json.dumps(question)), json.dumps({"id": "a", "input": question})):
        [request] = read(content)
        assert (request["user_query"], request.get("history")) == ("Why?", history)


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        ('{"question": "Why?", "permission_to_answer": false}', '"permission_to_answer", not a question'),
        (json.dumps(CHAT), "does not end with the user's question"),
        ('{"question": "Wh', "is not a whole one"),
    ],
)
def test_a_structure_with_no_clear_question_is_refused(read, cell, cause):
    assert cause in read(one_row(input=cell))[0]


def test_a_question_may_quote_json(read):
    question = '{"a": 1} is what my tool prints. Why?'
    assert read(one_row(input=question))[0]["user_query"] == question


def test_the_history_column(read):
    for cell in (json.dumps(CHAT), str(CHAT), "[HumanMessage(content='Hello'), AIMessage(content='Hi')]"):
        assert read(one_row(question="Why?", history=cell))[0]["history"] == CHAT
    assert "column history: must be a list of messages" in read(one_row(question="Why?", history="Hello"))[0]
