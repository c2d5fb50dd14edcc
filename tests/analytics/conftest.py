import pytest


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr("reviews.analytics.packing.BLOCK_IDS", 16)
    monkeypatch.setattr("reviews.analytics.packing._IDS_PER_QUERY", 5)
