"""Fills the new lookup columns of existing cases from their events."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from django.db import migrations

from gate.decision.precedents import question_key, text_key
from gate.request import restore_request

_BATCH = 200


def _conflict_sides(facts: dict[str, Any], among: list[str]) -> dict[str, int]:
    """Each passage that disagrees with another joins the first side that has none of its rivals."""
    pairs = (facts["reading"] or {}).get("disagreements", []) + facts["quote_disagreements"]
    rivals = defaultdict(set)
    for first, second, strength in pairs:
        if strength and first in among and second in among:
            rivals[first].add(second)
            rivals[second].add(first)
    sides: dict[str, int] = {}
    for name in filter(rivals.get, among):
        taken = {sides.get(rival) for rival in rivals[name]}
        sides[name] = next(side for side in range(len(among)) if side not in taken)
    return sides


def _passage_rows(
    case: Any, events: list[tuple[str, Any]], texts: list[Any], in_conflict: set[str]
) -> Iterator[dict[str, Any]]:
    latest = [data for name, data in events if "facts" in data][-1]
    verdicts = {
        data["evidence_id"]: data
        for name, data in events
        if name == "EVIDENCE_JUDGE" and data["cycle"] == latest["cycle"]
    }
    passages = [item for words in texts for item in words.get("evidence", ()) if item["text"].strip()]
    standing = [
        item["evidence_id"]
        for item in passages
        if verdicts.get(item["evidence_id"], {}).get("reason") in ("answers", "uncertain")
        and item.get("source", "")[:300] in in_conflict
    ]
    sides = _conflict_sides(latest["facts"], standing)
    for item in passages:
        found = verdicts.get(item["evidence_id"], {})
        yield {
            "case_id": case.pk,
            "evidence_id": item["evidence_id"],
            "source": item.get("source", ""),
            "text_key": text_key(item["text"]),
            "verdict": found.get("verdict", ""),
            "reason": found.get("reason", ""),
            "judge_reversed": case.judge_reversed and found.get("by_person", False),
            "conflict_side": sides.get(item["evidence_id"]),
        }


def fill(apps: Any, schema_editor: Any) -> None:
    def rows(model: str) -> Any:
        return apps.get_model("reviews", model).objects.using(schema_editor.connection.alias)

    last = 0
    while cases := list(rows("Case").filter(pk__gt=last, erased_at=None).order_by("pk")[:_BATCH]):
        last = cases[-1].pk
        events, texts, conflicts = defaultdict(list), defaultdict(list), defaultdict(set)
        judged = rows("Event").filter(case__in=cases, name__in=("EVIDENCE_JUDGE", "FINAL_DECISION"))
        for pk, name, data in judged.order_by("seq").values_list("case", "name", "data"):
            events[pk].append((name, json.loads(data)))
        for pk, words in (
            rows("EventText").filter(case__in=cases).order_by("seq").values_list("case", "words")
        ):
            texts[pk].append(json.loads(words))
        flagged = rows("SourceFinding").filter(case__in=cases, finding="conflict")
        for pk, source in flagged.values_list("case", "source"):
            conflicts[pk].add(source)
        # A damaged case is left for `verify` to report, and must not block the upgrade.
        whole = [c for c in cases if events[c.pk] and texts[c.pk] and "user_query" in texts[c.pk][0]]
        for case in whole:
            asked = {"request_id": case.request_id, "route_reason": case.route_reason, **texts[case.pk][0]}
            case.question_key = question_key(restore_request(asked))
        rows("Case").bulk_update(whole, ["question_key"])
        rows("CasePassage").bulk_create(
            rows("CasePassage").model(**row)
            for case in whole
            for row in _passage_rows(case, events[case.pk], texts[case.pk], conflicts[case.pk])
        )


class Migration(migrations.Migration):
    dependencies = [("reviews", "0002_case_queues_and_passages")]
    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
