import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from gate.inference import sessions
from gate.judges.reader import budget
from gate.judges.reader import judge as reader
from gate.judges.reader.budget import ResultCache
from gate.judges.reader.judge import ReaderJudge
from tests.judges.asking import READER, ask

pytestmark = pytest.mark.models

QUESTION = "How many days of parental leave do employees get?"
ANSWER = "Employees get 90 days of paid parental leave."


@pytest.fixture
def model_runs(monkeypatch):
    """The graph of each run on a passage, and its number of tokens."""
    runs, run_on = [], sessions.Session.run_on

    def counted(self, inputs, graph):
        if graph != "comparisons":
            runs.append((graph, len(next(iter(inputs.values())))))
        return run_on(self, inputs, graph)

    monkeypatch.setattr(sessions.Session, "run_on", counted)
    return runs


def test_it_quotes_the_sentence_and_marks_the_answering_words():
    (item,) = ask(READER, QUESTION, f"Café 🙂 rules apply.  {ANSWER} Ask HR for the form.").evidence
    assert item.quote == ANSWER
    assert item.words(item.reading.value) in ("90", "90 days")


def test_a_list_is_quoted_with_its_lead_in():
    text = "To open an account, bring:\n* a passport\n* a utility bill"
    assert ask(READER, "What do I need to bring to open an account?", text).evidence[0].quote == text


def test_signals_do_not_depend_on_the_other_passages():
    alone = ask(READER, QUESTION, ANSWER, judge=ReaderJudge(results=ResultCache())).evidence[0]
    among = ask(
        READER, QUESTION, "The canteen opens at noon.", ANSWER, judge=ReaderJudge(results=ResultCache())
    ).evidence[1]
    assert alone.reading.signals == among.reading.signals


def test_a_repeated_pair_runs_no_model(model_runs):
    judge = ReaderJudge(results=ResultCache())
    first = ask(READER, QUESTION, ANSWER, judge=judge)
    runs = len(model_runs)
    assert ask(READER, QUESTION, ANSWER, judge=judge).evidence == first.evidence
    assert len(model_runs) == runs > 0


def test_an_irrelevant_passage_gets_no_second_look_and_still_has_a_quote(model_runs):
    (item,) = ask(
        READER, QUESTION, "The lifts are serviced in spring.", judge=ReaderJudge(results=ResultCache())
    ).evidence
    assert item.reason == "off_topic"
    assert {graph for graph, _ in model_runs} <= {"early", "reranker"}
    assert item.span


def test_relevant_passages_past_the_budget_are_uncertain_and_hold_the_case(monkeypatch, model_runs):
    monkeypatch.setattr(reader, "REQUEST_BUDGET", 5_000)
    passages = [f"{ANSWER} This is copy {number}." for number in range(60)]
    decision = ask(READER, QUESTION, *passages, judge=ReaderJudge(results=ResultCache()))
    assert decision.reason_code == "REVIEW.POSSIBLE_CONFLICT"
    assert {item.reason for item in decision.evidence} == {"answers", "uncertain"}
    assert 0 < sum(graph == "early" for graph, _ in model_runs) < len(passages) * 0.6
    # "reranker" continues the tokens that "early" began.
    assert sum(tokens for graph, tokens in model_runs if graph != "reranker") < 2_500


def test_the_budget_ends_at_the_same_passage_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(reader, "REQUEST_BUDGET", 4_000)
    passages = [f"{ANSWER} {'Ask HR for the form. ' * (number % 5)}" for number in range(30)]
    found = []
    for threads in (1, 4):
        monkeypatch.setattr(budget, "model_threads", lambda threads=threads: threads)
        found.append(ask(READER, QUESTION, *passages, judge=ReaderJudge(results=ResultCache())).evidence)
    assert found[0] == found[1]
    assert {item.unread for item in found[0]} == {False, True}


def test_an_answer_at_the_end_of_the_longest_passage_is_found():
    filler = "Meeting rooms are booked at reception, and keys are returned by six. " * 700
    assert ask(READER, QUESTION, filler + ANSWER).evidence[0].quote == ANSWER


def test_threads_get_the_same_signals_from_one_copy_of_the_models():
    def signals(_):
        return (
            ask(READER, QUESTION, ANSWER, judge=ReaderJudge(results=ResultCache()))
            .evidence[0]
            .reading.signals
        )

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
    assert ask(READER, question, _HANDBOOK.format("")).judgment != "ALLOW"


@pytest.mark.parametrize(
    ("question", "passage", "judgment"),
    [
        ("are slack DMs confidential", "Direct messages in Slack are not confidential.", "ALLOW"),
        ("What Irish cities have an office?", "We have offices in Dublin, Cork and Galway.", "ALLOW"),
        ("What is the price of the Kite X2?", "The Kite X2 Pro is priced at $1,499.", "HOLD"),
    ],
)
def test_a_name_may_be_written_another_way(question, passage, judgment):
    assert ask(READER, question, passage).judgment == judgment


@pytest.mark.parametrize(
    ("question", "passage"),
    [
        ("How many days of paid time off do employees get?", "Employees get 25 days of PTO."),
        ("How many sick days do I get?", "Employees receive 10 sick days per year."),
        ("How long do deleted files stay?", "Deleted files stay for 14 days before they are removed."),
    ],
)
def test_an_answer_near_the_threshold_is_never_stopped(question, passage):
    assert ask(READER, question, passage).evidence[0].reason in ("answers", "uncertain")


@pytest.mark.parametrize(
    ("question", "passage"),
    [
        ("What is the RTO for billing?", "The recovery time objective for billing is two hours."),
        ("Who led the mill in World War 2?", "In World War II the mill was led by Ada Kerr."),
    ],
)
def test_initials_and_numerals_are_no_mismatch_of_scope(question, passage):
    assert ask(READER, question, passage).evidence[0].reading.signals.scope == 1


def test_other_initials_are_not_allowed():
    passage = "The recovery point objective for billing is 15 minutes."
    assert ask(READER, "What is the RTO for billing?", passage).judgment != "ALLOW"
