"""Python values as the JSON that the API takes."""

import math
import uuid
from collections.abc import Iterator, Mapping
from datetime import date, time
from enum import Enum
from typing import Any

from gate.client.history import history_body
from gate.client.records import Evidence
from gate.fields import clean_text
from gate.request import Passage, RequestFields
from gate.text.encoding import decode_bytes


def jsonable(value: Any) -> Any:
    """UUIDs, dates, sets, NumPy values and the like become their usual JSON forms."""
    if isinstance(value, Enum):
        return jsonable(value.value)
    if isinstance(value, Passage):
        return jsonable(value.to_dict())
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, Mapping):
        return {clean_text(str(key)): jsonable(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, set | frozenset):
        return sorted(map(jsonable, value), key=str)  # in a fixed order, so that a retry is the same request
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, bytes):
        return clean_text(decode_bytes(value))
    return jsonable(value.tolist()) if hasattr(value, "tolist") else clean_text(str(value))


def evidence_body(evidence: Evidence) -> list[Any]:
    passages = None if isinstance(evidence, str | Mapping) else list(evidence)
    if passages is None or not all(isinstance(item, str | Mapping | Passage) for item in passages):
        raise TypeError(
            "evidence must be a list of strings, dicts or Passages; for documents, use an adapter"
        )
    return [jsonable(passage) for passage in passages]


def request_body(question: str, evidence: Evidence, fields: RequestFields) -> dict[str, Any]:
    if not isinstance(question, str):
        raise TypeError(f"the question must be a string, not {type(question).__name__}")
    defaults = {"request_id": str(uuid.uuid4()), "route_reason": "uncertainty_high"}
    given: dict[str, Any] = {**fields, "history": history_body(fields.get("history") or (), question) or None}
    stated = {name: jsonable(value) for name, value in given.items() if value is not None}
    return defaults | stated | {"user_query": clean_text(question), "evidence": evidence_body(evidence)}


def answer_body(output: Any) -> dict[str, Any]:
    """Prose, a stream of it, a chat message, or a contract as a dict or a Pydantic model."""
    if isinstance(output, Iterator):
        output = "".join(output)
    if hasattr(output, "content") and hasattr(output, "text"):
        output = output.text if isinstance(output.text, str) else output.text()
    if hasattr(output, "model_dump"):
        output = output.model_dump(by_alias=True, exclude_none=True)
    if not isinstance(output, str | Mapping):
        raise TypeError("the policy checks answers, so the generator must return text or a contract")
    body: dict[str, Any] = jsonable({"text": output} if isinstance(output, str) else output)
    return body
