"""A reader's unsent work on a case, as the review page's form carries it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from django.http import QueryDict

from gate.errors import InvalidInput
from gate.fields import clean_text, load_json, read_list, read_mapping, read_text
from gate.request import MAX_PASSAGE_CHARS, MAX_PASSAGES, Request, parse_passages

_TEXTS = (
    "note",
    "decline_note",
    "close_note",
    "hand_note",
    "move_note",
    "reply",
    "comment",
    "wanted",
    "text",
    "source",
    "metadata",
    "unsent",
)
_ADDED_FIELDS = ("evidence_id", "text", "source", "metadata")


def _damaged(name: str) -> InvalidInput:
    return InvalidInput(name, "is damaged. Reload the page")


def _join(texts: Iterable[str]) -> str:
    return "\n\n".join(dict.fromkeys(text.strip() for text in texts if text.strip()))


def _read_verdict(value: str) -> tuple[str, str]:
    match load_json(value, "verdict"):
        case [str(evidence_id), str(verdict)]:
            return evidence_id, verdict
    raise _damaged("verdict")


def _read_same_as(value: str) -> dict[str, tuple[int, str]]:
    given, read = load_json(value, "same_as"), {}
    if not isinstance(given, dict):
        raise _damaged("form")
    for evidence_id, finding in given.items():
        match finding:
            case [int(precedent), str(verdict)]:
                read[evidence_id] = precedent, verdict
            case _:
                raise _damaged("form")
    return read


def verdict_value(evidence_id: str, verdict: str) -> str:
    """An id may hold any character, and forms rewrite line breaks, so it travels as JSON."""
    return json.dumps([evidence_id, verdict])


@dataclass(frozen=True)
class ReviewForm:
    cycle: int
    verdicts: dict[str, str] = field(default_factory=dict)
    quotes: dict[str, Any] = field(default_factory=dict)
    settle: tuple[str, ...] = ()
    added: tuple[dict[str, Any], ...] = ()
    texts: dict[str, str] = field(default_factory=dict)
    # For a passage: the precedent whose question this one repeats, and the verdict that came with it.
    same_as: dict[str, tuple[int, str]] = field(default_factory=dict)
    keep_evidence: bool = False
    this_case_only: bool = False

    @classmethod
    def parse(cls, posted: QueryDict) -> "ReviewForm":
        cycle, quotes = posted.get("cycle", "")[:9], load_json(posted.get("quotes") or "{}", "quotes")
        if not cycle.isdecimal() or not isinstance(quotes, dict):
            raise _damaged("form")
        added = read_list(load_json(posted.get("added") or "[]", "added"), "added", MAX_PASSAGES)
        chosen = [posted.get(name, "") for name in posted if name.startswith("verdict-")]
        return cls(
            cycle=int(cycle),
            verdicts=dict(map(_read_verdict, filter(None, chosen))),
            quotes=quotes,
            settle=tuple(posted.getlist("settle")),
            added=tuple(read_mapping(item, "added", _ADDED_FIELDS) for item in added),
            texts={name: clean_text(posted.get(name, "")).replace("\r\n", "\n") for name in _TEXTS},
            same_as=_read_same_as(posted.get("same_as") or "{}"),
            keep_evidence=bool(posted.get("keep_evidence")),
            this_case_only=bool(posted.get("this_case_only")),
        )

    def precedent_for(self, evidence_id: str) -> int | None:
        """The earlier finding that was applied to a passage, unless its verdict has been changed since."""
        precedent, verdict = self.same_as.get(evidence_id, (None, ""))
        return precedent if self.verdicts.get(evidence_id) == verdict else None

    def findings(self) -> dict[str, Any]:
        """As the API takes them on a case that is not held."""
        return {
            "verdicts": self.verdicts,
            "quotes": self.quotes,
            "evidence": self.added,
            "keep_evidence": self.keep_evidence,
            "same_as": list(filter(None, map(self.precedent_for, self.same_as))),
        }

    def review(self) -> dict[str, Any]:
        """As the API takes an observation."""
        return self.findings() | {
            "cycle": self.cycle,
            "settle": self.settle,
            "remember": not self.this_case_only,
        }

    def joined(self, *names: str) -> str:
        """What was typed in these fields, each different text once."""
        return _join(self.texts.get(name, "") for name in names)

    def without_passages(self) -> "ReviewForm":
        """For added passages that can no longer be used: their words stay, in a field to copy from."""
        words = [str(item.get(key) or "") for item in self.added for key in ("text", "source")]
        words += [
            json.dumps(item["metadata"], ensure_ascii=False) for item in self.added if item.get("metadata")
        ]
        return ReviewForm(self.cycle, texts=self.texts | {"unsent": _join([self.joined("unsent"), *words])})

    def as_unsent_text(self, *, still_editing: str = "") -> "ReviewForm":
        """For a case that can no longer be worked on: everything that was typed, in one field to copy."""
        typed = self.without_passages().joined(*_TEXTS)
        return ReviewForm(
            self.cycle, texts={still_editing: self.texts.get(still_editing, ""), "unsent": typed}
        )

    def with_texts(self, **texts: str) -> "ReviewForm":
        return replace(self, texts=self.texts | texts)

    def at_cycle(self, cycle: int) -> "ReviewForm":
        """For a case that has changed: what was typed stays, and the findings must be made again."""
        unnamed = tuple({k: v for k, v in item.items() if k != "evidence_id"} for item in self.added)
        return replace(self, cycle=cycle, added=unnamed, verdicts={}, quotes={}, settle=(), same_as={})

    def with_typed_passage(self, request: Request) -> "ReviewForm":
        passage: dict[str, Any] = {
            "text": read_text(self.texts["text"], "text", MAX_PASSAGE_CHARS, blank=False).strip(),
            "source": read_text(self.texts["source"], "source", 2000, blank=False).strip(),
        }
        if self.texts["metadata"].strip():
            passage["metadata"] = load_json(self.texts["metadata"], "metadata")
        added = parse_passages([*self.added, passage], existing=request.evidence)
        # Nothing that was settled about the passages holds for one that is new.
        fresh = replace(self, added=tuple(item.to_dict() for item in added), settle=())
        return fresh.with_texts(text="", source="", metadata="")

    def with_quote(self, evidence_id: str, quote: str | None) -> "ReviewForm":
        others = {key: value for key, value in self.quotes.items() if key != evidence_id}
        return replace(self, quotes=others | ({evidence_id: quote} if quote else {}))

    def with_earlier_finding(
        self, evidence_id: str, precedent: int, verdict: str, quote: str
    ) -> "ReviewForm":
        # The page has no DEFER, which like REJECT says that the passage does not answer.
        verdict = "ACCEPT" if verdict == "ACCEPT" else "REJECT"
        return replace(
            self.with_quote(evidence_id, quote),
            verdicts=self.verdicts | {evidence_id: verdict},
            same_as=self.same_as | {evidence_id: (precedent, verdict)},
        )

    def without_added(self, index: int, evidence_id: str) -> "ReviewForm":
        return replace(
            self.with_quote(evidence_id, None),
            added=tuple(item for i, item in enumerate(self.added) if i != index),
            verdicts={key: value for key, value in self.verdicts.items() if key != evidence_id},
        )
