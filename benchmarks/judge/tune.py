"""Trains the low-rank differences. This needs PyTorch, and uses a GPU if there is one."""

import random
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import huggingface_hub
import torch
from tokenizers import Tokenizer
from torch.nn import functional

from benchmarks.judge.answer_examples import Pair, answer_groups
from benchmarks.judge.comparison_examples import Comparison, disagreement_groups, message_groups
from benchmarks.judge.encoder import Encoder, Tensor
from gate.inference.catalog import CROSS_ENCODER, ENGLISH_CROSS_ENCODER, ENGLISH_RERANKER, Model
from gate.inference.cross_encoder import ENGLISH_OUTPUTS, LONGEST_QUOTE_TOKENS, MESSAGE_KINDS, OUTPUTS
from gate.text.language import is_english

_BATCH_TOKENS = 1_600
_BATCHES_PER_PASS = 950
_WARM_UP = 0.03
_LONGEST = 320


@dataclass(frozen=True)
class Encoded:
    ids: list[int]
    label: int
    marked: Sequence[int] = ()  # the answering tokens; the first token stands for "none"
    start: int = 0  # the passage's first token
    output: int = 0


Batch = list[list[Encoded]]


def _published(model: Model) -> tuple[Path, Tokenizer]:
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    folder = Path(
        huggingface_hub.snapshot_download(model.repository, revision=model.revision, allow_patterns=files)
    )
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return folder, tokenizer


def _encode_pair(tokenizer: Tokenizer, pair: Pair) -> Encoded:
    asked = tokenizer.encode(pair.question, "").ids
    close = asked.pop()
    text = tokenizer.encode(pair.text, add_special_tokens=False)
    first, last = pair.words or (0, 0)
    marked = [len(asked) + at for at, (start, end) in enumerate(text.offsets) if start < last and first < end]
    ids = [*asked, *text.ids][: max([_LONGEST, *marked]) + 1][:510]
    return Encoded(
        [*ids, close],
        pair.answers,
        [at for at in marked if at < len(ids)] if pair.answers else [0],
        len(asked),
    )


def _encode_comparison(tokenizer: Tokenizer, comparison: Comparison, outputs: Sequence[str]) -> Encoded:
    opening, close = tokenizer.encode("").ids
    texts = (tokenizer.encode(text, add_special_tokens=False).ids for text in comparison.texts)
    between = [close] * (len(tokenizer.encode("", "").ids) - 3)  # RoBERTa has two marks between texts
    ids = [token for text in texts for token in (*between, *text[:LONGEST_QUOTE_TOKENS], close)]
    return Encoded([opening, *ids[len(between) :]], comparison.holds, output=outputs.index(comparison.output))


def _batches(groups: list[list[Encoded]], rng: random.Random) -> list[Batch]:
    """Groups of like length share a batch. Little of it is then padding."""
    batches: list[Batch] = [[]]
    for group in sorted(groups, key=lambda group: max(len(e.ids) for e in group) + rng.uniform(0, 6)):
        size = sum(len(example.ids) for example in chain(*batches[-1]))
        if size > _BATCH_TOKENS or sum(map(len, batches[-1])) >= 32:
            batches.append([])
        batches[-1].append(group)
    rng.shuffle(batches)
    return batches


def _answer_loss(logits: dict[str, Tensor], batch: Batch, mask: Tensor) -> Tensor:
    examples = list(chain(*batch))
    labels = torch.tensor([float(example.label) for example in examples], device=mask.device)
    outputs = torch.tensor([[example.output] for example in examples], device=mask.device)
    score = logits["classifier"].gather(1, outputs)[:, 0]
    loss = functional.binary_cross_entropy_with_logits(score, labels * 0.96 + 0.02, reduction="sum")
    if "early" in logits:
        loss += 0.6 * functional.binary_cross_entropy_with_logits(
            logits["early"][:, 0], labels, reduction="sum"
        )
    # Within a group, a question that is answered should outscore its twins.
    group = torch.tensor([number for number, group in enumerate(batch) for _ in group], device=mask.device)
    rivals = (group[:, None] == group) & (labels[:, None] > labels)
    losses = functional.softplus(score - score[:, None]) * rivals
    loss += 0.5 * (losses.sum(1) / rivals.sum(1).clamp(min=1)).sum()
    choices, marked = mask.clone(), torch.zeros_like(mask)
    for row, example in enumerate(examples):
        choices[row, 1 : example.start] = False
        marked[row, list(example.marked)] = True
    chances = logits["tokens"].masked_fill(~choices, -1e4).log_softmax(1)
    return loss - 0.25 * ((chances * marked).sum(1) / marked.sum(1).clamp(min=1)).sum()


def _comparison_loss(logits: dict[str, Tensor], batch: Batch, mask: Tensor) -> Tensor:
    scores, kinds = logits["classifier"], len(MESSAGE_KINDS)
    outputs, labels = torch.tensor([(e.output, int(e.label)) for e in chain(*batch)], device=mask.device).T
    is_message = outputs < kinds
    loss = functional.cross_entropy(
        scores[is_message, :kinds], outputs[is_message], reduction="sum", label_smoothing=0.01
    )
    chosen = scores.gather(1, outputs[:, None])[~is_message, 0]
    return loss + functional.binary_cross_entropy_with_logits(
        chosen, labels[~is_message] * 0.98 + 0.01, reduction="sum"
    )


