"""Compares an ungated system with a gated one, on the queries that both were asked."""

import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from gate.errors import InvalidInput
from gate.fields import is_blank
from gate.files import Columns, Record, RowError, UserFile, cells, csv_lines

REPORT_COLUMNS = (
    "query",
    "trad_answered",
    "trad_correct",
    "trad_hallucination",
    "judg_answered",
    "judg_correct",
    "judg_stop_reason",
)
NO_REASON = "unstated"
_REPORT_PREFIXES = {"traditional": "trad", "judgment": "judg"}
_JUDGMENTS = ("ALLOW", "HOLD", "STOP")
_ERRORS_SHOWN = 10


@dataclass(frozen=True, slots=True)
class Output:
    """What one system did with one query. A grade is None where nobody gave one."""

    query: str
    answered: bool
    correct: bool | None = None
    hallucination: bool | None = None
    stop_reason: str | None = None
    case: str | None = None  # its trace id, in an export of judgments


@dataclass(frozen=True, slots=True)
class Metrics:
    """A rate is None where there is nothing to divide by, or where no answer has the grade that it needs."""

    total: int
    answered: int
    correct: int
    hallucinated: int
    answer_rate: float | None
    precision_at_answer: float | None
    hallucination_rate: float | None
    wrong_but_answered: int
    stop_rate: float | None
    stop_reasons: dict[str, int]
    ungraded: int

    @property
    def lacks_grades(self) -> bool:
        return 0 < self.answered == self.ungraded


@dataclass(frozen=True, slots=True)
class Comparison:
    pairs: Sequence[tuple[Output, Output]]
    traditional: Metrics
    judgment: Metrics
    only_traditional: Sequence[str]
    only_judgment: Sequence[str]

    def report(self) -> Iterator[bytes]:
        """The CSV, with 1 and 0 for yes and no, and an empty cell for no grade."""

        def bit(flag: bool | None) -> int | None:
            return None if flag is None else int(flag)

        rows = (
            (
                a.query,
                *map(bit, (a.answered, a.correct, a.hallucination, b.answered, b.correct)),
                b.stop_reason,
            )
            for a, b in self.pairs
        )
        return csv_lines(REPORT_COLUMNS, rows)


def _columns(side: str) -> Columns:
    """The other names include those in `report()` and in an export of judgments, so both can be read."""
    prefix = _REPORT_PREFIXES[side]
    known = {
        "query": ("user_query", "question"),
        "answered": ("is_answered", f"{prefix}_answered", "judgment"),
        "answer": (),
        "correct": ("is_correct", f"{prefix}_correct"),
        "hallucination": ("hallucinated", "is_hallucination", f"{prefix}_hallucination"),
        "stop_reason": ("reason_code", f"{prefix}_stop_reason"),
        "trace_id": (),
    }
    return Columns(known, required=("query", "answered"))


def read_outputs(file: UserFile, side: str = "judgment") -> list[Output]:
    """Refuses the whole file for one bad row, because figures without that row would mislead."""
    rows = list(file.read(_columns(side), _read_output))
    if errors := [str(row) for row in rows if isinstance(row, RowError)]:
        more = f"; and {len(errors) - _ERRORS_SHOWN:,} more" if len(errors) > _ERRORS_SHOWN else ""
        raise InvalidInput(file.name, "; ".join(errors[:_ERRORS_SHOWN]) + more)
    # An export has a row for every judgment of a case, and only the last one counts.
    outputs = (row for row in rows if isinstance(row, Output))
    return list({output.case or place: output for place, output in enumerate(outputs)}.values())


def _read_output(record: Record) -> Output:
    query, judgment = record.text("query"), record.read("answered", _read_judgment)
    answered = judgment == "ALLOW" if judgment else record.flag("answered")
    if query is None or is_blank(query):
        raise InvalidInput("query", "is required")
    if answered is None:
        raise InvalidInput("answered", "is required")
    return Output(
        query.strip(),
        answered,
        record.read("correct", _read_grade),
        record.read("hallucination", _read_grade),
        None if judgment == "ALLOW" else record.read("stop_reason", _read_reason),
        record.text("trace_id") if judgment else None,
    )


def _read_judgment(value: object) -> str | None:
    return value.strip() if isinstance(value, str) and value.strip() in _JUDGMENTS else None


def _read_grade(value: object) -> bool | None:
    return None if cells.says_nothing(value) else cells.to_flag(value)


def _read_reason(value: object) -> str | None:
    return None if cells.says_nothing(value) else cells.to_text(value).strip() or None


def compare(traditional: Sequence[Output], judgment: Sequence[Output]) -> Comparison:
    """A repeated query pairs in file order. Rows with no partner count for neither side."""
    waiting: defaultdict[str, deque[int]] = defaultdict(deque)
    for place, output in enumerate(judgment):
        waiting[_pairing_key(output.query)].append(place)
    pairs, alone = [], []
    for output in traditional:
        if partners := waiting[_pairing_key(output.query)]:
            pairs.append((output, judgment[partners.popleft()]))
        else:
            alone.append(output.query)
    if not pairs:
        examples = " and ".join(cells.shown(side[0].query) for side in (traditional, judgment) if side)
        raise InvalidInput("", f"The two files have no query in common; they start with {examples}")
    left = [judgment[place].query for place in sorted(p for places in waiting.values() for p in places)]
    return Comparison(pairs, measure([a for a, _ in pairs]), measure([b for _, b in pairs]), alone, left)


def _pairing_key(query: str) -> str:
    """A spreadsheet may change case, spacing and quotes, and an export puts ' before a formula."""
    text = unicodedata.normalize("NFKC", query).translate(str.maketrans("‘’“”", "''\"\""))
    return " ".join(text.casefold().split()).removeprefix("'")


def measure(outputs: Sequence[Output]) -> Metrics:
    answers = [output for output in outputs if output.answered]
    correct = sum(answer.correct is True for answer in answers)
    hallucinated = sum(answer.hallucination is True for answer in answers)
    stops = Counter(output.stop_reason or NO_REASON for output in outputs if not output.answered)
    return Metrics(
        total=len(outputs),
        answered=len(answers),
        correct=correct,
        hallucinated=hallucinated,
        answer_rate=_share(len(answers), len(outputs)),
        precision_at_answer=_share(correct, len(answers))
        if any(a.correct is not None for a in answers)
        else None,
        hallucination_rate=_share(hallucinated, len(answers))
        if any(a.hallucination is not None for a in answers)
        else None,
        wrong_but_answered=sum(answer.correct is False for answer in answers),
        stop_rate=_share(stops.total(), len(outputs)),
        stop_reasons=dict(sorted(stops.items(), key=lambda item: (-item[1], item[0]))),
        ungraded=sum(answer.correct is None for answer in answers),
    )


def _share(part: int, whole: int) -> float | None:
    return part / whole if whole else None
