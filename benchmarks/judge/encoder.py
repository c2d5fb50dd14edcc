"""The cross-encoder in PyTorch, with a low-rank difference and new heads as its only trained weights."""

import json
import math
import re
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional

Tensor = Any
_DENSE_LAYERS = (
    *("attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"),
    *("intermediate.dense", "output.dense"),
)


def _common_name(name: str) -> str:
    """BERT's head is RoBERTa's under other names."""
    name = re.sub(r"^classifier\.(?=weight|bias)", "classifier.out_proj.", name)
    return name.removeprefix("roberta.").removeprefix("bert.").replace("pooler.", "classifier.")


class Encoder:
    """Its trained tensors have the names that `gate.inference.convert` merges."""

    def __init__(
        self, folder: Path, *, rank: int, first_layer: int, labels: int, early_layer: int = 0
    ) -> None:
        self.config = json.loads((folder / "config.json").read_text(encoding="utf-8"))
        published = {_common_name(name): w for name, w in load_file(folder / "model.safetensors").items()}
        self.is_bert = self.config["model_type"] == "bert"
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        self.fixed = {name: weight.to(self.device, torch.bfloat16) for name, weight in published.items()}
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
        # The published scores run from -11 to 11, which is too sure a start for a new task.
        trained["classifier.out_proj.weight"] = trained["classifier.out_proj.weight"] / 3
        heads = {"early.dense": (width, width), "early.out_proj": (1, width), "tokens": (1, width)}
        for name, shape in (heads if early_layer else {"classifier.out_proj": (labels, width)}).items():
            trained[f"{name}.weight"] = torch.randn(shape) * 0.02
            trained[f"{name}.bias"] = torch.zeros(shape[0])
        self.trained = {name: w.to(self.device).clone().requires_grad_() for name, w in trained.items()}

    def save(self, path: Path) -> None:
        save_file({name: w.detach().half().cpu().contiguous() for name, w in self.trained.items()}, path)

    def _dense(self, x: Tensor, name: str) -> Tensor:
        y = functional.linear(x, self.fixed[f"{name}.weight"], self.fixed[f"{name}.bias"])
        if f"{name}.up" not in self.trained:
            return y
        down, up = (self.trained[f"{name}.{part}"].bfloat16() for part in ("down", "up"))
        return torch.addmm(y, x @ down.T, up.T)

    def _norm(self, x: Tensor, name: str) -> Tensor:
        gain, bias = (self.fixed[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return functional.layer_norm(x, gain.shape, gain, bias, self.config["layer_norm_eps"])

    def _head(self, x: Tensor, name: str) -> Tensor:
        return functional.linear(x.float(), self.trained[f"{name}.weight"], self.trained[f"{name}.bias"])

    def _layer(self, x: Tensor, mask: Tensor, name: str) -> Tensor:
        shape = (*mask.shape, self.config["num_attention_heads"], -1)
        query, key, value = (
            self._dense(x, f"{name}.{p}").view(shape).transpose(1, 2) for p in _DENSE_LAYERS[:3]
        )
        # On a CPU this trains three times as fast as scaled_dot_product_attention.
        scores = (query * query.shape[-1] ** -0.5) @ key.transpose(2, 3)
        mixed = scores.add_((~mask[:, None, None, :] * -1e4).bfloat16()).softmax(3) @ value
        mixed = self._dense(mixed.transpose(1, 2).reshape(x.shape), f"{name}.attention.output.dense")
        x = self._norm(x + mixed, f"{name}.attention.output")
        wide = functional.gelu(self._dense(x, f"{name}.intermediate.dense"))
        return self._norm(x + self._dense(wide, f"{name}.output.dense"), f"{name}.output")

    def run(self, ids: Tensor, mask: Tensor, is_passage: Tensor) -> dict[str, Tensor]:
        """The logits of each head, for a padded batch."""
        tables = [self.fixed[f"embeddings.{t}_embeddings.weight"] for t in ("word", "position", "token_type")]
        places = torch.arange(ids.shape[1], device=self.device) + (0 if self.is_bert else 2)
        x = tables[0][ids].float() + tables[1][places] + tables[2][is_passage.long() * self.is_bert]
        x = self._norm(x.bfloat16(), "embeddings").flatten(0, 1)
        logits = {}
        for depth in range(1, self.config["num_hidden_layers"] + 1):
            x = self._layer(x, mask, f"encoder.layer.{depth - 1}")
            states = x.view(*ids.shape, -1)
            if depth == self.early_layer:
                mean = (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
                logits["early"] = self._head(
                    self._head(states[:, 0] + mean, "early.dense").tanh(), "early.out_proj"
                )
        logits["classifier"] = self._head(
            self._head(states[:, 0], "classifier.dense").tanh(), "classifier.out_proj"
        )
        if self.early_layer:
            logits["tokens"] = self._head(states, "tokens")[..., 0]
        return logits
