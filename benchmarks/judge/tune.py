"""Trains the low-rank differences. This needs PyTorch, and uses a GPU if there is one."""

import random
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain
from pathlib import Path

import huggingface_hub
import torch
from tokenizers import Tokenizer
from torch.nn import functional

from benchmarks.judge.answer_examples import Pair, answer_groups, closing_groups
from benchmarks.judge.comparison_examples import Comparison, comparison_groups
from benchmarks.judge.encoder import Encoder, Tensor
from gate.inference.catalog import CROSS_ENCODER, EARLY_LAYER, ENGLISH_CROSS_ENCODER, Model
from gate.inference.cross_encoder import LONGEST_QUOTE_TOKENS, MESSAGE_KINDS, OUTPUTS
from gate.text.language import is_english

_BATCH_TOKENS = 1_600
_WARM_UP = 0.03
_LONGEST = 320


@dataclass(frozen=True)
class Example:
    ids: list[int]
    label: int
    marked: Sequence[int] = ()  # the answering tokens; the first token stands for "none"
    start: int = 0  # the passage's first token
    output: int = 0


Batch = list[list[Example]]


def _published(model: Model) -> tuple[Path, Tokenizer]:
    files = ["config.json", "tokenizer.json", "model.safetensors"]
    folder = Path(
        huggingface_hub.snapshot_download(model.repository, revision=model.revision, allow_patterns=files)
    )
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return folder, tokenizer


def _encode_pair(tokenizer: Tokenizer, pair: Pair) -> Example:
    asked = tokenizer.encode(pair.question, "").ids
    close = asked.pop()
    text = tokenizer.encode(pair.text, add_special_tokens=False)
    first, last = pair.words or (0, 0)
    marked = [len(asked) + at for at, (start, end) in enumerate(text.offsets) if start < last and first < end]
    ids = [*asked, *text.ids][: max([_LONGEST, *marked]) + 1][:510]
    return Example(
        [*ids, close],
        pair.answers,
        [at for at in marked if at < len(ids)] if pair.answers else [0],
        len(asked),
    )


def _encode_comparison(tokenizer: Tokenizer, comparison: Comparison) -> Example:
    opening, close = tokenizer.encode("").ids
    texts = (tokenizer.encode(text, add_special_tokens=False).ids for text in comparison.texts)
    ids = [token for text in texts for token in (close, *text[:LONGEST_QUOTE_TOKENS], close)]
    return Example([opening, *ids[1:]], comparison.holds, output=OUTPUTS.index(comparison.output))


def _batches(groups: list[list[Example]], rng: random.Random) -> list[Batch]:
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
    score, early = logits["classifier"][:, 0], logits["early"][:, 0]
    loss = functional.binary_cross_entropy_with_logits(score, labels * 0.96 + 0.02, reduction="sum")
    loss += 0.3 * functional.binary_cross_entropy_with_logits(early, labels, reduction="sum")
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
    draw: Callable[[random.Random], list[list[Example]]],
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
        batches = _batches(draw(rng), rng)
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
    encoder.save(target)


def _tune_on_pairs(encoder: Encoder, tokenizer: Tokenizer, evalsets: Path, target: Path, passes: int) -> None:
    def draw(
        make: Callable[[Path, random.Random], list[list[Pair]]], rng: random.Random
    ) -> list[list[Example]]:
        groups = make(evalsets, rng)
        if encoder.is_bert:
            groups = [[p for p in group if is_english(p.question) and is_english(p.text)] for group in groups]
        return [[_encode_pair(tokenizer, pair) for pair in group] for group in groups if group]

    _train(encoder, partial(draw, answer_groups), _answer_loss, passes=passes, rate=8e-4, target=target)
    _train(encoder, partial(draw, closing_groups), _answer_loss, passes=1, rate=3e-4, target=target)


def tune_answers(evalsets: Path, target: Path) -> None:
    folder, tokenizer = _published(CROSS_ENCODER)
    encoder = Encoder(folder, rank=32, first_layer=3, labels=1, early_layer=EARLY_LAYER)
    _tune_on_pairs(encoder, tokenizer, evalsets, target, passes=3)


def tune_english(evalsets: Path, target: Path) -> None:
    folder, tokenizer = _published(ENGLISH_CROSS_ENCODER)
    encoder = Encoder(folder, rank=32, first_layer=0, labels=1, early_layer=4)
    _tune_on_pairs(encoder, tokenizer, evalsets, target, passes=2)


def tune_comparisons(evalsets: Path, target: Path, passes: int = 3) -> None:
    folder, tokenizer = _published(CROSS_ENCODER)

    def draw(rng: random.Random) -> list[list[Example]]:
        groups = comparison_groups(evalsets, rng)
        return [[_encode_comparison(tokenizer, one) for one in group] for group in groups]

    encoder = Encoder(folder, rank=16, first_layer=3, labels=len(OUTPUTS))
    _train(encoder, draw, _comparison_loss, passes=passes, rate=1e-3, target=target)
