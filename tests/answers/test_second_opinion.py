"""Languages that the final judge cannot read, and the language model that settles doubtful claims."""

import json
from types import SimpleNamespace

import pytest

from gate.answers import judge_answer
from gate.errors import JudgeError
from gate.policy import AnswerSettings
from gate.policy.judge_settings import JudgeSettings
from gate.request import parse_passages
from tests.answers.test_final_judge import LEAVE, PASSAGES, SPLIT, WRONG, contract

LLM = JudgeSettings(kind="llm", model="small")
DOUBTFUL = "New parents get 90 days off with pay."
GERMAN = "Die Mitarbeiter erhalten 90 Tage bezahlte Elternzeit, und sie kann auch geteilt werden."
SPANISH = "Los empleados tienen 90 días de permiso parental pagado por la empresa."


def judge(body, settings=None, passages=PASSAGES):
    def unsure(premise, hypothesis):
        return SimpleNamespace(entailment=0.02, contradiction=0.0)

    body = {"text": body} if isinstance(body, str) else body
    return judge_answer(body, passages, AnswerSettings(), judge=settings, entails=unsure)


@pytest.fixture
def model(monkeypatch):
    model = SimpleNamespace(calls=[], reply={"verdict": "supported", "quote": LEAVE})

    def ask_model(settings, *, message, schema, **more):
        model.calls.append(json.loads(message))
        if isinstance(model.reply, Exception):
            raise model.reply
        return dict.fromkeys(schema["required"], model.reply)

    monkeypatch.setattr("gate.judges.llm.chat.ask_model", ask_model)
    return model


@pytest.mark.parametrize(
    ("answer", "passage"),
    [
        (GERMAN, LEAVE),
        (f"{LEAVE} {SPLIT} {SPANISH}", f"{LEAVE} {SPLIT}"),
        ("従業員は90日間の有給育児休暇を取得できます。", LEAVE),
        (SPANISH, GERMAN),
        ("Werknemers krijgen 90 dagen betaald ouderschapsverlof.", LEAVE),
        ("Karyawan mendapatkan cuti orang tua selama 90 hari.", LEAVE),
        (LEAVE, GERMAN),
    ],
)
def test_another_language_is_its_own_failure(answer, passage):
    result = judge(answer, passages=parse_passages([passage]))
    assert (result.fail_class, result.fail_reason) == ("infra_fail", "UNSUPPORTED_LANGUAGE")
    assert (result.answer, result.support_ratio) == (None, None)
    assert "language" in result.rationale
    assert (result.checks[-1].status, result.checks[-1].problem) == ("unchecked", "language")


def test_a_passages_own_sentence_passes_in_any_language():
    assert judge(GERMAN, passages=parse_passages([GERMAN])).outcome == "passed"


def test_only_doubtful_and_unreadable_claims_go_to_the_model_in_one_call(model):
    result = judge(contract((SPLIT, "E1"), (DOUBTFUL, "E1"), (GERMAN, "E1")), LLM)
    (call,) = model.calls
    assert [claim["text"] for claim in call["claims"].values()] == [DOUBTFUL, GERMAN]
    assert list(call["passages"]) == ["E1"]
    assert f"{DOUBTFUL} [1]\n{GERMAN} [1]" in result.answer


def test_the_model_cannot_pass_a_changed_number(model):
    assert judge(WRONG, LLM).fail_reason == "VALIDATION_FAIL"
    assert model.calls == []


def test_a_model_that_only_generates_is_not_asked(model):
    judge(DOUBTFUL, JudgeSettings(model="small"))
    assert model.calls == []


@pytest.mark.parametrize(
    "reply",
    [
        {"verdict": "unsupported", "quote": LEAVE},
        {"verdict": "supported", "quote": "New parents get time off."},
        {"verdict": "supported", "quote": ""},
    ],
)
def test_a_claim_needs_the_models_verdict_and_a_real_quote(model, reply):
    model.reply = reply
    result = judge(DOUBTFUL, LLM)
    assert (result.fail_reason, result.checks[0].verified_text) == ("VALIDATION_FAIL", "")


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (JudgeError("Too slow.", "TIMEOUT"), "TIMEOUT"),
        (JudgeError("Not JSON.", "SCHEMA_ERROR"), "JUDGE_ERROR"),
        ({"verdict": "maybe"}, "JUDGE_ERROR"),
        (None, "JUDGE_ERROR"),
    ],
)
def test_a_failing_model_is_an_infrastructure_failure(model, reply, reason):
    model.reply = reply
    result = judge(DOUBTFUL, LLM)
    assert (result.fail_class, result.fail_reason, result.answer) == ("infra_fail", reason, None)
