"""Proof packets, the final judge and the narrator."""

from gate.answers.final_judge import judge_answer
from gate.answers.packet import build_packet
from gate.answers.result import AnswerResult

__all__ = ["AnswerResult", "build_packet", "judge_answer"]
