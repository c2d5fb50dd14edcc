"""Answers as language models write them: lead-ins, lists, code, and remarks about the passages."""

import pytest

from gate.answers.prose import split_statements
from tests.answers.test_final_judge import LEAVE, PORTAL, SPLIT, judge

VOCABULARY = {"leav", "parent", "plan", "cover"}


def asserted(text):
    return [statement.text for statement in split_statements(text, ["E1"], VOCABULARY) if statement.text]


@pytest.mark.parametrize(
    "text",
    [
        "Based on the provided passages, employees get 90 days of paid parental leave.",
        "According to Passage 1, employees get 90 days of paid parental leave.",
        "Passage 2 states that employees get 90 days of paid parental leave.",
        "The documents also mention that employees get 90 days of paid parental leave.",
        "Employees get 90 days of paid parental leave (passages 1 and 2).",
        f"{LEAVE} (Passage 1, steps 2-3)",
        f"Based on the given context, here is a brief overview of the rules:\n\n{LEAVE}",
        f'Therefore, the answer to the question "How long is leave?" is:\n{LEAVE}',
        f"Q: How long is leave?\nA: {LEAVE}",
        f"Follow these steps:\nStep 1: {LEAVE}",
        f"## Overview of benefits\n1. **Duration:** {LEAVE}",
        f"Method 1 (Recommended):\n1. {LEAVE}",
        f"{LEAVE} You can refer to the passages for more guidance.",
        f"{LEAVE} This information can be found in passage 3.",
        f"{LEAVE} However, the passages do not say whether it can be extended.",
        f"{LEAVE} I couldn't find any information about adoption.",
        f"{LEAVE}\nUnable to answer based on given passages.",
    ],
)
def test_only_the_claim_is_checked_and_rendered(text):
    assert judge({"text": text}).answer == f"{LEAVE} [1]\n\nSources:\n[1] handbook.pdf"


@pytest.mark.parametrize(
    "claim",
    [
        "The passages do not give a limit, but most employers allow a year.",
        "The policy does not cover adoption.",
        "The policy does not provide a car.",
        f"Contractors:\n- {LEAVE}",
        "Here is how to get your $500 bonus:",
        "Passage 2 states that employees get a car.",
    ],
)
def test_a_claim_cannot_pass_as_a_remark_about_the_passages(claim):
    assert judge({"text": f"{LEAVE}\n{claim}"}).fail_reason == "VALIDATION_FAIL"


def test_an_answer_that_only_says_what_is_missing_fails():
    result = judge({"text": "The passages do not mention adoption."})
    assert (result.fail_reason, result.answer) == ("VALIDATION_FAIL", None)


def test_items_are_checked_under_their_lead_ins():
    text = "Here is what the plan does not cover:\n- floods\n- damage by:\n  - pets\n- theft\nIt is cheap."
    lead_in = "Here is what the plan does not cover:"
    assert asserted(text) == [
        f"{lead_in} floods",
        f"{lead_in} damage by: pets",
        f"{lead_in} theft",
        "It is cheap.",
    ]


def test_a_lead_in_is_rendered_once():
    def entails(premise, hypothesis):
        return type("Inference", (), {"entailment": 0.99, "contradiction": 0.0})

    result = judge({"text": f"Parental leave:\n- {LEAVE}\n- {SPLIT}\n\n{PORTAL}"}, entails=entails)
    assert result.answer.startswith(f"Parental leave:\n- {LEAVE} [1]\n- {SPLIT} [1]\n{PORTAL} [2]\n")


def test_table_rows_get_their_column_names():
    table = "| Plan | Price |\n|---|:--|\n| Basic | $25 |\n| Pro | $40 |"
    assert asserted(table) == ["Plan: Basic, Price: $25", "Plan: Pro, Price: $40"]


def test_each_line_of_a_code_block_is_one_statement():
    assert asserted("Run this:\n```sh\ncd app. Now\nmake test\n```") == [
        "Run this:",
        "cd app. Now",
        "make test",
    ]
