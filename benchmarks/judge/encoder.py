"""The cross-encoder in PyTorch, with a low-rank difference and new heads as its only trained weights."""

import json
import math
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional

from gate.inference.checkpoints import common_name, distance_rows

Tensor = Any
_DENSE_LAYERS = (
    *("attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"),
    *("intermediate.dense", "output.dense"),
)


def _skewed(scores: Tensor, shift: int = 0) -> Tensor:
    """From a column for each distance to a column for each token."""
    *batch, size, columns = scores.shape
    start = size - 1 + shift
    return scores.flatten(2)[..., start : start + size * (columns - 1)].view(*batch, size, -1)[..., :size]


class Encoder:
    """Its trained tensors have the names that `gate.inference.convert` merges."""

    def __init__(
        self, folder: Path, *, rank: int, first_layer: int, labels: int, answers: bool, early_layer: int = 0
    ) -> None:
        self.config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        published = {common_name(n): w.float() for n, w in load_file(folder / "model.safetensors").items()}
        self.family = self.config["model_type"]
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        # Half precision is three times as fast where the processor has it, and much slower elsewhere.
        has_half = self.device == "cuda" or torch.cpu.get_capabilities().get("avx512_bf16")
        self.precision = torch.bfloat16 if has_half else torch.float32
        self.fixed = {name: weight.to(self.device, self.precision) for name, weight in published.items()}
        self.early_layer = early_layer
        width = self.config["hidden_size"]
        torch.manual_seed(0)
        trained = {}
        for depth in range(first_layer, self.config["num_hidden_layers"]):
            for name in (f"encoder.layer.{depth}.{part}" for part in _DENSE_LAYERS):
                rows, columns = published[f"{name}.weight"].shape
                trained[f"{name}.down"] = torch.randn(rank, columns) / math.sqrt(columns)
                trained[f"{name}.up"] = torch.zeros(rows, rank)
        trained |= {name: weight for name, weight in published.items() if name.startswith("classifier.")}
        heads = {"classifier.out_proj": (labels, width), "tokens": (1, width)}
        if early_layer:
            heads |= {"early.dense": (width, width), "early.out_proj": (1, width)}
        for name, shape in heads.items():
            trained[f"{name}.weight"] = torch.randn(shape) * 0.02
            trained[f"{name}.bias"] = torch.zeros(shape[0])
        if answers:
            # The first output starts from the published score, which is too sure a start for a new task.
            trained["classifier.out_proj.weight"][0] = published["classifier.out_proj.weight"][0] / 2
        else:
            del trained["tokens.weight"], trained["tokens.bias"]
        self.trained = {name: w.to(self.device).clone().requires_grad_() for name, w in trained.items()}

    def save(self, path: Path) -> None:
        save_file({name: w.detach().half().cpu().contiguous() for name, w in self.trained.items()}, path)

    def _dense(self, x: Tensor, name: str) -> Tensor:
        y = functional.linear(x, self.fixed[f"{name}.weight"], self.fixed[f"{name}.bias"])
        if f"{name}.up" not in self.trained:
            return y
        down, up = (self.trained[f"{name}.{part}"].to(self.precision) for part in ("down", "up"))
        return torch.addmm(y, x @ down.T, up.T)

    def _norm(self, x: Tensor, name: str) -> Tensor:
        gain, bias = (self.fixed[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x, gain.shape, gain, bias, self.config["layer_norm_eps"])

    def _head(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x.float(), self.trained[f"{name}.weight"], self.trained[f"{name}.bias"])

    def _scores_with_distances(self, query: Tensor, key: Tensor, name: str) -> Tensor:
        """DeBERTa adds each query against each distance, and each key against each distance."""
        _, heads, size, width = query.shape
        table = self._norm(self.fixed["encoder.rel_embeddings.weight"][distance_rows(size)], "encoder")
        scale = (3 * width) ** -0.5
        by_query, by_key = (
            self._dense(table, f"{name}.{part}").view(-1, heads, width).permute(1, 2, 0)
            for part in _DENSE_LAYERS[:2]
        )
        query = query * scale
        scores = query @ key.transpose(2, 3) + _skewed(query @ by_key)
        return scores + _skewed(key @ (by_query.flip(2) * scale), 1).transpose(2, 3)

    def _layer(self, x: Tensor, mask: Tensor, name: str) -> Tensor:
        shape = (*mask.shape, self.config["num_attention_heads"], -1)
        query, key, value = (
            self._dense(x, f"{name}.{p}").view(shape).transpose(1, 2) for p in _DENSE_LAYERS[:3]
        )
        # On a CPU this trains three times as fast as scaled_dot_product_attention.
        if self.family == "deberta-v2":
            scores = self._scores_with_distances(query, key, name)
        else:
            scores = (query * query.shape[-1] ** -0.5) @ key.transpose(2, 3)
        mixed = scores.add_((~mask[:, None, None, :] * -1e4).to(self.precision)).softmax(3) @ value
        mixed = self._dense(mixed.transpose(1, 2).reshape(x.shape), f"{name}.attention.output.dense")
        x = self._norm(x + mixed, f"{name}.attention.output")
        wide = functional.gelu(self._dense(x, f"{name}.intermediate.dense"))
        return self._norm(x + self._dense(wide, f"{name}.output.dense"), f"{name}.output")

    def run(self, ids: Tensor, mask: Tensor, is_passage: Tensor) -> dict[str, Tensor]:
        """The logits of each head, for a padded batch."""
        x = self.fixed["embeddings.word_embeddings.weight"][ids].float()
        if self.family != "deberta-v2":
            is_bert = self.family == "bert"
            places = torch.arange(ids.shape[1], device=self.device) + (0 if is_bert else 2)
            x += self.fixed["embeddings.position_embeddings.weight"][places]
            x += self.fixed["embeddings.token_type_embeddings.weight"][is_passage.long() * is_bert]
        x = self._norm(x.to(self.precision), "embeddings").flatten(0, 1)
        logits = {}
        for depth in range(1, self.config["num_hidden_layers"] + 1):
            x = self._layer(x, mask, f"encoder.layer.{depth - 1}")
            states = x.view(*ids.shape, -1)
            if depth == self.early_layer:
                mean = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
                logits["early"] = self._head(
                    self._head(states[:, 0] + mean, "early.dense").tanh(), "early.out_proj"
                )
        activate = functional.gelu if self.family == "deberta-v2" else torch.tanh
        pooled = activate(self._head(states[:, 0], "classifier.dense"))
        logits["classifier"] = self._head(pooled, "classifier.out_proj")
        if "tokens.weight" in self.trained:
            logits["tokens"] = self._head(states, "tokens")[..., 0]
        return logits