def _train(
    encoder: Encoder,
    draw: Callable[[random.Random], list[list[Encoded]]],
    loss_of: Callable[[dict[str, Tensor], Batch, Tensor], Tensor],
    *,
    passes: int,
    rate: float,
    target: Path,
) -> None:
    """`draw` gives the groups of examples for one pass. The rate warms up, and then falls to zero."""
    published = [weight for name, weight in encoder.trained.items() if name.startswith("classifier.dense")]
    new = [weight for name, weight in encoder.trained.items() if not name.startswith("classifier.dense")]
    optimizer = torch.optim.AdamW([{"params": new}, {"params": published}], fused=True)
    rng, started, recent = random.Random(0), time.monotonic(), []
    for done in range(passes):
        before = {name: weight.detach().clone() for name, weight in encoder.trained.items()}
        batches = _batches(draw(rng), rng)[:_BATCHES_PER_PASS]
        for step, batch in enumerate(batches):
            progress = (done + step / len(batches)) / passes
            for group, share in zip(optimizer.param_groups, (1, 0.2), strict=True):
                group["lr"] = rate * share * min(0.05 + progress / _WARM_UP, 1 - progress)
            rows = [example.ids for example in chain(*batch)]
            width = max(map(len, rows))
            ids = torch.tensor([row + [0] * (width - len(row)) for row in rows], device=encoder.device)
            starts, ends = torch.tensor(
                [(e.start, len(e.ids)) for e in chain(*batch)], device=encoder.device
            ).T
            places = torch.arange(width, device=encoder.device)
            mask = places < ends[:, None]
            loss = loss_of(encoder.run(ids, mask, places >= starts[:, None]), batch, mask) / len(rows)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(encoder.trained.values(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
            recent.append(loss.item())
            if len(recent) == 50:
                minutes = (time.monotonic() - started) / 60
                print(f"{progress:.1%} in {minutes:.1f} min: loss {sum(recent) / 50:.3f}", file=sys.stderr)
                recent.clear()
                encoder.save(target)
    # The mean of the last two passes does better on unseen corpora than either one.
    for name, weight in encoder.trained.items():
        weight.data.lerp_(before[name], 0.5)
    encoder.save(target)


def _pairs(tokenizer: Tokenizer, groups: list[list[Pair]], *, only_english: bool) -> list[list[Encoded]]:
    if only_english:
        groups = [[p for p in group if is_english(p.question) and is_english(p.text)] for group in groups]
    return [[_encode_pair(tokenizer, pair) for pair in group] for group in groups if group]


def _tune_first_reading(evalsets: Path, model: Model, *, first_layer: int, passes: int) -> None:
    folder, tokenizer = _published(model)

    def draw(rng: random.Random) -> list[list[Encoded]]:
        return _pairs(tokenizer, answer_groups(evalsets, rng, 0.3), only_english=model is ENGLISH_RERANKER)

    encoder = Encoder(
        folder, rank=32, first_layer=first_layer, labels=1, answers=True, early_layer=model.early_layer
    )
    _train(encoder, draw, _answer_loss, passes=passes, rate=8e-4, target=model.tuning_files[model.tunings[0]])


def tune_multilingual(evalsets: Path) -> None:
    _tune_first_reading(evalsets, CROSS_ENCODER, first_layer=3, passes=3)


def tune_reranker(evalsets: Path) -> None:
    _tune_first_reading(evalsets, ENGLISH_RERANKER, first_layer=0, passes=2)


def tune_english(evalsets: Path) -> None:
    folder, tokenizer = _published(ENGLISH_CROSS_ENCODER)

    def draw(rng: random.Random) -> list[list[Encoded]]:
        compared = [
            [_encode_comparison(tokenizer, one, ENGLISH_OUTPUTS) for one in group]
            for group in disagreement_groups(evalsets, rng)
            if is_english(" ".join(group[0].texts)) and rng.random() < 0.8
        ]
        return [*_pairs(tokenizer, answer_groups(evalsets, rng, 0.07), only_english=True), *compared]

    encoder = Encoder(folder, rank=32, first_layer=3, labels=len(ENGLISH_OUTPUTS), answers=True)
    target = ENGLISH_CROSS_ENCODER.tuning_files["english"]
    _train(encoder, draw, _answer_loss, passes=3, rate=8e-4, target=target)


def tune_comparisons(evalsets: Path) -> None:
    folder, tokenizer = _published(CROSS_ENCODER)

    def draw(rng: random.Random) -> list[list[Encoded]]:
        # Another model compares English passages, so a few of those are enough here.
        disagreements = [
            group
            for group in disagreement_groups(evalsets, rng)
            if not is_english(" ".join(group[0].texts)) or rng.random() < 0.15
        ]
        groups = [*message_groups(evalsets, rng), *disagreements]
        return [[_encode_comparison(tokenizer, one, OUTPUTS) for one in group] for group in groups]

    encoder = Encoder(folder, rank=16, first_layer=3, labels=len(OUTPUTS), answers=False)
    target = CROSS_ENCODER.tuning_files["comparisons"]
    _train(encoder, draw, _comparison_loss, passes=3, rate=1e-3, target=target)
