"""A 12-layer BERT encoder (e5-small-v2, MIT) as the teacher of short texts. It is small enough for one CPU core."""

from collections.abc import Iterator

import numpy as np
import torch
import torch.nn.functional as F
from huggingface_hub import hf_hub_download
from label_file import COLUMN_COUNT, HEAD_COLUMNS
from safetensors.torch import load_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.ao.quantization import per_channel_dynamic_qconfig, quantize_dynamic

ENCODER_NAME = "intfloat/e5-small-v2"
WIDTH = 384
LAYER_COUNT = 12
ATTENTION_HEAD_COUNT = 12
MAX_TOKENS = 64
PREDICTION_BATCH_TOKENS = 768
TOKENIZER_CHUNK_SIZE = 20_000
# Module names of `Layer`, and those of the checkpoint.
CHECKPOINT_NAMES = {"attention_output": "attention.output.dense", "attention_norm": "attention.output.LayerNorm",
                    "up": "intermediate.dense", "down": "output.dense", "output_norm": "output.LayerNorm"}  # fmt: skip


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.qkv = nn.Linear(WIDTH, 3 * WIDTH)
        self.attention_output = nn.Linear(WIDTH, WIDTH)
        self.attention_norm = nn.LayerNorm(WIDTH, eps=1e-12)
        self.up = nn.Linear(WIDTH, 4 * WIDTH)
        self.down = nn.Linear(4 * WIDTH, WIDTH)
        self.output_norm = nn.LayerNorm(WIDTH, eps=1e-12)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        """`x` is [texts, tokens, WIDTH]; `mask` is [texts, tokens], false for padding."""
        q, k, v = self.qkv(x).unflatten(-1, (3, ATTENTION_HEAD_COUNT, -1)).permute(2, 0, 3, 1, 4)
        with torch.autocast("cpu", enabled=False):
            attended = F.scaled_dot_product_attention(q.float(), k.float(), v.float(), mask[:, None, None])
        x = self.attention_norm(x + self.attention_output(attended.transpose(1, 2).flatten(2)))
        output: Tensor = self.output_norm(x + self.down(F.gelu(self.up(x))))
        return output


class TransformerTeacher(nn.Module):
    """Logits follow HEAD_COLUMNS."""

    def __init__(self) -> None:
        super().__init__()
        weights = load_file(hf_hub_download(ENCODER_NAME, "model.safetensors"))
        self.words = weights["embeddings.word_embeddings.weight"]
        self.positions = weights["embeddings.position_embeddings.weight"]
        self.positions += weights["embeddings.token_type_embeddings.weight"][0]
        self.embedding_norm = [weights[f"embeddings.LayerNorm.{role}"] for role in ("weight", "bias")]
        self.layers = nn.ModuleList(Layer() for _ in range(LAYER_COUNT))
        self.head = nn.Linear(2 * WIDTH, COLUMN_COUNT)
        for index, layer in enumerate(self.layers):
            prefix = f"encoder.layer.{index}."
            state = {}
            for role in ("weight", "bias"):
                parts = [weights[f"{prefix}attention.self.{name}.{role}"] for name in ("query", "key", "value")]
                state[f"qkv.{role}"] = torch.cat(parts)
                state |= {f"{own}.{role}": weights[f"{prefix}{name}.{role}"] for own, name in CHECKPOINT_NAMES.items()}
            layer.load_state_dict(state)

    def forward(self, token_ids: Tensor) -> Tensor:
        mask = token_ids != 0
        x = F.layer_norm(self.words[token_ids] + self.positions[: token_ids.shape[1]], (WIDTH,), *self.embedding_norm)
        for layer in self.layers:
            x = layer(x, mask)
        mean = (x * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
        logits: Tensor = self.head(torch.cat([x[:, 0], mean], -1))
        return logits.float()


def tokenize_texts(texts: list[str]) -> list[list[int]]:
    tokenizer = Tokenizer.from_file(hf_hub_download(ENCODER_NAME, "tokenizer.json"))
    tokenizer.no_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    chunks = (texts[start : start + TOKENIZER_CHUNK_SIZE] for start in range(0, len(texts), TOKENIZER_CHUNK_SIZE))
    return [encoding.ids for chunk in chunks for encoding in tokenizer.encode_batch_fast(chunk)]


def iterate_batches(sequences: list[list[int]], token_count: int) -> Iterator[tuple[np.ndarray, Tensor]]:
    """Yield the indices and token ids of batches of about `token_count` tokens, sorted by length to limit padding."""
    order = np.argsort([-len(sequence) for sequence in sequences], kind="stable")
    start = 0
    while start < len(order):
        length = len(sequences[order[start]])
        indices = order[start : start + token_count // length]
        yield indices, torch.tensor([(sequences[index] + [0] * length)[:length] for index in indices])
        start += len(indices)


@torch.no_grad()
def predict_probabilities(model: nn.Module, texts: list[str]) -> np.ndarray:
    """Predict with int8 matrix products, which are 1.6 times as fast as bf16."""
    quantized_model = quantize_dynamic(model, {"layers": per_channel_dynamic_qconfig})
    logits = torch.empty(len(texts), COLUMN_COUNT)
    for indices, token_ids in iterate_batches(tokenize_texts(texts), PREDICTION_BATCH_TOKENS):
        logits[indices] = quantized_model(token_ids)
    return torch.cat([logits[:, columns].softmax(-1) for columns in HEAD_COLUMNS.values()], -1).numpy()
