import pytest


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("reviews.analytics.packing.BLOCK_IDS", 16)
    monkeypatch.setattr("reviews.analytics.packing._IDS_PER_QUERY", 5)


@pytest.fixture
def embedded(monkeypatch):
    """Stands in for the embedding model, which knows one topic. It is the list of texts that it was given."""
    texts = []

    def embed(text):
        texts.append(text)
        return [1.0, 0.0] if "wifi" in text or "wireless" in text else [0.0, 1.0]

    monkeypatch.setattr("reviews.analytics.embeddings.embed_question", embed)
    return texts
