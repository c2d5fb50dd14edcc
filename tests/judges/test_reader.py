import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gate.inference import sessions
from gate.judges import reader
from gate.judges.budget import Memory
from gate.judges.reader import ReaderJudge
from tests.judges.asking import READER, ask

pytestmark = pytest.mark.models

QUESTION = "How many days of parental leave do employees get?"
ANSWER = "Employees get 90 days of paid parental leave."


@pytest.fixture
def model_runs(monkeypatch):
    """The number of tokens in each run of a model that takes turns."""
    runs, run = [], sessions.Session.run

    def counted(self, first, second=None):
        if second is not None:
            runs.append(len(first) + len(second))
        return run(self, first, second)

    monkeypatch.setattr(sessions.Session, "run", counted)
    return runs


def test_it_quotes_the_sentence_and_marks_the_answering_words():
    (item,) = ask(READER, QUESTION, f"Café 🙂 rules apply.  {ANSWER} Ask HR for the form.").evidence
    assert item.quote == ANSWER
    assert item.words(item.reading.value) in ("90", "90 days")


def test_a_list_is_quoted_with_its_lead_in():
    text = "To open an account, bring:\n* a passport\n* a utility bill"
    assert ask(READER, "What do I need to bring to open an account?", text).evidence[0].quote == text


def test_signals_do_not_depend_on_the_other_passages():
    alone = ask(READER, QUESTION, ANSWER, judge=ReaderJudge(memory=Memory())).evidence[0]
    among = ask(
        READER, QUESTION, "The canteen opens at noon.", ANSWER, judge=ReaderJudge(memory=Memory())
    ).evidence[1]
    assert alone.reading.signals == among.reading.signals


def test_a_repeated_pair_runs_no_model(model_runs):
    judge = ReaderJudge(memory=Memory())
    first = ask(READER, QUESTION, ANSWER, judge=judge)
    runs = len(model_runs)
    assert ask(READER, QUESTION, ANSWER, judge=judge).evidence == first.evidence
    assert len(model_runs) == runs > 0


def test_an_irrelevant_passage_is_ranked_but_not_read_and_still_has_a_quote(model_runs):
    (item,) = ask(
        READER, QUESTION, "The lifts are serviced in spring.", judge=ReaderJudge(memory=Memory())
    ).evidence
    assert (item.reason, len(model_runs)) == ("off_topic", 1)
    assert item.span


def test_relevant_passages_past_the_budget_are_uncertain_and_hold_the_case(monkeypatch, model_runs):
    monkeypatch.setattr(reader, "REQUEST_BUDGET", 5_000)
    passages = [f"{ANSWER} This is copy {number}." for number in range(60)]
    decision = ask(READER, QUESTION, *passages, judge=ReaderJudge(memory=Memory()))
    assert decision.reason_code == "REVIEW.POSSIBLE_CONFLICT"
    assert {item.reason for item in decision.evidence} == {"answers", "uncertain"}
    assert sum(model_runs) < 2_000


def test_an_answer_at_the_end_of_the_longest_passage_is_found():
    filler = "Meeting rooms are booked at reception, and keys are returned by six. " * 700
    assert ask(READER, QUESTION, filler + ANSWER).evidence[0].quote == ANSWER


def test_threads_get_the_same_signals_from_one_copy_of_the_models():
    def signals(_):
        return ask(READER, QUESTION, ANSWER, judge=ReaderJudge(memory=Memory())).evidence[0].reading.signals

    ReaderJudge().warm_up()
    loaded = dict(sessions._sessions)
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(signals, range(3)))) == 1
    assert sessions._sessions == loaded


def test_the_lexical_judge_needs_only_the_standard_library():
    script = (
        f"from tests.judges.asking import LEXICAL, ask;print(ask(LEXICAL, {QUESTION!r}, {ANSWER!r}).judgment)"
    )
    result = subprocess.run([sys.executable, "-S", "-c", script], capture_output=True, text=True, check=True)
    assert result.stdout == "ALLOW\n"


def test_a_request_of_countless_tiny_lines_is_partly_left_unread():
    decision = ask(READER, QUESTION, ANSWER, *["-\n" * 25_000] * 3)
    assert decision.reason_code == "REVIEW.POSSIBLE_CONFLICT"
    assert [item.unread for item in decision.evidence] == [False, False, False, True]


_HANDBOOK = (
    "The canteen serves lunch from 11:30. Bicycle racks are on level one. Salaries are paid on the 25th. "
    "Meeting rooms are booked at reception. {} Printers release jobs when you hold your badge to them. "
    "Old laptops are wiped and given to schools. The car park closes at 22:00. Dogs may not come indoors."
)


@pytest.mark.parametrize(
    ("question", "line"),
    [
        ("Who signs off overtime?", "Overtime is signed off by the shift lead."),
        ("How long is the warranty on chairs?", "Chairs come with a warranty of five years."),
        ("Can visitors use the gym?", "Visitors may not use the gym."),
    ],
)
def test_one_good_line_among_other_topics_answers(question, line):
    decision = ask(READER, question, _HANDBOOK.format(line))
    assert (decision.judgment, decision.evidence[0].quote) == ("ALLOW", line)
    assert ask(READER, question, _HANDBOOK.format("")).judgment == "STOP"


@pytest.mark.parametrize(
    ("question", "passage", "judgment"),
    [
        ("What is the RTO for billing?", "The recovery time objective for billing is two hours.", "ALLOW"),
        ("What is the RTO for billing?", "The recovery point objective for billing is 15 minutes.", "STOP"),
        ("How many days of paid time off do employees get?", "Employees get 25 days of PTO.", "ALLOW"),
        ("What Irish cities have an office?", "We have offices in Dublin, Cork and Galway.", "ALLOW"),
        ("Who led the mill in World War 2?", "In World War II the mill was led by Ada Kerr.", "ALLOW"),
        ("What is the price of the Kite X2?", "The Kite X2 Pro is priced at $1,499.", "HOLD"),
    ],
)
def test_a_name_may_be_written_another_way(question, passage, judgment):
    assert ask(READER, question, passage).judgment == judgment
