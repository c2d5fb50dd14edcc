"""What the adapters share: a framework's documents as passages, and the accepted passages as documents."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypedDict, TypeVar

from gate.client.payloads import jsonable, request_body
from gate.client.synchronous import Client
from gate.fields import clean_text
from gate.request import Passage, RequestFields

D = TypeVar("D")

_PROMOTABLE = ("allows_answer", "allowed_roles", "permission_expires", "status", "superseded")
_SOURCE_KEYS = ("source", "file_name", "url", "title")


class AdapterOptions(TypedDict, total=False):
    """`request` gives the request's other fields, or is a function of the adapter's input that does.

    `promote` maps a permission field to the metadata key that holds it, or to a function of the metadata.
    `metadata_keys` limits what is sent under `metadata`; by default all of it is.
    """

    request: RequestFields | Callable[[Any], RequestFields]
    promote: Mapping[str, str | Callable[[Mapping[str, Any]], Any]]
    metadata_keys: Collection[str]


@dataclass(frozen=True, slots=True)
class Retrieved(Generic[D]):
    document: D
    text: str
    metadata: Mapping[str, Any]
    score: Any


class Translator:
    def __init__(self, options: AdapterOptions) -> None:
        if unknown := set(options) - set(AdapterOptions.__annotations__):
            raise TypeError(f"{min(unknown)} is not an option; a request's fields go in request={{...}}")
        if unknown := set(options.get("promote", {})) - set(_PROMOTABLE):
            raise ValueError(f"promote: {min(unknown)} is not one of {', '.join(_PROMOTABLE)}")
        self._options = options

    def fields(self, given: object) -> RequestFields:
        request = self._options.get("request", RequestFields())
        return request(given) if callable(request) else request

    def evidence(self, retrieved: Sequence[Retrieved[Any]]) -> list[dict[str, Any]]:
        return [self._passage(number, item) for number, item in enumerate(retrieved, 1)]

    def tap(
        self, client: Client, given: object, read: Callable[[], tuple[str, Sequence[Retrieved[Any]]]]
    ) -> None:
        def build() -> dict[str, Any]:
            question, retrieved = read()
            return request_body(question, self.evidence(retrieved), self.fields(given))

        client.tap.offer(build)

    def _passage(self, number: int, item: Retrieved[Any]) -> dict[str, Any]:
        kept = self._options.get("metadata_keys", item.metadata)
        source = next(
            (item.metadata[key] for key in _SOURCE_KEYS if key in kept and item.metadata.get(key)), None
        )
        passage: dict[str, Any] = {
            "evidence_id": f"E{number}",
            "text": item.text,
            "source": None if source is None else str(source)[:2_000],
            "confidence": score if isinstance(score := jsonable(item.score), int | float) else None,
            "metadata": {key: value for key, value in item.metadata.items() if key in kept},
        }
        for field, key in self._options.get("promote", {}).items():
            if not callable(key) and key not in item.metadata:
                # Taking a missing key for "no restriction" would let a misspelling switch the check off.
                raise ValueError(
                    f"Document {number} has no metadata key {key!r} for {field}. "
                    f"If the key is optional, promote lambda metadata: metadata.get({key!r})"
                )
            value = key(item.metadata) if callable(key) else item.metadata[key]
            passage[field] = [value] if field == "allowed_roles" and isinstance(value, str) else value
        return passage


def accepted_documents(
    passages: Sequence[Passage], retrieved: Sequence[Retrieved[D]], make: Callable[[str, dict[str, Any]], D]
) -> list[D]:
    """The caller's own document for each passage, or one from `make` where a reviewer added the passage."""
    sent = {(f"E{number}", clean_text(item.text)): item.document for number, item in enumerate(retrieved, 1)}
    return [
        sent[key] if (key := (p.evidence_id, p.text)) in sent else make(p.text, _metadata_of(p))
        for p in passages
    ]


def _metadata_of(passage: Passage) -> dict[str, Any]:
    return ({"source": passage.source} if passage.source else {}) | dict(passage.metadata or {})
