"""Turn a BERT, RoBERTa or DeBERTa checkpoint into int8 ONNX graphs, without PyTorch.

A graph reads one unpadded sequence. Dynamic quantisation scales by the whole input, so in a batch
a passage's scores would depend on its neighbours. The word embeddings are a file beside the graphs, so that
only the rows in use take memory.
"""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open
from safetensors.numpy import load_file

from gate.inference.catalog import WORDS_FILE, Model
from gate.inference.checkpoints import common_name

_FUSED = {"DynamicQuantizeMatMul", "FusedMatMul", "MultiHeadAttention", "Gelu"}
_INPUTS: dict[str, tuple[int, list[int | None]]] = {
    **dict.fromkeys(("words", "states"), (TensorProto.FLOAT, [1, None, None])),
    **dict.fromkeys(("types", "positions", "distances", "mirrored"), (TensorProto.INT64, [1, None])),
}
_WEIGHT_LIMIT = 63  # seven bits: with eight, sums of products saturate on CPUs without VNNI


class _Graph:
    unquantised: frozenset[str] = frozenset()

    def __init__(self, weights: Any, config: dict[str, Any], tuning: Mapping[str, NDArray[Any]]) -> None:
        self.weights = weights
        self.config = config
        self.tuning = {name: values.astype(np.float32) for name, values in tuning.items()}
        self.names = {common_name(key): key for key in list(weights.keys())}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def weight(self, name: str) -> NDArray[np.float32]:
        """A tuning replaces a head, and adds the product of two thin matrices to a layer."""
        if name in self.tuning:
            return self.tuning[name]
        published = np.asarray(self.weights.get_tensor(self.names[name]), np.float32)
        layer = name.removesuffix(".weight")
        if f"{layer}.up" in self.tuning:
            return published + self.tuning[f"{layer}.up"] @ self.tuning[f"{layer}.down"]
        return published

    def op(self, kind: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = []
        for item in inputs:
            if not isinstance(item, str):
                self.constants.append(numpy_helper.from_array(item, f"c{len(self.constants)}"))
                item = self.constants[-1].name
            names.append(item)
        output = f"n{len(self.nodes)}"
        domain = "com.microsoft" if kind in _FUSED else ""
        self.nodes.append(helper.make_node(kind, names, [output], domain=domain, **attributes))
        return output

    def dense(self, x: str, name: str) -> str:
        product = self.op("MatMul", x, self.weight(f"{name}.weight").T)
        return self.op("Add", product, self.weight(f"{name}.bias"))

    def dense_int8(self, x: str, name: str) -> str:
        if name in self.unquantised:
            return self.dense(x, name)
        matrix = self.weight(f"{name}.weight").T
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-8) / _WEIGHT_LIMIT
        rounded = np.rint(matrix / scale).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, rounded, scale, "", self.weight(f"{name}.bias"))

    def norm(self, x: str, name: str) -> str:
        gain, bias = self.weight(f"{name}.LayerNorm.weight"), self.weight(f"{name}.LayerNorm.bias")
        return self.op("LayerNormalization", x, gain, bias, epsilon=self.config["layer_norm_eps"])

    def add_and_norm(self, x: str, skip: str, name: str) -> str:
        # Five times as fast as the fused SkipLayerNormalization, which is not vectorised.
        return self.norm(self.op("Add", x, skip), name)

    def look_up(self, table: str, index: str) -> str:
        rows = self.weight(f"embeddings.{table}_embeddings.weight").astype(np.float16)
        return self.op("Cast", self.op("Gather", rows, index), to=TensorProto.FLOAT)

    def attend(self, query: str, key: str, value: str, name: str) -> str:
        return self.op("MultiHeadAttention", query, key, value, num_heads=self.config["num_attention_heads"])

    def layer(self, x: str, name: str, *, first_token_only: bool) -> str:
        key, value = (self.dense_int8(x, f"{name}.attention.self.{part}") for part in ("key", "value"))
        if first_token_only:
            x = self.op("Gather", x, np.array([0]), axis=1)
        query = self.dense_int8(x, f"{name}.attention.self.query")
        mixed = self.dense_int8(self.attend(query, key, value, name), f"{name}.attention.output.dense")
        x = self.add_and_norm(mixed, x, f"{name}.attention.output")
        wide = self.op("Gelu", self.dense_int8(x, f"{name}.intermediate.dense"))
        return self.add_and_norm(self.dense_int8(wide, f"{name}.output.dense"), x, f"{name}.output")

    def embed(self) -> str:
        places = self.op("Add", self.look_up("position", "positions"), self.look_up("token_type", "types"))
        return self.add_and_norm("words", places, "embeddings")

    def layers(
        self, x: str, start: int = 0, stop: int | None = None, *, first_token_only: bool = False
    ) -> str:
        stop = stop or self.config["num_hidden_layers"]
        for depth in range(start, stop):
            x = self.layer(
                x, f"encoder.layer.{depth}", first_token_only=first_token_only and depth == stop - 1
            )
        return x

    def first_token(self, x: str) -> str:
        return self.op("Gather", x, np.array([0]), axis=1)

    def classify(self, x: str, head: str = "classifier") -> str:
        return self.dense(self.op("Tanh", self.dense(x, f"{head}.dense")), f"{head}.out_proj")

    def save(self, target: Path, *outputs: str) -> None:
        used = {name for node in self.nodes for name in node.input}
        inputs = [
            helper.make_tensor_value_info(name, *kind) for name, kind in _INPUTS.items() if name in used
        ]
        shape = [1, None, None]
        results = [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name in outputs]
        graph = helper.make_graph(self.nodes, "encoder", inputs, results, self.constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(graph, opset_imports=versions, ir_version=8), target)
        self.nodes, self.constants = [], []


