"""A language model as judge. Its verdicts become signals, and its quotes are checked against the text."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from gate.decision.readings import Disagreement, PassageReading, Reading, Screening, Signals, Span
from gate.decision.verdicts import judges_verdict
from gate.errors import JudgeError
from gate.judges.conflicts import PLAIN, SUSPECTED, compare_quotes
from gate.judges.llm import prompts
from gate.judges.llm.chat import ask_model
from gate.judges.protocol import Judge
from gate.judges.question import read_question
from gate.judges.revision import REVISION
from gate.judges.windows import Outline
from gate.policy.judge_settings import JudgeSettings, Thresholds
from gate.request import Passage, Turn
from gate.text.terms import content_terms

# In bytes of UTF-8, which follow the number of tokens across scripts more closely than characters do.
_REQUEST_BYTES = 40_000
_SMALLEST_SHARE = 1_500
_HISTORY_TURNS = 6
_TURN_CHARS = 600


class LlmJudge:
    """With a `reader`, the model is asked only about what the reader could not settle."""

    name = "llm"

    def __init__(self, settings: JudgeSettings, thresholds: Thresholds, reader: Judge | None = None) -> None:
        self._settings = settings
        self._thresholds = thresholds
        self._reader = reader

    @property
    def revision(self) -> str:
        return f"{self._settings.model} {self._reader.revision if self._reader else REVISION}"

    def warm_up(self) -> None:
        if prepare := getattr(self._reader, "warm_up", None):
            prepare()

    def screen(self, question: str) -> Screening:
        limits = self._thresholds
        if self._reader:
            first = self._reader.screen(question)
            if first.readable and not limits.decision_review <= first.decision_request < limits.decision_stop:
                return first
        reply = self._ask(prompts.SCREEN, {"question": question}, prompts.SCREEN_SCHEMA, 200)
        scores = {"yes": 1.0, "unsure": (limits.decision_review + limits.decision_stop) / 2, "no": 0.0}
        kind = _choice(reply, "kind", prompts.KINDS) if "kind" in reply else "question"
        return Screening(
            scores[_choice(reply, "decision_request", list(scores))],
            not_a_question=float(kind == "small_talk"),
            person_requested=float(kind == "wants_person"),
        )

    def read(self, question: str, passages: Sequence[Passage]) -> Reading:
        return self.read_follow_up(question, (), passages)

    def read_follow_up(self, question: str, history: Sequence[Turn], passages: Sequence[Passage]) -> Reading:
        settled = Reading(())
        if self._reader and self._reader.screen(question).readable:
            in_context = getattr(self._reader, "read_follow_up", None) if history else None
            settled = (
                in_context(question, history, passages)
                if in_context
                else self._reader.read(question, passages)
            )
        readings = {item.evidence_id: item for item in settled.passages}
        unsure = {
            key for key, item in readings.items() if judges_verdict(item, self._thresholds)[1] == "uncertain"
        }
        wanted = [p for p in passages if p.evidence_id in unsure or p.evidence_id not in readings]
        if not wanted:
            return settled
        second = self._read_with_model(question, history, wanted)
        readings |= {item.evidence_id: item for item in second.passages}
        ordered = tuple(readings[passage.evidence_id] for passage in passages)
        answering = [r for r in ordered if (r.signals.answer_confidence or 0) >= self._thresholds.uncertain]
        found = (
            *settled.disagreements,
            *second.disagreements,
            *compare_quotes(question, passages, answering),
        )
        strongest = {frozenset((p.first, p.second)): p for p in sorted(found, key=lambda p: p.strength)}
        return Reading(ordered, tuple(strongest.values()))

    def _ask(
        self, instructions: str, data: object, schema: dict[str, Any], max_tokens: int
    ) -> dict[str, Any]:
        message = json.dumps(data, ensure_ascii=False)  # as JSON, a passage can't pose as another
        return ask_model(
            self._settings, instructions=instructions, message=message, schema=schema, max_tokens=max_tokens
        )

    def _read_with_model(
        self, question: str, history: Sequence[Turn], passages: Sequence[Passage]
    ) -> Reading:
        asked = read_question(question)
        outlines = [Outline(asked, passage.text) for passage in passages]
        shown = {f"P{place + 1}": text for place, text in _within_budget(outlines).items()}
        instructions = prompts.READ
        data: dict[str, object] = {"question": question, "passages": shown}
        if history:
            instructions += prompts.FOLLOW_UP
            turns = [{"role": t.role, "content": t.content[:_TURN_CHARS]} for t in history[-_HISTORY_TURNS:]]
            data = {"history": turns} | data
        if len(shown) > prompts.MOST_KEYED_PASSAGES:
            instructions += prompts.AS_A_LIST
        reply = self._ask(instructions, data, prompts.reading_schema(list(shown)), 512 + 200 * len(shown))
        findings = _findings_by_key(reply)
        readings, ids = [], {}
        for number, (passage, outline) in enumerate(zip(passages, outlines, strict=True), 1):
            key = f"P{number}"
            best = outline.quote(outline.ranked()[0]) if outline.lines else None
            reading = PassageReading(passage.evidence_id, Signals(1.0), best)
            if key in shown:
                ids[key] = passage.evidence_id
                reading = self._signals(passage, findings.get(key), best, whole=shown[key] == passage.text)
            readings.append(reading)
        return Reading(tuple(readings), _disagreements(reply.get("conflicts"), ids))

    def _signals(
        self, passage: Passage, finding: object, best: Span | None, *, whole: bool
    ) -> PassageReading:
        verdict = _choice(finding, "verdict", prompts.VERDICTS)
        quote = _find(_text(finding, "quote"), passage.text)
        detail = _text(finding, "detail")
        words = _find(detail, passage.text, *(quote or ()))
        doubtful = Signals(1.0, (self._thresholds.uncertain + self._thresholds.accept) / 2, 1.0, 0.0)
        if verdict == "answers" and quote:
            return PassageReading(passage.evidence_id, Signals(1.0, 1.0, 1.0, 0.0), quote, words)
        if verdict == "points_elsewhere" and words:
            return PassageReading(
                passage.evidence_id, Signals(1.0, 0.0, 1.0, 0.0), quote or best, pointer=words
            )
        signals = {
            "off_topic": Signals(0.0, 0.0),
            "scope_mismatch": Signals(1.0, 0.0, 0.0),
            "insufficient_detail": Signals(1.0, 0.0 if whole else None, 1.0, 0.0),
        }.get(verdict, doubtful)
        note = (
            f"is about {passage.text[words[0] : words[1]]}" if verdict == "scope_mismatch" and words else ""
        )
        return PassageReading(passage.evidence_id, signals, quote or best, scope_note=note)


def _within_budget(outlines: Sequence[Outline]) -> dict[int, str]:
    """The text to show of each passage, by its place. The least promising may go unread."""
    if sum(len(outline.text.encode()) for outline in outlines) <= _REQUEST_BYTES:
        return {place: outline.text for place, outline in enumerate(outlines)}
    share = max(_REQUEST_BYTES // len(outlines), _SMALLEST_SHARE)
    shown, left = {}, _REQUEST_BYTES
    for place in sorted(range(len(outlines)), key=lambda p: -max(outlines[p].scores, default=0)):
        outline = outlines[place]
        text = outline.text
        if (size := len(text.encode())) > share:
            chars = share * len(text) // size
            spans = [outline.lines[line].span for line in outline.digest(chars // 7).places]
            text = "\n".join(text[start:end] for start, end in spans)[:chars]
        if (size := len(text.encode())) <= left:
            shown[place], left = text, left - size
    return dict(sorted(shown.items()))


def _findings_by_key(reply: dict[str, Any]) -> dict[str, Any]:
    if not isinstance(listed := reply.get("findings"), list):
        return reply
    findings = {_text(finding, "key"): finding for finding in listed}
    if len(findings) < len(listed):
        raise JudgeError("The model's reply has two findings on one passage.", "SCHEMA_ERROR")
    return findings


def _text(finding: object, key: str) -> str:
    value = finding.get(key) if isinstance(finding, dict) else None
    if not isinstance(value, str):
        raise JudgeError(f"The model's reply lacks a {key}.", "SCHEMA_ERROR")
    return value


def _choice(finding: object, key: str, choices: Sequence[str]) -> str:
    if (value := _text(finding, key)) not in choices:
        raise JudgeError(f"The model's reply has an unknown {key}.", "SCHEMA_ERROR")
    return value


def _find(quoted: str, text: str, start: int = 0, end: int | None = None) -> Span | None:
    """Only spacing and letter case may differ, and a lone "the" quotes nothing."""
    if len(quoted) > 2_000 or not (content_terms(quoted) or len(quoted.split()) > 2):
        return None
    body = r"\s+".join(map(re.escape, quoted.split()))
    whole_numbers = re.compile(rf"(?:(?<!\d)|(?!\d)){body}(?:(?<!\d)|(?!\d))", re.IGNORECASE)
    found = whole_numbers.search(text, start, end or len(text))
    return found.span() if found else None


def _disagreements(conflicts: object, ids: Mapping[str, str]) -> tuple[Disagreement, ...]:
    if not isinstance(conflicts, list):
        raise JudgeError("The model's reply lacks its list of conflicts.", "SCHEMA_ERROR")
    found = []
    for conflict in conflicts:
        first, second = (ids[_choice(conflict, side, list(ids))] for side in ("first", "second"))
        plain = _choice(conflict, "kind", ("plain", "possible")) == "plain"
        if first != second:
            found.append(Disagreement(first, second, PLAIN if plain else SUSPECTED))
    return tuple(found)
