"""What conversion and training both need to know about published checkpoints."""

import re

import numpy as np
from numpy.typing import NDArray

_EXACT_DISTANCES, _DISTANCE_ROWS, _LONGEST = 128, 512, 511


def common_name(name: str) -> str:
    """BERT and DeBERTa have RoBERTa's weights under other names."""
    name = re.sub(r"^(roberta|bert|deberta)\.", "", name)
    name = re.sub(r"^classifier\.(?=weight|bias)", "classifier.out_proj.", name)
    return re.sub(r"(query|key|value)_proj", r"\1", name).replace("pooler.", "classifier.")


def distance_rows(size: int) -> NDArray[np.int64]:
    """DeBERTa's embedding row for each distance from `size - 1` down to `-size`. Far ones share a row."""
    distances = np.arange(size - 1, -size - 1, -1)
    ratio = np.maximum(np.abs(distances), _EXACT_DISTANCES) / _EXACT_DISTANCES
    far = np.ceil(np.log(ratio) / np.log(_LONGEST / _EXACT_DISTANCES) * (_EXACT_DISTANCES - 1))
    buckets = np.where(ratio > 1, np.sign(distances) * (far + _EXACT_DISTANCES), distances)
    return np.asarray(np.clip(buckets + _DISTANCE_ROWS // 2, 0, _DISTANCE_ROWS - 1), np.int64)
