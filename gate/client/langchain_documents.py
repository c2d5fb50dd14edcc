"""LangChain's documents, which LangGraph uses too."""

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.documents import Document

from gate.client.documents import Retrieved, accepted_documents
from gate.request import Passage


def read_input(given: object, question_key: str, documents_key: str) -> tuple[str, list[Retrieved[Document]]]:
    """The question and documents of a chain's input or a graph's state."""
    try:
        question, documents = (
            given[key] if isinstance(given, Mapping) else getattr(given, key)
            for key in (question_key, documents_key)
        )
    except (KeyError, AttributeError):
        raise ValueError(f"The gate's input needs {question_key!r} and {documents_key!r}") from None
    return question, [_retrieved(item) for item in documents]


def to_documents(passages: Sequence[Passage], retrieved: Sequence[Retrieved[Document]]) -> list[Document]:
    """The accepted documents, each with exactly the text that the gate judged."""
    found = accepted_documents(passages, retrieved, lambda text, metadata: Document(text, metadata=metadata))
    return [
        document.model_copy(update={"page_content": passage.text, "metadata": _Unprinted(document.metadata)})
        for document, passage in zip(found, passages, strict=True)
    ]


class _Unprinted(dict[str, Any]):
    """Metadata that code can read, but that a prompt with `{documents}` in it does not show the model."""

    def __repr__(self) -> str:
        return "{...}"


def _retrieved(item: Any) -> Retrieved[Document]:
    # A checkpoint turns a (document, score) tuple into a list.
    document, score = item if isinstance(item, tuple | list) else (item, None)
    if not isinstance(document, Document):
        raise TypeError(f"Expected a Document or a (Document, score) pair, not {type(document).__name__}")
    if score is None:
        score = document.metadata.get("relevance_score", document.metadata.get("score"))
    return Retrieved(document, document.page_content, document.metadata, score)
