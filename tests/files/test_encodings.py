import pytest

from gate.errors import InvalidInput
from gate.files import read_policy_file
from gate.policy import PolicyError

ASCII_ROWS = "How many days of leave do we get?\n"
SAMPLES = [
    ("cp1252", "Ask José Muñoz"),
    ("cp1252", "Café"),
    ("cp1252", "A naïve résumé"),
    ("cp1252", "Take ½ day, or see § 5"),
    ("cp1252", "It’s “ten” – €5"),
    ("cp1251", "Сколько дней отпуска?"),
    ("koi8-r", "Сколько дней отпуска?"),
    ("gbk", "公司的报销期限是多久？"),
    ("big5", "公司的報銷期限是多久？"),
    ("cp932", "有給休暇は何日ですか？"),
    ("euc-jp", "有給休暇は何日ですか？"),
]


@pytest.mark.parametrize("ascii_rows", [0, 2_500])
@pytest.mark.parametrize(("encoding", "question"), SAMPLES)
def test_the_encoding_is_detected_and_named(read, notes, encoding, question, ascii_rows):
    content = f'question\n{ASCII_ROWS * ascii_rows}"{question}"\n'
    assert read(content.encode(encoding))[-1]["user_query"] == question
    assert len(notes) == 1 and "read as" in notes[0]


@pytest.mark.parametrize(("encoding", "message"), SAMPLES)
def test_a_policy_file_is_read_the_same_way(tmp_path, notes, encoding, message):
    path = tmp_path / "policy.toml"
    path.write_bytes(f'[hold]\ntimeout = "1h"\n[messages]\nclosed = "{message}"\n'.encode(encoding))
    assert read_policy_file(path, note=notes.append).ending_messages["closed"] == message
    assert len(notes) == 1


def test_utf8_gets_no_note(read, notes):
    assert read("question\nOù?\n".encode("utf-8-sig"))[0]["user_query"] == "Où?"
    assert not notes


def test_the_user_can_name_the_encoding(read):
    content = "question\nIle dni przysługuje?\n".encode("cp1250")
    assert read(content, encoding="cp1250")[0]["user_query"] == "Ile dni przysługuje?"
    with pytest.raises(InvalidInput, match="line 2 is not utf-8 text"):
        read(content, encoding="utf-8")


@pytest.mark.parametrize("name", ["klingon", "hex", "rot13", "a\0"])
def test_a_name_that_is_no_text_encoding_is_refused(read, name):
    with pytest.raises(InvalidInput, match="must name a text encoding"):
        read("question\nWhy?\n", encoding=name)


IN_UTF8 = [
    "Où est le café?",
    "It’s ten",
    "Сколько дней?",
    "报销期限是多久？",
    "Ile dni przysługuje?",
    "ok 👍",
]


@pytest.mark.parametrize("between", [" ", "\r\n", "\n" + ("x" * 999 + "\n") * 140], ids=len)
@pytest.mark.parametrize("western", ["Ask José Muñoz", "It’s “ten” – €5"])
@pytest.mark.parametrize("utf8", IN_UTF8)
@pytest.mark.parametrize("order", [1, -1])
def test_a_mixed_file_is_refused_until_it_is_named(read, utf8, western, between, order):
    content = b"question\n" + between.encode().join([utf8.encode(), western.encode("cp1252")][::order])
    last_line = 2 + between.count("\n")
    with pytest.raises(InvalidInput, match=rf"line {last_line} changes the encoding.*--encoding"):
        read(content)
    questions = [row["user_query"] for row in read(content, encoding="utf-8+cp1252")]
    assert questions == between.join([utf8, western][::order]).splitlines()


@pytest.mark.parametrize(("encoding", "question"), SAMPLES)
def test_the_line_that_differs_is_named(read, encoding, question):
    content = f"question\n{question}\n{question}\n{question}\n".encode(encoding) + "Où?\nWhy?\n".encode()
    with pytest.raises(InvalidInput, match="line 5 changes the encoding"):
        read(content)


@pytest.mark.parametrize(
    ("encoding", "question"),
    [
        ("cp1252", "Où est « été\xa0» ou „Gruß“ à Paris?"),
        ("cp1251", "В\xa0офисе сколько дней отпуска?"),
        ("gbk", "公司的报销期限是多久？在3楼1号吗"),
    ],
)
def test_bytes_that_are_utf8_by_chance_are_no_mix(read, encoding, question):
    assert read(f"question\n{question}\n".encode(encoding)) == read(f"question\n{question}\n")


def test_a_mixed_policy_file_is_refused(tmp_path):
    path = tmp_path / "policy.toml"
    path.write_bytes('[hold]\ntimeout = "1h"\n# café\n'.encode("utf-8-sig") + "# José\n".encode("cp1252"))
    with pytest.raises(PolicyError, match="line 4 changes the encoding"):
        read_policy_file(path)
    assert read_policy_file(path, encoding="utf-8+cp1252").text.endswith("# café\n# José\n")
