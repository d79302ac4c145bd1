"""Fine-tune the transformer teacher on a sample of the short rows' own labels."""

import time
from collections import Counter

import numpy as np
import torch
from corpus import SENTIMENTS, Row, group_by_source
from label_file import COLUMN_COUNT, HEAD_COLUMNS
from teacher_transformer import TransformerTeacher, iterate_batches, tokenize_texts
from torch import Tensor, nn
from written import read_written_rows

MAX_TEXT_LENGTH = 180
# The rows drawn from each source, with repetition where it has fewer. Crowd labels are the least noisy.
ROW_COUNTS = {"sst-sentences": 9000, "sst": 9000, "tweeteval": 13000, "tweets": 5000, "dynasent-r1": 7000,
              "dynasent-r2": 1500, "cebab": 4000, "aspects": 7000, "pros-cons": 3500, "fast-food": 3000,
              "restaurants": 700, "hotels": 500, "amazon-stars": 1500, "amazon-domains": 1200, "clothing": 700,
              "games": 1200, "apps-android": 1500, "apps-amazon": 700, "apps-threads": 2500, "complaints": 700,
              "reddit": 2500, "neutral-dialogue": 900, "neutral-news": 600, "neutral-questions": 400}  # fmt: skip
REPLAYED_ROW_COUNT = 7000
SECOND_STAGE_RATE_FACTOR = 0.6
BATCH_TOKENS = 704
FROZEN_LAYER_COUNT = 2
ENCODER_RATE = 9e-5
HEAD_RATE = 1e-3
WARMUP_STEPS = 80
HEAD_LOSS_WEIGHTS = {"polarity": 1.0, "sentiment": 1.0, "stars": 0.6}
MASKED_LOGIT = -1e4


def convert_row(row: Row) -> Row:
    """A short row whose aspects agree has their sentiment. SST's sentences are a source apart from its phrases."""
    if row.aspects is not None:
        labels = {aspect["label"] for aspect in row.aspects}
        return Row("aspects", row.text, row.label or (labels.pop() if len(labels) == 1 else None))
    return Row("sst-sentences", row.text, row.label, row.stars) if row.source == "sst" and row.stars else row


def sample_rows(rows: list[Row], rng: np.random.Generator) -> list[Row]:
    """Draw each source's labels in proportion to the square root of their frequency."""
    short_rows = (convert_row(row) for row in rows if len(row.text) <= MAX_TEXT_LENGTH)
    groups = group_by_source(row for row in short_rows if row.label)
    sample = []
    for source, row_count in ROW_COUNTS.items():
        group = groups[source]
        label_counts = Counter(row.label for row in group)
        weights = np.array([label_counts[row.label] ** -0.5 for row in group])
        repeats = (weights * row_count / weights.sum() + rng.random(len(group))).astype(int)
        sample += [row for row, count in zip(group, repeats, strict=True) for _ in range(count)]
    return [sample[index] for index in rng.permutation(len(sample))]


def build_target(row: Row) -> np.ndarray:
    """Return 1 for the acceptable classes of each head."""
    target = np.zeros(COLUMN_COUNT, np.float32)
    if row.label in ("negative", "positive"):
        target[int(row.label == "positive")] = 1
    for label in row.label.split("|") if row.label else ():
        target[HEAD_COLUMNS["sentiment"].start + SENTIMENTS.index(label)] = 1
    if row.stars:
        target[HEAD_COLUMNS["stars"].start + row.stars - 1] = 1
    return target


def compute_set_loss(logits: Tensor, mask: Tensor) -> Tensor:
    """Sum the negative log probability of the classes in `mask` over the rows whose mask is not empty."""
    return ((logits.logsumexp(-1) - logits.masked_fill(mask == 0, MASKED_LOGIT).logsumexp(-1)) * mask.amax(-1)).sum()


def run_epoch(model: TransformerTeacher, rows: list[Row], rate_factor: float, rng: np.random.Generator) -> None:
    targets = torch.from_numpy(np.stack([build_target(row) for row in rows]))
    batches = list(iterate_batches(tokenize_texts([row.text for row in rows]), BATCH_TOKENS))
    model.layers[:FROZEN_LAYER_COUNT].requires_grad_(False)
    groups = [
        {"params": model.layers[FROZEN_LAYER_COUNT:].parameters(), "peak_rate": ENCODER_RATE},
        {"params": model.head.parameters(), "peak_rate": HEAD_RATE},
    ]
    optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.98), eps=1e-6, weight_decay=0.01, fused=True)
    start_time = time.monotonic()
    losses = []
    for step, batch_index in enumerate(rng.permutation(len(batches))):
        indices, token_ids = batches[batch_index]
        for group in optimizer.param_groups:
            group["lr"] = rate_factor * group["peak_rate"] * min((step + 1) / WARMUP_STEPS, 1 - step / len(batches))
        with torch.autocast("cpu", torch.bfloat16):
            logits = model(token_ids)
        head_losses = [
            HEAD_LOSS_WEIGHTS[head] * compute_set_loss(logits[:, columns], targets[indices, columns])
            for head, columns in HEAD_COLUMNS.items()
        ]
        loss = torch.stack(head_losses).sum() / len(indices)
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 2.0)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
        if step % 100 == 20:
            elapsed = time.monotonic() - start_time
            print(f"step {step}/{len(batches)}: loss {np.mean(losses[-100:]):.3f}, {elapsed:.0f} s", flush=True)


def train_on_corpus(training_rows: list[Row]) -> TransformerTeacher:
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    rows = sample_rows(training_rows, rng)
    model = TransformerTeacher()
    run_epoch(model, rows, 1.0, rng)
    return model


def train_on_written_rows(model: TransformerTeacher, training_rows: list[Row]) -> None:
    """The second stage. It repeats some corpus rows, so that the model does not forget them."""
    rng = np.random.default_rng(1)
    rows = read_written_rows("train") + sample_rows(training_rows, rng)[:REPLAYED_ROW_COUNT]
    run_epoch(model, [rows[index] for index in rng.permutation(len(rows))], SECOND_STAGE_RATE_FACTOR, rng)
