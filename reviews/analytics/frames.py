"""A table held as one array a column, which is quick to count and small to store."""

import io
import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.int64]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Column:
    """Whole numbers from zero up. With `labels`, each is an index into them."""

    values: NDArray[Any]
    labels: Sequence[Any] | None = None

    @classmethod
    def of_numbers(cls, values: Iterable[int]) -> "Column":
        return cls(np.fromiter(values, np.int64))

    @classmethod
    def of_labels(cls, values: Iterable[Any]) -> "Column":
        codes: dict[Any, int] = {}
        return cls(
            np.fromiter((codes.setdefault(value, len(codes)) for value in values), np.int64), list(codes)
        )

    def among(self, wanted: Collection[Any]) -> Mask:
        is_wanted = np.array([label in wanted for label in self.labels or ()], bool)
        if is_wanted.sum() == 1:  # comparing is several times quicker than looking up
            return np.asarray(self.values == int(is_wanted.argmax()))
        return is_wanted.take(self.values)

    def where(self, rows: Mask | NDArray[np.intp] | slice) -> "Column":
        return Column(self.values[rows], self.labels)

    def followed_by(self, other: "Column") -> "Column":
        if self.labels is None:
            return Column(np.concatenate([self.values, other.values], dtype=np.int64))
        both = Column.of_labels([*self.labels, *(other.labels or ())])
        return Column(
            np.concatenate([self.values, both.values[len(self.labels) :][other.values]]), both.labels
        )


Frame = Mapping[str, Column]


def cross_count(columns: Sequence[Column]) -> Counter[tuple[Any, ...]]:
    """How many rows have each combination of the columns' labels."""
    labels = [column.labels or () for column in columns]
    shape = [len(each) for each in labels]
    cells = columns[0].values.astype(np.intp)
    for column, size in zip(columns[1:], shape[1:], strict=True):
        cells *= size
        cells += column.values
    counts = np.bincount(cells)
    filled = np.flatnonzero(counts)
    if not filled.size:
        return Counter()
    places = np.unravel_index(filled, shape)
    named = (map(each.__getitem__, place.tolist()) for each, place in zip(labels, places, strict=True))
    return Counter(dict(zip(zip(*named, strict=True), counts[filled].tolist(), strict=True)))


def pack_frame(frame: Frame) -> bytes:
    """A NumPy .npz archive, with each column in its narrowest type and the labels as JSON."""
    arrays: dict[str, Any] = {
        name: column.values.astype(np.min_scalar_type(-int(column.values.max(initial=0)) - 1))
        for name, column in frame.items()
    }
    labels = json.dumps({name: column.labels for name, column in frame.items()})
    np.savez_compressed(archive := io.BytesIO(), _labels=labels.encode(), **arrays)
    return archive.getvalue()


class PackedFrame(dict[str, Column]):
    """The inverse of `pack_frame`. A column is unpacked when it is first asked for."""

    def __init__(self, packed: bytes | memoryview) -> None:
        super().__init__()
        self._archive = np.load(io.BytesIO(packed))
        self._labels = json.loads(self._archive["_labels"].item())

    def __missing__(self, name: str) -> Column:
        self[name] = Column(self._archive[name], self._labels[name])
        return self[name]
