"""Turn a BERT or RoBERTa checkpoint into an int8 ONNX graph, without PyTorch.

The graph reads one unpadded sequence. Dynamic quantisation scales by the whole input, so in a batch
a passage's scores would depend on its neighbours.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper
from safetensors import safe_open

_FUSED = {"DynamicQuantizeMatMul", "MultiHeadAttention", "Gelu"}
_WEIGHT_LIMIT = 63  # seven bits: with eight, sums of products saturate on CPUs without VNNI


class _Encoder:
    def __init__(self, weights: Any, config: dict[str, Any]) -> None:
        self.weights = weights
        self.config = config
        self.names = {key.removeprefix(f"{config['model_type']}."): key for key in list(weights.keys())}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def weight(self, name: str) -> NDArray[np.float32]:
        return np.asarray(self.weights.get_tensor(self.names[name]), np.float32)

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
        matrix = self.weight(f"{name}.weight").T
        scale = np.maximum(np.abs(matrix).max(axis=0), 1e-8) / _WEIGHT_LIMIT
        rounded = np.rint(matrix / scale).astype(np.int8)
        return self.op("DynamicQuantizeMatMul", x, rounded, scale, "", self.weight(f"{name}.bias"))

    def add_and_norm(self, x: str, skip: str, name: str) -> str:
        gain, bias = self.weight(f"{name}.LayerNorm.weight"), self.weight(f"{name}.LayerNorm.bias")
        # Five times as fast as the fused SkipLayerNormalization, which is not vectorised.
        total = self.op("Add", x, skip)
        return self.op("LayerNormalization", total, gain, bias, epsilon=self.config["layer_norm_eps"])

    def look_up(self, table: str, index: str) -> str:
        rows = self.weight(f"embeddings.{table}_embeddings.weight").astype(np.float16)
        return self.op("Cast", self.op("Gather", rows, index), to=TensorProto.FLOAT)

    def layer(self, x: str, name: str, *, first_token_only: bool) -> str:
        key, value = (self.dense_int8(x, f"{name}.attention.self.{part}") for part in ("key", "value"))
        if first_token_only:
            x = self.op("Gather", x, np.array([0]), axis=1)
        query = self.dense_int8(x, f"{name}.attention.self.query")
        mixed = self.op("MultiHeadAttention", query, key, value, num_heads=self.config["num_attention_heads"])
        mixed = self.dense_int8(mixed, f"{name}.attention.output.dense")
        x = self.add_and_norm(mixed, x, f"{name}.attention.output")
        wide = self.op("Gelu", self.dense_int8(x, f"{name}.intermediate.dense"))
        return self.add_and_norm(self.dense_int8(wide, f"{name}.output.dense"), x, f"{name}.output")

    def build(self, head: str) -> str:
        places = self.op("Add", self.look_up("position", "positions"), self.look_up("token_type", "types"))
        x = self.add_and_norm(self.look_up("word", "ids"), places, "embeddings")
        last = self.config["num_hidden_layers"] - 1
        for depth in range(last + 1):
            x = self.layer(x, f"encoder.layer.{depth}", first_token_only=head == "classify" and depth == last)
        if head == "span":
            return self.dense(x, "qa_outputs")
        if head == "embed":
            return self.op("ReduceMean", x, axes=[1])
        if self.config["model_type"] == "bert":
            return self.dense(self.op("Tanh", self.dense(x, "pooler.dense")), "classifier")
        return self.dense(self.op("Tanh", self.dense(x, "classifier.dense")), "classifier.out_proj")


def convert(config_file: Path, weights_file: Path, head: str, target: Path) -> None:
    with safe_open(weights_file, "np") as weights:  # type: ignore[no-untyped-call, unused-ignore]
        encoder = _Encoder(weights, json.loads(config_file.read_text(encoding="utf-8")))
        output = encoder.build(head)
    inputs = [
        helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
        for name in ("ids", "types", "positions")
    ]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, [1, "rows", "columns"])]
    graph = helper.make_graph(encoder.nodes, "encoder", inputs, outputs, encoder.constants)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    onnx.save(helper.make_model(graph, opset_imports=versions, ir_version=8), target)
