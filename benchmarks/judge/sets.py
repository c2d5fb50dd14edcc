"""The labelled sets, by the part that they play."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import permutations
from pathlib import Path

from benchmarks.judge.comparison_examples import swapped
from benchmarks.judge.corpora import CALIBRATION, OWN_DATA, Item, desk_rows, load_corpus
from benchmarks.judge.rows import SUFFICIENCY_SETS, Row, load_rows, row_of
from gate.request import Passage
from gate.text.layout import read_lines

Sets = dict[str, list[Row]]


def desk_set(evalsets: Path, name: str) -> list[Row]:
    return [row_of(fields) for fields in desk_rows(evalsets, name)]


def half(rows: list[Row], *, for_fitting: bool) -> list[Row]:
    """The field sets are cut in two. Questions that are neighbours in a file stay together."""
    return [row for place, row in enumerate(rows) if (place // 6 % 2 == 0) == for_fitting]


def sufficiency_sets(evalsets: Path) -> Sets:
    """Without the rows that the encoder learnt from."""
    rows = {name: load_rows(evalsets / "sufficiency" / f"{name}.jsonl") for name in SUFFICIENCY_SETS}
    return {name: [row for row in listed if not row.is_for_tuning] for name, listed in rows.items()}


def _sentence_rows(evalsets: Path) -> Iterator[Row]:
    """One-sentence passages: a restated answer against its question, a twin, and an unrelated question."""
    items = [item for name in CALIBRATION for item in load_corpus(evalsets, name).items if item.agrees]
    for number, item in enumerate(items):
        twins = [twin for twin, answers in item.twins if not answers]
        asked = {"answerable": item.wordings[:2], "unanswerable": [*twins[:1], items[number - 9].wordings[0]]}
        for label, questions in asked.items():
            for question in questions:
                yield row_of(
                    {"id": f"s{number}", "user_query": question, "evidence": [item.agrees], "label": label}
                )


def _rival_sentences() -> Iterator[Row]:
    """Each side of a conflict answers its question, and not the question of another row."""
    rows = [row for name in ("answers", "amounts") for row in load_rows(OWN_DATA / f"rival-{name}.jsonl")]
    for number, row in enumerate(rows):
        for passage in row.request.evidence if row.label == ("conflicting",) else row.request.evidence[:1]:
            yield Row(replace(row.request, evidence=(passage,)), ("answerable",))
        yield Row(replace(rows[number - 7].request, evidence=row.request.evidence[:1]), ("unanswerable",))


def _unrelated_rows(evalsets: Path) -> Iterator[Row]:
    """Retrieval that misses altogether: a chunk from another corpus."""
    corpora = [load_corpus(evalsets, name) for name in CALIBRATION]
    for asked, other in permutations(corpora, 2):
        for item, chunk in list(zip(asked.items, other.chunks.values(), strict=False))[:50]:
            yield row_of(
                {"id": "far", "user_query": item.wordings[0], "evidence": [chunk], "label": "unanswerable"}
            )


def calibration_sets(evalsets: Path) -> Sets:
    """What the answer scorer is fitted on. The encoder saw none of it."""
    field = {name: load_rows(evalsets / "field" / f"{name}.jsonl") for name in ("support", "chat")}
    workplace = [row for row in load_rows(OWN_DATA / "workplace.jsonl") if not row.is_for_tuning]
    return {
        **{name: desk_set(evalsets, name) for name in CALIBRATION},
        **sufficiency_sets(evalsets),
        **{name: half(rows, for_fitting=True) for name, rows in field.items()},
        "workplace": [*workplace, *load_rows(OWN_DATA / "help-pages.jsonl")],
        "literal": load_rows(OWN_DATA / "literal-questions.jsonl"),
        "sentences": [*_sentence_rows(evalsets), *_rival_sentences(), *_unrelated_rows(evalsets)],
    }


def _on_another_page(text: str, item: Item, page: str) -> str:
    """The changed sentence alone, at the end of a chunk on something else."""
    changed, at = swapped(text, item), item.swap[0] if item.swap else 0
    line = next((line.text for line in read_lines(changed) if line.span[1] > at), changed)
    return f"{page[:400].rpartition(' ')[0]}.\n\n{line}"


def conflicting_desk_rows(evalsets: Path, name: str) -> Sets:
    """An answering chunk beside a passage that gives another answer, or the same one in other words."""
    corpus = load_corpus(evalsets, name)
    pages = [corpus.text(key) for key in corpus.chunks]
    made: Sets = {}
    for number, item in enumerate(
        item for item in corpus.items if item.swap and item.differs and item.agrees
    ):
        text = corpus.text(next(iter(item.answers)))
        row = row_of({"id": f"{name}-{number}", "user_query": item.wordings[0], "label": "conflicting"})
        others = {
            "swapped": swapped(text, item),
            "moved": _on_another_page(text, item, pages[-1 - number]),
            "reworded": item.differs,
            "agreeing": item.agrees,
        }
        for kind, other in others.items():
            request = replace(row.request, evidence=(Passage("E1", text), Passage("E2", other)))
            made.setdefault(kind, []).append(
                Row(request, ("consistent",) if kind == "agreeing" else row.label)
            )
    return made