class _DebertaGraph(_Graph):
    """DeBERTa embeds no positions. Attention scores each query and each key against their distance."""

    # These layers' inputs have large outliers. In int8 they move a score by up to two logits.
    unquantised = frozenset(f"encoder.layer.{depth}.output.dense" for depth in range(4))

    def embed(self) -> str:
        return self.norm("words", "embeddings")

    def classify(self, x: str, head: str = "classifier") -> str:
        return self.dense(self.op("Gelu", self.dense(x, f"{head}.dense")), f"{head}.out_proj")

    def attend(self, query: str, key: str, value: str, name: str) -> str:
        heads = self.config["num_attention_heads"]
        scale = (3 * self.config["hidden_size"] / heads) ** -0.5
        by_query = self._against_distances(query, f"{name}.attention.self.key", scale, mirrored=False)
        by_key = self._against_distances(key, f"{name}.attention.self.query", scale, mirrored=True)
        bias = self.op("Add", by_query, self.op("Transpose", by_key, perm=[0, 1, 3, 2]))
        return self.op("MultiHeadAttention", query, key, value, "", "", bias, num_heads=heads, scale=scale)

    def _against_distances(self, x: str, name: str, scale: float, *, mirrored: bool) -> str:
        heads, table = self.config["num_attention_heads"], self.weight("encoder.rel_embeddings.weight")
        table = (table - table.mean(1, keepdims=True)) / table.std(1, keepdims=True)
        table = table * self.weight("encoder.LayerNorm.weight") + self.weight("encoder.LayerNorm.bias")
        table = (table @ self.weight(f"{name}.weight").T + self.weight(f"{name}.bias")) * np.float32(scale)
        table = table.reshape(len(table), heads, -1).transpose(1, 0, 2)
        rows = self.op("Gather", table, "mirrored" if mirrored else "distances", axis=1)
        x = self.op(
            "Transpose", self.op("Reshape", x, np.array([1, -1, *table.shape[::2]])), perm=[0, 2, 1, 3]
        )
        scores = self.op("FusedMatMul", x, self.op("Transpose", rows, perm=[1, 0, 2, 3]), transB=1)
        # Rereading the rows one shorter shifts each by one, so that columns stand for tokens.
        size, last = self.op("Shape", "words", start=1, end=2), np.array([-1])
        flat = self.op("Reshape", scores, np.array([1, heads, -1]))
        start = self.op("Sub", size, np.array([0 if mirrored else 1]))
        end = self.op("Sub", self.op("Shape", flat, start=2), np.array([0 if mirrored else 1]))
        shape = self.op("Concat", np.array([1, heads]), size, last, axis=0)
        shifted = self.op("Reshape", self.op("Slice", flat, start, end, last), shape)
        return self.op("Slice", shifted, np.array([0]), size, last)


def _save_whole(graph: _Graph, head: str, target: Path) -> None:
    marks_words = "tokens.weight" in graph.tuning
    x = graph.layers(graph.embed(), first_token_only=head == "classify" and not marks_words)
    if marks_words:
        graph.save(target, graph.classify(graph.first_token(x)), graph.dense(x, "tokens"))
    elif head == "span":
        graph.save(target, graph.dense(x, "qa_outputs"))
    elif head == "embed":
        graph.save(target, graph.op("ReduceMean", x, axes=[1]))
    else:
        graph.save(target, graph.classify(x))


def _save_in_two(graph: _Graph, early_layer: int, target: Path) -> None:
    x = graph.layers(graph.embed(), stop=early_layer)
    pooled = graph.op("Add", graph.first_token(x), graph.op("ReduceMean", x, axes=[1]))
    graph.save(target.with_stem("early"), graph.classify(pooled, "early"), x)
    x = graph.layers("states", start=early_layer)
    graph.save(target, graph.classify(graph.first_token(x)), graph.dense(x, "tokens"))


def convert(model: Model, config_file: Path, weights_file: Path, folder: Path) -> None:
    config = json.loads(config_file.read_text(encoding="utf-8"))
    family = _DebertaGraph if config["model_type"] == "deberta-v2" else _Graph
    with safe_open(weights_file, "np") as weights:  # type: ignore[no-untyped-call, unused-ignore]
        published = family(weights, config, {})
        np.save(folder / WORDS_FILE, published.weight("embeddings.word_embeddings.weight").astype(np.float16))
        if not model.tunings:
            _save_whole(published, model.head, folder / "model.onnx")
        for name, file in model.tuning_files.items():
            tuned = family(weights, config, load_file(file))
            if model.early_layer and name == model.tunings[0]:
                _save_in_two(tuned, model.early_layer, folder / f"{name}.onnx")
            else:
                _save_whole(tuned, model.head, folder / f"{name}.onnx")
